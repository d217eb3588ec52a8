"""What each frame does, from a change until the picture has converged."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from engine.gpu.commands import Commands
from engine.renderer.denoising.frames import DenoisedFrame
from engine.renderer.denoising.history import History, Shot
from engine.renderer.governor import Governor, Size
from engine.renderer.programs import Kernels
from engine.renderer.settings import Settings
from engine.renderer.stage import StagedScene
from engine.renderer.tracer import Tracer

CONVERGED_SAMPLES = 4096
CONVERGED_DATA_SAMPLES = 64
SETTLING_FRAMES = 24  # at rest, still at the moving resolution
FRAMES_A_DOUBLING = 6  # of that resolution, on the way to the full one
DENOISED_FRAMES = 48  # at the full resolution, before the film takes over


@dataclass
class Step:
    """One submit. `record` returns the paths that it traced. `shown` is what present.comp needs."""

    uniforms: dict[str, Any]
    record: Callable[[Commands], int]
    governor: Governor
    samples: float
    shown: dict[str, Any]
    is_news: bool = True  # whether the picture will differ
    pixels: int = 0  # that are traced and shown in one go


@dataclass
class Schedule:
    """For one view of one scene. `plain` gives the unbiased kernels, or None while they compile."""

    tracer: Tracer
    staged: StagedScene
    settings: Settings
    size: Size
    camera: dict[str, Any]
    plain: Callable[[], Kernels | None]
    _samples: int = field(default=0, init=False)

    def undenoised(self, kernels: Kernels, seed: int) -> Iterator[Step]:
        """A preview at the moving resolution, if that is lower, and then the film."""
        governor = self.staged.governor("plain")
        small, count = self._moving(governor)
        if small != self.size:
            shown = self._shown(small) | {"preview_size": small}
            record = functools.partial(self._trace, kernels, range(small[0] * small[1]), range(count), True)
            yield Step(self._traced(small, seed), record, governor, count, shown, pixels=small[0] * small[1])
        yield from self._expose(kernels, seed, self._shown(self.size) | {"preview_size": small})

    def denoised(self, kernels: Kernels, history: History) -> Iterator[Step]:
        """Denoised frames of a rising resolution. The last stays, and the film fades in over it."""
        governor = self.staged.governor("denoised")
        still = full = 0
        while full < DENOISED_FRAMES or not (plain := self.plain()):
            size, count = self._moving(governor)
            growth = 2 ** max((still - SETTLING_FRAMES) // FRAMES_A_DOUBLING + 1, 0)
            sliced = growth > 1 and size != self.size
            size = (min(size[0] * growth, self.size[0]), min(size[1] * growth, self.size[1]))
            yield from self._denoise(kernels, history, size, count, still, sliced)
            still, full = still + 1, full + (size == self.size)
        yield from self._expose(plain, self.settings.seed, self._shown(self.size, history.layer))

    def _moving(self, governor: Governor) -> tuple[Size, int]:
        target, fixed = self.settings.target_fps, self.settings.samples
        size = governor.moving_size(self.size, target, fixed or 1) if target else self.size
        return size, fixed or (governor.samples(size, target) if target and size == self.size else 1)

    def _traced(self, size: Size, seed: int) -> dict[str, Any]:
        bounces = self.staged.bounces(self.settings)
        return {
            "size": size,
            "whole_size": size,
            "corner": (0, 0),
            "seed": seed,
            "bounces": bounces,
            "jitter": -1,
        }

    def _shown(self, size: Size, layer: int = -1) -> dict[str, Any]:
        return {"shown_size": size, "shown_layer": layer, "film_share": 0, "filled_rows": 0}

    def _trace(
        self, kernels: Kernels, pixels: range, samples: range, previews: bool, commands: Commands
    ) -> int:
        self.tracer.trace(commands, kernels, pixels, samples, self.staged.bounces(self.settings), previews)
        return len(pixels) * len(samples)

    def _denoise(
        self, kernels: Kernels, history: History, size: Size, count: int, still: int, sliced: bool
    ) -> Iterator[Step]:
        assert kernels.filters
        staged, target, frugal = self.staged, self.settings.target_fps, kernels.filters.features.is_frugal
        governor = staged.governor("denoised")
        shot = Shot(self.camera, staged.scene._index.origin, size, size if frugal else self.size)
        uniforms = self._traced(size, 0) | staged.motion(self.tracer.retired, is_moving=not still)
        uniforms |= history.uniforms(shot, staged.tables, count, still, self.settings.seed, frugal)
        frame = DenoisedFrame(kernels, uniforms, count)

        def record(commands: Commands) -> int:
            most = (math.inf, math.inf)
            if sliced and target:
                most = (governor.affordable_paths(target), governor.affordable_filtering(target))
            paths = frame.record(self.tracer, commands, *most)
            history.light_is_torn |= frame.tears_history
            if not still:
                staged.remember_places(commands)
            if frame.is_done:
                history.add(shot)
                self._samples += count
            assert history.shot
            step.shown = self._shown(history.shot.resolved_size, history.layer)
            step.samples, step.is_news = self._samples, frame.is_done
            return paths

        while not frame.is_done:
            yield (step := Step(uniforms, record, governor, 0, {}, pixels=0 if sliced else size[0] * size[1]))

    def _expose(self, kernels: Kernels, seed: int, shown: dict[str, Any]) -> Iterator[Step]:
        """The unbiased accumulation, in bands of rows if a whole pass takes more than a frame."""
        governor, target, (width, height) = self.staged.governor("plain"), self.settings.target_fps, self.size
        enough = CONVERGED_SAMPLES if self.settings.view == "path" else CONVERGED_DATA_SAMPLES
        uniforms, fades, done = self._traced(self.size, seed), shown["shown_layer"] >= 0, 0
        is_first = shown.get("preview_size") == self.size
        while done < enough or not target:
            adding, row = self.settings.samples or (governor.samples(self.size, target) if target else 1), 0
            while row < height:
                count = governor.rows(self.size, target, adding) if target and not is_first else height
                first, row, is_first = row, min(row + count, height), False
                samples, pixels = range(done, done + adding), range(first * width, row * width)
                whole = done + adding * (row == height)
                # As the film's noise falls its share grows, so that never more noise shows than at the end.
                now = {"filled_rows": height if done else row, "film_share": min(whole / enough, 1) ** 0.6}
                record = functools.partial(self._trace, kernels, pixels, samples, False)
                so_far = self._samples + done + adding * row / height
                is_whole = len(pixels) == width * height
                is_news = row == height or not fades
                yield Step(uniforms, record, governor, so_far, shown | now, is_news, len(pixels) * is_whole)
            done += adding
