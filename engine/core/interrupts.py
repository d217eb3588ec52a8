"""Ctrl-C, and the signals that are treated like it: kept out of work that must not be left half done."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

# From `kill`, a batch scheduler, a closed terminal, and Ctrl-Break on Windows.
TERMINATING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
INTERRUPTING = [signal.SIGINT, *TERMINATING]


class Terminated(KeyboardInterrupt):
    """A terminating signal. Whatever keeps work safe from Ctrl-C keeps it safe from this."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


def exit_status(interrupt: KeyboardInterrupt) -> int:
    """As a shell reports a program that the signal ended."""
    return 128 + (interrupt.number if isinstance(interrupt, Terminated) else signal.SIGINT)


@contextlib.contextmanager
def signals_as_interrupts() -> Iterator[None]:
    """Raises `Terminated`, once: `timeout` and a closing terminal send their signal twice.

    Whatever interrupt that has been turned into on its way, it leaves the block as a `Terminated`.
    """
    heard: list[int] = []

    def terminate(number: int, _: object) -> None:
        if not heard:
            heard.append(number)
            raise Terminated(number)

    # One that is ignored, as under `nohup`, stays so.
    unclaimed = [number for number in TERMINATING if signal.getsignal(number) == signal.SIG_DFL]
    try:
        with _handled(unclaimed, terminate):
            yield
    except KeyboardInterrupt:
        if heard:
            raise Terminated(heard[0]) from None
        raise


@contextlib.contextmanager
def ctrl_c_put_off() -> Iterator[Callable[[], None]]:
    """Interrupts act in the function that this gives, or at the end. A second Ctrl-C does at once."""
    handlers = {number: handler for number in INTERRUPTING if callable(handler := signal.getsignal(number))}
    waiting: list[int] = []

    def hear() -> None:
        if waiting:
            number, waiting[:] = waiting[0], []
            handlers[number](number, None)

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT:
            hear()
        waiting.append(number)

    with _handled(list(handlers), note):
        yield hear
    hear()


@contextlib.contextmanager
def children_uninterrupted() -> Iterator[None]:
    """A process started here outlives a signal to the whole job, and so can finish what it was given."""
    with contextlib.ExitStack() as restoring:
        if hasattr(signal, "pthread_sigmask"):
            before = signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTING)
            restoring.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


@contextlib.contextmanager
def _handled(numbers: Sequence[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    with contextlib.ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():  # no other hears signals
            for number in numbers:
                restoring.callback(signal.signal, number, signal.signal(number, handler))
        yield
