"""A colour's row: a swatch, its name to type over, and bars for hue, saturation and value."""

import colorsys
import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pygame

from engine.app.display import style as ui
from engine.app.inspector.controls.widgets import RADIUS, Button, Field, Row, Widget
from engine.content.colors import RGB, linear_to_srgb, srgb_to_linear, to_linear

Write = Callable[[Any], Any]


@functools.lru_cache(64)
def shown_color(color: RGB) -> ui.Color:
    """sRGB bytes. A colour brighter than white keeps its hue."""
    return tuple(np.rint(255 * linear_to_srgb(np.divide(color, max(1, *color)))).astype(int).tolist())


@dataclass
class Swatch(Widget):
    color: ui.Color
    act: Callable[[], Any] = field(compare=False)

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        surface.blit(style.box(rect.size, ui.TEXT if hovered else ui.FAINT, RADIUS), rect)
        inner = rect.inflate((-2 * style.px(1),) * 2)
        surface.blit(style.box(inner.size, self.color, RADIUS - 1), inner)

    def press(self, along: float) -> None:
        self.act()


@dataclass
class ColorName(Field):
    color: RGB
    write: Write = field(compare=False)

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        Button(self.text(), self.text).paint(surface, rect, style, hovered)

    def text(self) -> str:
        if max(self.color) > 1:
            return ", ".join(f"{part:.3g}" for part in self.color)
        return "#" + bytes(shown_color(self.color)).hex()

    def enter(self, text: str) -> None:
        text = text.strip().strip("'\"")
        if len(text) == 6 and set(text.lower()) <= set("0123456789abcdef"):
            text = f"#{text}"
        try:
            numbers = [float(part) for part in text.strip("()[]").replace(",", " ").split()]
        except ValueError:
            numbers = []
        self.write(to_linear(numbers[0] if len(numbers) == 1 else numbers or text))


@dataclass
class Spectrum(Widget):
    """What the colour would become along one of hue, saturation and value."""

    hsv: tuple[float, ...]
    axis: int
    write: Write = field(compare=False)

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        stops = [self._at(step / 24) if self.axis else (step / 24, 1, 1) for step in range(25)]
        paint_ramp(surface, rect, style, [colorsys.hsv_to_rgb(*stop) for stop in stops])
        knob = pygame.Rect(0, rect.top, style.px(6), rect.height)
        knob.left = rect.left + round(self.hsv[self.axis] * (rect.width - knob.width))
        surface.blit(style.box(knob.size, ui.BACKDROP, 0), knob)
        knob.inflate_ip(-2 * style.px(1), 0)
        surface.blit(style.box(knob.size, ui.TEXT, 2), knob)

    def press(self, along: float) -> None:
        hsv = self._at(min(max(along, 0), 1))
        # A hue would show nothing on grey or black.
        self.write((hsv[0], hsv[1] or 0.7, hsv[2] or 0.7) if self.axis == 0 else hsv)

    def drag(self, along: float, units: float) -> None:
        self.press(along)

    def _at(self, along: float) -> tuple[float, ...]:
        return tuple(along if axis == self.axis else part for axis, part in enumerate(self.hsv))


@dataclass
class Ramp(Widget):
    stops: tuple[RGB, ...]

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        paint_ramp(surface, rect, style, self.stops)


def paint_ramp(surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, stops: Any) -> None:
    """`stops` are evenly spaced sRGB colours from 0 to 1."""
    line = pygame.Surface((len(stops), 2), pygame.SRCALPHA)
    for index, stop in enumerate(stops):
        line.fill([round(255 * part) for part in stop], (index, 0, 1, 2))
    ramp = pygame.transform.smoothscale(line, rect.size)
    ramp.blit(style.box(rect.size, (255, 255, 255), RADIUS), (0, 0), None, pygame.BLEND_RGBA_MULT)
    surface.blit(ramp, rect)


class ColorRows:
    """At most one colour has its bars open."""

    def __init__(self) -> None:
        self._open = ""
        self._picked: tuple[RGB, tuple[float, ...]] | None = None  # grey and black have no hue to read back

    def rows(self, label: str, color: RGB, write: Write) -> list[Row]:
        def toggle() -> None:
            self._open = "" if self._open == label else label

        def pick(hsv: tuple[float, ...]) -> None:
            linear = np.minimum(srgb_to_linear(colorsys.hsv_to_rgb(*hsv)), 1) * max(1, *color)
            self._picked = (to_linear(linear), hsv)
            write(self._picked[0])

        swatch = Swatch(shown_color(color), toggle, name="swatch", share=0.49)
        rows = [Row(label, [swatch, ColorName(color, write)])]
        if self._open == label:
            known = self._picked and self._picked[0] == color and self._picked[1]
            hsv = known or colorsys.rgb_to_hsv(*(part / 255 for part in swatch.color))
            for axis, name in enumerate(("hue", "saturation", "value")):
                rows.append(Row(f"   {name}", [Spectrum(hsv, axis, pick, name=name)], 16, label))
        return rows
