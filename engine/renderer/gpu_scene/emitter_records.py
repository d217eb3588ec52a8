"""Describes glowing rows and lights as the shaders read them. engine/accel/bvh/lights.py has the format."""

import math

import numpy as np
from numpy.typing import ArrayLike

from engine.accel.bvh import layout
from engine.accel.bvh.lights import PRIMITIVE_SHIFT, EmitterFlag
from engine.accel.bvh.meshes import are_mirrored, gather_triangles
from engine.content.colors import srgb_to_linear
from engine.content.geometry import Geometry
from engine.content.lights import PointLight, SpotLight
from engine.core.tables import Table, grown
from engine.renderer.gpu_scene.bindings import EMITTER, MaterialFlag
from engine.renderer.gpu_scene.emitter_faces import FaceTables
from engine.renderer.gpu_scene.materials import EMISSION_SLOT, MaterialTables
from engine.scene.view import SceneView

# `cone` is an emitter's c: the radius, and the scale and shift of the cosine.
POINT = np.dtype([("color", "f8", 3), ("intensity", "f8"), ("direction", "f8", 3), ("cone", "f8", 3)])


class EmitterRecords:
    """A point light, an analytic shape and a mesh that is taken whole are one emitter each."""

    def __init__(self, view: SceneView, materials: MaterialTables, emitters: Table) -> None:
        self.faces = FaceTables(emitters)
        self._table, self._tlas, self._materials = view.table, view.tlas, materials
        self._points, self._is_point = np.zeros(1, POINT), np.zeros(1, bool)  # by content number
        self._seen = 0

    def follow_lights(self) -> None:
        contents = self._table.contents
        self._is_point = grown(self._is_point, len(contents.stamps) + 1)
        for number in contents.changed_since(self._seen):
            self._is_point[number] = isinstance(light := contents.items.get(number), PointLight)
            if isinstance(light, PointLight):
                self._points = grown(self._points, number + 1)
                self._points[number] = (light.color, light.intensity, *_cone_of(light))
        self._seen = contents.version

    def are_points(self, content: np.ndarray) -> np.ndarray:
        return self._is_point[content]

    def of_rows(
        self, rows: np.ndarray, sizes: np.ndarray, is_whole: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """So many records for each row, and how bright its texture is on each."""
        shapes = self._tlas.trees.shapes[self._table.content[rows]]
        records, is_point = np.zeros(len(rows), EMITTER.dtype), shapes["kind"] == 0
        records["row"] = rows
        if is_point.any():
            records[is_point] = self._with_points(records[is_point], rows[is_point])
        if not is_point.all():
            chosen = ~is_point
            records[chosen] = self._with_surfaces(
                records[chosen], rows[chosen], shapes[chosen], is_whole[chosen]
            )
        split = np.flatnonzero((shapes["kind"] == layout.INSTANCE) & ~is_whole)
        if not len(split):
            return records, np.ones(len(rows), np.float32)
        records, starts = records.repeat(sizes), np.cumsum(sizes) - sizes
        shares = np.ones(len(records), np.float32)
        # Equal meshes may differ in their UVs, which matter only under a texture.
        is_textured = self._texture_slots(rows[split]) >> EMISSION_SLOT & 1 > 0
        keys = np.where(is_textured, ~self._table.content[rows[split]], shapes["mesh"][split])
        order = np.argsort(keys, kind="stable")
        for alike in np.split(split[order], np.flatnonzero(np.diff(keys[order])) + 1):
            places = (starts[alike, None] + np.arange(sizes[alike[0]])).ravel()
            shares[places] = self._write_triangles(records, places, rows[alike]).ravel()
        return records, shares

    def _texture_slots(self, rows: np.ndarray) -> np.ndarray:
        return self._materials.materials.data["texture_slots"][self._table.material[rows]]

    def _with_points(self, records: np.ndarray, rows: np.ndarray) -> np.ndarray:
        world, lights = self._table.world[rows], self._points[self._table.content[rows]]
        records["kind"], records["a"] = EmitterFlag.POINT, world[:, :, 3] - self._tlas.origin
        records["light"] = own_colors(self._table.color[rows], lights["color"]) * lights["intensity"][:, None]
        records["c"], is_spot = lights["cone"], lights["cone"][:, 1] > 0
        records["b"][is_spot] = world_directions(world[is_spot], lights["direction"][is_spot])
        return records

    def _with_surfaces(
        self, records: np.ndarray, rows: np.ndarray, shapes: np.ndarray, is_whole: np.ndarray
    ) -> np.ndarray:
        every, numbers, matrices = (
            self._materials.materials.data,
            self._table.material[rows],
            self._tlas.matrices(rows),
        )
        flags = every["flags"][numbers]
        colors = np.where((flags & MaterialFlag.COLOR_EMITS > 0)[:, None], self._table.color[rows], np.nan)
        records["light"] = own_colors(colors, every["emission"][numbers]) * every["strength"][numbers, None]
        has_holes = flags & (MaterialFlag.MASK | MaterialFlag.BLEND) > 0
        records["kind"] = (
            (has_holes | (self._texture_slots(rows) >> EMISSION_SLOT & 1 > 0)) * int(EmitterFlag.VARIES)
            + are_mirrored(matrices) * int(EmitterFlag.MIRRORED)
            + (flags & MaterialFlag.DOUBLE_SIDED > 0) * int(EmitterFlag.TWO_SIDED)
            + np.where(is_whole, int(EmitterFlag.WHOLE), shapes["kind"] << PRIMITIVE_SHIFT)
        )
        records["a"] = matrices[:, :, 3]  # the light BVH bounds an analytic shape by a ball
        records["c"][:, 0] = np.sqrt((matrices[:, :, :3] ** 2).sum(axis=2).max(axis=1))
        if is_whole.any():
            records[is_whole] = self.faces.placed(
                records[is_whole], shapes["mesh"][is_whole], matrices[is_whole]
            )
        return records

    def _write_triangles(self, records: np.ndarray, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For copies of one mesh. Returns the shares."""
        geometry = self._table.contents.items[self._table.content[rows[0]]].geometry  # type: ignore[union-attr]
        matrices = self._tlas.matrices(rows)
        triangles = gather_triangles(
            geometry.local_vertices, geometry.faces, matrices, rows.astype(np.uint32)
        )
        for corner, name in enumerate("abc"):
            records[name][places] = triangles[:, 4 * corner : 4 * corner + 3]
        records["face"][places] = triangles.view(np.uint32)[:, layout.TRIANGLE_FACE]
        return self._texture_shares(geometry, self._table.material[rows])

    def _texture_shares(self, geometry: Geometry, materials: np.ndarray) -> np.ndarray:
        """Roughly how bright the emission texture is on each face of each copy; never quite zero."""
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


def _cone_of(light: PointLight) -> tuple[tuple[float, ...], tuple[float, ...]]:
    if not isinstance(light, SpotLight):
        return (0, 0, 0), (light.radius, 0, 1)
    outer, inner = (math.cos(math.radians(light.angle * share)) for share in (1, 1 - light.softness))
    scale = 1 / max(inner - outer, 1e-6)
    return light.direction, (light.radius, scale, -outer * scale)


def own_colors(colors: np.ndarray, otherwise: object) -> np.ndarray:
    return np.where(np.isnan(colors), otherwise, np.maximum(colors, 0))  # type: ignore[call-overload]


def world_directions(world: np.ndarray, directions: ArrayLike) -> np.ndarray:
    turned = (world[:, :, :3] @ np.reshape(directions, (-1, 3, 1)))[..., 0]
    return turned / np.linalg.norm(turned, axis=1, keepdims=True)
