"""Three numbers that are a numpy array and also have x, y and z."""

from typing import Any

import numpy as np

from engine.content.params import to_numbers


def _component(index: int) -> Any:
    def write(vector: np.ndarray, value: float) -> None:
        vector[index] = value

    return property(lambda vector: vector.item(index), write)


class Vector(np.ndarray):
    __slots__ = ()

    x: float = _component(0)
    y: float = _component(1)
    z: float = _component(2)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # Sums, comparisons and broadcasts are plain numbers and arrays again.
        if array.shape == (3,) and array.dtype.kind == "f":
            return array if isinstance(array, Vector) else array.view(Vector)
        return array[()] if array.ndim == 0 else array.view(np.ndarray)

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self))


def vector(values: Any = 0.0) -> Vector:
    """A new vector. One number stands for all three."""
    return np.array(to_numbers(values, 3)).view(Vector)


def vector_attribute(name: str, one_for_all: bool = False) -> Any:
    """A property over the vector `_name`: assignment copies into it, so views of it stay valid."""
    private = "_" + name

    def write(owner: Any, value: Any) -> None:
        try:
            if len(value) != 3 if hasattr(value, "__len__") else not (one_for_all and value is not None):
                raise ValueError
            owner.__dict__[private][:] = value
        except (TypeError, ValueError):
            raise ValueError(
                f"{type(owner).__name__}.{name}: expected three numbers, got {value!r}"
            ) from None

    return property(lambda owner: owner.__dict__[private], write)
