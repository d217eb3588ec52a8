"""Fits each frame's work to the time that it may take."""

import math

from engine.renderer.interface import BAND_ROWS

Size = tuple[int, int]

FEWEST_PIXELS = 240 * 135
MOST_SAMPLES = 16
SHARE_OF_FRAME = 0.8  # the rest is for uploads, and for frames that cost more than those before
# Milliseconds a million paths, until they have been measured.
FIRST_GUESS = {"discrete": 4.0, "cpu": 4000.0}
FIRST_GUESS_OTHERWISE = 200.0


class Cost:
    """The milliseconds that one piece of some work takes. It follows a rise sooner than a fall."""

    def __init__(self, guess: float) -> None:
        self.each, self._is_measured = guess, False

    def note(self, pieces: int, milliseconds: float) -> None:
        if pieces:
            each = max(milliseconds, 1e-3) / pieces
            if self._is_measured:
                each = self.each + (min(each, 2 * self.each) - self.each) * (
                    0.3 if each > self.each else 0.15
                )
            self.each, self._is_measured = each, True


class Governor:
    """Learns what one way of drawing one scene costs, and chooses the resolution and the samples."""

    def __init__(self, device_kind: str) -> None:
        self.path = Cost(FIRST_GUESS.get(device_kind, FIRST_GUESS_OTHERWISE) / 1e6)
        self.traced_pixel = Cost(0)  # filtering it, and showing it unless it is enlarged on the device
        self.frame = Cost(0)  # what does not depend on how much is traced
        self._scale, self._samples = 1.0, 1

    def milliseconds_for(self, paths: int, pixels: int) -> float:
        return paths * self.path.each + pixels * self.traced_pixel.each + self.frame.each

    def affordable_paths(self, target_fps: float) -> float:
        return max(self._budget(target_fps) / self.path.each, FEWEST_PIXELS)

    def affordable_filtering(self, target_fps: float) -> float:
        return max(self._budget(target_fps) / max(self.traced_pixel.each, 1e-9), FEWEST_PIXELS)

    def moving_size(self, size: Size, target_fps: float, samples: int) -> Size:
        """The resolution while things change. It holds still until it is well off, so it does not pump."""
        pixels = size[0] * size[1]
        affordable = self._budget(target_fps) / (samples * self.path.each + self.traced_pixel.each)
        ideal = min(math.sqrt(max(affordable, FEWEST_PIXELS) / pixels), 1.15)
        if not 0.93 < ideal / self._scale < 1.14:
            self._scale = min(ideal, 1.0)
        scale = max(self._scale, min(math.sqrt(FEWEST_PIXELS / pixels), 1.0))
        return math.ceil(size[0] * scale - 1e-6), math.ceil(size[1] * scale - 1e-6)

    def samples(self, size: Size, target_fps: float) -> int:
        """A sample is added only with room to spare, so that it is not soon taken away again."""
        spare = self._budget(target_fps) / (size[0] * size[1]) - self.traced_pixel.each
        ideal = spare / self.path.each
        if not self._samples <= ideal < 1.1 * (self._samples + 1):
            self._samples = max(min(int(ideal), MOST_SAMPLES), 1)
        return self._samples

    def rows(self, size: Size, target_fps: float, samples: int) -> int:
        """How many rows, in whole bands, one frame can refine at rest."""
        return max(int(self.affordable_paths(target_fps) / samples / size[0]) // BAND_ROWS, 1) * BAND_ROWS

    def _budget(self, target_fps: float) -> float:
        whole = SHARE_OF_FRAME * 1000 / target_fps
        return max(whole - self.frame.each, whole / 3)
