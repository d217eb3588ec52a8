"""Encoding of finished frames, which on a GPU can take longer than rendering them."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait

from engine.core.interrupts import ctrl_c_put_off
from engine.core.jobs import THREADS, Lane, submit
from engine.core.types import Size

MAX_WAITING_PIXELS = 64_000_000


class Backlog:
    """Does jobs on other threads, which no interrupt reaches.

    `stopped_by` is the interrupt or error that cut the frames short. The caller raises it once it has saved.
    """

    def __init__(self, size: Size) -> None:
        self.stopped_by: BaseException | None = None
        self._most_waiting = min(THREADS, MAX_WAITING_PIXELS // (size[0] * size[1]))

    @property
    def reason(self) -> str:
        return "interrupted" if isinstance(self.stopped_by, KeyboardInterrupt) else "stopped by an error"

    def do[Result](self, jobs: Iterable[Callable[[], Result]], lane: Lane = Lane.IMAGES) -> list[Result]:
        """Works while `jobs` renders the next ones. However that ends, it finishes those it has taken."""
        taken: list[Future[Result]] = []
        try:
            for job in jobs:
                with ctrl_c_put_off():  # or a job could be started and not be waited for
                    taken.append(submit(lane, job))
                if len(taken) > self._most_waiting:
                    taken[-self._most_waiting - 1].result()
        except BaseException as error:
            self.stopped_by = self.stopped_by or error
        try:
            with ctrl_c_put_off():
                wait(taken)
        except KeyboardInterrupt as interrupt:
            if not all(job.done() for job in taken):  # a second Ctrl-C, which waits for nothing
                raise
            self.stopped_by = self.stopped_by or interrupt
        return [job.result() for job in taken]
