"""Growing arrays of fixed-size rows that remember where they were written, so copies can follow."""

import bisect

import numpy as np
from numpy.typing import DTypeLike

PAGE_ROWS = 64


class Ranges:
    """Hands out runs of rows and takes them back. `end` is one past the last row in use."""

    def __init__(self) -> None:
        self.end = 0
        self._gaps: list[tuple[int, int]] = []

    def take(self, count: int) -> range:
        for index, (start, stop) in enumerate(self._gaps):
            if stop - start >= count:
                self._gaps[index : index + 1] = [(start + count, stop)] if stop - start > count else []
                return range(start, start + count)
        self.end += count
        return range(self.end - count, self.end)

    def give_back(self, rows: range) -> None:
        if not rows:
            return
        start, stop = rows.start, rows.stop
        index = bisect.bisect(self._gaps, (start, stop))
        if index < len(self._gaps) and self._gaps[index][0] == stop:
            stop = self._gaps.pop(index)[1]
        if index and self._gaps[index - 1][1] == start:
            index -= 1
            start = self._gaps.pop(index)[0]
        if stop == self.end:
            self.end = start
        else:
            self._gaps.insert(index, (start, stop))


def grown(array: np.ndarray, rows: int, fill: float = 0) -> np.ndarray:
    """`array` if it has `rows` rows already, else a longer copy with room to spare."""
    if len(array) >= rows:
        return array
    longer = np.zeros((max(rows + rows // 8, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    if fill:
        longer[len(array) :] = fill
    return longer


class Table:
    """Rows in `data`. Whoever writes there calls `touch`; readers ask what changed since a `version`."""

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self.data = np.zeros((1, *row_shape), dtype)
        self.version = 0
        self._ranges = Ranges()
        self._page_versions = np.zeros(1, np.int64)

    @property
    def end(self) -> int:
        """One past the last row that was taken."""
        return self._ranges.end

    def reserve(self, rows: int) -> None:
        if rows <= len(self.data):
            return
        self.data = grown(self.data, rows)
        self._page_versions = grown(self._page_versions, -(-len(self.data) // PAGE_ROWS))

    def take(self, count: int) -> range:
        rows = self._ranges.take(count)
        self.reserve(self._ranges.end)
        return rows

    def give_back(self, rows: range) -> None:
        self._ranges.give_back(rows)

    def edit(self, rows: range) -> np.ndarray:
        """A view of `rows` to write to, marked as changed."""
        self.reserve(rows.stop)
        self.version += 1
        self._page_versions[rows.start // PAGE_ROWS : -(-rows.stop // PAGE_ROWS)] = self.version
        return self.data[rows.start : rows.stop]

    def touch(self, rows: np.ndarray) -> None:
        self.version += 1
        self._page_versions[rows // PAGE_ROWS] = self.version

    def touch_where(self, is_changed: np.ndarray, first: int = 0) -> None:
        """The same for a mask of the rows from `first` on, which is quicker when many are set."""
        self.version += 1
        if len(is_changed):
            page_starts = np.arange(-(first % PAGE_ROWS), len(is_changed), PAGE_ROWS).clip(0)
            pages = np.flatnonzero(np.logical_or.reduceat(is_changed, page_starts))
            self._page_versions[first // PAGE_ROWS + pages] = self.version

    def changed_since(self, version: int) -> np.ndarray:
        """The (start, stop) rows of each run of pages written after `version`."""
        changed = np.concatenate(([False], self._page_versions > version, [False]))
        edges = np.flatnonzero(changed[1:] != changed[:-1]) * PAGE_ROWS
        return np.minimum(edges, len(self.data)).reshape(-1, 2)
