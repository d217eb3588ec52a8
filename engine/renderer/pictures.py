"""Finished pictures, and the frame in flight that will give the next."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from engine.core.types import Size
from engine.renderer.passes.readback import pixels_of
from engine.renderer.runtime.context import RenderContext
from engine.renderer.runtime.frame import Frame


@dataclass
class Picture:
    """`pixels` is a view of mapped memory, valid until the next `draw`. `scale` is traced over full size.

    `slices` is how many of the window's frames one pass over all its pixels takes.
    """

    pixels: np.ndarray
    samples: float
    pass_ms: dict[str, float] = field(default_factory=dict)
    scale: float = 1.0
    slices: int = 1

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def trace_ms(self) -> float | None:
        return self.pass_ms.get("trace")

    @property
    def copy_ms(self) -> float | None:
        return self.pass_ms.get("copy")


class PictureQueue:
    """Keeps one frame in flight while the one before is shown. `on_finished` hears of each."""

    def __init__(self, context: RenderContext, on_finished: Callable[[Frame], None] | None = None) -> None:
        self.in_flight: Frame | None = None
        self.milliseconds = 0.0  # that the last finished frame took on the device
        self._context, self._on_finished = context, on_finished
        self._newest: Picture | None = None
        self._samples = 0.0
        self._unshown_ms: dict[str, float] = {}  # of the slices so far of the next picture
        self._slices = 0

    @property
    def newest(self) -> Picture | None:
        return None if self._context.is_closed else self._newest

    def add(self, frame: Frame, samples: float) -> Picture | None:
        """Returns the picture of the frame before, if that gave one."""
        picture = self.collect()
        self.in_flight, self._samples = frame, samples
        return picture

    def collect(self) -> Picture | None:
        """Waits for the frame in flight, and returns its picture if it has one."""
        frame, self.in_flight = self.in_flight, None
        if frame is None or self._context.is_closed:
            return None
        pixels = pixels_of(frame)
        self.milliseconds = sum(frame.milliseconds.values()) or frame.wall_milliseconds
        if self._on_finished:
            self._on_finished(frame)
        for name, milliseconds in frame.milliseconds.items():
            self._unshown_ms[name] = self._unshown_ms.get(name, 0) + milliseconds
        self._slices += 1
        if pixels is None:
            return None
        scale = frame.plan.shrunk * frame.plan.region.size[1] / frame.plan.room[1]
        trace, slices = frame.plan.trace, self._slices
        if slices == 1 and trace and trace.pixels:  # the film may be shown band by band
            slices = -(-frame.plan.region.pixels // len(trace.pixels))
        self._newest = Picture(self._context.lend(pixels), self._samples, self._unshown_ms, scale, slices)
        self._unshown_ms, self._slices = {}, 0
        return self._newest

    def finish(self) -> Picture:
        self.collect()
        assert self.newest, "nothing has been drawn"
        return self.newest
