"""Pre-splitting: gives large, slanted triangles several tight boxes before a BVH is built.

After Karras and Aila, "Fast Parallel Construction of High-Quality Bounding Volume Hierarchies"
(2013), section 4: cuts go on the coarsest planes of a grid over the mesh, where trees split too.
"""

import math

import numpy as np

from engine.accel.bvh.layout import clear_box, half_area
from engine.core.kernels import inlined, kernel, spread

EXTRA_BOXES = 0.1  # for each triangle, at most
GRID_BITS = 20


def split_boxes(
    triangles: np.ndarray, boxes: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Boxes that together cover the triangles, and the triangle of each."""
    corner = bounds[:3].astype(np.float64)
    cell = float(np.max(bounds[3:] - corner)) / 2**GRID_BITS
    if len(boxes) < 256 or not cell > 0:
        return boxes, np.arange(len(boxes), dtype=np.int32)
    gains = np.empty(len(boxes), np.float32)
    spread(_gains, 0, len(boxes), triangles, boxes, corner, cell, gains)
    gains[_bare_walls(boxes)] = 0
    # In an evenly cut mesh no triangle stands out, and cutting more would only add to the tree.
    sample = gains[:: len(gains) // 50_000 + 1]
    low, high = 0.0, 0.5 / max(float(sample.mean()), 1e-30)
    for _ in range(8):
        middle = (low + high) / 2
        low, high = (middle, high) if np.floor(sample * middle).mean() < EXTRA_BOXES else (low, middle)
    cuts = np.minimum(gains * low, 4096).astype(np.int32)
    most = len(boxes) + int(cuts.sum())
    pieces, source = np.empty((most, 6), np.float32), np.empty(most, np.int32)
    count = _cut(triangles, boxes, corner, cell, cuts, pieces, source)
    return pieces[:count], source[:count]


def _bare_walls(boxes: np.ndarray) -> np.ndarray:
    """Level or upright triangles that outweigh all others. Left whole, they sit right under the root."""
    x, y, z = (boxes[:, 3 + axis] - boxes[:, axis].astype(np.float64) for axis in range(3))
    areas = x * y + y * z + z * x
    walls = np.flatnonzero(areas > 0.02 * areas.sum())
    walls = walls[(x[walls] * y[walls] * z[walls]) < 0.01 * areas[walls] ** 1.5]
    return walls if areas[walls].sum() > 0.5 * areas.sum() else walls[:0]


@inlined
def _coarsest_plane(boxes: np.ndarray, index: int, corner: np.ndarray, cell: float) -> tuple[int, int, float]:
    """The level (-1 for none), axis and position of the coarsest grid plane through a box."""
    best_level, best_axis, position = -1, 0, 0.0
    for axis in range(3):
        low = int((boxes[index, axis] - corner[axis]) / cell + 0.5)
        high = int((boxes[index, 3 + axis] - corner[axis]) / cell - 0.5)
        if high > low:
            level = (np.float64(low ^ high).view(np.int64) >> 52) - 1023
            if level > best_level:
                best_level, best_axis, position = level, axis, corner[axis] + (high >> level << level) * cell  # type: ignore[assignment]
    return best_level, best_axis, position


@kernel
def _gains(
    low: int,
    high: int,
    triangles: np.ndarray,
    boxes: np.ndarray,
    corner: np.ndarray,
    cell: float,
    gains: np.ndarray,
) -> None:
    for index in range(low, high):
        level = _coarsest_plane(boxes, index, corner, cell)[0]
        ideal = 0.0
        for axis in range(3):
            a, b = (axis + 1) % 3, (axis + 2) % 3
            ua, ub = (
                triangles[index, 4 + a] - triangles[index, a],
                triangles[index, 4 + b] - triangles[index, b],
            )
            va, vb = (
                triangles[index, 8 + a] - triangles[index, a],
                triangles[index, 8 + b] - triangles[index, b],
            )
            ideal += abs(np.float64(ua) * vb - np.float64(ub) * va) / 2
        waste = max(half_area(boxes, index) - ideal, 0.0) / cell**2
        gains[index] = (waste * (1 << level)) ** (1 / 3) if level >= 0 else 0


@inlined
def _include(boxes: np.ndarray, index: int, axis: int, value: float) -> None:
    slack = abs(value) * 1.2e-7  # float32 must round outward
    boxes[index, axis] = min(boxes[index, axis], value - slack)
    boxes[index, 3 + axis] = max(boxes[index, 3 + axis], value + slack)


@inlined
def _halve(triangles: np.ndarray, index: int, axis: int, plane: float, pieces: np.ndarray, top: int) -> None:
    """Replaces pieces[top] by the boxes of the triangle's parts in it on each side of a plane."""
    whole = len(pieces) - 1
    for column in range(6):
        pieces[whole, column] = pieces[top, column]
    clear_box(pieces, top)
    clear_box(pieces, top + 1)
    for edge in range(3):
        a, b = 4 * edge, 4 * ((edge + 1) % 3)
        start, end = np.float64(triangles[index, a + axis]), np.float64(triangles[index, b + axis])
        for other in range(3):
            value = np.float64(triangles[index, a + other])
            _include(pieces, top + (start > plane), other, value)
            if (start > plane) != (end > plane):
                crossing = value + (triangles[index, b + other] - value) * (plane - start) / (end - start)
                _include(pieces, top, other, crossing)
                _include(pieces, top + 1, other, crossing)
    for piece in range(top, top + 2):
        for other in range(3):
            pieces[piece, other] = max(pieces[piece, other], pieces[whole, other])
            pieces[piece, 3 + other] = min(pieces[piece, 3 + other], pieces[whole, 3 + other])


@inlined
def _longest_side(boxes: np.ndarray, index: int) -> float:
    """Negative when the box is empty."""
    x, y, z = (
        boxes[index, 3] - boxes[index, 0],
        boxes[index, 4] - boxes[index, 1],
        boxes[index, 5] - boxes[index, 2],
    )
    return max(x, y, z) if min(x, y, z) >= 0 else -1.0


@kernel
def _cut(
    triangles: np.ndarray,
    boxes: np.ndarray,
    corner: np.ndarray,
    cell: float,
    cuts: np.ndarray,
    result: np.ndarray,
    source: np.ndarray,
) -> int:
    count = 0
    pieces, budgets = np.empty((3 * GRID_BITS + 8, 6), np.float32), np.empty(3 * GRID_BITS + 8, np.int64)
    for index in range(len(boxes)):
        for column in range(6):
            pieces[0, column] = boxes[index, column]
        budgets[0], top = cuts[index], 0
        while top >= 0:
            level, axis, plane = -1, 0, 0.0
            if budgets[top] and top < 3 * GRID_BITS:
                level, axis, plane = _coarsest_plane(pieces, top, corner, cell)
            if level >= 0:
                _halve(triangles, index, axis, plane, pieces, top)
                below, above = max(_longest_side(pieces, top), 0), max(_longest_side(pieces, top + 1), 0)
                rest = budgets[top] - 1
                budgets[top] = math.floor(rest * below / (below + above + 1e-300) + 0.5)
                budgets[top + 1] = rest - budgets[top]
                top += 1
                continue
            if _longest_side(pieces, top) >= 0:
                for column in range(6):
                    result[count, column] = pieces[top, column]
                source[count] = index
                count += 1
            top -= 1
    return count
