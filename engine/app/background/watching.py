"""Noticing that files have been saved."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from engine.app.display.layer import Layer

POLL_SECONDS = 0.04


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class WatchedFiles(set[Path]):
    """Remembers how each file was when it was added, so that a save during a build is not missed."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._used: dict[Path, object] = {}
        self._last_seen: dict[Path, object] = {}
        for path in paths:
            self.add(path)

    def add(self, path: Path) -> None:
        if path not in self:
            self._used[path] = _stamp(path)
            super().add(path)

    def accept(self, path: Path) -> None:
        """Takes the file as it is now for the one that was used."""
        if path in self:
            self._used[path] = _stamp(path)

    def is_unchanged(self, path: Path) -> bool:
        return self._used.get(path) == _stamp(path)

    def changed(self) -> bool:
        """True once for each change, when two looks in a row agree: editors save in several steps."""
        differing = {path: now for path, was in self._used.copy().items() if (now := _stamp(path)) != was}
        settled, self._last_seen = bool(differing) and differing == self._last_seen, dict(differing)
        if settled:
            self._used.update(differing)
        return settled


class Polling(Layer):
    """Calls `look` now and then, and seldom enough that a slow disk takes a twentieth of the time at most."""

    def __init__(self, look: Callable[[], None]) -> None:
        self._look, self._next_look = look, 0.0

    def update(self, dt: float) -> None:
        if (now := time.perf_counter()) > self._next_look:
            self._look()
            self._next_look = now + max(POLL_SECONDS, 20 * (time.perf_counter() - now))
