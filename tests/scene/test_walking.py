import numpy as np
import pytest
from brute_force import clearance, random_scene

from engine import Box, Capsule, HeightField, Plane, Scene, Sphere
from engine.accel.bvh import refit
from engine.accel.queries import gjk as convex
from engine.accel.queries import overlap, raycast
from engine.scene.cameras.following import follow
from engine.scene.cameras.walking import Walker
from engine.scene.physics.warming import warm_up

EYE = 1.7
AHEAD = (0, 0, -3)


def on_a_floor(size=200):
    scene = Scene()
    scene.add(Plane(size))
    scene.camera.position = (0, EYE, 0)
    return scene, Walker(scene)


def walk(scene, walker, seconds, velocity=(0, 0, 0), fps=60, jump=False):
    """The eye's position after each frame."""
    path = []
    for frame in range(round(seconds * fps)):
        walker.step(1 / fps, velocity, jump and not frame)
        path.append(np.array(scene.camera.position))
    return np.array(path)


@pytest.mark.parametrize("fps", [1, 7, 240])
def test_speed_and_landing_do_not_depend_on_the_frame_rate(fps):
    scene, walker = on_a_floor()
    scene.camera.position.y = 60
    np.testing.assert_allclose(walk(scene, walker, 5, (2, 9, 0), fps)[-1], (10, EYE, 0), atol=2e-3)
    assert walker.grounded


def test_standing_still_leaves_the_camera_exactly_alone():
    scene = Scene()
    scene.add(Sphere(30), scale=(2, 1, 1.5), position=(0, -30, 0))
    scene.camera.position = (8, 3, 5)
    path = walk(scene, Walker(scene), 3)
    assert (path[-60:] == path[-1]).all()


@pytest.mark.parametrize(("scale", "fps"), [(1, 60), (1, 2), (0.001, 30), (1000, 30)])
@pytest.mark.parametrize("step", [Box((4, 0.4, 0.6)), Capsule(0.2, 4)])
def test_stairs_up_and_down_at_any_scale(scale, fps, step):
    scene = Scene()
    root = scene.add(scale=scale)
    scene.add(Plane(100), parent=root)
    steps = [(0, 0.2 * k - 0.2, -1 - 0.3 * k) for k in range(1, 11)]
    turn = (0, 0, 90 * isinstance(step, Capsule))
    scene.add_many(step, positions=steps, rotations=turn, parent=root)
    scene.add(Box((4, 2, 20)), position=(0, 1, -14), parent=root)
    scene.camera.eye_height, scene.camera.position = EYE * scale, (0, EYE * scale, 0)
    walker = Walker(scene)
    up = walk(scene, walker, 3, np.multiply(AHEAD, scale), fps) / scale
    np.testing.assert_allclose(up[-1], (0, 2 + EYE, -9), atol=0.02)
    down = walk(scene, walker, 4, np.multiply(AHEAD, -scale), fps) / scale
    np.testing.assert_allclose(down[-1], (0, EYE, 3), atol=0.02)
    if fps == 60:
        assert np.abs(np.diff(up[:, 1])).max() < 0.1  # the eye glides


@pytest.mark.parametrize("fps", [1, 60])
def test_sliding_along_a_thin_wall_into_a_corner(fps):
    scene, walker = on_a_floor()
    scene.add(Plane(40), position=(0, 0, -2), rotation=(90, 0, 0))
    scene.add(Plane(40), position=(6, 0, 0), rotation=(0, 0, 90))
    np.testing.assert_allclose(walk(scene, walker, 2, (2, 0, -30), fps)[-1], (4, EYE, -1.694), atol=0.01)
    np.testing.assert_allclose(walk(scene, walker, 2, (20, 0, -30), fps)[-1], (5.694, EYE, -1.694), atol=0.01)


@pytest.mark.parametrize(("angle", "climbs"), [(20, True), (45, True), (55, False), (62, False), (80, False)])
def test_slopes(angle, climbs):
    scene, walker = on_a_floor()
    scene.add(Plane(60), position=(0, 0, -2), rotation=(angle, 0, 0))
    x, y, z = walk(scene, walker, 3, (1, 0, -3))[-1]
    assert x == pytest.approx(3, abs=0.01)
    if climbs:
        assert (z, y) == (pytest.approx(-9), pytest.approx(EYE + 7 * np.tan(np.radians(angle)), abs=0.2))
    else:
        assert z > -2 and y == pytest.approx(EYE, abs=0.02)


def test_a_steep_slope_is_slid_down():
    scene, walker = on_a_floor()
    scene.add(Plane(60), rotation=(57, 0, 0))
    scene.camera.position = (0, 12, -4)
    _, y, z = walk(scene, walker, 4)[-1]
    assert y == pytest.approx(EYE, abs=0.01) and z > 0


def test_a_crate_stops_a_walk_but_can_be_jumped_on():
    scene, walker = on_a_floor()
    scene.add(Box((4, 0.9, 20)), position=(0, 0.45, -11))
    assert walk(scene, walker, 1, AHEAD)[-1, 2] > -1
    _, y, z = walk(scene, walker, 2, AHEAD, jump=True)[-1]
    assert y == pytest.approx(0.9 + EYE, abs=1e-3) and z < -4


@pytest.mark.parametrize("fps", [20, 200])
def test_a_jump_is_a_parabola_unless_a_ceiling_ends_it(fps):
    scene, walker = on_a_floor()
    heights = walk(scene, walker, 2, fps=fps, jump=True)[:, 1]
    assert heights.max() == pytest.approx(1.6 * EYE, abs=0.01) and heights[-1] == pytest.approx(EYE, abs=1e-3)
    scene.add(Plane(9), position=(0, 2.2, 0))
    heights = walk(scene, walker, 2, fps=fps, jump=True)[:, 1]
    assert 1.9 < heights.max() < 2.2 and heights[-1] == pytest.approx(EYE, abs=1e-3)


def test_without_a_floor_the_walker_hovers_and_a_fall_off_the_world_ends_on_its_edge():
    scene, walker = on_a_floor(size=4)
    scene.camera.position = (10, 5, 0)
    np.testing.assert_allclose(walk(scene, walker, 1, AHEAD)[-1], (10, 5, -3))
    scene.camera.position = (0, 0.4, 0)
    assert walk(scene, walker, 1.2, AHEAD)[-1, 1] < 1
    _, y, z = walk(scene, walker, 4)[-1]
    assert y == pytest.approx(EYE, abs=1e-3) and -2.2 < z < -1.8


def test_platforms_carry_and_walls_push():
    scene, walker = on_a_floor()
    lift, wall = scene.add(Box((2, 0.2, 2))), scene.add(Box((9, 20, 1)), position=(0, 0, 1))
    for _ in range(60):
        walk(scene, walker, 1 / 60)
        lift.position += (0.05, 0.03, 0)
        wall.position.z -= 0.01
    np.testing.assert_allclose(walk(scene, walker, 0.5)[-1], (3, 1.9 + EYE, -0.406), atol=0.01)


def test_what_is_not_solid_is_walked_through():
    scene, walker = on_a_floor()
    scene.add(Box(3), position=(0, 1, -3), solid=False)
    np.testing.assert_allclose(walk(scene, walker, 2, AHEAD)[-1], (0, EYE, -6), atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_random_walk_stays_above_rough_ground_and_out_of_things(seed):
    random = np.random.default_rng(seed)
    scene = random_scene(random, instances=8)
    ground = scene.add(HeightField(random.uniform(-4, -1, (40, 40)), 70))
    scene.camera.position = (0, 12, 0)
    walker, travelled = Walker(scene), 0
    for _ in range(50):
        before = scene.camera.position.copy()
        walker.step(
            random.choice([0.01, 0.1, 0.5]), random.normal(0, 4, 3) - before / 2, random.random() < 0.3
        )
        eye = np.array(scene.camera.position)
        assert scene.raycast(eye, (0, -1, 0), only=ground).distance > 0.8
        assert clearance(scene, eye) > 0.02
        travelled += np.hypot(*(eye - before)[::2])
    assert travelled > 8


def chased():
    scene = Scene()
    hero = scene.add(Sphere(), position=(1, 0, 2))
    scene.camera.follow(hero, offset=(0, 1.5, 4))
    follow(scene, 0)
    return scene, hero


def test_the_follow_camera_swings_behind_its_target_and_comes_to_rest():
    scene, hero = chased()
    np.testing.assert_allclose(scene.camera.position, (1, 1.5, 6), atol=1e-9)
    hero.rotation.y = 90
    for _ in range(200):
        follow(scene, 1 / 60)
    np.testing.assert_allclose(scene.camera.position, (5, 1.5, 2), atol=1e-9)
    assert scene.camera.forward.x < -0.95
    follow(scene, 1 / 60, orbit=(90, 0))
    np.testing.assert_allclose(scene.camera.position, (1, 1.5, -2), atol=1e-9)


def test_the_follow_camera_stays_on_this_side_of_a_wall():
    scene, _ = chased()
    wall = scene.add(Plane(20), position=(0, 0, 4), rotation=(90, 0, 0))
    follow(scene, 1 / 60)
    assert 3.5 < scene.camera.position.z < 3.9
    wall.remove()
    follow(scene, 5)
    follow(scene, 5)
    assert scene.camera.position.z == pytest.approx(6)


@pytest.mark.parametrize("turn", [0, 180])
def test_a_hero_steered_relative_to_the_camera_runs_straight(turn):
    scene, hero = chased()
    for _ in range(120):
        follow(scene, 1 / 60, orbit=(70, 0))
        hero.rotation.y = scene.camera.rotation.y + turn
        hero.position += hero.forward / 20
    assert scene.camera.rotation.y == pytest.approx(70, abs=0.1)


def test_after_warm_up_no_query_compiles_anything():
    warm_up()
    kernels = [
        raycast.cast,
        refit.refit_above,
        overlap.gather,
        overlap.touched_by_triangles,
        convex.first_contact,
        convex.overlaps,
    ]
    assert all(len(kernel.signatures) == 1 for kernel in kernels)
    scene = random_scene(np.random.default_rng(0))
    for node in scene.nodes[1:12]:
        scene.overlaps(node), scene.move(node, (0, 1, 0)), scene.overlap_sphere((0, 0, 0), 2)
    scene.camera.follow(node)
    follow(scene, 1)
    Walker(scene).step(1, (1, 0, 0), True)
    scene.raycast(np.zeros((4, 3), np.float32), (0, 1, 0), 5)
    assert all(len(kernel.signatures) == 1 for kernel in kernels)
