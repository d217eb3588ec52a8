"""F12: saves what the layers below this one have drawn."""

import pygame

from engine.app.display.layer import Layer
from engine.app.display.screenshots import Screenshots
from engine.app.loading.director import Director
from engine.app.viewport.panes import Panes
from engine.core.names import plain_stem


class Shutter(Layer):
    def __init__(self, director: Director, panes: Panes, screenshots: Screenshots) -> None:
        self._director, self._panes, self._screenshots = director, panes, screenshots

    def draw(self, surface: pygame.Surface) -> None:
        panes = self._panes
        for pane in panes.shown:
            while pane.screenshots and pane.picture and (opened := self._director.current):
                pane.screenshots -= 1
                name = plain_stem(opened.entry.name) + "-raster" * (pane is panes.raster)
                self._screenshots.save(
                    surface.subsurface(pane.area) if len(panes.shown) > 1 else surface, name
                )

    def close(self) -> None:
        self._screenshots.finish()
