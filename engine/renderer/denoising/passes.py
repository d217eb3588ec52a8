"""The denoiser's kernels, and the order in which they run."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.gpu.commands import Commands
from engine.gpu.pipelines import Pipeline
from engine.renderer.interface import BAND_ROWS, FILTER_COLUMNS, Features

Size = tuple[int, int]

SMOOTHING_ROUNDS, FRUGAL_SMOOTHING_ROUNDS = 5, 3
PASS_NAMES = ("reproject", "blend", "smooth", "compose", "anti-alias")


def signal_count(features: Features) -> int:
    """As in shaders/denoise/signals.glsl."""
    return 2 - features.is_frugal + features.has_specular + features.has_fog


def layer_count(features: Features) -> int:
    """As in shaders/denoise/layers.glsl."""
    return 4 + 4 * signal_count(features)


class Pass(NamedTuple):
    name: str
    kernel: Pipeline
    size: Size
    signals: int = 1
    round: int = 0

    def record(self, commands: Commands, rows: range) -> None:
        commands.push(rows.start, 0, 0, 0, 0, self.round)
        columns = -(-self.size[0] // FILTER_COLUMNS)
        commands.dispatch(self.kernel, columns * self.signals, -(-len(rows) // BAND_ROWS))
        commands.barrier()
        commands.mark(self.name)


@dataclass(frozen=True)
class Filters:
    """Each kernel is the file of its name in shaders/denoise/."""

    features: Features
    reproject: Pipeline
    survey: Pipeline
    blend: Pipeline
    smooth: Pipeline
    compose: Pipeline
    resolve: Pipeline

    def passes(self, size: Size, resolved_size: Size) -> list[Pass]:
        signals, tiles = signal_count(self.features), (-(-size[0] // BAND_ROWS), -(-size[1] // BAND_ROWS))
        rounds = FRUGAL_SMOOTHING_ROUNDS if self.features.is_frugal else SMOOTHING_ROUNDS
        return [
            Pass("reproject", self.reproject, size, signals),
            Pass("blend", self.survey, tiles, signals),
            Pass("blend", self.blend, size, signals),
            *(Pass("smooth", self.smooth, size, signals, round) for round in range(rounds)),
            Pass("compose", self.compose, size, round=rounds),
            Pass("anti-alias", self.resolve, resolved_size),
        ]
