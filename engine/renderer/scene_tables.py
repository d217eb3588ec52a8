"""A whole scene as the tables that shaders read, kept current on the host."""

import re
from typing import Any

import numpy as np

from engine.accel.blas_set import Progress
from engine.accel.bvh.instances import placed_row
from engine.accel.crowding import CROWDED_STEPS
from engine.content.lights import DirectionalLight, PointLight
from engine.content.shapes import Sphere, TriangleShape
from engine.content.skies import ImageSky, Sky
from engine.core.kernels import kernel, spread
from engine.core.tables import Table, grown
from engine.renderer.emitter_tables import EmitterTables
from engine.renderer.interface import INSTANCE, NONE, Features, Glow, MeshFlag
from engine.renderer.material_tables import MaterialTables
from engine.renderer.mesh_tables import MeshTables
from engine.renderer.sky_tables import SkyTables
from engine.scene.graph.placement import VISIBLE
from engine.scene.scene import Scene

_MIRRORED = int(MeshFlag.MIRRORED)


class SceneTables:
    """`update` makes `tables`, `features` and `uniforms` current. `revision` rises if light may differ."""

    def __init__(self, scene: Scene, most_pixel_bytes: int) -> None:
        self._scene, self._table, self._index = scene, scene._table, scene._index
        self._instances = Table(INSTANCE.dtype)
        self._meshes = MeshTables(scene._table.contents)
        self.materials = MaterialTables(scene._table.materials, most_pixel_bytes)
        self._emitters = EmitterTables(scene, self.materials)
        self._sky = SkyTables(scene._table)
        self.tables = {
            "nodes": self._index.nodes,
            "triangles": self._index.triangles,
            "faces": self._meshes.faces,
            "vertices": self._meshes.vertices,
            "pixels": self.materials.images.pixels,
            "sky_map": self._sky.sky_map,
            "instances": self._instances,
            "materials": self.materials.materials,
            "textures": self.materials.textures,
            "emitters": self._emitters.emitters,
            "light_nodes": self._emitters.nodes,
            "suns": self._sky.suns,
        }
        self.revision = 0
        self._features: tuple[object, Features] = (None, Features())
        self._tick, self._contents_version = -1, 0
        self._origin = self._index.origin
        self._light_kinds = np.zeros(1, np.int8)
        self._first_emitters = np.full(1, NONE, np.uint32)
        self._point_rows = self._sun_rows = np.flatnonzero([])
        self._surroundings: tuple[Any, ...] = ()

    def update(self, exact: bool, progress: Progress | None = None, repeatable: bool = False) -> None:
        """With `exact` all trees are built afresh, so that the picture depends on the scene alone."""
        scene, table, index = self._scene, self._table, self._index
        if exact:
            index.rebuild(progress)
        else:
            index.update(progress, repeatable=repeatable)
            if not repeatable:
                index.improve()
        reshaped = table.contents.version != self._contents_version
        if reshaped:
            self._meshes.update()
        materials = self.materials.update(self._meshes.has_alpha, progress)
        sky_changed = self._sky.follow_sky(scene.sky)
        if index.origin is not self._origin and not np.array_equal(index.origin, self._origin):
            self._tick, self._origin = -1, index.origin
        rows_changed = table.tick != self._tick
        if rows_changed or materials:
            rearranged = table.layout_tick > self._tick or reshaped
            if rearranged:
                self._find_lights()
            self._update_rows(materials, rearranged or bool(materials), exact)
            if repeatable:
                self._emitters._upkeep.wait()
        if sky_changed or materials or (rows_changed and (rearranged or len(self._sun_rows))):
            self._sky.share_out(self._sun_rows, self._emitters.count > 0)
        uses_time = any(re.search(r"\btime\b", source) for source in self.materials.shaders)
        surroundings = (scene.fog, scene.fog and scene.fog.version, uses_time and scene.time)
        self.revision += bool(rows_changed or materials or sky_changed or surroundings != self._surroundings)
        self._tick, self._contents_version, self._surroundings = (
            table.tick,
            table.contents.version,
            surroundings,
        )

    def foresee_features(self, progress: Progress | None) -> Features:
        """What the first `update` will likely need, so that kernels can compile while trees are built."""
        self._table.update()
        self._meshes.update()
        self.materials.update(self._meshes.has_alpha, progress)
        sky, materials = self._scene.sky, self._table.materials.items.values()
        kinds = {type(content) for content in self._table.contents.items.values()}

        def uses(kind: type) -> bool:
            return any(issubclass(used, kind) for used in kinds)

        return self._surface_features()._replace(
            has_instances=uses(TriangleShape),
            has_spheres=uses(Sphere),
            has_emitters=uses(PointLight) or any(any(material.radiance) for material in materials),
            has_suns=uses(DirectionalLight) or isinstance(sky, Sky),
            has_sky_map=isinstance(sky, Sky | ImageSky),
            stack_size=32,
        )

    @property
    def features(self) -> Features:
        index = self._index
        basis = (
            self.revision,
            index.has_instances,
            index.has_spheres,
            index.depth,
            index.crowding.most_steps,
        )
        if basis != self._features[0]:
            self._features = (basis, self._find_features())
        return self._features[1]

    def _surface_features(self) -> Features:
        needs, flags = self.materials.needs, self._meshes.flags
        is_read = flags & (MeshFlag.NORMALS | MeshFlag.COLORS) or (flags and needs.has_textures)
        return needs._replace(has_attributes=bool(is_read), has_fog=self._scene.fog is not None)

    def _find_features(self) -> Features:
        sky = self._sky.uniforms
        return self._surface_features()._replace(
            has_instances=self._index.has_instances,
            has_spheres=self._index.has_spheres,
            has_emitters=self._emitters.count > 0,
            has_suns=sky["sun_count"] > 0,
            has_sky_map=sky["sky_size"][0] > 0,
            is_crowded=self._index.crowding.most_steps > CROWDED_STEPS,
            stack_size=-(-self._index.depth // 16) * 16,
        )

    @property
    def powers(self) -> np.ndarray:
        """How much light the lamps, the suns and the sky give, each in a unit of its own."""
        sky = self._sky.uniforms
        lamps = self._emitters.nodes.data["power"][0] if self._emitters.count else 0
        suns = self._sky.suns.data["irradiance"][: sky["sun_count"]].sum()
        return np.array([lamps, suns, np.sum(sky["sky_top"] + sky["sky_bottom"])])

    @property
    def deforms(self) -> bool:
        return any(entry.key is None for entry in self._index.trees.meshes.values())

    @property
    def scatters(self) -> bool:
        return self.materials.any_scatters or self._scene.fog is not None

    @property
    def uniforms(self) -> dict[str, Any]:
        fog, origin, emitters = self._scene.fog, self._index.origin, self._emitters
        unsampled = self.materials.any_glows_unsampled or not emitters.is_complete
        glow = Glow.UNSAMPLED if unsampled else Glow.SAMPLED if emitters.has_surfaces else Glow.NONE
        fields = self._sky.uniforms | {
            "root": self._index.root,
            "origin": origin,
            "time": self._scene.time,
            "glow": glow,
        }
        fields["fog_density"] = fog.density if fog else 0
        if fog:
            fields |= {
                "fog_color": fog.color,
                "fog_top": min(fog.top - origin[1], 1e30),
                "fog_anisotropy": fog.anisotropy,
            }
        return fields

    def _find_lights(self) -> None:
        table = self._table
        numbers = len(table.contents.stamps) + 1  # the last is for no content
        self._light_kinds = grown(self._light_kinds, numbers)
        for number in table.contents.changed_since(self._contents_version):
            light = table.contents.items.get(number)
            self._light_kinds[number] = isinstance(light, PointLight) + 2 * isinstance(
                light, DirectionalLight
            )
        kinds = self._light_kinds[table.content] * (table.state & VISIBLE)
        self._point_rows, self._sun_rows = np.flatnonzero(kinds == 1), np.flatnonzero(kinds == 2)

    def _update_rows(self, changed_materials: list[int], rearranged: bool, exact: bool) -> None:
        table, emitters, since = self._table, self._emitters, self._tick
        self._first_emitters = grown(self._first_emitters, len(table), NONE)
        self._instances.reserve(len(table))
        changed = table.changed_at[: len(table)] > since
        before = emitters.rows
        renumbered = rearranged and emitters.arrange(self._point_rows)
        if renumbered:
            self._first_emitters[before] = NONE
            self._first_emitters[emitters.rows] = emitters.first_emitters
            changed[before[before < len(table)]] = changed[emitters.rows] = True
        emitters.update(since, changed_materials, rebuild=renumbered or exact or since < 0)
        changed &= table.content[: len(table)] >= 0
        rows = np.flatnonzero(changed)
        columns = (table.world, table.content, table.material, table.color, self._first_emitters)
        shapes = (self._index.trees.shapes, self._meshes.of_content, self._index.origin)
        spread(_write_instances, 0, len(rows), rows, self._instances.data, *columns, *shapes)
        self._instances.touch_where(changed)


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
    origin: np.ndarray,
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
        record["first_face"], record["first_vertex"] = meshes[shape, 0], meshes[shape, 1]
        record["mesh_flags"] = meshes[shape, 2] | (_MIRRORED if volume < 0 else 0)
