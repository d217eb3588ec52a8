"""Vector arithmetic on tuples, which kernels keep in registers."""

import math

import numpy as np

from engine.core.kernels import kernel

Triple = tuple[float, float, float]


@kernel
def row(array: np.ndarray, index: int) -> Triple:
    return array[index, 0], array[index, 1], array[index, 2]


@kernel
def put(array: np.ndarray, index: int, a: Triple) -> None:
    array[index, 0], array[index, 1], array[index, 2] = a


@kernel
def minus(a: Triple, b: Triple) -> Triple:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def times(a: Triple, factor: float) -> Triple:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def along(start: Triple, direction: Triple, amount: float) -> Triple:
    return (
        start[0] + direction[0] * amount,
        start[1] + direction[1] * amount,
        start[2] + direction[2] * amount,
    )


@kernel
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def unit(a: Triple) -> Triple:
    return times(a, 1 / math.sqrt(dot(a, a)))
