"""BLASes as they lie in a scene's tables, refitted and rebuilt as they deform."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.meshes import (
    MeshTree,
    build_mesh_tree,
    gather_triangles,
    move_triangles,
    triangle_boxes,
)
from engine.accel.bvh.refit import refit
from engine.content.geometry import Geometry
from engine.core.jobs import Lane, submit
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


class StoredTree:
    """A bottom-level acceleration structure, in rows of the tables of nodes and of triangles."""

    bounds: np.ndarray
    depth: int
    node_rows: range
    triangle_rows: range
    _nodes: Table
    _triangles: Table

    def free(self) -> None:
        self._nodes.give_back(self.node_rows)
        self._triangles.give_back(self.triangle_rows)


class Blas(StoredTree):
    """A BVH over triangles."""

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
