"""Whole pictures, without a window."""

import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from engine.content.checked import refuse_arguments
from engine.content.params import Bounces, bounce_limit, count
from engine.core.interrupts import ctrl_c_put_off
from engine.core.kernels import spread
from engine.core.types import Size
from engine.renderer.camera import camera_uniforms, pose_of
from engine.renderer.driver import FrameDriver
from engine.renderer.gpu_scene.scene import GpuScene
from engine.renderer.history import SceneState
from engine.renderer.outputs import COLOR, OUTPUTS, PLANES, checked_outputs, plane_starts
from engine.renderer.passes.pathtrace import AOVS
from engine.renderer.passes.readback import pixels_of, survey_of
from engine.renderer.plan import Display, Look, Mode, Transport
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.runtime.context import ContextOwner
from engine.renderer.runtime.frame import Frame, budget_for
from engine.renderer.settings import MAX_SAMPLES, Settings
from engine.renderer.still import Still, Tile, TileWork
from engine.renderer.strategy import Strategy
from engine.scene.cameras.camera import Camera
from engine.scene.scene import Scene
from engine.scene.view import view_of

MAX_SIDE = 16384
MOST_PILOTS = 5
COPIED_BYTES_A_THREAD = 2 << 20

Report = Callable[[float], object]
Arrays = dict[str, np.ndarray]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a render. `picture` is what there is so far, as the render would have returned it."""

    def __init__(self, picture: Any) -> None:
        super().__init__()
        self.picture = picture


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
        progress: Report | None = None,
        **unknown: Any,
    ) -> Any:
        """Linear float32 (height, width, 3), or with `display` sRGB bytes. With `outputs`, a dict."""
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
            still = self._still(camera, gpu_scene, settings, (width, height), spp, names)
            look = Look.of(scene, settings) if display else None
            planes, is_interrupted = self._render_tiles(gpu_scene, still, look, progress)
            arrays = {
                name: planes[COLOR]
                if name == COLOR
                else OUTPUTS[name].convert(planes[OUTPUTS[name].plane], gpu_scene.view)
                for name in names
            }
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

    def _still(
        self, eye: Camera, gpu_scene: GpuScene, settings: Settings, size: Size, spp: int, outputs: list[str]
    ) -> Still:
        tables, origin = gpu_scene.tables, gpu_scene.view.tlas.origin
        transport = Transport.of(settings, tables.scatters and COLOR in outputs)
        mode = Mode(
            denoises=settings.denoise and transport.is_noisy(gpu_scene.needs.features),
            counts_steps=settings.view == "cost",
            has_aovs=outputs != [COLOR],
        )
        camera, state = (
            camera_uniforms(eye, origin, size),
            SceneState(tables.revision, tables.powers, origin),
        )
        basis = (
            weakref.ref(gpu_scene),
            tables.revision,
            pose_of(eye),
            size,
            spp,
            transport,
            mode.denoises,
        )
        if not self._learned or self._learned[0] != basis or not self._learned[1].is_settled:
            self._learned = (basis, Strategy(transport.limit))
            self._learned[1].look_at(gpu_scene.lighting(camera))
        strategy, most_photons = self._learned[1], self.context.profile.most_photons
        return Still(
            size, spp, camera, mode, transport, settings.seed, state, outputs, strategy, most_photons
        )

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
        planes, self.trace_ms = _empty_planes(still, look is not None), 0.0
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
                        scene, small, small.tiles[0], display, _empty_planes(small, True), lambda _: None
                    )
                    display = Display(display.look, adaptation=0)
                for number, tile in enumerate(still.tiles):

                    def report(share: float, number: int = number) -> None:
                        hear_ctrl_c()
                        if progress:
                            progress((number + share) / len(still.tiles))

                    self._render_tile(scene, still, tile, display, planes, report)
        except KeyboardInterrupt as interrupt:
            return planes, interrupt
        return planes, None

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
                _copy_tile(self.driver.submit(scene, plan), tile, work.starts, planes)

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


def _empty_planes(still: Still, is_bytes: bool) -> Arrays:
    shape, planes = (still.size[1], still.size[0]), {}
    if COLOR in still.outputs:
        planes[COLOR] = np.zeros((*shape, 3), np.uint8 if is_bytes else np.float32)
    for name in plane_starts(still.outputs, 0)[0]:
        planes[name] = PLANES[name].blank(still.size)
    return planes


def _copy_tile(frame: Frame, tile: Tile, starts: dict[str, int], planes: Arrays) -> None:
    (width, height), (x, y), (columns, rows) = tile.region.size, tile.corner, tile.size
    left, top = x - tile.region.corner[0], y - tile.region.corner[1]
    made = {} if (pixels := pixels_of(frame)) is None else {COLOR: pixels}
    for name, start in starts.items():
        channels, dtype = PLANES[name].channels, PLANES[name].dtype
        made[name] = (
            frame.results[AOVS]
            .view(dtype)[start : start + channels * width * height]
            .reshape(height, width, -1)
        )
    for name, values in made.items():
        source, target = (
            values[top : top + rows, left : left + columns],
            planes[name][y : y + rows, x : x + columns],
        )
        grain = COPIED_BYTES_A_THREAD // target[0].nbytes + 1
        spread(_copy_rows, 0, rows, source, target.reshape(rows, columns, -1), grain=grain)


def _copy_rows(low: int, high: int, source: np.ndarray, target: np.ndarray) -> None:
    if source.shape == target.shape:
        target[low:high] = source[low:high]
    else:  # numpy takes three bytes of every four many times faster a channel at a time
        for channel in range(target.shape[2]):
            target[low:high, :, channel] = source[low:high, :, channel]
