"""The memory that users write positions, rotations, scales and colours into."""

import weakref
from typing import Any

import numpy as np

from engine.content.colors import ColorRows
from engine.scene.graph.vector import Lender, Vector

ROW_BYTES = 24
NO_COLOR = np.full(3, np.nan)


class Block:
    """Rows that users write in place. A block never moves, so views of it stay valid.

    `owners` is a list with the node of each row, or the one node that owns all.
    """

    def __init__(self, rows: range, owners: Any, arrays: list[np.ndarray] | None = None) -> None:
        self.rows, self.owners = rows, owners
        # Arrays of their own, not views of one: a copy then keeps them the same objects that a user holds.
        arrays = arrays or [np.full((len(rows), 3), value) for value in (0.0, 0.0, 1.0, np.nan)]
        self.positions, self.rotations, self.scales, self.colors = arrays
        self.color_rows = self.colors.view(ColorRows)  # what users are given
        self.material_color = NO_COLOR.copy()  # a row of this colour has none of its own
        self.is_lent = False  # whether a user may hold a view of it; until then only assignments change it
        self._lender = Lender()
        self._start()

    def _start(self) -> None:
        self.arrays = [self.positions, self.rotations, self.scales, self.colors, self.material_color]
        self.at_rest: list[bytearray] = []  # `arrays` when no row last differed; bytes compare far quicker
        self._loans: dict[int, list[weakref.ref[np.ndarray]]] = {}

    def may_differ(self) -> bool:
        return not self.at_rest or (self.is_lent and self.at_rest != self.arrays)

    def lend(self, name: str, index: int) -> Vector:
        """A live view of one row of the array `name`."""
        row = memoryview(getattr(self, name)).cast("B")[index * ROW_BYTES : (index + 1) * ROW_BYTES]
        root = np.frombuffer(row)  # whatever is sliced from the view keeps this alive
        self._loans.setdefault(index, []).append(weakref.ref(root))
        self.is_lent = True
        view = root.view(Vector)
        view._home = (self._lender, name, index)
        return view

    def reclaim(self, index: int) -> bool:
        """Whether a row may go to another node: no view of it is left."""
        if index in self._loans and any(loan() is not None for loan in self._loans[index]):
            return False
        self._loans.pop(index, None)
        return True

    def copy_of_row(self, index: int) -> Block:
        return Block(range(1), None, [array[index : index + 1].copy() for array in self.arrays[:-1]])

    def __getstate__(self) -> dict[str, Any]:
        """Without `owners`, so that it is whole before any node or view that needs it."""
        return {
            k: v
            for k, v in vars(self).items()
            if k not in ("owners", "colors", "arrays", "at_rest", "_loans")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(writable(state), owners=None)
        self.colors = np.asarray(self.color_rows)
        self._lender.lend = self.lend
        self._start()


def writable(state: dict[str, Any]) -> dict[str, Any]:
    """Pickle's out-of-band buffers and joblib's memory maps arrive read-only."""
    return {
        name: np.array(value, subok=type(value) is ColorRows)
        if isinstance(value, np.ndarray) and not value.flags.writeable
        else value
        for name, value in state.items()
    }
