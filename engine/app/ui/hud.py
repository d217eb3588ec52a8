"""What the plugin puts over the picture: its text, and whatever it draws itself."""

import itertools
from typing import Any

import numpy as np
import pygame

from engine.app.display import style as ui
from engine.app.display.layer import PaintedLayer, Sprites
from engine.app.display.window import Window
from engine.app.loading.director import Director
from engine.app.viewport.panes import Panes
from engine.content.colors import linear_to_srgb

REFERENCE_HEIGHT = 720


class Hud(PaintedLayer):
    """Its text keeps clear of the `panels`."""

    def __init__(self, window: Window, director: Director, panes: Panes, panels: list[PaintedLayer]) -> None:
        super().__init__(window)
        self._director, self._panes, self._panels = director, panes, panels

    def content(self) -> Any:
        built = self._director.current.built if self._director.current else None
        crosshair = self._window.captured and self._panes.active.rect.center
        shown = [label for label in built.playback.labels if label.visible and label.text] if built else []
        labels = [(label.anchor, label.text, label.size, label.color) for label in shown]
        return (labels, crosshair) if labels or crosshair else None

    def paint(self, content: Any, style: ui.Style) -> Sprites:
        labels, crosshair = content
        sprites = []
        for anchor, group in itertools.groupby(sorted(labels, key=_anchor), _anchor):
            align = 0 if "left" in anchor else 1 if "right" in anchor else 0.5
            sprite = ui.stack([_shadowed(style, align, *label[1:]) for label in group], align)
            sprites.append((sprite, style.place(sprite, anchor)))
        if crosshair:
            dot = style.box((style.px(7),) * 2, (0, 0, 0, 130)).copy()
            core = style.box((style.px(7) - 2 * style.px(1),) * 2, ui.TEXT)
            dot.blit(core, core.get_rect(center=dot.get_rect().center))
            sprites.append((dot, dot.get_rect(center=crosshair)))
        return sprites

    def update(self, dt: float) -> None:
        super().update(dt)
        if (opened := self._director.current) and (playing := opened.playing) and playing.hears("draw"):
            self._window.redraw = True

    def draw(self, surface: pygame.Surface) -> None:
        if (opened := self._director.current) and (playing := opened.playing) and playing.hears("draw"):
            split = len(self._panes.shown) > 1  # `frame.size` is one pane's
            with opened.guarded():
                playing.draw(surface.subsurface(self._panes.traced.rect) if split else surface)
            surface.set_clip(None)
        for sprite, place in self.sprites:
            surface.blit(sprite, self._clear_of_panels(place))

    def _clear_of_panels(self, place: pygame.Rect) -> pygame.Rect:
        """Text in a top corner moves down below the overlay or the sliders."""
        for panel in self._panels:
            for _, taken in panel.sprites:
                if taken.colliderect(place) and place.top <= taken.top:
                    place = place.move(0, taken.bottom - place.top + self._window.style.px(6))
        return place


def _anchor(label: tuple[Any, ...]) -> str:
    return label[0]


def _shadowed(
    style: ui.Style, align: float, text: str, size: float, color: tuple[float, ...]
) -> pygame.Surface:
    """Outlined, to be read against any picture."""
    size = max(size * style.window[1] / REFERENCE_HEIGHT, min(size, 12)) / style.scale
    width, edge = style.window[0] - 4 * style.px(ui.MARGIN), max(1, style.px(size / 20))
    ink = tuple(np.rint(255 * linear_to_srgb(color)).astype(int).tolist())
    front, back = (
        ui.stack(style.paragraph(text, width, tone, size, True), align) for tone in (ink, (0, 0, 0))
    )
    back.set_alpha(110)
    sprite = ui.clear((front.get_width() + 2 * edge, front.get_height() + 3 * edge))
    for x, y in ((0, 1), (2, 1), (1, 0), (1, 2), (2, 3)):
        sprite.blit(back, (x * edge, y * edge))
    sprite.blit(front, (edge, edge))
    return sprite
