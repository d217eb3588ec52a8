"""Whole pictures, without a window."""

from collections.abc import Callable, Iterator
from types import TracebackType
from typing import Any, Self

import numpy as np

from engine.content.checked import refuse_arguments
from engine.content.params import count
from engine.gpu.buffers import MappedBuffer
from engine.renderer.frame_uniforms import camera_uniforms, look_uniforms
from engine.renderer.programs import Kernels
from engine.renderer.settings import MAX_SAMPLES, Settings
from engine.renderer.stage import StagedScene
from engine.renderer.tracer import FrameSlot, Tracer
from engine.scene.scene import Scene

MAX_SIDE = 16384
TILE = (4096, 2176)  # 4K fits in one
METERED_PIXELS = 256 * 256
SUBMIT_MILLISECONDS = 100  # far from a driver's watchdog, and Ctrl-C is heard at once
FIRST_SUBMIT_PATHS = 1 << 14
SAMPLES_A_PASS = 64

Size = tuple[int, int]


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


def _passes(samples: int) -> Iterator[range]:
    """A small pass first, so that an interrupted picture is whole."""
    first = 1 if samples > SAMPLES_A_PASS else 0
    if first:
        yield range(1)
    for start in range(first, samples, SAMPLES_A_PASS):
        yield range(start, min(start + SAMPLES_A_PASS, samples))


class OfflineRenderer:
    """Keeps a device and the last scene's buffers from one picture to the next."""

    def __init__(self, device: str | int | None = None, validate: bool = False) -> None:
        self._tracer = Tracer(device, validate)
        self.device_name = self._tracer.device.adapter.name
        self.trace_ms = 0.0  # the device's own time for the last picture
        self._staged: StagedScene | None = None
        self._pace: tuple[object, float] = (None, 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        self._tracer.close()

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
        progress: Callable[[float], object] | None = None,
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
        settings = Settings(view=view, seed=seed, roulette=roulette, denoise=denoise)
        settings.bounces = next(
            given for given in (bounces, scene.bounces, settings.bounces) if given is not None
        )
        self._prepare(scene, settings, width / height)

        picture = np.zeros((height, width, 3), np.uint8 if display else np.float32)
        corners = [(x, y) for y in range(0, height, TILE[1]) for x in range(0, width, TILE[0])]
        tile = (min(width, TILE[0]), min(height, TILE[1]))
        self._tracer.fit(tile, tile[0] * tile[1] * spp)
        meters = display and self._uniforms["metering"]
        if meters and len(corners) > 1:  # tiles must share one exposure
            shrink = (METERED_PIXELS / (width * height)) ** 0.5
            small = (min(max(int(width * shrink), 1), tile[0]), min(max(int(height * shrink), 1), tile[1]))
            self._trace_tile(small, (0, 0), small, 16, None)
            self._read_tile(small, display, meters)
        for number, (x, y) in enumerate(corners):
            part = picture[y : y + tile[1], x : x + tile[0]]
            part_size = (part.shape[1], part.shape[0])
            report = progress and (lambda share, done=number: progress((done + share) / len(corners)))
            try:
                self._trace_tile(part_size, (x, y), (width, height), spp, report)
            except KeyboardInterrupt:
                part[:] = self._read_tile(part_size, display, meters and len(corners) == 1)
                raise Interrupted(picture) from None
            part[:] = self._read_tile(part_size, display, meters and len(corners) == 1)
        return picture

    def _prepare(self, scene: Scene, settings: Settings, aspect: float) -> None:
        if not self._staged or self._staged.scene is not scene:
            self._tracer.retired += self._staged.give_up() if self._staged else []
            self._staged = StagedScene(self._tracer.device, scene)
        self._staged.tables.update(exact=True)
        self._kernels: Kernels = self._staged.kernels(self._tracer.programs, settings, exact=True).result()
        self._bounces, self.trace_ms = self._staged.bounces(settings), 0.0
        self._uniforms = camera_uniforms(scene.camera, scene._index.origin, aspect) | look_uniforms(
            scene, settings
        )
        self._uniforms |= {
            "seed": settings.seed,
            "bounces": self._bounces,
            "adaptation": 1,
            "swap_red_blue": False,
        }
        if self._pace[0] != (work := (id(self._staged), self._kernels, self._bounces)):
            self._pace = (work, FIRST_SUBMIT_PATHS)

    def _begin(self) -> FrameSlot:
        assert self._staged
        return self._tracer.begin(self._staged, self._uniforms)

    def _trace_tile(
        self, size: Size, corner: Size, whole: Size, spp: int, report: Callable[[float], object] | None
    ) -> None:
        self._uniforms |= {"size": size, "corner": corner, "whole_size": whole, "filled_rows": size[1]}
        pixels, done = size[0] * size[1], 0
        flying: list[tuple[FrameSlot, int]] = []
        for samples in _passes(spp):
            start = 0
            while start < pixels:
                part = range(start, min(start + max(int(self._pace[1]) // len(samples), 1), pixels))
                slot = self._begin()
                if not done and not flying:
                    slot.commands.clear(self._tracer.targets["film"])
                self._tracer.trace(slot.commands, self._kernels, part, samples, self._bounces, previews=False)
                slot.commands.submit()
                flying.append((slot, len(part) * len(samples)))
                start = part.stop
                while len(flying) > (start < pixels or samples.stop < spp):
                    done += self._land(*flying.pop(0))
                    if report:
                        report(done / (pixels * spp))

    def _land(self, slot: FrameSlot, paths: int) -> int:
        """Waits for a submit, and sizes the next by its time. Rows of sky are cheap, so growth is limited."""
        slot.wait()
        spent = slot.commands.milliseconds.get("trace", slot.commands.wall_milliseconds)
        self.trace_ms += spent
        work, budget = self._pace
        self._pace = (
            work,
            max(
                min(paths * SUBMIT_MILLISECONDS / max(spent, 1e-3), 4 * budget, 4 * self._tracer.capacity),
                256,
            ),
        )
        return paths

    def _read_tile(self, size: Size, display: bool, meters: bool) -> np.ndarray:
        slot, (width, height) = self._begin(), size
        readback: MappedBuffer
        if display:
            readback = self._tracer.present(slot, self._kernels, size, meters)
        else:
            slot.commands.copy_image(
                self._tracer.targets["film"], readback := slot.readback(16 * width * height), size
            )
        slot.commands.submit()
        slot.wait()
        readback.invalidate()
        return readback.array.view(np.uint8 if display else np.float32)[: 4 * width * height].reshape(
            height, width, 4
        )[..., :3]


def render(
    scene: Scene | Callable[[Scene], object],
    size: Size = (1280, 720),
    spp: int = 64,
    *,
    device: str | int | None = None,
    validate: bool = False,
    **options: Any,
) -> np.ndarray:
    """The picture of a scene, or of what a `build` function makes. Options are `OfflineRenderer.render`'s."""
    if callable(scene):
        build, scene = scene, Scene()
        build(scene)
    with OfflineRenderer(device, validate) as renderer:
        return renderer.render(scene, size, spp, **options)
