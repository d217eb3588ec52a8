"""The plugin's labels, buttons and colour bars. A frame paints only those that changed."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pygame

from engine.app.display import style as ui
from engine.app.display.layer import Layer, PaintedLayer, Sprites
from engine.app.display.window import Window
from engine.app.loading.director import Director
from engine.app.ui.colorbars import looks_of, paint_bars
from engine.app.viewport.panes import Panes
from engine.content.colors import linear_to_srgb
from engine.scene.events.labels import REFERENCE_HEIGHT, Button, Label, shares_of

BUTTON, HOVERED_BUTTON, PRESSED_BUTTON = (14, 17, 23, 215), (62, 72, 90, 240), (120, 92, 44, 245)
BUTTON_PADDING, BUTTON_GAP = (1.2, 0.4), 0.2  # in text sizes
FAR_OFF = 1 << 20  # pixels; a Rect holds 32 bits


@dataclass(eq=False)
class Painted:
    """A label as it was last seen. `place` is a button's whole plate."""

    label: Label
    version: int = -1
    look: tuple[Any, ...] = ()
    stack: str | None = None  # the anchor that it shares with others, unless it has a position
    text: pygame.Surface | None = None
    place: pygame.Rect = field(default_factory=pygame.Rect)
    sprites: Sprites = field(default_factory=list)


class Hud(Layer):
    """Its text keeps clear of the `panels`. A button takes its clicks from the layers below."""

    def __init__(
        self,
        window: Window,
        director: Director,
        panes: Panes,
        panels: list[PaintedLayer],
        on_click: Callable[[], None],
    ) -> None:
        self._window, self._director, self._panes, self._panels = window, director, panes, panels
        self.painted: dict[Label, Painted] = {}
        self._on_click = on_click
        self._labels: list[Label] = []
        self._versions: list[int] = []
        self._tracking: dict[Label, Painted] = {}  # those at a place in the world
        self._buttons: dict[Label, Painted] = {}
        self._style, self._taken = window.style, list[pygame.Rect]()
        self._hovered: Painted | None = None
        self._pressed: Painted | None = None

    def event(self, event: pygame.event.Event) -> bool:
        if event.type == pygame.MOUSEBUTTONDOWN and (button := self._button_at(event.pos)):
            self._point(button, button if event.button == pygame.BUTTON_LEFT else self._pressed)
            return event.button <= pygame.BUTTON_RIGHT
        if event.type == pygame.WINDOWFOCUSLOST:  # the release will not come
            self._point(self._hovered, None)
        if event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT and self._pressed:
            pressed, opened = self._pressed, self._director.current
            self._point(self._button_at(event.pos), None)
            if pressed is self._hovered and opened and opened.playing and isinstance(pressed.label, Button):
                with opened.guarded():
                    pressed.label.click()
                self._on_click()
            return True
        return False

    def update(self, dt: float) -> None:
        opened, style = self._director.current, self._window.style
        labels = opened.built.playback.labels if opened and opened.built else []
        taken = [place for panel in self._panels for _, place in panel.sprites]
        stacks: set[str | None] = set()
        if style is not self._style:
            self._style, self.painted, self._labels, self._tracking, self._buttons = style, {}, [], {}, {}
        if labels != self._labels:
            stacks |= self._adopt(labels[:])
        if (versions := [label.version for label in self._labels]) != self._versions:
            for painted, version in zip(self.painted.values(), versions, strict=True):
                if version != painted.version:
                    painted.version = version
                    stacks |= {painted.stack, self._paint(painted)}
            self._versions, self._window.redraw = versions, True
        if taken != self._taken:
            self._taken = taken
            stacks |= {painted.stack for painted in self.painted.values()}
        for anchor in filter(None, stacks):
            self._arrange(anchor)
        for painted in self._tracking.values():
            self._pin(painted)
        if self._buttons or self._hovered:
            self._point(self._button_at(pygame.mouse.get_pos()), self._pressed)

    def draw(self, surface: pygame.Surface) -> None:
        surface.fblits([sprite for painted in self.painted.values() for sprite in painted.sprites])

    def _adopt(self, labels: list[Label]) -> set[str | None]:
        """Returns the stacks that labels have left."""
        before, self._labels, self._versions, self._window.redraw = self.painted, labels, [], True
        self.painted = {label: before.pop(label) if label in before else Painted(label) for label in labels}
        for label in before:
            self._tracking.pop(label, None)
            self._buttons.pop(label, None)
        return {painted.stack for painted in before.values()}

    def _paint(self, painted: Painted) -> str | None:
        """Returns its stack, which then has to be arranged."""
        label = painted.label
        self._tracking.pop(label, None)
        painted.stack, painted.sprites = None, []
        if not label.visible or not label.text:
            return None
        look = (label.text, label.size, label.color, label.font, label.bold, shares_of(label.anchor)[0])
        if look != painted.look:
            painted.look, painted.text = look, _lettering(self._style, *look)
        if isinstance(label, Button):
            self._buttons[label] = painted
        if label.position is None:
            painted.stack = label.anchor
        elif isinstance(label.position, tuple) and len(label.position) == 2:
            self._pin(painted)
        else:
            self._tracking[label] = painted
        return painted.stack

    def _pin(self, painted: Painted) -> None:
        label, pane, place = painted.label, self._panes.shown[0], None
        pixel = label.position
        if label in self._tracking:
            is_gone = getattr(pixel, "removed", False)
            pixel = (math.nan,) * 2 if is_gone else self._panes.camera(pane).project(pixel, pane.rect.size)
        if all(abs(part) < FAR_OFF for part in pixel):  # NaN is behind the camera
            size = self._size_of(painted)
            corner = np.subtract(pixel, np.multiply(size, shares_of(label.anchor))) + self._offset_of(label)
            place = pygame.Rect(np.rint(corner).clip(-FAR_OFF, FAR_OFF).tolist(), size)
        if place != (painted.place if painted.sprites else None):
            self._put(painted, place)

    def _arrange(self, anchor: str) -> None:
        """One under another, with the buttons equally wide."""
        rows = [painted for painted in self.painted.values() if painted.stack == anchor]
        sizes = [self._size_of(row) for row in rows]
        gaps = [round(self._pixels(row.label) * BUTTON_GAP) * (row.label in self._buttons) for row in rows]
        widest = max((size[0] for size, gap in zip(sizes, gaps, strict=True) if gap), default=0)
        whole = (max((size[0] for size in sizes), default=0), sum(size[1] for size in sizes) + 2 * sum(gaps))
        column = self._clear_of_panels(self._style.place_of(whole, anchor))
        top, align = column.top, shares_of(anchor)[0]
        for row, (width, height), gap in zip(rows, sizes, gaps, strict=True):
            width = widest if gap else width
            place = pygame.Rect(column.left + round((column.width - width) * align), top + gap, width, height)
            if any(row.label.offset):
                place.move_ip(self._offset_of(row.label).clip(-FAR_OFF, FAR_OFF).tolist())
            if place != row.place or not row.sprites:
                self._put(row, place)
            top += height + 2 * gap

    def _put(self, painted: Painted, place: pygame.Rect | None) -> None:
        painted.sprites, self._window.redraw = [], True
        if place is None or painted.text is None:
            return
        painted.place = place
        if painted.label in self._buttons:
            is_hovered, is_pressed = painted is self._hovered, painted is self._pressed
            color = (PRESSED_BUTTON if is_pressed else HOVERED_BUTTON) if is_hovered else BUTTON
            painted.sprites.append((self._style.box(place.size, color), place))
        painted.sprites.append((painted.text, painted.text.get_rect(center=place.center)))

    def _point(self, hovered: Painted | None, pressed: Painted | None) -> None:
        if (hovered, pressed) != (before := (self._hovered, self._pressed)):
            self._hovered, self._pressed = hovered, pressed
            for painted in (*before, hovered):
                if painted and painted.sprites:
                    self._put(painted, painted.place)

    def _button_at(self, pointer: tuple[int, int]) -> Painted | None:
        """The topmost. One that an earlier click of this frame has hidden is not there."""
        shown = (each for each in reversed(self._buttons.values()) if each.sprites and each.label.visible)
        return (
            None if self._window.steering else next((b for b in shown if b.place.collidepoint(pointer)), None)
        )

    def _size_of(self, painted: Painted) -> tuple[int, int]:
        assert painted.text is not None
        width, height = painted.text.get_size()
        room = 2 * self._pixels(painted.label) if painted.label in self._buttons else 0
        return width + round(room * BUTTON_PADDING[0]), height + round(room * BUTTON_PADDING[1])

    def _pixels(self, label: Label) -> float:
        return _pixels(self._style, label.size)

    def _offset_of(self, label: Label) -> np.ndarray:
        return np.multiply(label.offset, self._style.window[1] / REFERENCE_HEIGHT)

    def _clear_of_panels(self, place: pygame.Rect) -> pygame.Rect:
        """Text in a top corner moves down below the overlay or the sliders."""
        for taken in self._taken:
            if taken.colliderect(place) and place.top <= taken.top:
                place = place.move(0, taken.bottom - place.top + self._style.px(6))
        return place


class ColorBars(PaintedLayer):
    def __init__(self, window: Window, director: Director, panes: Panes) -> None:
        super().__init__(window)
        self._director, self._panes = director, panes

    def content(self) -> Any:
        opened = self._director.current
        looks = looks_of(opened.built.playback.colorbars[:]) if opened and opened.built else ()
        return looks and (looks, [pane.area.copy() for pane in self._panes.shown])

    def paint(self, content: Any, style: ui.Style) -> Sprites:
        looks, areas = content
        return [
            (sprite, place.move(area.topleft))
            for area in areas
            for sprite, place in paint_bars(looks, style, area.size)
        ]


def _pixels(style: ui.Style, size: float) -> float:
    return max(size * style.window[1] / REFERENCE_HEIGHT, min(size, 12))


def _lettering(
    style: ui.Style,
    text: str,
    size: float,
    color: tuple[float, ...],
    font: str | None,
    bold: bool,
    align: float,
) -> pygame.Surface:
    """Outlined, to be read against any picture."""
    size = _pixels(style, size) / style.scale
    width, edge = style.window[0] - 4 * style.px(ui.MARGIN), max(1, style.px(size / 20))
    ink = tuple(np.rint(255 * linear_to_srgb(color)).astype(int).tolist())
    front, back = (
        ui.stack(style.paragraph(text, width, tone, size, bold, font or ui.SANS), align)
        for tone in (ink, (0, 0, 0))
    )
    back.set_alpha(110)
    sprite = ui.clear((front.get_width() + 2 * edge, front.get_height() + 3 * edge))
    for x, y in ((0, 1), (2, 1), (1, 0), (1, 2), (2, 3)):
        sprite.blit(back, (x * edge, y * edge))
    sprite.blit(front, (edge, edge))
    return sprite
