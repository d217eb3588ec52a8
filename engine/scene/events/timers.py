"""Functions that wait for a moment of scene time."""

import heapq
from collections.abc import Callable
from typing import Any

from engine.content.checked import Strict

SHORTEST_INTERVAL = 0.001
ROUNDING = 1e-9  # sixty steps of 1/60 s add up to a little less than a second


class Timer(Strict):
    def __init__(self, action: Callable[[], Any], interval: float | None) -> None:
        self._action: Callable[[], Any] | None = action
        self._interval = interval

    @property
    def active(self) -> bool:
        """Whether it will still call its function."""
        return self._action is not None

    def cancel(self) -> None:
        self._action = None


class Timers:
    """A frame costs only those that are due."""

    def __init__(self) -> None:
        self._queue: list[tuple[float, int, Timer]] = []
        self._count = 0

    def add(self, action: Callable[[], Any], due: float, interval: float | None) -> Timer:
        heapq.heappush(self._queue, (due, self._count, timer := Timer(action, interval)))
        self._count += 1
        return timer

    def run_until(self, time: float) -> None:
        """One that is set meanwhile waits for the next call, so that `after(0)` cannot loop for ever."""
        first_new = self._count
        while self._queue and self._queue[0][0] <= time + ROUNDING and self._queue[0][1] < first_new:
            due, number, timer = heapq.heappop(self._queue)
            if action := timer._action:
                if timer._interval is None:
                    timer.cancel()
                else:
                    heapq.heappush(self._queue, (due + timer._interval, number, timer))
                action()

    def put_off(self, seconds: float) -> None:
        self._queue = sorted((due + seconds, number, timer) for due, number, timer in self._queue)

    def actions(self) -> list[Callable[[], Any]]:
        return [timer._action for _, _, timer in self._queue if timer._action]
