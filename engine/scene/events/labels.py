"""Text and buttons over the picture."""

import contextlib
import os
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from engine.content.checked import Param, Value
from engine.content.files import find_user_file
from engine.content.params import (
    Flag,
    Number,
    Numbers,
    Text,
    Tint,
    choice,
    flag,
    number,
    numbers,
    optional,
    tint,
)
from engine.scene.events.callbacks import without_arguments
from engine.scene.events.frame import key_name

ANCHORS = ("top", "top-left", "top-right", "left", "center", "right", "bottom", "bottom-left", "bottom-right")
REFERENCE_HEIGHT = 720
FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".woff", ".woff2")


def to_font(given: Any) -> str:
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"expected a font's name or file, got {given!r}")
    name = os.fspath(given)
    return str(find_user_file(name)) if name.lower().endswith(FONT_SUFFIXES) else name


def _to_place(given: Any) -> Any:
    if hasattr(given, "world_position"):
        return given
    if np.shape(given) not in ((2,), (3,)):
        raise ValueError(f"expected a pixel (x, y), a point (x, y, z) or a node, got {given!r}")
    return tuple(map(float, given))


def shares_of(anchor: str) -> tuple[float, float]:
    """How far across and down an anchor lies."""
    across = 0 if "left" in anchor else 1 if "right" in anchor else 0.5
    return across, 0 if "top" in anchor else 1 if "bottom" in anchor else 0.5


class Anchored(Value):
    """Something over the picture. Its lengths are in pixels of a window 720 high, and scale with that."""

    anchor: Text = choice(*ANCHORS)
    offset: Numbers = numbers(0, 2)
    visible: Flag = flag(True)

    _shown_with: ClassVar[list[Any] | None] = None  # its scene's

    def remove(self) -> None:
        with contextlib.suppress(ValueError):  # it may be gone already, or be a copy
            (self._shown_with or []).remove(self)

    def _join(self, others: list[Any]) -> Self:
        vars(self)["_shown_with"] = others
        others.append(self)
        return self


class Label(Anchored):
    """Text. `anchor` is a part of the window, or with a `position` the part of the label that goes there."""

    _positional = ("text", "anchor", "size", "color", "visible")

    text: Param[object, str] = Param(str, "")
    size: Number = number(24, 4, 400)
    color: Tint = tint("white")
    font: Param[str | os.PathLike[str] | None, str | None] = optional(to_font)
    bold: Flag = flag(True)
    position: Param[Any, Any] = optional(_to_place)


class Button(Label):
    """A label that takes its clicks, and its `key` while it shows."""

    key: Param[str | None, str | None] = optional(key_name)

    _actions: tuple[Callable[[], Any], ...] = ()

    def on_click[Action: Callable[..., Any]](self, action: Action) -> Action:
        """Decorates a function to call when it is clicked."""
        self._actions += (without_arguments(action),)
        return action

    def click(self) -> None:
        for action in self._actions:
            action()
