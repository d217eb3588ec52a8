"""Fits each frame's work to the time that it may take."""

import math

from engine.renderer.interface import BAND_ROWS

Size = tuple[int, int]

FEWEST_PIXELS = 240 * 135
MOST_SAMPLES = 16
SHARE_OF_FRAME = 0.7  # the rest is for the other passes, the copy and Python
# Milliseconds a million paths, until they have been measured.
FIRST_GUESS = {"discrete": 10.0, "cpu": 4000.0}
FIRST_GUESS_OTHERWISE = 200.0


class Governor:
    """Learns the cost of a path in one scene. With no target it leaves resolution and samples alone."""

    def __init__(self, device_kind: str) -> None:
        self._path_ms = FIRST_GUESS.get(device_kind, FIRST_GUESS_OTHERWISE) / 1e6
        self._is_measured = False
        self._scale = 1.0

    def note(self, paths: int, milliseconds: float) -> None:
        if paths:
            cost = max(milliseconds, 1e-3) / paths
            self._path_ms += (cost - self._path_ms) * (0.25 if self._is_measured else 1)
            self._is_measured = True

    def affordable_paths(self, target_fps: float) -> float:
        return max(SHARE_OF_FRAME * 1000 / target_fps / self._path_ms, FEWEST_PIXELS)

    def milliseconds_for(self, paths: int) -> float:
        return paths * self._path_ms

    def moving_size(self, size: Size, target_fps: float, samples: int) -> Size:
        """The resolution while things change. It holds still until it is well off, so it does not pump."""
        pixels = size[0] * size[1]
        ideal = min(math.sqrt(max(self.affordable_paths(target_fps) / samples, FEWEST_PIXELS) / pixels), 1.15)
        if not 0.93 < ideal / self._scale < 1.14:
            self._scale = min(ideal, 1.0)
        scale = max(self._scale, min(math.sqrt(FEWEST_PIXELS / pixels), 1.0))
        return math.ceil(size[0] * scale - 1e-6), math.ceil(size[1] * scale - 1e-6)

    def samples(self, size: Size, target_fps: float) -> int:
        return max(min(int(self.affordable_paths(target_fps) / (size[0] * size[1])), MOST_SAMPLES), 1)

    def rows(self, size: Size, target_fps: float, samples: int) -> int:
        """How many rows, in whole bands, one frame can refine at rest."""
        return max(int(self.affordable_paths(target_fps) / samples / size[0]) // BAND_ROWS, 1) * BAND_ROWS
