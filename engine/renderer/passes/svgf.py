"""The denoiser: spatiotemporal variance-guided filtering (SVGF; Schied et al. 2017) of each signal."""

import functools
from typing import NamedTuple

from engine.core.types import Size
from engine.gpu.interface import Binding, Interface, StorageImage
from engine.gpu.records import Record
from engine.renderer.camera import CAMERA
from engine.renderer.gpu_scene.features import Features
from engine.renderer.gpu_scene.scene import Needs
from engine.renderer.passes.pathtrace import COLOR, ILLUMINATION, MOTION, TEMPORAL
from engine.renderer.passes.signals import (
    HISTORY,
    SIGNAL_CONSTANTS,
    TAA_HISTORY,
    signal_constants,
    signal_count,
)
from engine.renderer.plan import BAND_ROWS, Mode, Span
from engine.renderer.runtime.frame import Aliases, Frame
from engine.renderer.runtime.profile import Profile
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import GROUP_WIDTH, Shader, Variant

# Before the one that remodulates. They must be even, as only ILLUMINATION has the depth of unlit pixels.
ATROUS_ROUNDS, LOW_QUALITY_ATROUS_ROUNDS = 4, 2
HISTORY_STAGE = 1 / 3  # up to here a Span leaves HISTORY alone, however many signals share the stages
TIMERS = ("reproject", "blend", "smooth", "compose")

STAGE = Record("stage", first_row="uint", round="uint", signal="uint")
# SCRATCH stands for TAA_HISTORY. The a-trous rounds go back and forth between it and ILLUMINATION.
SCRATCH, TILES, SOURCE, TARGET = (
    StorageImage(name, "rgba32ui", layered=True) for name in ("scratch", "tiles", "source", "target")
)


def _kernel(name: str, *images: Binding) -> Shader:
    return Shader(f"passes/svgf/{name}.comp", Interface((CAMERA, TEMPORAL, *images), STAGE, SIGNAL_CONSTANTS))


REPROJECT = _kernel("reproject", ILLUMINATION, MOTION, HISTORY, SCRATCH)
TILE_STATISTICS = _kernel("tile_statistics", SCRATCH, TILES)
TEMPORAL_ACCUMULATION = _kernel("temporal_accumulation", ILLUMINATION, HISTORY, SCRATCH, TILES)
ATROUS = _kernel("atrous", SOURCE, TARGET, TILES)
REMODULATE = _kernel("remodulate", SOURCE, MOTION, COLOR, TILES)


class Stage(NamedTuple):
    timer: str
    kernel: Variant
    aliases: Aliases = ()
    signal: int = 0
    round: int = 0
    cell: int = 1  # the pixels each way that one invocation covers


def _rounds(mode: Mode) -> int:
    return LOW_QUALITY_ATROUS_ROUNDS if mode.is_low_quality else ATROUS_ROUNDS


def stage_count(mode: Mode) -> int:
    """Of one signal, and then the one that they share."""
    return 4 + _rounds(mode)


@functools.lru_cache(16)
def _stages(features: Features, mode: Mode, rounds: int) -> list[Stage]:
    constants, images = signal_constants(features, mode), (ILLUMINATION, TAA_HISTORY)
    scratch = ((SCRATCH, TAA_HISTORY),)

    def variant(shader: Shader) -> Variant:
        return shader.variant((), **constants)

    def turn(round: int) -> Aliases:
        return (SOURCE, images[round % 2]), (TARGET, images[1 - round % 2])

    stages = []
    for signal in range(signal_count(features, mode)):
        stages += [
            Stage("reproject", variant(REPROJECT), scratch, signal),
            Stage("blend", variant(TILE_STATISTICS), scratch, signal, cell=BAND_ROWS),
            Stage("blend", variant(TEMPORAL_ACCUMULATION), scratch, signal),
            *(Stage("smooth", variant(ATROUS), turn(round), signal, round) for round in range(rounds)),
        ]
    return [*stages, Stage("compose", variant(REMODULATE), turn(rounds), round=rounds)]


def _cells(size: Size, cell: int) -> Size:
    return -(-size[0] // cell), -(-size[1] // cell)


def record_stage(frame: Frame, span: Span, number: int, stage: Stage, size: Size) -> None:
    """The rows of a stage that lie in a span, in as many submits as they need."""
    (width, height), workload = _cells(size, stage.cell), frame.budget.filtered_pixel
    rows = span.rows(number, height)
    while rows:
        frame.time_as(stage.timer)
        bands = frame.admit(workload, -(-len(rows) // BAND_ROWS), BAND_ROWS * width)
        groups = (-(-width // GROUP_WIDTH), bands)
        frame.dispatch(stage.kernel, groups, (rows.start, stage.round, stage.signal), stage.aliases)
        rows = rows[bands * BAND_ROWS :]


class Svgf(Pass):
    timer = TIMERS[0]
    shaders = (REPROJECT, TILE_STATISTICS, TEMPORAL_ACCUMULATION, ATROUS, REMODULATE)

    def variants(self, needs: Needs, mode: Mode, profile: Profile) -> list[Variant]:
        return [stage.kernel for stage in _stages(needs.features, mode, _rounds(mode)) if mode.denoises]

    def record(self, frame: Frame) -> None:
        plan = frame.plan
        if not plan.temporal:
            return
        frame.image(
            HISTORY, plan.room, layers := signal_count(frame.scene.needs.features, plan.mode), clears=False
        )
        frame.image(TAA_HISTORY, plan.room, 2, clears=False)
        frame.image(TILES, _cells(plan.room, BAND_ROWS), layers, clears=False)
        stages = _stages(frame.scene.needs.features, plan.mode, _rounds(plan.mode))
        span = Span(*(end * len(stages) / stage_count(plan.mode) for end in plan.denoising))
        for number, stage in enumerate(stages):
            record_stage(frame, span, number, stage, plan.region.size)
