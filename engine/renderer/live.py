"""Frame after frame of a changing scene."""

import concurrent.futures
import math
import time
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, Self

import numpy as np

from engine.errors import RaywalkError
from engine.gpu.buffers import MappedBuffer
from engine.renderer.frame_uniforms import camera_uniforms, look_uniforms
from engine.renderer.governor import Governor, Size
from engine.renderer.programs import Kernels, Programs
from engine.renderer.settings import Settings
from engine.renderer.stage import StagedScene
from engine.renderer.tracer import FrameSlot, Tracer
from engine.scene.scene import Scene
from engine.scene.shape_trees import Progress

CONVERGED_SAMPLES = 4096
CONVERGED_DATA_SAMPLES = 64
ADAPTATION_SECONDS = 0.4
COMPILE_PATIENCE_SECONDS = 0.02


@dataclass
class Picture:
    """`pixels` is a view of mapped memory, valid until the next `draw`."""

    pixels: np.ndarray
    samples: float
    pass_ms: dict[str, float] = field(default_factory=dict)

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
    readback: MappedBuffer
    size: Size
    samples: float
    paths: int
    governor: Governor


@dataclass
class Accumulation:
    """How far the still picture has come. The pass under way has added `adding` samples to `row` rows."""

    preview_size: Size = (0, 0)
    samples: int = 0
    row: int = 0
    adding: int = 1


class LiveRenderer:
    def __init__(
        self,
        size: Size,
        settings: Settings | None = None,
        device: str | int | None = None,
        validate: bool = False,
        byte_order: str = "BGRA",
    ) -> None:
        self.settings, self.byte_order = settings or Settings(), byte_order
        self._tracer = Tracer(device, validate)
        self.device_name = self._tracer.device.adapter.name
        self.denoising = False
        self.converged = False
        self.picture: Picture | None = None
        self._scenes: dict[Scene, tuple[StagedScene, Governor]] = {}
        self._flight: Flight | None = None
        self._progress = Accumulation()
        self._state: tuple[Any, ...] = (None,)
        self._look: dict[str, Any] = {}
        self._restarts = 0
        self._metered_at = -math.inf
        self._old_programs: list[Programs] = []
        self.resize(size)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()

    @property
    def memory_in_use(self) -> int:
        return self._tracer.device.memory_in_use

    def resize(self, size: Size) -> None:
        most = min(self._tracer.device.limits.maxImageDimension2D, 16384)
        if not all(1 <= side <= most for side in size):
            raise RaywalkError(
                f"Each side of the picture must be from 1 to {most} pixels, got {size[0]}x{size[1]}"
            )
        self.size = (int(size[0]), int(size[1]))

    def prepare(self, scene: Scene, progress: Progress | None = None) -> None:
        """Does the slow part of a scene's first frame. Any thread may, while other scenes are drawn."""
        staged, _ = self._staged(scene)
        staged.tables.update(exact=self.settings.target_fps is None, progress=progress)
        kernels = staged.kernels(self._tracer.programs, self.settings, exact=False)
        staged.waiting.append(staged.mirror.stage())
        if progress:
            progress("Compiling shaders", 0)
        kernels.result()

    def release(self, scene: Scene) -> None:
        if scene in self._scenes:
            self._tracer.retired += self._scenes.pop(scene)[0].give_up()
            if self._state[0] is scene:
                self._state = (None,)

    def reload_shaders(self) -> None:
        """Reads the shader files again. After a mistake in them the old ones stay."""
        programs = Programs(self._tracer.layout, self._tracer.programs.refills)
        try:
            for staged, _ in list(self._scenes.values()):
                if staged.scene is self._state[0]:
                    staged.kernels(programs, self.settings, exact=False).result()
        except RaywalkError:
            self._old_programs.append(programs)
            raise
        old, self._tracer.programs = self._tracer.programs, programs
        self._old_programs.append(old)

    def draw(self, scene: Scene) -> Picture | None:
        """Submits a frame, and returns the newest finished one that has not been returned yet."""
        while self._old_programs:
            self._tracer.retired += self._old_programs.pop().retire()
        settings, (staged, governor) = self.settings, self._staged(scene)
        staged.tables.update(exact=False)
        compiling = staged.kernels(self._tracer.programs, settings, exact=False)
        if not compiling.done() and settings.target_fps and self.picture:
            if not concurrent.futures.wait([compiling], COMPILE_PATIENCE_SECONDS).done:
                self.converged = False
                return self._land()  # the window stays alive on its last picture

        kernels, camera = compiling.result(), scene.camera
        pose = (camera.version, camera.position.tobytes(), camera.rotation.tobytes())
        state = (
            scene,
            staged.tables.revision,
            pose,
            settings,
            settings.version,
            self.size,
            self._tracer.programs,
        )
        look = look_uniforms(scene, settings)
        enough = CONVERGED_SAMPLES if settings.view == "path" else CONVERGED_DATA_SAMPLES
        is_done = (
            state == self._state and self._progress.samples >= enough and settings.target_fps is not None
        )
        self.converged = is_done and look == self._look and not self._flight
        if is_done and look == self._look:
            return self._land()

        flight = self._submit(staged, governor, kernels, look, state, traces=not is_done)
        picture = self._land()
        self._flight = flight
        # When a frame is slow, showing it at once matters more than overlap.
        is_slow = settings.target_fps and governor.milliseconds_for(flight.paths) > 1000 / settings.target_fps
        return self._land() if is_slow else picture

    def finish(self) -> Picture:
        """Waits for the newest frame."""
        self._land()
        assert self.picture, "nothing has been drawn"
        return self.picture

    def close(self) -> None:
        self.picture = self._flight = None
        for programs in self._old_programs:
            programs.retire()
        self._tracer.close()

    def _staged(self, scene: Scene) -> tuple[StagedScene, Governor]:
        if scene not in self._scenes:
            device = self._tracer.device
            self._scenes[scene] = (StagedScene(device, scene), Governor(device.adapter.kind))
        return self._scenes[scene]

    def _plan(self, governor: Governor, restarts: bool) -> tuple[Size, range, range]:
        """The size, rows and samples of this frame's work, which is counted as done."""
        target, fixed, size = self.settings.target_fps, self.settings.samples, self.size
        if restarts:
            small = governor.moving_size(size, target, fixed or 1) if target else size
            self._progress = Accumulation(preview_size=small)
            if small != size:
                return small, range(small[1]), range(fixed or 1)
        done = self._progress
        if not done.row:
            done.adding = fixed or (governor.samples(size, target) if target else 1)
        count = governor.rows(size, target, done.adding) if target and not restarts else size[1]
        rows, samples = (
            range(done.row, min(done.row + count, size[1])),
            range(done.samples, done.samples + done.adding),
        )
        done.row = rows.stop % size[1]
        done.samples = done.samples if done.row else samples.stop
        return size, rows, samples

    def _submit(
        self,
        staged: StagedScene,
        governor: Governor,
        kernels: Kernels,
        look: dict[str, Any],
        state: tuple[Any, ...],
        traces: bool,
    ) -> Flight:
        tracer, scene, settings, now = self._tracer, staged.scene, self.settings, time.monotonic()
        uniforms = camera_uniforms(scene.camera, scene._index.origin, self.size[0] / self.size[1]) | look
        tracer.fit(self.size, max(self.size[0] * self.size[1], 1 << 20))
        restarts = state != self._state
        self._restarts += restarts
        size, rows, samples = self._plan(governor, restarts) if traces else (self.size, range(0), range(0))
        done, previews, bounces = self._progress, size != self.size, staged.bounces(settings)
        continues = state[0] is self._state[0] and look == self._look and settings.target_fps
        uniforms |= {
            "size": size,
            "corner": (0, 0),
            "whole_size": size,
            "preview_size": done.preview_size,
            "filled_rows": size[1] if done.samples else done.row,
            "seed": (settings.seed + 0x9E3779B9 * (self._restarts - 1)) % 2**32,
            "bounces": bounces,
            "swap_red_blue": self.byte_order == "BGRA",
            "adaptation": -math.expm1((self._metered_at - now) / ADAPTATION_SECONDS) if continues else 1,
        }
        self._state = (None,)  # should this frame fail, the next starts over
        slot = tracer.begin(staged, uniforms)
        if rows:
            tracer.trace(
                slot.commands,
                kernels,
                range(rows.start * size[0], rows.stop * size[0]),
                samples,
                bounces,
                previews,
            )
        readback = tracer.present(slot, kernels, size, look["metering"])
        slot.commands.submit()
        self._state, self._look, self._metered_at = state, look, now
        so_far = len(samples) if previews else done.samples + done.adding * done.row / size[1]
        return Flight(slot, readback, size, so_far, len(rows) * size[0] * len(samples), governor)

    def _land(self) -> Picture | None:
        flight, self._flight = self._flight, None
        if flight is None:
            return None
        flight.slot.wait()
        flight.readback.invalidate()
        commands, (width, height) = flight.slot.commands, flight.size
        flight.governor.note(flight.paths, commands.milliseconds.get("trace", commands.wall_milliseconds))
        pixels = flight.readback.array[: 4 * width * height].reshape(height, width, 4)
        self.picture = Picture(pixels, flight.samples, commands.milliseconds)
        return self.picture
