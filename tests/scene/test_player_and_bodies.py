import numpy as np
import pytest

from engine import Box, Plane, Scene, Sphere

AHEAD = (0, 0, -1)


def on_foot():
    scene = Scene()
    scene.add(Plane(200))
    scene.camera.mode, scene.camera.position = "walk", (0, 1.7, 0)
    return scene


def play(scene, seconds, fps=60, **keys):
    for _ in range(round(seconds * fps)):
        scene.advance(1 / fps, **keys)


def test_advance_walks_runs_and_jumps_with_no_window():
    scene = on_foot()
    play(scene, 1, move=AHEAD)
    play(scene, 1, move=(1, 0, 0), fast=True)
    np.testing.assert_allclose(scene.camera.position, (6, 1.7, -3), atol=1e-3)
    play(scene, 0.3, jump=True)
    assert scene.camera.position.y > 2.5 and not scene.player.grounded


@pytest.mark.parametrize("fps", [20, 60, 144])
@pytest.mark.parametrize(("mass", "least", "most"), [(10, 6.5, 8.5), (100, 2, 5), (1000, -0.01, 0.01)])
def test_the_walker_shoves_a_crate_as_far_as_its_weight_allows(fps, mass, least, most):
    scene = on_foot()
    crate = scene.add(Box(1), position=(0, 0.5, -2), mass=mass)
    play(scene, 1, fps)
    play(scene, 3, fps, move=AHEAD)
    assert least < -2 - crate.position.z < most
    assert 0.79 < scene.camera.position.z - crate.position.z < 1.3
    play(scene, 2, fps)
    tick, eye = scene._table.tick, scene.camera.position.copy()
    play(scene, 0.5, fps)
    assert scene._table.tick == tick and (scene.camera.position == eye).all()


def test_a_crate_is_not_shoved_through_a_wall_and_can_be_stood_on():
    scene = on_foot()
    scene.add(Plane(20), position=(0, 0, -3), rotation=(90, 0, 0))
    crate = scene.add(Box(0.9), position=(0, 0.45, -2), mass=5)
    play(scene, 3, move=AHEAD)
    assert crate.position.z == pytest.approx(-2.55, abs=0.02)
    scene.advance(1 / 60, jump=True)
    play(scene, 2, move=AHEAD)
    assert scene.camera.position.y == pytest.approx(2.6, abs=0.02)


def test_a_ball_is_kicked_rather_than_climbed():
    scene, highest = on_foot(), 0
    ball = scene.add(Sphere(0.11), position=(0, 0.11, -1), mass=0.4)
    for _ in range(60):
        scene.advance(1 / 60, move=AHEAD)
        highest = max(highest, scene.camera.position.y)
    assert ball.position.z < -3.3 and highest < 1.701


@pytest.mark.parametrize("index", [None, 1])
def test_a_crate_is_carried_around_a_turn_and_thrown(index):
    scene = on_foot()
    if index is None:
        node = scene.add(Box(0.5), position=(0, 0.25, -2), mass=10)
    else:
        node = scene.add_many(Box(0.5), positions=[(9, 0.25, 9), (0, 0.25, -2)], mass=10)
    place = node.position if index is None else node.positions[index]
    hit = scene.raycast(scene.camera.position, place - scene.camera.position)
    scene.player.carry(hit.node, hit.index)
    play(scene, 1, move=AHEAD)
    assert scene.camera.position.z == pytest.approx(-3)
    for _ in range(30):
        scene.camera.rotation.y += 3
        scene.advance(1 / 60)
    play(scene, 2)
    offset = place - scene.camera.position
    assert scene.player.carried is node and -2 < offset[0] < -1 and abs(offset[2]) < 0.01 and place[1] > 1.2
    assert (node.rotation if index is None else node.rotations[index])[1] == pytest.approx(90, abs=0.5)
    tick = scene._table.tick
    play(scene, 0.2)
    assert scene._table.tick == tick

    start = place.copy()
    scene.player.throw(8)
    play(scene, 0.25)
    assert scene.player.carried is None
    np.testing.assert_allclose(place - start, (-2, -9.81 / 32, 0), atol=0.01)


def test_what_is_carried_stays_out_of_walls_and_is_dropped_when_left_behind():
    scene = on_foot()
    scene.add(Box((20, 9, 0.05)), position=(0, 0, -3))
    crate = scene.add(Box(0.5), position=(0, 0.25, -1), mass=10)
    scene.player.carry(crate)
    play(scene, 0.6, move=AHEAD)
    play(scene, 1)
    assert crate.position.z > -2.75 and scene.player.carried is crate
    scene.camera.position.z = -6
    play(scene, 2)
    assert scene.player.carried is None and crate.position.z > -2.8 and crate.position.y < 0.3


@pytest.mark.parametrize("started", [False, True])
@pytest.mark.parametrize("in_on_frame", [False, True])
def test_a_ball_that_starts_inside_the_player_leaves_freely_and_then_bounces_off(started, in_on_frame):
    scene, balls = on_foot(), []
    scene.gravity = (0, 0, 0)
    play(scene, 0.1 * started)

    def shoot():
        if not balls:
            balls.append(scene.add(Sphere(0.25), position=(0, 1.6, 0.1), mass=0.2, bounce=1))
            balls[0].velocity = (0, 0, -2)

    scene.on_frame(shoot) if in_on_frame else shoot()
    play(scene, 1)
    np.testing.assert_allclose(
        [scene.camera.position, balls[0].position], [(0, 1.7, 0), (0, 1.6, -1.9)], atol=1e-3
    )
    balls[0].velocity = (0, 0, 4)
    play(scene, 1)
    assert balls[0].velocity.z < -3 and abs(scene.camera.position.z) < 0.1
