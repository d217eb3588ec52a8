"""Gets the window going again after the device was lost or memory ran out."""

import logging
import math
import time
import weakref

from engine.app.input.keyboard import shown
from engine.app.layer import Layer
from engine.app.loading.stage import Stage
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


class Recovery(Layer):
    """A new device also gives back what other scenes held. While one `is_due`, nothing is drawn."""

    def __init__(self) -> None:
        self.is_due = False
        self._failed_at: weakref.WeakKeyDictionary[Stage, float] = weakref.WeakKeyDictionary()

    def retries(self, fault: str, stage: Stage) -> bool:
        """Asks for a new device, and says whether the scene that met the fault gets another try."""
        now, self.is_due = time.monotonic(), True
        if now - self._failed_at.pop(stage, -math.inf) < SECOND_FAULT_SECONDS:
            keys = [f" {shown(key)} tries again." for key in self.app.config.keys["reload"][:1]]
            stage.problem = f"{stage.entry.name}: {fault}\n{TWICE}{''.join(keys)}"
            return False
        self._failed_at[stage] = now
        log.warning("%s Starting the renderer again.", fault)
        return True

    def update(self, dt: float) -> None:
        for tries_left in reversed(range(RESTART_TRIES if self.is_due else 0)):
            try:
                self.is_due = not self.app.viewport.restart()
                return
            except RaywalkError:
                if not tries_left:
                    raise
                time.sleep(RESTART_PAUSE)
