"""The BLAS of a shape of points or tubes. layout.py gives the format."""

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.clusters import build_in_clusters
from engine.accel.bvh.refit import refit
from engine.accel.bvh.wide import WideTree
from engine.accel.primitives.rounds import ends_of
from engine.accel.stored_trees import StoredTree, Upkeep
from engine.content.rounds import FARTHEST, Balls
from engine.core.intrinsics import prefetch
from engine.core.kernels import inlined, kernel, spread
from engine.core.tables import Table

AHEAD = 16  # a tree visits vertices in no order
# A change of the SAH cost by this factor cannot wait for the background: after a shuffle, a refitted tree
# would make each ray test every point.
UPHEAVAL = 8
COLORS_AT_ONCE = 1 << 16


class RoundBlas(StoredTree):
    """Its `elements` are points or segments, numbered as hits name them. It is refitted as they move."""

    def __init__(self, nodes: Table, triangles: Table, balls: Balls) -> None:
        self._nodes, self._triangles, self.balls = nodes, triangles, balls
        self.kind = layout.TUBES if balls.span else layout.POINTS
        self.moves = 0  # how often it has been refitted
        self._per_row = 2 - balls.span
        self.triangle_rows = triangles.take(-(-balls.count // self._per_row))
        first = self._per_row * self.triangle_rows.start
        self.elements = range(first, first + balls.count)
        self._firsts = balls.firsts if balls.span else np.arange(balls.count, dtype=np.int32)
        self.node_rows, self._built_cost = range(0), 0.0
        self._write(np.zeros(1, np.uint32))
        self._build()

    def holds(self, balls: Balls) -> bool:
        """Whether these differ from its own only in place, size or colour."""
        old = self.balls
        return len(old.positions) == len(balls.positions) and old.line_starts is balls.line_starts

    def deform(self, balls: Balls) -> None:
        self.balls = balls
        if fresh := self.upkeep.finished():
            self._store(*fresh)
        if self._write(_packed_colors(balls)) or fresh:
            self.moves += 1
            sah_cost = self._refit()
            if not self._built_cost / UPHEAVAL <= sah_cost <= self._built_cost * UPHEAVAL:
                self._build()
            elif fresh:
                self._built_cost = sah_cost

    def boxes(self) -> np.ndarray:
        """Around each element, as (n, 6). One that is not drawn has an empty box."""
        boxes = np.empty((len(self.elements), 6), np.float32)
        spread(_bound, 0, len(boxes), self._triangles.data, self.kind, self.elements.start, boxes)
        return boxes

    def indices(self, elements: np.ndarray) -> np.ndarray:
        """What users know them by: the row of a point's position, or the number of a segment's polyline."""
        firsts, starts = self._firsts[elements - self.elements.start], self.balls.line_starts
        return firsts if starts is None else starts.searchsorted(firsts, "right") - 1

    def _build(self) -> None:
        self.upkeep: Upkeep[tuple[WideTree, np.ndarray]] = Upkeep()
        self._store(build_in_clusters(self.boxes()), self._firsts)
        self._write(_packed_colors(self.balls))
        self._built_cost = self._refit()

    def _store(self, tree: WideTree, firsts: np.ndarray) -> None:
        self._nodes.give_back(self.node_rows)
        self.depth, self._firsts = tree.depth, firsts[tree.order]
        self.node_rows = self._nodes.take(len(tree.nodes))
        nodes = self._nodes.edit(self.node_rows)
        nodes[:] = tree.nodes
        nodes[:, layout.FIRST_CHILD] += self.node_rows.start
        nodes[:, layout.FIRST_TRIANGLE] += self.elements.start

    def _write(self, colors: np.ndarray) -> bool:
        """Says whether anything has moved."""
        balls, rows = self.balls, self._triangles.edit(self.triangle_rows)
        element_at = np.full(balls.span * len(balls.positions), -1, np.int32)  # by first vertex
        if balls.span:
            element_at[self._firsts] = np.arange(self.elements.start, self.elements.stop)
        source = (balls.positions, balls.pivot, balls.radii, colors, self._firsts, element_at)
        return any(spread(_write_elements, 0, len(self.elements), rows, rows.view(np.uint32), *source))

    def _refit(self) -> float:
        nodes, boxes, firsts = self._nodes.edit(self.node_rows), self.boxes(), self._firsts
        node_boxes, stale = np.empty((len(nodes), 6), np.float32), np.ones(len(nodes), bool)
        sah_cost = refit(nodes, self.node_rows.start, node_boxes, stale, boxes, self.elements.start)
        self.bounds = node_boxes[0].copy()
        self.upkeep.note(sah_cost, lambda: lambda: (build_in_clusters(boxes), firsts))
        return sah_cost


def _packed_colors(balls: Balls) -> np.ndarray:
    packed = np.empty(len(balls.positions), np.uint32)

    def pack(low: int, high: int) -> None:
        for start in range(low, high, COLORS_AT_ONCE):
            part = slice(start, min(start + COLORS_AT_ONCE, high))
            _pack_colors(balls.colors(part), packed[part])

    spread(pack, 0, len(packed), grain=COLORS_AT_ONCE)
    return packed


@inlined
def _level(value: float, most: int) -> int:
    return int(np.sqrt(min(value, 1.0)) * most + 0.5) if value > 0 else 0


@kernel
def _pack_colors(colors: np.ndarray, packed: np.ndarray) -> None:
    """Square roots in 11, 11 and 10 bits, as dark colours need the finer steps."""
    for index in range(len(packed)):
        at = min(index, len(colors) - 1)
        red, green, blue = colors[at, 0], colors[at, 1], colors[at, 2]
        packed[index] = _level(red, 2047) | _level(green, 2047) << 11 | _level(blue, 1023) << 22


@inlined
def _is_sound(positions: np.ndarray, radii: np.ndarray, vertex: int) -> bool:
    radius = radii[min(vertex, len(radii) - 1)]
    size = abs(positions[vertex, 0]) + abs(positions[vertex, 1]) + abs(positions[vertex, 2])
    return radius >= 0 and size + radius < FARTHEST


@kernel
def _write_elements(
    low: int,
    high: int,
    rows: np.ndarray,
    words: np.ndarray,
    positions: np.ndarray,
    pivot: np.ndarray,
    radii: np.ndarray,
    colors: np.ndarray,
    firsts: np.ndarray,
    element_at: np.ndarray,
) -> bool:
    """`element_at` is empty for points. An element with a number that is not finite is all zeros."""
    span, has_moved = min(len(element_at), 1), False
    for index in range(low, high):
        coming = np.int64(firsts[min(index + AHEAD, high - 1)])
        prefetch(positions, 3 * coming)
        prefetch(colors, min(coming, len(colors) - 1))
        first, row = np.int64(firsts[index]), index if span else index >> 1
        is_drawn = _is_sound(positions, radii, first) and _is_sound(positions, radii, first + span)
        for vertex in range(first, first + span + 1):
            half = vertex - first if span else index & 1
            for axis in range(4):
                given = (
                    positions[vertex, axis] - pivot[axis] if axis < 3 else radii[min(vertex, len(radii) - 1)]
                )
                value = np.float32(given if is_drawn else 0)
                has_moved |= rows[row, 4 * half + axis] != value
                rows[row, 4 * half + axis] = value
            words[row, layout.BALL_COLORS + half] = colors[min(vertex, len(colors) - 1)]
            link = first
            if (
                span
            ):  # the last vertex of all starts no segment, so it also stands for the one before the first
                neighbour = element_at[first + 2 * half - 1]
                link = neighbour if neighbour >= 0 else layout.NO_NEIGHBOUR + first
            words[row, layout.BALL_LINKS + half] = link
    return has_moved


@kernel
def _bound(low: int, high: int, rows: np.ndarray, kind: int, first: int, boxes: np.ndarray) -> None:
    for index in range(low, high):
        a, radius, b, end_radius = ends_of(rows, kind, first + index)
        for axis in range(3):
            least = min(a[axis] - radius, b[axis] - end_radius)
            most = max(a[axis] + radius, b[axis] + end_radius)
            slack = 2.4e-7 * max(-least, most)  # for rounding
            boxes[index, axis], boxes[index, 3 + axis] = least - slack, most + slack
        if not radius + end_radius > 0:
            layout.clear_box(boxes, index)
