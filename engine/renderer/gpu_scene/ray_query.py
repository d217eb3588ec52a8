"""A scene as the structures that ray-tracing hardware walks: a BLAS for each mesh, and a TLAS over them.

They are built over the tracer's own triangles, so a hit means the same on both paths. Each mesh has a
listing: a texel that says where each of its parts starts, then three corner indices for each face.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.accel.blas_set import MeshEntry
from engine.accel.bvh import layout
from engine.accel.posed_trees import Troupe
from engine.accel.round_trees import RoundBlas
from engine.accel.stored_trees import Blas, DeformingBlas
from engine.core.errors import RaywalkError
from engine.core.kernels import kernel, spread
from engine.core.tables import Table
from engine.gpu import structures
from engine.gpu.buffers import Buffer, TexelBuffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource
from engine.gpu.interface import Binding, Texels
from engine.gpu.structures import (
    FORCE_NOT_OPAQUE,
    FORCE_OPAQUE,
    LASTING,
    REBUILT,
    REFITTED,
    Builds,
    Geometry,
    Structure,
    StructurePool,
)
from engine.renderer.gpu_scene.bindings import (
    INSTANCES,
    LISTED_CORNERS,
    MATERIALS,
    MERGED,
    TRIANGLES,
    MaterialFlag,
)
from engine.renderer.gpu_scene.face_lists import faces_of, merged_faces, store_words, texels_for
from engine.renderer.gpu_scene.tables import SceneTables
from engine.scene.view import SceneView

SEEN_BY_ALL = 0xFF << 24
MOST_LISTED_TEXELS = 1 << 24  # an instance has 24 bits to say where its listing is
PLACED = Texels("placed_structures")  # the TLAS's instances; only its build reads them
BOXES = Texels("listed_boxes")  # of all primitives but triangles; only builds read them
REFITS_A_BUILD = 32
KEPT_SCRATCH_BYTES = 128 << 20
MAY_BE_PASSED = MaterialFlag.MASK | MaterialFlag.BLEND | MaterialFlag.CLEAR


@dataclass
class Built:
    source: tuple[Any, ...]  # what its listing was made from
    texels: range
    structure: Structure | None  # None without a face
    geometry: object = None


class SceneStructures:
    """`follow` the tables after each update. Then `record` the builds, after the uploads, before tracing."""

    def __init__(self, device: Device, view: SceneView, tables: SceneTables) -> None:
        self._listed, self._placed = Table(np.uint32, 4), Table(structures.INSTANCE)
        self._boxes = Table(np.uint32, 4)
        self._own_tables: dict[Binding, Table] = {
            LISTED_CORNERS: self._listed,
            PLACED: self._placed,
            BOXES: self._boxes,
        }
        self.tables = tables.tables | self._own_tables  # all that the device needs
        self._device, self._view, self._scene_tables = device, view, tables
        self._pool = StructurePool(device)
        self._meshes: dict[Blas, Built] = {}
        self._rounds: dict[RoundBlas, Built] = {}
        self._box: Built | None = None
        self.tlas: Structure | None = None
        self._scratch: Buffer | None = None
        self._seen: tuple[Any, ...] = ()
        self._merged_seen: tuple[Any, ...] = ()
        self._placed_rows: np.ndarray | None = None
        self._placed_basis: tuple[Any, ...] = ()
        self._placed_tick = -1
        self._due: dict[Structure, list[Geometry]] = {}
        self._retired: list[Resource] = []
        self._meshes_seen: tuple[tuple[Any, ...], np.ndarray] = ((), np.zeros(0))
        self._posed: dict[Troupe, np.ndarray] = {}  # which of each one's meshes have a new pose
        self._refits: dict[Troupe, Builds] = {}
        self._turn = 0

    def follow(self) -> None:
        """Makes room for what changed, or falls back to compute tracing. Any thread may."""
        if self._device.uses_ray_queries and (versions := self._versions()) != self._seen:
            try:
                self._follow()
                self._seen = versions
            except RaywalkError as error:
                self._device.fall_back(error)
        if not self._device.uses_ray_queries and LISTED_CORNERS in self.tables:
            self._retired, self._due, self._posed, self._refits = self.resources(), {}, {}, {}
            self._meshes, self._rounds, self._box, self.tlas, self._scratch = {}, {}, None, None, None
            for name in self._own_tables:
                del self.tables[name]

    def _follow(self) -> None:
        tlas, materials = self._view.tlas, self._scene_tables.tables[MATERIALS].data
        is_opaque = materials["flags"] & MAY_BE_PASSED == 0
        seen = (
            tlas.triangles.version,
            tlas.merged,
            self._view.table.layout_tick,
            self._view.table.contents.version,
        )
        if seen != self._meshes_seen[0]:
            self._meshes_seen = (seen, self._follow_meshes())
        meshes = self._meshes_seen[1]
        self._place(
            meshes, self._follow_merged(is_opaque), np.where(is_opaque, FORCE_OPAQUE, FORCE_NOT_OPAQUE)
        )
        refitted = (
            self._meshes[stored].structure
            for troupe in tlas.trees.posed.troupes
            for stored in troupe.stored[:1]
        )
        needed = structures.scratch_bytes_for([*self._due, *filter(None, refitted)])
        needed = max(needed, structures.BATCH_SCRATCH_BYTES * bool(tlas.trees.posed.troupes))
        if not self._scratch or self._scratch.size < needed:
            self._retired += [self._scratch] if self._scratch else []
            self._scratch = None
            self._scratch = structures.make_scratch(self._device, needed)

    def _follow_meshes(self) -> np.ndarray:
        """By content number: the address of its structure, and its listing, or for boxes its kind."""
        tlas, shapes = self._view.tlas, self._view.tlas.trees.shapes
        entries = [entry for entry in tlas.trees.meshes.values() if entry.stored]
        for gone in self._meshes.keys() - {entry.stored for entry in entries} - {tlas.merged}:
            self._forget(self._meshes.pop(gone))
        meshes = np.zeros((max(tlas.trees.meshes, default=0) + 2, 2), np.uint64)
        for entry in entries:
            meshes[entry.number] = self._address_and_listing(self._follow_mesh(entry))
        if tlas.kinds - {layout.INSTANCE, layout.POINTS, layout.TUBES}:
            meshes[-1] = self._address_and_listing(self._unit_box())
        found, is_boxed = meshes.take(shapes["mesh"], axis=0, mode="wrap"), shapes["kind"] > layout.INSTANCE
        for dropped in self._rounds.keys() - tlas.trees.rounds.values():
            self._forget(self._rounds.pop(dropped), self._boxes)
        for number, tree in tlas.trees.rounds.items():
            found[number] = self._address_and_listing(self._follow_rounds(tree))
        found[is_boxed, 1] = shapes["kind"][is_boxed]
        return found

    def note_posed(self, troupe: Troupe, chosen: np.ndarray) -> None:
        if self.tlas and len(troupe.tree.triangles):
            self._posed[troupe] = self._posed.get(troupe, False) | chosen

    @property
    def has_builds(self) -> bool:
        """Builds wait while the tables are ahead of `follow`."""
        return bool(self._due) and self._versions() == self._seen

    def record(self, commands: Commands, buffers: dict[Binding, TexelBuffer]) -> list[Resource]:
        """Returns what to free after these commands."""
        if not self._due:
            spent, self._retired = self._retired, []
            return spent
        if not self.has_builds:
            return []
        assert self.tlas and self._scratch
        top = {self.tlas: self._due.pop(self.tlas)}
        inputs = (buffers[LISTED_CORNERS], buffers[TRIANGLES], self._scratch)
        boxed = {each: parts for each, parts in self._due.items() if parts[0].kind == "boxes"}
        Builds({each: parts for each, parts in self._due.items() if each not in boxed}, *inputs).record(
            commands
        )
        if boxed:
            Builds(boxed, buffers[BOXES], *inputs[1:]).record(commands)
        self._refit(commands, inputs)
        Builds(top, buffers[PLACED], *inputs[1:]).record(commands)
        spent, self._due, self._retired = self._retired, {}, []
        if self._scratch.size > KEPT_SCRATCH_BYTES and not self._refits:
            spent.append(self._scratch)
            self._scratch = None
        return spent

    def _refit(self, commands: Commands, inputs: tuple[Buffer, Buffer, Buffer]) -> None:
        """Each takes its turn to be built anew, as refitting slowly spoils a tree."""
        troupes, known, self._refits = self._view.tlas.trees.posed.troupes, self._refits, {}
        self._turn += 1
        for troupe in troupes:
            if troupe in known and known[troupe].buffers == inputs:
                self._refits[troupe] = known[troupe]
            if (chosen := self._posed.get(troupe)) is not None:
                if troupe not in self._refits:
                    built = filter(None, (self._meshes[stored].structure for stored in troupe.stored))
                    self._refits[troupe] = Builds(
                        {structure: structure.parts for structure in built}, *inputs
                    )
                refits = (np.arange(len(chosen)) + self._turn) % REFITS_A_BUILD > 0
                self._refits[troupe].record(commands, chosen, refits)
        self._posed = {}

    def resources(self) -> list[Resource]:
        held = [
            built.structure for built in (*self._meshes.values(), *self._rounds.values(), self._box) if built
        ]
        return [resource for resource in (*held, self.tlas, self._scratch, *self._retired) if resource]

    def _versions(self) -> tuple[int, ...]:
        tables = self._scene_tables.tables
        return self._view.table.tick, *(tables[name].version for name in (TRIANGLES, INSTANCES, MATERIALS))

    @staticmethod
    def _address_and_listing(built: Built) -> tuple[int, int]:
        return built.structure.address if built.structure else 0, built.texels.start

    def _follow_mesh(self, entry: MeshEntry) -> Built:
        stored, triangles = entry.stored, self._view.tlas.triangles.data
        assert stored
        built, deforms = self._meshes.get(stored), isinstance(stored, DeformingBlas)
        if built and built.source[0] == stored.triangle_rows and built.geometry is entry.geometry:
            return built
        # Only a deforming tree keeps faces with corners that are not finite, which a build must not be given.
        is_whole = not deforms or bool(np.isfinite(entry.geometry.local_vertices).all())
        if not built or not is_whole or built.source != (stored.triangle_rows, True):
            order = faces_of(stored, triangles)
            if not is_whole:
                order = order[np.isfinite(triangles[order].reshape(-1, 3, 4)[..., :3]).all(axis=(1, 2))]
            flags = REFITTED if entry.posed else REBUILT if deforms else LASTING
            built = self._list(stored, (stored.triangle_rows, is_whole), [(order, False)], flags)
        elif built.structure:
            self._due[built.structure] = built.structure.parts
        built.geometry = entry.geometry
        return built

    def _follow_merged(self, is_opaque: np.ndarray) -> Built | None:
        merged, table = self._view.tlas.merged, self._view.table
        if not merged:
            return None
        if (seen := (merged, len(merged.rows), table.layout_tick, is_opaque.tobytes())) != self._merged_seen:
            kinds = is_opaque[table.material[merged.rows]].astype(np.int32)
            if merged not in self._meshes or self._meshes[merged].source != (kinds.tobytes(),):
                orders = merged_faces(self._view, kinds, 2)
                self._list(merged, (kinds.tobytes(),), list(zip(orders, (False, True), strict=True)), LASTING)
            self._merged_seen = seen
        return self._meshes[merged]

    def _list(
        self,
        stored: Blas,
        source: tuple[Any, ...],
        orders: list[tuple[np.ndarray, bool]],
        flags: int,
    ) -> Built:
        """`orders` are each part's triangles, and whether it is opaque."""
        if stored in self._meshes:
            self._forget(self._meshes.pop(stored))
        orders = [(order, is_opaque) for order, is_opaque in orders if len(order)]
        texels = self._listed.take(1 + sum(texels_for(3 * len(order)) for order, _ in orders))
        if len(self._listed.data) > min(MOST_LISTED_TEXELS, TexelBuffer.largest(self._device) // 16):
            raise RaywalkError("the scene has too many triangles for it")
        parts, start = [], texels.start + 1
        for number, (order, is_opaque) in enumerate(orders):
            stop = start + texels_for(3 * len(order))
            self._listed.edit(texels[:1])[0, number] = 4 * start
            store_words(self._listed, range(start, stop), (3 * order[:, None] + (0, 1, 2)).reshape(-1))
            parts.append(
                Geometry("triangles", len(order), 16 * start, is_opaque, 3 * stored.triangle_rows.stop - 1)
            )
            start = stop
        self._meshes[stored] = Built(source, texels, self._make(parts, flags) if parts else None)
        return self._meshes[stored]

    def _unit_box(self) -> Built:
        if not self._box:
            self._box = self._make_boxes(np.repeat(np.array([-1.001, 1.001], np.float32), 3)[None], LASTING)
        return self._box

    def _follow_rounds(self, tree: RoundBlas) -> Built:
        built = self._rounds.get(tree)
        if built and built.source == (tree.moves,):
            return built
        boxes = tree.boxes()
        # Vulkan takes NaN for no box, but lavapipe crashes on it. So each is a dot, and none is on another.
        if (are_empty := boxes[:, 0] > boxes[:, 3]).any():
            low, high = tree.balls.bounds - tree.balls.pivot
            boxes[are_empty] = np.tile(np.random.default_rng(0).uniform(low, high, (are_empty.sum(), 3)), 2)
        if built and built.structure and built.source != (0,):  # it was made to be built again
            store_words(self._boxes, built.texels, boxes.view(np.uint32).reshape(-1))
            self._due[built.structure] = built.structure.parts
        else:
            if built:
                self._forget(self._rounds.pop(tree), self._boxes)
            built = self._rounds[tree] = self._make_boxes(boxes, REBUILT if tree.moves else LASTING)
        built.source = (tree.moves,)
        return built

    def _make_boxes(self, boxes: np.ndarray, flags: int) -> Built:
        texels = self._boxes.take(texels_for(boxes.size))
        if self._boxes.data.nbytes > TexelBuffer.largest(self._device):
            raise RaywalkError("the scene has too many points and tubes for it")
        store_words(self._boxes, texels, boxes.view(np.uint32).reshape(-1))
        return Built((), texels, self._make([Geometry("boxes", len(boxes), 16 * texels.start)], flags))

    def _make(self, parts: list[Geometry], flags: int = LASTING) -> Structure:
        structure = Structure(self._pool, parts, flags)
        self._due[structure] = parts
        return structure

    def _forget(self, built: Built, table: Table | None = None) -> None:
        (table or self._listed).give_back(built.texels)
        if built.structure:
            self._due.pop(built.structure, None)
            self._retired.append(built.structure)

    def _place(self, meshes: np.ndarray, merged: Built | None, material_flags: np.ndarray) -> None:
        tlas, table = self._view.tlas, self._view.table
        rows, count = tlas.instanced_rows, len(tlas.instanced_rows) + bool(merged)
        basis = (meshes.tobytes(), material_flags.tobytes(), merged and self._address_and_listing(merged))
        is_same = rows is self._placed_rows and basis == self._placed_basis
        places = np.flatnonzero(table.changed_at[rows] > (self._placed_tick if is_same else -1))
        self._placed.reserve(count)
        instances = self._scene_tables.tables[INSTANCES].data
        shapes = (table.content, meshes, material_flags)
        spread(_place_rows, 0, len(places), places, self._placed.data, rows, instances, *shapes)
        self._placed.touch(places)
        if merged and not is_same:
            address, listing = self._address_and_listing(merged)
            self._placed.edit(range(len(rows), count))[0] = (
                np.eye(3, 4),
                MERGED | SEEN_BY_ALL,
                listing,
                address,
            )
        self._placed_rows, self._placed_basis, self._placed_tick = rows, basis, table.tick
        if not self.tlas or self.tlas.parts[0].count < count:
            old, self.tlas = self.tlas, self._make([Geometry("instances", count + count // 4 + 16)])
            if old:
                self._forget(Built((), range(0), old))
        self._due[self.tlas] = [Geometry("instances", count)]


@kernel
def _place_rows(
    low: int,
    high: int,
    places: np.ndarray,
    placed: np.ndarray,
    rows: np.ndarray,
    instances: np.ndarray,
    content: np.ndarray,
    meshes: np.ndarray,
    material_flags: np.ndarray,
) -> None:
    for index in places[low:high]:
        row = rows[index]
        record, instance, mesh = placed[index], instances[row], content[row]
        listing = np.int64(meshes[mesh, 1])
        for axis in range(3):
            for column in range(4):
                record["matrix"][axis, column] = instance["matrix"][axis, column]
        record["index_mask"] = row | SEEN_BY_ALL
        record["offset_flags"] = listing | material_flags[instance["material"]] << 24
        record["address"] = meshes[mesh, 0]
