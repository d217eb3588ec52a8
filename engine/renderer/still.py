"""What each frame of a still does: its tiles, and the plans that fill one. It needs no device."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from engine.core.types import Size
from engine.renderer.camera import CENTRE, Region
from engine.renderer.history import History, SceneState
from engine.renderer.outputs import COLOR, PLANES, plane_starts
from engine.renderer.plan import Display, Into, Mode, Plan, Source, Trace, Transport
from engine.renderer.refinement import SlicedFrame
from engine.renderer.runtime.budget import Workload

TILE = (4096, 2176)  # 4K fits in one
DENOISED_TILE = (2048, 1152)
DENOISED_MARGIN = 48  # farther than the filters reach, so tiles leave no seam
DENOISED_FRAMES = 64
METERED_PIXELS, METERED_SAMPLES = 256 * 256, 16
SAMPLES_A_PASS = 64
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

    def for_metering(self) -> "Still":
        """A small picture of the whole view, from which tiles can share one exposure."""
        shrink = (METERED_PIXELS / (self.size[0] * self.size[1])) ** 0.5
        width, height = (
            min(max(int(side * shrink), 1), most) for side, most in zip(self.size, self.room, strict=True)
        )
        return replace(self, size=(width, height), samples=METERED_SAMPLES, outputs=[COLOR])


class TileWork:
    """The frames of one tile. `result` reads back what those so far have made."""

    def __init__(self, still: Still, region: Region, paths: Workload) -> None:
        self._still, self._region, self._paths = still, region, paths
        self._history = History(still.seed, is_low_quality=False)
        self.starts, words = plane_starts(still.outputs, region.pixels)
        self._template = Plan(region, still.room, still.mode, aov_words=words)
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
            trace = Trace(Into.FILM, still.transport, range(0), range(0), still.seed, averaged)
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

    def _unbiased(self, trace: Trace) -> Iterator[tuple[Plan, float]]:
        pixels, spp = self._region.pixels, self._still.samples
        # A small pass first, so that an interrupted picture is whole.
        edges = [0, *range(1 if spp > SAMPLES_A_PASS else SAMPLES_A_PASS, spp, SAMPLES_A_PASS), spp]
        for samples in map(range, edges, edges[1:]):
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
            linked.temporal.is_moving = False
            frame = SlicedFrame(
                history, linked, self._template, replace(trace, into=Into.GBUFFER, samples=range(count))
            )
            while not frame.is_done:
                plan = frame.next_slice(self._paths.most_a_submit)
                if plan.trace:
                    plan.trace.clears_aovs = not self._has_begun
                self._has_begun, self._has_color = True, history.last is not None
                yield plan, (number + frame.traced_share) / frames
