"""The BLAS of each shape in a scene. Equal meshes share one, also from one scene or reload to the next."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import cachetools
import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.instances import SHAPE
from engine.accel.bvh.meshes import MeshTree, build_mesh_tree, gather_triangles
from engine.accel.posed_trees import Posed, PosedTrees, rig_tree
from engine.accel.primitives import primitive_of
from engine.accel.round_trees import RoundBlas
from engine.accel.source import Contents
from engine.accel.stored_trees import Blas, DeformingBlas, StoredTree
from engine.content.geometry import Geometry
from engine.content.posing import PosedMesh
from engine.content.rounds import Balls, Rounds
from engine.core.jobs import Lane, submit
from engine.core.locks import new_lock
from engine.core.tables import Ranges, Table, grown
from engine.core.types import Progress

CACHE_BYTES = 512 << 20
SHARED_TRIANGLES = 500  # a mesh; smaller ones would only queue for the GIL


@cachetools.cached(
    cachetools.LRUCache(CACHE_BYTES, lambda tree: tree.nodes.nbytes + tree.triangles.nbytes + 1024),
    key=lambda key, build: key,
    lock=new_lock(),
)
def cached_tree(key: bytes, build: Callable[[], MeshTree]) -> MeshTree:
    return build()


@dataclass(eq=False)
class MeshEntry:
    number: int
    geometry: Geometry
    key: bytes | None  # None while it deforms, which makes it one shape's own
    users: int = 0
    stored: Blas | None = None
    posed: Posed | None = None  # its `geometry` is then that at rest


def _shared_tree(entry: MeshEntry, hasty: bool) -> MeshTree | None:
    """None for a mesh whose vertices are assigned, which builds its own."""
    if rig := entry.posed and entry.posed.rig:
        return cached_tree(rig.rest.digest + b"posed", lambda: rig_tree(rig))

    def build() -> MeshTree:
        return build_mesh_tree(
            gather_triangles(entry.geometry.local_vertices, entry.geometry.faces), hasty=hasty
        )

    return cached_tree(entry.key + bytes([hasty]), build) if entry.key else None


class BlasSet:
    """`shapes` has a row for each number of the node table's contents."""

    def __init__(self, contents: Contents, nodes: Table, triangles: Table) -> None:
        self.shapes = np.zeros(1, SHAPE)
        self.meshes: dict[int, MeshEntry] = {}
        self.rounds: dict[int, RoundBlas] = {}  # by content number
        self._contents, self._nodes, self._triangles = contents, nodes, triangles
        self.posed = PosedTrees()
        self._seen = 0
        self._numbers = Ranges()
        self._by_key: dict[bytes, MeshEntry] = {}
        self._of_shape: dict[int, tuple[object, MeshEntry]] = {}

    @property
    def stored(self) -> list[StoredTree]:
        return [*(entry.stored for entry in self.meshes.values() if entry.stored), *self.rounds.values()]

    @property
    def depth(self) -> int:
        return max((tree.depth for tree in self.stored), default=0)

    def update(self, refit: bool) -> bool:
        """Follows the registry. Says whether more happened than meshes being refitted."""
        numbers = self._contents.changed_since(self._seen)
        self.shapes = grown(self.shapes, len(self._contents.stamps))
        rearranged = [self._follow(number, refit) for number in numbers]
        self._seen = self._contents.version
        self.posed.bound(self.shapes)
        return any(rearranged)

    def keep_stored(self, needed: np.ndarray, stopgaps: set[int], progress: Progress | None) -> None:
        """Stores the trees of the meshes numbered `needed`, and no others. `stopgaps` will soon be merged."""
        wanted = set(needed.tolist())
        missing = [self.meshes[number] for number in sorted(wanted) if not self.meshes[number].stored]
        for entry in self.meshes.values():
            if entry.stored and entry.number not in wanted:
                self._unstore(entry)
        total, done = sum(len(entry.geometry.faces) for entry in missing), 0
        # Small meshes are built by one thread each, so several go at once.
        are_large = total > SHARED_TRIANGLES * len(missing)
        jobs = deque(
            submit(Lane.MESHES, _shared_tree, entry, entry.number in stopgaps) if are_large else None
            for entry in missing
        )
        try:
            for entry in missing:
                if progress:
                    progress("Building trees", done / max(total, 1))
                tables, job = (self._nodes, self._triangles), jobs.popleft()
                tree = job.result() if job else _shared_tree(entry, entry.number in stopgaps)
                entry.stored = Blas(*tables, tree) if tree else DeformingBlas(*tables, entry.geometry)
                if entry.posed and tree:
                    self.posed.add(entry.stored, entry.posed, tree)
                done += len(entry.geometry.faces)
        finally:
            for job in filter(None, jobs):  # `progress` raises to give a load up
                job.cancel()
        if missing:
            roots, bounds = (
                np.zeros(self._numbers.end, np.int32),
                np.zeros((self._numbers.end, 6), np.float32),
            )
            for entry in missing:
                assert entry.stored
                roots[entry.number], bounds[entry.number] = entry.stored.node_rows.start, entry.stored.bounds
            are_new = np.isin(self.shapes["mesh"], [entry.number for entry in missing])
            are_meshes = are_new & (self.shapes["kind"] == layout.INSTANCE)
            self.shapes["root"][are_meshes] = roots[self.shapes["mesh"][are_meshes]]
            self.shapes["bounds"][are_meshes] = bounds[self.shapes["mesh"][are_meshes]]
        self.posed.bound(self.shapes)

    def _unstore(self, entry: MeshEntry) -> None:
        if entry.stored:
            self.posed.remove(entry.stored)
            entry.stored.free()
            entry.stored = None

    def _follow(self, number: int, refit: bool) -> bool:
        shape = self._contents.items.get(number)
        if isinstance(shape, Rounds):
            return self._follow_rounds(number, shape, refit)
        if gone := self.rounds.pop(number, None):
            gone.free()
        before, old = self._of_shape.get(number, (None, None))
        if isinstance(shape, PosedMesh):
            entry = self._acquire(shape.rig.rest, None)
            self._release(number)
            entry.posed = Posed(number, shape, shape.rig)
            self._of_shape[number] = (shape, entry)
            self.shapes[number] = (layout.INSTANCE, 0, 1, 0, 0, entry.number, 0)
            return True
        primitive = primitive_of(shape)
        geometry = primitive.geometry(shape) if primitive else None
        if primitive is None or geometry is None:
            self._release(number)
            was = self.shapes[number]["kind"]
            if primitive and (space := primitive.object_space(shape)):
                self.shapes[number] = (
                    primitive.kind,
                    0,
                    space.scale,
                    space.pivot,
                    space.bounds.ravel(),
                    -1,
                    0,
                )
            else:
                self.shapes[number] = 0
            return bool(was != self.shapes[number]["kind"])

        deforms = self._contents.edited[number]
        if (
            refit
            and deforms
            and old
            and before is shape
            and _same_faces(old.geometry, geometry)
            and old.key is None
            and not _has_leapt(old.geometry, geometry)
        ):
            old.geometry = geometry
            if isinstance(old.stored, DeformingBlas):
                old.stored.deform(geometry)
            entry = old
        else:
            entry = self._acquire(geometry, None if deforms else geometry.digest)
            self._release(number)
            self._of_shape[number] = (shape, entry)
        root, bounds = (entry.stored.node_rows.start, entry.stored.bounds) if entry.stored else (0, 0)
        self.shapes[number] = (primitive.kind, root, 1, geometry.pivot, bounds, entry.number, 0)
        return entry is not old

    def _follow_rounds(self, number: int, shape: Rounds, refit: bool) -> bool:
        self._release(number)
        balls, tree = shape.balls, self.rounds.get(number)
        rows = tree and tree.node_rows
        if tree and refit and tree.holds(balls) and not _has_leapt(tree.balls, balls):
            tree.deform(balls)
        else:
            if gone := self.rounds.pop(number, None):
                gone.free()
            tree = self.rounds[number] = RoundBlas(self._nodes, self._triangles, balls)
        self.shapes[number] = (
            tree.kind,
            tree.node_rows.start,
            1,
            balls.pivot,
            tree.bounds,
            -1,
            tree.elements.start,
        )
        return tree.node_rows is not rows

    def _acquire(self, geometry: Geometry, key: bytes | None) -> MeshEntry:
        entry = self._by_key.get(key or b"") or MeshEntry(self._numbers.take(1).start, geometry, key)
        self.meshes[entry.number] = entry
        if key:
            self._by_key[key] = entry
        entry.users += 1
        return entry

    def _release(self, number: int) -> None:
        _, entry = self._of_shape.pop(number, (None, None))
        if entry is None:
            return
        entry.users -= 1
        if not entry.users:
            self._unstore(entry)
            del self.meshes[entry.number]
            self._by_key.pop(entry.key or b"", None)
            self._numbers.give_back(range(entry.number, entry.number + 1))


def _has_leapt(old: Geometry | Balls, new: Geometry | Balls) -> bool:
    """So far that the index must look for a new origin, or float32 would lose the shape."""
    return bool(new.pivot.any() or old.pivot.any()) and bool(
        np.abs(new.pivot - old.pivot).max() > 1000 * np.ptp(new.bounds, axis=0).max()
    )


def _same_faces(old: Geometry, new: Geometry) -> bool:
    return old.faces is new.faces or np.array_equal(old.faces, new.faces)
