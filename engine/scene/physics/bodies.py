"""Which shapes are convex, and which have an inside, for overlap tests and collision."""

import numpy as np

from engine.content.shapes import Box, Cylinder, Plane

CLOSED_CONVEX = (Box, Cylinder)
CONVEX = (*CLOSED_CONVEX, Plane)  # among meshes; every other primitive collides as its hull


def encloses(shape: object, local_points: np.ndarray) -> np.ndarray:
    """Which of the points, in the shape's own space, are inside it, if it is a closed convex mesh."""
    if not isinstance(shape, CLOSED_CONVEX):
        return np.zeros(len(local_points), bool)
    a, b, c = np.moveaxis(shape.geometry.vertices[shape.geometry.faces], 1, 0)
    outward = np.cross(b - a, c - a)
    return np.all(local_points @ outward.T <= np.sum(outward * a, axis=1), axis=1) & outward.any()
