"""Three numbers that are a numpy array and also have x, y and z."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.content.params import to_numbers


def _component(index: int) -> Any:
    def write(vector: np.ndarray, value: float) -> None:
        vector[index] = value

    return property(lambda vector: vector.item(index), write)


class Lender:
    """Stands for a block of nodes in the views that it lends. Alone it is copied empty, and so is small."""

    lend: Callable[[str, int], Vector] | None = None  # set once a copy of its block has arrived

    def __reduce__(self) -> tuple[Any, ...]:
        return Lender, ()


def _arrive(numbers: list[float], lender: Lender, name: str, index: int) -> Vector:
    """A view that is copied after its scene is a view of the copy. Any other is just its numbers."""
    return lender.lend(name, index) if lender.lend else np.array(numbers).view(Vector)


class Vector(np.ndarray):
    __slots__ = ("_home",)

    _home: tuple[Lender, str, int]  # only a node's live view has one

    x: float = _component(0)
    y: float = _component(1)
    z: float = _component(2)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # Sums, comparisons and broadcasts are plain numbers and arrays again.
        if array.shape == (3,) and array.dtype.kind == "f":
            return array if isinstance(array, Vector) else array.view(Vector)
        return array[()] if array.ndim == 0 else array.view(np.ndarray)

    def __reduce_ex__(self, protocol: Any) -> Any:
        home = getattr(self, "_home", None)
        return (_arrive, (self.tolist(), *home)) if home else super().__reduce_ex__(protocol)

    def __deepcopy__(self, memo: Any) -> Any:
        home = getattr(self, "_home", None)
        return _arrive(self.tolist(), *copy.deepcopy(home, memo)) if home else self.copy()

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self))


def vector(values: Any = 0.0) -> Vector:
    """A new vector. One number stands for all three."""
    return np.array(to_numbers(values, 3)).view(Vector)


def assign(
    owner: object, name: str, target: np.ndarray, row: Any, value: Any, one_for_all: bool = False
) -> None:
    """Copies into the vector of an attribute, so that views of it stay valid."""
    try:
        if len(value) != 3 if hasattr(value, "__len__") else not (one_for_all and value is not None):
            raise ValueError
        target[row] = value
    except TypeError, ValueError:
        raise ValueError(f"{type(owner).__name__}.{name}: expected three numbers, got {value!r}") from None


def vector_attribute(name: str) -> Any:
    """A property over the vector `_name`."""
    private = "_" + name
    return property(
        lambda owner: owner.__dict__[private],
        lambda owner, value: assign(owner, name, owner.__dict__[private], ..., value),
    )
