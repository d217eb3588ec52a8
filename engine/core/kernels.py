"""Compiled array loops: the decorator for them, and a way to spread one over the cores."""

import itertools
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, cast

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from engine.core.jobs import THREADS, Lane, offer
from engine.core.kernel_cache import KernelCache
from engine.core.locks import Rank, hold_across_forks

PARTS_A_WORKER = 2

hold_across_forks(global_compiler_lock, Rank.COMPILER)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiles on first use, caches on disk, and runs without the GIL.

    Make large arrays outside: numpy asks for huge pages, which are far quicker to touch, and numba does not.
    """
    bare: dict[str, Any] = {"no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **bare)(function)
    dispatcher._cache = KernelCache(function, dispatcher)
    return cast(Function, dispatcher)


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

    for _ in range(workers - 1):
        offer(Lane.KERNELS, work)
    work()
    results = [result for _, result in sorted(finished.get() for _ in range(parts))]
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results
