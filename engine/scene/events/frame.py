"""What `on_frame` is told: the time, and the player's input. Keys are names, so this needs no pygame."""

import functools
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from engine.content.checked import Strict
from engine.core.errors import suggestion
from engine.scene.graph.vector import Vector

KEY_NAMES = frozenset(
    [
        *string.ascii_lowercase,
        *string.digits,
        *string.punctuation,
        *(f"f{number}" for number in range(1, 16)),
        *(f"keypad{key}" for key in "0123456789+-*/."),
        *("up", "down", "left", "right", "pageup", "pagedown", "home", "end", "insert", "delete"),
        *("space", "enter", "escape", "tab", "backspace", "capslock", "pause", "printscreen"),
        *("shift", "ctrl", "alt"),
    ]
)
_OTHER_SPELLINGS = {
    "return": "enter",
    "esc": "escape",
    "del": "delete",
    "pgup": "pageup",
    "pgdn": "pagedown",
    "control": "ctrl",
    "period": ".",
    "comma": ",",
    "minus": "-",
    "plus": "+",
    "equals": "=",
    **{side + key: key for side in ("left", "right", "l", "r") for key in ("shift", "ctrl", "alt")},
}


@functools.lru_cache(1024)
def key_name(given: str) -> str:
    """The one spelling of a key: "Page Up" is "pageup", and either Shift is "shift"."""
    if not isinstance(given, str):
        raise TypeError(f"expected a key's name such as 'space' or 'w', got {given!r}")
    name = given.lower().replace(" ", "") or ("space" if given else "")
    name = name.replace("_", "") or name
    name = _OTHER_SPELLINGS.get(name, name)
    if name not in KEY_NAMES and not (len(name) == 1 and name.isprintable()):
        raise ValueError(f"no key is named {given!r}{suggestion(name, KEY_NAMES)}")
    return name


class Keys:
    """The keys that are held: `"space" in frame.keys`, or `frame.keys["space"]`."""

    __slots__ = ("_held", "_pressed")

    def __init__(self, held: Iterable[str] = (), pressed: Iterable[str] = ()) -> None:
        self._pressed = frozenset(map(key_name, pressed))
        # A tap that began and ended between two frames still counts for one.
        self._held = frozenset(map(key_name, held)) | self._pressed

    def __contains__(self, key: str) -> bool:
        return key_name(key) in self._held

    __getitem__ = __contains__

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._held))

    def __len__(self) -> int:
        return len(self._held)

    def __repr__(self) -> str:
        return f"Keys({list(self)})"

    def pressed(self, key: str) -> bool:
        """Whether the key went down since the last frame."""
        return key_name(key) in self._pressed

    def axis(self, negative: str, positive: str) -> int:
        """-1, 0 or 1, from a pair of keys."""
        return (positive in self) - (negative in self)


class _Reading(Strict):
    """Made anew for each frame, so only reading it is checked."""

    __setattr__ = object.__setattr__  # type: ignore[assignment]


@dataclass
class Mouse(_Reading):
    """In pixels from the window's top left. `motion` and `wheel` are since the last frame."""

    position: tuple[float, float] = (0, 0)
    motion: tuple[float, float] = (0, 0)
    wheel: float = 0
    left: bool = False
    middle: bool = False
    right: bool = False


@dataclass
class Frame(_Reading):
    """`time` and `dt` are seconds of scene time, and `size` is the picture's.

    `move`, `jump` and `fast` are the movement keys as the player has bound them. `move` is a level
    direction in the world, relative to where the camera faces, and at most one metre long.
    """

    time: float = 0.0
    dt: float = 0.0
    keys: Keys = field(default_factory=Keys)
    mouse: Mouse = field(default_factory=Mouse)
    move: Vector = field(default_factory=lambda: np.zeros(3).view(Vector))
    jump: bool = False
    fast: bool = False
    size: tuple[int, int] = (1280, 720)
