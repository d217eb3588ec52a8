"""Every light that has a place (emissive surfaces, point and spot lights), and the light BVH."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.accel.bvh.lights import PRIMITIVE_SHIFT, EmitterFlag, bound_emitters, build_links, refit_lights
from engine.accel.bvh.meshes import are_mirrored, gather_triangles
from engine.accel.stored_trees import Upkeep
from engine.content.colors import srgb_to_linear
from engine.content.lights import PointLight, SpotLight
from engine.content.shapes import TriangleShape
from engine.core.tables import Table
from engine.renderer.gpu_scene.bindings import EMITTER, LIGHT_NODE, NONE, TEXTURE_SLOTS, MaterialFlag
from engine.renderer.gpu_scene.materials import MaterialTables
from engine.scene.view import SceneView

MAX_EMITTERS = 4_000_000  # any more still shine, but are found only by bounced rays
EMISSION_SLOT = TEXTURE_SLOTS.index("emission_texture")

Links = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass
class Copies:
    """The rows that share one shape or light. Each has `size` emitters, in order from `start`."""

    content: int
    rows: np.ndarray
    size: int
    start: int


class EmitterTables:
    def __init__(self, view: SceneView, materials: MaterialTables) -> None:
        self.emitters, self.nodes = Table(EMITTER.dtype), Table(LIGHT_NODE.dtype)
        self.count = 0
        self.rows = np.zeros(0, np.int32)
        self.first_emitters = np.zeros(0, np.uint32)  # of each of `rows`
        self.has_surfaces = self.is_complete = False
        self._table, self._tlas, self._materials = view.table, view.tlas, materials
        self._groups: list[Copies] = []
        self._upkeep: Upkeep[Links] = Upkeep()

    def arrange(self, point_rows: np.ndarray) -> bool:
        """Finds the emitters. Says whether they are others than before."""
        table, records = self._table, self._materials.materials.data
        is_sampled = (
            (records["flags"] & MaterialFlag.UNLIT == 0)
            & (records["shader"] == NONE)
            & (records["strength"] > 0)
        )
        emits = is_sampled & (
            records["emission"].any(axis=1) | (records["flags"] & MaterialFlag.COLOR_EMITS > 0)
        )
        surfaces = self._tlas.shown_rows[emits[table.material[self._tlas.shown_rows]]]
        rows = np.concatenate([point_rows, surfaces]).astype(np.int32)
        rows = rows[np.argsort(table.content[rows], kind="stable")]
        groups, count, self.is_complete = [], 0, True
        for copies in np.split(rows, np.flatnonzero(np.diff(table.content[rows])) + 1) if len(rows) else []:
            content = table.contents.items[number := int(table.content[copies[0]])]
            size = len(content.geometry.faces) if isinstance(content, TriangleShape) else 1
            if count + size * len(copies) > MAX_EMITTERS and not isinstance(content, PointLight):
                self.is_complete = False
            elif size:
                groups.append(Copies(number, copies, size, count))
                count += size * len(copies)
        rows = np.concatenate([rows[:0], *(group.rows for group in groups)])
        firsts = np.concatenate(
            [rows[:0], *(g.start + g.size * np.arange(len(g.rows)) for g in groups)]
        ).astype(np.uint32)
        is_same = (
            count == self.count
            and np.array_equal(rows, self.rows)
            and np.array_equal(firsts, self.first_emitters)
        )
        self._groups, self.count, self.rows, self.first_emitters = groups, count, rows, firsts
        self._group_of_row = np.repeat(np.arange(len(groups)), [len(group.rows) for group in groups])
        self.has_surfaces = bool(len(surfaces))
        return not is_same

    def update(self, since: int, changed_materials: list[int], rebuild: bool) -> None:
        """Rewrites the emitters whose row changed after the tick `since`, or whose material did."""
        if not self.count:
            return
        table = self._table
        if rebuild:
            self.emitters.reserve(self.count)
            self._shares = np.ones(self.count, np.float32)
            self._boxes, self._cones = (
                np.empty((self.count, 6), np.float32),
                np.empty((self.count, 5), np.float32),
            )
        changed = table.changed_at[self.rows] > (-1 if rebuild else since)
        if changed_materials:
            changed |= np.isin(table.material[self.rows], changed_materials)
        places = np.flatnonzero(changed)
        if not len(places):
            return
        parts = np.split(places, np.flatnonzero(np.diff(self._group_of_row[places])) + 1)
        chosen = np.concatenate(
            [self._write(self._groups[self._group_of_row[part[0]]], part) for part in parts]
        )
        self.emitters.touch(chosen)
        bound_emitters(self.emitters.data, chosen, self._shares, self._boxes, self._cones)
        if rebuild:
            self._upkeep = Upkeep()
        if links := (build_links(self._boxes) if rebuild else self._upkeep.finished()):
            self._link(*links)
        stale = np.full(2 * self.count, bool(links))
        stale[self.emitters.data["node"][chosen]] = True
        nodes = self.nodes.data[: len(stale)]
        sah_cost = refit_lights(nodes, stale, self._node_boxes, self._node_cones, self._boxes, self._cones)
        self.nodes.touch_where(stale)
        self._upkeep.note(sah_cost, self._snapshot)

    def wait_for_rebuild(self) -> None:
        self._upkeep.wait()

    def _snapshot(self) -> Callable[[], Links]:
        boxes = self._boxes.copy()
        return lambda: build_links(boxes)

    def _link(self, links: np.ndarray, parents: np.ndarray, leaves: np.ndarray) -> None:
        nodes = self.nodes.edit(range(len(links)))
        nodes["link"], nodes["parent"] = links, parents
        self.emitters.edit(range(self.count))["node"] = leaves
        self._node_boxes, self._node_cones = (
            np.zeros((len(links), 6), np.float32),
            np.zeros((len(links), 5), np.float32),
        )

    def _write(self, group: Copies, places: np.ndarray) -> np.ndarray:
        rows, content = self.rows[places], self._table.contents.items[group.content]
        chosen = (self.first_emitters[places, None] + np.arange(group.size)).reshape(-1)
        records = self.emitters.data[chosen].reshape(len(rows), group.size)
        records["row"], records["face"] = rows[:, None], 0
        if isinstance(content, PointLight):
            self._describe_points(records[:, 0], rows, content)
        else:
            matrices = self._tlas.matrices(rows)
            self._describe_surfaces(records, rows, matrices)
            records["kind"] |= int(self._tlas.trees.shapes["kind"][group.content]) << PRIMITIVE_SHIFT
            if not isinstance(content, TriangleShape):  # the light BVH bounds an analytic one by a ball
                records["a"][:, 0] = matrices[:, :, 3]
                records["c"][:, 0, 0] = np.sqrt((matrices[:, :, :3] ** 2).sum(axis=2).max(axis=1))
            else:
                geometry = content.geometry
                triangles = gather_triangles(
                    geometry.local_vertices, geometry.faces, matrices, rows.astype(np.uint32)
                )
                corners = triangles.reshape(*records.shape, 3, 4)[..., :3]
                records["a"], records["b"], records["c"] = np.moveaxis(corners, 2, 0)
                records["face"] = np.arange(group.size)
                self._shares[chosen] = self._texture_shares(content, self._table.material[rows]).reshape(-1)
        self.emitters.data[chosen] = records.reshape(-1)
        return chosen

    def _describe_points(self, records: np.ndarray, rows: np.ndarray, light: PointLight) -> None:
        world = self._table.world[rows]
        records["kind"], records["a"] = EmitterFlag.POINT, world[:, :, 3] - self._tlas.origin
        records["light"] = own_colors(self._table.color[rows], light.color) * light.intensity
        records["b"], records["c"] = 0, (light.radius, 0, 1)
        if isinstance(light, SpotLight):
            records["b"] = world_directions(world, light.direction)
            outer, inner = (math.cos(math.radians(light.angle * share)) for share in (1, 1 - light.softness))
            scale = 1 / max(inner - outer, 1e-6)
            records["c"] = (light.radius, scale, -outer * scale)

    def _describe_surfaces(self, records: np.ndarray, rows: np.ndarray, matrices: np.ndarray) -> None:
        materials = self._materials.materials.data[self._table.material[rows]]
        flags = materials["flags"]
        colors = np.where((flags & MaterialFlag.COLOR_EMITS > 0)[:, None], self._table.color[rows], np.nan)
        records["light"] = (own_colors(colors, materials["emission"]) * materials["strength"][:, None])[
            :, None
        ]
        varies = (flags & (MaterialFlag.MASK | MaterialFlag.BLEND) > 0) | (
            materials["texture_slots"] >> EMISSION_SLOT & 1 > 0
        )
        two_sided = flags & MaterialFlag.DOUBLE_SIDED > 0
        kinds = (
            varies * int(EmitterFlag.VARIES)
            + are_mirrored(matrices) * int(EmitterFlag.MIRRORED)
            + two_sided * int(EmitterFlag.TWO_SIDED)
        )
        records["kind"] = kinds[:, None]

    def _texture_shares(self, shape: TriangleShape, materials: np.ndarray) -> np.ndarray:
        """Roughly how bright the emission texture is on each face of each copy; never quite zero."""
        geometry = shape.geometry
        shares = np.ones((len(materials), len(geometry.faces)), np.float32)
        for number in set(materials.tolist()) & self._materials.uses.keys():
            for use in self._materials.uses[number][1]:
                uvs = geometry.uvs2 if use.texture.uv_set and geometry.uvs2 is not None else geometry.uvs
                if use.slot == EMISSION_SLOT and uvs is not None:
                    brightness = (
                        srgb_to_linear(use.image.thumbnail[..., :3] / 255).mean(axis=2) * use.image.gain
                    )
                    to_u, _, to_v, *_ = use.image.record(use.texture)
                    points = (np.eye(4, 3) * 0.5 + np.c_[[1, 1, 1, 2]] / 6) @ np.nan_to_num(uvs)[
                        geometry.faces
                    ]
                    u, v = ((points @ row[:2] + row[2]) % 1 * 0.9999 for row in (to_u, to_v))
                    seen = brightness[
                        (v * len(brightness)).astype(int), (u * brightness.shape[1]).astype(int)
                    ]
                    shares[materials == number] = seen.mean(axis=1) + 0.1 * brightness.mean() + 1e-4
        return shares


def own_colors(colors: np.ndarray, otherwise: object) -> np.ndarray:
    return np.where(np.isnan(colors), otherwise, np.maximum(colors, 0))  # type: ignore[call-overload]


def world_directions(world: np.ndarray, direction: tuple[float, ...]) -> np.ndarray:
    turned = world[:, :, :3] @ direction
    return turned / np.linalg.norm(turned, axis=1, keepdims=True)
