"""Copies rows of pixels on several cores at once.

A 1080p picture takes one core under a millisecond, and waking a sleeping thread takes a tenth of that.
So while frames follow each other closely, the helpers wait for the next by polling, outside the GIL.
"""

import os
import threading
import time

import numpy as np

from engine.core.intrinsics import exchange, fetch_and_add, load, memcpy, pause
from engine.core.kernels import kernel

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
HELPERS = min(3 * CORES // 4 - 1, 11)
PIECE_BYTES = 1 << 18
WORTH_SHARING_BYTES = 1 << 21
CLOSE_FRAMES, SHORT_WAIT = 0.005, 0.0001  # seconds

# Places in the job's array. Each counter has a cache line of its own.
UNCLAIMED, FINISHED, PATIENCE = 0, 16, 32
TARGET, TARGET_PITCH, SOURCE, SOURCE_PITCH, ROW_BYTES, ROWS, PIECE_ROWS = range(33, 40)


@kernel
def _work(job: np.ndarray, waits: int) -> None:
    """Copies pieces until none is left or, if it `waits`, until the job's patience is spent on looking."""
    looks = 0
    while looks <= waits * load(job, PATIENCE):
        # The job cannot change between claiming a piece and finishing it, so it is read only then.
        piece = fetch_and_add(job, UNCLAIMED, -1) - 1 if load(job, UNCLAIMED) > 0 else -1
        if piece < 0:
            looks += 1
            pause()
            continue
        first = piece * job[PIECE_ROWS]
        rows, size = min(job[PIECE_ROWS], job[ROWS] - first), job[ROW_BYTES]
        target, source = job[TARGET] + first * job[TARGET_PITCH], job[SOURCE] + first * job[SOURCE_PITCH]
        if job[TARGET_PITCH] == job[SOURCE_PITCH] == size:
            rows, size = 1, rows * size
        for row in range(rows):
            memcpy(target + row * job[TARGET_PITCH], source + row * job[SOURCE_PITCH], size)
        fetch_and_add(job, FINISHED, 1)
        looks = 0


@kernel
def _lead(job: np.ndarray, pieces: int) -> None:
    exchange(job, FINISHED, 0)
    exchange(job, UNCLAIMED, pieces)
    _work(job, 0)
    while load(job, FINISHED) < pieces:
        pause()


class Copier:
    """For one thread's use. Making one compiles its kernels."""

    def __init__(self, helpers: int = HELPERS) -> None:
        self._job = np.zeros(48, np.int64)
        self._closed, self._last_copy = False, 0.0
        self._asleep: list[threading.Semaphore] = []
        self._helpers = max(helpers, 0)
        self._threads: list[tuple[threading.Thread, threading.Semaphore]] = []
        _lead(self._job, 0)
        self._looks_a_second = 5000 / min(self._time_of(5000) for _ in range(3))

    def copy(self, pixels: np.ndarray, target: int, pitch: int) -> None:
        """Writes (height, width, 4) bytes to the address `target`, whose rows are `pitch` bytes apart."""
        assert (
            pixels.dtype == np.uint8
            and pixels.strides[2] == 1
            and (pixels.strides[1] == 4 or pixels.shape[1] == 1)
        )
        rows, row_bytes, now = len(pixels), 4 * pixels.shape[1], time.perf_counter()
        shared = self._helpers and rows * row_bytes >= WORTH_SHARING_BYTES
        piece_rows = max(PIECE_BYTES // row_bytes, 1) if shared else rows
        gap, self._last_copy = now - self._last_copy, now
        patience = int(self._looks_a_second * (2 * gap if shared and gap < CLOSE_FRAMES else SHORT_WAIT))
        source = (pixels.ctypes.data, pixels.strides[0])
        self._job[PATIENCE : PIECE_ROWS + 1] = (patience, target, pitch, *source, row_bytes, rows, piece_rows)
        if shared:
            self._wake_helpers()
        _lead(self._job, -(-rows // piece_rows))

    def close(self) -> None:
        self._closed = True
        for thread, bell in self._threads:
            bell.release()
            thread.join()

    def _time_of(self, looks: int) -> float:
        self._job[PATIENCE], start = looks, time.perf_counter()
        _work(self._job, 1)
        return time.perf_counter() - start

    def _wake_helpers(self) -> None:
        while len(self._threads) < self._helpers:
            bell = threading.Semaphore(0)
            thread = threading.Thread(target=self._help, args=(bell,), name="raywalk-copy", daemon=True)
            self._threads.append((thread, bell))
            thread.start()
        for _ in range(len(self._asleep)):
            self._asleep.pop(0).release()

    def _help(self, bell: threading.Semaphore) -> None:
        while not self._closed:
            _work(self._job, 1)
            self._asleep.append(bell)
            bell.acquire()
