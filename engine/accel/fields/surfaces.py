"""Triangles that stand in for a part of a field's surface in collisions, by marching tetrahedra."""

import itertools
import math

import numpy as np

from engine.accel.fields.probe import Probe

FINEST_CELL = 2.0**-14
# Six to a cell, around its diagonal: the steps along each axis to their corners.
TETRAHEDRA = np.array(
    [
        np.cumsum([(0, 0, 0), *np.eye(3, dtype=int)[list(order)]], axis=0)
        for order in itertools.permutations(range(3))
    ]
)
# By how many corners are inside, which come first: each triangle's three edges, from inside to outside.
CUTS = {
    1: [[(0, 1), (0, 2), (0, 3)]],
    2: [[(0, 2), (0, 3), (1, 3)], [(0, 2), (1, 3), (1, 2)]],
    3: [[(0, 3), (1, 3), (2, 3)]],
}


def surface_within(probe: Probe, box: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and outward faces in object space, from up to about so many cells along the (2, 3) box.

    Cells are a power of two in size, so that nearby queries meet the same triangles.
    """
    low, high = np.maximum(box[0], -probe.reach), np.minimum(box[1], probe.reach)
    if not (low <= high).all() or abs(probe.distances(((low + high) / 2)[None])[0]) > 2 * math.dist(
        low, high
    ):
        return np.zeros((0, 3)), np.zeros((0, 3), np.int64)
    cell = 2.0 ** math.ceil(math.log2(max((high - low).max() / cells, FINEST_CELL)))
    first, last = np.floor(low / cell - 1e-3), np.ceil(high / cell + 1e-3)
    shape = tuple((last - first + 1).astype(int))
    points = (np.indices(shape).reshape(3, -1).T + first) * cell
    values = probe.distances(points)

    steps = TETRAHEDRA @ (shape[1] * shape[2], shape[2], 1)
    origins = np.arange(len(points)).reshape(shape)[:-1, :-1, :-1].ravel()
    inside = (values < 0)[origins[:, None] + np.unique(steps)]
    corners = (origins[inside.any(axis=1) & ~inside.all(axis=1), None, None] + steps).reshape(-1, 4)
    corners = np.take_along_axis(corners, values[corners].argsort(axis=1), axis=1)
    counts = (values[corners] < 0).sum(axis=1)
    edges = np.concatenate(
        [corners[counts == count][:, cuts].reshape(-1, 3, 2) for count, cuts in CUTS.items()]
    )
    keys, faces = np.unique(edges @ (len(points), 1), return_inverse=True)
    start, end = np.divmod(keys, len(points))
    shares = values[start] / (values[start] - values[end])
    vertices = points[start] + shares[:, None] * (points[end] - points[start])

    a, b, c = np.moveaxis(vertices[faces], 1, 0)
    facing = (np.cross(b - a, c - a) * (points[edges[:, 0, 1]] - points[edges[:, 0, 0]])).sum(axis=1)
    faces[facing < 0] = faces[facing < 0, ::-1]
    return vertices, faces[facing != 0]


def whole_surface(probe: Probe, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """The same for all of it, in the node's space."""
    vertices, faces = surface_within(probe, np.array([-probe.reach, probe.reach]), cells)
    return vertices * probe.scale, faces
