"""Which rows of the node table a TLAS holds, kept current at the cost of the rows that change."""

import numpy as np

from engine.core.tables import grown


class RowSet:
    """Rows, each with the number of its content."""

    def __init__(self) -> None:
        self.count = 0
        self._content = np.full(1, -1, np.int32)  # by row; -1 where it is not in the set
        self._users = np.zeros(1, np.int64)  # by content number plus one
        self._rows: np.ndarray | None = None

    @property
    def rows(self) -> np.ndarray:
        """In order. It is the same array until a row comes, goes or gets another content."""
        if self._rows is None:
            self._rows = np.flatnonzero(self._content >= 0).astype(np.int32)
        return self._rows

    @property
    def contents(self) -> np.ndarray:
        """The numbers that any row has."""
        return np.flatnonzero(self._users[1:])

    def content_of(self, rows: np.ndarray) -> np.ndarray:
        return self._content.take(rows, mode="clip")

    def holds(self, rows: np.ndarray) -> np.ndarray:
        return self.content_of(rows) >= 0

    def put(self, rows: np.ndarray, content: np.ndarray) -> None:
        """`rows` are in order. Content -1 takes one out."""
        old = self.content_of(rows)
        differs = old != content
        if differs.any():
            rows, old, content = rows[differs], old[differs], content[differs]
            self._content = grown(self._content, int(rows[-1]) + 2, -1)  # the last stands for all beyond
            self._users = grown(self._users, int(content.max()) + 2)
            self._content[rows], self._rows = content, None
            size = len(self._users)
            self._users += np.bincount(content + 1, minlength=size) - np.bincount(old + 1, minlength=size)
            self.count = -int(self._users[0])
