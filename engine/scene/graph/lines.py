"""Lines drawn over a scene. They cast no shadow, give no light and stop no ray."""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.content.checked import Param, Value, guard, refuse_arguments
from engine.content.colors import to_linear, to_rgb_rows
from engine.content.params import Array, Flag, Number, flag, number, to_rows
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.registry import Registry

MAX_SEGMENTS = 4_000_000


def _to_points(given: Any) -> np.ndarray:
    points = np.array(given, np.float64)
    if points.size == 0:
        points = points.reshape(0, 3)
    if points.shape[1:] not in ((3,), (2, 3)):
        raise ValueError(f"expected a polyline (n, 3) or segments (n, 2, 3), got shape {points.shape}")
    if len(points) > MAX_SEGMENTS:
        raise ValueError(f"got {len(points):,} segments; the limit is {MAX_SEGMENTS:,}")
    points.flags.writeable = False
    return points


def _to_colors(given: Any) -> np.ndarray:
    return to_rows(to_rgb_rows(given) if np.ndim(given) == 2 else [to_linear(given)], (3,), np.float32)


class Lines(Value):
    """`width` is in pixels. Surfaces hide lines unless they are `on_top`."""

    points: Array = Param(_to_points)
    color: Param[Any, np.ndarray] = Param(_to_colors, "white")
    width: Number = number(2, 0, 256)
    on_top: Flag = flag(False)
    visible: Flag = flag(True)

    _among: Any = None  # its scene's LineSet

    @property
    def segments(self) -> np.ndarray:
        points = self.points
        return points if points.ndim == 3 else np.stack([points[:-1], points[1:]], axis=1)

    @property
    def _segment_count(self) -> int:
        return len(self.points) if self.points.ndim == 3 else max(len(self.points) - 1, 0)

    @property
    def segment_colors(self) -> np.ndarray:
        count = self._segment_count
        if len(self.color) not in (1, count):
            raise ValueError(
                f"Lines.color: expected 1 colour or {count}, one a segment, got {len(self.color)}"
            )
        return np.broadcast_to(self.color, (count, 3))

    def remove(self) -> None:
        if self._among is not None:
            self._among.discard(self)


class LineSet:
    """A scene's lines, oldest first. After `update`, `registry` says which have changed."""

    def __init__(self, table: NodeTable) -> None:
        self._table = table
        self.registry: Registry[Lines] = Registry()
        self.ranks: dict[Lines, int] = {}  # later ones are drawn over earlier ones
        self._visible: set[int] = set()
        self._seen = 0

    def __iter__(self) -> Iterator[Lines]:
        return iter(list(self.ranks))

    def __len__(self) -> int:
        return len(self.ranks)

    def __reduce__(self) -> tuple[Any, ...]:
        return LineSet, (self._table,), list(self)

    def __setstate__(self, every: list[Lines]) -> None:
        for lines in every:
            self.add(lines)

    def add(self, lines: Lines) -> None:
        self.registry.acquire(lines)
        self.ranks[lines] = self.registry.version

    def discard(self, lines: Lines) -> None:
        with self._table.lock:
            if self.ranks.pop(lines, None):
                self.registry.release(lines)

    def update(self) -> bool:
        """Says whether any are visible."""
        self.registry.find_edits()
        for key in self.registry.changed_since(self._seen):
            lines = self.registry.items.get(key)
            (self._visible.add if lines and lines.visible else self._visible.discard)(key)
        self._seen = self.registry.version
        return bool(self._visible)


class LineDrawing:
    """The part of `Scene` that holds lines."""

    _lines: LineSet
    _lock: threading.RLock

    def add_lines(
        self, points: Any, color: Any = "white", width: float = 2, *, on_top: bool = False, **unknown: Any
    ) -> Lines:
        """Adds a polyline (n, 3) or segments (n, 2, 3), in one colour or one for each segment."""
        refuse_arguments("add_lines", unknown, self.add_lines)
        lines = Lines(points, color, width, on_top)
        lines.segment_colors  # noqa: B018  a wrong count is reported where it was given
        lines._among = self._lines
        guard(lines, self._lock)
        with self._lock:
            self._lines.add(lines)
        return lines
