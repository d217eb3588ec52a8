"""Normals for meshes that bring none."""

import numpy as np

from engine.core.kernels import kernel


@kernel
def vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Weighted by area, and not of unit length."""
    normals = np.zeros((len(vertices), 3), np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ux, uy, uz = (
            vertices[b, 0] - vertices[a, 0],
            vertices[b, 1] - vertices[a, 1],
            vertices[b, 2] - vertices[a, 2],
        )
        vx, vy, vz = (
            vertices[c, 0] - vertices[a, 0],
            vertices[c, 1] - vertices[a, 1],
            vertices[c, 2] - vertices[a, 2],
        )
        x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        if abs(x) + abs(y) + abs(z) < np.inf:
            for vertex in (a, b, c):
                normals[vertex, 0] += x
                normals[vertex, 1] += y
                normals[vertex, 2] += z
    return normals
