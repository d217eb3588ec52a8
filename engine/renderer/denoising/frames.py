"""One denoised frame, which a slow device may take in slices."""

import math
from typing import Any

from engine.gpu.commands import Commands
from engine.renderer.denoising.passes import Size
from engine.renderer.interface import BAND_ROWS
from engine.renderer.programs import Kernels
from engine.renderer.tracer import Tracer


def _bands(pixels: float, width: int) -> int:
    """The rows, in whole bands, that hold about so many pixels."""
    return max(int(min(pixels, 2**40)) // width // BAND_ROWS, 1) * BAND_ROWS


class DenoisedFrame:
    """Each slice must be recorded with the frame's `uniforms`."""

    def __init__(self, kernels: Kernels, uniforms: dict[str, Any], samples: int) -> None:
        assert kernels.filters
        self.uniforms, self._kernels, self._samples = uniforms, kernels, samples
        self._size: Size = uniforms["size"]
        self._passes = kernels.filters.passes(self._size, uniforms["resolved_size"])
        self._pass_count = len(self._passes)
        self._traced_rows = self._filtered_rows = 0

    @property
    def is_done(self) -> bool:
        return not self._passes

    @property
    def tears_history(self) -> bool:
        """Whether the light's history would be partly new, were the frame given up now."""
        return 0 < len(self._passes) <= self._pass_count - 2

    @property
    def traced_share(self) -> float:
        return self._traced_rows / self._size[1]

    def record(
        self, tracer: Tracer, commands: Commands, paths: float = math.inf, pixels: float = math.inf
    ) -> int:
        """Traces about `paths` more, or takes the work of filtering `pixels`. Returns the paths traced."""
        (width, height), first = self._size, self._traced_rows
        self._traced_rows = min(first + _bands(paths / self._samples, width), height)
        part = range(first * width, self._traced_rows * width)
        if part:
            tracer.trace(commands, self._kernels, part, range(self._samples), self.uniforms["bounces"])
        left = pixels * self._pass_count if self._traced_rows == height else 0
        while self._passes and left > 0:
            (columns, rows), first = self._passes[0].size, self._filtered_rows
            stop = min(first + _bands(left, columns), rows)
            tracer.filter(commands, self._passes[0], range(first, stop))
            left -= (stop - first) * columns
            self._filtered_rows = stop % rows
            if stop == rows:
                self._passes.pop(0)
        return len(part) * self._samples
