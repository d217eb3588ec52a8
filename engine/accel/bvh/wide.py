"""Collapses a binary BVH into the 8-wide one of least SAH cost (Ylitie et al. 2017, section 3)."""

from dataclasses import dataclass

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.binary import build_binary
from engine.accel.bvh.layout import SLOTS, half_area
from engine.accel.bvh.reinsertion import improve
from engine.core.kernels import inlined, kernel

TRIANGLE_COST = 0.4  # of a visit to a node


@dataclass
class WideTree:
    """Nodes with their links but no boxes yet, parents before children.

    In a tree of triangles `order` is the input's index of each triangle. In a tree whose leaves are
    nodes themselves, it is the input's index of each node, and -1 for the others.
    """

    nodes: np.ndarray
    order: np.ndarray
    depth: int


def build_wide(boxes: np.ndarray, leaves_are_nodes: bool, hasty: bool = False) -> WideTree:
    if not len(boxes):
        return WideTree(
            np.zeros((1, layout.NODE_WORDS), np.uint32), np.full(int(leaves_are_nodes), -1, np.int32), 1
        )
    binary = build_binary(boxes) if hasty else improve(build_binary(boxes))
    leaf_size = 1 if leaves_are_nodes else layout.TRIANGLES_PER_SLOT
    costs = np.empty((len(binary.sizes), SLOTS - 1), np.float32)
    _forest_costs(binary.boxes, binary.sizes, leaf_size, costs)
    links, order, depth = _collapse(binary.boxes, binary.sizes, binary.order, costs, leaf_size)
    nodes = np.zeros((len(links), layout.NODE_WORDS), np.uint32)
    nodes[:, layout.FIRST_CHILD : layout.CONTENTS + 1] = links
    return WideTree(nodes, order.copy(), depth)


@inlined
def _share(costs: np.ndarray, left: int, right: int, slots: int) -> tuple[float, int]:
    """The least cost of two subtrees in `slots` slots, and how many of those the left gets."""
    best, best_count = costs[left, 0] + costs[right, slots - 2], 1
    for count in range(2, slots):
        cost = costs[left, count - 1] + costs[right, slots - count - 1]
        if cost < best:
            best, best_count = cost, count
    return best, best_count


@kernel
def _forest_costs(boxes: np.ndarray, sizes: np.ndarray, leaf_size: int, costs: np.ndarray) -> None:
    """costs[node, k] is the least cost of a subtree when it may fill k + 1 slots."""
    whole = half_area(boxes, 0) + 1e-300
    for node in range(len(sizes) - 1, -1, -1):
        area = half_area(boxes, node) / whole + 1e-12  # so that flat and tiny boxes fill their nodes too
        if sizes[node] == 1:
            for column in range(SLOTS - 1):
                costs[node, column] = area * TRIANGLE_COST
            continue
        left = node + 1
        right = node + 2 * sizes[left]
        if sizes[node] <= leaf_size:
            costs[node, 0] = area * TRIANGLE_COST * sizes[node]
        else:
            costs[node, 0] = area + _share(costs, left, right, SLOTS)[0]
        for slots in range(2, SLOTS):
            costs[node, slots - 1] = min(costs[node, slots - 2], _share(costs, left, right, slots)[0])


@inlined
def _choose_children(sizes: np.ndarray, costs: np.ndarray, found: np.ndarray) -> int:
    """Opens found[0], a (binary node, first leaf, slots) row, until each row is one slot's subtree."""
    count, index = 1, 0
    while index < count:
        node, slots = found[index, 0], found[index, 2]
        while 1 < slots < SLOTS and costs[node, slots - 1] >= costs[node, slots - 2]:
            slots -= 1
        if slots == 1 or sizes[node] == 1:
            index += 1
            continue
        left = node + 1
        right = node + 2 * sizes[left]
        share = _share(costs, left, right, slots)[1]
        found[count, 0], found[count, 1], found[count, 2] = (
            right,
            found[index, 1] + sizes[left],
            slots - share,
        )
        found[index, 0], found[index, 2] = left, share
        count += 1
    return count


@inlined
def _assign_slots(
    boxes: np.ndarray, parent: int, found: np.ndarray, count: int, fit: np.ndarray, slots: np.ndarray
) -> None:
    """Puts each child in the slot of the corner that it is nearest, so rays can visit them in order."""
    for slot in range(SLOTS):
        slots[slot] = -1
        for child in range(count):
            fit[child, slot] = 0
            for axis in range(3):
                node = found[child, 0]
                offset = (
                    boxes[node, axis] + boxes[node, 3 + axis] - boxes[parent, axis] - boxes[parent, 3 + axis]
                )
                fit[child, slot] += offset if slot >> axis & 1 else -offset
    placed = 0
    for _ in range(count):
        best_child = best_slot = -1
        best = 0.0
        for child in range(count):
            if not placed >> child & 1:
                for slot in range(SLOTS):
                    if slots[slot] < 0 and (best_child < 0 or fit[child, slot] > best):
                        best, best_child, best_slot = fit[child, slot], child, slot
        slots[best_slot] = best_child
        placed |= 1 << best_child


@kernel
def _collapse(
    boxes: np.ndarray, sizes: np.ndarray, leaves: np.ndarray, costs: np.ndarray, leaf_size: int
) -> tuple[np.ndarray, np.ndarray, int]:
    leaves_are_nodes = leaf_size == 1
    most = 2 * len(leaves) + 1 if leaves_are_nodes else len(leaves) + 1
    links, order = np.zeros((most, 3), np.uint32), np.empty(most, np.int32)
    pending = np.empty((1024, 4), np.int64)  # wide node, binary node, first leaf, depth
    found, fit, slots = np.empty((SLOTS, 3), np.int64), np.empty((SLOTS, SLOTS)), np.empty(SLOTS, np.int64)
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, 0, 0, 1
    order[0] = -1
    top, node_count, triangle_count, deepest = 1, 1, 0, 1
    while top:
        top -= 1
        node, parent, depth = pending[top, 0], pending[top, 1], pending[top, 3]
        deepest = max(deepest, depth)
        found[0, 0], found[0, 1], found[0, 2] = parent, pending[top, 2], SLOTS
        _assign_slots(boxes, parent, found, _choose_children(sizes, costs, found), fit, slots)
        links[node, 0], links[node, 1] = node_count, triangle_count
        contents = 0
        for slot in range(SLOTS):
            if slots[slot] < 0:
                continue
            child, first = found[slots[slot], 0], found[slots[slot], 1]
            is_leaf = sizes[child] <= leaf_size
            if is_leaf and not leaves_are_nodes:
                for index in range(sizes[child]):
                    order[triangle_count] = leaves[first + index]
                    contents |= 1 << 2 * slot + index
                    triangle_count += 1
                continue
            contents |= 1 << layout.CHILD_SHIFT + slot
            if leaves_are_nodes:
                order[node_count] = leaves[first] if is_leaf else -1
            if not is_leaf:
                pending[top, 0], pending[top, 1], pending[top, 2], pending[top, 3] = (
                    node_count,
                    child,
                    first,
                    depth + 1,
                )
                top += 1
            node_count += 1
        links[node, 2] = contents
    return links[:node_count], order[: node_count if leaves_are_nodes else triangle_count], deepest
