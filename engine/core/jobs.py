"""The one service that runs background work. Its lanes are the map of raywalk's threads."""

import functools
import os
import threading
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
    # The lanes of the window and the commands. They may wait for those above, which never wait for them.
    LOADER = "loader", None  # owns the scene or the device that it makes, until the main thread takes it
    WATCHDOG = "watchdog", None  # owns nothing: it asks a stalled main thread to look at its own stack
    IMAGES = "images", THREADS  # owns a copy of one picture, which it compresses or saves
    VIDEO = "video", 1  # owns the pipe to ffmpeg, and writes frames to it in order


def submit(lane: Lane, work: Callable[..., Result], *args: Any) -> Future[Result]:
    return _pool(lane).submit(work, *args)


def start(lane: Lane, work: Callable[[], object]) -> threading.Thread:
    """For a lane with no limit, whose jobs may never end: each has a thread that exit does not wait for."""
    thread = threading.Thread(target=work, name=f"raywalk-{lane.value[0]}", daemon=True)
    thread.start()
    return thread


def is_running(lane: Lane) -> bool:
    """Whether a job that `start` began is still at work."""
    return any(thread.name == f"raywalk-{lane.value[0]}" for thread in threading.enumerate())


@functools.cache
def _pool(lane: Lane) -> ThreadPoolExecutor:
    name, threads = lane.value
    return ThreadPoolExecutor(threads, f"raywalk-{name}")
