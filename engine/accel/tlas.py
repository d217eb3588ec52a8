"""The top-level acceleration structure of a scene. The tracer and the CPU queries both traverse it."""

import math
import time
from concurrent.futures import Future
from typing import Any

import numpy as np

from engine.accel.blas_set import BlasSet
from engine.accel.bvh import layout
from engine.accel.bvh.instances import placed_matrices
from engine.accel.bvh.meshes import MeshTree
from engine.accel.crowding import Crowding
from engine.accel.instance_bvh import InstanceBvh
from engine.accel.merging import MergedBlas, are_crumbs, merge_job, triangle_count, worth_merging
from engine.accel.round_trees import RoundBlas
from engine.accel.row_sets import RowSet
from engine.accel.source import Placements
from engine.accel.stored_trees import DeformingBlas
from engine.core.jobs import Lane, submit
from engine.core.tables import Table, grown
from engine.core.types import Progress

MAX_RECENT = 512  # instances that are rebuilt on the spot, before they join the dynamic TLAS
CALM_SECONDS = 0.25  # how long the layout must rest before still meshes are merged
SAMPLED_ROWS = 64
NO_ROWS = np.zeros(0, np.int32)


class Tlas:
    """After `update`, rays start at node `root` of `nodes`, in coordinates relative to `origin`.

    Under the root are the merged BLAS of the still meshes, the dynamic TLAS, which is refitted, and the
    instances added since that was built. Read it only while holding the table's lock.
    """

    def __init__(self, table: Placements) -> None:
        self.nodes = Table(np.uint32, layout.NODE_WORDS)
        self.triangles = Table(np.float32, layout.TRIANGLE_WORDS)
        self.trees = BlasSet(table.contents, self.nodes, self.triangles)
        self.crowding = Crowding(self.nodes)
        self.origin = np.zeros(3)
        self.root = 0
        self.merged: MergedBlas | None = None
        self.kinds: frozenset[int] = frozenset()  # of the primitives in `instanced_rows`
        self.field_rows = NO_ROWS  # those of them that are distance fields

        self._table = table
        self._tick = -1
        self._is_exact = False
        self._mesh_depth = 0
        self._shown, self._instanced = RowSet(), RowSet()
        self._is_instanced = np.zeros(1, bool)  # for the kernels
        self._merged_rows = NO_ROWS  # when the others were last arranged
        self._is_merged = np.zeros(1, bool)  # its last row is never used, and stands for all beyond
        self._unsurveyed = 0  # changes of rows since the origin was last checked
        self._dynamic: InstanceBvh | None = None
        self._top: InstanceBvh | None = None
        self._merge_due: float | None = None
        self._merging: tuple[Future[MeshTree], np.ndarray, int] | None = None
        self._arriving: MergedBlas | None = None  # built, and being copied in a part each frame

    @property
    def shown_rows(self) -> np.ndarray:
        """The visible rows that have a surface."""
        return self._shown.rows

    @property
    def instanced_rows(self) -> np.ndarray:
        """The shown rows that are not merged."""
        return self._instanced.rows

    @property
    def has_instances(self) -> bool:
        return layout.INSTANCE in self.kinds

    @property
    def has_spheres(self) -> bool:
        return layout.SPHERE in self.kinds

    @property
    def depth(self) -> int:
        """The most nodes above any triangle."""
        top, dynamic, merged = (tree.depth if tree else 0 for tree in (self._top, self._dynamic, self.merged))
        return top + max(dynamic + self._mesh_depth, merged)

    @property
    def bounds(self) -> np.ndarray:
        """A (2, 3) box around everything shown, relative to `origin`. It is inside out when nothing is."""
        assert self._top
        return self._top.bounds.reshape(2, 3)

    def update(self, progress: Progress | None = None, *, repeatable: bool = False) -> None:
        """Refits at once and rebuilds in the background. If `repeatable`, it waits for those rebuilds."""
        with self._table.lock:
            self._catch_up(progress)
            if repeatable:
                for tree in (self._dynamic, self._top, *self.trees.stored):
                    if isinstance(tree, InstanceBvh | DeformingBlas | RoundBlas):
                        tree.upkeep.wait()

    def improve(self) -> None:
        """Starts a merge in the background if one is due. A renderer calls this each frame."""
        with self._table.lock:
            if self._merge_due is None or self._merging or time.monotonic() < self._merge_due:
                return
            self._merge_due = None
            rows = self._still_rows()
            if len(rows) and not (self.merged and np.array_equal(rows, self.merged.rows)):
                self._merging = (submit(Lane.TREES, self._merge_job(rows)), rows, self._table.tick)

    def rebuild(self, progress: Progress | None = None) -> None:
        """Builds the best trees now. They depend only on the scene, not on what was drawn before."""
        with self._table.lock:
            self._table.update()
            if self._is_exact and self._table.tick == self._tick:
                return
            self.trees.update(refit=False)
            self._discard(keeps_merged=self._is_exact and not self.origin.any())
            self.origin = np.zeros(3)
            self._survey(rows := self._all_rows())
            if not self._merged_is_current():  # as it is when only things that moved before have moved again
                self._discard()
                self._merge_now(progress)
            self._arrange(rows, progress)
            self._tick, self._is_exact, self._merge_due = self._table.tick, True, None

    def matrices(self, rows: np.ndarray) -> np.ndarray:
        """From the space of each row's shape to the TLAS's, as (n, 3, 4)."""
        table = self._table
        return placed_matrices(
            np.asarray(rows, np.int32), table.world, table.content, self.trees.shapes, self.origin
        )

    def pose_along(self, starts: Any, directions: Any, lengths: Any = 1.0, reach: Any = (0, 0, 0)) -> None:
        """Before a walk on the host: skins the meshes that a box of half-size `reach` may meet on its way."""
        if self.trees.posed.troupes:
            sweeps = np.empty((np.size(starts) // 3, 7))
            sweeps[:, :3], sweeps[:, 3:6], sweeps[:, 6] = starts, directions, lengths
            self.trees.posed.catch_up(
                self._table, self.trees.shapes, self.origin, sweeps, np.array(reach, float)
            )

    def _catch_up(self, progress: Progress | None) -> None:
        table = self._table
        table.update()
        merged_anew = self._adopt_merge()
        if (
            table.tick == self._tick
            and not merged_anew
            and not (self._dynamic and self._dynamic.upkeep.ready)
        ):
            return
        reshaped = self.trees.update(refit=True)
        changed = table.changed_since(self._tick)
        left_merge = self._is_merged.take(changed, mode="clip").any() and self._drop_moved(self._tick)
        if reshaped or merged_anew or left_merge or table.layout_tick > self._tick:
            self._survey(changed)
            if self._tick < 0 and are_crumbs(self._mesh_numbers(self._still_rows()), self.trees.meshes):
                self._merge_now(progress)
            self._arrange(changed, progress)
            if self._tick < 0 and not self.merged:
                self._make_room_for_merge()
            self._merge_due = None if merged_anew and not left_merge else time.monotonic() + CALM_SECONDS
        else:
            for tree in (self._dynamic, self._top):
                if tree:
                    tree.follow(self._tick, changed, self._source())
            self._find_root()
        self._tick, self._is_exact = table.tick, False

    def _source(self) -> tuple[Any, ...]:
        table = self._table
        return (
            table.changed_at,
            self._is_instanced,
            table.world,
            table.content,
            self.trees.shapes,
            self.origin,
        )

    def _kinds(self, rows: np.ndarray) -> np.ndarray:
        return self.trees.shapes["kind"][self._table.content[rows]]

    def _mesh_numbers(self, rows: np.ndarray) -> np.ndarray:
        return self.trees.shapes["mesh"][self._table.content[rows]]

    def _all_rows(self) -> np.ndarray:
        return np.arange(len(self._table.content))

    def _survey(self, changed: np.ndarray) -> None:
        """Finds the shown rows, and moves the origin to them if they are far from it."""
        table = self._table
        is_shown = table.are_shown(changed) & (self._kinds(changed) > 0)
        self._shown.put(changed, np.where(is_shown, table.content[changed], -1))
        self._unsurveyed += len(changed)
        if not 0 < self._shown.count <= 4 * self._unsurveyed:
            return
        rows, self._unsurveyed = self.shown_rows[:: self._shown.count // SAMPLED_ROWS + 1], 0
        sample = self.matrices(rows)
        middle = np.median(sample[:, :, 3], axis=0)
        size = np.median(np.abs(sample[:, :, 3] - middle).max(axis=1) + self._sizes(rows))
        if np.abs(middle).max() > 16 * size:
            self.origin = self.origin + middle
            self._discard()

    def _sizes(self, rows: np.ndarray) -> np.ndarray:
        meshes, reach = self.trees.meshes, []
        for shape in self.trees.shapes[self._table.content[rows]]:
            geometry = meshes[shape["mesh"]].geometry if shape["kind"] == layout.INSTANCE else None
            reach.append(np.abs(geometry.bounds - geometry.pivot if geometry else shape["bounds"]).max())
        return np.abs(self.matrices(rows)[:, :, :3]).max(axis=(1, 2)) * reach

    def _discard(self, keeps_merged: bool = False) -> None:
        kept = self.merged if keeps_merged else None
        for tree in (self.merged, self._arriving, self._dynamic, self._top):
            if tree and tree is not kept:
                tree.free()
        self.merged, self._arriving, self._dynamic, self._top, self._merging = kept, None, None, None, None
        self._instanced = RowSet()  # so that readers see a new array of rows, and place them all anew

    def _merged_is_current(self) -> bool:
        if not self.merged or (self._table.reshaped_at[self.merged.rows] > self._tick).any():
            return False
        return np.array_equal(self.merged.rows, self._still_rows())

    def _still_rows(self) -> np.ndarray:
        rows = self.shown_rows[self._table.moved_at[self.shown_rows] == 0]
        rows = rows[self._kinds(rows) == layout.INSTANCE]
        return worth_merging(rows, self._mesh_numbers(rows), self.trees.meshes)

    def _merge_job(self, rows: np.ndarray) -> Any:
        return merge_job(rows, self.matrices(rows), self._mesh_numbers(rows), self.trees.meshes)

    def _merge_now(self, progress: Progress | None) -> None:
        if len(rows := self._still_rows()):
            if progress:
                progress("Building trees", 0)
            self.merged = MergedBlas(self.nodes, self.triangles, self._merge_job(rows)(), rows)

    def _adopt_merge(self) -> bool:
        if not self._merging or not self._merging[0].done():
            return False
        job, rows, tick = self._merging
        self._arriving = self._arriving or MergedBlas(
            self.nodes, self.triangles, job.result(), rows, at_once=False
        )
        if not self._arriving.copy_on():
            return False
        if self.merged:
            self.merged.free()
        self.merged, self._arriving, self._merging = self._arriving, None, None
        self._drop_moved(tick)
        return True

    def _make_room_for_merge(self) -> None:
        """While the scene loads, as a table that grows later is copied whole within one frame."""
        count = triangle_count(self._mesh_numbers(self._still_rows()), self.trees.meshes)
        self.triangles.reserve(self.triangles.end + count + count // 8)
        self.nodes.reserve(self.nodes.end + count // 5)

    def _drop_moved(self, since: int) -> bool:
        if not self.merged:
            return False
        leaving = self._table.reshaped_at[self.merged.rows] > since
        if not leaving.any():
            return False
        self.merged.drop(leaving)
        if not len(self.merged.rows):
            self.merged.free()
            self.merged = None
        return True

    def _arrange(self, changed: np.ndarray, progress: Progress | None) -> None:
        """Puts each shown row that is not merged into the dynamic TLAS or the top BVH."""
        merged_rows = self.merged.rows if self.merged else NO_ROWS
        if merged_rows is not self._merged_rows or not self._top:
            changed, self._merged_rows = self._all_rows(), merged_rows
            self._is_merged = np.zeros(len(changed), bool)
            self._is_merged[merged_rows] = True
        content = np.where(self._is_merged.take(changed, mode="clip"), -1, self._shown.content_of(changed))
        self._is_instanced = grown(self._is_instanced, len(self._table.content))
        switched = changed[self._is_instanced[changed] != (content >= 0)]
        self._is_instanced[changed] = content >= 0
        self._instanced.put(changed, content)
        self._store_meshes(progress)

        recent = np.union1d(self._top.rows if self._top else NO_ROWS, switched).astype(np.int32)
        recent = recent[self._is_instanced[recent]]
        if dynamic := self._dynamic:
            recent = recent[~dynamic.holds(recent)]
            most_recent = max(MAX_RECENT, 4 * math.isqrt(len(dynamic.rows)))  # a large one is slow to build
            if len(recent) > most_recent or 2 * (self._instanced.count - len(recent)) < len(dynamic.rows):
                dynamic.free()
                self._dynamic = None
            else:
                # A row that joins or leaves the merged tree has not changed, but its leaf must.
                has_unstamped = (
                    self._table.changed_at[switched[dynamic.holds(switched)]] <= self._tick
                ).any()
                dynamic.follow(-1 if has_unstamped else self._tick, changed, self._source())
        if not self._dynamic:
            recent = self.instanced_rows
            if len(recent) > MAX_RECENT:
                self._dynamic, recent = InstanceBvh(self.nodes, recent, self._source()), NO_ROWS
        subtrees = tuple(tree for tree in (self.merged, self._dynamic) if tree)
        if self._top and self._top.subtrees == subtrees and np.array_equal(self._top.rows, recent):
            self._top.follow(-1, changed, self._source())
        else:
            if self._top:
                self._top.free()
            self._top = InstanceBvh(self.nodes, recent, self._source(), subtrees)
        self._find_root()

    def _store_meshes(self, progress: Progress | None) -> None:
        shapes = self.trees.shapes[self._instanced.contents]
        self.kinds = frozenset(shapes["kind"].tolist())
        rows = self.instanced_rows if layout.FIELD in self.kinds else NO_ROWS
        self.field_rows = rows[self._kinds(rows) == layout.FIELD]
        is_loading = self._tick < 0 and not self.merged
        stopgaps = set(self._mesh_numbers(self._still_rows()).tolist()) if is_loading else set()
        self.trees.keep_stored(shapes["mesh"][shapes["kind"] == layout.INSTANCE], stopgaps, progress)
        self._mesh_depth = self.trees.depth
        self.crowding.measure_meshes(filter(None, (self.merged, *self.trees.stored)))

    def _find_root(self) -> None:
        assert self._top
        only_child = not len(self._top.rows) and len(self._top.subtrees) == 1
        self.root = (self._top.subtrees[0] if only_child else self._top).node_rows.start
        self.crowding.measure_instances(filter(None, (self._dynamic, self._top)))
