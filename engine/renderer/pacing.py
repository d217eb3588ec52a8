"""Cuts long work into several submits, because drivers reset a device whose submit takes two seconds."""

import collections

from engine.accel.crowding import CROWDED_STEPS, Crowding
from engine.core.errors import RaywalkError
from engine.gpu.commands import Commands
from engine.gpu.pipelines import Bindings
from engine.renderer.denoising.passes import PASS_NAMES

LONGEST_MILLISECONDS = 200  # the rest is room for rays that cost more than those before them
FIRST_PATHS, FIRST_FILTERED_PIXELS, FEWEST = 1 << 14, 1 << 22, 1 << 8
GROWTH = 4  # rows of sky are cheap, and say little of the rows below them
MOST_CPU_STEPS = 400_000  # safely under the 8 x 65,535 that trace.comp can take on Mesa's CPU driver
UNMARKED = "unmarked"  # all of a submit's time, on a queue without timestamps


class Pace:
    """How much of one kind of work, in one scene, fills a submit. Its time is charged to `marks`."""

    def __init__(self, most: int = FIRST_PATHS, marks: tuple[str, ...] = ("trace",)) -> None:
        self.most, self.marks = most, (*marks, UNMARKED)

    def note(self, amount: int, milliseconds: float) -> None:
        fitting = int(amount * LONGEST_MILLISECONDS / max(milliseconds, 1e-3))
        if fitting > self.most:
            self.most = max(min(fitting, 2 * GROWTH * amount, GROWTH * self.most), self.most)
        elif milliseconds > LONGEST_MILLISECONDS / GROWTH:  # a short submit is mostly overhead
            self.most = max(fitting, FEWEST)


class Paces:
    """One scene's. `filtering` counts a pixel once for each pass and signal."""

    def __init__(self, crowding: Crowding, device_kind: str) -> None:
        self._crowding, self._is_cpu = crowding, device_kind == "cpu"
        self._tracing: collections.defaultdict[object, Pace] = collections.defaultdict(Pace)
        self.filtering = Pace(FIRST_FILTERED_PIXELS, PASS_NAMES)

    def tracing(self, work: object) -> Pace:
        pace, steps = self._tracing[work], self._crowding.most_steps
        if steps > CROWDED_STEPS:  # the pile can come into view at any time
            pace.most = min(pace.most, FIRST_PATHS)
        if steps > MOST_CPU_STEPS and self._is_cpu:
            raise RaywalkError(
                f"Too many triangles or instances are piled in one spot: a ray would test about "
                f"{round(steps, -4):,.0f}, and a CPU driver allows {MOST_CPU_STEPS:,}. Move them apart."
            )
        return pace


class Pacer:
    """Counts the work in one command buffer, and runs it early when more would not fit."""

    def __init__(self, commands: Commands, bindings: Bindings) -> None:
        self._commands, self._bindings = commands, bindings
        self._admitted: collections.Counter[Pace] = collections.Counter()
        self._fullness = 0.0
        self._spent_before: dict[str, float] = {}  # in this frame's earlier submits

    def admit(self, pace: Pace, pieces: int, each: int) -> int:
        """How many of `pieces` to record next. `each` is the work in one."""
        if self._fullness and self._fullness + pieces * each / pace.most > 1:
            self._commands.mark("trace")  # filters mark their own time
            self._commands.pause()
            self._commands.bind(self._bindings)
            self._spent_before = self.learn()
        pieces = min(pieces, max(pace.most // each, 1))
        self._admitted[pace] += pieces * each
        self._fullness += pieces * each / pace.most
        return pieces

    def learn(self) -> dict[str, float]:
        """After each wait. Returns the frame's milliseconds so far."""
        spent = self._commands.milliseconds or {UNMARKED: self._commands.wall_milliseconds}
        while self._admitted:
            pace, amount = self._admitted.popitem()
            pace.note(
                amount, sum(spent.get(mark, 0) - self._spent_before.get(mark, 0) for mark in pace.marks)
            )
        self._fullness, self._spent_before = 0.0, {}
        return spent
