"""Stops a plugin's callback that loops for ever.

A thread notices that no frame has begun for a while, and has the main thread look at its own stack. A look
counts against the callback only if the user's code has moved on since the one before, so a single slow call,
such as a compile, an import, a sleep or a prompt, counts once however long it takes. After enough of them a
trace function raises in the user's own frame, where no state of the engine's can be half written.
"""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

from engine.core import jobs
from engine.core.mistakes import EndlessLoop, is_users_file

LOOK_SECONDS = 0.25
MOST_LOOKS = 40
SPARE_LOOKS = 4  # in which the loop may come round; after them any line will do, as in a recursion

# A pending call runs on the main thread between two instructions, as a signal handler does, on every system.
_PendingCall = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)


class Watchdog:
    """`heartbeat` gives something new in each frame. Only the main thread can be watched."""

    def __init__(self, heartbeat: Callable[[], object]) -> None:
        self._heartbeat = heartbeat
        self._closing = threading.Event()
        self._pending_look, self._is_asked = _PendingCall(self._look), False
        self._forget()
        is_main = threading.current_thread() is threading.main_thread()
        self._thread = jobs.start(jobs.Lane.WATCHDOG, self._watch) if is_main else None

    def close(self) -> None:
        self._closing.set()
        if self._thread:
            self._thread.join()
        self._forget()

    def _watch(self) -> None:
        before = self._heartbeat()
        while not self._closing.wait(LOOK_SECONDS):
            is_stalled = before == (before := self._heartbeat())
            if (is_stalled or self._lasting) and not self._is_asked:
                self._is_asked = True
                if ctypes.pythonapi.Py_AddPendingCall(self._pending_look, None):  # its queue is full
                    self._is_asked = False

    # The rest runs on the main thread.

    def _forget(self) -> None:
        self._lasting: list[FrameType] = []  # the user's frames that were there at every look
        self._callee: FrameType | None = None
        self._looks, self._last_instruction = 0, -1
        if sys.gettrace() == self._trace:
            sys.settrace(None)

    def _look(self, _: object) -> int:
        frames, callee = _users_frames(sys._getframe().f_back)
        if not frames or frames[:1] != self._lasting[:1] or self._is_debugged():
            self._forget()
            self._lasting = frames
        elif callee is None or callee is not self._callee:
            self._looks += 1
            self._lasting = [frame for frame in self._lasting if frame in frames]
            if self._looks >= MOST_LOOKS:
                self._arm(frames)
        self._callee, self._is_asked = callee, False
        return 0

    def _is_debugged(self) -> bool:
        monitoring = getattr(sys, "monitoring", None)  # from Python 3.12
        is_monitored = monitoring is not None and monitoring.get_tool(monitoring.DEBUGGER_ID) is not None
        return is_monitored or sys.gettrace() not in (None, self._trace)

    def _arm(self, frames: list[FrameType]) -> None:
        self._last_instruction = self._lasting[-1].f_lasti
        for frame in frames:
            frame.f_trace = self._trace
        sys.settrace(self._trace)

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        if event != "line" or not self._lasting:
            return None  # so that no frame that is called from here on is traced
        if frame is self._lasting[-1]:
            # The head of the loop is the line to name, and lies outside any `try` in its body.
            has_come_round, self._last_instruction = frame.f_lasti <= self._last_instruction, frame.f_lasti
        else:
            has_come_round = False
        if has_come_round or self._looks >= MOST_LOOKS + SPARE_LOOKS:
            raise EndlessLoop(f"stopped here, after {MOST_LOOKS * LOOK_SECONDS:g} seconds without a frame")
        return self._trace


def _users_frames(innermost: FrameType | None) -> tuple[list[FrameType], FrameType | None]:
    """Those that the window has called, outermost first, and the frame that the last of them is calling."""
    users: list[FrameType] = []
    callee, is_in_window = None, False
    for frame, _ in reversed(list(traceback.walk_stack(innermost)) if innermost else []):
        if frame.f_globals.get("__name__", "").startswith("engine.app."):
            is_in_window = True
        elif is_in_window and is_users_file(frame.f_code.co_filename):
            users.append(frame)
            callee = None
            continue
        callee = callee or (frame if users else None)
    return users, callee
