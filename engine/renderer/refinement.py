"""What each frame does, from a change until the picture has converged. It needs no device."""

import enum
import math
from dataclasses import dataclass, replace
from typing import Any

from engine.core.types import Size
from engine.renderer.camera import Region
from engine.renderer.guiding import GuideSchedule
from engine.renderer.history import DenoisedFrame, History, SceneState
from engine.renderer.passes.svgf import HISTORY_STAGE
from engine.renderer.passes.taa import denoising_stages
from engine.renderer.plan import BAND_ROWS, Into, Mode, Plan, Source, Span, Trace, Transport
from engine.renderer.runtime.budget import TimeBudget
from engine.renderer.strategy import Strategy

CONVERGED_SAMPLES = 4096
CONVERGED_DATA_SAMPLES = 64
SETTLING_FRAMES = 24  # at rest, still at the moving resolution
FRAMES_A_DOUBLING = 6  # of that resolution, on the way to the full one
DENOISED_FRAMES = 48  # at the full resolution, before the film takes over
FEWEST_QUEUED_PATHS = 1 << 20
SURVEYED_PATHS, SURVEYED_SAMPLES = 1 << 13, 64
LOW_QUALITY_PHOTON_SHARE = 0.5
DARK_DENSITY = 2  # where few paths find light, pixels skip samples only after so much longer a history
MOST_MOVING_PHOTONS_A_PATH = {False: 0.75, True: 1.0}  # by whether they go everywhere


class Phase(enum.Enum):
    MOVING = enum.auto()  # the first frame after a change, at the resolution that time allows
    SETTLING = enum.auto()  # denoised frames of a rising resolution
    ACCUMULATING = enum.auto()  # the unbiased film, which fades in over the last of those
    CONVERGED = enum.auto()


@dataclass
class Step:
    """One submit. Its plan has no `source` or `display` yet, as it need not be shown unless it `is_news`."""

    plan: Plan
    source: Source | None  # None until there is something to show
    samples: float  # in a pixel, so far
    is_news: bool = True


@dataclass
class Goal:
    """One view of one scene, and how it is to be refined."""

    size: Size
    camera: dict[str, Any]
    mode: Mode
    transport: Transport
    seed: int
    target_fps: float | None
    samples: int | None  # a frame; None leaves it to the budget
    strategy: Strategy
    most_photons: int
    time_share: float = 1  # `target_fps` allows for it already


class SlicedFrame:
    """One denoised frame, which a slow device may take in several submits."""

    def __init__(self, history: History, frame: DenoisedFrame, template: Plan, trace: Trace) -> None:
        self._history, self._frame, self._trace = history, frame, trace
        self._template = replace(template, region=frame.region, temporal=frame.temporal)
        self._stages = denoising_stages(template.mode)
        self._traced_rows, self._filtered = 0, 0.0

    @property
    def is_done(self) -> bool:
        return self._filtered == self._stages

    @property
    def traced_share(self) -> float:
        return self._traced_rows / self._frame.region.size[1]

    def next_slice(self, paths: float = math.inf, pixels: float = math.inf) -> Plan:
        """Traces about `paths` more. Once all are traced, it takes the work of filtering `pixels`."""
        (width, height), first, start = self._frame.region.size, self._traced_rows, self._filtered
        bands = max(int(min(paths / len(self._trace.samples), 2**40)) // width // BAND_ROWS, 1)
        self._traced_rows = min(first + bands * BAND_ROWS, height)
        if self._traced_rows == height:
            self._filtered = min(start + self._stages * pixels / (width * height), self._stages)
        if self.is_done:
            self._history.add(self._frame)
        else:
            self._history.is_torn |= self._filtered > HISTORY_STAGE
        rows = range(first * width, self._traced_rows * width)
        trace = replace(self._trace, pixels=rows, seed=self._frame.seed) if rows else None
        return replace(self._template, trace=trace, denoising=Span(start, self._filtered))


class Refinement:
    """`history` outlasts it. That and `scene` are None where nothing is denoised."""

    def __init__(
        self,
        goal: Goal,
        scene: SceneState | None,
        history: History | None,
        plain: TimeBudget,
        denoised: TimeBudget,
    ) -> None:
        self.phase = Phase.MOVING
        self._goal, self._scene, self._history = goal, scene, history
        self._plain, self._denoised = plain, denoised
        self._samples_to_come = math.ceil(
            FEWEST_QUEUED_PATHS * goal.time_share / (goal.size[0] * goal.size[1])
        )
        self._frame: SlicedFrame | None = None
        self._is_sliced = False
        self._still_frames = self._full_frames = self._denoised_samples = self._frame_samples = 0
        self._under_film = Source(goal.size)
        self._film_samples = self._film_rows = self._adding = 0
        self._film_trace: Trace | None = None
        self._guides: GuideSchedule | None = None

    @property
    def awaits_film(self) -> bool:
        """Whether the next step would start the film, were its pipelines ready."""
        return self.phase is Phase.SETTLING and not self._frame and self._full_frames >= DENOISED_FRAMES

    def next_step(self, film_is_ready: bool = True) -> Step | None:
        if self.awaits_film and film_is_ready:
            assert self._history and self._history.last
            self.phase = Phase.ACCUMULATING
            self._under_film.denoised_layer = self._history.last.temporal.taa_layer
        match self.phase:
            case Phase.MOVING | Phase.SETTLING if self._history:
                return self._denoise(self._history)
            case Phase.MOVING:
                return self._preview()
            case Phase.ACCUMULATING:
                return self._accumulate()
        return None

    def _moving(self, budget: TimeBudget) -> tuple[Size, int]:
        goal, target = self._goal, self._goal.target_fps
        size = budget.moving_size(goal.size, target, goal.samples or 1) if target else goal.size
        return size, goal.samples or (budget.samples(size, target) if target and size == goal.size else 1)

    def _plan(self, size: Size, mode: Mode, trace: Trace | None, is_whole: bool) -> Plan:
        return Plan(Region(self._goal.camera, size, size), self._goal.size, mode, trace, is_whole=is_whole)

    def _trace(self, into: Into, pixels: int, samples: range, seed: int, is_whole: bool) -> Trace:
        goal = self._goal
        strategy, budget, target = (
            goal.strategy,
            self._denoised if into is Into.GBUFFER else self._plain,
            goal.target_fps,
        )
        is_moving, paths = (
            into is not Into.FILM or (not self._history and not samples.start),
            pixels * len(samples),
        )
        trace = Trace(into, strategy.transport(goal.transport, is_moving), range(pixels), samples, seed)
        trace.samples_to_come = self._samples_to_come
        if is_whole and goal.transport.bounces > 1:
            # They take no shortcuts, so a small picture has fewer.
            trace.surveyed_share = min(max(paths / 16, SURVEYED_PATHS / 4), SURVEYED_PATHS, paths) / paths
        if goal.mode.has_photons:
            most = min(goal.most_photons, budget.affordable_photons(target) if target else math.inf)
            most = min(most, MOST_MOVING_PHOTONS_A_PATH[strategy.keeps_all] * paths) if is_moving else most
            if into is Into.GBUFFER and goal.mode.is_low_quality:
                most = min(most, LOW_QUALITY_PHOTON_SHARE * strategy.photons_a_path * paths)
            trace.photons = strategy.photons(pixels, samples, seed, most, "motion" if is_moving else "still")
        return trace

    def _preview(self) -> Step:
        size, count = self._moving(self._plain)
        self.phase, self._under_film.preview_size = Phase.ACCUMULATING, size
        if size == self._goal.size:
            return self._accumulate(at_once=True)
        trace = self._trace(Into.PREVIEW, size[0] * size[1], range(count), self._goal.seed, True)
        return Step(self._plan(size, self._goal.mode, trace, True), Source(size, preview_size=size), count)

    def _denoise(self, history: History) -> Step:
        goal, budget, target = self._goal, self._denoised, self._goal.target_fps
        frame = self._frame = self._frame or self._start_frame(history)
        if self._is_sliced and target:
            plan = frame.next_slice(budget.affordable_paths(target), budget.affordable_filtering(target))
        else:
            plan = frame.next_slice()
        if frame.is_done:
            self.phase, self._frame = Phase.SETTLING, None
            self._still_frames += 1
            self._full_frames += plan.region.size == goal.size
            self._denoised_samples += self._frame_samples
        shown = history.last and history.last.temporal
        source = Source(shown.taa_size, denoised_layer=shown.taa_layer) if shown else None
        return Step(plan, source, self._denoised_samples, frame.is_done)

    def _start_frame(self, history: History) -> SlicedFrame:
        goal, (size, count) = self._goal, self._moving(self._denoised)
        growth = 2 ** max((self._still_frames - SETTLING_FRAMES) // FRAMES_A_DOUBLING + 1, 0)
        self._is_sliced, self._frame_samples = growth > 1 and size != goal.size, count
        size = (min(size[0] * growth, goal.size[0]), min(size[1] * growth, goal.size[1]))
        assert self._scene
        template = self._plan(size, goal.mode, None, not self._is_sliced)
        taa_size = size if goal.mode.is_low_quality else goal.size  # a CPU leaves enlarging to the host
        dense = self._denoised.dense_frames(goal.size, goal.target_fps)
        dense *= DARK_DENSITY if goal.strategy.keeps_all else 1
        frame = history.next_frame(template.region, taa_size, self._scene, count, self._still_frames, dense)
        trace = self._trace(Into.GBUFFER, size[0] * size[1], range(count), frame.seed, not self._is_sliced)
        return SlicedFrame(history, frame, template, trace)

    def _accumulate(self, at_once: bool = False) -> Step:
        """In bands of rows, if a whole pass takes more than a frame."""
        goal, budget, target, (width, height) = (
            self._goal,
            self._plain,
            self._goal.target_fps,
            self._goal.size,
        )
        enough = CONVERGED_SAMPLES if goal.transport.view == "path" else CONVERGED_DATA_SAMPLES
        done, first = self._film_samples, self._film_rows
        if not first:
            self._adding = goal.samples or (budget.samples(goal.size, target) if target else 1)
        rows = budget.rows(goal.size, target, self._adding) if target and not at_once else height
        stop = min(first + rows, height)
        self._film_samples, self._film_rows = done + self._adding * (stop == height), stop % height
        if target and self._film_samples >= enough:
            self.phase = Phase.CONVERGED
        if not first or not self._film_trace:
            samples = range(done, done + self._adding)
            self._film_trace = self._trace(
                Into.FILM, width * height, samples, goal.seed, stop == height and done < SURVEYED_SAMPLES
            )
            if done and goal.transport.bounces:  # a first pass may be all that a moving camera leaves
                self._guides = self._guides or GuideSchedule(width * height, enough)
                self._film_trace.guides = self._guides.next_pass(done)
        trace = replace(self._film_trace, pixels=range(first * width, stop * width))
        # As the film's noise falls its share grows, so that never more noise shows than at the end.
        share = min(self._film_samples / enough, 1) ** 0.6
        return Step(
            self._plan(goal.size, goal.mode.for_film, trace, stop - first == height),
            replace(self._under_film, filled_rows=height if done else stop, film_share=share),
            self._denoised_samples + done + self._adding * stop / height,
            is_news=stop == height or not self._history,
        )
