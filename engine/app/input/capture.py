"""Keeps `scene.mouse_captured` and the window's hold on the mouse the same, whichever of them changes."""

from typing import TYPE_CHECKING

import pygame

from engine.app.display.layer import Layer
from engine.app.display.window import Window
from engine.app.loading.director import Director

if TYPE_CHECKING:
    from engine.scene.scene import Scene


class MouseCapture(Layer):
    """The player's own capture lasts from scene to scene. A scene's ends with it, and returns with focus."""

    def __init__(self, window: Window, director: Director) -> None:
        self._window, self._director = window, director
        self._scene: Scene | None = None
        self._agreed = self._is_scenes = self._is_away = False

    def event(self, event: pygame.event.Event) -> bool:
        self.update(0)  # an earlier event of this frame may have changed either
        if event.type == pygame.WINDOWFOCUSLOST:
            self._is_away = self._is_scenes
        elif event.type == pygame.WINDOWFOCUSGAINED and self._is_away:
            self._is_away = self._agreed = False
        return False

    def update(self, dt: float) -> None:
        window, opened = self._window, self._director.current
        if (scene := self._director.scene) is not self._scene:
            if self._is_scenes:
                window.hold_mouse(captured=False)
            elif self._scene is not None:
                self._scene.mouse_captured = False
            self._scene, self._agreed, self._is_scenes = scene, False, False
        if opened is None or scene is None or self._is_away:
            return
        if self._is_scenes and opened.callback_problem:  # the game can no longer let go
            scene.mouse_captured = False
        if bool(scene.mouse_captured) != self._agreed:
            window.hold_mouse(captured=bool(scene.mouse_captured))
            self._is_scenes = window.captured
        scene.mouse_captured = self._agreed = window.captured
        self._is_scenes &= window.captured
