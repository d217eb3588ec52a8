"""Gives each compute thread of Mesa's CPU driver a core of its own.

A frame wakes them dozens of times, each for a millisecond or so. Linux may then keep them all on the core
that woke them, and leave the others idle.
"""

import contextlib
import os
import sys
import threading
from pathlib import Path

_THREADS = Path("/proc/self/task")


def thread_ids() -> set[int]:
    """Those of this process, or none where the system does not list them."""
    with contextlib.suppress(OSError):
        return {int(thread.name) for thread in _THREADS.iterdir()}
    return set()


def spread_driver_threads(before: set[int]) -> None:
    """Of those started since `before`: the driver starts named ones to draw, then as many to compute."""
    if sys.platform != "linux":
        return
    with contextlib.suppress(OSError):  # a thread that has ended, or a sandbox: it only costs speed
        started = sorted(thread_ids() - before - {thread.native_id for thread in threading.enumerate()})
        drawing = [each for each in started if (_THREADS / f"{each}/comm").read_text().startswith("llvmpipe")]
        cores = sorted(os.sched_getaffinity(0))
        # With fewer threads than cores, programs that all chose the first cores would crowd each other.
        if len(drawing) == len(cores):
            for thread, core in zip((each for each in started if each > drawing[-1]), cores, strict=False):
                os.sched_setaffinity(thread, {core})
