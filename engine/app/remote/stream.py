"""The top layer of a remote window. It joins the window to one viewer at a time."""

import queue
import threading
from typing import Any

import pygame

from engine.app.display import clipboard
from engine.app.display.layer import Layer
from engine.app.display.presenting import pixels_of
from engine.app.remote.messages import to_event
from engine.app.remote.sender import Send, Sender
from engine.app.remote.window import RemoteWindow
from engine.app.viewport.viewport import Viewport

PATIENCE_SECONDS = 10  # for room among the window's events


class Stream(Layer):
    """`attach`, `receive` and `detach` may be called on any thread. A new viewer replaces the last."""

    def __init__(self, window: RemoteWindow, viewport: Viewport) -> None:
        self._window, self._viewport = window, viewport
        self._lock = threading.Lock()
        self._viewer: Sender | None = None  # the newest, which the next frame begins to serve
        self._served: Sender | None = None
        self._state: dict[str, Any] = {}

    def attach(self, send: Send) -> Sender:
        with self._lock:
            old, self._viewer = self._viewer, (viewer := Sender(send))
        if old:
            old.tell({"replaced": True})
            old.close()
        self._post(pygame.event.Event(pygame.WINDOWFOCUSLOST))  # lets go of the last viewer's keys
        return viewer

    def receive(self, viewer: Sender, message: Any) -> None:
        """Raises a ValueError for a message that is not the page's, or for more than the window can take."""
        if message == {"type": "ack"}:
            viewer.acknowledge()
        elif (event := to_event(message)) and viewer is self._viewer and not self._post(event):
            raise ValueError("too many messages")

    def detach(self, viewer: Sender) -> None:
        viewer.close()
        with self._lock:
            if viewer is self._viewer:
                self._viewer = None
                self._post(pygame.event.Event(pygame.WINDOWFOCUSLOST))

    def update(self, dt: float) -> None:
        window, viewer = self._window, self._viewer
        if viewer is not self._served:
            self._served, self._state = viewer, {}
            window.minimized, window.redraw = viewer is None, True
        if viewer is None:
            window.minimized = True
            return
        viewer.set_still(self._viewport.idle)
        state = {"title": pygame.display.get_caption()[0], "steering": window.steering}
        if state != self._state:
            self._state = state
            viewer.tell(state)
        if copied := clipboard.paste():  # the dummy driver's clipboard is this process's own
            viewer.tell({"copy": copied})
            clipboard.copy("")

    def draw(self, surface: pygame.Surface) -> None:
        if self._served:
            self._served.offer(pixels_of(self._window.surface).copy())

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()

    def _post(self, event: pygame.event.Event) -> bool:
        try:
            self._window.inbox.put(event, timeout=PATIENCE_SECONDS)
        except queue.Full:
            return False
        return True
