"""A wide BVH over millions of boxes, built in clusters: on all cores, and in little memory."""

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.wide import WideTree, build_wide
from engine.core.kernels import kernel, spread

CLUSTER = 16_384  # boxes, or up to half fewer
SAMPLES_A_CLUSTER = 64


def build_in_clusters(boxes: np.ndarray) -> WideTree:
    """As `build_wide` for leaves that are no nodes. An empty box is taken to be at the origin."""
    order, edges = _clusters(boxes)
    around = np.empty((len(edges) - 1, 6), np.float32)

    def build(cluster: int) -> WideTree:
        members = order[edges[cluster] : edges[cluster + 1]]
        tree = build_wide(_gather(boxes, members, around[cluster]), leaves_are_nodes=False, hasty=True)
        members[:] = members[tree.order]
        return tree

    parts = spread(lambda low, high: [build(each) for each in range(low, high)], 0, len(around), grain=1)
    trees = [tree for part in parts for tree in part]
    if len(trees) == 1:
        return WideTree(trees[0].nodes, order, trees[0].depth)
    top = build_wide(around, leaves_are_nodes=True)
    free = len(top.nodes)
    for node in np.flatnonzero(top.order >= 0):  # each cluster's root takes the place of a leaf
        nodes = trees[top.order[node]].nodes
        nodes[:, layout.FIRST_CHILD] += free - 1
        nodes[:, layout.FIRST_TRIANGLE] += int(edges[top.order[node]])
        top.nodes[node], free = nodes[0], free + len(nodes) - 1
    below = [trees[cluster].nodes[1:] for cluster in top.order[top.order >= 0]]
    return WideTree(np.concatenate([top.nodes, *below]), order, top.depth + max(tree.depth for tree in trees))


def _clusters(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The boxes' indices by cell of a k-d tree, and where each cell starts. Medians bear with outliers."""
    levels = ((len(boxes) - 1) // CLUSTER).bit_length()
    sample = boxes[np.random.default_rng(0).integers(len(boxes), size=SAMPLES_A_CLUSTER << levels)]
    groups = (sample[:, :3] + sample[:, 3:])[None]
    axes, planes = np.zeros(1 << levels, np.int64), np.zeros(1 << levels, np.float32)
    for level in range(levels):
        cells, size = slice(1 << level, 2 << level), groups.shape[1]
        ranked = np.sort(groups, axis=1)
        axes[cells] = (ranked[:, -1 - size // 16] - ranked[:, size // 16]).argmax(axis=1)
        along = np.take_along_axis(groups, axes[cells, None, None], axis=2)
        groups = np.take_along_axis(groups, along.argsort(axis=1), axis=1)
        planes[cells] = groups[np.arange(len(groups)), size // 2, axes[cells]]
        groups = groups.reshape(-1, size // 2, 3)
    cell_of, order = np.empty(len(boxes), np.uint16), np.empty(len(boxes), np.int32)
    counts = sum(spread(_classify, 0, len(boxes), boxes, axes, planes, cell_of))
    edges = np.r_[0, np.cumsum(counts)]
    _distribute(cell_of, edges.copy(), order)
    return order, np.unique(edges)


@kernel
def _classify(
    low: int, high: int, boxes: np.ndarray, axes: np.ndarray, planes: np.ndarray, cell_of: np.ndarray
) -> np.ndarray:
    counts = np.zeros(len(axes), np.int64)
    for index in range(low, high):
        cell = 1
        while cell < len(axes):
            cell = 2 * cell + (boxes[index, axes[cell]] + boxes[index, 3 + axes[cell]] >= planes[cell])
        cell_of[index] = cell - len(axes)
        counts[cell - len(axes)] += 1
    return counts


@kernel
def _distribute(cell_of: np.ndarray, free: np.ndarray, order: np.ndarray) -> None:
    for index in range(len(cell_of)):
        order[free[cell_of[index]]] = index
        free[cell_of[index]] += 1


@kernel
def _gather(boxes: np.ndarray, members: np.ndarray, around: np.ndarray) -> np.ndarray:
    chosen = np.empty((len(members), 6), np.float32)
    around[:3], around[3:] = layout.FAR, -layout.FAR
    for place, index in enumerate(members):
        for side in range(6):
            value = chosen[place, side] = boxes[index, side] if boxes[index, 0] <= boxes[index, 3] else 0
            around[side] = min(around[side], value) if side < 3 else max(around[side], value)
    return chosen
