"""What goes over the picture besides text: whatever the plugin draws itself, and the crosshair."""

from typing import Any

import pygame

from engine.app.display import style as ui
from engine.app.display.layer import Layer, PaintedLayer, Sprites
from engine.app.display.window import Window
from engine.app.loading.director import Director
from engine.app.viewport.panes import Panes


class PluginDrawing(Layer):
    """Calls `on_draw`."""

    def __init__(self, window: Window, director: Director, panes: Panes) -> None:
        self._window, self._director, self._panes = window, director, panes

    def update(self, dt: float) -> None:
        if (opened := self._director.current) and (playing := opened.playing) and playing.hears("draw"):
            self._window.redraw = True

    def draw(self, surface: pygame.Surface) -> None:
        if (opened := self._director.current) and (playing := opened.playing) and playing.hears("draw"):
            split = len(self._panes.shown) > 1  # `frame.size` is one pane's
            with opened.guarded():
                playing.draw(surface.subsurface(self._panes.traced.area) if split else surface)
            surface.set_clip(None)


class Crosshair(PaintedLayer):
    def __init__(self, window: Window, director: Director, panes: Panes) -> None:
        super().__init__(window)
        self._director, self._panes = director, panes

    def content(self) -> Any:
        scene = self._director.scene
        return self._window.captured and (not scene or scene.crosshair) and self._panes.active.rect.center

    def paint(self, content: Any, style: ui.Style) -> Sprites:
        dot = style.box((style.px(7),) * 2, (0, 0, 0, 130)).copy()
        core = style.box((style.px(7) - 2 * style.px(1),) * 2, ui.TEXT)
        dot.blit(core, core.get_rect(center=dot.get_rect().center))
        return [(dot, dot.get_rect(center=content))]
