"""Work on another thread, and noticing that files have changed."""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from engine.core.mistakes import is_users_file

Result = TypeVar("Result")

TURN_SECONDS = 0.001
THREAD_NAME = "raywalk-loader"


class Cancelled(BaseException):
    pass


class Task(Generic[Result]):
    """Runs `work(task)` on a thread of its own, so that a plugin that never returns holds up no other."""

    def __init__(self, work: Callable[["Task[Result]"], Result]) -> None:
        self.progress: tuple[str, float] = ("", 0.0)
        self.cancelled = False
        self._next_rest = 0.0
        self._outcome: list[Result | BaseException] = []
        self._thread = threading.Thread(target=self._run, args=(work,), name=THREAD_NAME, daemon=True)
        self._thread.start()

    @property
    def done(self) -> bool:
        return bool(self._outcome)

    def result(self) -> Result:
        if isinstance(outcome := self._outcome[0], BaseException):
            raise outcome
        return outcome

    def report(self, text: str, fraction: float) -> None:
        self.progress = (text, fraction)

    def give_way(self) -> None:
        """Rests for half of the time. A loop of short numpy calls drops and retakes the GIL so quickly
        that a waiting thread neither gets it nor times out."""
        if time.perf_counter() > self._next_rest:
            time.sleep(TURN_SECONDS)
            self._next_rest = time.perf_counter() + TURN_SECONDS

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

    def _run(self, work: Callable[["Task[Result]"], Result]) -> None:
        try:
            self._outcome.append(work(self))
        except BaseException as error:
            self._outcome.append(error)


def tasks_are_running() -> bool:
    return any(thread.name == THREAD_NAME for thread in threading.enumerate())


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class WatchedFiles(set[Path]):
    """Remembers how each file was when it was added, so that a save during a build is not missed."""

    def __init__(self) -> None:
        self._used: dict[Path, object] = {}
        self._last_seen: dict[Path, object] = {}

    def add(self, path: Path) -> None:
        if path not in self:
            self._used[path] = _stamp(path)
            super().add(path)

    def changed(self) -> bool:
        """True once for each change, when two looks in a row agree: editors save in several steps."""
        differing = {path: now for path, was in self._used.copy().items() if (now := _stamp(path)) != was}
        settled, self._last_seen = bool(differing) and differing == self._last_seen, dict(differing)
        if settled:
            self._used.update(differing)
        return settled
