"""Points and tubes. A tube's segment is a round cone: the convex hull of two balls. A point is one ball."""

import math

import numpy as np

from engine.accel.boxes import union
from engine.accel.bvh import layout
from engine.accel.primitives.interface import Hull, ObjectSpace, Primitive
from engine.accel.queries.triples import Triple, along, dot, minus, times
from engine.content.rounds import Balls, Points, Rounds, Tubes
from engine.core.kernels import inlined, kernel

MOST_EXACT_BOUNDS = 50_000_000  # vertices, with all copies
MOST_HULL_VERTICES = 20_000


@inlined
def ends_of(rows: np.ndarray, kind: int, element: int) -> tuple[Triple, float, Triple, float]:
    """The centre and radius at each end of an element in the table of triangles."""
    row, at = (element >> 1, 4 * (element & 1)) if kind == layout.POINTS else (element, 0)
    to = at if kind == layout.POINTS else 4
    a = (
        float(np.float64(rows[row, at])),
        float(np.float64(rows[row, at + 1])),
        float(np.float64(rows[row, at + 2])),
    )
    b = (
        float(np.float64(rows[row, to])),
        float(np.float64(rows[row, to + 1])),
        float(np.float64(rows[row, to + 2])),
    )
    return a, np.float64(rows[row, at + 3]), b, np.float64(rows[row, to + 3])


@kernel
def _ball_span(centre: Triple, radius: float, direction: Triple) -> tuple[float, float]:
    middle = dot(centre, direction) / dot(direction, direction)
    across = along(centre, direction, -middle)
    squared = (radius * radius - dot(across, across)) / dot(direction, direction)
    return (
        (middle - math.sqrt(squared), middle + math.sqrt(squared)) if squared > 0 else (math.inf, -math.inf)
    )


@kernel
def span_of(a: Triple, radius: float, b: Triple, end_radius: float, direction: Triple) -> tuple[float, float]:
    """Where a line through the origin enters and leaves a round cone. On a miss, it leaves at -inf."""
    enter, leave = _ball_span(a, radius, direction)
    end_enter, end_leave = _ball_span(b, end_radius, direction)
    enter, leave = min(enter, end_enter), max(leave, end_leave)
    length = math.sqrt(dot(minus(b, a), minus(b, a)))
    if length > abs(radius - end_radius):
        axis, sine = times(minus(b, a), 1 / length), (radius - end_radius) / length
        shift = dot(a, direction) / dot(direction, direction)
        start = minus(times(direction, shift), a)
        height, rise = dot(start, axis), dot(direction, axis)
        out, drift = along(start, axis, -height), along(direction, axis, -rise)
        width, flare = radius - sine * height, 1 - sine * sine
        square = flare * dot(drift, drift) - (sine * rise) ** 2
        half = flare * dot(out, drift) + sine * rise * width
        constant = flare * dot(out, out) - width * width
        if half * half > square * constant:
            q = -half - math.copysign(math.sqrt(half * half - square * constant), half)
            for root in (q / square, constant / q):
                if radius * sine <= height + root * rise <= length + end_radius * sine:
                    enter, leave = min(enter, shift + root), max(leave, shift + root)
    return (enter, leave) if enter < leave else (-math.inf, -math.inf)


@kernel
def outward(a: Triple, radius: float, b: Triple, end_radius: float, point: Triple) -> Triple:
    """The normal, of any length: from the centre of the ball that touches the surface at `point`."""
    length, offset = math.sqrt(dot(minus(b, a), minus(b, a))), minus(point, a)
    if length <= abs(radius - end_radius):
        return offset if radius >= end_radius else minus(point, b)
    axis, sine = times(minus(b, a), 1 / length), (radius - end_radius) / length
    out = along(offset, axis, -dot(offset, axis))
    height = dot(offset, axis) - sine * math.sqrt(dot(out, out) / (1 - sine * sine))
    return along(offset, axis, -min(max(height, 0.0), length))


@kernel
def _spans(
    positions: np.ndarray, radii: np.ndarray, firsts: np.ndarray, span: int, origin: Triple, direction: Triple
) -> list[tuple[float, float]]:
    found = []
    for first in firsts:
        last = first + span
        a = minus((positions[first, 0] + 0.0, positions[first, 1] + 0.0, positions[first, 2] + 0.0), origin)
        b = minus((positions[last, 0] + 0.0, positions[last, 1] + 0.0, positions[last, 2] + 0.0), origin)
        radius, end_radius = radii[min(first, len(radii) - 1)] + 0.0, radii[min(last, len(radii) - 1)] + 0.0
        enter, leave = span_of(a, radius, b, end_radius, direction)
        if leave > 0:
            found.append((enter, leave))
    return found


def outline(balls: Balls) -> np.ndarray:
    """The points of the surface that lie farthest out in 124 directions. Of very many, a sample is tried."""
    step = len(balls.positions) // MOST_HULL_VERTICES + 1
    centres = balls.positions[::step].astype(np.float64)
    radii = np.broadcast_to(balls.radii, len(balls.positions))[::step]
    is_sound = np.isfinite(centres).all(axis=1) & np.isfinite(radii) & (radii > 0)
    centres, radii = centres[is_sound], radii[is_sound]
    ways = np.array([way for way in np.ndindex(5, 5, 5) if way != (2, 2, 2)]) - 2.0
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    if not len(centres):
        return centres
    farthest = (ways @ centres.T + radii).argmax(axis=1)
    return np.unique(centres[farthest] + ways * radii[farthest, None], axis=0)


class RoundPrimitive(Primitive):
    is_sampled = False

    def object_space(self, shape: Rounds) -> ObjectSpace:
        balls = shape.balls
        return ObjectSpace(1, balls.pivot, balls.bounds - balls.pivot)

    def hull(self, shape: Rounds, matrix: np.ndarray) -> Hull | None:
        points = outline(shape.balls)
        return Hull.around(points @ matrix[:, :3].T + matrix[:, 3]) if len(points) else None

    def crossings(
        self, shape: Rounds, origin: np.ndarray, direction: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Only of those that hold the origin, as the rest cancel out."""
        balls = shape.balls
        ray = (tuple(origin + balls.pivot), tuple(direction))
        spans = np.reshape(_spans(balls.positions, balls.radii, balls.firsts, balls.span, *ray), (-1, 2))
        exits = np.sort(spans[spans[:, 0] <= 0, 1])[-1:]
        return exits, np.ones(len(exits), bool)

    def balls(self, shape: Rounds, deforms: bool) -> np.ndarray:
        low, high = self.object_space(shape).bounds
        return np.append((low + high) / 2, math.dist(low, high) / 2)[None]

    def bounds(self, shape: Rounds, matrices: np.ndarray) -> np.ndarray | None:
        balls = shape.balls
        if not balls.bounds.any():
            return None
        if len(matrices) > 1 and len(matrices) * max(len(balls.positions), 10_000) > MOST_EXACT_BOUNDS:
            return super().bounds(shape, matrices)
        return union(np.array([balls.extremes(matrix[:, :3].copy()) + matrix[:, 3] for matrix in matrices]))


class PointBalls(RoundPrimitive):
    name, kind, shape = "points", layout.POINTS, Points


class TubeSegments(RoundPrimitive):
    name, kind, shape = "tubes", layout.TUBES, Tubes
