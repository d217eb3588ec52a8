"""Triangle meshes: each TLAS leaf is an instance of a BLAS."""

import math
import weakref

import numpy as np

from engine.accel.balls import clustered
from engine.accel.bvh import layout
from engine.accel.primitives.interface import Hull, ObjectSpace, Primitive
from engine.accel.queries.gjk import uniform_scale
from engine.accel.queries.triples import Triple, along, cross, dot, times
from engine.content.geometry import Geometry
from engine.content.posing import PosedMesh
from engine.content.shapes import Capsule, TriangleShape
from engine.core.kernels import kernel

MAX_HULL_POINTS = 300
MOST_BALLS, FEWEST_SPLIT_FACES, MOST_SPLIT_FACES = 8, 4, 50_000

_balls: weakref.WeakKeyDictionary[Geometry, np.ndarray] = weakref.WeakKeyDictionary()
_hulls: weakref.WeakKeyDictionary[Geometry, np.ndarray] = weakref.WeakKeyDictionary()


class Triangles(Primitive):
    name, kind, shape = "triangles", layout.INSTANCE, TriangleShape

    def geometry(self, shape: TriangleShape) -> Geometry:
        return shape.geometry

    def object_space(self, shape: TriangleShape) -> ObjectSpace:
        if isinstance(shape, PosedMesh):
            return ObjectSpace(1, np.zeros(3), shape.box)
        geometry = shape.geometry
        return ObjectSpace(1, geometry.pivot, geometry.bounds - geometry.pivot)

    def hull(self, shape: TriangleShape, matrix: np.ndarray) -> Hull | None:
        axes, position = matrix[:, :3].T, matrix[:, 3]
        if isinstance(shape, Capsule) and (scale := uniform_scale(axes)):
            half = axes[1] * max(shape.height / 2 - shape.radius, 0)
            return Hull.around(np.array([position - half, position + half]), shape.radius * scale)
        points = hull_points(shape.geometry)
        return Hull.around(points @ axes + position) if len(points) else None

    def crossings(
        self, shape: TriangleShape, origin: np.ndarray, direction: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        geometry = shape.geometry
        points = geometry.local_vertices - origin
        right = np.cross(direction, np.eye(3)[np.abs(direction).argmin()] + (0.01, 0.02, 0.03))
        x, y = (points @ axis for axis in (right, np.cross(direction, right)))
        # Only a face with corners on all sides of the ray can hold it.
        sides = ((x >= 0) + 2 * (x <= 0) + 4 * (y >= 0) + 8 * (y <= 0)).astype(np.uint8)[geometry.faces]
        faces = geometry.faces[sides[:, 0] | sides[:, 1] | sides[:, 2] == 15]
        ahead, behind = np.roll(faces, -1, axis=1), np.roll(faces, 1, axis=1)
        weights = x[ahead] * y[behind] - y[ahead] * x[behind]
        is_inside = (weights > 0).all(axis=1) | (weights < 0).all(axis=1)
        weights, depths = weights[is_inside], points[faces[is_inside]] @ direction / (direction @ direction)
        distances = (weights * depths).sum(axis=1) / weights.sum(axis=1)
        return distances[distances > 0], weights[distances > 0, 0] > 0

    def balls(self, shape: TriangleShape, deforms: bool) -> np.ndarray:
        """Several where that is much tighter, as for all the windows of a house in one mesh."""
        geometry = shape.geometry
        if geometry not in _balls:
            low, high = geometry.bounds - geometry.pivot
            _balls[geometry] = whole = np.append((low + high) / 2, math.dist(low, high) / 2)[None]
            if FEWEST_SPLIT_FACES <= len(geometry.faces) <= MOST_SPLIT_FACES and not deforms:
                corners = geometry.local_vertices[geometry.faces].astype(np.float64)
                corners = corners[np.isfinite(corners).all(axis=(1, 2))]
                centres = (corners.min(axis=1) + corners.max(axis=1)) / 2
                radii = np.linalg.norm(corners - centres[:, None], axis=2).max(axis=1, initial=0)
                parts = clustered(np.c_[centres, radii], MOST_BALLS)
                if len(parts) and (parts[:, 3] ** 2).sum() < whole[0, 3] ** 2 / 3:
                    _balls[geometry] = parts
        return _balls[geometry]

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


def hull_points(geometry: Geometry) -> np.ndarray:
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
