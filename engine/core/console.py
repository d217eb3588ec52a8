"""Warnings and progress on the terminal."""

import contextlib
import logging
import sys
import threading
from collections.abc import Callable, Iterator

from tqdm import tqdm

log = logging.getLogger("raywalk")


class _Bar(tqdm):
    _lock = threading.RLock()  # tqdm's own is shared with child processes, and starts one to look after it


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def say(message: str) -> None:
    if sys.stderr:  # pythonw.exe has none
        with contextlib.suppress(OSError):  # a terminal that has hung up must not stop work being saved
            _Bar.write(f"raywalk: {message}", file=sys.stderr)


def print_warnings() -> None:
    """Sends warnings to stderr, unless the program that uses us has set up logging itself."""
    if not log.hasHandlers():
        log.addHandler(_Printer())


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the fraction done. Work that takes under a second shows nothing."""
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    in_log = not sys.stderr.isatty()
    interval = 5 if in_log else 0.1
    with _Bar(total=1, desc=label, bar_format=layout, delay=1, mininterval=interval, leave=in_log) as bar:

        def report(fraction: float) -> None:
            bar.update(min(fraction, 1) - bar.n)

        yield report
