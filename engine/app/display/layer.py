"""What the window is made of."""

from typing import Any

import pygame

from engine.app.display.style import Style
from engine.app.display.window import Window
from engine.project.config import Config

Sprites = list[tuple[pygame.Surface, pygame.Rect]]


class Layer:
    """Layers update and draw from the bottom up. Events go from the top down, until one is consumed."""

    def event(self, event: pygame.event.Event) -> bool:
        """Returns True to consume it."""
        return False

    def update(self, dt: float) -> None:
        pass

    def draw(self, surface: pygame.Surface) -> None:
        pass

    def reconfigure(self, before: Config) -> None:
        """The config was saved, and has replaced this one."""

    def close(self) -> None:
        pass


class PaintedLayer(Layer):
    """Paints its sprites only when what they show changes. Every other frame just blits them."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self.sprites: Sprites = []
        self._painted: Any = None

    def content(self) -> Any:
        """Cheap plain values that decide the look. Nothing is shown for a false one."""
        raise NotImplementedError

    def paint(self, content: Any, style: Style) -> Sprites:
        raise NotImplementedError

    def update(self, dt: float) -> None:
        content, style = self.content(), self._window.style
        if (content, style) != self._painted:
            self._painted = (content, style)
            self.sprites = self.paint(content, style) if content else []
            self._window.redraw = True

    def draw(self, surface: pygame.Surface) -> None:
        for sprite, place in self.sprites:
            surface.blit(sprite, place)

    def covers(self, point: tuple[int, int]) -> bool:
        return not self._window.steering and any(place.collidepoint(point) for _, place in self.sprites)
