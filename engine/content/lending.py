"""Arrays of a value that users write in place. A checksum finds their writes, so no second copy is kept."""

import copy
import threading
import weakref
from collections.abc import Callable
from typing import Any, Self, cast

import numpy as np

from engine.content.checked import Param, Value, same, store_change, take_guards
from engine.core.kernels import kernel, spread


class Lent(Param[Any, Any]):
    """Reads as a writable view. An array of the same shape is assigned into it, so views stay live."""

    def __init__(
        self, convert: Callable[[Any], Any], default: Any = Param.REQUIRED, view: type = np.ndarray
    ) -> None:
        super().__init__(convert, default)
        self._view = view

    def converted(self, given: Any) -> Any:
        """What the value's `_assign` is given."""
        return self.convert(given)

    def __get__(self, value: Any, owner: type) -> Any:
        if value is None:
            return self
        stored = vars(value)[self.name]
        return value._lend(self.name, self._view) if isinstance(stored, np.ndarray) else stored

    def __set__(self, value: Any, given: Any) -> None:
        old = vars(value)[self.name]
        if _is_view_of(given, old):  # as after `+=`
            return
        held: list[threading.RLock] = []
        try:
            stored = self.converted(given)
            take_guards(value, held)
            value._assign(self.name, stored)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{type(value).__name__}.{self.name}: {error}") from None
        finally:
            for lock in held:
                lock.release()


class WritableArrays(Value):
    """A value with `Lent` params. The registry of a scene that holds it calls `notice_writes`."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        value = super().__new__(cls)
        vars(value).update(_loans={}, _checksums={})
        return value

    _loans = cast(dict[str, weakref.ref[np.ndarray]], None)
    _checksums = cast(dict[str, int], None)

    def notice_writes(self) -> None:
        """Raises `version` if an array has changed since it was lent."""
        for name in list(self._loans):
            loan = self._loans.pop(name, None)  # first, so that a loan from now on puts it back
            if loan and loan() is not None:
                self._loans.setdefault(name, loan)
            array = vars(self)[name]
            if isinstance(array, np.ndarray) and (now := _checksum(array)) != self._checksums.get(name):
                store_change(self, "_checksums", self._checksums | {name: now})

    def _lend(self, name: str, view: type) -> np.ndarray:
        array, loan = vars(self)[name], self._loans.get(name)
        root = loan() if loan else None
        if root is None:
            if name not in self._checksums:
                self._checksums[name] = _checksum(array)
            root = np.frombuffer(array.data.cast("B"), array.dtype)  # every view of it keeps this alive
            self._loans[name] = weakref.ref(root)
        return root.reshape(array.shape).view(view)

    def _assign(self, name: str, given: Any) -> None:
        """Checks it against the other params, if need be."""
        self._store(name, given)

    def _store(self, name: str, stored: Any) -> None:
        old = vars(self)[name]
        if same(old, stored):
            return
        are_arrays = isinstance(old, np.ndarray) and isinstance(stored, np.ndarray)
        if are_arrays and old.shape == stored.shape and name in self._loans:
            old[:], stored = stored, old
        else:
            self._loans.pop(name, None)
        self._checksums.pop(name, None)
        store_change(self, name, stored)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in super().__getstate__().items() if k not in ("_loans", "_checksums")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        vars(self).update(_loans={}, _checksums={})
        for name, param in self._params.items():
            if isinstance(param, Lent) and isinstance(array := state.get(name), np.ndarray):
                vars(self)[name] = np.array(array, order="C")  # it may have come read-only


def _is_view_of(given: Any, stored: Any) -> bool:
    are_arrays = isinstance(given, np.ndarray) and isinstance(stored, np.ndarray)
    return are_arrays and given.__array_interface__ == stored.__array_interface__


def _checksum(array: np.ndarray) -> int:
    words = array.reshape(-1).view(np.uint32)
    return sum(map(int, spread(_sum_of_hashes, 0, len(words), words, grain=1 << 19))) % 2**64


@kernel
def _sum_of_hashes(low: int, high: int, words: np.ndarray) -> np.uint64:
    total = np.uint64(0)
    for index in range(low, high):
        mixed = np.uint64(index) << np.uint64(32) | np.uint64(words[np.uint64(index)])
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        total += (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return total
