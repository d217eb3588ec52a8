"""Signed distance fields. The kernels pass them by, and engine/accel/queries/fields.py answers for them."""

import weakref

import numpy as np

from engine.accel.bvh import layout
from engine.accel.fields.probe import Probe, probe_of
from engine.accel.fields.surfaces import whole_surface
from engine.accel.primitives.interface import Hull, ObjectSpace, Primitive
from engine.accel.primitives.triangles import hull_points
from engine.content.fields import SDF, reach_of
from engine.content.geometry import Geometry

HULL_CELLS = 32
MOST_CROSSINGS = 16

_outlines: weakref.WeakKeyDictionary[Probe, np.ndarray] = weakref.WeakKeyDictionary()


def field_outline(field: SDF) -> np.ndarray:
    """Points whose convex hull is near the field's."""
    if (probe := probe_of(field)) not in _outlines:
        _outlines[probe] = hull_points(Geometry(*whole_surface(probe, HULL_CELLS)))
    return _outlines[probe]


class Fields(Primitive):
    name, kind, shape = "fields", layout.FIELD, SDF
    is_sampled = False

    def object_space(self, shape: SDF) -> ObjectSpace:
        reach = reach_of(shape)
        return ObjectSpace(reach.max(), np.zeros(3), np.array([-reach, reach]) / reach.max())

    def hull(self, shape: SDF, matrix: np.ndarray) -> Hull | None:
        points = field_outline(shape)
        return Hull.around(points @ matrix[:, :3].T + matrix[:, 3]) if len(points) else None

    def balls(self, shape: SDF, deforms: bool) -> np.ndarray:
        return np.array([[0, 0, 0, np.linalg.norm(self.object_space(shape).bounds[1])]])

    def crossings(
        self, shape: SDF, origin: np.ndarray, direction: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        probe, distances, are_backs = probe_of(shape), [0.0], []
        for _ in range(MOST_CROSSINGS):
            start = origin + distances[-1] * direction
            (distance,), (is_back,), _ = probe.march(start[None], direction[None], np.array([np.inf]))
            if distance == np.inf:
                break
            distances.append(distances[-1] + distance)
            are_backs.append(is_back)
        return np.array(distances[1:]), np.array(are_backs, bool)
