"""Stops a plugin's callback that loops for ever.

A thread notices that no frame has begun for a while, and has the main thread look at its own stack. A look
counts against the callback only if the user's code has moved on since the one before, so a single slow call,
such as a compile, an import, a sleep or a prompt, counts once however long it takes. After enough of them a
trace function raises in the user's own frame, where no state of the engine's can be half written.
"""

import ctypes
import dis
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


class _PendingCall:
    """Runs on the main thread between two instructions, as a signal handler does, but on every system."""

    def __init__(self, call: Callable[[FrameType], None]) -> None:
        self._call, self._is_waiting = call, False

    def request(self) -> None:
        if not self._is_waiting:
            self._is_waiting, api = True, ctypes.pythonapi
            # A ctypes callback would swallow a Ctrl-C that came during it, and a truth test passes it on.
            if api.Py_AddPendingCall(api.PyObject_IsTrue, ctypes.py_object(self)):
                self._is_waiting = False  # the queue is full

    def __bool__(self) -> bool:
        try:
            self._call(sys._getframe())
        finally:
            self._is_waiting = False
        return False  # which a pending call returns for success


class Watchdog:
    """`heartbeat` gives something new in each frame. Only the main thread can be watched."""

    def __init__(self, heartbeat: Callable[[], object]) -> None:
        self._heartbeat = heartbeat
        self._closing = threading.Event()
        self._pending_look = _PendingCall(self._look)
        self._beat: object = None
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
            if is_stalled or self._lasting:
                self._pending_look.request()

    # The rest runs on the main thread.

    def _forget(self) -> None:
        self._lasting: list[FrameType] = []  # the user's frames that were there at every look
        self._callee: FrameType | None = None
        self._looks = 0
        if sys.gettrace() == self._trace:
            sys.settrace(None)

    def _look(self, innermost: FrameType) -> None:
        (frames, callee), beat = _users_frames(innermost), self._heartbeat()
        is_same_call = beat == self._beat and frames and frames[:1] == self._lasting[:1]
        if not is_same_call or self._is_debugged():
            self._forget()
            self._lasting = frames
        elif callee is None or callee is not self._callee:
            self._looks += 1
            self._lasting = [frame for frame in self._lasting if frame in frames]
            if self._looks >= MOST_LOOKS:
                self._arm(frames)
        self._callee, self._beat = callee, beat

    def _is_debugged(self) -> bool:
        is_monitored = sys.monitoring.get_tool(sys.monitoring.DEBUGGER_ID) is not None
        return is_monitored or sys.gettrace() not in (None, self._trace)

    def _arm(self, frames: list[FrameType]) -> None:
        self._lasting[-1].f_trace_opcodes = True  # `while True: pass` never reaches another line
        for frame in frames:
            frame.f_trace = self._trace
        sys.settrace(self._trace)

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "call" or not self._lasting:
            return None  # so that no frame that is called from here on is traced
        is_overdue = event == "line" and self._looks >= MOST_LOOKS + SPARE_LOOKS
        if is_overdue or (event == "opcode" and frame is self._lasting[-1] and _is_jumping_back(frame)):
            raise EndlessLoop(f"stopped here, after {MOST_LOOKS * LOOK_SECONDS:g} seconds without a frame")
        return self._trace


def _is_jumping_back(frame: FrameType) -> bool:
    """The place to stop a loop: on its own line, and outside any `try` in its body."""
    return "JUMP_BACKWARD" in dis.opname[frame.f_code.co_code[frame.f_lasti]] and bool(frame.f_lineno)


def _users_frames(innermost: FrameType) -> tuple[list[FrameType], FrameType | None]:
    """Those that the window has called, outermost first, and the frame that the last of them is calling."""
    users: list[FrameType] = []
    callee, is_in_window = None, False
    for frame, _ in reversed(list(traceback.walk_stack(innermost))):
        if (module := str(frame.f_globals.get("__name__"))).startswith("engine."):
            is_in_window |= module.startswith("engine.app.")
        elif is_in_window and is_users_file(frame.f_code.co_filename):
            users.append(frame)
            callee = None
            continue
        if users and callee is None:
            callee = frame
    return users, callee
