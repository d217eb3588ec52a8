"""A scene on a device: its tables, their copies, and the kernels for its features."""

from concurrent.futures import Future

from engine.accel.blas_set import Progress
from engine.gpu.buffers import TexelBuffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource
from engine.renderer.denoising.earlier import EarlierTable
from engine.renderer.governor import Governor
from engine.renderer.interface import Features
from engine.renderer.pacing import Paces
from engine.renderer.programs import Kernels, Programs
from engine.renderer.scene_tables import SceneTables
from engine.renderer.settings import Settings
from engine.renderer.uploads import Mirror, Upload
from engine.scene.scene import Scene


class StagedScene:
    def __init__(self, device: Device, scene: Scene) -> None:
        self.scene = scene
        pixel_room = min(TexelBuffer.largest(device) * 3 // 4, max(device.adapter.memory // 2, 128 << 20))
        self.tables = SceneTables(scene, pixel_room)
        self.structures = None
        if device.uses_ray_queries:
            from engine.renderer.hardware import SceneStructures

            self.structures = SceneStructures(device, scene, self.tables)
        self.mirror = Mirror(device, (self.structures or self.tables).tables)
        self.waiting: list[Upload] = []  # staged ahead of the first frame
        self.paces = Paces(scene._index.crowding, device.adapter.kind)
        self._device = device
        self._features = self._needed = Features()
        self._earlier = {
            name: EarlierTable(device, self.tables.tables[name]) for name in ("instances", "triangles")
        }
        self._governors: dict[str, Governor] = {}

    @property
    def buffers(self) -> dict[str, TexelBuffer]:
        now = self.mirror.buffers
        return now | {f"{name}_before": table.buffer or now[name] for name, table in self._earlier.items()}

    def governor(self, way: str) -> Governor:
        if way not in self._governors:
            self._governors[way] = Governor(self._device.adapter.kind)
        return self._governors[way]

    def denoises(self, settings: Settings) -> bool:
        """Where no light scatters there is no noise."""
        return settings.denoise and self.bounces(settings) > 0

    def is_frugal(self, settings: Settings) -> bool:
        return self._device.adapter.kind == "cpu" and settings.target_fps is not None

    def kernels(
        self, programs: Programs, settings: Settings, exact: bool, denoising: bool = False
    ) -> Future[Kernels]:
        """Unless `exact`, a feature once used stays compiled in, so a game does not wait at each change."""
        if self.structures:
            self.structures.follow()
        needed = self.tables.features
        if exact or needed != self._needed:
            self._features = needed if exact else Features._make(map(max, needed, self._features))
        self._needed = needed
        return self.compile(programs, settings, denoising)

    def compile_ahead(self, programs: Programs, settings: Settings, progress: Progress | None) -> None:
        """Before the first update. A feature foreseen in vain only stays compiled in."""
        self._features = self.tables.foresee_features(progress)
        self.compile(programs, settings, self.denoises(settings))

    def compile(self, programs: Programs, settings: Settings, denoising: bool) -> Future[Kernels]:
        """For the features last seen. It changes nothing here, so a worker may while the scene is drawn."""
        features = self._features
        if settings.view == "cost":
            features = features._replace(counts_steps=True)
        if denoising:
            features = features._replace(is_guided=True, is_frugal=self.is_frugal(settings))
        return programs.kernels(features, tuple(self.tables.materials.shaders.items()))

    def bounces(self, settings: Settings) -> int:
        if settings.view != "path" or not self.tables.scatters:
            return 0
        if settings.only_bounce is not None:
            return settings.only_bounce
        return min(settings.bounces, 1) if settings.light == "direct" else settings.bounces

    def motion(self, retired: list[Resource], is_moving: bool) -> dict[str, bool]:
        """The uniforms that say which of the earlier tables differ."""
        instances, triangles = self._earlier.values()
        return {
            "has_moved": is_moving and instances.prepare(retired),
            "has_deformed": is_moving and triangles.prepare(retired, lambda: self.tables.deforms),
        }

    def remember_places(self, commands: Commands) -> None:
        for name, table in self._earlier.items():
            table.catch_up(commands, self.mirror.buffers[name])

    def give_up(self) -> list[Resource]:
        earlier = [resource for table in self._earlier.values() for resource in table.give_up()]
        earlier += self.structures.give_up() if self.structures else []
        return (
            self.mirror.give_up()
            + earlier
            + [resource for upload in self.waiting for resource in upload.spent]
        )
