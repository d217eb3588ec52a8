"""Names for SDL's keys. Movement and digits go by a key's place, everything else by its label."""

import string

import pygame

from engine.project.config import MOVEMENT, Config
from engine.scene.events.frame import key_name

# SDL's scancodes are the USB keyboard usage numbers, which pygame names only in part.
_PLACES = {
    **dict(enumerate(string.ascii_lowercase + "1234567890", 4)),
    **dict(enumerate(["enter", "escape", "backspace", "tab", "space", *"-=[]\\#;'`,./", "capslock"], 40)),
    **{57 + number: f"f{number}" for number in range(1, 13)},
    **dict(enumerate(["printscreen", "", "pause", "insert", "home", "pageup", "delete", "end"], 70)),
    **dict(enumerate(["pagedown", "right", "left", "down", "up"], 78)),
    **dict(enumerate([*(f"keypad{key}" for key in "/*-+"), "enter"], 84)),
    **dict(enumerate((f"keypad{key}" for key in "1234567890."), 89)),
    **dict(enumerate(["f13", "f14", "f15"], 104)),
    **dict(enumerate(["ctrl", "shift", "alt", ""] * 2, 224)),
}
SCANCODES = {name: code for code, name in reversed(_PLACES.items()) if name}


def name_key(event: pygame.event.Event, config: Config) -> None:
    """Gives a key event a `name`, and the `action` that it is bound to, or None."""
    place = _PLACES.get(getattr(event, "scancode", 0), "")
    name = place if place.isdigit() or place.startswith("keypad") else _label(event.key) or place
    bound = (action for action, keys in config.keys.items() if action in MOVEMENT and place in keys)
    # A layout with no Latin letters would have no shortcuts at all, so there the place stands in.
    spellings = [name] if name.isascii() else [name, place]
    others = (
        action
        for spelling in spellings
        for action, keys in config.keys.items()
        if action not in MOVEMENT and spelling in keys
    )
    # The layout can change while a key is down, so its release is known by its place.
    event.held_as = getattr(event, "scancode", 0) or -event.key
    if name == "tab" and getattr(event, "mod", 0) & (pygame.KMOD_ALT | pygame.KMOD_GUI):
        event.name, event.action = "", None  # the desktop's way to switch windows
        return
    event.name, event.action = name, next(bound, None) or next(others, None)


def latin_name(event: pygame.event.Event) -> str:
    """A named key's letter for a Ctrl chord, whatever the script of the layout."""
    return event.name if event.name.isascii() else _PLACES.get(event.held_as, "")


def scene_key(event: pygame.event.Event, config: Config) -> str:
    """The two keys after the digits go on with their row, unless their own labels are in use."""
    place = _PLACES.get(event.held_as)
    is_taken = any(entry.key == event.name for entry in config.scenes.values())
    return place if place in ("-", "=") and not is_taken else event.name


def _label(key: int) -> str:
    try:
        return key_name(chr(key) if 32 < key < 0x10000 and key != 127 else pygame.key.name(key))
    except ValueError:
        return ""


def shown(name: str) -> str:
    """A key's name as printed on it."""
    return {"pageup": "PgUp", "pagedown": "PgDn", "escape": "Esc"}.get(
        name, name.title() if "+" in name[1:-1] else name.capitalize()
    )
