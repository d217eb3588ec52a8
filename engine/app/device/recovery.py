"""Gets the window going again after the device was lost or memory ran out."""

import logging
import math
import time
import weakref
from collections.abc import Callable

from engine.app.device.host import RendererHost
from engine.core.errors import DeviceFault, RaywalkError

SECOND_FAULT_SECONDS = 60  # a scene that fails again so soon is the cause
RESTART_TRIES, RESTART_PAUSE = 10, 0.5  # a driver needs a few seconds after a reset
TWICE = "This happened twice."

log = logging.getLogger("raywalk")


def fault_in(error: BaseException | None) -> str | None:
    """What to tell the user, if the device or memory is at the root of an error."""
    while error is not None:
        if isinstance(error, DeviceFault):
            return str(error)
        if isinstance(error, MemoryError):
            return "The computer is out of memory."
        error = error.__cause__
    return None


class Recovery:
    """A new device also gives back what other scenes held. While one `is_due`, nothing is drawn."""

    def __init__(self, host: RendererHost) -> None:
        self._host = host
        self.is_due = False
        self._failed_at: weakref.WeakKeyDictionary[object, float] = weakref.WeakKeyDictionary()

    def retries(self, fault: str, suspect: object) -> bool:
        """Asks for a new device, and says whether what met the fault gets another try."""
        now, self.is_due = time.monotonic(), True
        if now - self._failed_at.pop(suspect, -math.inf) < SECOND_FAULT_SECONDS:
            return False
        self._failed_at[suspect] = now
        log.warning("%s Starting the renderer again.", fault)
        return True

    def restart(self, forget_pictures: Callable[[], None]) -> bool:
        """Returns whether there is a new device."""
        for tries_left in reversed(range(RESTART_TRIES)):
            try:
                self.is_due = not self._host.restart(forget_pictures)
                break
            except RaywalkError:
                if not tries_left:
                    raise
                time.sleep(RESTART_PAUSE)
        return not self.is_due
