"""Compiled array loops: the decorator for them, and a way to spread one over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
from numba.core.registry import cpu_target

from engine.locations import CACHE

numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(CACHE / "kernels")  # type: ignore[attr-defined]

Function = TypeVar("Function", bound=Callable[..., Any])

THREADS = min(os.cpu_count() or 1, 8)
_helpers = ThreadPoolExecutor(THREADS, "raywalk-kernel")


def kernel(function: Function) -> Function:
    """Compiles on first use, caches on disk, and runs without the GIL.

    Make large arrays outside: numpy asks for huge pages, which are far quicker to touch, and numba does not.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A small helper of kernels. A real call would count references to each array argument."""
    return numba.njit(inline="always", error_model="numpy")(function)


def load_compiler() -> None:
    """Does now what numba does before the first kernel: it makes a few hundred thousand lasting objects."""
    cpu_target.target_context.refresh()


def spread(function: Callable[..., Any], start: int, stop: int, *args: Any, grain: int = 8192) -> list[Any]:
    """Calls `function(low, high, *args)` on parts of a range at once, and returns the results."""
    parts = max(1, min(THREADS, (stop - start) // grain))
    if parts == 1:
        return [function(start, stop, *args)]
    edges = [start + (stop - start) * part // parts for part in range(parts + 1)]
    jobs = [_helpers.submit(function, edges[part], edges[part + 1], *args) for part in range(1, parts)]
    results = [function(edges[0], edges[1], *args)]
    for part, job in enumerate(jobs, 1):
        # A frame must not queue behind a background build that occupies the helpers.
        results.append(function(edges[part], edges[part + 1], *args) if job.cancel() else job.result())
    return results
