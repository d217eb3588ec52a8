"""What a query found."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.accel.tlas import Tlas
from engine.content.checked import Strict
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.nodes import Node
from engine.scene.graph.vector import Vector


@dataclass(eq=False)
class Hit(Strict):
    """A point on a node's surface. `index` says which of `add_many`'s instances, and is None otherwise.

    For a ray, it also says which of `add_points`' points or of `add_tubes`' polylines.
    `normal` is the flat surface's, on the side that the query came from.
    """

    node: Node
    index: int | None
    point: Vector
    normal: Vector
    distance: float


@dataclass(eq=False)
class Collision(Hit):
    """A `Hit` on the other node. `speed` is along the normal, and `own_index` the listener's instance."""

    speed: float
    own_index: int | None


def hit_on(table: NodeTable, row: int, point: object, normal: object, distance: float) -> Hit:
    node, index = table.owner(int(row))
    return Hit(node, index, np.array(point).view(Vector), np.array(normal).view(Vector), float(distance))


@dataclass(eq=False)
class Hits(Strict):
    """Arrays with one entry a ray. A miss has node None, index -1, infinite distance and NaN vectors."""

    found: np.ndarray
    nodes: np.ndarray
    indices: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    distances: np.ndarray

    def __len__(self) -> int:
        return len(self.found)

    def __bool__(self) -> bool:
        return bool(self.found.any())

    def __getitem__(self, ray: int | tuple[int, ...]) -> Hit | None:
        if not self.found[ray]:
            return None
        point, normal = self.points[ray].view(Vector), self.normals[ray].view(Vector)
        index = int(self.indices[ray])
        return Hit(self.nodes[ray], None if index < 0 else index, point, normal, float(self.distances[ray]))

    def __iter__(self) -> Iterator[Hit | None]:
        return (self[ray] for ray in np.ndindex(self.found.shape))


def indices_of(table: NodeTable, tlas: Tlas, rows: np.ndarray, elements: np.ndarray) -> np.ndarray:
    """For what rays met: which instance, or else which point or polyline, or else -1."""
    indices = table.instance_index.take(rows)
    if rounds := tlas.trees.rounds:
        contents = np.where(indices < 0, table.content.take(rows), -1)
        for number in rounds.keys() & np.unique(contents).tolist():
            is_on = contents == number
            indices[is_on] = rounds[number].indices(elements[is_on])
    return indices


def owners(table: NodeTable, rows: np.ndarray) -> np.ndarray:
    """The node of each row, where -1 is none. It costs one look-up a node."""
    distinct, which = np.unique(rows, return_inverse=True)
    nodes = np.full(len(distinct), None, object)
    start = int(np.searchsorted(distinct, 0))
    while start < len(distinct):
        node, index = table.owner(int(distinct[start]))
        stop = start + 1
        if index is not None:
            stop = int(np.searchsorted(distinct, distinct[start] - index + len(node)))
        nodes[start:stop].fill(node)
        start = stop
    return nodes[which].reshape(rows.shape)
