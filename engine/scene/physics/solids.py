"""Which shapes are convex, which have an inside, and which are flat."""

import numpy as np

from engine.accel.primitives.fields import field_outline
from engine.accel.primitives.rounds import outline
from engine.accel.primitives.triangles import hull_points
from engine.content import tessellation
from engine.content.fields import SDF
from engine.content.rounds import Rounds
from engine.content.shapes import Box, Cylinder, Plane, Shape, Sphere, TriangleShape

CLOSED_CONVEX = (Box, Cylinder)
CONVEX = (*CLOSED_CONVEX, Plane)  # among meshes; every other primitive collides as its hull
BALL = tessellation.capsule(1.0, 0.0, 16)
FLATTEST = 1e-5  # a thickness, as a share of the length


def encloses(shape: object, local_points: np.ndarray) -> np.ndarray:
    """Which of the points, in the shape's own space, are inside it, if it is a closed convex mesh."""
    if not isinstance(shape, CLOSED_CONVEX):
        return np.zeros(len(local_points), bool)
    a, b, c = np.moveaxis(shape.geometry.vertices[shape.geometry.faces], 1, 0)
    outward = np.cross(b - a, c - a)
    return np.all(local_points @ outward.T <= np.sum(outward * a, axis=1), axis=1) & outward.any()


def corners(shape: Shape, linear: np.ndarray) -> np.ndarray:
    """Points whose convex hull is the shape's, or for a sphere near it, after a 3x3 matrix."""
    if isinstance(shape, Sphere):
        return hull_points(BALL) @ linear.T * shape.radius
    if isinstance(shape, SDF):
        return field_outline(shape) @ linear.T
    if isinstance(shape, Rounds):
        return outline(shape.balls) @ linear.T
    assert isinstance(shape, TriangleShape)
    return hull_points(shape.geometry) @ linear.T


def is_flat(points: np.ndarray) -> bool:
    if len(points) < 4:
        return True
    extents = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return bool(extents[2] <= FLATTEST * extents[0])


def flat_error(name: str) -> ValueError:
    return ValueError(
        f"{name} is flat, so it cannot have a mass. Give it a thickness, as Box((1, 0.02, 1)) has"
    )
