"""What the panel's rows are made of. Widgets are made afresh as the scene is read: equal ones look alike."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pygame

from engine.app.display import style as ui

SIZE, RADIUS, INSET = 12, 4, 7
FIELD, LIT_FIELD, FILL = (34, 39, 50), (48, 55, 69), (88, 76, 56)
PIXELS_FOR_RANGE = 180
ENTRY_PICTURE = (80, 45)


@dataclass
class Widget:
    """`name` tells it from the others in its row. `share` is its part of the row's width."""

    name: str = field(default="", kw_only=True)
    share: float = field(default=1, kw_only=True)

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        pass

    def press(self, along: float) -> None:
        """`along` runs from 0 at the left edge to 1 at the right."""

    def drag(self, along: float, units: float) -> None:
        """Called on the widget as it was when pressed. The pointer has gone `units` to the right since."""


@dataclass
class Caption(Widget):
    text: str
    color: ui.Color = ui.DIM
    right: bool = False
    bold: bool = False

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        text = style.text(style.shorten(self.text, rect.width, SIZE), self.color, SIZE, self.bold)
        side = "midright" if self.right else "midleft"
        surface.blit(text, text.get_rect(**{side: getattr(rect, side)}))


@dataclass
class Heading(Widget):
    text: str

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        text = style.text(style.shorten(self.text, rect.width, SIZE), ui.ACCENT, SIZE)
        place = surface.blit(text, text.get_rect(bottomleft=(rect.left, rect.bottom - style.px(2))))
        if (left := place.right + style.px(8)) < rect.right:
            middle = rect.bottom - style.px(2) - text.get_height() // 2
            surface.fill(LIT_FIELD, (left, middle, rect.right - left, style.px(1)))


@dataclass
class Button(Widget):
    text: str
    act: Callable[[], Any] = field(compare=False)
    chosen: bool = False
    flat: bool = False

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        if self.chosen or hovered or not self.flat:
            on = ui.ACCENT if self.flat else FILL
            _box(surface, rect, style, on if self.chosen else LIT_FIELD if hovered else FIELD)
        ink = (ui.BACKDROP if self.flat else ui.ACCENT) if self.chosen else ui.TEXT
        text = style.text(style.shorten(self.text, rect.width, SIZE), ink, SIZE)
        surface.blit(text, text.get_rect(center=rect.center))

    def press(self, along: float) -> None:
        self.act()


@dataclass
class Switch(Widget):
    value: bool
    write: Callable[[bool], Any] = field(compare=False)

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        switch = style.switch(self.value)
        surface.blit(switch, switch.get_rect(midright=rect.midright))

    def press(self, along: float) -> None:
        self.write(not self.value)


@dataclass
class Field(Widget):
    """Something that a click turns into a text box."""

    def text(self) -> str:
        raise NotImplementedError

    def enter(self, text: str) -> None:
        """Raises a ValueError that says what is wrong with it."""
        raise NotImplementedError


@dataclass(frozen=True)
class Scale:
    """How a number answers a drag: by `step` a unit, in proportion if `relative`, or across its range."""

    low: float = -math.inf
    high: float = math.inf
    step: float = 0
    relative: float = 0  # the least size that it counts as having, so that it can leave 0
    unit: str = ""
    whole: bool = False

    def dragged(self, start: float, units: float) -> float:
        if self.relative:
            stretched = math.asinh(start / self.relative) + units / 80
            value = self.relative * math.sinh(min(max(stretched, -80), 80))
            step = max(abs(value), self.relative) / 80
        else:
            step = self.step or (self.high - self.low) / PIXELS_FOR_RANGE
            value = start + units * step
        value = round(value, 0 if self.whole else -math.floor(math.log10(step)))
        return min(max(value, self.low), self.high)


@dataclass
class Number(Field):
    """`write_all` takes three numbers typed or pasted at once into any part of a vector."""

    value: float
    write: Callable[[Any], Any] = field(compare=False)
    scale: Scale = field(compare=False)
    mark: ui.Color | None = None
    write_all: Callable[[list[float]], Any] | None = field(default=None, compare=False)

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        scale = self.scale
        _box(surface, rect, style, LIT_FIELD if hovered else FIELD)
        if not scale.step and not scale.relative:
            share = min(max((self.value - scale.low) / (scale.high - scale.low), 0), 1)
            surface.blit(
                style.box(rect.size, FILL, RADIUS), rect, (0, 0, round(share * rect.width), rect.height)
            )
        if self.mark:
            surface.blit(style.box(rect.size, self.mark, RADIUS), rect, (0, 0, style.px(3), rect.height))
        text = style.font(SIZE).render(brief(self.value) + scale.unit, True, ui.TEXT)
        surface.blit(text, text.get_rect(center=rect.center))

    def drag(self, along: float, units: float) -> None:
        if math.isfinite(self.value):
            self._write(self.scale.dragged(self.value, units))

    def text(self) -> str:
        return f"{self.value:z.9g}"

    def enter(self, text: str) -> None:
        parts = text.strip().strip("()[]").replace(",", " ").split()
        if self.write_all and len(parts) == 3:
            self.write_all([_read(part) for part in parts])
        else:
            self._write(_read(text.strip().removesuffix(self.scale.unit.strip())))

    def _write(self, value: float) -> None:
        if self.scale.whole and value % 1:
            raise ValueError(f"expected a whole number, got {value:g}")
        self.write(int(value) if self.scale.whole else value)


@dataclass
class Meter(Widget):
    fraction: float

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        bar = pygame.Rect(0, 0, rect.width, style.px(4))
        bar.center = rect.center
        _box(surface, bar, style, LIT_FIELD)
        filled = (0, 0, round(self.fraction * bar.width), bar.height)
        surface.blit(style.box(bar.size, ui.ACCENT, RADIUS), bar, filled)


@dataclass
class Entry(Widget):
    """An item of a menu, with its picture and a few lines about it."""

    title: str
    key: str
    lines: tuple[str, ...]
    picture: pygame.Surface | None
    chosen: bool
    act: Callable[[], Any] = field(compare=False)

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        _box(surface, rect, style, LIT_FIELD if hovered else FIELD)
        inner = rect.inflate(-2 * style.px(INSET), -style.px(8))
        frame = pygame.Rect(0, 0, *map(style.px, ENTRY_PICTURE))
        frame.midleft = inner.midleft
        surface.fill(ui.BACKDROP, frame)
        if self.picture:
            surface.blit(pygame.transform.smoothscale(self.picture, frame.size), frame)
        inner.width -= frame.width + style.px(INSET)
        inner.left = frame.right + style.px(INSET)
        title = style.shorten(self.title, inner.width - style.px(30))
        surface.blit(style.text(title, ui.ACCENT if self.chosen else ui.TEXT), inner)
        key = style.text(self.key, ui.DIM, 11)
        surface.blit(key, key.get_rect(topright=(inner.right, inner.top + style.px(1))))
        for index, line in enumerate(self.lines):
            surface.blit(style.text(line, ui.DIM, 11), inner.move(0, style.px(18 + 14 * index)))

    def press(self, along: float) -> None:
        self.act()


@dataclass
class Row:
    """Widgets side by side, after the label if there is one. An empty label leaves its column blank."""

    label: str | None
    widgets: list[Widget]
    height: float = 22
    name: str = ""  # stands in for the label in the names of its widgets


def brief(value: float) -> str:
    """At most seven characters or so."""
    if value and not 1e-3 <= abs(value) < 1e6:
        return f"{value:.1e}".replace("e+0", "e").replace("e-0", "e-").replace("e+", "e")
    return f"{value:z.0f}" if abs(value) >= 1000 else f"{round(value, 4):z.4g}"


@functools.lru_cache(128)
def wrapped(style: ui.Style, text: str, units: float, size: float = SIZE) -> tuple[str, ...]:
    return tuple(style.wrap(text, style.px(units), size))


def _read(text: str) -> float:
    try:
        if math.isfinite(value := float(text.replace("\N{MINUS SIGN}", "-"))):
            return value
    except ValueError:
        pass
    hint = "; decimals take a point, as in 1.5" if "," in text else ""
    raise ValueError(f"expected a number, got {text!r}{hint}")


def _box(surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, color: ui.Color) -> None:
    surface.blit(style.box(rect.size, color, RADIUS), rect)
