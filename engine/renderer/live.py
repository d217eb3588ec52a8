"""Frame after frame of a changing scene."""

import functools
import math
import time
import weakref
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.core.errors import OutOfDeviceMemory
from engine.core.types import Progress, Size
from engine.gpu.buffers import checked_size
from engine.renderer.camera import camera_uniforms, pose_of
from engine.renderer.driver import COMPILE_PATIENCE_SECONDS, FrameDriver
from engine.renderer.gpu_scene.scene import GpuScene, Needs
from engine.renderer.history import History, SceneState
from engine.renderer.passes import pathtrace, svgf
from engine.renderer.passes.readback import pixels_of, survey_of
from engine.renderer.passes.signals import pixel_bytes, signal_constants
from engine.renderer.passes.wavefront import QUEUES
from engine.renderer.pictures import Picture, PictureQueue
from engine.renderer.plan import Display, Look, Mode, Plan, Transport
from engine.renderer.raster.overlay import MarkOverlay
from engine.renderer.refinement import Goal, Refinement, Step
from engine.renderer.runtime.context import ContextOwner, RenderContext
from engine.renderer.runtime.frame import Frame, budget_for
from engine.renderer.settings import Settings
from engine.renderer.strategy import Strategy
from engine.scene.cameras.camera import Camera
from engine.scene.scene import Scene
from engine.scene.view import view_of

ADAPTATION_SECONDS = 0.4
LEARNING_RATE = 0.15

Strategies = weakref.WeakKeyDictionary[GpuScene, Strategy]


class Sight(NamedTuple):
    """All that decides a frame's light. When it differs, refinement starts again."""

    scene: GpuScene
    revision: int
    pose: object
    settings: tuple[Settings, int]
    size: Size
    needs: Needs
    mode: Mode
    shaders: int


class LiveRenderer(ContextOwner):
    def __init__(
        self,
        size: Size,
        settings: Settings | None = None,
        device: str | int | None = None,
        validate: bool = False,
        byte_order: str = "BGRA",
        tracing: str = "auto",
        *,
        shared: RenderContext | None = None,
        side_view: int = 0,
    ) -> None:
        """Another camera's renderer has the main one's context as `shared`, and a number: see `Plan`."""
        self.side_view = side_view
        self.time_share = 1.0  # of each frame, where several cameras are drawn
        self.settings, self.byte_order = settings or Settings(), byte_order
        super().__init__(device, validate, tracing, shared)
        self.repeatable = False  # with no `target_fps` either, nothing in a frame depends on the clock
        self.denoising = self.converged = False
        self.overlay = MarkOverlay(self.context)
        self.driver = FrameDriver(self.context)
        self.probe_driver = FrameDriver(self.context)  # for questions, which must not disturb the picture
        self._strategies: Strategies = weakref.WeakKeyDictionary()
        self._pictures = PictureQueue(self.context, functools.partial(_learn, self._strategies))
        self._refining: tuple[Sight, Refinement] | None = None
        self._history: tuple[object, History] | None = None  # and what it is a history of
        self._step: Step | None = None
        self._shown: tuple[Look | None, object] = (None, ())  # and the marks
        self._restarts = self._path_length = 0
        self._metered_at = -math.inf
        try:
            self.resize(size)
        except BaseException:
            self.close()
            raise

    @property
    def picture(self) -> Picture | None:
        return self._pictures.newest

    @property
    def path_length(self) -> int:
        """The most bounces of the newest paths."""
        return self._path_length

    @property
    def memory_in_use(self) -> int:
        return self.context.device.memory_in_use

    def resize(self, size: Size) -> None:
        self.size = self._room = checked_size(size, self.context.device)

    def prepare(self, scene: Scene, progress: Progress | None = None) -> None:
        """Does the slow part of a scene's first frame. Any thread may, while other scenes are drawn."""
        with view_of(scene).lock:
            gpu_scene, is_exact = self.context.scene(scene), self.settings.target_fps is None
            if not gpu_scene.tables.revision and not is_exact:
                gpu_scene.foresee(scene, progress)
                self.driver.is_ready(gpu_scene, self._mode(gpu_scene), patience=0)
            gpu_scene.update(scene, is_exact, progress=progress)
            self.driver.is_ready(gpu_scene, self._mode(gpu_scene), patience=0)
            gpu_scene.stage_ahead()
        if progress:
            progress("Compiling shaders", 0)
        self.driver.is_ready(gpu_scene, self._mode(gpu_scene))

    def release(self, scene: Scene) -> None:
        if self._refining and self._refining[0].scene.view.table is view_of(scene).table:
            self._refining = self._history = self._step = None
        self.context.release(scene)
        self.driver.targets.memory.start_over()

    def reload_shaders(self, shown: Scene | None) -> None:
        """Reads the shader files again, and tries them on a scene. After a mistake the old ones stay."""
        gpu_scene = self.context.find(shown) if shown else None
        self.context.pipelines.reload(
            self.driver.variants(gpu_scene.needs, self._mode(gpu_scene)) if gpu_scene else ()
        )

    def draw(self, scene: Scene, camera: Camera | None = None) -> Picture | None:
        """Submits a frame, and returns the newest finished one that has not been returned yet."""
        with view_of(scene).lock:
            frame = self._submit_what_fits(scene, camera or scene.camera)
        if frame is None or self._step is None:
            return self._pictures.collect()
        picture = self._pictures.add(frame, self._step.samples)
        # When a frame is slow, showing it at once matters more than overlap.
        trace, target = frame.plan.trace, self.settings.target_fps
        paths = len(trace.pixels) * len(trace.samples) if trace else 0
        pixels = frame.plan.region.pixels if frame.plan.is_whole else 0
        is_slow = target and frame.budget.milliseconds_for(paths, pixels) > self.time_share * 1000 / target
        return (self._pictures.collect() or picture) if is_slow or not frame.plan.display else picture

    def finish(self) -> Picture:
        """Waits for the newest frame."""
        return self._pictures.finish()

    def radiance(self) -> np.ndarray:
        """The newest frame before exposure and bloom: linear float32 (height, width, 3)."""
        self._pictures.collect()
        assert self._step and self._refining, "nothing has been drawn"
        plan = Plan(self._step.plan.region, self._step.plan.room, source=self._step.source)
        try:
            frame = self.driver.submit(self._refining[0].scene, plan)
        except OutOfDeviceMemory:  # the queues hold nothing between frames
            self.driver.free_targets([QUEUES])
            frame = self.driver.submit(self._refining[0].scene, plan)
        return np.array(pixels_of(frame))

    def _submit_what_fits(self, scene: Scene, camera: Camera) -> Frame | None:
        """A device that is short of memory gets fewer pixels, unless the frames are being recorded."""
        while True:
            try:
                return self._submit_next(scene, camera)
            except OutOfDeviceMemory:
                gpu_scene = self.context.scene(scene)
                each, _ = pixel_bytes(gpu_scene.needs.features, self._mode(gpu_scene))
                if self.repeatable or not self.driver.targets.memory.give_way(self._room, each):
                    raise
                self._step = None
                self.driver.free_targets()

    def _submit_next(self, scene: Scene, camera: Camera) -> Frame | None:
        """None while pipelines compile, and when there is nothing new to show."""
        context, settings, gpu_scene = self.context, self.settings, self.context.scene(scene)
        context.tidy()
        gpu_scene.update(scene, repeatable=self.repeatable)
        mode, self.converged = self._mode(gpu_scene), False
        patience = (
            COMPILE_PATIENCE_SECONDS if settings.target_fps and self.picture and not self.repeatable else None
        )
        if not self.driver.is_ready(gpu_scene, mode, patience):
            return None

        fitting = self.driver.targets.memory.room_for(self.size, *pixel_bytes(gpu_scene.needs.features, mode))
        self._room = self.size if self.repeatable else fitting
        sight = Sight(
            gpu_scene,
            gpu_scene.tables.revision,
            pose_of(camera),
            (settings, settings.version),
            self._room,
            gpu_scene.needs,
            mode,
            context.pipelines.revision,
        )
        shown = (Look.of(scene, settings), self.overlay.state(gpu_scene.view))
        before, self._refining = self._refining, None  # should this frame fail, the next starts over
        refinement = before[1] if before and before[0] == sight else self._restart(camera, gpu_scene, mode)
        history, self._history = self._history, None
        film_is_ready = refinement.awaits_film and self.driver.is_ready(
            gpu_scene, mode.for_film, patience and 0
        )
        step = refinement.next_step(film_is_ready)
        # Only a frame frees what is retired.
        if step is None and self._step and (shown != self._shown or context.retired):
            plan = self._step.plan
            step = replace(self._step, plan=Plan(plan.region, plan.room), is_news=True)
        frame = None
        if step:
            if step.source and (step.is_news or shown != self._shown):
                continues = bool(before and before[0].scene is gpu_scene and shown[0] == self._shown[0])
                self._show(step, scene, camera, *shown, continues)
            step.plan.side_view, step.plan.shrunk = self.side_view, self._room[1] / self.size[1]
            frame = self.driver.submit(gpu_scene, step.plan)
            self._step, self._shown = step, shown
            self._path_length = step.plan.trace.transport.bounces if step.plan.trace else self._path_length
        self._refining, self._history = (sight, refinement), history
        self.converged = frame is None and not self._pictures.in_flight
        return frame

    def _mode(self, scene: GpuScene) -> Mode:
        settings = self.settings
        transport = Transport.of(settings, scene.tables.scatters)
        denoises = settings.denoise and transport.is_noisy(scene.needs.features)
        is_cast = scene.tables.casts_caustics or self._strategy(scene, transport).keeps_all
        is_low_quality = denoises and self.context.profile.is_cpu and settings.target_fps is not None
        return Mode(
            denoises,
            is_low_quality,
            counts_steps=settings.view == "cost",
            has_photons=is_cast and transport.bounces > 1,
        )

    def _strategy(self, scene: GpuScene, transport: Transport) -> Strategy:
        strategy = self._strategies.get(scene)
        if not strategy or strategy.limit != transport.limit:
            strategy = self._strategies[scene] = Strategy(transport.limit)
        return strategy

    def _restart(self, eye: Camera, gpu_scene: GpuScene, mode: Mode) -> Refinement:
        settings, tables, origin = self.settings, gpu_scene.tables, gpu_scene.view.tlas.origin
        camera = camera_uniforms(eye, origin, self._room)
        transport, seed, self.denoising = (
            Transport.of(settings, tables.scatters),
            settings.seed,
            mode.denoises,
        )
        strategy = self._strategy(gpu_scene, transport)
        if transport.bounces > 1:
            strategy.look_at(gpu_scene.lighting(camera))
        if mode.denoises:
            signals = signal_constants(gpu_scene.needs.features, mode)
            basis = (gpu_scene, signals, transport._replace(roulette=True), self._room, seed)
            if not self._history or self._history[0] != basis:
                self._history = (basis, History(seed))
        else:
            # With no light to scatter, the same samples in each frame keep edges from sparkling.
            seed = (seed + 0x9E3779B9 * self._restarts) % 2**32
            self._history, self._restarts = None, self._restarts + (transport.bounces > 0)
        goal = Goal(
            self._room,
            camera,
            mode,
            transport,
            seed,
            settings.target_fps and settings.target_fps / self.time_share,
            settings.samples,
            strategy,
            self.context.profile.most_photons,
            self.time_share,
        )
        state = SceneState(tables.revision, tables.powers, origin) if mode.denoises else None
        plain, denoised = (
            budget_for(self.context, gpu_scene, denoises, side_view=self.side_view)
            for denoises in (False, True)
        )
        return Refinement(goal, state, self._history[1] if self._history else None, plain, denoised)

    def _show(
        self, step: Step, scene: Scene, camera: Camera, look: Look, marks: object, continues: bool
    ) -> None:
        """Has a step's plan end with a picture."""
        assert step.source
        now = time.monotonic() if self.settings.target_fps else scene.time  # without a target, not the clock
        waited, self._metered_at = now - self._metered_at if now > self._metered_at else 1 / 60, now
        adaptation = -math.expm1(-waited / ADAPTATION_SECONDS) if continues else 1
        step.plan.source = step.source
        step.plan.display = Display(
            look, self.byte_order, adaptation, blooms=self.denoising and look.is_filmic
        )
        step.plan.display.shutter_frames = camera.shutter / waited
        if marks:
            step.plan.raster = self.overlay.job(
                scene, camera, step.source.size, self.size[1] / step.source.size[1]
            )


def _learn(strategies: Strategies, frame: Frame) -> None:
    _learn_costs(frame)
    scene, trace = frame.scene_key(), frame.plan.trace
    if scene and scene in strategies and trace and (survey := survey_of(frame)):
        # The lighter tier ends most paths early, so few find light however easy that is.
        strategies[scene].learn(
            survey, trace, LEARNING_RATE, judges_darkness=not frame.plan.mode.is_low_quality
        )


def _learn_costs(frame: Frame) -> None:
    """What a whole frame took beside its paths: for each traced pixel, and whatever their number."""
    plan, spent = frame.plan, frame.milliseconds
    if plan.is_whole and plan.source and spent:
        rest = sum(spent.values()) - sum(spent.get(name, 0) for name in ("upload", *pathtrace.TIMERS))
        is_enlarged = plan.source.size == plan.room and plan.source.denoised_layer >= 0
        by_pixel = sum(spent.get(name, 0) for name in ("photons", *svgf.TIMERS)) if is_enlarged else rest
        frame.budget.frame.note(1, rest - by_pixel)
        frame.budget.traced_pixel.note(plan.region.pixels, by_pixel)
