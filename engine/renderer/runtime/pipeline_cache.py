"""Every pipeline of a device, compiled in the background when it is first wanted."""

import concurrent.futures
import threading
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from typing import Any

from engine.core import jobs
from engine.core.errors import RaywalkError
from engine.gpu import spirv
from engine.gpu.device import Device, Resource
from engine.gpu.graphics import ALL_STAGES, GraphicsPipeline, RenderPass
from engine.gpu.interface import Interface
from engine.gpu.pipelines import COMPUTE, Layout, Pipeline
from engine.renderer.gpu_scene.bindings import TLAS
from engine.renderer.gpu_scene.material_glsl import MaterialShaders
from engine.renderer.runtime import shaders
from engine.renderer.runtime.shaders import Shader, Variant

KEPT_MATERIAL_SHADERS = 4  # sets of them, so that going back to a recent one is instant


class PipelineCache:
    """Any thread may use it. `revision` rises when the shader files have been read again."""

    def __init__(self, device: Device) -> None:
        self.revision = 0
        self._device, self._lock = device, threading.Lock()
        self._sources = spirv.read_sources(shaders.SHADERS)
        self._layouts: dict[Interface, Layout] = {}
        self._render_passes: dict[int, RenderPass] = {}
        self._jobs: dict[Variant, Future[Any]] = {}
        self._outdated: list[Future[Any]] = []
        self._recent_materials: dict[MaterialShaders, None] = {}
        self._reloaded: tuple[dict[str, str], dict[Variant, Future[Any]]] | None = None

    def job(self, variant: Variant) -> Future[Any]:
        if (job := self._jobs.get(variant)) is None:
            with self._lock:
                if (job := self._jobs.get(variant)) is None:
                    job = self._jobs[variant] = self._start(variant, self._sources)
                    if variant.materials:
                        self._recent_materials[variant.materials] = None
        return job

    def pipeline(self, variant: Variant) -> Any:
        """Waits for it, if need be."""
        return self.job(variant).result()

    def are_ready(self, variants: Iterable[Variant], patience: float | None = None) -> bool:
        """Waits so many seconds, or for as long as it takes. Raises for a mistake in a shader."""
        wanted = [self.job(variant) for variant in variants]
        running = [job for job in wanted if not job.done()]
        if running and concurrent.futures.wait(running, patience).not_done:
            return False
        for job in wanted:
            job.result()
        return True

    def layout(self, interface: Interface, draws: bool = False) -> Layout:
        with self._lock:
            if interface not in self._layouts:
                self._layouts[interface] = Layout(self._device, interface, ALL_STAGES if draws else COMPUTE)
            return self._layouts[interface]

    def render_pass(self, samples: int) -> RenderPass:
        with self._lock:
            if samples not in self._render_passes:
                self._render_passes[samples] = RenderPass(self._device, samples)
            return self._render_passes[samples]

    def reload(self, trials: Iterable[Variant]) -> None:
        """Reads the shader files again. They are used from the next `tidy`, if all `trials` compile."""
        sources = spirv.read_sources(shaders.SHADERS)
        tried = {variant: self._start(variant, sources) for variant in set(trials)}
        errors = [error for job in tried.values() if (error := job.exception())]
        with self._lock:
            if errors:
                self._outdated += tried.values()
                raise errors[0]
            self._outdated += self._reloaded[1].values() if self._reloaded else []
            self._reloaded = (sources, tried)

    def tidy(
        self, materials_in_use: Callable[[], Collection[MaterialShaders]], is_thorough: bool
    ) -> list[Resource]:
        """Between frames. Returns pipelines that are no longer wanted, for the caller to free."""
        kept = 0 if is_thorough else KEPT_MATERIAL_SHADERS
        if not self._reloaded and not self._outdated and len(self._recent_materials) <= kept:
            return []
        with self._lock:
            if self._reloaded:
                self._outdated += self._jobs.values()
                (self._sources, self._jobs), self._reloaded = self._reloaded, None
                self.revision += 1
            self._forget_materials(materials_in_use(), kept)
            done = [job for job in self._outdated if job.done()]
            self._outdated = [job for job in self._outdated if job not in done]
        return [job.result() for job in done if not job.cancelled() and not job.exception()]

    def stop(self) -> list[Future[Any]]:
        """Cancels what has not begun. Returns the jobs that are still using the device."""
        return [job for job in (*self._jobs.values(), *self._outdated) if not job.cancel() and not job.done()]

    def _forget_materials(self, in_use: Collection[MaterialShaders], kept: int) -> None:
        """Each save of a material's GLSL makes new pipelines, so old ones must go."""
        unused = [materials for materials in self._recent_materials if materials not in in_use]
        for old in unused[: max(len(self._recent_materials) - kept, 0)]:
            del self._recent_materials[old]
            self._outdated += [
                self._jobs.pop(variant) for variant in list(self._jobs) if variant.materials == old
            ]

    def _start(self, variant: Variant, sources: dict[str, str]) -> Future[Any]:
        return jobs.submit(jobs.Lane.PIPELINES, self._compile, variant, sources)

    def _compile(self, variant: Variant, sources: dict[str, str]) -> Resource:
        def code(shader: Shader) -> bytes:
            return spirv.load(shader.file, shader.source(sources, variant.materials), shader.shipped)

        shader, drawing = variant.shader, variant.rasterization
        layout, first = self.layout(shader.interface, draws=bool(drawing)), code(shader)
        if drawing:
            stages, render_pass = (first, code(drawing.fragment)), self.render_pass(drawing.samples)
            return GraphicsPipeline(
                layout, render_pass, stages, variant.constants, drawing.cull, drawing.near_is_greater
            )
        try:
            return Pipeline(layout, first, variant.constants)
        except RaywalkError as error:
            if TLAS in shader.interface.bindings:
                self._device.fall_back(error)
            raise
