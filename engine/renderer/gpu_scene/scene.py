"""A scene on a device: its host tables, their copies there, and what its shaders are compiled for."""

from collections.abc import Callable
from typing import Any, NamedTuple

from engine.accel.crowding import CROWDED_STEPS
from engine.core.errors import RaywalkError
from engine.core.types import Progress
from engine.gpu.buffers import TEXEL_BYTES, TexelBuffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource
from engine.gpu.interface import Binding
from engine.gpu.pipelines import Bindable
from engine.renderer.gpu_scene.bindings import (
    INSTANCES,
    PREVIOUS_INSTANCES,
    PREVIOUS_TRIANGLES,
    TLAS,
    TRIANGLES,
)
from engine.renderer.gpu_scene.features import Features
from engine.renderer.gpu_scene.glass import Lighting
from engine.renderer.gpu_scene.material_glsl import MaterialShaders
from engine.renderer.gpu_scene.previous import PreviousTable
from engine.renderer.gpu_scene.rigs import Batch, RigTables
from engine.renderer.gpu_scene.tables import SceneTables
from engine.renderer.gpu_scene.uploads import GpuTables, Staging, Upload
from engine.scene.scene import Scene
from engine.scene.view import view_of

STACK_STEP = 16


class Needs(NamedTuple):
    """All of a scene that decides which variants of the shaders draw it."""

    features: Features = Features()
    material_shaders: MaterialShaders = ()
    stack_size: int = STACK_STEP
    is_crowded: bool = False  # some rays take tens of thousands of steps
    uses_ray_queries: bool = False
    has_poses: bool = False

    @property
    def field_shaders(self) -> MaterialShaders:
        """For kernels that find surfaces and shade none."""
        return tuple(entry for entry in self.material_shaders if entry[1] < 0)


class GpuScene:
    """It does not keep its `Scene` alive. One thread at a time may use it, holding `view.lock`."""

    def __init__(self, device: Device, scene: Scene) -> None:
        self.view, self._device = view_of(scene), device
        pixel_room = min(TexelBuffer.largest(device) * 3 // 4, max(device.adapter.memory // 2, 128 << 20))
        self.tables = SceneTables(self.view, pixel_room)
        self.needs = Needs()
        self.structures = None
        if device.uses_ray_queries:
            from engine.renderer.gpu_scene.ray_query import SceneStructures

            self.structures = SceneStructures(device, self.view, self.tables)
        self._copies = GpuTables(device, (self.structures or self.tables).tables)
        self._rigs = RigTables(self.view.tlas.trees.posed, self.tables.meshes, self.tables.tables)
        self.rig_copies = GpuTables(device, self._rigs.tables)
        self._skinned: TexelBuffer | None = None
        self._staged: list[Upload] = []
        self._previous_instances = PreviousTable(device, self.tables.instances)
        self._previous_triangles = PreviousTable(device, self.view.tlas.triangles)

    def foresee(self, scene: Scene, progress: Progress | None) -> None:
        """Guesses `needs` before the first update, so that shaders can compile while BVHs are built."""
        self._set_needs(self.tables.foresee_features(scene, progress), 2 * STACK_STEP, False)

    def update(
        self, scene: Scene, exact: bool = False, repeatable: bool = False, progress: Progress | None = None
    ) -> None:
        """Unless `exact`, a feature once used stays compiled in, so a game does not wait at each change."""
        self.tables.update(scene, exact, repeatable, progress)
        if self.structures:
            self.structures.follow()
        features, tlas, before = self.tables.features, self.view.tlas, Needs() if exact else self.needs
        self._set_needs(
            features if features == before.features else features.union(before.features),
            max(-(-tlas.depth // STACK_STEP) * STACK_STEP, before.stack_size),
            before.is_crowded or tlas.crowding.most_steps > CROWDED_STEPS,
        )

    def lighting(self, camera: dict[str, Any]) -> Lighting:
        glass = self.tables.glass
        has_glass = self.tables.features.has_transmission
        return Lighting(
            has_glass,
            self.tables.has_small_lights,
            self.tables.photon_sources,
            glass.targets,
            glass.scene_ball,
            camera,
            self.tables.volumes.any_is_cloud,
        )

    def stage_ahead(self) -> None:
        """Packs the first upload, so that the first frame need not."""
        self._staged.append(self._copies.stage())

    def upload(self, commands: Commands, staging: Staging) -> list[Resource]:
        """Records the copies of what has changed. Returns what to free once they are done."""
        self._staged.append(self._copies.stage(staging))
        spent: list[Resource] = []
        while self._staged:
            (upload := self._staged.pop(0)).record(commands)
            spent += upload.spent
        commands.timestamp("upload")
        return spent

    def due_poses(self) -> list[Batch]:
        """After `upload`: the meshes whose pose on the device is out of date. `rig_copies` must follow."""
        return [] if self.tables.is_behind else self._rigs.due()

    def room_to_skin(self, vertices: int, retire: Callable[[list[Resource]], None]) -> TexelBuffer:
        """Scratch memory, with a texel for each."""
        old, size = self._skinned, TEXEL_BYTES * max(vertices, 1)
        if not old or old.size < size:
            if size > (largest := TexelBuffer.largest(self._device)):
                raise RaywalkError(
                    f"{self._device.adapter.name} skins at most {largest // TEXEL_BYTES:,} vertices "
                    f"of one model at once, not {vertices:,}"
                )
            self._skinned = TexelBuffer(self._device, min(size * 5 // 4 & -TEXEL_BYTES, largest))
            retire([old] if old else [])
        assert self._skinned
        return self._skinned

    def note_posed(self, batches: list[Batch]) -> None:
        self._rigs.done()
        for batch in batches:
            self._previous_triangles.note_written(batch.triangles)
            if self.structures:
                self.structures.note_posed(batch.troupe, batch.chosen)

    def bindings(self) -> dict[Binding, Bindable]:
        now = self._copies.buffers
        bound: dict[Binding, Bindable] = {
            **now,
            PREVIOUS_INSTANCES: self._previous_instances.buffer or now[INSTANCES],
            PREVIOUS_TRIANGLES: self._previous_triangles.buffer or now[TRIANGLES],
        }
        if self.structures and self.structures.tlas:
            bound[TLAS] = self.structures.tlas
        return bound

    def find_motion(self, retire: Callable[[list[Resource]], None]) -> tuple[bool, bool]:
        """Whether the previous instances, and the previous triangles, differ from the present ones."""
        return (
            self._previous_instances.prepare(retire),
            self._previous_triangles.prepare(retire, lambda: self.tables.deforms),
        )

    def remember_places(self, commands: Commands) -> None:
        """After a frame has been traced."""
        self._previous_instances.catch_up(commands, self._copies.buffers[INSTANCES])
        self._previous_triangles.catch_up(commands, self._copies.buffers[TRIANGLES])

    def resources(self) -> list[Resource]:
        owners = (
            self._copies,
            self.rig_copies,
            self._previous_instances,
            self._previous_triangles,
            self.structures,
        )
        owned = [resource for owner in owners if owner for resource in owner.resources()]
        owned += [self._skinned] if self._skinned else []
        return owned + [resource for upload in self._staged for resource in upload.spent]

    def _set_needs(self, features: Features, stack_size: int, is_crowded: bool) -> None:
        shaders = tuple(self.tables.materials.shaders.items()) + self.tables.meshes.fields.shaders
        self.needs = Needs(
            features,
            shaders,
            stack_size,
            is_crowded,
            self._device.uses_ray_queries,
            bool(self.view.tlas.trees.posed.troupes),
        )
