"""A binary BVH over boxes, one to a leaf, split by the binned surface area heuristic (SAH)."""

from dataclasses import dataclass

import numpy as np

from engine.accel.bvh.layout import FAR, clear_box, grow_box, half_area
from engine.core.kernels import THREADS, inlined, kernel, spread

MAX_BINS = 32
HALVE_BELOW_DEPTH = 48  # bounds the depth, whatever the input


@dataclass
class BinaryTree:
    """Depth first: a node's left child follows it, and its right is `2 * sizes[left]` after it."""

    boxes: np.ndarray
    sizes: np.ndarray  # leaves below each node
    order: np.ndarray  # the input's indices, leaf by leaf


def build_binary(boxes: np.ndarray) -> BinaryTree:
    """`boxes` is (n, 6) float32 with n > 0."""
    count = len(boxes)
    tree = BinaryTree(
        np.empty((2 * count - 1, 6), np.float32),
        np.empty(2 * count - 1, np.int32),
        np.arange(count, dtype=np.int32),
    )
    arrays = (np.array(boxes, np.float32), tree.order, tree.boxes, tree.sizes)
    tasks = np.array([[0, 0, count, 0]])
    # Each round leaves subtrees for the next, so that the top of the tree is shared out too.
    for share in (2, 8, 32) if count > 20_000 and THREADS > 1 else ():
        tasks = np.concatenate(
            spread(_subdivide, 0, len(tasks), tasks, count * 3 // (2 * share), *arrays, grain=1)
        )
    spread(_subdivide, 0, len(tasks), tasks, 0, *arrays, grain=1)
    return tree


@inlined
def _best_split(bins: np.ndarray, counts: np.ndarray, used: int, costs: np.ndarray) -> tuple[int, int]:
    """The axis and the first bin on the right, or axis -1. The last row of `bins` is scratch."""
    best, best_axis, best_bin, running = np.inf, -1, 0, 3 * MAX_BINS
    for axis in range(3):
        first = axis * MAX_BINS
        clear_box(bins, running)
        right = 0
        for index in range(used - 1, 0, -1):
            grow_box(bins, running, bins, first + index)
            right += counts[first + index]
            costs[index] = half_area(bins, running) * right if right else np.inf
        clear_box(bins, running)
        left = 0
        for index in range(1, used):
            grow_box(bins, running, bins, first + index - 1)
            left += counts[first + index - 1]
            cost = half_area(bins, running) * left + costs[index]
            if left and cost < best:
                best, best_axis, best_bin = cost, axis, index
    return best_axis, best_bin


@inlined
def _bin_of(boxes: np.ndarray, index: int, axis: int, start: float, scale: float, used: int) -> int:
    return max(0, min(used - 1, int((boxes[index, axis] + boxes[index, 3 + axis] - start) * scale)))


@inlined
def _extents(boxes: np.ndarray, low: int, high: int, axis: int) -> tuple[float, float, float, float]:
    """Along one axis: the range of the boxes, and of their doubled centres."""
    least, most, least_centre, most_centre = FAR, -FAR, FAR, -FAR
    for index in range(low, high):
        start, end = boxes[index, axis], boxes[index, 3 + axis]
        least, most = min(least, start), max(most, end)
        least_centre, most_centre = min(least_centre, start + end), max(most_centre, start + end)
    return least, most, least_centre, most_centre  # type: ignore[return-value]


@kernel
def _subdivide(
    first_task: int,
    end_task: int,
    tasks: np.ndarray,
    leave_size: int,
    boxes: np.ndarray,
    order: np.ndarray,
    node_boxes: np.ndarray,
    sizes: np.ndarray,
) -> np.ndarray:
    """Splits (node, low, high, depth) tasks, and returns the subtrees of at most `leave_size` unsplit."""
    pending = np.empty((end_task - first_task + 128, 4), np.int64)
    left_over = np.empty((end_task - first_task + 8192 if leave_size else 0, 4), np.int64)
    bins, counts = np.empty((3 * MAX_BINS + 1, 6), np.float32), np.empty(3 * MAX_BINS, np.int32)
    costs, starts, scales = np.empty(MAX_BINS), np.empty(3, np.float32), np.empty(3, np.float32)
    top = kept = 0
    for task in range(first_task, end_task):
        for column in range(4):
            pending[top, column] = tasks[task, column]
        top += 1
    while top:
        top -= 1
        node, low, high, depth = pending[top, 0], pending[top, 1], pending[top, 2], pending[top, 3]
        size = high - low
        if size <= leave_size:
            left_over[kept, 0], left_over[kept, 1], left_over[kept, 2], left_over[kept, 3] = (
                node,
                low,
                high,
                depth,
            )
            kept += 1
            continue
        sizes[node] = size
        used = min(MAX_BINS, 4 + size // 4)
        for axis in range(3):
            node_boxes[node, axis], node_boxes[node, 3 + axis], start, end = _extents(boxes, low, high, axis)
            starts[axis], scales[axis] = start, used / (end - start) if end - start > 1e-30 else 0
        if size == 1:
            continue

        middle = low + size // 2
        if size > 2 and depth < HALVE_BELOW_DEPTH:
            for axis in range(3):
                for index in range(axis * MAX_BINS, axis * MAX_BINS + used):
                    clear_box(bins, index)
                    counts[index] = 0
            for index in range(low, high):
                for axis in range(3):
                    place = axis * MAX_BINS + _bin_of(boxes, index, axis, starts[axis], scales[axis], used)
                    grow_box(bins, place, boxes, index)
                    counts[place] += 1
            axis, first_right = _best_split(bins, counts, used, costs)
            if axis >= 0:
                middle = low
                for index in range(low, high):
                    if _bin_of(boxes, index, axis, starts[axis], scales[axis], used) < first_right:
                        order[index], order[middle] = order[middle], order[index]
                        for column in range(6):
                            boxes[index, column], boxes[middle, column] = (
                                boxes[middle, column],
                                boxes[index, column],
                            )
                        middle += 1
        for child, start_at, stop_at in ((node + 2 * (middle - low), middle, high), (node + 1, low, middle)):
            pending[top, 0], pending[top, 1], pending[top, 2], pending[top, 3] = (
                child,
                start_at,
                stop_at,
                depth + 1,
            )
            top += 1
    return left_over[:kept]
