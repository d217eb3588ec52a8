"""When the film's samples train the guides, and how fine those are. It needs no device."""

import math

from engine.renderer.plan import Guides

FEWEST_PATHS = 1 << 20  # in a picture; fewer do not pay for the training
FIRST_ROUND_PATHS, MOST_TRAINING_PATHS = 1 << 18, 1 << 23
TRAINING_SHARE = 0.5  # of the samples
PATHS_A_CELL = 24_000  # that faces the camera; most cells do not, and get far fewer
SLOTS_A_CELL, FEWEST_SLOTS = 96, 1 << 12


class GuideSchedule:
    """Rounds double in length. Each is guided by all before it, and its samples stay in the picture.

    They end at powers of two, as samples are stratified only among those that follow one density.
    """

    def __init__(self, pixels: int, samples: int) -> None:
        self._is_used = pixels * samples >= FEWEST_PATHS and samples > 1
        self._first_round = _power_below(FIRST_ROUND_PATHS / pixels)
        self._training = _power_below(min(TRAINING_SHARE * samples, MOST_TRAINING_PATHS / pixels))
        self._cell_pixels = math.sqrt(PATHS_A_CELL / self._training)
        self._slots = max(_power_below(SLOTS_A_CELL * pixels / self._cell_pixels**2), FEWEST_SLOTS)
        self._round_end: float | None = None

    def round_end(self, start: int) -> float:
        """The sample before which a pass that begins at `start` should stop."""
        if not self._is_used or start >= self._training:
            return math.inf
        return min(max(_power_below(2 * start), self._first_round), self._training)

    def next_pass(self, start: int) -> Guides | None:
        """The first trains, wherever it starts."""
        if not self._is_used:
            return None
        last_end, end = self._round_end, self.round_end(start)
        trains = last_end is None or end < math.inf
        self._round_end = start + 1 if trains and end == math.inf else end
        updates = last_end is None or start >= last_end
        return Guides(self._slots, self._cell_pixels, last_end is None, updates, trains)


def _power_below(value: float) -> int:
    """Of two, and at least 1."""
    return 1 << max(int(value).bit_length() - 1, 0)
