"""Raywalk's shapes and poses as Rapier's. A pose is seven numbers: a quaternion, then a position."""

import enum
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier

from engine.accel.fields.probe import probe_of
from engine.accel.fields.surfaces import whole_surface
from engine.content import tessellation
from engine.content.fields import SDF
from engine.content.rotations import matrix_to_degrees
from engine.content.rounds import Rounds
from engine.content.shapes import Box, Capsule, Cylinder, Plane, Shape, Sphere, Torus, TriangleShape
from engine.scene.graph.node_table import MAX_ROWS, NodeTable
from engine.scene.graph.transforms import to_quaternion
from engine.scene.physics.solids import CLOSED_CONVEX, corners, is_flat

NOBODY = 2**62 * MAX_ROWS  # the tag of what is no node
RING_LINKS = 16
FIELD_CELLS = 64
MOST_CAPSULES = 200_000
SHEET = 0.001  # half the thickness of a plane, in units; with none, flat things slip through
COPLANAR = 0.9996
SHELL = tessellation.capsule(1.0, 0.0, 64)
SAME = 1e-6  # of a matrix's largest entry


class Piece(NamedTuple):
    shape: Any
    has_mass: bool = True


class Group(enum.IntFlag):
    OBSTACLE, BODY, DEBRIS, CARRIED, PLAYER = 1, 2, 4, 8, 16


_MEETS = {
    Group.OBSTACLE: Group.BODY | Group.DEBRIS | Group.CARRIED,
    Group.BODY: Group.OBSTACLE | Group.BODY | Group.CARRIED | Group.PLAYER,
    Group.DEBRIS: Group.OBSTACLE,
    Group.CARRIED: Group.OBSTACLE | Group.BODY,
    Group.PLAYER: Group.BODY,
}
GROUPS = {
    group: rapier.InteractionGroups(rapier.Group(int(group)), rapier.Group(int(others)))
    for group, others in _MEETS.items()
}


class Surface(NamedTuple):
    friction: float
    bounce: float
    is_heard: bool

    @classmethod
    def of(cls, node: Any) -> Surface:
        return cls(node.friction, node.bounce, any(above._collision_handlers for above in node._ancestry()))


def tag_of(table: NodeTable, row: int) -> int:
    """What a collider knows of its row. The node's id tells whether the row is still that node's."""
    return int(table.node_id[row]) * MAX_ROWS + row


def collider(shape: Any, surface: Surface, group: Group, tag: int) -> Any:
    """Two surfaces get the most bounce, and the geometric mean of their frictions, so ice is slippery."""
    return (
        rapier.Collider.new(shape)
        .friction(math.sqrt(surface.friction))
        .friction_combine_rule(rapier.CoefficientCombineRule.MULTIPLY)
        .restitution(surface.bounce)
        .restitution_combine_rule(rapier.CoefficientCombineRule.MAX)
        .collision_groups(GROUPS[group])
        .active_events(
            rapier.ActiveEvents.COLLISION_EVENTS if surface.is_heard else rapier.ActiveEvents.empty()
        )
        .user_data(tag)
    )


def isometry(pose: Any) -> Any:
    return rapier.Isometry3(list(pose[4:]), rapier.Rotation3.from_tuple(list(pose[:4])))


def poses_of(rotations: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """From (n, 3, 3) rotation matrices."""
    return np.hstack([to_quaternion(matrix_to_degrees(rotations)), positions])


def read_poses(bodies: Sequence[Any]) -> np.ndarray:
    """Bytes are three times as quick as tuples. A pose's are a header of two words, and seven floats."""
    return np.frombuffer(b"".join([body.position.to_bytes() for body in bodies]), "<f4").reshape(-1, 9)[:, 2:]


def between(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    """Poses a share of the way, by the shorter turn."""
    start = start.copy()
    start[..., :4] *= np.where((start[..., :4] * end[..., :4]).sum(axis=-1, keepdims=True) < 0, -1, 1)
    poses = end + (start - end) * (1 - share)
    poses[..., :4] /= np.linalg.norm(poses[..., :4], axis=-1, keepdims=True)
    return poses


def is_same(old: np.ndarray, new: np.ndarray) -> bool:
    return old.shape == new.shape and bool(np.abs(new - old).max() <= 10 * SAME * np.abs(new).max())


def solid(shape: Shape, linear: np.ndarray) -> list[Piece]:
    """A shape as a body has it, after a 3x3 matrix: its convex hull, or a ring. Nothing if it is flat."""
    points = corners(shape, linear)
    if is_flat(points):
        return []
    if isinstance(shape, Torus):
        return _ring(shape, linear)
    return [Piece(exact)] if (exact := _primitive(shape, linear)) else hull_with_soles(points)


def hull_with_soles(points: np.ndarray) -> list[Piece]:
    """Rapier stands a face on its first four corners, so a barrel would tip into the floor.

    Each large face with more corners gets a sole: a pyramid in the hull, on four that are far apart.
    """
    whole = _hull(points)
    mesh = whole.as_convex_polyhedron()
    vertices, triangles = np.array(mesh.points, np.float64), np.array(mesh.indices, np.intp)
    a, b, c = np.moveaxis(vertices[triangles], 1, 0)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    normals /= np.maximum(areas, 1e-300)[:, None]
    pieces, is_left = [Piece(whole)], areas > 0
    are_coplanar = normals @ normals.T > COPLANAR
    for first in np.flatnonzero(are_coplanar @ areas > areas.sum() / 50):
        in_face = is_left & are_coplanar[first]
        is_left &= ~in_face
        rim = vertices[np.unique(triangles[in_face])]
        if len(rim) > 4:
            middle = rim.mean(axis=0)
            along = rim[np.linalg.norm(rim - middle, axis=1).argmax()] - middle
            ways = np.array([along, np.cross(normals[first], along)])
            feet = rim[(np.vstack([ways, -ways]) @ rim.T).argmax(axis=1)]
            sole = np.vstack([feet, vertices[(vertices @ normals[first]).argmin()]])
            pieces += [] if is_flat(sole) else [Piece(_hull(sole), has_mass=False)]
    return pieces


def _primitive(shape: Shape, linear: np.ndarray) -> Any:
    """One of Rapier's exact shapes, if it is one."""
    sides = np.abs(np.diag(linear))
    is_upright = is_same(np.diag(sides), np.abs(linear))
    is_round = is_upright and math.isclose(sides[0], sides[2], rel_tol=10 * SAME)
    scale = float(sides[0]) if is_round and math.isclose(sides[0], sides[1], rel_tol=10 * SAME) else 0
    if isinstance(shape, Box) and is_upright:
        return rapier.SharedShape.cuboid(*sides * shape.size / 2)
    if isinstance(shape, Sphere) and scale:
        return rapier.SharedShape.ball(shape.radius * scale)
    if isinstance(shape, Capsule) and scale:
        return rapier.SharedShape.capsule_y(
            max(shape.height / 2 - shape.radius, 0) * scale, shape.radius * scale
        )
    if type(shape) is Cylinder and is_round and shape.segments >= 24:
        return rapier.SharedShape.cylinder(shape.height / 2 * sides[1], shape.radius * sides[0])
    return None


def _hull(points: np.ndarray) -> Any:
    """Points that nearly coincide, as at a seam, would give faces that point anywhere."""
    cells = np.rint((points - points[0]) / np.ptp(points, axis=0) * 997)
    return rapier.SharedShape.convex_hull(
        points[np.unique(cells, axis=0, return_index=True)[1]].astype(np.float32)
    )


def obstacle(shape: Shape, linear: np.ndarray, is_hollow: bool, unit: float) -> Any:
    """A shape that bodies meet, around its pivot. None if it has no surface."""
    if isinstance(shape, Rounds):
        return _capsules(shape, linear)
    is_convex = isinstance(shape, (Sphere, *CLOSED_CONVEX))
    if is_convex and not is_hollow and not is_flat(points := corners(shape, linear)):
        return _primitive(shape, linear) or _hull(points)
    if isinstance(shape, Plane) and is_same(np.diag(np.diag(linear)), linear):
        half = np.abs(np.diag(linear)[::2]) * shape.size / 2
        return rapier.SharedShape.cuboid(half[0], SHEET * unit, half[1]) if half.all() else None
    if isinstance(shape, Sphere):
        vertices, faces = SHELL.vertices * shape.radius, SHELL.faces
    elif isinstance(shape, SDF):
        vertices, faces = whole_surface(probe_of(shape), FIELD_CELLS)
    else:
        assert isinstance(shape, TriangleShape)
        vertices, faces = shape.geometry.local_vertices, shape.geometry.faces
    is_finite = np.isfinite(vertices).all(axis=1)
    vertices = (np.where(is_finite[:, None], vertices, 0) @ linear.T).astype(np.float32)
    a, b, c = np.moveaxis(vertices[faces], 1, 0)
    faces = faces[is_finite[faces].all(axis=1) & np.cross(b - a, c - a).any(axis=1)]
    if not len(faces):
        return None
    # Without the flag, a box that slides over a flat mesh trips on the edges between its triangles.
    flags = rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED
    return rapier.SharedShape.trimesh(vertices, faces.astype(np.uint32), flags)


def _capsules(shape: Rounds, linear: np.ndarray) -> Any:
    balls = shape.balls
    if balls.count > MOST_CAPSULES:
        raise ValueError(
            f"Bodies can meet at most {MOST_CAPSULES:,} points or segments of one node, "
            f"not {balls.count:,}. Give it solid=False"
        )
    ends = np.c_[balls.firsts, balls.firsts + balls.span]
    centres = (balls.positions[ends] - balls.pivot) @ linear.T
    radii = np.broadcast_to(balls.radii, len(balls.positions))[ends].max(axis=1)
    radii = radii * abs(np.linalg.det(linear)) ** (1 / 3)
    is_drawn = np.isfinite(centres).all(axis=(1, 2)) & np.isfinite(radii) & (radii > 0)
    parts = [
        (isometry((0, 0, 0, 1, *a)), rapier.SharedShape.ball(radius))
        if a == b
        else (isometry((0, 0, 0, 1, 0, 0, 0)), rapier.SharedShape.capsule(a, b, radius))
        for (a, b), radius in zip(centres[is_drawn].tolist(), radii[is_drawn].tolist(), strict=True)
    ]
    return rapier.SharedShape.compound(parts) if parts else None


def _ring(shape: Torus, linear: np.ndarray) -> list[Piece]:
    """Convex links, so that the hole stays open."""
    around, across = np.linspace(0, 2 * np.pi, RING_LINKS + 1)[:, None], np.arange(12) * np.pi / 6
    out, up = shape.radius + shape.tube_radius * np.cos(across), shape.tube_radius * np.sin(across)
    cuts = np.stack([out * np.cos(around), up + 0 * around, out * np.sin(around)], axis=-1) @ linear.T
    return [Piece(_hull(np.vstack(pair))) for pair in itertools.pairwise(cuts)]
