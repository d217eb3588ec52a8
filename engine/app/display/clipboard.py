"""The desktop's clipboard."""

import pygame


def copy(text: str) -> bool:
    """Returns whether there is a clipboard to copy to."""
    try:
        pygame.scrap.put_text(text.encode(errors="replace").decode())  # SDL takes no lone surrogates
    except pygame.error:
        return False
    return True


def paste() -> str:
    try:
        return pygame.scrap.get_text()
    except pygame.error, UnicodeDecodeError:
        return ""
