"""Exact spheres: in object space, the unit sphere."""

import math

import numpy as np

from engine.accel.bvh import layout
from engine.accel.primitives.interface import UNIT_BOX, Hull, ObjectSpace, Primitive
from engine.accel.queries.gjk import ELLIPSOID, uniform_scale
from engine.accel.queries.triples import Triple, along, dot, put
from engine.content.shapes import Sphere
from engine.core.kernels import inlined

SMALLEST_RADIUS = 1e-12
CENTRE = np.zeros(3)


@inlined
def _reach(row: tuple, bounds: np.ndarray) -> float:
    return math.sqrt(row[0] ** 2 + row[1] ** 2 + row[2] ** 2)


@inlined
def _intersect(origin: Triple, direction: Triple) -> tuple[float, Triple]:
    middle = -dot(origin, direction) / dot(direction, direction)
    nearest = along(origin, direction, middle)
    squared = (1 - dot(nearest, nearest)) / dot(direction, direction)
    if squared < 0:
        return math.nan, nearest
    half = math.sqrt(squared)
    distance = middle - half if middle - half >= 0 else middle + half
    return distance, along(origin, direction, distance)


@inlined
def _write_piece(piece: np.ndarray, centre: Triple, x: Triple, y: Triple, z: Triple) -> float:
    squared = dot(x, x)
    skew = abs(dot(x, y)) + abs(dot(y, z)) + abs(dot(z, x))
    is_stretched = skew + abs(dot(y, y) - squared) + abs(dot(z, z) - squared) > 2e-6 * squared
    put(piece, 0, centre)
    put(piece, 1, x if is_stretched else centre)
    put(piece, 2, y if is_stretched else centre)
    put(piece, 3, z if is_stretched else centre)
    return ELLIPSOID if is_stretched else math.sqrt(squared)


class Spheres(Primitive):
    name, kind, shape = "spheres", layout.SPHERE, Sphere
    reach, intersect, write_piece = staticmethod(_reach), staticmethod(_intersect), staticmethod(_write_piece)

    def object_space(self, shape: Sphere) -> ObjectSpace | None:
        return ObjectSpace(shape.radius, CENTRE, UNIT_BOX) if shape.radius > SMALLEST_RADIUS else None

    def hull(self, shape: Sphere, matrix: np.ndarray) -> Hull:
        axes, position = matrix[:, :3].T, matrix[:, 3]
        if (scale := uniform_scale(axes)) or not shape.radius:
            return Hull.around(position[None], shape.radius * scale)
        half_axes = np.array([CENTRE, *axes * shape.radius])
        return Hull(position.copy(), half_axes, ELLIPSOID, tuple(np.linalg.norm(half_axes, axis=0)))

    def crossings(
        self, shape: Sphere, origin: np.ndarray, direction: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        roots = np.sort(np.roots([direction @ direction, 2 * origin @ direction, origin @ origin - 1]))
        is_ahead = np.isreal(roots) & (roots.real > 0)
        return roots.real[is_ahead], np.array([False, True])[is_ahead]

    def balls(self, shape: Sphere, deforms: bool) -> np.ndarray:
        return np.array([[0, 0, 0, 1.0]])

    def boxes(self, shape: Sphere, matrices: np.ndarray) -> np.ndarray:
        centre, half = matrices[:, :, 3], shape.radius * np.linalg.norm(matrices[:, :, :3], axis=2)
        return np.stack([centre - half, centre + half], axis=1)
