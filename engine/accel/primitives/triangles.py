"""Triangle meshes: each TLAS leaf is an instance of a BLAS."""

import math
import weakref

import numpy as np

from engine.accel.bvh import layout
from engine.accel.primitives.interface import Hull, ObjectSpace, Primitive
from engine.accel.queries.gjk import uniform_scale
from engine.accel.queries.triples import Triple, along, cross, dot, times
from engine.content.geometry import Geometry
from engine.content.shapes import Capsule, TriangleShape
from engine.core.kernels import kernel

MAX_HULL_POINTS = 300

_hulls: weakref.WeakKeyDictionary[Geometry, np.ndarray] = weakref.WeakKeyDictionary()


class Triangles(Primitive):
    name, kind, shape = "triangles", layout.INSTANCE, TriangleShape

    def geometry(self, shape: TriangleShape) -> Geometry:
        return shape.geometry

    def object_space(self, shape: TriangleShape) -> ObjectSpace:
        geometry = shape.geometry
        return ObjectSpace(1, geometry.pivot, geometry.bounds - geometry.pivot)

    def hull(self, shape: TriangleShape, matrix: np.ndarray) -> Hull | None:
        axes, position = matrix[:, :3].T, matrix[:, 3]
        if isinstance(shape, Capsule) and (scale := uniform_scale(axes)):
            half = axes[1] * max(shape.height / 2 - shape.radius, 0)
            return Hull.around(np.array([position - half, position + half]), shape.radius * scale)
        points = _hull_points(shape.geometry)
        return Hull.around(points @ axes + position) if len(points) else None

    def bounds(self, shape: TriangleShape, matrices: np.ndarray) -> np.ndarray | None:
        geometry = shape.geometry
        is_drawn = np.zeros(len(geometry.vertices), bool)
        is_drawn[geometry.faces[np.isfinite(geometry.vertices).all(axis=1)[geometry.faces].all(axis=1)]] = (
            True
        )
        if not is_drawn.any():
            return None
        points, boxes = geometry.vertices[is_drawn].astype(np.float64), self.boxes(shape, matrices)
        low = [-_farthest(points, -matrices[:, axis], -boxes[:, 0, axis]) for axis in range(3)]
        return np.array([low, [_farthest(points, matrices[:, axis], boxes[:, 1, axis]) for axis in range(3)]])


def _farthest(points: np.ndarray, rows: np.ndarray, limits: np.ndarray) -> float:
    """The most that any matrix row makes of any point. No row gives more than its limit, so few are tried."""
    best = -math.inf
    for index in np.argsort(-limits):
        if limits[index] <= best + 1e-14 * abs(limits[index]):
            break
        best = max(best, (points @ rows[index, :3]).max() + rows[index, 3])
    return best


def _hull_points(geometry: Geometry) -> np.ndarray:
    """The distinct vertices, or of a large mesh those that lie farthest out in 124 directions."""
    if geometry not in _hulls:
        points = geometry.vertices[np.isfinite(geometry.vertices).all(axis=1)].astype(np.float64)
        if len(points) > MAX_HULL_POINTS:
            squared_up = (points - geometry.bounds[0]) / np.maximum(np.ptp(geometry.bounds, axis=0), 1e-30)
            points = points[[(squared_up @ (np.array(way) - 2.0)).argmax() for way in np.ndindex(5, 5, 5)]]
        _hulls[geometry] = np.unique(points, axis=0)
    return _hulls[geometry]


@kernel
def intersect_triangle(a: Triple, b: Triple, c: Triple, direction: Triple) -> float:
    """The distance from the origin, or NaN. Projecting each corner alone leaves no gaps between faces."""
    x, y, z = direction
    right = (-y, x, 0.0) if abs(x) > abs(z) else (0.0, -z, y)
    up = cross(direction, right)
    ax, ay, bx, by, cx, cy = dot(a, right), dot(a, up), dot(b, right), dot(b, up), dot(c, right), dot(c, up)
    u, v, w = bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx
    if min(u, v, w) < 0 < max(u, v, w):
        return math.nan
    return dot(along(along(times(a, u), b, v), c, w), direction) / ((u + v + w) * dot(direction, direction))
