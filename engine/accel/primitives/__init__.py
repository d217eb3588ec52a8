"""The kinds of primitive. A new one is a file in this folder and an entry in `PRIMITIVES`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.accel.bvh import layout
from engine.accel.primitives.fields import Fields
from engine.accel.primitives.interface import Primitive
from engine.accel.primitives.rounds import PointBalls, TubeSegments
from engine.accel.primitives.spheres import Spheres
from engine.accel.primitives.triangles import Triangles
from engine.accel.primitives.volumes import Volumes
from engine.core.kernels import inlined

PRIMITIVES: tuple[Primitive, ...] = (
    Triangles(),
    Spheres(),
    PointBalls(),
    TubeSegments(),
    Fields(),
    Volumes(),
)
IS_SAMPLED = np.zeros(layout.KIND_MASK + 1, bool)  # as a light, by kind
IS_SAMPLED[[primitive.kind for primitive in PRIMITIVES if primitive.kind and primitive.is_sampled]] = True
UNSAMPLED_KINDS = tuple(primitive.kind for primitive in PRIMITIVES if not primitive.is_sampled)


def primitive_of(content: object) -> Primitive | None:
    """None for what has no surface, such as a light."""
    for primitive in PRIMITIVES:
        if isinstance(content, primitive.shape):
            return primitive
    return None


def by_kind(name: str) -> Callable[..., Any]:
    """For kernels: `by_kind(name)(kind, *args)` calls that kind's compiled function, which it must have."""
    first, *others = (primitive for primitive in PRIMITIVES if getattr(primitive, name))
    function = getattr(first, name)

    def last(kind: int, *args: Any) -> Any:
        return function(*args)

    chain = _named(last, f"{name}_{first.name}")
    for primitive in others:
        chain = _named(_branch(primitive.kind, getattr(primitive, name), chain), f"{name}_{primitive.name}")
    return chain


def _branch(code: int, function: Any, otherwise: Any) -> Callable[..., Any]:
    return lambda kind, *args: function(*args) if kind == code else otherwise(kind, *args)


def _named(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    function.__qualname__ = name  # cached kernels are linked by name
    return inlined(function)
