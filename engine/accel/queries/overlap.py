"""The primitives near a box or its path, as the convex pieces that GJK works on."""

import math

import numpy as np

from engine.accel.bvh import layout
from engine.accel.primitives import by_kind
from engine.accel.primitives.rounds import ends_of
from engine.accel.queries import gjk
from engine.accel.queries.raycast import NONE, Trees, Wanted, corner_of, matrix_rows, new_stack, traverse
from engine.accel.queries.triples import Triple, along, cross, dot, minus, put, row, times
from engine.core.kernels import kernel

_write_piece = by_kind("write_piece")


@kernel
def gather(
    trees: Trees, depth: int, wanted: Wanted, centre: Triple, reach: Triple, motion: Triple
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (n, 4, 3) points, the radii and the rows of all that a box may touch as it moves."""
    stack, found, count = new_stack(depth), np.empty((0, 3), np.int64), 128
    while count > len(found):
        found = np.empty((count, 3), np.int64)
        count = traverse(trees, wanted, centre, motion, 1.0, reach, count < 0, stack, found)[0]

    pieces, radii, rows = np.empty((count, 4, 3)), np.zeros(count), np.empty(count, np.int64)
    for index in range(count):
        rows[index], leaf, triangle, piece = found[index, 0], found[index, 1], found[index, 2], pieces[index]
        a, b, c, shift = matrix_rows(trees[1], leaf)
        volume = dot(a, cross(b, c))
        x, y, z = (
            times(cross(b, c), 1 / volume),
            times(cross(c, a), 1 / volume),
            times(cross(a, b), 1 / volume),
        )
        kind = (
            layout.INSTANCE if leaf == NONE else layout.kind_of(trees[0], leaf)
        )  # the merged BLAS has no leaf
        if kind == layout.INSTANCE:
            for corner in range(4):
                put(
                    piece,
                    corner,
                    _blend(x, y, z, minus(corner_of(trees[2], triangle, min(corner, 2)), shift)),
                )
        elif layout.is_round(kind):
            start, radius, end, end_radius = ends_of(trees[2], kind, triangle)
            for corner in range(4):
                put(piece, corner, _blend(x, y, z, minus(end if corner else start, shift)))
            radii[index] = max(radius, end_radius) * abs(volume) ** (-1 / 3)
        else:
            radii[index] = _write_piece(kind, piece, _blend(x, y, z, times(shift, -1.0)), x, y, z)
    return pieces, radii, rows


@kernel
def _blend(x: Triple, y: Triple, z: Triple, weights: Triple) -> Triple:
    return along(along(times(x, weights[0]), y, weights[1]), z, weights[2])


@kernel
def touched_by_triangles(
    trees: Trees, depth: int, wanted: Wanted, triangles: np.ndarray
) -> list[tuple[int, Triple, Triple]]:
    """The row, normal and point of each row that one of the (n, 3, 3) `triangles` meets."""
    touched, seen, body = [], {NONE}, np.empty((3, 3))
    for index in range(len(triangles)):
        a, b, c = row(triangles[index], 0), row(triangles[index], 1), row(triangles[index], 2)
        centre, reach = times(along(along(a, b, 1.0), c, 1.0), 1 / 3), 0.0
        if not math.isfinite(dot(centre, centre)):
            continue
        for corner, point in enumerate((a, b, c)):
            offset = minus(point, centre)
            put(body, corner, offset)
            reach = max(reach, math.sqrt(dot(offset, offset)))
        pieces, radii, rows = gather(trees, depth, wanted, centre, (reach, reach, reach), (0.0, 0.0, 0.0))
        found = gjk.overlaps(body, reach * 0, centre, pieces, radii)
        for piece in range(len(rows)):
            if found[piece, 0, 0] and rows[piece] not in seen:
                seen.add(rows[piece])
                touched.append((rows[piece], row(found[piece], 1), row(found[piece], 2)))
    return touched
