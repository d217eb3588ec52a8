"""What the skinning kernels read: each rig once, and the poses that the device has yet to show."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.meshes import MeshTree
from engine.accel.posed_trees import PosedTrees, Troupe
from engine.content.skinning import INFLUENCES_A_SET, Rig
from engine.core.kernels import kernel
from engine.core.tables import Table
from engine.gpu.interface import Binding, Texels
from engine.gpu.records import Record
from engine.renderer.gpu_scene.bindings import NODES, NONE, TRIANGLES, VERTICES
from engine.renderer.gpu_scene.face_lists import texels_for
from engine.renderer.gpu_scene.meshes import MeshTables, normals_of, stride_of

RIGS = Texels("rigs")
# For each mesh: a texel of its first node, triangle and vertex, three for each joint, then its morph weights.
POSES = Texels("poses")

ATTRIBUTES = ("vertices", "normals", "tangents")
# Where a rig's planes start in RIGS, or NONE. A plane has a texel for each vertex.
RIG_FIELDS = (
    *ATTRIBUTES,
    *(f"morphed_{name}" for name in ATTRIBUTES),  # a plane for each target
    "uvs",
    "influences",  # for each set, a plane of joints and one of weights
    "sets",
    "vertex_count",
    "vertex_stride",
)
JOB = Record(
    "job",
    **dict.fromkeys(("listed", "items", "meshes", "first_pose", "pose_size", "joints", "targets"), "uint"),
    **dict.fromkeys(RIG_FIELDS, "uint"),
)


@dataclass
class StoredRig:
    """`corners` has a triangle's three vertices and its face. `levels` list nodes, from the lowest up."""

    texels: range
    fields: tuple[int, ...]
    vertices: range
    corners: range
    levels: list[range]
    shaded_vertices: int  # 0 where no normal or tangent turns with them


class Batch(NamedTuple):
    """Some meshes of one troupe, to be posed."""

    troupe: Troupe
    chosen: np.ndarray
    rig: StoredRig
    poses: tuple[int, int, int, int]  # JOB's fields from `first_pose`
    triangles: np.ndarray  # the start and stop of each one's

    def job(self, items: range) -> tuple[int, ...]:
        return items.start, len(items), len(self.triangles), *self.poses, *self.rig.fields


@dataclass
class _Shown:
    rows: dict[Binding, np.ndarray]  # the start and stop of each mesh, in each table that skinning writes
    version: int = -1


class RigTables:
    def __init__(self, posed: PosedTrees, meshes: MeshTables, scene_tables: dict[Binding, Table]) -> None:
        self._rigs, self._poses = Table(np.uint32, 4), Table(np.float32, 4)
        self.tables: dict[Binding, Table] = {RIGS: self._rigs, POSES: self._poses}
        self._posed, self._meshes = posed, meshes
        self._written = {binding: scene_tables[binding] for binding in (NODES, TRIANGLES, VERTICES)}
        self._uploaded = dict.fromkeys(self._written, (0, 0))  # each one's version and length
        self._stored: dict[tuple[Rig, MeshTree], StoredRig] = {}
        self._shown: dict[Troupe, _Shown] = {}

    def due(self) -> list[Batch]:
        """After the scene's upload. Call `done` once they are recorded."""
        if list(self._shown) != self._posed.troupes:
            self._regroup()
        if not self._shown:
            return []
        batches, first_pose, overwritten = [], 0, self._overwritten()
        for troupe, shown in self._shown.items():
            if shown.version == troupe.poses.version and not overwritten:
                continue
            chosen = troupe.moved_since(shown.version)
            for binding, runs in overwritten.items():
                starts, stops = shown.rows[binding].T
                chosen |= runs[:, 1].searchsorted(starts, "right") < runs[:, 0].searchsorted(stops)
            if chosen.any():
                batches.append(batch := self._batch(troupe, chosen, first_pose))
                first_pose += len(batch.triangles) * batch.poses[1]
        if not batches:
            self.done()
        return batches

    def done(self) -> None:
        self._uploaded = {name: (table.version, len(table.data)) for name, table in self._written.items()}
        for troupe, shown in self._shown.items():
            shown.version = troupe.poses.version

    def _overwritten(self) -> dict[Binding, np.ndarray]:
        """Uploads go by whole pages, and so may bring an old pose from the host along with its neighbours."""
        runs: dict[Binding, np.ndarray] = {}
        for binding, table in self._written.items():
            version, length = self._uploaded[binding]
            if version != table.version:
                runs[binding] = table.changed_since(version if length == len(table.data) else 0)
        return runs

    def _batch(self, troupe: Troupe, chosen: np.ndarray, first_pose: int) -> Batch:
        rows, slots = self._shown[troupe].rows, troupe.slots[chosen]
        matrices, weights = troupe.poses.of_piece(troupe.piece)
        joints, targets = matrices.shape[1], weights.shape[1]
        size = 1 + 3 * joints + texels_for(targets)
        poses = self._poses.edit(range(first_pose, first_pose + size * len(slots))).reshape(len(slots), -1)
        for column, its_rows in enumerate(rows.values()):
            poses.view(np.uint32)[:, column] = its_rows[chosen, 0]
        poses[:, 4 : 4 + 12 * joints] = matrices[slots].reshape(len(slots), -1)
        poses[:, 4 + 12 * joints :][:, :targets] = weights[slots]
        rig = self._stored[troupe.rig, troupe.tree]
        return Batch(troupe, chosen, rig, (first_pose, size, joints, targets), rows[TRIANGLES][chosen])

    def _regroup(self) -> None:
        wanted = dict.fromkeys((troupe.rig, troupe.tree) for troupe in self._posed.troupes)
        for key in [key for key in self._stored if key not in wanted]:
            self._rigs.give_back(self._stored.pop(key).texels)
        self._stored |= {key: self._store(*key) for key in wanted if key not in self._stored}
        self._shown = {}
        for troupe in self._posed.troupes:
            rest, tree = troupe.rig.rest, troupe.tree
            shaded = self._stored[troupe.rig, tree].shaded_vertices * stride_of(rest)
            starts = (
                np.array([stored.node_rows.start for stored in troupe.stored]),
                troupe.first_triangles,
                self._meshes.of_content[troupe.numbers, 1],
            )
            sizes = (len(tree.nodes), len(tree.triangles), shaded)
            rows = (np.add.outer(first, (0, size)) for first, size in zip(starts, sizes, strict=True))
            self._shown[troupe] = _Shown(dict(zip(self._written, rows, strict=True)))

    def _store(self, rig: Rig, tree: MeshTree) -> StoredRig:
        rest, count = rig.rest, len(rig.rest.vertices)
        normals, sets = normals_of(rest), rig.joints.shape[1] // INFLUENCES_A_SET
        is_shaded = normals is not None or rest.tangents is not None
        faces = tree.triangles.view(np.uint32)[:, layout.TRIANGLE_FACE]
        heights = _heights(tree.nodes)
        order = np.argsort(heights, kind="stable")
        links = tree.nodes[order][:, [layout.FIRST_CHILD, layout.FIRST_TRIANGLE, layout.CONTENTS]]
        influences = np.stack([rig.joints.view(np.float32), rig.weights]).reshape(2, count, sets, 4)
        planes = {
            "corners": np.c_[rest.faces[faces], faces].astype(np.uint32).view(np.float32),
            "nodes": np.c_[links, order].astype(np.uint32).view(np.float32),
            **dict(zip(ATTRIBUTES, (rest.vertices, normals, rest.tangents), strict=True)),
            **{f"morphed_{name}": offsets.reshape(-1, 3) for name, offsets in rig.morphs.items()},
            "uvs": rest.uvs if is_shaded else None,
            "influences": influences.transpose(2, 0, 1, 3).reshape(-1, 4),
        }
        present = {name: plane for name, plane in planes.items() if plane is not None}
        texels = self._rigs.take(sum(map(len, present.values())))
        self._rigs.edit(texels)[:], start, starts = 0, texels.start, {}
        for name, plane in present.items():
            self._rigs.data.view(np.float32)[start : start + len(plane), : plane.shape[1]] = plane
            starts[name], start = start, start + len(plane)
        fields = starts | {"sets": sets, "vertex_count": count, "vertex_stride": stride_of(rest)}
        edges = (starts["nodes"] + np.cumsum([0, *np.bincount(heights)])).tolist()
        return StoredRig(
            texels,
            tuple(fields.get(name, NONE) for name in RIG_FIELDS),
            range(starts["vertices"], starts["vertices"] + count),
            range(starts["corners"], starts["nodes"]),
            list(map(range, edges[:-1], edges[1:], strict=True)),
            count * is_shaded,
        )


@kernel
def _heights(nodes: np.ndarray) -> np.ndarray:
    """How many nodes lie below each, at most. Children come after their parent."""
    heights = np.zeros(len(nodes), np.int64)
    for node in range(len(nodes) - 1, -1, -1):
        for slot in range(layout.SLOTS):
            child = layout.child_in(nodes, node, slot)
            if child >= 0:
                heights[node] = max(heights[node], heights[child] + 1)
    return heights
