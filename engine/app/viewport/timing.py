"""Where the time of recent frames went."""

import collections
import itertools
import statistics
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from engine.renderer.pictures import Picture


class Timing(NamedTuple):
    """Milliseconds of one frame. `trace` is also for rasterizing. Without timestamps the GPU's are None."""

    frame: float
    trace: float | None
    copy: float | None
    blit: float
    flip: float


class FrameTimes:
    def __init__(self) -> None:
        self.recent: collections.deque[Timing] = collections.deque(maxlen=2000)
        self.count = 0
        self.blit_ms = 0.0

    def record(self, frame_ms: float, picture: Picture, flip_ms: float, traced: bool) -> None:
        passes = picture.pass_ms
        work = picture.trace_ms if traced else passes.get("raster", 0) + passes.get("shade", 0) or None
        self.recent.append(Timing(frame_ms, work, picture.copy_ms, self.blit_ms, flip_ms))
        self.count += 1

    def last(self, count: int) -> list[Timing]:
        """Newest first."""
        return list(itertools.islice(reversed(self.recent), count))


def mean(values: Any) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def milliseconds(value: float | None) -> str:
    return "not timed" if value is None else f"{value:.2f} ms" if value < 10 else f"{value:.1f} ms"
