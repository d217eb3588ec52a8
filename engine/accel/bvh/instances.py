"""The leaves of a TLAS: their boxes, and the matrices that take rays into them."""

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.layout import unsigned
from engine.accel.primitives import by_kind
from engine.core.intrinsics import prefetch
from engine.core.kernels import inlined, kernel

ROWS_AHEAD = 16  # a tree visits rows in no order, and fetching one takes several times as long as using it

# One row for each shape. Its object space is scaled by `scale` and moved to `pivot` within its node's.
# `kind` is its primitive's, or 0 if it has no surface. `root` belongs to kinds with a BLAS,
# `mesh` to triangles, and `first_element` to points and tubes.
SHAPE = np.dtype(
    [
        ("kind", "i4"),
        ("root", "i4"),
        ("scale", "f8"),
        ("pivot", "f8", 3),
        ("bounds", "f4", 6),
        ("mesh", "i8"),
        ("first_element", "i8"),
    ],
    align=True,
)

_reach = by_kind("reach")


@inlined
def placed_row(
    world: np.ndarray, row: int, axis: int, shapes: np.ndarray, shape: int, origin: np.ndarray
) -> tuple[float, float, float, float]:
    """One row of the matrix from a shape's object space to the TLAS's, which is centred on `origin`."""
    x, y, z, scale = world[row, axis, 0], world[row, axis, 1], world[row, axis, 2], shapes[shape]["scale"]
    pivot = shapes[shape]["pivot"]
    shift = world[row, axis, 3] - origin[axis] + x * pivot[0] + y * pivot[1] + z * pivot[2]
    return x * scale, y * scale, z * scale, shift


@kernel
def placed_matrices(
    rows: np.ndarray, world: np.ndarray, content: np.ndarray, shapes: np.ndarray, origin: np.ndarray
) -> np.ndarray:
    matrices = np.empty((len(rows), 3, 4))
    for index, row in enumerate(rows):
        for axis in range(3):
            values = placed_row(world, row, axis, shapes, content[row], origin)
            for column in range(4):
                matrices[index, axis, column] = values[column]
    return matrices


@kernel
def write_leaves(
    low: int,
    high: int,
    nodes: np.ndarray,
    floats: np.ndarray,
    boxes: np.ndarray,
    stale: np.ndarray,
    rows: np.ndarray,
    since: int,
    changed_at: np.ndarray,
    wanted: np.ndarray,
    world: np.ndarray,
    content: np.ndarray,
    shapes: np.ndarray,
    origin: np.ndarray,
) -> None:
    """Rewrites each node whose row changed after `since`. A row that is not `wanted` becomes empty."""
    for place in range(low, high):
        coming = rows[unsigned(min(place + ROWS_AHEAD, high - 1))]
        if coming >= 0:
            prefetch(changed_at, coming)
            prefetch(content, coming)
            prefetch(wanted, coming)
            for entry in (0, 6, 11):  # a matrix lies in up to three cache lines
                prefetch(world, 12 * coming + entry)
        node = unsigned(place)
        row = unsigned(rows[node])
        if rows[node] < 0 or changed_at[row] <= since:
            continue
        stale[node] = True
        shape = unsigned(content[row])
        if not wanted[row] or shapes[shape]["bounds"][0] > shapes[shape]["bounds"][3]:
            nodes[node, layout.CONTENTS] = 0
            layout.clear_box(boxes, node)
            continue
        kind, bounds = shapes[shape]["kind"], shapes[shape]["bounds"]
        nodes[node, layout.MESH_ROOT], nodes[node, layout.ROW] = shapes[shape]["root"], row
        nodes[node, layout.CONTENTS] = kind << layout.KIND_SHIFT
        m = (
            placed_row(world, row, 0, shapes, shape, origin),
            placed_row(world, row, 1, shapes, shape, origin),
            placed_row(world, row, 2, shapes, shape, origin),
        )
        for axis in range(3):
            centre, reach = m[axis][3], _reach(kind, m[axis], bounds)
            for column in range(3):
                centre += m[axis][column] * (bounds[column] + bounds[3 + column]) / 2
            reach += (reach + abs(centre)) * 5e-7  # rays reach the shape through a rounded matrix
            boxes[node, axis], boxes[node, 3 + axis] = centre - reach, centre + reach
        _write_inverse(m, floats, node)


@inlined
def _write_inverse(m: tuple, floats: np.ndarray, node: int) -> None:
    (a, b, c, x), (d, e, f, y), (g, h, i, z) = m
    adjugate = (
        (e * i - f * h, c * h - b * i, b * f - c * e),
        (f * g - d * i, a * i - c * g, c * d - a * f),
        (d * h - e * g, b * g - a * h, a * e - b * d),
    )
    scale = 1 / (a * adjugate[0][0] + b * adjugate[1][0] + c * adjugate[2][0])
    for axis in range(3):
        u, v, w = adjugate[axis][0] * scale, adjugate[axis][1] * scale, adjugate[axis][2] * scale
        word = layout.MATRIX + 4 * axis
        floats[node, word], floats[node, word + 1], floats[node, word + 2] = u, v, w
        floats[node, word + 3] = -(u * x + v * y + w * z)
