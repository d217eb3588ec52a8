"""A part of the TLAS as it lies in a scene's table of nodes, refitted and rebuilt as things move."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.instances import write_leaves
from engine.accel.bvh.refit import parents_of, refit_above, refit_areas
from engine.accel.bvh.wide import WideTree, build_wide
from engine.accel.stored_trees import Upkeep
from engine.core.kernels import kernel, spread
from engine.core.tables import Table

FEW = 32  # With fewer than one changed leaf in so many, only the paths above those are visited.


class InstanceBvh:
    """A part of the TLAS. Its leaves are rows of the node table, and roots of other BVHs in its space.

    `source` is what `write_leaves` reads: stamps, wanted rows, matrices, shape numbers, shapes, origin.
    """

    def __init__(
        self, nodes: Table, rows: np.ndarray, source: tuple[Any, ...], subtrees: tuple[Any, ...] = ()
    ) -> None:
        self._nodes, self.rows, self.subtrees = nodes, rows, subtrees
        self.upkeep: Upkeep[WideTree] = Upkeep()
        scratch = np.empty((len(rows), layout.NODE_WORDS), np.uint32)
        boxes = np.empty((len(rows) + len(subtrees), 6), np.float32)
        spread(self._leaf_writer(scratch, boxes, np.empty(len(rows), bool), rows, -1, source), 0, len(rows))
        boxes[len(rows) :] = np.reshape([subtree.bounds for subtree in subtrees], (-1, 6))
        self._store(self._build(boxes))
        self._refit(-1, source)

    @property
    def bounds(self) -> np.ndarray:
        return self._boxes[0]

    @property
    def sah_cost(self) -> float:
        return self._inner_area / (self._leaf_area + 1e-300)

    def holds(self, rows: np.ndarray) -> np.ndarray:
        return self._leaves_of(rows) >= 0

    def follow(self, since: int, changed: np.ndarray, source: tuple[Any, ...]) -> None:
        """Catches up with the rows that `changed` after the tick `since`. With -1, it writes all anew."""
        if fresh := self.upkeep.finished():
            self.free()
            self._store(fresh)
            since = -1
        if since < 0 or self.subtrees or FEW * len(changed) > len(self.rows):
            self._refit(since, source)
        else:
            leaves = self._leaves_of(changed)
            self._refit_paths(leaves[leaves >= 0], since, source)

    def free(self) -> None:
        self._nodes.give_back(self.node_rows)

    @staticmethod
    def _build(boxes: np.ndarray) -> WideTree:
        boxes[boxes[:, 0] > boxes[:, 3]] = 0
        return build_wide(boxes, leaves_are_nodes=True)

    @staticmethod
    def _leaf_writer(
        nodes: np.ndarray, boxes: np.ndarray, stale: np.ndarray, rows: np.ndarray, since: int, source: Any
    ) -> Callable[[int, int], None]:
        floats = nodes.view(np.float32)
        return lambda low, high: write_leaves(low, high, nodes, floats, boxes, stale, rows, since, *source)

    def _store(self, tree: WideTree) -> None:
        self.depth, self._order = tree.depth, tree.order
        self._is_leaf = tree.order >= 0
        self._row_of_node = np.r_[self.rows, [-1] * (len(self.subtrees) + 1)].astype(np.int32)[tree.order]
        self._subtree_nodes = [
            int(np.argmax(tree.order == len(self.rows) + i)) for i in range(len(self.subtrees))
        ]
        vars(self).pop("_paths", None)
        self._boxes = np.empty((len(tree.nodes), 6), np.float32)
        self.node_rows = self._nodes.take(len(tree.nodes))
        tree.nodes[:, layout.FIRST_CHILD] += self.node_rows.start
        self._nodes.edit(self.node_rows)[:] = tree.nodes

    @functools.cached_property
    def _paths(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's leaf, each node's parent, and a mark for each node. A swarm never needs them."""
        leaf_of_row = np.full(self.rows.max(initial=0) + 2, -1, np.int64)
        leaf_of_row[self._row_of_node] = np.arange(len(self.node_rows))
        leaf_of_row[-1] = -1  # it stands for all rows beyond
        start = self.node_rows.start
        parents = parents_of(self._nodes.data[start : self.node_rows.stop], start, self._is_leaf)
        return leaf_of_row, parents, np.zeros(len(parents), bool)

    def _leaves_of(self, rows: np.ndarray) -> np.ndarray:
        return self._paths[0].take(rows, mode="clip")

    def _refit(self, since: int, source: tuple[Any, ...]) -> None:
        start = self.node_rows.start
        nodes = self._nodes.data[start : self.node_rows.stop]
        stale = np.full(len(nodes), since < 0)
        for node, subtree in zip(self._subtree_nodes, self.subtrees, strict=True):
            nodes[node], self._boxes[node] = self._nodes.data[subtree.node_rows.start], subtree.bounds
        stale[self._subtree_nodes] = True
        write = self._leaf_writer(nodes, self._boxes, stale, self._row_of_node, since, source)
        self._inner_area, self._leaf_area = refit_areas(
            nodes, start, self._boxes, stale, is_leaf=self._is_leaf, write_leaves=write
        )
        self._nodes.touch_where(stale, start)
        self.upkeep.note(self.sah_cost, self._snapshot)

    def _refit_paths(self, leaves: np.ndarray, since: int, source: tuple[Any, ...]) -> None:
        if len(leaves):
            start, boxes, (_, parents, marks) = self.node_rows.start, self._boxes, self._paths
            nodes = self._nodes.data[start : self.node_rows.stop]
            arrays = (nodes, nodes.view(np.float32), boxes, marks, self._row_of_node)
            self._leaf_area += _write_some_leaves(leaves, *arrays, since, source)
            visited, growth = refit_above(leaves, parents, marks, nodes, start, boxes)
            self._inner_area += growth
            self._nodes.touch(visited + start)
            self.upkeep.note(self.sah_cost, self._snapshot)

    def _snapshot(self) -> Callable[[], WideTree]:
        boxes, order, is_leaf = self._boxes.copy(), self._order, self._is_leaf

        def rebuild() -> WideTree:
            in_input_order = np.empty((is_leaf.sum(), 6), np.float32)
            in_input_order[order[is_leaf]] = boxes[is_leaf]
            return self._build(in_input_order)

        return rebuild


@kernel
def _write_some_leaves(
    leaves: np.ndarray,
    nodes: np.ndarray,
    floats: np.ndarray,
    boxes: np.ndarray,
    stale: np.ndarray,
    rows: np.ndarray,
    since: int,
    source: tuple[Any, ...],
) -> float:
    """Returns how much their area has grown."""
    growth = 0.0
    for leaf in leaves:
        growth -= layout.half_area(boxes, leaf)
        write_leaves(leaf, leaf + 1, nodes, floats, boxes, stale, rows, since, *source)
        growth += layout.half_area(boxes, leaf)
    return growth
