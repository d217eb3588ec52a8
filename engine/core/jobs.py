"""The one service that runs background work. Its lanes are the map of raywalk's threads."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from enum import Enum
from queue import SimpleQueue
from typing import Any

from engine.core.locks import Rank, hold_across_forks

THREADS = min(os.cpu_count() or 1, 8)
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
BLIT_THREADS = max(min(3 * CORES // 4 - 1, 11), 0)


class Lane(Enum):
    """A name and a number of threads. No job may wait for its own lane, nor for one that waits for it."""

    KERNELS = "kernels", THREADS  # borrows a part of the arrays of a thread that waits in `kernels.spread`
    TREES = "trees", 2  # owns its copy of the boxes; whoever holds the scene's lock adopts the finished BVH
    MESHES = "meshes", THREADS  # reads immutable geometry for a BLAS or mipmaps, or steps rigid bodies
    PIPELINES = "pipelines", 3  # compiles one Vulkan pipeline, which the pipeline cache then owns
    BLIT = "blit", BLIT_THREADS  # borrows rows of a picture and a surface from the thread that draws
    # The lanes of the window and the commands. They may wait for those above, which never wait for them.
    LOADER = "loader", None  # owns the scene or the device that it makes, until the main thread takes it
    WATCHDOG = "watchdog", None  # owns nothing: it asks a stalled main thread to look at its own stack
    HELPERS = "helpers", None  # owns a process that compiles kernels, and waits for its end
    STREAM = "stream", None  # owns a socket, a viewer's newest frame, or in a notebook the whole app
    IMAGES = "images", THREADS  # owns a copy of one picture, which it compresses or saves
    VIDEO = "video", 1  # owns the pipe to ffmpeg, and writes frames to it in order


def submit[Result](lane: Lane, work: Callable[..., Result], *args: Any) -> Future[Result]:
    job = _pool(lane).submit(work, *args)
    if lane in (Lane.TREES, Lane.MESHES):
        _scene_jobs.add(job)
    return job


def offer(lane: Lane, work: Callable[[], None]) -> None:
    """For work that reports its own result and errors. Futures would cost a busy frame a millisecond."""
    _errands(lane).put(work)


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


@functools.cache
def _errands(lane: Lane) -> SimpleQueue[Callable[[], None]]:
    name, threads = lane.value
    errands: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            errands.get()()

    for _ in range(threads):
        threading.Thread(target=serve, name=f"raywalk-{name}", daemon=True).start()
    return errands


class _Unfinished:
    """Jobs that a fork waits for: the child inherits the scenes that expect them, but not their threads."""

    def __init__(self) -> None:
        self._jobs: set[Future[Any]] = set()

    def add(self, job: Future[Any]) -> None:
        self._jobs.add(job)
        job.add_done_callback(self._jobs.discard)

    def acquire(self) -> None:
        for job in self._jobs.copy():
            with contextlib.suppress(CancelledError):
                job.exception()

    def release(self) -> None:
        """Nothing is held."""


def _forget_threads() -> None:
    _pool.cache_clear()
    _errands.cache_clear()
    _scene_jobs._jobs.clear()


_scene_jobs = _Unfinished()
hold_across_forks(_scene_jobs, Rank.JOBS)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
