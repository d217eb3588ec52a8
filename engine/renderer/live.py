"""Frame after frame of a changing scene."""

import concurrent.futures
import functools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.accel.blas_set import Progress
from engine.core.errors import RaywalkError
from engine.gpu.buffers import MappedBuffer, checked_size
from engine.renderer.base import DeviceOwner
from engine.renderer.denoising.history import History
from engine.renderer.frame_uniforms import camera_uniforms, look_uniforms
from engine.renderer.governor import Size
from engine.renderer.programs import Kernels, Programs
from engine.renderer.schedules import Schedule, Step
from engine.renderer.settings import Settings
from engine.renderer.stage import StagedScene
from engine.renderer.tracer import FrameSlot
from engine.scene.scene import Scene

if TYPE_CHECKING:
    from engine.renderer.raster.overlay import Overlay

ADAPTATION_SECONDS = 0.4
COMPILE_PATIENCE_SECONDS = 0.02
SHOWING_PASSES = ("anti-alias", "bloom", "tone map", "copy")


@dataclass
class Picture:
    """`pixels` is a view of mapped memory, valid until the next `draw`. `scale` is traced over full size."""

    pixels: np.ndarray
    samples: float
    pass_ms: dict[str, float] = field(default_factory=dict)
    scale: float = 1.0

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def trace_ms(self) -> float | None:
        return self.pass_ms.get("trace")

    @property
    def copy_ms(self) -> float | None:
        return self.pass_ms.get("copy")


@dataclass
class Flight:
    slot: FrameSlot
    readback: MappedBuffer | None
    step: Step
    paths: int
    scale: float


class LiveRenderer(DeviceOwner):
    def __init__(
        self,
        size: Size,
        settings: Settings | None = None,
        device: str | int | None = None,
        validate: bool = False,
        byte_order: str = "BGRA",
        tracing: str = "auto",
    ) -> None:
        self.settings, self.byte_order = settings or Settings(), byte_order
        super().__init__(device, validate, tracing)
        self.repeatable = False  # with no `target_fps` either, nothing in a frame depends on the clock
        self.denoising = False
        self.converged = False
        self.picture: Picture | None = None
        self.overlay: Overlay | None = None
        self._scenes: dict[Scene, StagedScene] = {}
        self._flight: Flight | None = None
        self._unshown_ms: dict[str, float] = {}  # of the slices so far of the next picture
        self._steps: Iterator[Step] = iter(())
        self._step: Step | None = None
        self._history = History()
        self._remembered: tuple[Any, ...] = ()  # what that is a history of
        self._camera: dict[str, Any] = {}
        self._marks: object = None
        self._state: tuple[Any, ...] = (None,)
        self._look: dict[str, Any] = {}
        self._restarts = 0
        self._metered_at = -math.inf
        self._old_programs: list[Programs] = []
        try:
            self.resize(size)
        except BaseException:
            self.close()
            raise

    @property
    def memory_in_use(self) -> int:
        return self.tracer.device.memory_in_use

    def resize(self, size: Size) -> None:
        self.size = checked_size(size, self.tracer.device)

    def prepare(self, scene: Scene, progress: Progress | None = None) -> None:
        """Does the slow part of a scene's first frame. Any thread may, while other scenes are drawn."""
        is_new, is_exact = scene not in self._scenes, self.settings.target_fps is None
        staged = self.staged(scene)
        if is_new and not is_exact:
            staged.compile_ahead(self.tracer.programs, self.settings, progress)
        staged.tables.update(is_exact, progress)
        kernels = self._kernels(staged)
        staged.waiting.append(staged.mirror.stage())
        if progress:
            progress("Compiling shaders", 0)
        kernels.result()

    def release(self, scene: Scene) -> None:
        if scene in self._scenes:
            self.tracer.retired += self._scenes.pop(scene).give_up()
            in_use = [tuple(other.tables.materials.shaders.items()) for other in list(self._scenes.values())]
            self.tracer.retired += self.tracer.programs.forget(in_use)
            if self._state[0] is scene:
                self._state, self._remembered = (None,), ()
                self._steps, self._step = iter(()), None

    def reload_shaders(self, shown: Scene | None) -> None:
        """Reads the shader files again, and tries them on a scene. After a mistake the old ones stay."""
        programs = Programs(self.tracer.layout, self.tracer.programs.refills)
        try:
            if shown is not None and (staged := self._scenes.get(shown)):
                staged.compile(programs, self.settings, staged.denoises(self.settings)).result()
        except RaywalkError:
            self._old_programs.append(programs)
            raise
        old, self.tracer.programs = self.tracer.programs, programs
        self._old_programs.append(old)

    def draw(self, scene: Scene) -> Picture | None:
        """Submits a frame, and returns the newest finished one that has not been returned yet."""
        while self._old_programs:
            self.tracer.retired += self._old_programs.pop().retire()
        settings, staged = self.settings, self.staged(scene)
        staged.tables.update(exact=False, repeatable=self.repeatable)
        compiling = self._kernels(staged)
        may_wait = not (settings.target_fps and self.picture) or compiling.done()
        if not may_wait and not concurrent.futures.wait([compiling], COMPILE_PATIENCE_SECONDS).done:
            self.converged = False
            return self._land()  # the window stays alive on its last picture

        kernels, camera, look = compiling.result(), scene.camera, look_uniforms(scene, settings)
        pose = (camera.version, camera.position.tobytes(), camera.rotation.tobytes())
        state = (
            scene,
            staged.tables.revision,
            pose,
            settings,
            settings.version,
            self.size,
            kernels,  # new after a shader is saved, or ray-tracing hardware is given up
        )
        continues = scene is self._state[0] and look == self._look
        if state != self._state:
            self._state = (None,)
            self._restart(staged, kernels)
        marks = self.overlay and self.overlay.state(scene)
        step, looks_same = next(self._steps, None), look == self._look and marks == self._marks
        if step is None and self.tracer.retired:  # only a frame frees them
            looks_same = False
        self.converged = step is None and looks_same and not self._flight
        if step is None and looks_same:
            return self._land()

        if step is None:
            assert self._step
            step = replace(self._step, record=lambda _: 0, pixels=0)
        self._state = (None,)  # should this frame fail, the next starts over
        flight = self._submit(staged, kernels, step, look, marks, continues, not looks_same)
        self._state, self._step, self._look, self._marks = state, step, look, marks
        picture = self._land()
        self._flight = flight
        # When a frame is slow, showing it at once matters more than overlap.
        target = settings.target_fps
        is_slow = target and step.governor.milliseconds_for(flight.paths, step.pixels) > 1000 / target
        return (self._land() or picture) if is_slow or not flight.readback else picture

    def radiance(self) -> np.ndarray:
        """The newest denoised frame before exposure and bloom: linear float32 (height, width, 3)."""
        self._land()
        assert self._step and self.denoising, "nothing has been denoised"
        slot = self.tracer.begin(self.staged(self._state[0]), self._step.shown)
        return self.tracer.read_linear(slot, self._step.shown["shown_size"], develops=True)[..., :3].copy()

    def finish(self) -> Picture:
        """Waits for the newest frame."""
        self._land()
        assert self.picture, "nothing has been drawn"
        return self.picture

    def close(self) -> None:
        self.picture = self._flight = None
        for programs in self._old_programs:
            programs.retire()
        super().close()

    def staged(self, scene: Scene) -> StagedScene:
        if scene not in self._scenes:
            self._scenes[scene] = StagedScene(self.tracer.device, scene)
        return self._scenes[scene]

    def _kernels(self, staged: StagedScene) -> concurrent.futures.Future[Kernels]:
        denoising = staged.denoises(self.settings)
        return staged.kernels(self.tracer.programs, self.settings, exact=False, denoising=denoising)

    def _plain_kernels(self, staged: StagedScene) -> Kernels | None:
        compiling = staged.kernels(self.tracer.programs, self.settings, exact=False)
        return (
            compiling.result()
            if compiling.done() or self.repeatable or not self.settings.target_fps
            else None
        )

    def _restart(self, staged: StagedScene, kernels: Kernels) -> None:
        tracer, scene, settings, (width, height) = self.tracer, staged.scene, self.settings, self.size
        self._camera = camera_uniforms(scene.camera, scene._index.origin, width / height)
        self.denoising = kernels.filters is not None
        tracer.fit(self.size, max(width * height, 1 << 20), self.denoising)
        plain = functools.partial(self._plain_kernels, staged)
        schedule = Schedule(tracer, staged, settings, self.size, self._camera, plain)
        if kernels.filters:
            light = (settings.light, settings.only_bounce, settings.bounces)
            remembered = (scene, kernels.filters.features, light)
            if tracer.fit_layers(kernels.filters.features) or remembered != self._remembered:
                self._history, self._remembered = History(), remembered
            self._steps = schedule.denoised(kernels, self._history)
        else:
            # With no light to scatter, the same samples in each frame keep edges from sparkling.
            self._steps = schedule.undenoised(kernels, (settings.seed + 0x9E3779B9 * self._restarts) % 2**32)
            self._restarts, self._remembered = self._restarts + (staged.bounces(settings) > 0), ()

    def _submit(
        self,
        staged: StagedScene,
        kernels: Kernels,
        step: Step,
        look: dict[str, Any],
        marks: object,
        continues: bool,
        must_show: bool,
    ) -> Flight:
        slot = self.tracer.begin(staged, self._camera | look | step.uniforms)
        paths, readback = step.record(slot.commands), None
        if step.is_news or must_show:
            # Without a target, frames must not depend on the clock.
            now = time.monotonic() if self.settings.target_fps else staged.scene.time
            waited = now - self._metered_at if now > self._metered_at else 1 / 60
            adaptation = -math.expm1(-waited / ADAPTATION_SECONDS) if continues else 1
            slot.write(step.shown | {"adaptation": adaptation, "swap_red_blue": self.byte_order == "BGRA"})
            decorate = functools.partial(self.overlay.record, staged) if marks and self.overlay else None
            size, glows = step.shown["shown_size"], self.denoising and look["tone_map"]
            readback = self.tracer.present(slot, kernels, size, look["metering"], decorate, glows)
            self._metered_at = now
        slot.commands.submit()
        return Flight(slot, readback, step, paths, step.uniforms["size"][1] / self.size[1])

    def _land(self) -> Picture | None:
        flight, self._flight = self._flight, None
        if flight is None:
            return None
        flight.slot.wait()
        self._learn_costs(flight)
        spent, self._unshown_ms = self._unshown_ms, {}
        for name, milliseconds in flight.slot.commands.milliseconds.items():
            spent[name] = spent.get(name, 0) + milliseconds
        if flight.readback is None:
            self._unshown_ms = spent
            return None
        flight.readback.invalidate()
        width, height = flight.step.shown["shown_size"]
        pixels = flight.readback.array[: 4 * width * height].reshape(height, width, 4)
        self.picture = Picture(pixels, flight.step.samples, spent, flight.scale)
        return self.picture

    def _learn_costs(self, flight: Flight) -> None:
        commands, step = flight.slot.commands, flight.step
        spent = commands.milliseconds
        tracing = spent.get("trace", commands.wall_milliseconds) + spent.get("gather", 0)
        step.governor.path.note(flight.paths, tracing)
        if step.pixels and spent:
            is_enlarged = step.shown["shown_size"] == self.size and self.denoising
            fixed = sum(spent.get(name, 0) for name in SHOWING_PASSES) if is_enlarged else 0
            step.governor.frame.note(1, fixed)
            step.governor.traced_pixel.note(
                step.pixels, sum(spent.values()) - spent["upload"] - tracing - fixed
            )
