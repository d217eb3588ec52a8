"""Every light that has a place (emissive surfaces, point and spot lights), and the light BVH.

The BVH has a settled part, and a small one for recent lights, so that one more does not rebuild all.
A mesh has an emitter for each triangle. Where that would be slow it is one emitter as a whole, which is a
little noisier: when many triangles move, and when there are very many copies.
"""

import numpy as np

from engine.accel.blas_set import MeshEntry
from engine.accel.bvh import layout
from engine.accel.bvh.lights import refit_lights
from engine.accel.primitives import IS_SAMPLED
from engine.core.tables import Table, grown
from engine.renderer.gpu_scene.bindings import EMITTER, LIGHT_NODE, NONE, MaterialFlag
from engine.renderer.gpu_scene.emitter_records import EmitterRecords
from engine.renderer.gpu_scene.light_tree import LightTree
from engine.renderer.gpu_scene.materials import MaterialTables
from engine.scene.graph.placement import VISIBLE
from engine.scene.view import SceneView

MAX_EMITTERS = 4_000_000  # any more still shine, but are found only by bounced rays
MOST_RECENT = 4096  # emitters
MOST_MOVING = 4096  # triangles that are rewritten in a frame
MOST_COPIED, MANY_COPIES = 500_000, 16  # triangles of one mesh, with all its copies
FEWEST_WHOLE_FACES = 8
TOP_NODES = 4  # the root, and the pair of the two parts' roots

# What is known of each row. `size` is 0 unless it shines; `place` is in its part.
MEMBER = np.dtype(
    [
        ("size", "i4"),
        ("content", "i4"),
        ("place", "i4"),
        ("part", "i1"),
        ("is_whole", "?"),
        ("is_surface", "?"),
    ]
)
SETTLED, RECENT, LEFT_OUT = 0, 1, 2


class EmitterTables:
    def __init__(self, view: SceneView, materials: MaterialTables) -> None:
        self.emitters, self.nodes = Table(EMITTER.dtype), Table(LIGHT_NODE.dtype)
        self.nodes.take(TOP_NODES)
        self.first_emitters = np.full(1, NONE, np.uint32)  # of each row
        self.is_complete = True
        self._table, self._tlas, self._materials = view.table, view.tlas, materials
        self._records = EmitterRecords(view, materials, self.emitters)
        self._members = np.zeros(1, MEMBER)
        self._parts: dict[int, LightTree] = {}
        self._whole_meshes: dict[int, list[MeshEntry]] = {}  # those that each part began with
        self._surface_rows = self._contents_seen = 0

    @property
    def count(self) -> int:
        return sum(part.count for part in self._parts.values())

    @property
    def has_surfaces(self) -> bool:
        return self._surface_rows > 0

    @property
    def has_whole_meshes(self) -> bool:
        return any(self._whole_meshes[name] for name in self._parts)

    @property
    def records(self) -> np.ndarray:
        """Those in use. A row's lie together."""
        live = (part.records[part.is_live.repeat(part.sizes)] for part in self._parts.values())
        return np.concatenate([self.emitters.data[:0], *live])

    def move(self, rows: np.ndarray, since: int) -> np.ndarray:
        """As `update`, for rows that have only moved or changed colour."""
        rows = rows[self.first_emitters[rows] != NONE] if self._parts else rows[:0]
        sizes = self._members["size"][rows]
        if sizes[sizes >= FEWEST_WHOLE_FACES].sum() > MOST_MOVING:
            return self.update(rows, since, exact=False)
        if len(rows):
            self._rewrite(rows)
            self._refit()
        return rows[:0]

    def update(self, rows: np.ndarray, since: int, exact: bool) -> np.ndarray:
        """`rows` are those that have changed. Returns those that now have another first emitter.

        With `exact`, they are all rows, and the outcome depends on the scene alone.
        """
        self.first_emitters = grown(self.first_emitters, len(self._table.content), NONE)
        self._members = grown(self._members, len(self._table.content))
        self._records.follow_lights()
        shines = self._shines(rows)
        is_concerned = shines | (self._members["size"][rows] > 0)
        if len(rows := rows[is_concerned]):
            rows = self._follow(rows, shines[is_concerned], since, exact)
            self._refit()
        self._contents_seen = self._table.contents.version
        return rows

    def wait_for_rebuild(self) -> None:
        for part in self._parts.values():
            part.upkeep.wait()

    def _shines(self, rows: np.ndarray) -> np.ndarray:
        table, records = self._table, self._materials.materials.data
        is_sampled = (records["flags"] & MaterialFlag.UNLIT == 0) & (records["shader"] == NONE)
        has_color = records["emission"].any(axis=1) | (records["flags"] & MaterialFlag.COLOR_EMITS > 0)
        emits, content = is_sampled & has_color & (records["strength"] > 0), table.content[rows]
        is_surface = IS_SAMPLED[self._tlas.trees.shapes["kind"][content]] & emits.take(
            table.material[rows], mode="clip"
        )
        return (
            (table.state[rows] & VISIBLE > 0)
            & (content >= 0)
            & (is_surface | self._records.are_points(content))
        )

    def _follow(self, rows: np.ndarray, shines: np.ndarray, since: int, exact: bool) -> np.ndarray:
        before = self._members[rows]
        now, is_same = self._described(rows, shines, before, since, exact)
        stays = is_same & (before["size"] == now["size"]) & (before["is_whole"] == now["is_whole"])
        if stays.all() and since >= 0 and not exact:
            self._rewrite(rows)
            return rows[:0]
        left, came = before[~stays & (before["size"] > 0)], now[~stays & (now["size"] > 0)]
        self._surface_rows += int(came["is_surface"].sum() - left["is_surface"].sum())
        for name, part in self._parts.items():
            if len(places := left["place"][left["part"] == name]):
                part.drop(places)
        self._members[rows[~stays]], self.first_emitters[rows[~stays]] = now[~stays], NONE
        settled, recent = self._parts.get(SETTLED), rows[~stays & (now["size"] > 0)]
        if old := self._parts.get(RECENT):
            recent = np.concatenate([old.rows[old.is_live], recent])
        is_worn = not settled or 2 * settled.count <= len(settled.emitter_rows)
        if exact or since < 0 or is_worn or self._members["size"][recent].sum() > MOST_RECENT:
            return np.concatenate([rows[~stays], self._settle(np.flatnonzero(self._members["size"]))])
        self._plant(RECENT, recent)
        self._rewrite(np.concatenate([recent, rows[stays & (before["part"] == SETTLED)]]))
        return np.concatenate([rows[~stays], recent])

    def _described(
        self, rows: np.ndarray, shines: np.ndarray, before: np.ndarray, since: int, exact: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """What the rows now need, and whether they have the same shapes and lights as before."""
        table, contents = self._table, self._table.contents
        now, content = np.zeros(len(rows), MEMBER), table.content[rows]
        shapes, is_edited = self._tlas.trees.shapes[content], contents.edited[content]
        is_same = (before["content"] == content) & (before["size"] > 0)
        is_same &= is_edited | (contents.stamps[content] <= self._contents_seen)  # else its number was reused
        faces, is_rigid = self._faces_of(shapes["mesh"], shines & (shapes["kind"] == layout.INSTANCE))
        may_be_whole = is_rigid & (faces >= FEWEST_WHOLE_FACES) & (faces < 1 << 24)
        is_whole = may_be_whole & is_same & before["is_whole"] & (not exact)
        if since >= 0 and not exact:
            is_busy = may_be_whole & (is_same | is_whole.any())  # those that join a busy crowd will be so too
            if is_whole.any() or faces[is_busy].sum() > MOST_MOVING:
                is_whole = is_busy
        if (is_new := may_be_whole & (~is_same | exact)).any():
            copies = np.bincount(shapes["mesh"][is_new], minlength=shapes["mesh"].max() + 1)[shapes["mesh"]]
            is_whole |= is_new & (copies >= MANY_COPIES) & (copies * faces > MOST_COPIED)
        now["content"], now["is_surface"], now["is_whole"] = content, shapes["kind"] > 0, is_whole
        now["size"] = shines * np.where(is_whole | (shapes["kind"] != layout.INSTANCE), 1, faces)
        return now, is_same

    def _faces_of(self, numbers: np.ndarray, is_mesh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many faces each of some meshes has, and whether it keeps its shape."""
        found = np.zeros((numbers.max(initial=0) + 2, 2), np.int64)
        for number in np.flatnonzero(np.bincount(numbers[is_mesh])).tolist():
            entry = self._tlas.trees.meshes[number]
            found[number] = (len(entry.geometry.faces), entry.key is not None)
        faces, is_rigid = found[np.where(is_mesh, numbers, -1)].T
        return faces, is_rigid > 0

    def _settle(self, rows: np.ndarray) -> np.ndarray:
        """Makes one part of all. Lights come first, then the smallest shapes for as long as there is room."""
        members = self._members[rows]
        order = np.lexsort((members["size"], members["is_surface"]))
        fits = ~members["is_surface"]
        fits[order] |= np.cumsum(members["size"][order]) <= MAX_EMITTERS
        self._members["part"][rows[~fits]], self.first_emitters[rows[~fits]] = LEFT_OUT, NONE
        self.is_complete = bool(fits.all())
        for name in list(self._parts):
            self._parts.pop(name).free()
        self._plant(SETTLED, rows[fits])
        self._rewrite(rows[fits])
        return rows

    def _plant(self, name: int, rows: np.ndarray) -> None:
        """In place of the part of that name."""
        if old := self._parts.pop(name, None):
            old.free()
        members, content = self._members, self._table.content
        if len(rows):
            part = self._parts[name] = LightTree(self.emitters, self.nodes, rows, members["size"][rows])
            members["part"][rows], members["place"][rows] = name, np.arange(len(rows))
            self.first_emitters[rows] = part.firsts
        meshes, numbers = self._tlas.trees.meshes, self._tlas.trees.shapes["mesh"]
        whole = np.unique(numbers[content[rows[members["is_whole"][rows]]]])
        self._whole_meshes[name] = [meshes[number] for number in whole.tolist()]
        held = (entry for each in self._parts for entry in self._whole_meshes[each])
        self._records.faces.keep_only([entry for entry in held if entry.users])

    def _rewrite(self, rows: np.ndarray) -> None:
        members = self._members[rows]
        for name, part in self._parts.items():
            if (is_in := members["part"] == name).any():
                ours = members[is_in]
                part.write(ours["place"], *self._records.of_rows(rows[is_in], ours["size"], ours["is_whole"]))

    def _refit(self) -> None:
        for part in self._parts.values():
            part.refit()
        top, parts = self.nodes.edit(range(TOP_NODES)), list(self._parts.values())
        boxes, cones = np.zeros((TOP_NODES, 6), np.float32), np.zeros((TOP_NODES, 5), np.float32)
        for node, part in enumerate(parts, 2 if len(parts) > 1 else 0):
            part.seat_at(node)
            top[node], boxes[node], cones[node] = part.root
        top["parent"] = 0
        if len(parts) > 1:
            top["link"][0] = 2
            refit_lights(top, 0, 0, np.arange(TOP_NODES) == 0, boxes, cones, boxes, cones)
