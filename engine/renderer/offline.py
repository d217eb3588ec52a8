"""Whole pictures, without a window."""

import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.content.checked import refuse_arguments
from engine.content.params import count
from engine.core.interrupts import ctrl_c_put_off
from engine.core.kernels import kernel, spread
from engine.renderer.base import DeviceOwner
from engine.renderer.denoising.frames import DenoisedFrame
from engine.renderer.denoising.history import History, Shot
from engine.renderer.frame_uniforms import camera_uniforms, look_uniforms
from engine.renderer.programs import Kernels
from engine.renderer.settings import MAX_SAMPLES, Settings
from engine.renderer.stage import StagedScene
from engine.renderer.tracer import FrameSlot
from engine.scene.scene import Scene

if TYPE_CHECKING:
    from engine.renderer.raster.settings import RasterSettings

MAX_SIDE = 16384
TILE = (4096, 2176)  # 4K fits in one
DENOISED_TILE = (2048, 1152)
DENOISED_MARGIN = 48  # farther than the filters reach, so tiles leave no seam
DENOISED_FRAMES = 64
METERED_PIXELS = 256 * 256
SUBMIT_MILLISECONDS = 100  # far from a driver's watchdog, and Ctrl-C is heard at once
FIRST_SUBMIT_PATHS = 1 << 14
SAMPLES_A_PASS = 64

Size = tuple[int, int]
Progress = Callable[[float], object]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a render. `picture` is what there is so far."""

    def __init__(self, picture: np.ndarray) -> None:
        super().__init__()
        self.picture = picture


def _checked(name: str, value: Any, most: int) -> int:
    try:
        return count(value, 1, most).default
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a whole number from 1 to {most:,}, got {value!r}") from None


@kernel
def _copy_colors(
    low: int, high: int, source: np.ndarray, target: np.ndarray, at: Size, to: Size, width: int
) -> None:
    for row in range(low, high):
        for column in range(width):
            for channel in range(3):
                target[to[1] + row, to[0] + column, channel] = source[at[1] + row, at[0] + column, channel]


def _report_part(progress: Progress, done: int, parts: int, share: float) -> None:
    progress((done + share) / parts)


def _passes(samples: int) -> Iterator[range]:
    """A small pass first, so that an interrupted picture is whole."""
    first = 1 if samples > SAMPLES_A_PASS else 0
    if first:
        yield range(1)
    for start in range(first, samples, SAMPLES_A_PASS):
        yield range(start, min(start + SAMPLES_A_PASS, samples))


class OfflineRenderer(DeviceOwner):
    """Keeps a device and the last scene's buffers from one picture to the next."""

    def __init__(
        self, device: str | int | None = None, validate: bool = False, tracing: str = "auto"
    ) -> None:
        super().__init__(device, validate, tracing)
        self.trace_ms = 0.0  # the device's own time for the last picture
        self._staged: StagedScene | None = None
        self._pace: tuple[object, float] = (None, 0)

    def render(
        self,
        scene: Scene,
        size: Size = (1280, 720),
        spp: int = 64,
        *,
        bounces: int | None = None,
        seed: int = 0,
        view: str = "path",
        roulette: bool = True,
        display: bool = False,
        denoise: bool = False,
        raster: "bool | str | RasterSettings" = False,
        light: str = "all",
        only_bounce: int | None = None,
        progress: Progress | None = None,
        **unknown: Any,
    ) -> np.ndarray:
        """Linear float32 (height, width, 3), or with `display` tone-mapped sRGB bytes."""
        refuse_arguments("render", unknown, self.render)
        width, height = (_checked("each side of size", side, MAX_SIDE) for side in size)
        spp = _checked("spp", spp, MAX_SAMPLES)
        if not isinstance(scene, Scene):
            raise TypeError(f"expected a Scene, got {scene!r}")
        if not scene.started:
            scene.advance(0)
        settings = Settings(
            view=view,
            seed=seed,
            roulette=roulette,
            denoise=denoise,
            light=light,
            only_bounce=only_bounce,
            target_fps=None,
        )
        settings.bounces = next(
            given for given in (bounces, scene.bounces, settings.bounces) if given is not None
        )
        staged = self._stage(scene)
        if raster:
            from engine.renderer.raster.still import rasterize

            return rasterize(self.tracer, staged, (width, height), raster, view, display)
        self._prepare(staged, settings, width / height)
        picture = np.zeros((height, width, 3), np.uint8 if display else np.float32)
        try:
            # Half-recorded commands could not give the picture so far, so Ctrl-C is heard between submits.
            with ctrl_c_put_off() as hear_ctrl_c:

                def report(share: float) -> None:
                    hear_ctrl_c()
                    if progress:
                        progress(share)

                self._render_tiles(picture, spp, display, report)
        except KeyboardInterrupt:
            raise Interrupted(picture) from None
        return picture

    def _render_tiles(self, picture: np.ndarray, spp: int, display: bool, progress: Progress) -> None:
        height, width, _ = picture.shape
        whole, filters = (width, height), self._kernels.filters
        step, margin = (DENOISED_TILE, DENOISED_MARGIN) if filters else (TILE, 0)
        corners = [(x, y) for y in range(0, height, step[1]) for x in range(0, width, step[0])]
        tile = (min(width, step[0] + 2 * margin), min(height, step[1] + 2 * margin))
        self.tracer.fit(tile, tile[0] * tile[1] * spp, guided=bool(filters))
        self.tracer.fit_layers(filters.features if filters else None)
        fill = self._denoise_tile if filters else self._trace_tile
        meters = display and self._uniforms["metering"]
        if meters and len(corners) > 1:  # tiles must share one exposure
            shrink = (METERED_PIXELS / (width * height)) ** 0.5
            small = (min(max(int(width * shrink), 1), tile[0]), min(max(int(height * shrink), 1), tile[1]))
            fill(small, (0, 0), small, 16, None)
            self._read_tile(small, display, meters)
        for number, (x, y) in enumerate(corners):
            left, top = max(x - margin, 0), max(y - margin, 0)
            size = (min(x + step[0] + margin, width) - left, min(y + step[1] + margin, height) - top)
            report = functools.partial(_report_part, progress, number, len(corners))
            is_interrupted = False
            try:
                fill(size, (left, top), whole, spp, report)
            except KeyboardInterrupt:
                if filters and self._uniforms["shown_layer"] < 0:  # nothing of this tile is filtered yet
                    raise
                is_interrupted = True
            pixels = self._read_tile(size, display, meters and len(corners) == 1)
            rows, columns = min(step[1], height - y), min(step[0], width - x)
            spread(_copy_colors, 0, rows, pixels, picture, (x - left, y - top), (x, y), columns, grain=128)
            if is_interrupted:
                raise KeyboardInterrupt

    def _stage(self, scene: Scene) -> StagedScene:
        if not self._staged or self._staged.scene is not scene:
            self.tracer.retired += self._staged.give_up() if self._staged else []
            self._staged = StagedScene(self.tracer.device, scene)
        self._staged.tables.update(exact=True)
        return self._staged

    def _prepare(self, staged: StagedScene, settings: Settings, aspect: float) -> None:
        scene, denoising = staged.scene, staged.denoises(settings)
        self._kernels: Kernels = staged.kernels(self.tracer.programs, settings, True, denoising).result()
        self._bounces, self.trace_ms = staged.bounces(settings), 0.0
        self._uniforms = camera_uniforms(scene.camera, scene._index.origin, aspect) | look_uniforms(
            scene, settings
        )
        self._uniforms |= {
            "seed": settings.seed,
            "bounces": self._bounces,
            "adaptation": 1,
            "swap_red_blue": False,
            "shown_layer": -1,
        }
        if self._pace[0] != (work := (id(self._staged), self._kernels, self._bounces)):
            self._pace = (work, FIRST_SUBMIT_PATHS)

    def _begin(self) -> FrameSlot:
        assert self._staged
        return self.tracer.begin(self._staged, self._uniforms)

    def _trace_tile(self, size: Size, corner: Size, whole: Size, spp: int, report: Progress | None) -> None:
        self._uniforms |= {"size": size, "corner": corner, "whole_size": whole, "filled_rows": size[1]}
        pixels, done = size[0] * size[1], 0
        flying: list[tuple[FrameSlot, int]] = []
        for samples in _passes(spp):
            start = 0
            while start < pixels:
                part = range(start, min(start + max(int(self._pace[1]) // len(samples), 1), pixels))
                slot = self._begin()
                if not done and not flying:
                    slot.commands.fill(self.tracer.targets["film"])
                self.tracer.trace(slot.commands, self._kernels, part, samples, self._bounces, previews=False)
                slot.commands.submit()
                flying.append((slot, len(part) * len(samples)))
                start = part.stop
                while len(flying) > (start < pixels or samples.stop < spp):
                    done += self._land(*flying.pop(0))
                    if report:
                        report(done / (pixels * spp))

    def _denoise_tile(self, size: Size, corner: Size, whole: Size, spp: int, report: Progress | None) -> None:
        """The window's denoiser, over frames of a camera that stands still."""
        assert self._staged
        history, frames = History(), min(spp, max(DENOISED_FRAMES, -(-spp // 256)))
        self._uniforms |= {
            "size": size,
            "corner": corner,
            "whole_size": whole,
            "has_moved": 0,
            "has_deformed": 0,
        }
        self._uniforms |= {"film_share": 0, "shown_layer": -1}
        shot = Shot(self._uniforms, self._staged.scene._index.origin, size, size)
        for number in range(frames):
            samples = (spp + number) // frames
            linking = history.uniforms(
                shot, self._staged.tables, samples, number, self._uniforms["seed"], False
            )
            frame = DenoisedFrame(self._kernels, self._uniforms | linking, samples)
            while not frame.is_done:
                slot = self.tracer.begin(self._staged, frame.uniforms)
                paths = frame.record(self.tracer, slot.commands, self._pace[1])
                slot.commands.submit()
                self._land(slot, paths)
                if frame.is_done:
                    history.add(shot)
                    self._uniforms["shown_layer"] = history.layer
                if report:
                    report((number + frame.traced_share) / frames)

    def _land(self, slot: FrameSlot, paths: int) -> int:
        """Waits for a submit, and sizes the next by its time. Rows of sky are cheap, so growth is limited."""
        slot.wait()
        spent = slot.commands.milliseconds.get("trace", slot.commands.wall_milliseconds)
        self.trace_ms += spent
        work, budget = self._pace
        self._pace = (
            work,
            max(
                min(paths * SUBMIT_MILLISECONDS / max(spent, 1e-3), 4 * budget, 4 * self.tracer.capacity),
                256,
            ),
        )
        return paths

    def _read_tile(self, size: Size, display: bool, meters: bool) -> np.ndarray:
        slot = self._begin()
        if display:
            return slot.finish(self.tracer.present(slot, self._kernels, size, meters), size, np.uint8)
        return self.tracer.read_linear(slot, size, develops=self._kernels.filters is not None)


def render(
    scene: Scene | Callable[[Scene], object],
    size: Size = (1280, 720),
    spp: int = 64,
    *,
    device: str | int | None = None,
    validate: bool = False,
    tracing: str = "auto",
    **options: Any,
) -> np.ndarray:
    """The picture of a scene, or of what a `build` function makes. Options are `OfflineRenderer.render`'s."""
    if callable(scene):
        build, scene = scene, Scene()
        build(scene)
    with OfflineRenderer(device, validate, tracing) as renderer:
        return renderer.render(scene, size, spp, **options)
