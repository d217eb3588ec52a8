"""A scene's other cameras, and where their pictures go: parts of the window, and feeds."""

import math
from typing import Any, NamedTuple

from engine.content.checked import Param
from engine.content.params import Numbers, numbers
from engine.core.errors import RaywalkError
from engine.core.types import Size
from engine.scene.cameras.camera import Camera
from engine.scene.cameras.feeds import Feed, to_camera
from engine.scene.events.labels import REFERENCE_HEIGHT, Anchored, shares_of
from engine.scene.graph.node_table import NodeTable

MOST_PLAYERS, MOST_OTHER_CAMERAS = 4, 16
MARGIN, GAP = 12, 2  # from an inset to the edge, and the line around each camera's part


class Inset(Anchored):
    """Another camera's picture over the main one. `size` is in pixels of a window 720 high."""

    camera: Param[Camera, Camera] = Param(to_camera, Camera())
    size: Numbers = numbers(200, 2, low=1)


class Cell(NamedTuple):
    """A camera's part of a picture. `key` stays the same from frame to frame."""

    key: object
    camera: Camera
    corner: Size
    size: Size

    def rim(self, whole: Size) -> tuple[int, int, int, int]:
        """Left, top, width and height with the black line around it, within the whole picture."""
        (x, y), (width, height), gap = self.corner, self.size, _gap(whole)
        left, top = max(x - gap, 0), max(y - gap, 0)
        return left, top, min(x + width + gap, whole[0]) - left, min(y + height + gap, whole[1]) - top

    def holds(self, pixel: tuple[float, float]) -> bool:
        return all(
            0 <= at - start < side for at, start, side in zip(pixel, self.corner, self.size, strict=True)
        )


class Screens:
    def __init__(self, table: NodeTable) -> None:
        self.insets: list[Inset] = []
        self._players: tuple[Camera, ...] = ()  # besides the scene's own
        self._is_stacked = False
        self._table, self._seen = table, 0
        self._feeds: dict[int, list[Feed]] = {}  # by the material's number

    def split(self, cameras: tuple[Any, ...], is_stacked: bool) -> None:
        if len(cameras) >= MOST_PLAYERS:
            raise ValueError(f"split() takes at most {MOST_PLAYERS - 1} cameras besides the scene's own")
        self._players, self._is_stacked = tuple(map(to_camera, cameras)), bool(is_stacked)

    def feeds(self) -> list[Feed]:
        """Those on the scene's materials. Hold its lock."""
        if not Feed._is_in_use:
            return []
        materials = self._table.materials
        materials.find_edits()
        for number in materials.changed_since(self._seen):
            self._feeds.pop(number, None)
            if (material := materials.items.get(number)) is not None:
                held = (*vars(material).values(), *material.shader_textures)
                if found := [each for each in held if isinstance(each, Feed)]:
                    self._feeds[number] = found
        self._seen = materials.version
        return list({feed: None for feeds in self._feeds.values() for feed in feeds})

    def cameras(self) -> list[Camera]:
        return list(dict.fromkeys([*self._players, *(each.camera for each in (*self.insets, *self.feeds()))]))

    def check_count(self, count: int) -> None:
        if count > MOST_OTHER_CAMERAS:
            raise RaywalkError(
                f"A scene shows at most {MOST_OTHER_CAMERAS} feeds and insets, and this has {count}"
            )

    def main_size(self, size: Size) -> Size:
        """Of the part at the top left, which is the scene's own camera's."""
        if not self._players:
            return size
        gap, (columns, rows) = _gap(size), self._grid()
        return max((size[0] - gap * (columns - 1)) // columns, 1), max(
            (size[1] - gap * (rows - 1)) // rows, 1
        )

    def cells(self, size: Size) -> list[Cell]:
        """The other cameras' parts of a picture, from the bottom up. All lie within it."""
        cells, part, columns = [], self.main_size(size), self._grid()[0]
        for number, camera in enumerate(self._players, 1):
            corner = (number % columns * (size[0] - part[0]), number // columns * (size[1] - part[1]))
            cells.append(Cell(number, camera, corner, part))
        return cells + [_cell_of(inset, size) for inset in self.insets if inset.visible]

    def _grid(self) -> Size:
        return (2, 2) if len(self._players) > 1 else (1, 2) if self._is_stacked else (2, 1)


def _gap(size: Size) -> int:
    return math.ceil(GAP * size[1] / REFERENCE_HEIGHT)


def _cell_of(inset: Inset, size: Size) -> Cell:
    scale, corner, sides = size[1] / REFERENCE_HEIGHT, [], []
    for whole, wanted, share, offset in zip(
        size, inset.size, shares_of(inset.anchor), inset.offset, strict=True
    ):
        sides.append(side := min(max(round(wanted * scale), 1), whole))
        start = share * (whole - side) + (MARGIN * (1 - 2 * share) + offset) * scale
        corner.append(min(max(round(start), 0), whole - side))
    return Cell(inset, inset.camera, (corner[0], corner[1]), (sides[0], sides[1]))
