"""Whole pictures, without a window."""

import weakref
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.content.checked import refuse_arguments
from engine.content.colors import Color
from engine.content.params import Bounces, bounce_limit, count
from engine.core.interrupts import ctrl_c_put_off
from engine.core.types import Size
from engine.renderer.camera import Layer, camera_uniforms, panorama_uniforms, pose_of
from engine.renderer.composite import Composite, Report
from engine.renderer.cutout import Cutout
from engine.renderer.developing import Developer
from engine.renderer.driver import FrameDriver
from engine.renderer.gpu_scene.scene import GpuScene
from engine.renderer.history import SceneState
from engine.renderer.outputs import COLOR, OUTPUTS, Arrays, checked_outputs
from engine.renderer.passes.readback import survey_of
from engine.renderer.plan import Display, Look, Mode, Transport
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.runtime.context import ContextOwner
from engine.renderer.runtime.frame import Frame, budget_for
from engine.renderer.settings import MAX_SAMPLES, Settings
from engine.renderer.still import Still, Tile, TileWork
from engine.renderer.strategy import Strategy
from engine.renderer.tiles import copy_tile, empty_planes
from engine.scene.cameras.camera import Camera
from engine.scene.cameras.ground import ground_of
from engine.scene.cameras.shutter import Play, moments_of, player_of
from engine.scene.scene import Scene
from engine.scene.view import view_of

MAX_SIDE = 16384
MOST_PILOTS = 5


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a render. `picture` is what there is so far, as the render would have returned it."""

    def __init__(self, picture: Any) -> None:
        super().__init__()
        self.picture = picture


class Shot(NamedTuple):
    """What is asked of one picture."""

    camera: Camera
    settings: Settings
    size: Size
    spp: int
    outputs: list[str]
    is_panorama: bool
    look: Look | None  # None gives linear light


def _checked(name: str, value: Any, most: int) -> int:
    try:
        return count(value, 1, most).default
    except TypeError, ValueError:
        raise ValueError(f"{name} must be a whole number from 1 to {most:,}, got {value!r}") from None


class OfflineRenderer(ContextOwner):
    """Keeps a device from one picture to the next, and the last scene's buffers while that lives."""

    def __init__(
        self, device: str | int | None = None, validate: bool = False, tracing: str = "auto"
    ) -> None:
        super().__init__(device, validate, tracing)
        self.driver = FrameDriver(self.context)
        # With frames of its own, neither has to record its commands anew for the next picture.
        self._pilot_driver = FrameDriver(self.context)
        self.trace_ms = 0.0  # the device's own time for the last picture
        self._planner: Any = None
        self._learned: tuple[object, Strategy] | None = None  # of the last view

    def render(
        self,
        scene: Scene,
        size: Size = (1280, 720),
        spp: int = 64,
        *,
        outputs: str | Iterable[str] | None = None,
        camera: Camera | None = None,
        bounces: Bounces = None,
        seed: int = 0,
        view: str = "path",
        roulette: bool = True,
        display: bool = False,
        denoise: bool = False,
        raster: bool | str | RasterSettings = False,
        light: str = "all",
        only_bounce: int | None = None,
        transparent: bool = False,
        background: Color | None = None,
        panorama: bool = False,
        progress: Report | None = None,
        play: Play | bool = True,
        **unknown: Any,
    ) -> Any:
        """Linear float32 (height, width, 3), or with `display` sRGB bytes. With `outputs`, a dict.

        `play` moves the scene on while the shutter is open. True is `scene.advance`, and False blurs nothing.
        """
        refuse_arguments("render", unknown, self.render)
        if np.shape(size) != (2,):
            raise ValueError(f"size must be (width, height), got {size!r}")
        width, height = (_checked("each side of size", side, MAX_SIDE) for side in size)
        spp, names = (
            _checked("spp", spp, MAX_SAMPLES),
            [COLOR] if outputs is None else checked_outputs(outputs),
        )
        if not isinstance(scene, Scene):
            raise TypeError(f"expected a Scene, got {scene!r}")
        if not isinstance(camera := scene.camera if camera is None else camera, Camera):
            raise TypeError(f"camera: expected a Camera, got {camera!r}")
        if outputs is not None and (raster or view == "cost"):
            raise ValueError(f"outputs cannot be combined with {'raster' if raster else 'the cost view'}")
        cutout = Cutout.of(transparent, background)
        if raster and (cutout or panorama):
            raise ValueError("a raster picture cannot be transparent, have a background or be a panorama")
        if cutout and view != "path":
            raise ValueError(f"the {view} view cannot be transparent or have a background")
        if not scene.started:
            scene.advance(0)
        settings = Settings(
            view=view, seed=seed, roulette=roulette, denoise=denoise, light=light, only_bounce=only_bounce
        )
        settings.bounces = bounce_limit(bounces, scene.bounces)
        with view_of(scene).lock:
            gpu_scene = self._make_current(scene)
            if raster:
                return self._rasterize(scene, camera, (width, height), raster, view, display)
            look = Look.of(scene, settings) if display else None
            shot = Shot(camera, settings, (width, height), spp, names, bool(panorama), look)
            player = (player_of(scene, shot.size) if play is True else play) if camera.shutter else None
            self.trace_ms = 0.0
            if cutout or player:
                arrays, is_interrupted = self._composite(scene, shot, cutout, player or None, progress)
            else:
                still = self._still(shot, gpu_scene)
                arrays, is_interrupted = self._render_tiles(gpu_scene, still, look, progress)
            if COLOR in arrays and view_of(scene).lines.update():
                self._draw_lines(scene, camera, arrays[COLOR], bool(panorama))
        result = arrays[COLOR] if outputs is None else arrays
        if is_interrupted:
            raise Interrupted(result) from is_interrupted
        return result

    def _make_current(self, scene: Scene) -> GpuScene:
        self.context.keep_only(scene)
        self.context.tidy()
        self.driver.targets.free_unused()
        self._pilot_driver.targets.free_unused()
        gpu_scene = self.context.scene(scene)
        gpu_scene.update(scene, exact=True)
        return gpu_scene

    def _rasterize(
        self,
        scene: Scene,
        camera: Camera,
        size: Size,
        raster: bool | str | RasterSettings,
        view: str,
        display: bool,
    ) -> np.ndarray:
        from engine.renderer.raster.planner import RasterPlanner
        from engine.renderer.raster.still import raster_settings, rasterize

        self._planner = self._planner or RasterPlanner(self.context)
        return rasterize(
            self.driver, self._planner, scene, camera, size, raster_settings(raster, view), display
        )

    def _draw_lines(self, scene: Scene, camera: Camera, picture: np.ndarray, is_panorama: bool) -> None:
        from engine.renderer.raster.planner import RasterPlanner
        from engine.renderer.raster.still import can_draw_lines, draw_lines_over

        if can_draw_lines(self.context.device, is_panorama):
            self._planner = self._planner or RasterPlanner(self.context)
            self.context.scene(scene).update(scene, repeatable=True)  # an open shutter has moved it on
            draw_lines_over(picture, self.driver, self._planner, scene, camera)

    def _composite(
        self, scene: Scene, shot: Shot, cutout: Cutout | None, play: Play | None, progress: Report | None
    ) -> tuple[Arrays, KeyboardInterrupt | None]:
        gpu_scene, ground = self.context.scene(scene), ground_of(scene) if cutout else None
        # A shadow's alpha needs light too.
        whole = self._still(shot._replace(outputs=[COLOR, *shot.outputs]) if ground else shot, gpu_scene)
        with ctrl_c_put_off():
            self._learn(gpu_scene, whole)
        strategy = whole.strategy

        def move_on(seconds: float) -> None:
            assert play
            play(seconds)
            gpu_scene.update(scene, repeatable=True)
            if strategy.sends_photons:
                strategy.look_at(gpu_scene.lighting(_uniforms(shot, gpu_scene)))
                self._learned = None

        def shoot(names: list[str], layer: Layer, samples: range, report: Report) -> Any:
            still = self._still(shot._replace(outputs=names, spp=len(samples)), gpu_scene, strategy)
            still.camera |= {"layer": layer, "samples_before": samples.start}
            if ground and gpu_scene.view.holds(ground):
                still.camera["ground_instance"] = gpu_scene.view.rows_of(ground)
            return self._render_tiles(
                gpu_scene, replace(still, seed=(still.seed + samples.start) % 2**32), None, report
            )

        composite = Composite(shot.outputs, cutout, bool(ground and ground.visible), bool(shot.look))
        moments = moments_of(shot.camera.shutter if play else 0, shot.spp, shot.settings.denoise)
        interrupt = composite.expose(moments, move_on, shoot, progress or (lambda _: None))
        with ctrl_c_put_off():
            developer = Developer(self.driver, gpu_scene, whole, shot.look) if shot.look else None
            return composite.finish(developer), interrupt

    def _still(self, shot: Shot, gpu_scene: GpuScene, strategy: Strategy | None = None) -> Still:
        tables, settings, camera = gpu_scene.tables, shot.settings, _uniforms(shot, gpu_scene)
        transport = Transport.of(settings, tables.scatters and COLOR in shot.outputs)
        mode = Mode(
            denoises=settings.denoise and transport.is_noisy(gpu_scene.needs.features),
            counts_steps=settings.view == "cost",
            has_aovs=shot.outputs != [COLOR],
        )
        if not strategy:
            view = (pose_of(shot.camera), shot.is_panorama, shot.size, shot.spp)
            basis = (weakref.ref(gpu_scene), tables.revision, view, transport, mode.denoises)
            if not self._learned or self._learned[0] != basis or not self._learned[1].is_settled:
                self._learned = (basis, Strategy(transport.limit))
                self._learned[1].look_at(gpu_scene.lighting(camera))
            strategy = self._learned[1]
        state = SceneState(tables.revision, tables.powers, gpu_scene.view.tlas.origin)
        sampling = (
            transport,
            settings.seed,
            state,
            shot.outputs,
            strategy,
            self.context.profile.most_photons,
        )
        return Still(shot.size, shot.spp, camera, mode, *sampling)

    def _learn(self, scene: GpuScene, still: Still) -> None:
        """Runs pilots until the strategy has settled. Then the picture's pipelines are ready."""
        self._pilot_driver.rewind()
        for _ in range(0 if still.strategy.is_settled or not still.may_learn else MOST_PILOTS):
            plan = still.pilot()
            self._pilot_driver.is_ready(scene, plan.mode)
            survey = survey_of(frame := self._pilot_driver.submit(scene, plan))
            self._count_time(frame)
            assert survey and plan.trace
            if not still.strategy.learn(survey, plan.trace):
                break
        still.strategy.settle()
        self.driver.is_ready(scene, still.mode_now)

    def _count_time(self, frame: Frame) -> None:
        spent = frame.milliseconds
        self.trace_ms += spent.get("trace", 0) + spent.get("photons", 0) if spent else frame.wall_milliseconds

    def _render_tiles(
        self, scene: GpuScene, still: Still, look: Look | None, progress: Report | None
    ) -> tuple[Arrays, KeyboardInterrupt | None]:
        planes, interrupt = empty_planes(still, look is not None), None
        display = Display(look) if look else None
        try:
            # Half-recorded commands could not give the picture so far, so Ctrl-C is heard between submits.
            with ctrl_c_put_off() as hear_ctrl_c:
                self._learn(scene, still)
                if (
                    display
                    and display.look.exposure is None
                    and len(still.tiles) > 1
                    and COLOR in still.outputs
                ):
                    small = still.for_metering()
                    self._render_tile(
                        scene, small, small.tiles[0], display, empty_planes(small, True), lambda _: None
                    )
                    display = Display(display.look, adaptation=0)
                for number, tile in enumerate(still.tiles):

                    def report(share: float, number: int = number) -> None:
                        hear_ctrl_c()
                        if progress:
                            progress((number + share) / len(still.tiles))

                    self._render_tile(scene, still, tile, display, planes, report)
        except KeyboardInterrupt as heard:
            interrupt = heard
        return {
            name: planes[COLOR]
            if name == COLOR
            else OUTPUTS[name].convert(planes[OUTPUTS[name].plane], scene.view)
            for name in still.outputs
        }, interrupt

    def _render_tile(
        self,
        scene: GpuScene,
        still: Still,
        tile: Tile,
        display: Display | None,
        planes: Arrays,
        report: Report,
    ) -> None:
        work = TileWork(still, tile.region, budget_for(self.context, scene, still.mode.denoises).path)
        in_flight: list[tuple[Frame, float]] = []

        def finish_oldest() -> None:
            frame, share = in_flight.pop(0)
            frame.wait()
            self._count_time(frame)
            report(share)

        def read() -> None:
            if plan := work.result(display):
                copy_tile(self.driver.submit(scene, plan), tile, work.starts, planes)

        try:
            for plan, share in work.plans():
                in_flight.append((self.driver.submit(scene, plan), share))
                if len(in_flight) > 1:
                    finish_oldest()
        except KeyboardInterrupt:
            read()
            raise
        read()
        finish_oldest()


def _uniforms(shot: Shot, scene: GpuScene) -> dict[str, Any]:
    origin = scene.view.tlas.origin
    if shot.is_panorama:
        return panorama_uniforms(shot.camera, origin)
    return camera_uniforms(shot.camera, origin, shot.size)
