"""The desktop's clipboard."""

import sys
import warnings

import pygame

TEXT = "text/plain;charset=utf-8"


def _encoding() -> str:
    """On Windows pygame passes the system's UTF-16 through, under this type's name."""
    return "utf-16-le" if sys.platform == "win32" else "utf-8"


def copy(text: str) -> bool:
    """Returns whether there is a clipboard to copy to."""
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # pygame-ce's
            _start()
            pygame.scrap.put(TEXT, (text + "\0" * (sys.platform == "win32")).encode(_encoding(), "replace"))
    except (pygame.error, NotImplementedError):
        return False
    return True


def paste() -> str:
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            _start()
            return (pygame.scrap.get(TEXT) or b"").decode(_encoding(), "replace").partition("\0")[0]
    except (pygame.error, NotImplementedError):
        return ""


def _start() -> None:
    if not pygame.scrap.get_init():
        pygame.scrap.init()
