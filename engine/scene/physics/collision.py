"""A view of a scene's surfaces that rays and moving bodies can be tested against."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from engine.accel.primitives.interface import Hull
from engine.accel.queries import gjk, overlap, raycast
from engine.accel.queries.fields import FieldQueries
from engine.accel.tlas import Tlas
from engine.content import tessellation
from engine.core.kernels import spread
from engine.scene.graph.changes import joined
from engine.scene.graph.node_table import MAX_ROWS, NodeTable
from engine.scene.graph.nodes import Node
from engine.scene.graph.placement import SOLID
from engine.scene.volumes import meet_volumes

Nodes = Node | Iterable[Node] | None

MAX_SLIDES = 5
STILL = np.zeros(3)
ALL_ROWS = np.array([0, MAX_ROWS], np.int64)


class Surfaces(Protocol):
    _table: NodeTable
    _index: Tlas


class Contact(NamedTuple):
    row: int
    share: float  # of the motion, before the body touches
    normal: np.ndarray
    point: np.ndarray
    depth: float = 0.0


class Collider:
    """Good while the scene's lock is held. `ignore` and `only` take in the nodes below those named."""

    def __init__(
        self,
        scene: Surfaces,
        ignore: Nodes = None,
        only: Nodes = None,
        solid_only: bool = True,
        ignored_rows: Iterable[range] = (),
    ) -> None:
        index, self.table = scene._index, scene._table
        index.update()
        skipped = [*self._rows_of(ignore), *ignored_rows]
        taken = ALL_ROWS if only is None else _edges(self._rows_of(only))
        wanted = (self.table.state, SOLID if solid_only else 0, taken, _edges(skipped))
        nodes, triangles = index.nodes.data, index.triangles.data
        trees = (nodes, nodes.view(np.float32), triangles, triangles.view(np.uint32), int(index.root))
        self._index, self._trees = index, (trees, int(index.depth), wanted)
        self._field_queries = FieldQueries(self.table, index, wanted) if len(index.field_rows) else None

    def cast(
        self, origins: np.ndarray, directions: np.ndarray, limits: Any, elements: np.ndarray | None = None
    ) -> tuple[np.ndarray, ...]:
        """The rows, distances and normals that (n, 3) rays with unit directions hit. It fills `elements`."""
        count = len(origins)
        elements = np.empty(count, np.int64) if elements is None else elements
        rays, rows = np.empty((count, 2, 3)), np.empty(count, np.int64)
        rays[:, 0], rays[:, 1] = origins - self._index.origin, directions
        distances, normals = np.full(count, limits, np.float64), np.empty((count, 3))
        self._index.pose_along(rays[:, 0], directions, distances)
        spread(raycast.cast, 0, count, *self._trees, rays, rows, distances, normals, elements, grain=1024)
        if self._field_queries:
            self._field_queries.cast(rays, np.broadcast_to(limits, count), (rows, distances, normals))
        hits = (rows, distances, normals, elements)
        meet_volumes(self.table, self._index.origin, rays, self._sees_volume, hits, limits)
        return rows, distances, normals

    def _sees_volume(self, row: int) -> bool:
        """No volume is solid."""
        _, needed, taken, skipped = self._trees[2]
        return not needed and bool(
            taken.searchsorted(row, "right") % 2 > skipped.searchsorted(row, "right") % 2
        )

    def sweep(self, parts: Sequence[Hull], offset: np.ndarray, motion: np.ndarray) -> Contact | None:
        """What the parts, shifted by `offset`, meet first as they move."""
        first = None
        for part in parts:
            centre, pieces, radii, rows = self._near(part, offset, motion, hollow=True)
            if len(rows):
                piece, share, normal, point = gjk.first_contact(
                    part.points, part.radius, centre, _triple(motion), pieces, radii
                )
                if piece >= 0 and (first is None or share < first.share):
                    first = Contact(int(rows[piece]), share, np.array(normal), self._index.origin + point)
        return first

    def overlaps(self, part: Hull, offset: np.ndarray = STILL, hollow: bool = False) -> list[Contact]:
        """The deepest contact with each row that the part is in, deepest first."""
        centre, pieces, radii, rows = self._near(part, offset, STILL, hollow)
        found = gjk.overlaps(part.points, part.radius, centre, pieces, radii)
        touching = np.flatnonzero(found[:, 0, 0])
        if not len(touching):
            return []
        touching = touching[np.argsort(-found[touching, 0, 0], kind="stable")]
        deepest = touching[np.sort(np.unique(rows[touching], return_index=True)[1])]
        return [
            Contact(int(rows[k]), 0, found[k, 1], self._index.origin + found[k, 2], found[k, 0, 0])
            for k in deepest
        ]

    def touched_by(self, triangles: np.ndarray) -> list[Contact]:
        """One contact with each row that any of the (n, 3, 3) triangles meets."""
        origin = self._index.origin
        low, high = np.fmin.reduce(triangles, axis=(0, 1)), np.fmax.reduce(triangles, axis=(0, 1))
        self._index.pose_along((low + high) / 2 - origin, STILL, reach=(high - low) / 2)
        found = overlap.touched_by_triangles(*self._trees, triangles - origin)
        contacts = [Contact(row, 0, np.array(normal), origin + point) for row, normal, point in found]
        return contacts + self.within_fields(triangles.reshape(-1, 3))

    def within_fields(self, points: np.ndarray) -> list[Contact]:
        """One contact with each distance field that has any of the (n, 3) points inside it."""
        origin = self._index.origin
        found = self._field_queries.holding(points - origin) if self._field_queries else ()
        return [Contact(row, 0, STILL, origin + point) for row, point in found]

    def rows_above(self, point: np.ndarray) -> np.ndarray:
        """Rows with a surface near the line straight up from `point`. All that enclose it are among them."""
        start = point - self._index.origin
        rise = max(float(self._index.bounds[1, 1]) - start[1], 0.0)
        self._index.pose_along(start, (0, rise, 0))
        return np.unique(overlap.gather(*self._trees, _triple(start), (0.0, 0.0, 0.0), (0.0, rise, 0.0))[2])

    def slide(
        self, parts: Sequence[Hull], offset: np.ndarray, motion: np.ndarray, level: bool = False
    ) -> tuple[np.ndarray, list[Contact]]:
        """How far the parts get, gliding along what they meet. With `level`, all is an upright wall."""
        contacts: list[Contact] = []
        moved, left, before = np.zeros(3), motion, None
        for _ in range(MAX_SLIDES):
            if left @ motion <= 1e-12 * (motion @ motion):
                break
            contact = self.sweep(parts, offset + moved, left)
            if contact is None:
                return moved + left, contacts
            contacts.append(contact)
            moved, left = moved + left * contact.share, left * (1 - contact.share)
            normal = contact.normal * (1, 0, 1) if level else contact.normal
            glide = left - normal * (left @ normal) / (normal @ normal)
            if before is not None and glide @ before < 0:  # in a corner, only its crease is free
                crease = np.cross(normal, before)
                glide = crease * (left @ crease) / max(crease @ crease, 1e-12)
            left, before = glide, normal
        return moved, contacts

    def push_out(self, parts: Sequence[Hull], offset: np.ndarray) -> np.ndarray:
        """The shift that frees the parts from surfaces which they are a little way into."""
        shift = np.zeros(3)
        for _ in range(MAX_SLIDES):
            contacts = [
                contact for part in parts for contact in self.overlaps(part, offset + shift, hollow=True)
            ]
            contacts = [contact for contact in contacts if contact.normal.any()]
            if not contacts:
                return shift
            deepest = max(contacts, key=lambda contact: contact.depth)
            shift += deepest.normal * deepest.depth
        return np.zeros(3)  # squeezed: staying put is better than shaking

    def _near(self, part: Hull, offset: np.ndarray, motion: np.ndarray, hollow: bool) -> tuple[Any, ...]:
        start = part.centre + offset - self._index.origin
        centre = _triple(start)
        self._index.pose_along(start, motion, reach=part.reach)
        pieces, radii, rows = overlap.gather(*self._trees, centre, part.reach, _triple(motion))
        if hollow and radii.any():
            margin = np.abs(motion) + part.reach
            for sphere in np.flatnonzero((radii > max(part.reach)) | (radii == gjk.ELLIPSOID)):
                if len(shell := _shell_around(pieces[sphere], radii[sphere], start, margin)):
                    pieces, radii = np.concatenate([pieces, shell]), np.r_[radii, np.zeros(len(shell))]
                    rows = np.r_[rows, np.full(len(shell), rows[sphere])]
        if self._field_queries:
            for triangles, row in self._field_queries.pieces(
                start + motion / 2, np.abs(motion) / 2 + part.reach
            ):
                pieces, radii = np.concatenate([pieces, triangles]), np.r_[radii, np.zeros(len(triangles))]
                rows = np.r_[rows, np.full(len(triangles), row)]
        return centre, pieces, radii, rows

    def _rows_of(self, nodes: Nodes) -> list[range]:
        chosen = []
        for top in listed(nodes):
            if not isinstance(top, Node) or top._table is not self.table:
                raise TypeError(f"expected a node of this scene or a list of them, got {top!r}")
            chosen += [node._content_range for node in (() if top.removed else top.walk())]
        return chosen


def listed(nodes: Nodes) -> list[Any]:
    if nodes is None:
        return []
    return list(nodes) if isinstance(nodes, Iterable) and not isinstance(nodes, str) else [nodes]


def _edges(ranges: list[range]) -> np.ndarray:
    return np.array(joined(ranges), np.int64).ravel()


def _triple(values: np.ndarray) -> tuple[float, float, float]:
    return float(values[0]), float(values[1]), float(values[2])


def _shell_around(sphere: np.ndarray, radius: float, point: np.ndarray, margin: np.ndarray) -> np.ndarray:
    """From inside, a sphere is not convex. If `point` is in it, these nearby triangles stand in for it."""
    axes, offset = sphere[1:] if radius == gjk.ELLIPSOID else radius * np.eye(3), point - sphere[0]
    local = np.linalg.solve(axes.T, offset) if radius == gjk.ELLIPSOID else offset / radius
    if local @ local >= 1:
        return np.zeros((0, 4, 3))
    ball = tessellation.capsule(1.0, 0.0, 64)
    corners = (ball.vertices @ axes - offset)[ball.faces[:, [0, 1, 2, 2]]]
    is_near = ((corners.min(axis=1) <= margin) & (corners.max(axis=1) >= -margin)).all(axis=1)
    has_area = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).any(axis=1)
    return corners[is_near & has_area] + point
