"""The panel of a scene's sliders and toggles."""

import math
from collections.abc import Callable
from typing import Any

import pygame

from engine.app.display import style as ui
from engine.app.display.layer import PaintedLayer, Sprites
from engine.app.display.window import Window
from engine.app.loading.director import Director
from engine.scene.events.widgets import Control, Slider

WIDTH, LABEL_ROW, TRACK_ROW, TOGGLE_ROW = 200, 20, 22, 30


class Sliders(PaintedLayer):
    """`places` says where each control is in the window, by its label."""

    def __init__(
        self, window: Window, director: Director, overlay: PaintedLayer, on_change: Callable[[], None]
    ) -> None:
        super().__init__(window)
        self._director, self._overlay, self._on_change = director, overlay, on_change
        self.places: dict[str, pygame.Rect] = {}
        self._dragged: str | None = None
        self._scrolled = 0

    def content(self) -> Any:
        controls = [(control, control.value) for control in self._controls().values()]
        return controls and (controls, self._scrolled, [place for _, place in self._overlay.sprites])

    def paint(self, content: Any, style: ui.Style) -> Sprites:
        controls, scrolled, taken = content
        rows = [
            (_slider if isinstance(control, Slider) else _toggle)(control, style) for control, _ in controls
        ]
        card = style.card(rows, padding=10)
        place = style.place(card, "top-right")
        if style.window != style.whole or len(taken) > 1:  # a split or the inspector leaves little room
            below = (other.bottom + style.px(6) for other in taken if other.colliderect(place))
            place.top = max(below, default=place.top)
        self._scrolled = min(scrolled, max(0, place.bottom + style.px(ui.MARGIN) - style.window[1]))
        place.y -= self._scrolled
        top = place.centery - sum(row.get_height() for row in rows) // 2
        self.places = {}
        for (control, _), row in zip(controls, rows, strict=True):
            self.places[control.label] = row.get_rect(midtop=(place.centerx, top))
            top += row.get_height()
        return [(card, place)]

    def event(self, event: pygame.event.Event) -> bool:
        if (
            event.type == pygame.MOUSEBUTTONDOWN
            and event.button == pygame.BUTTON_LEFT
            and self.covers(event.pos)
        ):
            y = event.pos[1]
            self._dragged = next(
                (label for label, at in self.places.items() if at.top <= y < at.bottom), None
            )
            self._work(event.pos[0])
            return True
        if event.type == pygame.MOUSEMOTION and self._dragged is not None:
            self._work(event.pos[0])
            return True
        if event.type == pygame.MOUSEWHEEL and self.covers(pygame.mouse.get_pos()):
            self._scrolled = max(0, self._scrolled - event.y * self._window.style.px(TOGGLE_ROW))
            return True
        if event.type in (pygame.MOUSEBUTTONUP, pygame.WINDOWFOCUSLOST):
            self._dragged = None
        return False

    def _controls(self) -> dict[str, Control[Any]]:
        opened = self._director.current
        return opened.built.playback.controls if opened and opened.built else {}

    def _work(self, x: int) -> None:
        opened, control = self._director.current, self._controls().get(self._dragged or "")
        if opened is None or control is None or not opened.playing:
            return
        with opened.guarded():
            if isinstance(control, Slider):
                track = self.places[control.label].inflate(-self._window.style.px(ui.KNOB), 0)
                control.value = control.low + (control.high - control.low) * (x - track.left) / track.width
            else:
                self._dragged, control.value = None, not control.value
        self._on_change()


def _slider(slider: Slider, style: ui.Style) -> pygame.Surface:
    width, knob, span = style.px(WIDTH), style.px(ui.KNOB), slider.high - slider.low
    decimals = 0 if isinstance(slider.value, int) else max(0, 2 - math.floor(math.log10(span)))
    value = style.text(f"{slider.value:z.{decimals}f}", ui.ACCENT)
    label = style.text(style.shorten(slider.label, width - value.get_width() - style.px(8)))
    track = ui.clear((width, style.px(TRACK_ROW)))
    left, middle = round((width - knob) * (slider.value - slider.low) / span), style.px(9)
    bar = style.bar(width, (left + knob / 2) / width)
    track.blit(bar, bar.get_rect(midleft=(0, middle)))
    track.blit(style.box((knob, knob), ui.TEXT), (left, middle - knob // 2))
    return ui.stack([ui.spaced(label, value, width, style.px(LABEL_ROW)), track])


def _toggle(toggle: Control[bool], style: ui.Style) -> pygame.Surface:
    width, switch = style.px(WIDTH), style.switch(toggle.value)
    label = style.text(style.shorten(toggle.label, width - switch.get_width() - style.px(8)))
    return ui.spaced(label, switch, width, style.px(TOGGLE_ROW))
