"""Refit: fits a wide BVH's boxes around its leaves, and quantises them."""

from collections.abc import Callable

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.layout import SLOTS, clear_box, grow_box, half_area
from engine.core.kernels import inlined, kernel, spread

NO_BOXES = np.zeros((0, 6), np.float32)


def refit(
    nodes: np.ndarray,
    first_node: int,
    boxes: np.ndarray,
    stale: np.ndarray,
    triangle_boxes: np.ndarray = NO_BOXES,
    first_triangle: int = 0,
    is_leaf: np.ndarray | None = None,
    write_leaves: Callable[[int, int], None] | None = None,
) -> float:
    """Refits the `stale` nodes of one tree and marks and refits all above them. Returns the tree's SAH cost.

    `nodes` are the tree's rows of a table in which they start at `first_node`. `boxes` has a row for
    each. For the nodes that are leaves it is given, or `write_leaves(low, high)` renews it and `stale`;
    for the others it is filled in. The cost is the area of the inner boxes over that of the leaves,
    and not of the root, so that it grows only as the topology goes out of date.
    """
    is_leaf = np.zeros(len(nodes), bool) if is_leaf is None else is_leaf
    is_fitted = np.zeros(len(nodes), bool)
    tree = (nodes, first_node, boxes, stale, is_leaf, is_fitted, triangle_boxes, first_triangle)

    def fit_part(low: int, high: int) -> tuple[float, float]:
        if write_leaves:
            write_leaves(low, high)
        return _fit(low, high, *tree)

    areas = spread(fit_part, 0, len(nodes), grain=4096)
    if len(areas) > 1:  # a subtree's nodes lie together, so only a few were left
        areas.append(_fit(0, len(nodes), *tree))
    inner_area, leaf_area = map(sum, zip(*areas, strict=True))
    return inner_area / (leaf_area + 1e-300)


@kernel
def _fit(
    low: int,
    high: int,
    nodes: np.ndarray,
    first_node: int,
    boxes: np.ndarray,
    stale: np.ndarray,
    is_leaf: np.ndarray,
    is_fitted: np.ndarray,
    triangle_boxes: np.ndarray,
    first_triangle: int,
) -> tuple[float, float]:
    """Fits the nodes whose whole subtree is in the range. Returns their inner area and their leaves'."""
    inner_area = leaf_area = 0.0
    slots = np.empty((SLOTS, 6), np.float32)
    for node in range(high - 1, low - 1, -1):
        if is_fitted[node]:
            continue
        if is_leaf[node]:
            is_fitted[node], leaf_area = True, leaf_area + half_area(boxes, node)
            continue
        contents = np.int64(nodes[node, layout.CONTENTS])
        child = np.int64(nodes[node, layout.FIRST_CHILD]) - first_node
        is_ready, is_stale = True, stale[node]
        for below in range(child, child + layout.bit_count(contents >> layout.CHILD_SHIFT)):
            is_ready = is_ready and below < high and is_fitted[below]
            is_stale |= is_ready and stale[below]
        if not is_ready:
            continue
        if is_stale:
            triangle = np.int64(nodes[node, layout.FIRST_TRIANGLE]) - first_triangle
            clear_box(boxes, node)
            for slot in range(SLOTS):
                clear_box(slots, slot)
                if contents >> layout.CHILD_SHIFT + slot & 1:
                    grow_box(slots, slot, boxes, child)
                    child += 1
                for _ in range((contents >> 2 * slot & 1) + (contents >> 2 * slot + 1 & 1)):
                    grow_box(slots, slot, triangle_boxes, triangle)
                    leaf_area += half_area(triangle_boxes, triangle)
                    triangle += 1
                grow_box(boxes, node, slots, slot)
            _pack(nodes, node, boxes, slots)
        is_fitted[node], stale[node] = True, is_stale
        inner_area += half_area(boxes, node)
    return inner_area, leaf_area


@inlined
def _grid(low: float, high: float, least_step: float) -> tuple[float, int]:
    """A corner just below `low`, and the bits of a bfloat16 step with which 255 steps pass `high`."""
    margin = max((high - low) / 2048, least_step)
    corner = np.float32(low - margin - abs(low) * 1.2e-7)
    return corner, (np.int64(np.float32((high + margin - corner) / 255).view(np.uint32)) >> 16) + 1  # type: ignore[return-value]


@inlined
def _pack(nodes: np.ndarray, node: int, boxes: np.ndarray, slots: np.ndarray) -> None:
    is_empty = boxes[node, 3] < boxes[node, 0]
    longest = 1e-24
    for axis in range(0 if is_empty else 3):
        longest = max(longest, boxes[node, 3 + axis] - boxes[node, axis])
    for axis in range(3):
        start, end = (
            (0.0, 0.0) if is_empty else (np.float64(boxes[node, axis]), np.float64(boxes[node, 3 + axis]))
        )
        corner, step_bits = _grid(start, end, longest * 1e-7)
        nodes[node, axis] = np.float32(corner).view(np.uint32)
        if axis == 0:
            nodes[node, layout.STEP_XY] = step_bits
        elif axis == 1:
            nodes[node, layout.STEP_XY] |= np.uint32(step_bits << 16)
        else:
            nodes[node, layout.STEP_Z] = step_bits << 16
        per_step = 1 / np.float64(np.uint32(step_bits << 16).view(np.float32))
        for word in range(2):
            lows = highs = 0
            for byte in range(4):
                # The 1/64 step of slack covers rounding in the shader's slab test.
                below = (np.float64(slots[4 * word + byte, axis]) - corner) * per_step - 1 / 64
                above = (np.float64(slots[4 * word + byte, 3 + axis]) - corner) * per_step + 65 / 64
                lows |= int(min(max(below, 0.0), 255.0)) << 8 * byte
                highs |= int(min(max(above, 0.0), 255.0)) << 8 * byte
            nodes[node, layout.PLANES + 2 * axis + word] = lows
            nodes[node, layout.PLANES + 6 + 2 * axis + word] = highs
