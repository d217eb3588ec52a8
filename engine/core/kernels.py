"""Compiled array loops: the decorator for them, and a way to spread one over the cores."""

import functools
import itertools
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar, cast

import numba
from numba.core.registry import cpu_target

from engine.core.locations import CACHE

numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(CACHE / "kernels")  # type: ignore[attr-defined]

Function = TypeVar("Function", bound=Callable[..., Any])

THREADS = min(os.cpu_count() or 1, 8)
PARTS_A_WORKER = 2


def kernel(function: Function) -> Function:
    """Compiles on first use, caches on disk, and runs without the GIL.

    Make large arrays outside: numpy asks for huge pages, which are far quicker to touch, and numba does not.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A small helper of kernels. It makes no array, and so need not count references to its arguments."""
    bare: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(forceinline=True, error_model="numpy", **bare)(function)


def load_compiler() -> None:
    """Does now what numba does before the first kernel: it makes a few hundred thousand lasting objects."""
    cpu_target.target_context.refresh()


def spread(function: Callable[..., Any], start: int, stop: int, *args: Any, grain: int = 8192) -> list[Any]:
    """Calls `function(low, high, *args)` on parts of a range at once, and returns the results in order.

    Parts go to whoever is free, the caller included, so a frame waits neither for a helper that is slow to
    wake nor for one that a background build occupies.
    """
    workers = min(THREADS, (stop - start) // grain)
    if workers < 2:
        return [function(start, stop, *args)]
    parts = min(PARTS_A_WORKER * workers, stop - start)
    edges = [start + (stop - start) * part // parts for part in range(parts + 1)]
    unclaimed = iter(list(itertools.pairwise(edges)))  # one that threads can share
    finished: SimpleQueue[tuple[int, Any]] = SimpleQueue()

    def work() -> None:
        for low, high in unclaimed:
            try:
                outcome = function(low, high, *args)
            except BaseException as error:  # raised when no helper is using the arguments any more
                outcome = error
            finished.put((low, outcome))

    errands = _errands()
    for _ in range(workers - 1):
        errands.put(work)
    work()
    results = [result for _, result in sorted(finished.get() for _ in range(parts))]
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results


@functools.cache
def _errands() -> SimpleQueue[Callable[[], None]]:
    """Starts the helpers. An executor's futures would cost a frame of many small jobs a millisecond."""
    errands: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            errands.get()()

    for _ in range(THREADS):
        threading.Thread(target=serve, name="raywalk-kernel", daemon=True).start()
    return errands
