"""A scene on a device: its tables, their copies, and the kernels for its features."""

from concurrent.futures import Future

from engine.gpu.buffers import TexelBuffer
from engine.gpu.device import Device, Resource
from engine.renderer.interface import Features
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
        self.mirror = Mirror(device, self.tables.tables)
        self.waiting: list[Upload] = []  # staged ahead of the first frame
        self._features = Features()

    def kernels(self, programs: Programs, settings: Settings, exact: bool) -> Future[Kernels]:
        """Unless `exact`, a feature once used stays compiled in, so that a game does not wait at each change."""
        features = self.tables.features
        if not exact:
            features = Features(*map(max, features, self._features))
        self._features = features
        counted = features._replace(counts_steps=True) if settings.view == "cost" else features
        return programs.kernels(counted, tuple(self.tables.materials.shaders.items()))

    def bounces(self, settings: Settings) -> int:
        return settings.bounces if settings.view == "path" and self.tables.scatters else 0

    def give_up(self) -> list[Resource]:
        return self.mirror.give_up() + [resource for upload in self.waiting for resource in upload.spent]
