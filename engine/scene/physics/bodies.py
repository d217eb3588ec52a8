"""A node's shapes as convex parts, for overlap tests and collision."""

import weakref
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.accel.bvh.triples import Triple
from engine.content.geometry import Geometry
from engine.content.shapes import Box, Capsule, Cylinder, Plane, Shape, Sphere, TriangleShape
from engine.scene.graph.nodes import Node
from engine.scene.physics.gjk import ELLIPSOID

CLOSED_CONVEX = (Box, Cylinder)
CONVEX = (*CLOSED_CONVEX, Sphere, Plane)
MAX_HULL_POINTS = 300

_hulls: weakref.WeakKeyDictionary[Geometry, np.ndarray] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Part:
    """A piece as `engine.scene.physics.gjk` has them, with its points relative to `centre`."""

    centre: np.ndarray
    points: np.ndarray
    radius: float
    reach: Triple  # of its bounding box, from the centre

    @classmethod
    def around(cls, points: np.ndarray, radius: float = 0.0) -> "Part":
        centre = points.mean(axis=0)
        offsets = np.ascontiguousarray(points - centre)
        return cls(centre, offsets, float(radius), tuple(np.abs(offsets).max(axis=0) + radius))


def placed_shapes(node: Node) -> Iterator[tuple[Shape, np.ndarray]]:
    """Each shape at or below `node`, with its 3x4 world matrix. The node table must be current."""
    for below in node.walk():
        if below.shape is not None:
            for matrix in below._table.world[below._content_rows].reshape(-1, 3, 4):
                if np.isfinite(matrix).all() and matrix[:, :3].any():
                    yield below.shape, matrix


def convex_part(shape: Shape, matrix: np.ndarray) -> Part | None:
    """The convex hull of a placed shape, or None if it is empty."""
    axes, position = matrix[:, :3].T, matrix[:, 3]
    products = axes @ axes.T
    scale = float(np.sqrt(products[0, 0]))
    is_uniform = np.abs(products - products[0, 0] * np.eye(3)).max() <= 1e-9 * products[0, 0]
    if isinstance(shape, Sphere):
        if is_uniform or not shape.radius:
            return Part.around(position[None], shape.radius * scale)
        half_axes = np.array([np.zeros(3), *axes * shape.radius])
        return Part(position.copy(), half_axes, ELLIPSOID, tuple(np.linalg.norm(half_axes, axis=0)))
    if isinstance(shape, Capsule) and is_uniform:
        half = axes[1] * max(shape.height / 2 - shape.radius, 0)
        return Part.around(np.array([position - half, position + half]), shape.radius * scale)
    assert isinstance(shape, TriangleShape)
    points = _hull_points(shape.geometry)
    return Part.around(points @ axes + position) if len(points) else None


def _hull_points(geometry: Geometry) -> np.ndarray:
    """The distinct vertices, or of a large mesh those that lie farthest out in 124 directions."""
    if geometry not in _hulls:
        points = geometry.vertices[np.isfinite(geometry.vertices).all(axis=1)].astype(np.float64)
        if len(points) > MAX_HULL_POINTS:
            squared_up = (points - geometry.bounds[0]) / np.maximum(np.ptp(geometry.bounds, axis=0), 1e-30)
            points = points[[(squared_up @ (np.array(way) - 2.0)).argmax() for way in np.ndindex(5, 5, 5)]]
        _hulls[geometry] = np.unique(points, axis=0)
    return _hulls[geometry]


def encloses(shape: object, local_points: np.ndarray) -> np.ndarray:
    """Which of the points, in the shape's own space, are inside it, if it is a closed convex mesh."""
    if not isinstance(shape, CLOSED_CONVEX):
        return np.zeros(len(local_points), bool)
    a, b, c = np.moveaxis(shape.geometry.vertices[shape.geometry.faces], 1, 0)
    outward = np.cross(b - a, c - a)
    return np.all(local_points @ outward.T <= np.sum(outward * a, axis=1), axis=1) & outward.any()
