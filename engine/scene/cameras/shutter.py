"""A picture with an open shutter takes time: the scene plays on while it is taken."""

import functools
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, cast

from engine.content.params import to_number
from engine.core.types import Size

MAX_SHUTTER = 3600
MOST_MOMENTS = 256
MOST_DENOISED_MOMENTS, FEWEST_DENOISED_SAMPLES = 32, 4  # each is denoised alone
LONGEST_STEP = 1 / 60

Play = Callable[[float], object]  # moves a scene to so many seconds after the shutter opened


class Playable(Protocol):
    paused: bool

    def advance(self, dt: float = 0.0, **player_input: Any) -> Any: ...


class Moment(NamedTuple):
    seconds: float  # after the shutter opened
    samples: range


def moments_of(shutter: float, samples: int, denoises: bool) -> list[Moment]:
    """The middles of equal parts of the time, and their shares of a pixel's samples."""
    count = min(samples, MOST_DENOISED_MOMENTS if denoises else MOST_MOMENTS) if shutter else 1
    if denoises and shutter:
        samples = max(samples, count * FEWEST_DENOISED_SAMPLES)
    return [
        Moment(shutter * (n + 0.5) / count, range(samples * n // count, samples * (n + 1) // count))
        for n in range(count)
    ]


@dataclass
class _Pace:
    ahead: float = 0  # how far a picture has played the scene beyond its user's last `advance`
    depth: int = 0  # of calls of `advance`


_paces: weakref.WeakKeyDictionary[Any, _Pace] = weakref.WeakKeyDictionary()


def _pace_of(scene: Any) -> _Pace:
    return _paces.get(scene) or _paces.setdefault(scene, _Pace())


def paced[Advance: Callable[..., Any]](advance: Advance) -> Advance:
    """Shortens a step by what the last picture has played, so that a loop of both keeps its speed."""

    @functools.wraps(advance)
    def shortened(scene: Any, dt: float = 0.0, **player_input: Any) -> Any:
        pace = _pace_of(scene)
        if pace.ahead:
            dt = to_number(dt, 0)
            dt, pace.ahead = max(dt - pace.ahead, 0), max(pace.ahead - dt, 0)
        pace.depth += 1
        try:
            return advance(scene, dt, **player_input)
        finally:
            pace.depth -= 1

    return cast(Advance, shortened)


def player_of(scene: Playable, size: Size) -> Play | None:
    """None where time cannot pass: in a pause, and within the scene's own step."""
    pace, played = _pace_of(scene), 0.0

    def play(seconds: float) -> None:
        nonlocal played
        while (dt := min(seconds - played, LONGEST_STEP)) > 0:
            pace.ahead = 0
            scene.advance(dt, size=size)
            pace.ahead = played = seconds if dt < LONGEST_STEP else played + dt

    return None if scene.paused or pace.depth else play
