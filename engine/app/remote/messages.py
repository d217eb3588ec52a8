"""What a browser may send, as pygame events. Nothing else gets through, and none of it names a file."""

from typing import Any

import pygame
from pygame.event import Event

from engine.app.display.keyboard import SCANCODES

MAX_SIDE, MAX_PIXELS = 8192, 3840 * 2400
MAX_TEXT = 200
MAX_WHEEL = 20
SHIFT, CTRL, ALT, GUI = pygame.KMOD_LSHIFT, pygame.KMOD_LCTRL, pygame.KMOD_LALT, pygame.KMOD_LGUI
MODIFIERS = {"shift": SHIFT, "ctrl": CTRL, "alt": ALT, "meta": GUI}
PLAIN = {
    "focus": pygame.WINDOWFOCUSGAINED,
    "blur": pygame.WINDOWFOCUSLOST,
    "leave": pygame.WINDOWLEAVE,
    "shown": pygame.WINDOWRESTORED,
    "hidden": pygame.WINDOWMINIMIZED,
}
UNLOCKED = pygame.event.custom_type()  # the browser has let the pointer go


def to_event(message: Any) -> Event:
    """Raises a ValueError for whatever the page would not send."""
    match message:
        case {"type": "key", "down": bool(down), "place": str(place), "label": str(label)} if len(label) <= 1:
            return Event(
                pygame.KEYDOWN if down else pygame.KEYUP,
                scancode=SCANCODES.get(place, 0),
                key=ord(label.lower()[0]) if label and label.isprintable() else 0,
                mod=_modifiers(message),
                repeat=message.get("repeat") is True,
            )
        case {"type": "text", "text": str(text)} if len(text) <= MAX_TEXT:
            return Event(pygame.TEXTINPUT, text=text)
        case {"type": "move", "at": at, "by": by, "buttons": [bool(), bool(), bool()] as buttons}:
            return Event(
                pygame.MOUSEMOTION, pos=_pair(at), rel=_pair(by), buttons=buttons, mod=_modifiers(message)
            )
        case {"type": "button", "down": bool(down), "button": int(1 | 2 | 3 as button), "at": at}:
            kind = pygame.MOUSEBUTTONDOWN if down else pygame.MOUSEBUTTONUP
            return Event(kind, button=int(button), pos=_pair(at), mod=_modifiers(message))
        case {"type": "wheel", "steps": int(steps), "by": int() | float() as by} if (
            abs(steps) <= MAX_WHEEL and abs(by) <= MAX_WHEEL
        ):
            return Event(pygame.MOUSEWHEEL, x=0, y=steps, precise_y=by)
        case {"type": "size", "size": size}:
            width, height = _pair(size)
            if min(width, height) > 0 and width * height <= MAX_PIXELS:
                return Event(pygame.VIDEORESIZE, size=(width, height))
        case {"type": "unlock"}:
            return Event(UNLOCKED)
        case {"type": str(name)} if name in PLAIN:
            return Event(PLAIN[name])
    raise ValueError("not a message that the page sends")


def _pair(given: Any) -> tuple[int, int]:
    match given:
        case [int(x), int(y)] if max(abs(x), abs(y)) <= MAX_SIDE:
            return int(x), int(y)
    raise ValueError(f"expected two whole numbers up to {MAX_SIDE}")


def _modifiers(message: dict[str, Any]) -> int:
    return sum(bit for name, bit in MODIFIERS.items() if message.get(name) is True)
