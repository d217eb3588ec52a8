"""The scenes as a grid of pictures."""

from typing import NamedTuple

import pygame

from engine.app.display import style as ui
from engine.app.display.keyboard import shown
from engine.app.ui.scene_pictures import fitted
from engine.project.config import SceneEntry

TILE_WIDTH, SMALLEST_TILE, GAP, LABEL, RIM = 150, 100, 10, 25, 2
MOST_COLUMNS = 4


class Grid(NamedTuple):
    """In pixels. A tile is a picture and its label."""

    columns: int
    rows: int
    picture: tuple[int, int]
    step: tuple[int, int]
    width: int

    @classmethod
    def within(cls, room: tuple[int, int], count: int, style: ui.Style) -> Grid:
        gap = style.px(GAP)
        columns = min(max((room[0] + gap) // (style.px(SMALLEST_TILE) + gap), 1), MOST_COLUMNS)
        width = min(max((room[0] + gap) // columns - gap, style.px(SMALLEST_TILE)), style.px(TILE_WIDTH))
        height = width * 9 // 16
        step = (width + gap, height + style.px(LABEL) + gap // 2)
        rows = max(min(room[1] // step[1], -(-count // columns)), 1)
        return cls(columns, rows, (width, height), step, columns * step[0] - gap)

    def place(self, index: int, style: ui.Style) -> pygame.Rect:
        row, column = divmod(index, self.columns)
        size = (self.picture[0], self.picture[1] + style.px(LABEL))
        return pygame.Rect((column * self.step[0], row * self.step[1]), size)


def tile(
    entry: SceneEntry, picture: pygame.Surface | None, grid: Grid, color: ui.Color | None, style: ui.Style
) -> pygame.Surface:
    """`color` marks the one that is open, or under the pointer."""
    sprite, frame = ui.clear(grid.place(0, style).size), pygame.Rect((0, 0), grid.picture)
    if picture:
        sprite.blit(fitted(picture, grid.picture), frame)
    else:
        sprite.fill((34, 39, 50), frame)
        note = style.text("not opened yet", ui.DIM, 11)
        sprite.blit(note, note.get_rect(center=frame.center))
    sprite.blit(style.box(grid.picture, (255, 255, 255, 255), 5), frame, special_flags=pygame.BLEND_RGBA_MULT)
    if color:
        pygame.draw.rect(sprite, color, frame, style.px(RIM), style.px(5))
    label = sprite.subsurface(0, frame.bottom, frame.width, style.px(LABEL))
    left = put(label, keycap(entry.key, style), 0) + style.px(6) if entry.key else 0
    put(label, style.text(style.shorten(entry.name, frame.width - left), color or ui.TEXT), left)
    return sprite


def keycap(key: str, style: ui.Style) -> pygame.Surface:
    text = style.text(shown(key), ui.TEXT, 11, True)
    cap = style.box(
        (max(text.get_width() + style.px(10), style.px(20)), style.px(19)), (54, 61, 75), 4
    ).copy()
    cap.blit(text, text.get_rect(center=cap.get_rect().center))
    return cap


def put(row: pygame.Surface, sprite: pygame.Surface, left: int) -> int:
    """Returns where it ends."""
    row.blit(sprite, sprite.get_rect(midleft=(left, row.get_height() // 2)))
    return left + sprite.get_width()
