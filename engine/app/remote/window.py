"""A window on SDL's dummy driver, whose events come from another thread."""

import os
import queue
from collections.abc import Iterator

import pygame

from engine.app.display.window import Window
from engine.app.remote.messages import UNLOCKED
from engine.core.errors import RaywalkError
from engine.core.types import Size

MAX_WAITING_EVENTS = 1024


class RemoteWindow(Window):
    """The browser decides its size. It counts as minimized, and so draws nothing, while nobody looks."""

    takes_files = False

    def __init__(self, size: Size, title: str | None = None) -> None:
        if pygame.display.get_init():
            raise RaywalkError("pygame has only one display, and it is in use: close its window first")
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or a notebook's kernel would outlive SIGTERM
        before, os.environ["SDL_VIDEODRIVER"] = os.environ.get("SDL_VIDEODRIVER"), "dummy"
        try:
            super().__init__(size, title=title)
        finally:
            del os.environ["SDL_VIDEODRIVER"]
            if before is not None:
                os.environ["SDL_VIDEODRIVER"] = before
        self.minimized = True
        self.inbox: queue.Queue[pygame.event.Event] = queue.Queue(MAX_WAITING_EVENTS)

    def events(self) -> Iterator[pygame.event.Event]:
        """SDL is told of the pointer and the modifiers, as layers and plugins ask it for them."""
        size = self.size
        for _ in range(self.inbox.qsize()):
            event = self.inbox.get_nowait()
            if hasattr(event, "mod"):
                pygame.key.set_mods(event.mod)
            if hasattr(event, "pos"):
                pygame.mouse.set_pos(event.pos)
            if event.type == pygame.VIDEORESIZE:
                size = event.size
            elif event.type == UNLOCKED:
                self.hold_mouse(captured=False, looking=False)
            elif not getattr(event, "repeat", False) or any(pygame.key.get_repeat()):
                yield event
        if size != self.size:
            pygame.display.set_mode(size, pygame.RESIZABLE)
        pygame.event.clear()

    def dismiss(self) -> None:
        """Esc also frees the pointer in a browser, and one press too many must not end the server."""

    def resize(self, size: Size) -> None:
        pass

    def toggle_fullscreen(self) -> None:
        pass

    def _grab_pointer(self, grabbed: bool) -> None:
        """The page does, when it hears of `steering`."""
