"""Cuts long work into several submits, because drivers reset a device whose submit takes two seconds."""

import collections

from engine.errors import RaywalkError
from engine.gpu.commands import Commands
from engine.gpu.pipelines import Bindings
from engine.scene.crowding import CROWDED_STEPS, Crowding

LONGEST_MILLISECONDS = 200  # the rest is room for rays that cost more than those before them
FIRST_PATHS, FEWEST_PATHS = 1 << 14, 1 << 8
GROWTH = 4  # rows of sky are cheap, and say little of the rows below them
MOST_CPU_STEPS = 400_000  # safely under the 8 x 65,535 that trace.comp can take on Mesa's CPU driver


class Pace:
    """How many paths of one kind of work, in one scene, a submit may trace."""

    def __init__(self) -> None:
        self.paths = FIRST_PATHS

    def note(self, paths: int, milliseconds: float) -> None:
        fitting = int(paths * LONGEST_MILLISECONDS / max(milliseconds, 1e-3))
        if fitting > self.paths:
            self.paths = max(min(fitting, 2 * GROWTH * paths, GROWTH * self.paths), self.paths)
        elif milliseconds > LONGEST_MILLISECONDS / GROWTH:  # a short submit is mostly overhead
            self.paths = max(fitting, FEWEST_PATHS)


class Paces:
    """One scene's."""

    def __init__(self, crowding: Crowding, device_kind: str) -> None:
        self._crowding, self._is_cpu = crowding, device_kind == "cpu"
        self._paces: collections.defaultdict[object, Pace] = collections.defaultdict(Pace)

    def of(self, work: object) -> Pace:
        pace, steps = self._paces[work], self._crowding.most_steps
        if steps > CROWDED_STEPS:  # the pile can come into view at any time
            pace.paths = min(pace.paths, FIRST_PATHS)
        if steps > MOST_CPU_STEPS and self._is_cpu:
            raise RaywalkError(
                f"Too many triangles or instances are piled in one spot: a ray would test about "
                f"{round(steps, -4):,.0f}, and a CPU driver allows {MOST_CPU_STEPS:,}. Move them apart."
            )
        return pace


class Pacer:
    """Counts the paths in one command buffer, and runs it early when more would not fit."""

    def __init__(self, commands: Commands, bindings: Bindings) -> None:
        self._commands, self._bindings = commands, bindings
        self._pace: Pace | None = None
        self._paths, self._spent = 0, 0.0

    def admit(self, pace: Pace, pixels: int, samples: int) -> int:
        """How many of `pixels` to record next."""
        if self._paths and self._paths + pixels * samples > pace.paths:
            self._commands.mark("trace")
            self._commands.pause()
            self._commands.bind(self._bindings)
            self._spent = self.learn()
        pixels = min(pixels, max(pace.paths // samples, 1))
        self._pace, self._paths = pace, self._paths + pixels * samples
        return pixels

    def learn(self) -> float:
        """After each wait. Returns the frame's milliseconds so far."""
        if not (self._pace and self._paths):
            return 0.0
        spent = self._commands.milliseconds.get("trace", self._commands.wall_milliseconds)
        self._pace.note(self._paths, spent - self._spent)
        self._paths, self._spent = 0, 0.0
        return spent
