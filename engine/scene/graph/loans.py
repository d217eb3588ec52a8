"""Whether a user still holds an array that was lent. One that nobody holds cannot change unnoticed."""

import sys
from collections.abc import Iterable

import numpy as np

_REFERENCES_WHILE_COUNTING = sum(map(sys.getrefcount, (np.empty(0),)))


class Loans:
    """Counts references, as every view, slice and buffer of an array has one to it or to its base."""

    def __init__(self, own: Iterable[object]) -> None:
        """`own` has each array once for every reference that the lender keeps to it."""
        kept = [array for array in own if isinstance(array, np.ndarray)]
        family = {}
        while unseen := [array for array in kept if id(array) not in family]:
            array = family[id(unseen[0])] = unseen[0]
            kept += [array.base] if isinstance(array.base, np.ndarray) else []
        self._arrays = tuple(family.values())
        self._expected = len(kept) + _REFERENCES_WHILE_COUNTING * len(family)

    @property
    def are_open(self) -> bool:
        return sum(map(sys.getrefcount, self._arrays)) > self._expected
