"""A message for someone who started the program with a double click, and so has no terminal."""

import contextlib
import os

import pygame

from engine.app.display.window import INVISIBLE_DRIVERS


def alert(title: str, message: str) -> None:
    if os.environ.get("SDL_VIDEODRIVER") not in INVISIBLE_DRIVERS:
        with contextlib.suppress(pygame.error):
            pygame.display.message_box(title, message, message_type="error")
