"""Lowers a binary BVH's SAH cost by moving its largest subtrees to wherever they add the least area.

The search is that of Meister and Bittner, "Parallel Reinsertion for Bounding Volume Hierarchy
Optimization" (2018), run one node at a time. It mends the early splits that a greedy build gets wrong.
"""

import numpy as np

from engine.accel.bvh.binary import BinaryTree
from engine.accel.bvh.layout import clear_box, grow_box, half_area
from engine.core.kernels import inlined, kernel

ROUNDS = 3
MOST_MOVES = 16384  # a round; the largest nodes hold nearly all of the gain
MOST_STEPS = 512  # a search, so that boxes piled on one spot cannot make it quadratic
MAX_DEPTH = 100


def improve(tree: BinaryTree) -> BinaryTree:
    count = len(tree.sizes)
    if count < 7:
        return tree
    boxes = np.concatenate([tree.boxes, np.empty((2, 6), np.float32)])  # with two rows of scratch
    children, (parents, leaves) = np.empty((count, 2), np.int32), np.empty((2, count), np.int32)
    areas = np.empty(count, np.float32)
    _link(tree.boxes, tree.sizes, tree.order, children, parents, leaves, areas)
    moves = min(max(count // 16, 256), MOST_MOVES, count - 1)
    largest = np.argpartition(areas, -moves)[-moves:]
    largest = largest[np.argsort(-areas[largest], kind="stable")]
    root = 0
    for _ in range(ROUNDS):
        root = _reinsert(boxes, children, parents, root, largest)
    better = BinaryTree(*map(np.empty_like, (tree.boxes, tree.sizes, tree.order)))
    fits = _depth_first(boxes, children, leaves, root, better.boxes, better.sizes, better.order)
    return better if fits else tree


@kernel
def _link(
    boxes: np.ndarray,
    sizes: np.ndarray,
    order: np.ndarray,
    children: np.ndarray,
    parents: np.ndarray,
    leaves: np.ndarray,
    areas: np.ndarray,
) -> None:
    parents[0], leaf = -1, 0
    for node in range(len(sizes)):
        areas[node] = half_area(boxes, node)
        if sizes[node] == 1:
            children[node, 0], leaves[node] = -1, order[leaf]
            leaf += 1
        else:
            children[node, 0], children[node, 1] = node + 1, node + 2 * sizes[node + 1]
            parents[children[node, 0]] = parents[children[node, 1]] = node


@inlined
def _joint_area(boxes: np.ndarray, first: int, second: int) -> float:
    scratch = len(boxes) - 1
    clear_box(boxes, scratch)
    grow_box(boxes, scratch, boxes, first)
    grow_box(boxes, scratch, boxes, second)
    return half_area(boxes, scratch)


@inlined
def _sibling(children: np.ndarray, parent: int, node: int) -> int:
    return children[parent, 0] + children[parent, 1] - node


@inlined
def _best_neighbour(
    boxes: np.ndarray,
    children: np.ndarray,
    parents: np.ndarray,
    node: int,
    pending: np.ndarray,
    gains: np.ndarray,
) -> int:
    """The node beside which `node` would save the most area, or -1. Climbs, and searches each branch."""
    without = len(boxes) - 2  # the box of the ancestor reached, without the node
    clear_box(boxes, without)
    own_area, parent = half_area(boxes, node), parents[node]
    saved = half_area(boxes, parent)
    best, best_gain, steps, below, ancestor = -1, 1e-4 * saved, 0, node, parent
    while ancestor >= 0:
        branch = _sibling(children, ancestor, below)
        pending[0], gains[0], top = branch, saved, 1
        while top and steps < MOST_STEPS:
            top, steps = top - 1, steps + 1
            place = pending[top]
            if gains[top] - own_area <= best_gain:
                continue
            gain = gains[top] - _joint_area(boxes, place, node)
            if gain > best_gain:
                best, best_gain = place, gain
            if children[place, 0] >= 0:
                gains[top] = gains[top + 1] = gain + half_area(boxes, place)
                pending[top], pending[top + 1] = children[place, 0], children[place, 1]
                top += 2
        grow_box(boxes, without, boxes, branch)
        if ancestor != parent:
            saved += half_area(boxes, ancestor) - half_area(boxes, without)
        below, ancestor = ancestor, parents[ancestor]
    return best


@inlined
def _take_place(children: np.ndarray, parents: np.ndarray, old: int, new: int) -> None:
    above = parents[new] = parents[old]
    if above >= 0:
        children[above, 0 if children[above, 0] == old else 1] = new


@kernel
def _reinsert(
    boxes: np.ndarray, children: np.ndarray, parents: np.ndarray, root: int, candidates: np.ndarray
) -> int:
    """Returns the new root."""
    pending, gains = np.empty(MOST_STEPS + 2, np.int32), np.empty(MOST_STEPS + 2)
    for node in candidates:
        neighbour = -1 if node == root else _best_neighbour(boxes, children, parents, node, pending, gains)
        if neighbour < 0:
            continue
        parent = parents[node]
        sibling = _sibling(children, parent, node)
        _take_place(children, parents, parent, sibling)
        _take_place(children, parents, neighbour, parent)
        children[parent, 0], children[parent, 1], parents[neighbour] = neighbour, node, parent
        root = sibling if root == parent else root
        for start in (parents[sibling], parent):
            above = start
            while above >= 0:
                clear_box(boxes, above)
                grow_box(boxes, above, boxes, children[above, 0])
                grow_box(boxes, above, boxes, children[above, 1])
                above = parents[above]
    return root


@kernel
def _depth_first(
    boxes: np.ndarray,
    children: np.ndarray,
    leaves: np.ndarray,
    root: int,
    new_boxes: np.ndarray,
    sizes: np.ndarray,
    order: np.ndarray,
) -> bool:
    """Fills in the last three, unless the tree is too deep."""
    count = len(children)
    pending, depths = np.empty(MAX_DEPTH + 2, np.int32), np.empty(MAX_DEPTH + 2, np.int32)
    pending[0], depths[0], top, leaf = root, 0, 1, 0
    for index in range(count):
        top -= 1
        node = pending[top]
        if depths[top] >= MAX_DEPTH:
            return False
        for column in range(6):
            new_boxes[index, column] = boxes[node, column]
        sizes[index] = children[node, 0] < 0
        if sizes[index]:
            order[leaf] = leaves[node]
            leaf += 1
        else:
            pending[top], pending[top + 1] = children[node, 1], children[node, 0]
            depths[top] = depths[top + 1] = depths[top] + 1
            top += 2
    for index in range(count - 1, -1, -1):
        if not sizes[index]:
            sizes[index] = sizes[index + 1] + sizes[index + 2 * sizes[index + 1]]
    return True
