"""Ray traversal of the TLAS and its BLASes, on the CPU."""

import math

import numpy as np

from engine.accel.bvh import layout
from engine.accel.primitives import by_kind
from engine.accel.primitives.rounds import ends_of, outward, span_of
from engine.accel.primitives.triangles import intersect_triangle
from engine.accel.queries.triples import Triple, along, cross, dot, minus, put, row, times, unit
from engine.core.kernels import inlined, kernel

NONE = -1
# Of a coordinate. A back face counts as so much farther, so a ray meets the coincident one that faces it.
COINCIDENT = 2.0**-21

_intersect = by_kind("intersect")

# The nodes as words and as floats, the triangles as floats and as words, and the root node.
Trees = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]
# Each row's flags, those that it must have, and the starts and stops of the runs of rows to take and to skip.
Wanted = tuple[np.ndarray, int, np.ndarray, np.ndarray]


@inlined
def _is_in(edges: np.ndarray, row: int) -> bool:
    low, high = 0, len(edges)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if edges[middle] <= row else (low, middle)
    return low % 2 == 1


@inlined
def _is_wanted(wanted: Wanted, row: int) -> bool:
    flags, needed, taken, skipped = wanted
    return flags[row] & needed == needed and _is_in(taken, row) and not _is_in(skipped, row)


@kernel
def matrix_rows(floats: np.ndarray, instance: int) -> tuple[Triple, Triple, Triple, Triple]:
    """The three rows and the shift that take the TLAS's space to an instance's."""
    if instance == NONE:
        return (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, 0.0)
    m = floats[instance, layout.MATRIX :]
    return (
        (np.float64(m[0]), np.float64(m[1]), np.float64(m[2])),
        (np.float64(m[4]), np.float64(m[5]), np.float64(m[6])),
        (np.float64(m[8]), np.float64(m[9]), np.float64(m[10])),
        (np.float64(m[3]), np.float64(m[7]), np.float64(m[11])),
    )


@kernel
def corner_of(triangles: np.ndarray, triangle: int, corner: int) -> Triple:
    at = corner * layout.TRIANGLE_WORDS // 3
    return (
        np.float64(triangles[triangle, at]),
        np.float64(triangles[triangle, at + 1]),
        np.float64(triangles[triangle, at + 2]),
    )


@kernel
def _sizes(a: Triple) -> Triple:
    return abs(a[0]), abs(a[1]), abs(a[2])


@kernel
def _reach(a: Triple, b: Triple, c: Triple, start: Triple) -> Triple:
    """A bound on the coordinates of corners that are given relative to `start`."""
    return along(along(along(_sizes(start), _sizes(a), 1.0), _sizes(b), 1.0), _sizes(c), 1.0)


@kernel
def traverse(
    trees: Trees,
    wanted: Wanted,
    origin: Triple,
    direction: Triple,
    limit: float,
    reach: Triple,
    closest: bool,
    stack: np.ndarray,
    found: np.ndarray,
) -> tuple[int, float, Triple]:
    """Follows a ray, thickened by `reach` along each axis, among the rows that are `wanted`.

    Fills `found` with (row, instance node, triangle): the closest hit, or else all that may be near.
    Returns their count, which may be more than fit, and the closest hit's distance and normal.
    """
    nodes, floats, triangles, words, root = trees
    stack[0, 0], stack[0, 1] = root, NONE
    pending, count, entered, normal = 1, 0, NONE - 1, (0.0, 0.0, 0.0)
    x = y = z = start = heading = margin = inverse = normal
    most = nearest = limit
    held = layout.INSTANCE  # the kind of the entered BLAS's leaves
    while pending:
        pending -= 1
        node, instance = stack[pending, 0], stack[pending, 1]
        kind = layout.kind_of(nodes, node)
        if kind != layout.BOXES:
            instance = node
            if not _is_wanted(wanted, nodes[instance, layout.ROW]):
                continue
        if instance != entered:
            entered = instance
            held = layout.INSTANCE if instance == NONE else layout.kind_of(nodes, instance)
            x, y, z, shift = matrix_rows(floats, instance)
            start = along(shift, (dot(x, origin), dot(y, origin), dot(z, origin)), 1.0)
            heading = dot(x, direction), dot(y, direction), dot(z, direction)
            inverse = 1 / (heading[0] or 1e-200), 1 / (heading[1] or 1e-200), 1 / (heading[2] or 1e-200)
            margin = dot(_sizes(x), reach), dot(_sizes(y), reach), dot(_sizes(z), reach)
            margin = along(margin, (1.0, 1.0, 1.0), 1e-9 * max(_sizes(start)) + 1e-40)

        if layout.has_blas(kind):
            stack[pending, 0], stack[pending, 1] = nodes[node, layout.MESH_ROOT], instance
            pending += 1
        elif kind == layout.FIELD:  # see fields.py
            continue
        elif kind != layout.BOXES:
            if closest:
                distance, local = _intersect(kind, start, heading)
                if not 0 <= distance <= limit:
                    continue
                limit, nearest, count = distance, distance, 0
                normal = along(along(times(x, local[0]), y, local[1]), z, local[2])
            count = _note(found, count, np.int64(nodes[node, layout.ROW]), instance, NONE)
        else:
            far_first = (heading[0] > 0) + 2 * (heading[1] > 0) + 4 * (heading[2] > 0)
            for turn in range(layout.SLOTS):
                slot = turn ^ far_first
                child = layout.child_in(nodes, node, slot)
                first, stop = layout.triangles_in(nodes, node, slot)
                if child < 0 and first == stop:
                    continue
                near, far = 0.0, limit
                for axis in range(3):
                    low, high = layout.slot_extent(nodes, floats, node, slot, axis)
                    enter = (low - margin[axis] - start[axis]) * inverse[axis]
                    leave = (high + margin[axis] - start[axis]) * inverse[axis]
                    near = max(near, min(enter, leave)) if low <= high else math.inf
                    far = min(far, max(enter, leave))
                if near > far or near == math.inf:
                    continue
                if child >= 0:
                    stack[pending, 0], stack[pending, 1] = child, instance
                    pending += 1
                for triangle in range(first, stop):
                    if layout.is_round(held):
                        a, radius, b, end_radius = ends_of(triangles, held, triangle)
                        if not radius + end_radius > 0:
                            continue
                        if closest:
                            enter, leave = span_of(
                                minus(a, start), radius, minus(b, start), end_radius, heading
                            )
                            distance = enter if enter >= 0 else leave
                            if not 0 <= distance <= limit:
                                continue
                            limit, nearest, count = distance, distance, 0
                            local = outward(a, radius, b, end_radius, along(start, heading, distance))
                            normal = along(along(times(x, local[0]), y, local[1]), z, local[2])
                        count = _note(found, count, np.int64(nodes[instance, layout.ROW]), instance, triangle)
                        continue
                    a = minus(corner_of(triangles, triangle, 0), start)
                    b = minus(corner_of(triangles, triangle, 1), start)
                    c = minus(corner_of(triangles, triangle, 2), start)
                    local = cross(minus(b, a), minus(c, a))
                    if not dot(local, local) > 0:  # removed, or without area
                        continue
                    owner = (
                        words[triangle, layout.TRIANGLE_ROW]
                        if instance == NONE
                        else nodes[instance, layout.ROW]
                    )
                    if not _is_wanted(wanted, owner):
                        continue
                    if closest:
                        distance = intersect_triangle(a, b, c, heading)
                        if not 0 <= distance <= most:
                            continue
                        approach, rank = dot(local, heading), distance
                        if (approach > 0) != (words[triangle, layout.TRIANGLE_IS_REVERSED] != 0):
                            rank += COINCIDENT * dot(_sizes(local), _reach(a, b, c, start)) / abs(approach)
                        if count and not rank <= limit:
                            continue
                        limit, nearest, count = rank, distance, 0
                        normal = along(along(times(x, local[0]), y, local[1]), z, local[2])
                    count = _note(found, count, np.int64(owner), instance, triangle)
    return count, nearest, normal


@kernel
def _note(found: np.ndarray, count: int, owner: np.int64, instance: int, triangle: int) -> int:
    if count < len(found):
        found[count, 0], found[count, 1], found[count, 2] = owner, instance, triangle
    return count + 1


@kernel
def cast(
    low: int,
    high: int,
    trees: Trees,
    depth: int,
    wanted: Wanted,
    rays: np.ndarray,
    rows: np.ndarray,
    distances: np.ndarray,
    normals: np.ndarray,
    elements: np.ndarray,
) -> None:
    """Finds the closest hits of `rays`, each an origin and a unit direction. `distances` come as limits."""
    stack, found = new_stack(depth), np.empty((1, 3), np.int64)
    for ray in range(low, high):
        origin, direction = row(rays[ray], 0), row(rays[ray], 1)
        count, distance, normal = 0, math.inf, direction
        if math.isfinite(dot(origin, direction)):
            closest, thin = len(found) == 1, (0.0, 0.0, 0.0)
            count, distance, normal = traverse(
                trees, wanted, origin, direction, distances[ray], thin, closest, stack, found
            )
        rows[ray], distances[ray] = (found[0, 0], distance) if count else (NONE, math.inf)
        elements[ray] = found[0, 2] if count else NONE
        put(
            normals,
            ray,
            times(unit(normal), -math.copysign(1.0, dot(normal, direction)) if count else math.nan),
        )


@kernel
def new_stack(depth: int) -> np.ndarray:
    return np.empty(((depth + 2) * layout.SLOTS, 2), np.int64)
