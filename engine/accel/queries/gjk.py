"""Distance and first contact between convex pieces (GJK: Gilbert, Johnson and Keerthi 1988).

A piece is an (n, 3) array of points and a radius: their convex hull, grown by the radius. With the radius
ELLIPSOID the rows are a centre and three half-axes instead.
"""

import math

import numpy as np

from engine.accel.queries.triples import Triple, along, cross, dot, minus, put, row, times, unit
from engine.core.kernels import kernel

ELLIPSOID = -1.0

# A moving body collides as if it were this much smaller, and then stops at its true size. So a body that
# rests on a floor does not catch on the edges between the floor's triangles.
INSET = 1e-3

MAX_STEPS = 64
SCRATCH_ROWS = 8  # a simplex of differences, then the obstacle's point of each


def uniform_scale(axes: np.ndarray) -> float:
    """The length of three axes that keep a ball round, or 0 if they stretch it."""
    products = axes @ axes.T
    is_uniform = np.abs(products - products[0, 0] * np.eye(3)).max() <= 1e-9 * products[0, 0]
    return math.sqrt(products[0, 0]) if is_uniform else 0.0


@kernel
def _support(points: np.ndarray, radius: float, direction: Triple) -> Triple:
    """The point of a piece's core that lies farthest along `direction`."""
    best = row(points, 0)
    if radius == ELLIPSOID:
        x, y, z = row(points, 1), row(points, 2), row(points, 3)
        weights = unit((dot(x, direction), dot(y, direction), dot(z, direction)))
        return along(along(along(best, x, weights[0]), y, weights[1]), z, weights[2])
    for index in range(1, len(points)):
        if dot(minus(row(points, index), best), direction) > 0:
            best = row(points, index)
    return best


@kernel
def _on_face(a: Triple, b: Triple, c: Triple, corners: int) -> tuple[Triple, Triple]:
    """The origin's projection on a point, line or plane, and its weights for the `corners` that span it."""
    ab, ac = minus(b, a), minus(c, a)
    if corners == 1:
        return a, (1.0, 0.0, 0.0)
    if corners == 2:
        share = -dot(a, ab) / dot(ab, ab)
        return along(a, ab, share), (1 - share, share, 0.0)
    normal = cross(ab, ac)
    area = dot(normal, normal)
    for_b, for_c = dot(cross(ac, a), normal) / area, dot(cross(a, ab), normal) / area
    return times(normal, dot(normal, a) / area), (1 - for_b - for_c, for_b, for_c)


@kernel
def _encloses_origin(simplex: np.ndarray) -> bool:
    a, b, c, d = row(simplex, 0), row(simplex, 1), row(simplex, 2), row(simplex, 3)
    ab, cd = cross(a, b), cross(c, d)
    volumes = (dot(b, cd), -dot(a, cd), dot(d, ab), -dot(c, ab))
    return min(volumes) > 0 or max(volumes) < 0


@kernel
def _reduce(simplex: np.ndarray, size: int) -> tuple[Triple, Triple, int]:
    """Keeps the face nearest to the origin. Returns its nearest point, the obstacle's, and its size."""
    last = size - 1
    nearest, weights, kept = row(simplex, last), (1.0, 0.0, 0.0), (last, last, 1)
    for second in range(last):
        for third in range(second, last):
            corners = 2 + (third != second)
            point, shares = _on_face(row(simplex, last), row(simplex, second), row(simplex, third), corners)
            if (
                shares[0] >= 0
                and shares[1] >= 0
                and shares[2] >= 0
                and dot(point, point) < dot(nearest, nearest)
            ):
                nearest, weights, kept = point, shares, (second, third, corners)
    for base in (0, 4):
        face = row(simplex, base + last), row(simplex, base + kept[0]), row(simplex, base + kept[1])
        for corner in range(3):
            put(simplex, base + corner, face[corner])
    return (
        nearest,
        along(along(times(face[0], weights[0]), face[1], weights[1]), face[2], weights[2]),
        kept[2],
    )


@kernel
def _core_offset(
    body: np.ndarray,
    body_radius: float,
    scale: float,
    position: Triple,
    piece: np.ndarray,
    piece_radius: float,
    simplex: np.ndarray,
) -> tuple[Triple, Triple]:
    """The shortest vector from the piece's core to the scaled body's, or zero if they meet; and its start."""
    offset, point, size, best = (0.0, 1.0, 0.0), row(piece, 0), 0, math.inf
    for _ in range(MAX_STEPS):
        on_piece = _support(piece, piece_radius, offset)
        corner = along(minus(position, on_piece), _support(body, body_radius, times(offset, -1.0)), scale)
        if size and best - dot(corner, offset) <= 1e-10 * best:
            break
        put(simplex, size, corner)
        put(simplex, size + 4, on_piece)
        if size == 3 and _encloses_origin(simplex):
            return (0.0, 0.0, 0.0), point
        nearest, start, size = _reduce(simplex, size + 1)
        squared = dot(nearest, nearest)
        if squared <= 1e-26 * dot(corner, corner):
            return (0.0, 0.0, 0.0), start
        if not squared < best:
            break
        offset, point, best = nearest, start, squared
    return offset, point


@kernel
def separation(
    body: np.ndarray,
    body_radius: float,
    position: Triple,
    piece: np.ndarray,
    piece_radius: float,
    scratch: np.ndarray,
) -> tuple[float, float, Triple, Triple]:
    """The gap (negative for an overlap), the inset's share of it, the piece's normal, and its point.

    The body's points are relative to `position`, which must be inside it. The normal is zero where the
    overlap is too deep to tell a way out.
    """
    for scale in (1 - INSET, 0.7, 0.0):
        offset, point = _core_offset(body, body_radius, scale, position, piece, piece_radius, scratch)
        if dot(offset, offset) > 0:
            normal = unit(offset)
            reach = max(body_radius, 0.0) - dot(_support(body, body_radius, times(normal, -1.0)), normal)
            point = along(point, normal, max(piece_radius, 0.0))
            gap = dot(minus(position, point), normal) - reach
            if scale < 1 - INSET:
                gap = min(gap, -INSET * reach)
            return gap, INSET * reach, normal, point
    return -math.inf, 0.0, offset, position


@kernel
def first_contact(
    body: np.ndarray,
    body_radius: float,
    position: Triple,
    motion: Triple,
    pieces: np.ndarray,
    radii: np.ndarray,
) -> tuple[int, float, Triple, Triple]:
    """Which piece the moving body meets first or -1, the share of `motion` that is free, normal and point."""
    scratch = np.empty((SCRATCH_ROWS, 3))
    first, length = (-1, 1.0, motion, position), math.sqrt(dot(motion, motion))
    limit = 1.0
    front = (
        dot(along(position, _support(body, body_radius, motion), 1.0), motion)
        + max(body_radius, 0.0) * length
    )
    for index in range(len(pieces)):
        back = dot(_support(pieces[index], radii[index], times(motion, -1.0)), motion)
        if back - max(radii[index], 0.0) * length - front > limit * length * length:
            continue  # it begins beyond the best contact so far
        share = 0.0
        for step in range(MAX_STEPS):
            at = along(position, motion, share)
            gap, inset, normal, point = separation(
                body, body_radius, at, pieces[index], radii[index], scratch
            )
            closing, margin = -dot(normal, motion), max(0.05 * inset, 1e-7 * length)
            if closing <= 1e-6 * length:
                break
            if gap + inset <= margin or step == MAX_STEPS - 1:
                first, limit = (index, max(share + min(gap, 0.0) / closing, 0.0), normal, point), share
                break
            # The piece lies wholly behind its tangent plane, so the way to that plane is free.
            share += (gap + inset - margin / 2) / closing
            if share > limit:
                break
    return first


@kernel
def overlaps(
    body: np.ndarray, body_radius: float, position: Triple, pieces: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    """For each piece: how deep the body is in it (0 if it is not), the normal, and the point."""
    scratch, found = np.empty((SCRATCH_ROWS, 3)), np.zeros((len(pieces), 3, 3))
    for index in range(len(pieces)):
        gap, inset, normal, point = separation(
            body, body_radius, position, pieces[index], radii[index], scratch
        )
        if gap + inset <= 1e-9 * inset:
            found[index, 0, 0] = max(-gap, 1e-300)
            put(found[index], 1, normal)
            put(found[index], 2, point)
    return found
