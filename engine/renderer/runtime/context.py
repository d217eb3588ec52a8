"""What all views on one device share: the device, its pipelines, and its copies of scenes."""

import concurrent.futures
import functools
import os
import weakref
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from engine.core.tables import Table
from engine.gpu.device import Device, Resource
from engine.renderer.gpu_scene.bindings import ALBEDOS
from engine.renderer.gpu_scene.material_glsl import MaterialShaders
from engine.renderer.gpu_scene.scene import GpuScene
from engine.renderer.gpu_scene.uploads import GpuTables
from engine.renderer.runtime.budget import TimeBudget
from engine.renderer.runtime.pipeline_cache import PipelineCache
from engine.renderer.runtime.profile import profile_of
from engine.renderer.runtime.shaders import SHADERS
from engine.scene.scene import Scene

ALBEDO_FILE = SHADERS / "albedos.npy"

Scenes = dict[weakref.ref[Scene], GpuScene]


class RenderContext:
    """Only the thread that draws may submit or free. It frees everything when it is closed, or dropped."""

    def __init__(self, device: str | int | None, validate: bool, tracing: str) -> None:
        self.device = Device(device, validate, tracing)
        try:
            self.profile, self.pipelines = profile_of(self.device), PipelineCache(self.device)
            albedos, stored = Table(np.float32, 4), np.load(ALBEDO_FILE)
        except BaseException:
            self.device.close()
            raise
        albedos.edit(range(len(stored)))[:] = stored
        self.constants = GpuTables(self.device, {ALBEDOS: albedos})
        self.scenes: Scenes = {}
        self.retired: list[
            Resource
        ] = []  # deferred deletion: freed after the next frame, so after all before
        self._budgets: weakref.WeakKeyDictionary[GpuScene, dict[object, TimeBudget]] = (
            weakref.WeakKeyDictionary()
        )
        self._dropped = weakref.finalize(
            self, _close_when_idle, self.device, self.pipelines, self.scenes, os.getpid()
        )
        self._dropped.atexit = False  # a worker may still be loading a scene then

    @property
    def is_closed(self) -> bool:
        return not self._dropped.alive

    def scene(self, scene: Scene) -> GpuScene:
        """Its copy here, which lasts until it is released or the scene is dropped."""
        if (found := self.find(scene)) is None:
            key = weakref.ref(scene, functools.partial(_release, self.scenes, self.retired))
            found = self.scenes[key] = GpuScene(self.device, scene)
        return found

    def find(self, scene: Scene) -> GpuScene | None:
        return self.scenes.get(weakref.ref(scene))

    def release(self, scene: Scene) -> None:
        _release(self.scenes, self.retired, weakref.ref(scene))
        self.tidy(is_thorough=True)

    def keep_only(self, scene: Scene) -> None:
        for key in [key for key in list(self.scenes) if key() is not scene]:
            _release(self.scenes, self.retired, key)

    def budget(self, scene: GpuScene, way: object) -> TimeBudget:
        budgets = self._budgets.setdefault(scene, {})
        if way not in budgets:
            budgets[way] = TimeBudget(self.profile.path_milliseconds)
        return budgets[way]

    def retire(self, resources: Iterable[Resource | None]) -> None:
        self.retired.extend(filter(None, resources))

    def tidy(self, is_thorough: bool = False) -> None:
        """Between frames: takes up shaders that were read again, and lets go of old pipelines."""
        self.retire(self.pipelines.tidy(self._materials_in_use, is_thorough))

    def _materials_in_use(self) -> list[MaterialShaders]:
        needs = [scene.needs for scene in list(self.scenes.values())]
        return [shaders for each in needs for shaders in (each.material_shaders, each.field_shaders)]

    def close(self) -> None:
        if self._dropped.detach():
            concurrent.futures.wait(self.pipelines.stop())
            self.scenes.clear()
            self.device.close()

    def lend(self, mapped: np.ndarray) -> np.ndarray:
        """A view of mapped memory that keeps the device from being dropped while it is held."""
        return np.asarray(_Loan(mapped.__array_interface__, self))


class _Loan:
    def __init__(self, interface: dict[str, Any], context: RenderContext) -> None:
        self.__array_interface__, self._context = interface, context


def _release(scenes: Scenes, retired: list[Resource], key: weakref.ref[Scene]) -> None:
    if gone := scenes.pop(key, None):
        retired += gone.resources()


def _close_when_idle(device: Device, pipelines: PipelineCache, scenes: Scenes, process: int) -> None:
    """The collector may call this on any thread, even one that is compiling, so it must not wait."""
    if os.getpid() != process:  # a forked child has the handles, but not the driver's threads
        return
    if running := pipelines.stop():
        running[0].add_done_callback(lambda _: _close_when_idle(device, pipelines, scenes, process))
    else:
        scenes.clear()
        device.close()


class ContextOwner:
    """Holds a device until it is closed, dropped, or its `with` block ends."""

    def __init__(
        self, device: str | int | None, validate: bool, tracing: str, shared: RenderContext | None = None
    ) -> None:
        self.context = shared or RenderContext(device, validate, tracing)
        self.device_name = self.context.device.adapter.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def tracing(self) -> str:
        """What walks the rays: "hardware" or "compute"."""
        return "hardware" if self.context.device.uses_ray_queries else "compute"

    def close(self) -> None:
        self.context.close()
