"""The one service that runs background work. Its lanes are the map of raywalk's threads."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from enum import Enum
from typing import Any, TypeVar

Result = TypeVar("Result")

THREADS = min(os.cpu_count() or 1, 8)


class Lane(Enum):
    """A job may wait only for jobs of a lane that is listed after its own."""

    TREES = "trees", 2  # owns its copy of the boxes; the scene's thread adopts the finished tree
    MESHES = "meshes", THREADS  # reads immutable geometry, and returns a BLAS or mipmaps
    PIPELINES = "pipelines", 3  # compiles one Vulkan pipeline, which the pipeline cache then owns


def submit(lane: Lane, work: Callable[..., Result], *args: Any) -> Future[Result]:
    return _pool(lane).submit(work, *args)


@functools.cache
def _pool(lane: Lane) -> ThreadPoolExecutor:
    name, threads = lane.value
    return ThreadPoolExecutor(threads, f"raywalk-{name}")
