"""Keeps Ctrl-C out of work that must not be left half done."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def ctrl_c_put_off() -> Iterator[Callable[[], None]]:
    """Ctrl-C takes effect in the function that this gives, or at the end. A second press does at once."""
    handler, is_pressed = signal.getsignal(signal.SIGINT), False
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield lambda: None
        return

    def hear() -> None:
        nonlocal is_pressed
        if is_pressed:
            is_pressed = False
            handler(signal.SIGINT, None)

    def note(*_: object) -> None:
        nonlocal is_pressed
        hear()
        is_pressed = True

    signal.signal(signal.SIGINT, note)
    try:
        yield hear
    finally:
        signal.signal(signal.SIGINT, handler)
    hear()
