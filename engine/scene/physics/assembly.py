"""What a rigid body is made of, read from the node table, and the mistakes that it may hold."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier

from engine.content.volumes import Volume
from engine.scene.graph.node_table import NodeTable
from engine.scene.physics import colliders
from engine.scene.physics.colliders import Group, Surface
from engine.scene.physics.frames import name_of
from engine.scene.physics.solids import corners, flat_error, is_flat
from engine.scene.physics.world import World

MOST_PARTS = 10_000
FARTHEST_SHAPE = 1000  # times its size, from the body's node


class Assembly(NamedTuple):
    """The shapes of one body. `matrices` are (n, 3, 4), from each shape's space to the body's."""

    mass: float
    drag: float
    group: Group
    parts: list[tuple[int, int, Surface]]  # the row, and the stamp of its shape
    matrices: np.ndarray

    def matches(self, other: Assembly) -> bool:
        return self[:-1] == other[:-1] and colliders.is_same(other.matrices, self.matrices)


class Built(NamedTuple):
    colliders: list[Any]
    radius: float  # about the body's node
    thickness: float  # of its thinnest part
    is_frail: bool


def assemble(table: NodeTable, row: int, rotation: np.ndarray, surfaces: dict[Any, Surface]) -> Assembly:
    """`surfaces` remembers each node's, as all its instances share it."""
    node, index = table.owner(row)
    found = [(node, row)] if index is not None else list(_parts_below(table, node))
    if not found or (node._has_instances and node.shape is None):
        raise ValueError(f"{node!r} has a mass but no shape, and no solid node below it has one")
    if len(found) > MOST_PARTS:
        raise ValueError(f"{node!r} is one body of {len(found):,} shapes, and the limit is {MOST_PARTS:,}")
    for owner, _ in found:
        if owner not in surfaces:
            surfaces[owner] = Surface.of(owner)
    parts = [(at, int(table.contents.stamps[table.content[at]]), surfaces[owner]) for owner, at in found]
    matrices = table.world[[at for _, at in found]]
    matrices[:, :, 3] -= table.world[row, :, 3]
    group = Group.BODY if all(above.solid for above in node._ancestry()) else Group.DEBRIS
    return Assembly(float(table.mass[row]), node.drag, group, parts, rotation.T @ matrices)


def build_colliders(world: World, table: NodeTable, row: int, assembly: Assembly) -> Built:
    """All of one density."""
    pieces, sheets = [], []
    for (at, _, surface), matrix in zip(assembly.parts, assembly.matrices, strict=True):
        if shapes := world.shape(colliders.solid, table, at, matrix[:, :3]):
            pieces += [(piece, matrix[:, 3], surface, at) for piece in shapes]
        else:
            sheets.append(corners(table.owner(at)[0].shape, matrix[:, :3]) + matrix[:, 3])
            sheet = surface, at
    if sheets and not is_flat(points := np.vstack(sheets)):  # such as the six sides of a crate
        pieces += [(piece, np.zeros(3), *sheet) for piece in colliders.hull_with_soles(points)]
    if not pieces:
        raise flat_error(name_of(table, row))
    volume, radius, size, thickness = 0.0, 0.0, 0.0, np.inf
    for (shape, has_mass), offset, _, _ in pieces:
        ball = shape.compute_bounding_sphere(colliders.isometry((0, 0, 0, 1, *offset)))
        radius, size = (
            max(radius, float(np.linalg.norm(tuple(ball.center))) + ball.radius),
            max(size, ball.radius),
        )
        volume += shape.mass_properties(1).mass * has_mass
        box = shape.compute_aabb(colliders.isometry((0, 0, 0, 1, 0, 0, 0)))
        thickness = min(thickness, *(high - low for low, high in zip(box.mins, box.maxs, strict=True)))
    if not (volume > 0 and radius < FARTHEST_SHAPE * size):
        raise ValueError(
            f"{name_of(table, row)} is {2 * size:.3g} m across and reaches {radius:.3g} m from its node, "
            "which is too small or too far for a body"
        )
    kinds = [piece.shape.shape_type for piece, *_ in pieces if piece.has_mass]
    is_stout = kinds[0] in (rapier.ShapeType.BALL, rapier.ShapeType.CUBOID) and thickness > size / 2
    built = [
        colliders.collider(shape, surface, assembly.group, colliders.tag_of(table, at))
        .translation(tuple(offset.tolist()))
        .density(assembly.mass / volume * has_mass)
        for (shape, has_mass), offset, surface, at in pieces
    ]
    return Built(built, radius, thickness, len(kinds) == 1 and not is_stout)


def _parts_below(table: NodeTable, top: Any) -> Iterator[tuple[Any, int]]:
    """Hidden shapes count, so that one can stand in for a detailed model that is not solid."""
    pending = [top]
    while pending:
        node = pending.pop()
        pending += [child for child in node._children if child.solid]
        for row in node._content_range if node.shape and not isinstance(node.shape, Volume) else ():
            if np.isfinite(matrix := table.world[row]).all() and matrix[:, :3].any():
                yield node, row
