"""What is drawn over a picture: a scene's lines, and the outline of a selection."""

from typing import Any

import numpy as np

from engine.core.tables import Table
from engine.renderer.gpu_scene.face_lists import store_words, texels_for
from engine.renderer.raster.bindings import SEGMENT
from engine.scene.graph.nodes import Instances, Node
from engine.scene.view import SceneView

Selection = Node | tuple[Node, int | None] | None  # a node and all below it, or one of its instances


def _node_and_index(view: SceneView, selection: Selection) -> tuple[Node, int | None] | None:
    node, index = selection if isinstance(selection, tuple) else (selection, None)
    return (node, index) if node is not None and view.holds(node) else None


def marks_state(view: SceneView, selection: Selection) -> tuple[Any, ...]:
    """Differs when the marks do, and is empty when there are none."""
    chosen = _node_and_index(view, selection)
    return (
        *((lines, lines.version) for lines in view.lines if lines.visible),
        *([chosen] if chosen else []),
    )


def _rows_of(view: SceneView, node: Node, index: int | None) -> list[Any]:
    if index is None or not isinstance(node, Instances):
        return [view.rows_of(below) for below in node.walk()]
    if not -len(node) <= index < len(node):
        raise ValueError(f"{node!r} has no instance {index}")
    return [range(len(view.table))[view.rows_of(node)][index]]  # type: ignore[index]


class Marks:
    def __init__(self) -> None:
        self.segments, self.selected_rows = Table(SEGMENT.dtype), Table(np.uint32, 4)
        self.segment_count = 0
        self.bounds = np.zeros((0, 3))  # of the segments: two corners, or none
        self._lines_seen: tuple[Any, ...] = ()
        self._selection_seen: tuple[Any, ...] = ()

    def follow_lines(self, view: SceneView) -> None:
        origin, shown = view.tlas.origin, [lines for lines in view.lines if lines.visible]
        seen = (origin.tobytes(), *((lines, lines.version) for lines in shown))
        if seen == self._lines_seen:
            return
        parts = [np.zeros(0, SEGMENT.dtype)]
        for lines in sorted(shown, key=lambda lines: lines.on_top):
            ends = lines.segments - origin
            usable = (np.abs(ends) < 1e18).all(axis=(1, 2))
            part = np.zeros(usable.sum(), SEGMENT.dtype)
            part["start"], part["end"] = ends[usable, 0], ends[usable, 1]
            part["color"], part["width"], part["on_top"] = (
                lines.segment_colors[usable],
                lines.width,
                lines.on_top,
            )
            parts.append(part)
        self.segment_count, self._lines_seen = sum(map(len, parts)), seen
        segments = self.segments.edit(range(self.segment_count))
        segments[:] = np.concatenate(parts)
        points = np.concatenate([segments["start"], segments["end"]])
        self.bounds = np.array([points.min(axis=0), points.max(axis=0)]) if len(points) else points

    def follow_selection(self, view: SceneView, selection: Selection) -> bool:
        """Says whether anything in this scene is selected."""
        chosen, table = _node_and_index(view, selection), view.table
        if chosen and (seen := (*chosen, table.layout_tick, len(table))) != self._selection_seen:
            flags = np.zeros(len(table), np.uint32)
            for rows in _rows_of(view, *chosen):
                flags[rows] = 1
            store_words(self.selected_rows, range(texels_for(len(flags))), flags)
            self._selection_seen = seen
        return chosen is not None
