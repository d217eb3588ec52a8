"""Questions that a game asks of its scene. They are answered at once, on the CPU."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.accel.primitives import primitive_of
from engine.accel.primitives.interface import Hull
from engine.accel.tlas import Tlas
from engine.content.checked import refuse_arguments
from engine.content.params import to_number
from engine.content.shapes import Shape, TriangleShape
from engine.core.locks import locked
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.nodes import Node
from engine.scene.graph.vector import vector
from engine.scene.physics.collision import STILL, Collider, Contact, Nodes, listed
from engine.scene.physics.hits import Hit, Hits, hit_on, indices_of, owners
from engine.scene.physics.solids import CONVEX, encloses


class Queries:
    """The part of `Scene` that finds surfaces. Hidden nodes and lights are never found.

    `ignore` and `only` take a node or a list of nodes, and include the nodes below those.
    """

    _table: NodeTable
    _index: Tlas

    @locked
    def raycast(
        self,
        origin: Any,
        direction: Any,
        max_distance: Any = math.inf,
        *,
        ignore: Nodes = None,
        only: Nodes = None,
        solid_only: bool = False,
        **unknown: Any,
    ) -> Any:
        """The first `Hit` along a ray, or None. With arrays of origins or directions it returns `Hits`."""
        refuse_arguments("raycast", unknown, self.raycast)
        origins, directions = _rays(origin, direction)
        size, limits = origins.shape[:-1], np.asarray(max_distance, np.float64)
        if not (limits >= 0).all() or limits.shape not in ((), size):
            raise ValueError(
                f"max_distance: expected a number of at least 0, or one a ray, got {max_distance!r}"
            )
        world = Collider(self, ignore, only, solid_only)
        elements = np.empty(math.prod(size), np.int64)
        rows, distances, normals = world.cast(
            origins.reshape(-1, 3), directions.reshape(-1, 3), limits.ravel(), elements
        )
        if not size:
            if rows[0] < 0:
                return None
            hit = hit_on(self._table, rows[0], origins + directions * distances[0], normals[0], distances[0])
            if (
                self._index.trees.rounds
                and (index := indices_of(self._table, self._index, rows, elements)[0]) >= 0
            ):
                hit.index = int(index)
            return hit
        indices = indices_of(self._table, self._index, rows, elements)
        rows, distances = rows.reshape(size), distances.reshape(size)
        points = origins + directions * np.where(rows < 0, np.nan, distances)[..., None]
        nodes, indices = owners(self._table, rows), indices.astype(np.int64).reshape(size)
        return Hits(rows >= 0, nodes, indices, points, normals.reshape(*size, 3), distances)

    @locked
    def overlap_sphere(
        self,
        center: Any,
        radius: float,
        *,
        ignore: Nodes = None,
        only: Nodes = None,
        solid_only: bool = False,
        **unknown: Any,
    ) -> list[Hit]:
        """One `Hit` for each node or instance that reaches into a ball, nearest first."""
        refuse_arguments("overlap_sphere", unknown, self.overlap_sphere)
        ball = Hull.around(np.array([vector(center)]), to_number(radius, 0))
        world = Collider(self, ignore, only, solid_only)
        return self._hits(world.overlaps(ball) + self._enclosing(world, ball.centre), ball.centre)

    @locked
    def overlaps(
        self,
        node: Node,
        only: Nodes = None,
        *,
        ignore: Nodes = None,
        solid_only: bool = False,
        **unknown: Any,
    ) -> list[Hit]:
        """One `Hit` for each node or instance that `node`, or a node below it, reaches into."""
        refuse_arguments("overlaps", unknown, self.overlaps)
        world, contacts = self._world_without(node, ignore, only, solid_only), []
        for shape, matrix in _placed_shapes(node):
            if isinstance(shape, CONVEX) or not isinstance(shape, TriangleShape):
                if part := _hull(shape, matrix):
                    contacts += world.overlaps(part) + self._enclosing(world, part.centre)
            elif len(shape.geometry.faces):
                triangles = (shape.geometry.vertices @ matrix[:, :3].T + matrix[:, 3])[shape.geometry.faces]
                contacts += world.touched_by(triangles) + self._enclosing(world, triangles[0, 0])
        return self._hits(contacts, node.world_position)

    @locked
    def move(
        self, node: Node, offset: Any, *, slide: bool = True, ignore: Nodes = None, **unknown: Any
    ) -> list[Hit]:
        """Moves `node` by `offset` in the world, but not into solid nodes. Returns what it bumped into.

        It glides along what it meets, or with `slide=False` stops there. Each of its shapes counts as convex.
        """
        refuse_arguments("move", unknown, self.move)
        world, motion = self._world_without(node, ignore, None, True), np.array(vector(offset))
        parts = [part for placed in _placed_shapes(node) if (part := _hull(*placed))]
        start, freed = node.world_position, world.push_out(parts, STILL)
        if slide:
            moved, contacts = world.slide(parts, freed, motion)
        else:
            contact = world.sweep(parts, freed, motion)
            moved, contacts = (motion * contact.share, [contact]) if contact else (motion, [])
        moved = moved + freed
        # A node that rests against something must keep its exact place, or the picture never converges.
        if not contacts or np.abs(moved).max() > 1e-6 * np.abs(motion).max():
            above = node.parent
            node.position += moved if above is None else np.linalg.solve(above.world_matrix[:3, :3], moved)
        return [self._hit(contact, start) for contact in contacts]

    def _world_without(self, node: Node, ignore: Nodes, only: Nodes, solid_only: bool) -> Collider:
        if isinstance(node, Node):
            node._check_in_scene()
        return Collider(self, [node, *listed(ignore)], only, solid_only)

    def _enclosing(self, world: Collider, point: np.ndarray) -> list[Contact]:
        """Boxes, cylinders, cones and capsules have an inside, although the trees hold only their skin."""
        table, rows, contacts = self._table, world.rows_above(point), world.within_fields(point[None])
        matrices = table.world[rows]
        local = np.linalg.solve(matrices[:, :, :3], (point - matrices[:, :, 3])[..., None])[..., 0]
        for number in np.unique(table.content[rows]):
            alike = table.content[rows] == number
            inside = rows[alike][encloses(table.contents.items[number], local[alike])]
            contacts += [Contact(row, 0, STILL, point) for row in inside]
        return contacts

    def _hits(self, contacts: list[Contact], centre: np.ndarray) -> list[Hit]:
        first_of_each = {contact.row: contact for contact in reversed(contacts)}
        return sorted((self._hit(c, centre) for c in first_of_each.values()), key=lambda hit: hit.distance)

    def _hit(self, contact: Contact, start: np.ndarray) -> Hit:
        return hit_on(
            self._table, contact.row, contact.point, contact.normal, math.dist(contact.point, start)
        )


def _placed_shapes(node: Node) -> Iterator[tuple[Shape, np.ndarray]]:
    return ((shape, matrix) for shape, matrices in node._placed_shapes() for matrix in matrices)


def _hull(shape: Shape, matrix: np.ndarray) -> Hull | None:
    primitive = primitive_of(shape)
    return primitive.hull(shape, matrix) if primitive else None


def _rays(origin: Any, direction: Any) -> tuple[np.ndarray, np.ndarray]:
    """Origins and unit directions of one shape. A ray with no direction gets NaN, and misses."""
    origins, directions = np.asarray(origin, np.float64), np.asarray(direction, np.float64)
    try:
        if origins.shape[-1:] != (3,) or directions.shape[-1:] != (3,):
            raise ValueError
        if origins.shape != directions.shape:
            origins, directions = np.broadcast_arrays(origins, directions)
    except ValueError:
        raise ValueError(
            "raycast() takes three numbers or an (n, 3) array for each of origin and direction, "
            f"got shapes {origins.shape} and {directions.shape}"
        ) from None
    with np.errstate(invalid="ignore", divide="ignore"):
        return origins, directions / np.linalg.norm(directions, axis=-1, keepdims=True)
