"""The BLASes of skinned and morphed meshes.

Each is a copy of its rig's tree. A renderer skins and refits them on the device. On the host a frame gives
them only a box, and their triangles and nodes catch up when a query comes near.
"""

import functools
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.accel.bvh.instances import placed_row
from engine.accel.bvh.meshes import MeshTree, build_mesh_tree, gather_triangles
from engine.accel.source import Placements
from engine.accel.stored_trees import Blas
from engine.content.posing import PosedMesh, Poses
from engine.content.skinning import Rig
from engine.core.kernels import kernel


def rig_tree(rig: Rig) -> MeshTree:
    triangles = gather_triangles(rig.rest.vertices.astype(np.float32), rig.rest.faces)
    is_finite = np.isfinite(rig.rest.vertices).all(axis=1)[rig.rest.faces].all(axis=1)
    return build_mesh_tree(triangles[is_finite], deforms=True)


@dataclass(eq=False)
class Troupe:
    """The stored meshes that share a rig and a `Poses`. Lists and arrays have a row for each."""

    rig: Rig
    tree: MeshTree
    poses: Poses
    piece: int
    stored: list[Blas]
    numbers: np.ndarray  # of their contents
    slots: np.ndarray
    bounded_at: int = -1  # the version of `poses`

    @functools.cached_property
    def first_triangles(self) -> np.ndarray:
        return np.array([stored.triangle_rows.start for stored in self.stored])

    def moved_since(self, version: int) -> np.ndarray:
        return self.poses.stamps[self.slots, self.piece] > version


class Posed(NamedTuple):
    number: int  # among the contents
    mesh: PosedMesh
    rig: Rig


class PosedTrees:
    """After `bound`, `troupes` are current. All are made anew when a mesh has come or gone."""

    def __init__(self) -> None:
        self.troupes: list[Troupe] = []
        self._members: dict[Blas, tuple[Posed, MeshTree]] = {}
        self._is_grouped = True
        self._by_number: dict[int, tuple[PosedMesh, Blas]] = {}
        self._is_stale = np.zeros(1, bool)  # by content number
        self._rows: tuple[object, np.ndarray] = (None, np.zeros(0, np.intp))

    def add(self, stored: Blas, posed: Posed, tree: MeshTree) -> None:
        self._members[stored], self._is_grouped = (posed, tree), False

    def remove(self, stored: Blas) -> None:
        if self._members.pop(stored, None):
            self._is_grouped = False

    def bound(self, shapes: np.ndarray) -> None:
        """Gives `shapes` the boxes of the poses that have changed."""
        if not self._is_grouped:
            self._regroup()
        for troupe in self.troupes:
            if troupe.bounded_at != troupe.poses.version:
                moved = troupe.moved_since(troupe.bounded_at)
                numbers, pose = troupe.numbers[moved], troupe.poses.of_piece(troupe.piece)
                shapes["bounds"][numbers] = troupe.rig.bounds(*pose, troupe.slots[moved])
                self._is_stale[numbers], troupe.bounded_at = True, troupe.poses.version

    def catch_up(
        self, table: Placements, shapes: np.ndarray, origin: np.ndarray, sweeps: np.ndarray, reach: np.ndarray
    ) -> None:
        """Poses on the host the meshes that a box of half-size `reach` may meet.

        `sweeps` has rows of a start relative to `origin`, a direction, and how many times that it goes.
        """
        if self._rows[0] != table.layout_tick:
            is_posed = np.zeros(len(shapes) + 1, bool)
            is_posed[list(self._by_number)] = True
            self._rows = (table.layout_tick, np.flatnonzero(is_posed[table.content]))
        placed = (self._rows[1], table.world, table.content, shapes, origin)
        for number in _take_met(*placed, self._is_stale, sweeps, reach).tolist():
            mesh, stored = self._by_number[number]
            stored.refit(mesh.geometry)

    def _regroup(self) -> None:
        alike: dict[tuple[Rig, MeshTree, Poses, int], list[tuple[Blas, int, int]]] = defaultdict(list)
        self.troupes, self._by_number, self._is_grouped = [], {}, True
        for stored, ((number, mesh, rig), tree) in self._members.items():
            poses, slot, piece = mesh.seat
            alike[rig, tree, poses, piece].append((stored, number, slot))
            self._by_number[number] = (mesh, stored)
        for key, rows in alike.items():
            trees, numbers, slots = zip(*rows, strict=True)
            self.troupes.append(Troupe(*key, list(trees), np.array(numbers), np.array(slots)))
        self._is_stale = np.zeros(max(self._by_number, default=0) + 1, bool)
        self._rows = (None, self._rows[1])


@kernel
def _take_met(
    rows: np.ndarray,
    world: np.ndarray,
    content: np.ndarray,
    shapes: np.ndarray,
    origin: np.ndarray,
    is_stale: np.ndarray,
    sweeps: np.ndarray,
    reach: np.ndarray,
) -> np.ndarray:
    """The stale contents that have a row whose box is met. They are stale no more."""
    met, count, box = np.empty(len(rows), np.int64), 0, np.empty((2, 3))
    for row in rows:
        shape = content[row]
        if not is_stale[shape]:
            continue
        bounds = shapes[shape]["bounds"]
        for axis in range(3):
            m = placed_row(world, row, axis, shapes, shape, origin)
            low = high = m[3]
            for column in range(3):
                a, b = m[column] * bounds[column], m[column] * bounds[3 + column]
                low, high = low + min(a, b), high + max(a, b)
            margin = reach[axis] + 1e-3 * (high - low) + 1e-5 * abs(m[3])
            box[0, axis], box[1, axis] = low - margin, high + margin
        for sweep in range(len(sweeps)):
            enter, leave = 0.0, sweeps[sweep, 6]
            for axis in range(3):
                step = sweeps[sweep, 3 + axis] if sweeps[sweep, 3 + axis] != 0 else 1e-300
                a, b = (
                    (box[0, axis] - sweeps[sweep, axis]) / step,
                    (box[1, axis] - sweeps[sweep, axis]) / step,
                )
                enter, leave = max(enter, min(a, b)), min(leave, max(a, b))
            if enter <= leave:
                met[count], is_stale[shape], count = shape, False, count + 1
                break
    return met[:count]
