import itertools

import numpy as np
import pytest
from brute_force import clearance, distance_to, random_scene, surfaces

from engine import Box, Capsule, Cylinder, HeightField, Plane, Scene, Sphere, Torus

BODIES = [Sphere(0.5), Box(1), Capsule(0.3, 1), Cylinder(0.4, 1)]


@pytest.mark.parametrize("seed", range(3))
def test_balls_overlap_what_brute_force_says(seed):
    random = np.random.default_rng(seed)
    scene, total = random_scene(random, instances=8), 0
    for point in random.uniform(-4, 4, (12, 3)):
        found = {(hit.node, hit.index): hit for hit in scene.overlap_sphere(point, 1.5)}
        for node, index, shape, matrix in surfaces(scene):
            distance, hit = distance_to(shape, matrix, point), found.get((node, index))
            if abs(distance - 1.5) > 0.01:
                assert (hit is not None) == (distance < 1.5)
            if hit and distance > 1e-6:
                assert hit.distance == pytest.approx(distance, abs=3e-3)
                total += 1
    assert total > 8


def test_boxes_overlap_as_separating_axes_say():
    random, scene = np.random.default_rng(0), Scene()
    a, b = scene.add(Box((1, 2, 0.5))), scene.add(Box((2, 0.3, 1)))
    outcomes = []
    for _ in range(200):
        a.rotation, b.rotation = random.uniform(0, 360, (2, 3))
        b.position = random.uniform(-1.5, 1.5, 3)
        sides = [(node.world_matrix[:3, :3] * node.shape.size).T / 2 for node in (a, b)]
        axes = np.array([*sides[0], *sides[1], *(np.cross(*pair) for pair in itertools.product(*sides))])
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        gap = (np.abs(axes @ b.position) - np.abs(axes @ np.vstack(sides).T).sum(axis=1)).max()
        if abs(gap) > 0.005:
            assert bool(scene.overlaps(a, b)) == bool(scene.overlaps(b, a)) == (gap < 0)
            outcomes.append(gap < 0)
    assert 40 < sum(outcomes) < 160


def test_closed_shapes_have_an_inside_and_a_ring_has_a_hole():
    scene = Scene()
    zone, ring, coin = scene.add(Box(10), solid=False), scene.add(Torus(2, 0.2)), scene.add(Sphere(0.3))
    assert [hit.node for hit in scene.overlaps(coin)] == [zone]
    assert [hit.node for hit in scene.overlaps(ring)] == [zone]
    assert {hit.node for hit in scene.overlaps(zone)} == {ring, coin}
    assert not scene.overlaps(coin, solid_only=True)
    coin.position.x = 1.6
    assert scene.overlaps(coin, ring) and scene.overlaps(ring, coin)


def test_overlaps_name_instances_and_leave_out_a_nodes_own_children():
    scene = Scene()
    hero = scene.add(Sphere(0.5))
    scene.add(Sphere(0.5), position=(1, 0, 0), scale=1.2, parent=hero)
    scene.add_many(Sphere(0.2), positions=[(5, 0, 0), (1.7, 0, 0), (0, 0.6, 0)])
    assert [hit.index for hit in scene.overlaps(hero)] == [2, 1]


@pytest.mark.parametrize("shape", BODIES)
def test_a_body_lands_exactly_then_glides_over_seams_and_along_a_wall(shape):
    scene = Scene()
    floor = scene.add(HeightField(np.zeros((30, 30)), 20))
    wall = scene.add(Box((0.01, 4, 20)), position=(3.005, 2, 0))
    body = scene.add(shape, position=(0, 5, 0))
    (hit,) = scene.move(body, (0, -1000, 0))
    assert hit.node is floor and hit.normal.y == pytest.approx(1)
    assert body.position.y == pytest.approx(0.5, abs=1e-5)

    for _ in range(50):
        hits = scene.move(body, (0.1, -0.05, 0.1))
    width = getattr(shape, "radius", 0.5)
    np.testing.assert_allclose(body.position, (3 - width, 0.5, 5), atol=2e-3)
    assert {hit.node for hit in hits} == {floor, wall}

    resting = body.position.copy()
    scene.move(body, (0, -0.05, 0))
    assert (body.position == resting).all()


def test_stopping_instead_of_gliding_and_passing_what_is_not_solid():
    scene = Scene()
    floor = scene.add(Plane(50))
    scene.add(Plane(50), position=(0, 1, 0), solid=False)
    ball = scene.add(Sphere(0.5), position=(0, 2.5, 0))
    scene.move(ball, (4, -4, 0), slide=False)
    np.testing.assert_allclose(ball.position, (2, 0.5, 0), atol=1e-4)
    assert scene.move(ball, (0, -4, 0), ignore=floor) == []
    assert ball.position.y == pytest.approx(-3.5, abs=1e-4)


def test_a_child_moves_in_world_metres_and_a_group_collides_with_all_its_shapes():
    scene = Scene()
    scene.add(Plane(50))
    group = scene.add(position=(0, 2, 0), parent=scene.add(rotation=(0, 90, 0), scale=2))
    scene.add(Sphere(0.5), position=(0, -0.5, 0), scale=(1, 0.5, 2), parent=group)
    scene.add(Box(), position=(0, 1, 0), parent=group)
    scene.move(group, (3, -10, 0))
    np.testing.assert_allclose(group.world_position, (3, 1.5, 0), atol=2e-3)


def test_a_body_that_starts_in_the_floor_is_lifted_out():
    scene = Scene()
    scene.add(Plane(50))
    box = scene.add(Box(), position=(0, 0.4, 0))
    scene.move(box, (1, 0, 0))
    np.testing.assert_allclose(box.position, (1, 0.5, 0), atol=1e-4)


def test_a_ball_stays_inside_a_sphere():
    scene = Scene()
    scene.add(Sphere(5))
    ball = scene.add(Sphere(0.5))
    scene.move(ball, (0, -100, 0))
    assert ball.position.y == pytest.approx(-4.5, abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_a_moving_ball_stops_at_surfaces_and_never_enters_them(seed):
    random = np.random.default_rng(seed)
    scene, bumps = random_scene(random, instances=8), 0
    ball = scene.add(Sphere(0.3), position=(0, 12, 0))
    for turn in range(25):
        hits = scene.move(ball, 2 * (random.uniform(-3, 3, 3) - ball.position), slide=bool(turn % 2))
        room = clearance(scene, np.array(ball.position), without=ball)
        assert room > 0.299
        if hits and not turn % 2:
            assert room < 0.301
            bumps += 1
    assert bumps > 2
