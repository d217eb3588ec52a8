"""What the renderer and the window may read of a scene, beyond its public API."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from engine.accel.tlas import Tlas
from engine.scene.cameras.screens import Screens
from engine.scene.graph.lines import LineSet
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.nodes import Node
from engine.scene.physics.hits import indices_of
from engine.scene.scene import Scene


class SceneView(NamedTuple):
    """Live references, not copies: they stay the same for the life of the scene."""

    table: NodeTable
    tlas: Tlas
    lines: LineSet
    screens: Screens

    @property
    def lock(self) -> threading.RLock:
        """Hold it while reading the table or the TLAS: edits from other threads then wait."""
        return self.table.lock

    def identify(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The int32 `node.id` and instance index of each row. Row -1, a miss, gives -1 for both."""
        rows = np.asarray(rows, np.intp)
        return self.table.node_id.take(rows), self.table.instance_index.take(rows)

    def indices(self, rows: np.ndarray, elements: np.ndarray) -> np.ndarray:
        """For hits: which instance, or else which point or polyline, or else -1."""
        return indices_of(self.table, self.tlas, rows, elements)

    def holds(self, node: Node) -> bool:
        return not node.removed and node._table is self.table

    def rows_of(self, node: Node) -> int | slice:
        """The rows of the node table that draw the node: one, or one for each instance."""
        return node._content_rows


def view_of(scene: Scene) -> SceneView:
    return SceneView(scene._table, scene._index, scene._lines, scene._screens)


@contextlib.contextmanager
def calling_between_additions(scene: Scene, call: Callable[[], None] | None) -> Iterator[None]:
    scene._between_additions = call
    try:
        yield
    finally:
        scene._between_additions = None
