"""The time budget: what work costs, and so how much of it fits in a frame, and how much in one submit."""

import math

from engine.core.types import Size
from engine.renderer.plan import BAND_ROWS

FEWEST_PIXELS = 240 * 135
MOST_SAMPLES = 16
FEWEST_DENSE_FRAMES, MOST_DENSE_FRAMES = 3.0, 16.0  # see Temporal
PHOTON_SHARE = 0.35  # the most of a frame's time that they may take
SHARE_OF_FRAME = 0.8  # the rest is for uploads, and for frames that cost more than those before

# Drivers reset a device whose submit takes two seconds. The rest is for work that costs more than before.
LONGEST_SUBMIT_MILLISECONDS = 200
FIRST_PATHS, FIRST_FILTERED_PIXELS, FIRST_TRIANGLES, FEWEST = 1 << 14, 1 << 22, 30_000_000, 1 << 8
GROWTH = 4  # rows of sky are cheap, and say little of the rows below them

# While things move, a slow raster view steps down through these: MSAA or not, and the share of each side.
DRAFTS = ((True, 1.0), (False, 1.0), (False, 0.7), (False, 0.5), (False, 0.35))
SLOW_FRAME, QUICK_FRAME = 2.0, 0.8  # of the target's time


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


class Workload(Cost):
    """Work that can be cut up. The frames that record it tell it how long it took."""

    def __init__(self, guess: float, first_submit: int) -> None:
        super().__init__(guess)
        self.most_a_submit = self._first_submit = first_submit
        self._basis: object = None

    def note(self, pieces: int, milliseconds: float) -> None:
        super().note(pieces, milliseconds)
        fitting, most = (
            int(pieces * LONGEST_SUBMIT_MILLISECONDS / max(milliseconds, 1e-3)),
            self.most_a_submit,
        )
        if fitting > most:
            self.most_a_submit = max(min(fitting, 2 * GROWTH * pieces, GROWTH * most), most)
        elif milliseconds > LONGEST_SUBMIT_MILLISECONDS / GROWTH:  # a short submit is mostly overhead
            self.most_a_submit = max(fitting, FEWEST)

    def expect(self, basis: object, is_erratic: bool = False) -> None:
        """Starts with small submits again when the work has changed, or can be dear at any time."""
        if is_erratic or basis != self._basis:
            self.most_a_submit, self._basis = min(self.most_a_submit, self._first_submit), basis


class TimeBudget:
    """For one way of drawing one scene. It chooses the resolution (dynamic resolution) and the samples."""

    def __init__(self, path_milliseconds: float) -> None:
        self.path = Workload(path_milliseconds, FIRST_PATHS)
        self.photon = Workload(path_milliseconds, FIRST_PATHS)
        self.filtered_pixel = Workload(0, FIRST_FILTERED_PIXELS)  # once for each stage and signal
        self.triangle = Workload(0, FIRST_TRIANGLES)
        self.traced_pixel = Cost(0)  # filtering it, and showing it unless it is enlarged on the device
        self.frame = Cost(0)  # what does not depend on how much is traced
        self.draft = 0  # in DRAFTS
        self._scale, self._samples, self._dense_frames = 1.0, 1, MOST_DENSE_FRAMES

    def note_draft(self, milliseconds: float, target_fps: float) -> None:
        share = milliseconds * target_fps / 1000
        self.draft = min(max(self.draft + (share > SLOW_FRAME) - (share < QUICK_FRAME), 0), len(DRAFTS) - 1)

    def milliseconds_for(self, paths: int, pixels: int) -> float:
        return paths * self.path.each + pixels * self.traced_pixel.each + self.frame.each

    def affordable_paths(self, target_fps: float) -> float:
        return max(self._budget(target_fps) / self.path.each, FEWEST_PIXELS)

    def affordable_photons(self, target_fps: float) -> float:
        return max(PHOTON_SHARE * self._budget(target_fps) / self.photon.each, FEWEST_PIXELS / 2)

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

    def dense_frames(self, size: Size, target_fps: float | None) -> float:
        """A device that is short of time samples bounced light more thinly, which wins pixels back."""
        if not target_fps:
            return MOST_DENSE_FRAMES
        spare = self._budget(target_fps) / (self.path.each + self.traced_pixel.each) / (size[0] * size[1])
        wanted = self._dense_frames * (0.85 if spare < 1 else 1.03 if spare > 1.15 else 1)
        self._dense_frames = min(max(wanted, FEWEST_DENSE_FRAMES), MOST_DENSE_FRAMES)
        return self._dense_frames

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
