"""What each frame of a still does: its tiles, and the plans that fill one. It needs no device."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from engine.core.types import Size
from engine.renderer.camera import CENTRE, Layer, Region
from engine.renderer.guiding import GuideSchedule
from engine.renderer.history import History, SceneState
from engine.renderer.outputs import COLOR, PLANES, plane_starts
from engine.renderer.plan import Display, Into, Mode, Photons, Plan, Source, Trace, Transport
from engine.renderer.refinement import SlicedFrame
from engine.renderer.runtime.budget import Workload
from engine.renderer.strategy import Strategy

TILE = (4096, 2176)  # 4K fits in one
DENOISED_TILE = (2048, 1152)
DENOISED_MARGIN = 48  # farther than the filters reach, so tiles leave no seam
DENOISED_FRAMES = 64
METERED_PIXELS, METERED_SAMPLES = 256 * 256, 16
SAMPLES_A_PASS, MOST_SAMPLES_A_MAP = 64, 256
FEWEST_PILOT_PATHS, MOST_PILOT_PATHS = 1 << 10, 1 << 13
FEWEST_PATHS_TO_SEARCH = 1 << 18
MOST_AOV_BYTES = 1 << 27  # the least that Vulkan promises of a storage buffer


class Tile(NamedTuple):
    """The `region` that is rendered, and where the part of it that is kept lies in the picture."""

    region: Region
    corner: Size
    size: Size


@dataclass
class Still:
    size: Size
    samples: int
    camera: dict[str, Any]
    mode: Mode
    transport: Transport
    seed: int
    scene: SceneState
    outputs: list[str]
    strategy: Strategy
    most_photons: int

    def __post_init__(self) -> None:
        (width, height), (across, down) = self.size, DENOISED_TILE if self.mode.denoises else TILE
        margin = DENOISED_MARGIN if self.mode.denoises else 0
        if row_words := plane_starts(self.outputs, min(width, across + 2 * margin))[1]:
            down = min(down, MOST_AOV_BYTES // (4 * row_words) - 2 * margin)
        self.room = (min(width, across + 2 * margin), min(height, down + 2 * margin))
        self.tiles = []
        for y in range(0, height, down):
            for x in range(0, width, across):
                left, top = max(x - margin, 0), max(y - margin, 0)
                size = (min(x + across + margin, width) - left, min(y + down + margin, height) - top)
                kept = (min(across, width - x), min(down, height - y))
                self.tiles.append(Tile(Region(self.camera, size, self.size, (left, top)), (x, y), kept))

    @property
    def may_learn(self) -> bool:
        """Whether a pilot is worth its time: for path length, for photons, or to find hidden light."""
        is_long = self.size[0] * self.size[1] * self.samples >= FEWEST_PATHS_TO_SEARCH
        transport = self.transport
        return not transport.is_limited or self.strategy.sends_photons or (is_long and transport.bounces > 1)

    def pilot(self) -> Plan:
        """A small picture of the whole view, to be surveyed and thrown away. Every seed has the same."""
        paths = min(
            max(self.size[0] * self.size[1] * self.samples // 8, FEWEST_PILOT_PATHS), MOST_PILOT_PATHS
        )
        size = self._shrunk(paths)
        region, strategy = Region(self.camera, size, size), self.strategy
        samples = range(max(paths // region.pixels, 1))
        trace = Trace(
            Into.FILM, strategy.for_pilot(self.transport), range(region.pixels), samples, surveyed_share=1
        )
        trace.photons = strategy.photons(region.pixels, samples, 0, self.most_photons, "pilot")
        plan = Plan(region, size, self.mode_now, trace)
        if self.mode.denoises:
            linked = History(0).next_frame(region, size, self.scene, len(samples), still_frames=1)
            trace.into, plan.region, plan.temporal = Into.GBUFFER, linked.region, linked.temporal
        return plan

    @property
    def mode_now(self) -> Mode:
        return self.mode._replace(has_photons=self.strategy.sends_photons)

    def _shrunk(self, pixels: int) -> Size:
        shrink = (pixels / (self.size[0] * self.size[1])) ** 0.5
        width, height = (
            min(max(int(side * shrink), 1), most) for side, most in zip(self.size, self.room, strict=True)
        )
        return width, height

    def for_metering(self) -> Still:
        """A small picture of the whole view, from which tiles can share one exposure."""
        return replace(self, size=self._shrunk(METERED_PIXELS), samples=METERED_SAMPLES, outputs=[COLOR])


class TileWork:
    """The frames of one tile. `result` reads back what those so far have made."""

    def __init__(self, still: Still, region: Region, paths: Workload) -> None:
        self._still, self._region, self._paths = still, region, paths
        self._history = History(still.seed)
        self.starts, words = plane_starts(still.outputs, region.pixels)
        self._template = Plan(region, still.room, still.mode_now, aov_words=words)
        self._has_begun = self._has_color = False

    def plans(self) -> Iterator[tuple[Plan, float]]:
        """Each is sized for one submit when it is asked for, and comes with the share done after it."""
        still = self._still
        exact, averaged = (
            {name: start for name, start in self.starts.items() if PLANES[name].is_exact == is_exact}
            for is_exact in (True, False)
        )
        needs_samples = COLOR in still.outputs or bool(averaged)
        if exact:
            region = replace(self._region, camera=still.camera | {"aperture": 0}, jitter=CENTRE)
            trace = Trace(
                Into.CENTRES, Transport(), range(region.pixels), range(1), planes=exact, clears_aovs=True
            )
            trace.samples_to_come, self._has_begun = still.samples if needs_samples else 1, True
            yield replace(self._template, region=region, trace=trace), float(not needs_samples)
        if needs_samples:
            trace = Trace(
                Into.FILM, still.strategy.transport(still.transport), range(0), range(0), still.seed, averaged
            )
            trace.samples_to_come = still.samples
            yield from self._denoised(trace) if still.mode.denoises else self._unbiased(trace)

    def result(self, display: Display | None) -> Plan | None:
        """None while there is nothing to read."""
        plan, size = (
            replace(self._template, reads_aovs=self._has_begun and bool(self.starts)),
            self._region.size,
        )
        if self._has_color and COLOR in self._still.outputs:
            layer = self._history.last.temporal.taa_layer if self._history.last else -1
            plan.source, plan.display = Source(size, filled_rows=size[1], denoised_layer=layer), display
        return plan if plan.source or plan.reads_aovs else None

    def _passes(self, schedule: GuideSchedule) -> Iterator[range]:
        still, start = self._still, 0
        while start < still.samples:
            if still.strategy.sends_photons:
                count = min(
                    still.strategy.samples_a_map(self._region.pixels, start, still.most_photons),
                    MOST_SAMPLES_A_MAP,
                )
            else:  # a small pass first, so that an interrupted picture is whole
                count = 1 if not start and still.samples > SAMPLES_A_PASS else SAMPLES_A_PASS
            yield range(start, start := int(min(start + count, still.samples, schedule.round_end(start))))

    def _photons(self, samples: range) -> Photons | None:
        still = self._still
        return still.strategy.photons(self._region.pixels, samples, still.seed, still.most_photons, "still")

    def _unbiased(self, trace: Trace) -> Iterator[tuple[Plan, float]]:
        pixels, spp = self._region.pixels, self._still.samples
        # The ground's two layers must take the same samples.
        is_guided = trace.transport.bounces and self._still.camera["layer"] in (Layer.WHOLE, Layer.SUBJECT)
        schedule = GuideSchedule(pixels, spp if is_guided else 0)
        for samples in self._passes(schedule):
            trace.photons, trace.guides = self._photons(samples), schedule.next_pass(samples.start)
            start = 0
            while start < pixels:
                stop = min(start + max(self._paths.most_a_submit // len(samples), 1), pixels)
                part = replace(trace, pixels=range(start, stop), samples=samples)
                part.clears, part.clears_aovs = not self._has_color and stop < pixels, not self._has_begun
                start, self._has_begun, self._has_color = stop, True, True
                yield (
                    replace(self._template, trace=part),
                    (samples.start + len(samples) * stop / pixels) / spp,
                )

    def _denoised(self, trace: Trace) -> Iterator[tuple[Plan, float]]:
        """The window's denoiser, over frames of a camera that stands still."""
        still, region, history = self._still, self._region, self._history
        frames = min(still.samples, max(DENOISED_FRAMES, -(-still.samples // 256)))
        for number in range(frames):
            count = (still.samples + number) // frames
            linked = history.next_frame(region, region.size, still.scene, count, number)
            linked.temporal.is_moving, done = False, linked.temporal.samples_before
            trace.photons = self._photons(range(done, done + count))
            frame = SlicedFrame(
                history, linked, self._template, replace(trace, into=Into.GBUFFER, samples=range(count))
            )
            while not frame.is_done:
                plan = frame.next_slice(self._paths.most_a_submit)
                if plan.trace:
                    plan.trace.clears_aovs = not self._has_begun
                self._has_begun, self._has_color = True, history.last is not None
                yield plan, (number + frame.traced_share) / frames
