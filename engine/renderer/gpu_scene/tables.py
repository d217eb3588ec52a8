"""A whole scene as the tables that shaders read, kept current on the host."""

import math
import re
from typing import Any

import numpy as np

from engine.accel.bvh.instances import placed_row
from engine.accel.primitives import UNSAMPLED_KINDS, primitive_of
from engine.content.lights import DirectionalLight, PointLight
from engine.content.skies import Fog, ImageSky, Sky
from engine.content.volumes import Volume
from engine.core.kernels import kernel, spread
from engine.core.tables import Table, grown
from engine.core.types import Progress
from engine.gpu.interface import Binding
from engine.renderer.gpu_scene import bindings
from engine.renderer.gpu_scene.bindings import (
    INSTANCE,
    MEDIUM_RANK_SHIFT,
    Emissives,
    MaterialFlag,
    MeshFlag,
)
from engine.renderer.gpu_scene.emitters import EmitterTables
from engine.renderer.gpu_scene.features import Features, kind_bits
from engine.renderer.gpu_scene.glass import GlassTables
from engine.renderer.gpu_scene.materials import MaterialTables
from engine.renderer.gpu_scene.meshes import MeshTables
from engine.renderer.gpu_scene.row_sets import renewed
from engine.renderer.gpu_scene.sky import SkyTables
from engine.renderer.gpu_scene.volumes import VolumeTables
from engine.scene.graph.placement import VISIBLE
from engine.scene.scene import Scene
from engine.scene.view import SceneView

_MIRRORED, _SOLID_GLASS = int(MeshFlag.MIRRORED), int(MaterialFlag.SOLID_GLASS)


class SceneTables:
    """`update` makes `tables`, `features` and `uniforms` current. `revision` rises if light may differ."""

    def __init__(self, view: SceneView, most_pixel_bytes: int) -> None:
        self._table, self._tlas = view.table, view.tlas
        self.instances = Table(INSTANCE.dtype)
        self.meshes = MeshTables(view.table.contents)
        self.materials = MaterialTables(view.table.materials, most_pixel_bytes)
        self.emitters = EmitterTables(view, self.materials)
        self.sky = SkyTables(view.table)
        self.volumes = VolumeTables(view.table, self.materials.images.pixels)
        self.tables: dict[Binding, Table] = {
            bindings.NODES: view.tlas.nodes,
            bindings.TRIANGLES: view.tlas.triangles,
            bindings.FACES: self.meshes.faces,
            bindings.VERTICES: self.meshes.vertices,
            bindings.PIXELS: self.materials.images.pixels,
            bindings.SKY_MAP: self.sky.sky_map,
            bindings.INSTANCES: self.instances,
            bindings.MATERIALS: self.materials.materials,
            bindings.TEXTURES: self.materials.textures,
            bindings.EMITTERS: self.emitters.emitters,
            bindings.LIGHT_NODES: self.emitters.nodes,
            bindings.SUNS: self.sky.suns,
        }
        self.glass = GlassTables(view, self.instances, self.materials.materials)
        self.uniforms: dict[str, Any] = {}
        self._has_fog = False
        self.revision = 0
        self._features: tuple[object, Features] = (None, Features())
        self._unsampled = (-1, False)  # at which revision, and whether
        self._tick, self._contents_version, self._materials_version = -1, 0, 0
        self._origin = self._tlas.origin
        self._light_kinds = np.zeros(1, np.int8)
        self._point_rows = self._sun_rows = np.flatnonzero([])
        self._surroundings: tuple[Any, ...] = ()

    def update(self, scene: Scene, exact: bool, repeatable: bool, progress: Progress | None) -> None:
        """With `exact` all trees are built afresh, so that the picture depends on the scene alone."""
        table, tlas = self._table, self._tlas
        if exact:
            tlas.rebuild(progress)
        else:
            tlas.update(progress, repeatable=repeatable)
            if not repeatable:
                tlas.improve()
        reshaped = table.contents.version != self._contents_version
        if reshaped:
            self.meshes.update()
        materials = self.materials.update(self.meshes.has_alpha, progress)
        sky_changed = self.sky.follow_sky(scene.sky)
        if tlas.origin is not self._origin and not np.array_equal(tlas.origin, self._origin):
            self._tick, self._origin = -1, tlas.origin
        rows_changed = table.tick != self._tick
        if rows_changed:
            self.volumes.update(tlas.origin, self._tick)
        if rows_changed or materials:
            rearranged = table.layout_tick > self._tick or reshaped
            rows = self._changed_rows(materials, self._tick < 0)
            if rearranged:
                self._find_lights(rows)
            if rearranged or materials or exact:
                concerned = self._changed_rows([], True) if exact else rows
                renumbered = self.emitters.update(concerned, self._tick, exact)
            else:
                renumbered = self.emitters.move(rows, self._tick)
            self._write_rows(rows)
            if len(renumbered):
                self._write_rows(renumbered)
            self.glass.update(rows, rearranged or bool(materials))
            if repeatable:
                self.emitters.wait_for_rebuild()
        if sky_changed or materials or (rows_changed and (rearranged or len(self._sun_rows))):
            self.sky.share_out(self._sun_rows, self.emitters.count > 0)
        uses_time = any(re.search(r"\btime\b", source) for source in self.materials.shaders)
        surroundings = (scene.fog, scene.fog and scene.fog.version, uses_time and scene.time)
        self.revision += bool(rows_changed or materials or sky_changed or surroundings != self._surroundings)
        self._tick, self._contents_version, self._surroundings = (
            table.tick,
            table.contents.version,
            surroundings,
        )
        self._materials_version = table.materials.version
        self._has_fog, self.uniforms = scene.fog is not None, self._uniforms(scene.fog, scene.time)

    def foresee_features(self, scene: Scene, progress: Progress | None) -> Features:
        """What the first `update` will likely need, so that kernels can compile while trees are built."""
        self._table.update()
        self.meshes.update()
        self.materials.update(self.meshes.has_alpha, progress)
        sky, materials, self._has_fog = scene.sky, self._table.materials.items.values(), scene.fog is not None
        one_of_each = {type(content): content for content in self._table.contents.items.values()}.values()
        primitives = filter(None, map(primitive_of, one_of_each))

        def uses(kind: type) -> bool:
            return any(isinstance(content, kind) for content in one_of_each)

        return self._surface_features()._replace(
            primitive_kinds=kind_bits(primitive.kind for primitive in primitives),
            has_emitters=uses(PointLight) or any(any(material.radiance) for material in materials),
            has_suns=uses(DirectionalLight) or isinstance(sky, Sky),
            has_sky_map=isinstance(sky, Sky | ImageSky),
            has_fog=self._has_fog or uses(Volume),
            has_volumes=uses(Volume),
        )

    @property
    def features(self) -> Features:
        basis = (self.revision, self._tlas.kinds)
        if basis != self._features[0]:
            self._features = (basis, self._find_features())
        return self._features[1]

    def _surface_features(self) -> Features:
        needs, flags = self.materials.needs, self.meshes.flags
        is_read = flags & (MeshFlag.NORMALS | MeshFlag.COLORS) or (flags and needs.has_textures)
        return needs._replace(has_attributes=bool(is_read))

    def _find_features(self) -> Features:
        sky = self.sky.uniforms
        return self._surface_features()._replace(
            primitive_kinds=kind_bits(self._tlas.kinds),
            has_emitters=self.emitters.count > 0,
            has_whole_emitters=self.emitters.has_whole_meshes,
            has_suns=sky["sun_count"] > 0,
            has_sky_map=sky["sky_size"][0] > 0,
            has_fog=self._has_fog or self.volumes.are_there,
            has_volumes=self.volumes.are_there,
        )

    @property
    def powers(self) -> np.ndarray:
        """How much light the lamps, the suns and the sky give, each in a unit of its own."""
        sky = self.sky.uniforms
        lamps = self.emitters.nodes.data["power"][0] if self.emitters.count else 0
        suns = self.sky.suns.data["irradiance"][: sky["sun_count"]].sum()
        return np.array([lamps, suns, np.sum(sky["sky_top"] + sky["sky_bottom"])])

    @property
    def casts_caustics(self) -> bool:
        """Before the first update it is a guess, so that shaders can compile ahead."""
        if not self.revision:
            return self.materials.any_casts
        return self.glass.casts and any(self.photon_sources)

    @property
    def has_small_lights(self) -> bool:
        return len(self._point_rows) > 0 or self.sky.uniforms.get("sun_count", 0) > 0

    @property
    def photon_sources(self) -> tuple[bool, bool]:
        """Whether there are near lights, and distant ones. A smooth sky is not sampled, and sends none."""
        sky = self.sky.uniforms
        has_distant = sky.get("sun_count", 0) > 0 or sky.get("sky_probability", 0) > 0
        return self.emitters.count > 0, bool(has_distant)

    @property
    def deforms(self) -> bool:
        trees = self._tlas.trees
        rounds_move = any(tree.moves for tree in trees.rounds.values())
        return rounds_move or any(entry.key is None for entry in trees.meshes.values())

    @property
    def is_behind(self) -> bool:
        """Whether shapes have come or gone since the last update."""
        return self._table.contents.version != self._contents_version

    @property
    def scatters(self) -> bool:
        return self.materials.any_scatters or self._has_fog or self.volumes.are_there

    @property
    def emissives(self) -> Emissives:
        is_unsampled = self.materials.any_emits_unsampled or self.volumes.any_emits
        if is_unsampled or not self.emitters.is_complete or self._may_shine_unsampled:
            return Emissives.UNSAMPLED
        return Emissives.SAMPLED if self.emitters.has_surfaces else Emissives.NONE

    @property
    def _may_shine_unsampled(self) -> bool:
        if self._tlas.kinds.isdisjoint(UNSAMPLED_KINDS):
            return False
        if self._unsampled[0] != self.revision:
            table, rows = self._table, self._tlas.instanced_rows
            rows = rows[np.isin(self._tlas.trees.shapes["kind"][table.content[rows]], UNSAMPLED_KINDS)]
            records = self.materials.materials.data[np.unique(table.material[rows])]
            has_color = records["emission"].any(axis=1) | (records["flags"] & MaterialFlag.COLOR_EMITS > 0)
            self._unsampled = (self.revision, bool(has_color.any()))
        return self._unsampled[1]

    def _uniforms(self, fog: Fog | None, time: float) -> dict[str, Any]:
        origin = self._tlas.origin
        return {
            **self.sky.uniforms,
            **self.volumes.uniforms,
            "root": self._tlas.root,
            "origin": origin,
            "time": time,
            "fog_density": fog.density if fog else 0,
            "fog_color": fog.color if fog else 0,
            "fog_top": min(fog.top - origin[1], 1e30) if fog else 0,
            "fog_anisotropy": fog.anisotropy if fog else 0,
        }

    def _changed_rows(self, materials: list[int], is_afresh: bool) -> np.ndarray:
        """In order. A material that is only new has no rows but those that were given it."""
        table, registry = self._table, self._table.materials
        if is_afresh:
            return np.arange(len(table.content) - 1)
        rows = table.changed_since(self._tick)
        if edited := [
            n for n in materials if registry.edited[n] or registry.stamps[n] <= self._materials_version
        ]:
            is_edited = np.zeros(len(registry.stamps) + 1, bool)  # the last is for no material
            is_edited[edited] = True
            is_changed = is_edited[table.material]
            is_changed[rows] = True
            return np.flatnonzero(is_changed)
        return rows

    def _find_lights(self, rows: np.ndarray) -> None:
        table = self._table
        self._light_kinds = grown(self._light_kinds, len(table.contents.stamps) + 1)  # the last is for none
        for number in table.contents.changed_since(self._contents_version):
            light = table.contents.items.get(number)
            self._light_kinds[number] = isinstance(light, PointLight) + 2 * isinstance(
                light, DirectionalLight
            )
        kinds = self._light_kinds[table.content[rows]] * (table.state[rows] & VISIBLE)
        self._point_rows = renewed(self._point_rows, rows, kinds == 1)
        self._sun_rows = renewed(self._sun_rows, rows, kinds == 2)

    def _write_rows(self, rows: np.ndarray) -> None:
        table = self._table
        rows = rows[table.content[rows] >= 0]
        self.instances.reserve(len(table))
        columns = (table.world, table.content, table.material, table.color, self.emitters.first_emitters)
        shapes = (self._tlas.trees.shapes, self.meshes.of_content, self.meshes.extents, self._tlas.origin)
        spread(
            _write_instances,
            0,
            len(rows),
            rows,
            self.instances.data,
            *columns,
            *shapes,
            self.materials.materials.data,
        )
        self.instances.touch(rows)


@kernel
def _write_instances(
    low: int,
    high: int,
    rows: np.ndarray,
    instances: np.ndarray,
    world: np.ndarray,
    content: np.ndarray,
    material: np.ndarray,
    color: np.ndarray,
    first_emitters: np.ndarray,
    shapes: np.ndarray,
    meshes: np.ndarray,
    extents: np.ndarray,
    origin: np.ndarray,
    materials: np.ndarray,
) -> None:
    for index in range(low, high):
        row = rows[index]
        record, shape = instances[row], content[row]
        has_color = color[row, 0] + color[row, 1] + color[row, 2] < 1e30
        volume = 0.0
        for axis in range(3):
            values = placed_row(world, row, axis, shapes, shape, origin)
            for column in range(4):
                record["matrix"][axis, column] = values[column]
            record["color"][axis] = max(color[row, axis], 0.0) if has_color else -1.0
            a, b = (axis + 1) % 3, (axis + 2) % 3
            volume += world[row, 0, axis] * (
                world[row, 1, a] * world[row, 2, b] - world[row, 1, b] * world[row, 2, a]
            )
        record["material"], record["first_emitter"] = material[row], first_emitters[row]
        record["first_face"] = meshes[shape, 0]
        record["first_vertex"] = meshes[shape, 1] + shapes[shape]["first_element"]
        record["mesh_flags"] = meshes[shape, 2] | (_MIRRORED if volume < 0 else 0)
        if materials[material[row]]["flags"] & _SOLID_GLASS:
            size = extents[shape] * shapes[shape]["scale"] * abs(volume) ** (1 / 3)
            rank = min(max(24 * (math.log2(size + 1e-30) + 21), 0), 1022)  # steps of 3% over 42 stops
            record["mesh_flags"] |= int(rank) << MEDIUM_RANK_SHIFT
