"""What the renderer and the window may read of a scene, beyond its public API."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from engine.accel.tlas import Tlas
from engine.scene.graph.lines import Lines
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.nodes import Node
from engine.scene.scene import Scene


class SceneView(NamedTuple):
    """Live references, not copies: they stay the same for the life of the scene."""

    table: NodeTable
    tlas: Tlas
    lines: list[Lines]

    def holds(self, node: Node) -> bool:
        return not node.removed and node._table is self.table

    def rows_of(self, node: Node) -> int | slice:
        """The rows of the node table that draw the node: one, or one for each instance."""
        return node._content_rows


def view_of(scene: Scene) -> SceneView:
    return SceneView(scene._table, scene._index, scene._lines)


@contextlib.contextmanager
def calling_between_additions(scene: Scene, call: Callable[[], None] | None) -> Iterator[None]:
    scene._between_additions = call
    try:
        yield
    finally:
        scene._between_additions = None
