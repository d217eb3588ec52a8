"""Compiles the kernels that most scenes need in helper processes, on the cores that numba leaves idle.

Nothing is locked or waited for. The program meets the listed kernels from the first on, the helpers take
them from the last back, and each finds in the cache what the others have finished.
"""

import contextlib
import gc
import json
import os
import pkgutil
import subprocess
import sys
import threading
from collections.abc import Iterable
from pathlib import Path

from engine.core import locations
from engine.core.jobs import CORES, Lane, start

LIST = Path(__file__).with_name("first_kernels.json")  # scripts/list-kernels writes it
MOST_HELPERS = 6  # each takes 200 MB, and the slowest kernel is a sixth of the work

_START = "import sys; sys.path[:] = sys.argv[3:]; from engine.core.precompiling import assist; assist()"
_helpers: list[subprocess.Popen[bytes]] = []
_permit = threading.Semaphore(0)

type Listed = tuple[str, str]  # "module:kernel", and its argument types as numba prints them


def listed_kernels() -> list[Listed]:
    return [(name, arguments) for name, arguments in json.loads(LIST.read_bytes())]


def allow_helpers() -> None:
    """For a program that has the computer to itself. One of many workers should not call it."""
    _permit.release()
    if locations.CACHE and not os.path.isdir(locations.CACHE / "kernels"):
        _start_helpers()


def note_compiling(name: str) -> None:
    """The cache lacks this kernel. If it is the first on the list, raywalk or numba has been upgraded."""
    if name == listed_kernels()[0][0]:
        _start_helpers()


def compile_kernels(kernels: Iterable[Listed]) -> None:
    from numba import types

    for name, arguments in kernels:
        with contextlib.suppress(Exception):  # it has been edited since it was listed
            pkgutil.resolve_name(name).compile(eval(arguments, {"bool": types.boolean, **vars(types)}))


def assist() -> None:
    """A helper's side. It ends with the program, whose end closes its standard input."""
    start(Lane.WATCHDOG, lambda: (os.read(0, 1), os._exit(0)))
    gc.disable()
    number, helpers = map(int, sys.argv[1:3])
    compile_kernels(listed_kernels()[::-1][number::helpers])
    os._exit(0)


def _start_helpers() -> None:
    if locations.PACKED or not locations.CACHE or not _permit.acquire(blocking=False) or _helpers:
        return
    count, paths = min(CORES - 1, MOST_HELPERS), [str(locations.PACKAGE.parent), *map(str, sys.path)]
    with contextlib.suppress(OSError):  # it only costs time
        for number in range(count):
            helper = subprocess.Popen(
                [sys.executable, "-c", _START, str(number), str(count), *paths],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            _helpers.append(helper)
            start(Lane.HELPERS, helper.wait)
