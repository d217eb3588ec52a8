"""A picture with no window, with what the window would add: feeds, other cameras and `on_draw`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.core.types import Size
from engine.renderer.offline import Interrupted
from engine.scene.cameras.feeds import BLANK, show_on
from engine.scene.cameras.screens import Cell
from engine.scene.events.playback import Playback
from engine.scene.scene import Scene
from engine.scene.view import view_of

FEED_ROUNDS = 2  # from blank, so that a screen shows in a screen and no frame depends on the one before
FEED_OPTIONS = ("spp", "bounces", "seed", "roulette", "denoise", "device", "validate", "tracing")


def render_whole(render: Callable[..., Any], scene: Scene, size: Size, **options: Any) -> Any:
    """`render` is `OfflineRenderer.render` or its like. Only display bytes get more than one camera."""
    if not scene.started:
        scene.advance(0)
    screens = view_of(scene).screens
    with scene.lock:
        feeds = screens.feeds()
        cells = screens.cells(size) if is_display(options) and np.shape(size) == (2,) else []
        screens.check_count(len(feeds) + len(cells))
        try:
            for feed in feeds:
                show_on(feed, BLANK)
            for feed in feeds * FEED_ROUNDS:
                own = {name: options[name] for name in FEED_OPTIONS if name in options}
                show_on(
                    feed, render(scene, size=feed.size, camera=feed.camera, display=True, play=False, **own)
                )
            quiet = options | {"progress": None, "play": False}
            parts = [
                (cell, render(scene, size=cell.size, **quiet | {"camera": cell.camera})) for cell in cells
            ]
        except Interrupted as interrupt:  # its picture is not the one that was asked for
            raise KeyboardInterrupt from interrupt.__cause__
        picture = render(scene, size=screens.main_size(size) if cells else size, **options)
    return put_together(size, picture, parts)


def is_display(options: dict[str, Any]) -> bool:
    """Whether `render`'s options ask for what the window shows."""
    is_other = options.get("outputs") is not None or options.get("camera") is not None
    return bool(options.get("display")) and not (is_other or options.get("panorama"))


def put_together(size: Size, main: Any, parts: list[tuple[Cell, np.ndarray]]) -> Any:
    if not parts:
        return main
    pixels = np.zeros((size[1], size[0], main.shape[2]), np.uint8)
    pixels[: main.shape[0], : main.shape[1]] = main
    for cell, part in parts:
        (x, y), (left, top, width, height) = cell.corner, cell.rim(size)
        pixels[top : top + height, left : left + width] = (0, 0, 0, 255)[: main.shape[2]]
        pixels[y : y + part.shape[0], x : x + part.shape[1]] = part
    return pixels


def draw_over(scene: Scene, pixels: np.ndarray) -> None:
    """Adds colour bars and `on_draw` to RGB or RGBA bytes. pygame loads only for those."""
    if (playback := Playback(scene, is_new=False)).hears("draw") or playback.colorbars:
        import pygame

        from engine.app.ui.colorbars import draw_bars

        pygame.font.init()
        has_alpha, columns = pixels.shape[2] == 4, pixels.swapaxes(0, 1)
        surface = pygame.Surface(columns.shape[:2], pygame.SRCALPHA * has_alpha, 32)
        pygame.surfarray.pixels3d(surface)[:] = columns[..., :3]
        if has_alpha:
            pygame.surfarray.pixels_alpha(surface)[:] = columns[..., 3]
        draw_bars(surface, playback.colorbars)
        playback.draw(surface)
        columns[..., :3] = pygame.surfarray.pixels3d(surface)
        if has_alpha:
            columns[..., 3] = pygame.surfarray.pixels_alpha(surface)
