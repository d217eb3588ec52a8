"""Refit: fits a wide BVH's boxes around its leaves, and quantises them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.lanes import quantise
from engine.accel.bvh.layout import SLOTS, half_area, unsigned
from engine.core.kernels import inlined, kernel, spread

EMPTY = (layout.FAR,) * 3 + (-layout.FAR,) * 3
NO_BOXES = np.zeros((0, 6), np.float32)


def refit(*tree: Any) -> float:
    """As `refit_areas`, but returns the tree's SAH cost.

    That is the area of the inner boxes over that of the leaves, and not of the root, so that it grows only
    as the topology goes out of date.
    """
    inner_area, leaf_area = refit_areas(*tree)
    return inner_area / (leaf_area + 1e-300)


def refit_areas(
    nodes: np.ndarray,
    first_node: int,
    boxes: np.ndarray,
    stale: np.ndarray,
    triangle_boxes: np.ndarray = NO_BOXES,
    first_triangle: int = 0,
    is_leaf: np.ndarray | None = None,
    write_leaves: Callable[[int, int], None] | None = None,
) -> tuple[float, float]:
    """Refits the `stale` nodes of one tree and marks and refits all above them.

    `nodes` are the tree's rows of a table in which they start at `first_node`. `boxes` has a row for
    each. For the nodes that are leaves it is given, or `write_leaves(low, high)` renews it and `stale`;
    for the others it is filled in. Returns the area of the inner boxes, and that of the leaves.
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
    return inner_area, leaf_area


@kernel
def parents_of(nodes: np.ndarray, first_node: int, is_leaf: np.ndarray) -> np.ndarray:
    """The root's is -1."""
    parents = np.full(len(nodes), -1, np.int64)
    for node in np.flatnonzero(~is_leaf):
        first = np.int64(nodes[node, layout.FIRST_CHILD]) - first_node
        for child in range(layout.bit_count(np.int64(nodes[node, layout.CONTENTS]) >> layout.CHILD_SHIFT)):
            parents[first + child] = node
    return parents


@kernel
def refit_above(
    leaves: np.ndarray,
    parents: np.ndarray,
    marks: np.ndarray,
    nodes: np.ndarray,
    first_node: int,
    boxes: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Refits only the ancestors of some leaves of a TLAS. It leaves `marks` clear.

    Returns those nodes with the leaves, and how much the inner boxes' area has grown.
    """
    visited = [leaf for leaf in leaves]  # noqa: C416  numba has no list() of an array
    for leaf in leaves:
        marks[leaf], node = False, parents[leaf]
        while node >= 0 and not marks[node]:
            marks[node] = True
            visited.append(node)
            node = parents[node]
    slots, planes, growth = np.empty((6, SLOTS), np.float32), nodes.view(np.uint8), 0.0
    for node in np.sort(np.array(visited[len(leaves) :]))[::-1]:  # children come after their parents
        growth -= half_area(boxes, node)
        _fit_node(nodes, planes, node, first_node, boxes, boxes, 0, slots)
        marks[node], growth = False, growth + half_area(boxes, node)
    return np.array(visited), growth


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
    slots, planes = np.empty((6, SLOTS), np.float32), nodes.view(np.uint8)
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
            leaf_area += _fit_node(
                nodes, planes, node, first_node, boxes, triangle_boxes, first_triangle, slots
            )
        is_fitted[node], stale[node] = True, is_stale
        inner_area += half_area(boxes, node)
    return inner_area, leaf_area


@inlined
def _fit_node(
    nodes: np.ndarray,
    planes: np.ndarray,
    node: int,
    first_node: int,
    boxes: np.ndarray,
    triangle_boxes: np.ndarray,
    first_triangle: int,
    slots: np.ndarray,
) -> float:
    """`planes` is `nodes` as bytes, and `slots` room for six rows of eight. Returns its triangles' area."""
    node = unsigned(node)
    contents, leaf_area = np.int64(nodes[node, layout.CONTENTS]), 0.0
    child = np.int64(nodes[node, layout.FIRST_CHILD]) - first_node
    triangle = np.int64(nodes[node, layout.FIRST_TRIANGLE]) - first_triangle
    whole, children = EMPTY, contents >> layout.CHILD_SHIFT
    for side in range(6):
        for slot in range(SLOTS):
            slots[side, slot] = EMPTY[side]
    while children:  # a test of each slot would be mispredicted half the time
        slot, box = unsigned(layout.bit_count((children & -children) - 1)), _grown(EMPTY, _box(boxes, child))
        for side in range(6):
            slots[side, slot] = box[side]
        whole, child, children = _grown(whole, box), child + 1, children & children - 1
    for slot in range(SLOTS if contents & 0xFFFF else 0):
        for _ in range((contents >> 2 * slot & 1) + (contents >> 2 * slot + 1 & 1)):
            box = _box(triangle_boxes, triangle)
            for axis in range(3):
                slots[axis, slot] = _least(slots[axis, slot], box[axis])
                slots[3 + axis, slot] = _most(slots[3 + axis, slot], box[3 + axis])
            whole, leaf_area = _grown(whole, box), leaf_area + half_area(triangle_boxes, triangle)
            triangle += 1
    for side in range(6):
        boxes[node, side] = whole[side]
    _pack(nodes, planes, node, boxes, slots)
    return leaf_area


@inlined
def _box(boxes: np.ndarray, at: int) -> tuple:
    at = unsigned(at)
    return boxes[at, 0], boxes[at, 1], boxes[at, 2], boxes[at, 3], boxes[at, 4], boxes[at, 5]


@inlined
def _grown(a: tuple, b: tuple) -> tuple:
    lows = _least(a[0], b[0]), _least(a[1], b[1]), _least(a[2], b[2])
    return *lows, _most(a[3], b[3]), _most(a[4], b[4]), _most(a[5], b[5])


@inlined
def _least(a: float, b: float) -> float:
    """One instruction, which `min` is not. It passes over a NaN in `b`."""
    return b if b < a else a


@inlined
def _most(a: float, b: float) -> float:
    return b if b > a else a


@inlined
def _grid(low: float, high: float, least_step: float) -> tuple[float, int]:
    """A corner just below `low`, and the bits of a bfloat16 step with which 255 steps pass `high`."""
    margin = max((high - low) / 2048, least_step)
    corner = np.float32(low - margin - abs(low) * 1.2e-7)
    return corner, (np.int64(np.float32((high + margin - corner) / 255).view(np.uint32)) >> 16) + 1  # type: ignore[return-value]


@inlined
def _pack(nodes: np.ndarray, planes: np.ndarray, node: int, boxes: np.ndarray, slots: np.ndarray) -> None:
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
        byte = 4 * (layout.NODE_WORDS * np.int64(node) + layout.PLANES) + SLOTS * axis
        # The 1/64 step of slack covers rounding in the shader's slab test.
        quantise(slots, axis, corner, per_step, -1 / 64, planes, byte)
        quantise(slots, 3 + axis, corner, per_step, 65 / 64, planes, byte + 3 * SLOTS)
