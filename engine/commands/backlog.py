"""Encoding of finished frames, which on a GPU can take longer than rendering them."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from engine.core.interrupts import ctrl_c_put_off
from engine.core.kernels import THREADS

Result = TypeVar("Result")

MAX_WAITING_PIXELS = 64_000_000


class Backlog:
    """Does jobs on other threads, which Ctrl-C does not reach. The caller raises `interrupt` when it can."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.interrupt: KeyboardInterrupt | None = None
        self._most_waiting = min(THREADS, MAX_WAITING_PIXELS // (size[0] * size[1]))

    def do(self, jobs: Iterable[Callable[[], Result]], in_order: bool = False) -> list[Result]:
        """Works while `jobs` renders the next ones. After Ctrl-C it takes no more, and finishes the rest."""
        taken: list[Future[Result]] = []
        with ThreadPoolExecutor(1 if in_order else THREADS, "raywalk-encoder") as pool:
            try:
                for job in jobs:
                    with ctrl_c_put_off():  # or the pool could lose track of a thread that it is starting
                        taken.append(pool.submit(job))
                    if len(taken) > self._most_waiting:
                        taken[-self._most_waiting - 1].result()
                wait(taken)
            except KeyboardInterrupt as interrupt:
                self.interrupt = interrupt
        return [job.result() for job in taken]
