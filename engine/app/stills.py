"""Finishes a picture that is rendered with no window. pygame loads only for a scene that has `on_draw`."""

import numpy as np

from engine.scene.events.playback import Playback
from engine.scene.scene import Scene


def draw_over(scene: Scene, pixels: np.ndarray) -> None:
    """Calls `on_draw` on (height, width, 3) bytes, with a surface like the window's."""
    if not (playback := Playback(scene, is_new=False)).hears("draw"):
        return
    import pygame

    pygame.font.init()
    surface = pygame.Surface(pixels.shape[1::-1], depth=32)
    pygame.surfarray.blit_array(surface, pixels.swapaxes(0, 1))
    playback.draw(surface)
    pixels[:] = pygame.surfarray.pixels3d(surface).swapaxes(0, 1)
