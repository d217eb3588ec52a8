"""A scene's lines as one list of segments, of which a frame rewrites only those that changed."""

import numpy as np

from engine.core.kernels import kernel
from engine.core.tables import Table, grown
from engine.renderer.raster.bindings import SEGMENT
from engine.scene.graph.lines import Lines
from engine.scene.view import SceneView

ROOM = np.dtype([("start", "i8"), ("size", "i8"), ("rank", "i8")])


class SegmentList:
    """Lines lie in the order of their adding. Unused segments have no width, and draw nothing."""

    def __init__(self) -> None:
        self.segments = Table(SEGMENT.dtype)
        self.count = 0
        self.bounds = np.zeros((0, 3))  # two corners, or none
        self._rooms = np.zeros(1, ROOM)  # by number
        self._boxes = np.full((1, 6), np.inf, np.float32)  # the high corners are negated
        self._seen, self._origin = 0, np.zeros(3)

    def follow(self, view: SceneView) -> None:
        registry, origin = view.lines.registry, view.tlas.origin
        view.lines.update()
        numbers = registry.changed_since(self._seen if np.array_equal(origin, self._origin) else 0)
        if not numbers:
            return
        shown = {n: lines for n in numbers if (lines := registry.items.get(n)) and lines.visible}
        colors = {number: lines.segment_colors for number, lines in shown.items()}  # which may raise
        self._rooms, self._boxes = (
            grown(self._rooms, numbers[-1] + 1),
            grown(self._boxes, numbers[-1] + 1, np.inf),
        )
        for start, size, _ in self._rooms[numbers].tolist():
            self.segments.edit(range(start, start + size)).view(np.uint8)[:] = 0
        wanted = np.zeros(len(numbers), ROOM)
        wanted["size"] = [len(colors.get(number, ())) for number in numbers]
        wanted["rank"] = [view.lines.ranks[shown[number]] if number in shown else 0 for number in numbers]
        self._make_room(np.array(numbers), wanted)
        self._boxes[numbers] = np.inf
        for number, lines in shown.items():
            self._write(number, lines, colors[number], origin)
        box = np.ascontiguousarray(self._boxes.T).min(axis=1)
        self.bounds = box.reshape(2, 3) * [[1], [-1]] if box[0] < np.inf else np.zeros((0, 3))
        self._seen, self._origin = registry.version, origin

    def _make_room(self, numbers: np.ndarray, wanted: np.ndarray) -> None:
        rooms, old = self._rooms, self._rooms[numbers]
        is_same = old["rank"] == wanted["rank"]
        moves = ~is_same | (wanted["size"] > old["size"]) | (4 * wanted["size"] < old["size"])
        if not moves.any():
            return
        wanted["size"] += is_same * wanted["size"] // 2  # one that has grown may go on so
        numbers, wanted = numbers[moves], wanted[moves]
        rooms[numbers] = 0
        kept, placed = rooms.copy(), numbers[wanted["size"] > 0]
        rooms[placed] = wanted[wanted["size"] > 0]
        is_newest = rooms["rank"][placed].min(initial=np.iinfo(np.int64).max) > kept["rank"].max()
        if not is_newest or self.count > 2 * kept["size"].sum():
            placed, self.count = np.flatnonzero(rooms["size"]), 0
        placed, first = placed[np.argsort(rooms["rank"][placed])], self.count
        rooms["start"][placed] = first + np.cumsum(sizes := rooms["size"][placed]) - sizes
        self.count += int(sizes.sum())
        packed = np.zeros(self.count - first, SEGMENT.dtype)
        _move(self.segments.data, kept[placed], rooms["start"][placed] - first, packed)
        self.segments.edit(range(first, self.count))[:] = packed

    def _write(self, number: int, lines: Lines, colors: np.ndarray, origin: np.ndarray) -> None:
        start, step = int(self._rooms[number]["start"]), lines.points.ndim - 1
        segments = self.segments.edit(range(start, start + len(colors)))
        points, style = lines.points.reshape(-1, 3), (lines.width, lines.on_top)
        _write_segments(segments, self._boxes[number], points, step, origin, lines.color, *style)


@kernel
def _move(segments: np.ndarray, rooms: np.ndarray, starts: np.ndarray, packed: np.ndarray) -> None:
    for index in range(len(rooms)):
        for offset in range(rooms[index]["size"]):
            packed[starts[index] + offset] = segments[rooms[index]["start"] + offset]


@kernel
def _write_segments(
    segments: np.ndarray,
    box: np.ndarray,
    points: np.ndarray,
    step: int,
    origin: np.ndarray,
    colors: np.ndarray,
    width: float,
    on_top: bool,
) -> None:
    """`step` is 1 along a polyline, and 2 for pairs. A segment with an end that is not finite is left out."""
    for index in range(len(segments)):
        segment, first, size = segments[index], step * index, 0.0
        for axis in range(3):
            size += abs(points[first, axis] - origin[axis]) + abs(points[first + 1, axis] - origin[axis])
        if size < 1e18:
            segment["width"], segment["on_top"] = width, on_top
            for axis in range(3):
                start, end = points[first, axis] - origin[axis], points[first + 1, axis] - origin[axis]
                segment["start"][axis], segment["end"][axis] = start, end
                segment["color"][axis] = colors[min(index, len(colors) - 1), axis]
                box[axis], box[3 + axis] = min(box[axis], start, end), min(box[3 + axis], -start, -end)
