"""How a scene is drawn."""

from engine.content.checked import Param, Value
from engine.content.params import MAX_BOUNCES, Count, Flag, Text, choice, count, flag, number, optional

VIEWS = ("path", "normals", "albedo", "depth", "cost")

MAX_SAMPLES = 1 << 24


class Settings(Value):
    """`samples` a frame and the resolution are chosen to hold `target_fps`, unless they or it are None."""

    bounces: Param[int | None, int | None] = optional(count(0, 0, MAX_BOUNCES).convert)
    view: Text = choice(*VIEWS)
    seed: Count = count(0, 0, 2**32 - 1)
    roulette: Flag = flag(True)
    samples: Param[int | None, int | None] = optional(count(1, 1, MAX_SAMPLES).convert)
    target_fps: Param[float | None, float | None] = Param(
        optional(number(60, 0.1, 10_000).convert).convert, 60
    )
    denoise: Flag = flag(True)
    light: Text = choice("all", "direct", "indirect")
    only_bounce: Param[int | None, int | None] = optional(count(0, 0, MAX_BOUNCES).convert)
