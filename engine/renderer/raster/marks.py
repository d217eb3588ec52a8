"""What is drawn over a picture: a scene's lines, and the outline of a selection."""

import weakref
from typing import Any

import numpy as np

from engine.core.tables import Table
from engine.renderer.gpu_scene.face_lists import store_words, texels_for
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
        *([(weakref.ref(view.lines), view.lines.registry.version)] if view.lines.update() else []),
        *([chosen] if chosen else []),
    )


def _rows_of(view: SceneView, node: Node, index: int | None) -> list[Any]:
    if index is None or not isinstance(node, Instances):
        return [view.rows_of(below) for below in node.walk()]
    if not -len(node) <= index < len(node):
        raise ValueError(f"{node!r} has no instance {index}")
    return [range(len(view.table))[view.rows_of(node)][index]]  # type: ignore[index]


class Outline:
    def __init__(self) -> None:
        self.selected_rows = Table(np.uint32, 4)
        self._selection_seen: tuple[Any, ...] = ()

    def follow(self, view: SceneView, selection: Selection) -> bool:
        """Says whether anything in this scene is selected."""
        chosen, table = _node_and_index(view, selection), view.table
        if chosen and (seen := (*chosen, table.layout_tick, len(table))) != self._selection_seen:
            flags = np.zeros(len(table), np.uint32)
            for rows in _rows_of(view, *chosen):
                flags[rows] = 1
            store_words(self.selected_rows, range(texels_for(len(flags))), flags)
            self._selection_seen = seen
        return chosen is not None
