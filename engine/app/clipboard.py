"""The desktop's clipboard."""

import warnings

import pygame

TEXT = "text/plain;charset=utf-8"


def copy(text: str) -> bool:
    """Returns whether there is a clipboard to copy to."""
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # pygame-ce's
            pygame.scrap.init()
            pygame.scrap.put(TEXT, text.encode())
    except (pygame.error, NotImplementedError):
        return False
    return True


def paste() -> str:
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pygame.scrap.init()
            return (pygame.scrap.get(TEXT) or b"").decode(errors="replace").rstrip("\0")
    except (pygame.error, NotImplementedError):
        return ""
