"""BLASes and the parts of the TLAS as they lie in a scene's tables, refitted and rebuilt as things move."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.instances import write_leaves
from engine.accel.bvh.meshes import (
    MeshTree,
    build_mesh_tree,
    gather_triangles,
    move_triangles,
    triangle_boxes,
)
from engine.accel.bvh.refit import refit
from engine.accel.bvh.wide import WideTree, build_wide
from engine.content.geometry import Geometry
from engine.core.jobs import Lane, submit
from engine.core.kernels import spread
from engine.core.tables import Table

TRIANGLES_A_STEP = 32768
REBUILD_AT_SAH_COST = 1.1  # times the best since the last build


class Upkeep[Result]:
    """Rebuilds a BVH in the background once refitting has raised its SAH cost."""

    def __init__(self) -> None:
        self._job: Future[Result] | None = None
        self._best = np.inf

    def finished(self) -> Result | None:
        if self._job is None or not self._job.done():
            return None
        job, self._job, self._best = self._job, None, np.inf
        return job.result()

    @property
    def ready(self) -> bool:
        return self._job is not None and self._job.done()

    def note(self, sah_cost: float, snapshot: Callable[[], Callable[[], Result]]) -> None:
        self._best = min(self._best, sah_cost)
        if self._job is None and sah_cost > self._best * REBUILD_AT_SAH_COST:
            self._job = submit(Lane.TREES, snapshot())

    def wait(self) -> None:
        """So that the frame in which a rebuild is adopted does not depend on the clock."""
        if self._job:
            self._job.result()


class Blas:
    """A bottom-level acceleration structure: a BVH over triangles."""

    def __init__(self, nodes: Table, triangles: Table, tree: MeshTree, at_once: bool = True) -> None:
        """Unless `at_once`, the tree is there only when `copy_on` has said so."""
        self._nodes, self._triangles = nodes, triangles
        self._store(tree, at_once)

    def _store(self, tree: MeshTree, at_once: bool = True) -> None:
        self.bounds, self.depth = tree.bounds, tree.depth
        self.node_rows = self._nodes.take(len(tree.nodes))
        self.triangle_rows = self._triangles.take(len(tree.triangles))
        self._copying = self._copy(tree)
        while at_once and not self.copy_on():
            pass

    def copy_on(self) -> bool:
        """Copies as much of the tree as one frame can bear. Says whether all of it is there."""
        return next(self._copying, True)

    def _copy(self, tree: MeshTree) -> Iterator[bool]:
        steps = len(tree.triangles) // TRIANGLES_A_STEP + 1
        for step in range(steps):
            nodes, triangles = (
                slice(len(rows) * step // steps, len(rows) * (step + 1) // steps)
                for rows in (self.node_rows, self.triangle_rows)
            )
            self._triangles.edit(self.triangle_rows[triangles])[:] = tree.triangles[triangles]
            stored = self._nodes.edit(self.node_rows[nodes])
            stored[:] = tree.nodes[nodes]
            stored[:, layout.FIRST_CHILD] += self.node_rows.start
            stored[:, layout.FIRST_TRIANGLE] += self.triangle_rows.start
            if step + 1 < steps:
                yield False

    def refit(self, geometry: Geometry) -> float:
        """Moves a tree that was built to deform, on the host alone. Returns its SAH cost."""
        triangles = self._triangles.data[self.triangle_rows.start : self.triangle_rows.stop]
        nodes = self._nodes.data[self.node_rows.start : self.node_rows.stop]
        move_triangles(triangles, geometry.local_vertices, geometry.faces)
        boxes, stale = np.empty((len(nodes), 6), np.float32), np.ones(len(nodes), bool)
        sah_cost = refit(
            nodes, self.node_rows.start, boxes, stale, triangle_boxes(triangles), self.triangle_rows.start
        )
        self.bounds = boxes[0]
        return sah_cost

    def free(self) -> None:
        self._nodes.give_back(self.node_rows)
        self._triangles.give_back(self.triangle_rows)


class DeformingBlas(Blas):
    """Refitted whenever its vertices move."""

    def __init__(self, nodes: Table, triangles: Table, geometry: Geometry) -> None:
        super().__init__(nodes, triangles, self._build(geometry))
        self.upkeep: Upkeep[MeshTree] = Upkeep()

    @staticmethod
    def _build(geometry: Geometry) -> MeshTree:
        return build_mesh_tree(gather_triangles(geometry.local_vertices, geometry.faces), deforms=True)

    def deform(self, geometry: Geometry) -> None:
        if fresh := self.upkeep.finished():
            self.free()
            self._store(fresh)
        self._triangles.edit(self.triangle_rows)
        self._nodes.edit(self.node_rows)
        self.upkeep.note(self.refit(geometry), lambda: lambda: self._build(geometry))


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

    def follow(self, since: int, source: tuple[Any, ...]) -> None:
        """Catches up with the rows that changed after the tick `since`."""
        if fresh := self.upkeep.finished():
            self.free()
            self._store(fresh)
            since = -1
        self._refit(since, source)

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
        self._boxes = np.empty((len(tree.nodes), 6), np.float32)
        self.node_rows = self._nodes.take(len(tree.nodes))
        tree.nodes[:, layout.FIRST_CHILD] += self.node_rows.start
        self._nodes.edit(self.node_rows)[:] = tree.nodes

    def _refit(self, since: int, source: tuple[Any, ...]) -> None:
        start = self.node_rows.start
        nodes = self._nodes.data[start : self.node_rows.stop]
        stale = np.full(len(nodes), since < 0)
        for node, subtree in zip(self._subtree_nodes, self.subtrees, strict=True):
            nodes[node], self._boxes[node], stale[node] = (
                self._nodes.data[subtree.node_rows.start],
                subtree.bounds,
                True,
            )
        write = self._leaf_writer(nodes, self._boxes, stale, self._row_of_node, since, source)
        self.sah_cost = refit(nodes, start, self._boxes, stale, is_leaf=self._is_leaf, write_leaves=write)
        self._nodes.touch_where(stale, start)
        self.upkeep.note(self.sah_cost, self._snapshot)

    def _snapshot(self) -> Callable[[], WideTree]:
        boxes, order, is_leaf = self._boxes.copy(), self._order, self._is_leaf

        def rebuild() -> WideTree:
            in_input_order = np.empty((is_leaf.sum(), 6), np.float32)
            in_input_order[order[is_leaf]] = boxes[is_leaf]
            return self._build(in_input_order)

        return rebuild
