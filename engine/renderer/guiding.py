"""When the film's samples train the guides, and how fine those are. It needs no device."""

import math

from engine.renderer.plan import Guides

FEWEST_PATHS = 1 << 20  # in a picture; fewer do not pay for the training
FIRST_ROUND_PATHS, MOST_TRAINING_PATHS = 1 << 17, 1 << 23
TRAINING_SHARE = 0.5  # of the samples
PATHS_A_CELL = 24_000  # that faces the camera; most cells do not, and get far fewer
SLOTS_A_CELL, FEWEST_SLOTS = 64, 1 << 12


class GuideSchedule:
    """Rounds double in length. Each is guided by all before it, and its samples stay in the picture."""

    def __init__(self, pixels: int, samples: int) -> None:
        self._is_used = pixels * samples >= FEWEST_PATHS and samples > 1
        self._first_round = math.ceil(FIRST_ROUND_PATHS / pixels)
        self._training = max(int(min(TRAINING_SHARE * samples, MOST_TRAINING_PATHS / pixels)), 1)
        self._cell_pixels = math.sqrt(PATHS_A_CELL / self._training)
        slots = SLOTS_A_CELL * pixels / self._cell_pixels**2
        self._slots = max(2 ** math.ceil(math.log2(slots)), FEWEST_SLOTS)
        self._last: Guides | None = None
        self._start = 0

    def round_end(self, start: int) -> float:
        """The sample before which a pass that begins at `start` should stop."""
        if not self._is_used or start >= self._training:
            return math.inf
        return min(max(2 * start, self._first_round), self._training)

    def next_pass(self, start: int) -> Guides | None:
        if self._is_used:
            last, self._start = self._last, self._start if self._last else start
            trains = start - self._start < self._training
            self._last = Guides(self._slots, self._cell_pixels, not last, not last or last.trains, trains)
        return self._last
