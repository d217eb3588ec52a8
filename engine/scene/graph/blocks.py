"""The memory that users write positions, rotations, scales and colours into."""

import functools
import weakref
from typing import Any

import numpy as np

from engine.content.colors import ColorRows
from engine.scene.graph.loans import Loans
from engine.scene.graph.vector import Lender, Vector

ROW_BYTES = 24
NO_COLOR = np.full(3, np.nan)
WRITABLE = ("positions", "rotations", "scales", "colors")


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
        self._lent: set[str] = set()  # the other arrays change only by assignment
        self._lender = Lender()
        self._start()

    def _start(self) -> None:
        self.arrays = [self.positions, self.rotations, self.scales, self.colors, self.material_color]
        self.watched: dict[Block, None] = {}  # its table's blocks that may have changed
        self._at_rest: dict[str, bytearray] = {}  # the lent arrays when no row last differed
        self._loans: dict[int, list[weakref.ref[np.ndarray]]] = {}

    @functools.cached_property
    def _whole_loans(self) -> Loans:
        return Loans([*vars(self).values(), *self.arrays])

    @property
    def is_held(self) -> bool:
        """Whether a user may write to it without asking."""
        return bool(self._loans) if isinstance(self.owners, list) else self._whole_loans.are_open

    def touch(self) -> None:
        """Whoever writes to the arrays, and is no user, calls this while holding the table's lock."""
        self._at_rest = {}
        self.watched[self] = None

    def may_differ(self) -> bool:
        """Bytes compare far quicker than rows."""
        kept = self._at_rest
        if not kept or len(kept) != len(self._lent):
            return True
        return any(before != getattr(self, name).data for name, before in kept.items())

    def come_to_rest(self) -> list[np.ndarray]:
        """Copies the lent arrays for `may_differ`. Returns `arrays`, with the copies in their places."""
        self._at_rest = {name: bytearray(getattr(self, name).data) for name in self._lent.copy()}
        copies = {name: np.frombuffer(kept).reshape(-1, 3) for name, kept in self._at_rest.items()}
        return [*(copies.get(name, getattr(self, name)) for name in WRITABLE), self.material_color]

    def stir(self) -> None:
        self._at_rest = {}

    def lend_whole(self, name: str) -> np.ndarray:
        """Needs no lock: the array is held from before the table is told, until after it is written."""
        array = self.color_rows if name == "colors" else getattr(self, name)
        self._note_loan(name)
        return array

    def _note_loan(self, name: str) -> None:
        self._lent.add(name)
        self.watched[self] = None

    def lend(self, name: str, index: int) -> Vector:
        """A live view of one row of the array `name`."""
        row = memoryview(getattr(self, name)).cast("B")[index * ROW_BYTES : (index + 1) * ROW_BYTES]
        root = np.frombuffer(row)  # whatever is sliced from the view keeps this alive
        self._loans.setdefault(index, []).append(weakref.ref(root))
        self._note_loan(name)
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
        left = ("owners", "colors", "arrays", "watched", "_at_rest", "_loans", "_whole_loans")
        return {k: v for k, v in vars(self).items() if k not in left} | {"_lent": self._lent.copy()}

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
