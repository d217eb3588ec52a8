"""Work on another thread that reports its progress, and can be cancelled."""

import ctypes
import sys
import time
from collections.abc import Callable

from engine.core import jobs
from engine.core.mistakes import is_users_file

TURN_SECONDS = 0.001


class Cancelled(BaseException):
    pass


class Task[Result]:
    """Runs `work(task)` on a thread of its own, so that a plugin that never returns holds up no other."""

    def __init__(self, work: Callable[[Task[Result]], Result]) -> None:
        self.progress: tuple[str, float] = ("", 0.0)
        self.cancelled = False
        self._outcome: list[Result | BaseException] = []
        self._thread = jobs.start(jobs.Lane.LOADER, lambda: self._run(work))

    @property
    def done(self) -> bool:
        return bool(self._outcome)

    def result(self) -> Result:
        if isinstance(outcome := self._outcome[0], BaseException):
            raise outcome
        return outcome

    def report(self, text: str, fraction: float) -> None:
        self.progress = (text, fraction)

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def cancel(self) -> None:
        """Ends the work at its next `check`, or at once inside the user's code, which may never end."""
        self.cancelled = True
        file = self._running_file()
        # Looking at the disk lets the thread run on, perhaps into the engine.
        if not self.done and file and is_users_file(file) and self._running_file() == file:
            thread = ctypes.c_ulong(self._thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Cancelled))

    def _running_file(self) -> str | None:
        frame = sys._current_frames().get(self._thread.ident or 0)
        return frame.f_code.co_filename if frame else None

    def _run(self, work: Callable[[Task[Result]], Result]) -> None:
        try:
            self._outcome.append(work(self))
        except BaseException as error:
            self._outcome.append(error)


class TurnTaking:
    """A loop of short numpy calls drops and retakes the GIL so fast that a waiting thread never gets it."""

    def __init__(self) -> None:
        self._next_rest = 0.0

    def give_way(self) -> None:
        """Rests for half of the time."""
        if time.perf_counter() > self._next_rest:
            time.sleep(TURN_SECONDS)
            self._next_rest = time.perf_counter() + TURN_SECONDS
