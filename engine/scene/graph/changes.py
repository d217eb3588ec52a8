"""Where in the node table rows have changed lately, so that a reader need not search all of it."""

from collections.abc import Iterable

import numpy as np

MOST_REMEMBERED = 256


class ChangeLog:
    def __init__(self) -> None:
        self._ticks: dict[range, int] = {}  # the latest come last
        self._forgotten = 0  # the latest tick of which some ranges are lost

    def note(self, rows: range, tick: int) -> None:
        self._ticks.pop(rows, None)
        self._ticks[rows] = tick
        if len(self._ticks) > MOST_REMEMBERED:
            self._forgotten = self._ticks.pop(next(iter(self._ticks)))

    def rows_after(self, tick: int, stamps: np.ndarray) -> np.ndarray:
        """The rows whose stamp is after `tick`, in order."""
        if tick < self._forgotten:
            return np.flatnonzero(stamps > tick)
        recent = []
        for rows, changed_at in reversed(self._ticks.items()):
            if changed_at <= tick:
                break
            recent.append(rows)
        found = [(stamps[start:stop] > tick).nonzero()[0] + start for start, stop in joined(recent)]
        return found[0] if len(found) == 1 else np.concatenate([np.zeros(0, np.intp), *found])


def joined(ranges: Iterable[range]) -> list[list[int]]:
    """The start and stop of each run of rows that the ranges cover, in order."""
    runs: list[list[int]] = []
    for start, stop in sorted((rows.start, rows.stop) for rows in ranges):
        if runs and start <= runs[-1][1]:
            runs[-1][1] = max(runs[-1][1], stop)
        else:
            runs.append([start, stop])
    return runs
