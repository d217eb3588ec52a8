"""Every primitive keeps the interface's promises, and its kind is explicit."""

import numpy as np
import pytest

from engine import SDF, PointLight, Points, Scene, Sphere, Torus, Tubes
from engine.accel.bvh import layout
from engine.accel.primitives import PRIMITIVES, primitive_of
from engine.scene.view import view_of

SURFACES = [primitive for primitive in PRIMITIVES if primitive.name != "volumes"]  # which are in no tree
CORNERS = [(0, 0, 0), (0.6, 0.1, 0), (0.3, -0.4, 0.5)]
SAMPLES = {
    "triangles": Torus(),
    "spheres": Sphere(0.7),
    "points": Points(CORNERS, [0.3, 0.4, 0.5]),
    "fields": SDF("float sdf(vec3 p) { return length(max(abs(p) - 0.1, 0.0)) - 0.5; }", 0.8),
    "tubes": Tubes(CORNERS, [0.3, 0.4, 0.2]),
}


def test_kinds_are_distinct_and_fit_their_field():
    kinds = [primitive.kind for primitive in SURFACES]
    assert len(set(kinds)) == len(kinds) and all(layout.BOXES < kind <= layout.KIND_MASK for kind in kinds)
    assert primitive_of(PointLight()) is None


@pytest.mark.parametrize("primitive", SURFACES, ids=lambda primitive: primitive.name)
def test_rays_find_a_primitive_inside_its_bounds_and_the_tlas_names_its_kind(primitive):
    random, scene, shape = np.random.default_rng(0), Scene(), SAMPLES[primitive.name]
    assert primitive_of(shape) is primitive
    node = scene.add(shape, position=(3, 2, 1), rotation=(10, 50, 70), scale=(1, -2, 3))
    origins = node.position + 9 * random.normal(size=(4000, 3))
    hits = scene.raycast(origins, node.position + random.normal(size=(4000, 3)) - origins)
    points, (low, high) = hits.points[hits.found], node.bounds
    assert (points > low - 1e-5).all() and (points < high + 1e-5).all()
    assert (np.ptp(points, axis=0) > 0.95 * (high - low)).all()

    tlas = view_of(scene).tlas
    assert tlas.kinds == {primitive.kind}
    node.visible = False
    tlas.update()
    assert not tlas.kinds


def test_a_repeatable_update_adopts_a_rebuild_in_the_very_next_frame():
    random, scene = np.random.default_rng(0), Scene()
    balls, tlas = scene.add_many(Sphere(), positions=random.normal(size=(5000, 3)) * 50), view_of(scene).tlas
    costs = []
    for shuffle in (False, True, False):
        if shuffle:
            balls.positions = random.permutation(balls.positions)
        tlas.update(repeatable=True)
        costs.append(tlas._dynamic.sah_cost)
    assert costs[1] > 2 * costs[0] and costs[2] == pytest.approx(costs[0], rel=0.1)
