"""Where a scene's volumes are, for the renderer and for rays."""

import weakref
from collections.abc import Callable, Iterator
from typing import cast

import numpy as np

from engine.accel import voxels
from engine.content.volumes import Volume
from engine.core.kernels import spread
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.placement import VISIBLE


class _Rows:
    """Those of one table that show a volume. They are looked for only when the layout has changed."""

    def __init__(self) -> None:
        self._numbers: set[int] = set()
        self._version, self._tick = 0, -1
        self._rows = np.zeros(0, np.intp)

    def of(self, table: NodeTable) -> np.ndarray:
        contents = table.contents
        if changed := contents.changed_since(self._version):
            self._numbers.difference_update(changed)
            self._numbers.update(n for n in changed if isinstance(contents.items.get(n), Volume))
            self._version = contents.version
        if not self._numbers:
            return self._rows[:0]
        if table.layout_tick != self._tick:
            is_shown = np.isin(table.content, list(self._numbers)) & (table.state & VISIBLE > 0)
            self._rows, self._tick = np.flatnonzero(is_shown), table.layout_tick
        return self._rows


_rows: weakref.WeakKeyDictionary[NodeTable, _Rows] = weakref.WeakKeyDictionary()


def volume_rows(table: NodeTable) -> np.ndarray:
    """The table must be current, and its lock held."""
    return (_rows.get(table) or _rows.setdefault(table, _Rows())).of(table)


def placed_volumes(table: NodeTable, origin: np.ndarray) -> Iterator[tuple[int, Volume, np.ndarray]]:
    """Rows, their volumes, and the 3x4 matrices from the world about `origin` to their boxes from 0 to 1."""
    for row in volume_rows(table).tolist():
        volume = cast(Volume, table.contents.items[table.content[row]])
        edges = table.world[row, :, :3] * volume.size
        if 1e-15 < np.abs(edges).max() < 1e18 and np.linalg.cond(edges) < 1e12:
            linear = np.linalg.inv(edges)
            yield row, volume, np.c_[linear, 0.5 - linear @ (table.world[row, :, 3] - origin)]


def meet_volumes(
    table: NodeTable,
    origin: np.ndarray,
    rays: np.ndarray,
    is_wanted: Callable[[int], bool],
    hits: tuple[np.ndarray, ...],
    limits: np.ndarray,
) -> None:
    """Replaces the hits of those rays whose light a volume halves before they get that far."""
    rows, distances, normals, elements = hits
    for row, volume, to_box in placed_volumes(table, origin):
        if not is_wanted(row):
            continue
        in_box, found = rays @ to_box[:, :3].T, np.empty((len(rays), 4))
        in_box[:, 0] += to_box[:, 3]
        spread(voxels.cast, 0, len(rays), volume.density, in_box, np.fmin(limits, distances), found, grain=64)
        met = found[:, 3] < np.inf
        outward, backward = found[met, :3] @ to_box[:, :3], -rays[met, 1]
        outward /= np.linalg.norm(outward, axis=1, keepdims=True).clip(1e-300)
        outward += (1e-6 - np.minimum((outward * backward).sum(axis=1, keepdims=True), 0)) * backward
        rows[met], distances[met], elements[met] = row, found[met, 3], -1
        normals[met] = outward / np.linalg.norm(outward, axis=1, keepdims=True)
