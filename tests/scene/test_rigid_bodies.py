"""Expected values are those of school mechanics."""

import copy
import math
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from engine import Box, Capsule, Cone, Cylinder, HeightField, Mesh, Plane, Scene, Sphere, Torus
from engine.cli import main
from engine.core.locations import PACKAGE

G = 9.81


def floored(**surface):
    scene = Scene()
    scene.add(Plane(200), name="floor", **surface)
    return scene


def play(scene, seconds, fps=60, **keys):
    for _ in range(round(seconds * fps)):
        scene.advance(1 / fps, **keys)


def test_every_shape_falls_rests_on_the_floor_and_then_leaves_the_picture_alone():
    scene = floored()
    wedge = Mesh(
        [(-1, -0.5, -1), (1, -0.5, -1), (0, -0.5, 1), (0, 0.5, 0)], [(0, 1, 2), (0, 3, 1), (1, 3, 2)]
    )
    shapes = [Box(1), Sphere(0.5), Cylinder(1, 1), Cone(1, 1), Torus(1, 0.5), wedge]
    nodes = [scene.add(shape, position=(4 * k, 3, 0), mass=2) for k, shape in enumerate(shapes)]
    nodes.append(scene.add(Capsule(0.5, 3), position=(-4, 3, 0), rotation=(90, 0, 0), mass=2))
    nodes.append(scene.add(Sphere(1), position=(-8, 3, 0), scale=(2, 0.5, -2), mass=2))
    many = scene.add_many(Box(2), positions=[(0, 2, 5), (3, 9, 5)], scales=0.5, mass=[1, 50])
    play(scene, 6)
    np.testing.assert_allclose([node.position.y for node in nodes], 0.5, atol=0.01)
    np.testing.assert_allclose(many.positions, [(0, 0.5, 5), (3, 0.5, 5)], atol=0.02)
    tick = scene._table.tick
    play(scene, 1, fps=144)
    scene._table.update()
    assert scene._table.tick == tick


@pytest.mark.parametrize(
    "shape", [Box((0.6, 0.04, 0.4)), Cylinder(0.3, 0.02), Cone(0.3, 0.8, top_radius=0.25), Torus(0.4, 0.08)]
)
def test_nothing_that_is_dropped_sinks_into_a_mesh(shape):
    scene, random = Scene(), np.random.default_rng(0)
    scene.add(HeightField(np.zeros((60, 60)), 60))
    places = np.mgrid[0:4, 0:1, 0:4].reshape(3, -1).T * 4 + random.uniform(1, 6, (16, 1)) * (0, 1, 0)
    turns = random.uniform(0, 360, (16, 3)) * (np.arange(16) % 2)[:, None]
    dropped = scene.add_many(shape, positions=places, rotations=turns, mass=1)
    scene.advance(6)
    assert dropped.bounds[0, 1] > -0.02


def test_a_fast_ball_that_misses_a_post_narrowly_flies_straight_on():
    scene = Scene()
    scene.gravity = (0, 0, 0)
    scene.add(Box((0.2, 2, 0.2)), position=(0.22, 0, -3.2))
    ball = scene.add(Sphere(0.1), mass=1)
    ball.velocity.z = -30
    play(scene, 0.5)
    np.testing.assert_allclose(ball.position, (0, 0, -15), atol=1e-3)


@pytest.mark.parametrize("size", [1, 0.25, 0.03])
def test_a_stack_of_ten_stands_for_a_minute(size):
    scene, random = floored(), np.random.default_rng(0)
    start = (
        np.c_[random.uniform(-0.03, 0.03, 10), np.arange(10) + 0.5, random.uniform(-0.03, 0.03, 10)] * size
    )
    stack = scene.add_many(Box(size), positions=start, rotations=(0, 1, 0) * start / size * 9, mass=size**3)
    scene.advance(1 / 60)
    for _ in range(240):
        stack.push((0, -1e-3 * size**3, 0))  # so that it may not fall asleep
        scene.advance(0.25)
    np.testing.assert_allclose(stack.positions, start, atol=0.1 * size)


@pytest.mark.parametrize("wall", ["box", "plane", "mesh", "moving", "body"])
def test_a_fast_ball_does_not_pass_a_thin_wall(wall):
    for speed in (20, 77, 300):
        scene = Scene()
        scene.gravity = (0, 0, 0)
        shape = {"plane": Plane(4), "mesh": HeightField(np.zeros((9, 9)), 4)}.get(wall, Box((4, 0.01, 4)))
        node = scene.add(
            shape, position=(0, 0, -31.3), rotation=(90, 0, 0), mass=1e4 if wall == "body" else None
        )
        ball = scene.add(Sphere(0.02), position=(0.1, 0.2, 0), mass=0.05)
        ball.velocity = (0, 0, -speed)
        for _ in range(120):
            node.position.x += 0.001 * (wall == "moving")
            scene.advance(1 / 60)
        assert ball.position.z > node.position.z, speed


@pytest.mark.parametrize("fps", [7, 60, 144, 1000])
def test_a_thrown_ball_follows_its_parabola_in_every_frame(fps):
    scene = Scene()
    ball = scene.add(Sphere(0.1), position=(1, 2, 3), mass=0.4)
    ball.push(np.multiply((3, 10, -4), 0.4))
    for _ in range(2 * fps):
        t = scene.advance(1 / fps).time
        # Semi-implicit Euler in substeps of 1/240 s drops by g * t / 480 too much.
        exact = np.array([1 + 3 * t, 2 + 10 * t - G * t * t / 2, 3 - 4 * t])
        np.testing.assert_allclose(ball.position, exact, atol=G * t / 480 + 1e-3)
    np.testing.assert_allclose(ball.velocity, (3, 10 - 2 * G, -4), atol=1e-3)


@pytest.mark.parametrize("bounce", [0, 0.5, 0.9])
def test_a_ball_rebounds_to_the_square_of_its_bounce(bounce):
    scene, heights = floored(), []
    ball = scene.add(Sphere(0.2), position=(0, 2.2, 0), mass=1, bounce=bounce)
    play(scene, 0.7)
    for _ in range(60):
        scene.advance(1 / 60)
        heights.append(ball.position.y - 0.2)
    assert max(heights) == pytest.approx(2 * bounce**2, abs=0.08)


@pytest.mark.parametrize("floor", [Plane(200), HeightField(np.zeros((40, 40)), 60)])
def test_a_box_slides_as_far_as_friction_allows(floor):
    scene = Scene()
    scene.add(floor, parent=scene.add(friction=0.1))
    box = scene.add(Box((1, 0.4, 1)), position=(0, 0.2, 0), mass=3, friction=0.9)
    box.velocity.x = 6
    play(scene, 3)
    np.testing.assert_allclose(box.position, (36 / (2 * 0.3 * G), 0.2, 0), atol=0.15)


def test_a_push_off_centre_spins_and_a_collision_keeps_momentum():
    scene = Scene()
    scene.gravity = (0, 0, 0)
    cube = scene.add(Box(1), position=(0, 9, 0), mass=6)  # its inertia is 1
    cube.push((0, 0, -2), at=(0.5, 9, 0))
    balls = scene.add_many(Sphere(0.5), positions=[(0, 0, 0), (2, 0, 0)], mass=[1, 3], bounce=1)
    balls.push((4, 0, 0), index=0)
    held = balls.velocities
    play(scene, 1)
    np.testing.assert_allclose(cube.angular_velocity, (0, math.degrees(1), 0), atol=0.01)
    np.testing.assert_allclose(cube.rotation, (0, math.degrees(1), 0), atol=0.1)
    np.testing.assert_allclose(held, [(-2, 0, 0), (2, 0, 0)], atol=0.02)


@pytest.mark.parametrize("fps", [20, 60, 144])
def test_moved_nodes_push_and_carry(fps):
    scene = floored()
    plough, lift = (
        scene.add(Box((1, 2, 4)), position=(-2, 1, 0)),
        scene.add(Box((3, 0.2, 3)), position=(0, 0.1, 9)),
    )
    pushed, rider = (scene.add(Box(), position=place, mass=5) for place in [(0, 0.5, 0), (0, 0.7, 9)])
    play(scene, 2, fps)  # both sleep by now

    @scene.on_frame
    def drive(frame):
        plough.position.x += 2 * frame.dt
        lift.position += np.multiply((0.5, 1, 0), frame.dt)

    play(scene, 3, fps)
    np.testing.assert_allclose(pushed.position, (5, 0.5, 0), atol=0.03)
    np.testing.assert_allclose(rider.position, (1.5, 3.7, 9), atol=0.04)


@pytest.mark.parametrize("change", ["remove", "hide", "soften", "leap", "shrink", "weigh"])
def test_a_sleeping_body_falls_when_its_shelf_goes(change):
    scene = floored()
    shelf, box = (
        scene.add(Box((3, 0.2, 3)), position=(0, 2, 0)),
        scene.add(Box(), position=(1, 2.6, 0), mass=1),
    )
    play(scene, 2)
    assert box.position.y == pytest.approx(2.6, abs=0.01)
    match change:
        case "remove":
            shelf.remove()
        case "hide":
            shelf.visible = False
        case "soften":
            shelf.solid = False
        case "leap":
            shelf.position.x = 3.3
        case "shrink":
            shelf.shape.size = 0.2
        case "weigh":
            shelf.mass = 5
    play(scene, 2)
    np.testing.assert_allclose(box.position, (1, 0.7 if change == "weigh" else 0.5, 0), atol=0.03)


def test_a_body_can_be_moved_hidden_resized_and_freed_of_its_mass():
    scene = floored()
    box = scene.add(Box(), position=(0, 9, 0), mass=1)
    play(scene, 0.5, fps=50)
    box.position, box.velocity, box.visible = (3, 4, 0), (0, 0, 0), False
    play(scene, 1)
    assert tuple(box.position) == (3, 4, 0)
    box.visible, box.scale = True, 2
    play(scene, 2)
    np.testing.assert_allclose(box.position, (3, 1, 0), atol=0.01)
    box.mass, box.position.y = None, 5
    ball = scene.add(Sphere(), position=(3, 8, 0), mass=1)
    play(scene, 2)
    assert box.position.y == 5 and ball.position.y == pytest.approx(6.5, abs=0.01)


def test_a_group_is_one_body_also_below_a_turned_and_scaled_parent():
    scene = floored()
    room = scene.add(position=(5, 1, 0), rotation=(0, 30, 0), scale=2)
    table = scene.add(parent=room, position=(1, 2, 0), mass=20)
    top = scene.add(Box((1, 0.1, 1)), parent=table)
    scene.add_many(
        Box((0.1, 0.5, 0.1)),
        positions=[(x, -0.25, z) for x in (-0.4, 0.4) for z in (-0.4, 0.4)],
        parent=table,
    )
    scene.add(Sphere(3), parent=table, solid=False)
    start = table.world_position
    play(scene, 3)
    np.testing.assert_allclose(table.world_position, (start.x, 1, start.z), atol=0.05)
    assert top.body is table and room.body is None
    table.children[1].remove()
    play(scene, 2)
    assert table.world_position.y == pytest.approx(0.1, abs=0.01)


def test_coins_do_not_slip_through_a_floor():
    scene, random = floored(), np.random.default_rng(0)
    places = np.mgrid[-5:5, 0:1, -5:5].reshape(3, -1).T * 1.5 + random.uniform(1, 6, (100, 1)) * (0, 1, 0)
    coins = scene.add_many(
        Cylinder(0.3, 0.02), positions=places, rotations=random.uniform(0, 360, (100, 3)), mass=1
    )
    scene.advance(3)
    assert coins.positions[:, 1].min() > 0


def test_a_model_falls_as_one_body_and_a_running_one_pushes(shared):
    scene, fox = floored(), next((shared / "assets/gltf/Fox").glob("*.gl*"))
    dropped = scene.load(fox, scale=0.01, position=(5, 1, 0), mass=8)
    dropped.stop()
    runner = scene.load(fox, scale=0.01, position=(0, 0, -3))
    runner.play("Run")
    box = scene.add(Box(1), position=(0, 0.5, 0), mass=1)
    for _ in range(180):
        runner.position.z += 1.5 / 60
        scene.advance(1 / 60)
    assert dropped.bounds[0, 1] == pytest.approx(0, abs=0.03) and dropped.position.y < 0.5
    assert np.linalg.norm(box.position[::2]) > 0.6


def test_a_ring_lands_around_a_post_and_bodies_stay_inside_a_room():
    scene = floored()
    scene.add(Cylinder(0.1, 2), position=(0, 1, 0))
    ring = scene.add(Torus(0.5, 0.1), position=(0, 3, 0), mass=1)
    balls = []
    for x, room in ((10, Box(4)), (20, Sphere(2))):
        scene.add(room, position=(x, 5, 0))
        balls.append(scene.add(Sphere(0.3), position=(x, 5, 0), mass=1))
    play(scene, 3)
    np.testing.assert_allclose([node.position.y for node in (ring, *balls)], (0.1, 3.3, 3.3), atol=0.02)


def test_bodies_work_at_survey_coordinates_and_meet_only_the_obstacles_near_them():
    scene, far = Scene(), np.array([500_000.0, 300, 5_000_000])
    tiles = np.mgrid[-150:150, 0:1, -150:150].reshape(3, -1).T + far
    scene.add_many(Box(1), positions=tiles, friction=0)
    ball = scene.add(Sphere(0.5), position=np.add(far, (0, 1, 0)), mass=1)
    ball.velocity = (5, 0, 0)
    play(scene, 2)
    np.testing.assert_allclose(ball.position - far, (10, 1, 0), atol=0.15)
    assert len(scene._table.simulation._world.rapier.colliders) < 300


def test_both_sides_hear_of_a_collision_once():
    scene, heard = floored(), []
    floor, group = scene.nodes[0], scene.add()
    balls = scene.add_many(Sphere(0.5), positions=[(0, 90, 0), (3, 5.5, 0)], mass=1, parent=group)
    floor.on_collide(heard.append), group.on_collide(heard.append)
    play(scene, 3)
    on_floor, on_ball = sorted(heard, key=lambda hit: hit.node.id)
    assert (on_floor.node, on_floor.index, on_floor.own_index) == (floor, None, 1)
    assert (on_ball.node, on_ball.index, on_ball.own_index) == (balls, 1, None)
    np.testing.assert_allclose([on_floor.normal, -on_ball.normal], [(0, 1, 0)] * 2, atol=1e-3)
    np.testing.assert_allclose(on_floor.point, (3, 0, 0), atol=0.02)
    assert on_floor.speed == pytest.approx(math.sqrt(2 * G * 5), abs=0.3)


@pytest.mark.parametrize("speed", [3, 30, 200])
def test_a_bullet_that_bounces_is_heard_and_may_remove_itself(speed):
    scene, speeds = Scene(), []
    scene.gravity = (0, 0, 0)
    scene.add(Box((4, 4, 0.05)), position=(0, 0, -2.37))
    bullet = scene.add(Sphere(0.03), mass=0.01, bounce=1)
    bullet.velocity.z = -speed
    bullet.on_collide(lambda hit: (speeds.append(hit.speed), bullet.remove()))
    play(scene, 1)
    assert speeds == [pytest.approx(speed, rel=0.01)]


def test_a_pendulum_has_its_period():
    scene, angles = Scene(), []
    bob = scene.add(Sphere(0.05), position=(2 * math.sin(0.1), -2 * math.cos(0.1), 0), mass=1)
    hinge = scene.hinge(bob, at=(0, 0, 0), axis=(0, 0, 1))
    for _ in range(2):
        scene.advance(math.pi * math.sqrt(2 / G))
        angles.append(hinge.angle)
    np.testing.assert_allclose(angles, (-2 * math.degrees(0.1), 0), atol=0.15)
    assert bob.position.length == pytest.approx(2, abs=2e-3)
    hinge.remove()
    play(scene, 1)
    assert bob.position.y < -6


def test_a_chain_hangs_straight_a_motor_keeps_to_its_torque_and_drag_slows():
    scene, link = Scene(), None
    for k in range(6):
        above, link = link, scene.add(Box((0.5, 0.1, 0.1)), position=(0.25 + k / 2, 0, 0), mass=1, drag=3)
        scene.hinge(link, at=(k / 2, 0, 0), axis=(0, 0, 1), to=above)
    wheel = scene.add(Box(1), position=(9, 0, 0), mass=6)  # its inertia is 1
    scene.hinge(wheel, speed=9000, torque=0.5)
    drop = scene.add(Sphere(), position=(20, 0, 0), mass=1, drag=2)
    scene.advance(8)
    np.testing.assert_allclose(link.position, (0, -2.75, 0), atol=0.1)
    assert math.radians(wheel.angular_velocity.y) == pytest.approx(4, rel=0.01)
    assert drop.velocity.y == pytest.approx(-G / 2, rel=0.02)


def test_a_door_stops_at_its_limit_and_a_motor_turns_it_on_a_moving_frame():
    scene = Scene()
    frame = scene.add()
    door = scene.add(Box((1, 2, 0.05)), position=(0.5, 1, 0), mass=20)
    hinge = scene.hinge(door, at=(0, 0, 0), to=frame, limits=(-10, 90))
    door.push((0, 0, -40))
    play(scene, 2)
    assert hinge.angle == pytest.approx(90, abs=3)
    start, hinge.speed = hinge.angle, -20
    for _ in range(120):
        frame.position.y += 0.01
        scene.advance(1 / 60)
    assert hinge.angle == pytest.approx(start - 40, abs=1) and door.position.y == pytest.approx(2.2, abs=0.01)


def heap(count=60):
    scene, random = floored(), np.random.default_rng(1)
    places = np.mgrid[0:4, 1 : count // 12 + 1, 0:3].reshape(3, -1).T * 0.8
    boxes = scene.add_many(Box(0.45), positions=places, rotations=random.uniform(0, 90, places.shape), mass=1)
    scene.hinge(scene.add(Box((3, 0.2, 0.2)), position=(1, 0.2, 1), mass=9), speed=90)
    return scene, boxes


def test_the_frame_rate_does_not_change_what_happens():
    ends = []
    for fps in (60, 60, 4, 144):
        scene, boxes = heap()
        play(scene, 2, fps)
        ends.append(boxes.positions.copy())
    assert (ends[0] == ends[1]).all()
    np.testing.assert_allclose(ends, [ends[0]] * 4, atol=1e-9)


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda things: pickle.loads(pickle.dumps(things, 5))])
def test_a_copy_goes_on_exactly_as_the_original(twin_of, monkeypatch):
    monkeypatch.setattr("engine.scene.physics.simulation.MANY_BODIES", 0)  # so that a step is under way
    scene, boxes = heap()
    play(scene, 0.75, fps=44)
    if twin_of is copy.deepcopy:
        boxes.push((0, 3, 0), at=(0, 0, 0), index=3)
    twin, its_boxes = twin_of((scene, boxes))
    play(scene, 1), play(twin, 1)
    assert (boxes.positions == its_boxes.positions).all() and (boxes.velocities == its_boxes.velocities).all()


def test_steps_that_run_while_a_frame_is_drawn_change_nothing(monkeypatch):
    def outcome():
        scene, boxes = heap(24)
        heard = []
        scene.nodes[0].on_collide(lambda hit: heard.append(hit.index))
        play(scene, 0.5, fps=100)
        return boxes.positions.copy(), heard

    places, heard = outcome()
    monkeypatch.setattr("engine.scene.physics.simulation.MANY_BODIES", 0)
    early_places, early_heard = outcome()
    np.testing.assert_allclose(early_places, places, atol=1e-6)
    assert heard and early_heard == heard

    scene, balls = floored(), []
    scene.nodes[0].on_collide(lambda hit: hit.node.id)
    rocket = scene.add(Sphere(), position=(9, 9, 0), mass=1)
    for frame in range(60):  # each is removed about when it lands
        balls.append(scene.add(Sphere(), position=(0, 0.55, 2 * frame), mass=1))
        balls[max(frame - 6, 0)].remove()
        if frame == 30:
            rocket.push((0, G, 0))
        scene.advance(1 / 60)
    assert rocket.velocity.y == pytest.approx(0, abs=G / 59)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_steps_with_threads_of_its_own():
    scene, _ = heap(1200)
    play(scene, 0.1)
    child = multiprocessing.get_context("fork").Process(target=play, args=(scene, 0.1), daemon=True)
    child.start()
    child.join(20)
    assert child.exitcode == 0


def test_rapier_is_imported_only_for_a_mass():
    code = (
        "import sys, engine; s = engine.Scene(); b = s.add(engine.Box()); s.camera.mode = 'walk'\n"
        "for b.mass in (None, 1): s.advance(0.1); print('rapier3d' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", code], cwd=PACKAGE.parent, text=True)
    assert said.split() == ["False", "True"]


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [
        (lambda s: s.add(Plane(), mass=1), "Plane> is flat"),
        (lambda s: s.add(Box((1, 0, 1)), mass=1), "Box> is flat"),
        (lambda s: s.add(Sphere(0), mass=1), "is flat"),
        (lambda s: s.add(Mesh(np.eye(3)), mass=1), "is flat"),
        (lambda s: s.add(Box(), position=(0, math.nan, 0), mass=1), "position of <Node Box>.*finite"),
        (lambda s: s.add(Box(), mass=math.nan), "Node.mass: expected a number from"),
        (lambda s: s.add(Box(), mass=0), "None is no mass"),
        (lambda s: s.add(Box(), bounce=2), "Node.bounce: expected a number from 0 to 1"),
        (lambda s: s.add_many(Box(), positions=np.eye(3), mass=[1, 2]), "one number or 3"),
        (lambda s: s.nodes[0].push((0, 1, 0)), "floor> has no mass"),
        (lambda s: s.nodes[1].push((0, math.inf, 0)), "push.*finite"),
        (lambda s: s.nodes[1].push((0, 1, 0), index=2), "index: expected None"),
        (lambda s: setattr(s.nodes[1], "velocity", 3), "velocity: expected three"),
        (lambda s: setattr(s, "gravity", 9.81), r"such as \(0, -9.81, 0\)"),
        (lambda s: s.hinge(s.nodes[0]), "has no mass"),
        (lambda s: s.hinge(s.nodes[1], axis=(0, 0, 0)), "needs a direction"),
        (lambda s: s.hinge(s.nodes[1], limits=(9, 0)), "lower angle first"),
    ],
)
def test_a_mistake_is_named_at_once_and_changes_nothing(mistake, complaint):
    scene = floored()
    box = scene.add(Box(), position=(0, 1, 0), mass=1)
    with pytest.raises(ValueError, match=complaint):
        mistake(scene)
    play(scene, 1)
    assert len(scene.nodes) == 2 and box.position.y == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("started", [False, True])
@pytest.mark.parametrize(
    ("array", "bad", "complaint"),
    [
        (
            "positions",
            math.nan,
            "instance 1 of <Instances crates> has a mass, so its position must be finite",
        ),
        ("rotations", math.inf, "its rotation must be finite"),
        ("scales", 0, "instance 1 of <Instances crates> is flat"),
        ("velocities", math.nan, "velocities of instance 1 of <Instances crates> must be finite"),
    ],
)
def test_a_bad_number_written_in_place_is_named_until_it_is_mended(started, array, bad, complaint):
    scene = floored()
    crates = scene.add_many(Box(), positions=[(0, 2, 0), (3, 2, 0)], mass=1, name="crates")
    play(scene, 0.1 * started)
    numbers = getattr(crates, array)
    good, numbers[1, 1] = numbers[1, 1], bad
    for _ in range(2):
        with pytest.raises(ValueError, match=complaint):
            scene.advance(1 / 60)
    numbers[1, 1] = good
    play(scene, 2)
    np.testing.assert_allclose(crates.positions, [(0, 0.5, 0), (3, 0.5, 0)], atol=0.03)


def test_bodies_that_cannot_be_are_named():
    for complaint, parent in [("both have a mass", {"mass": 1}), ("scaled alike", {"scale": (1, 2, 1)})]:
        scene = Scene()
        scene.add(Box(), mass=1, parent=scene.add(Box(), **parent))
        with pytest.raises(ValueError, match=complaint):
            scene.advance(0.1)
    scene = Scene()
    scene.add(mass=1, name="ghost")
    with pytest.raises(ValueError, match="ghost> has a mass but no shape"):
        scene.advance(0.1)


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_leave_every_body_falling_and_above_the_floor(seed):
    scene, random = floored(), np.random.default_rng(seed)
    for _ in range(150):
        place, nodes = random.uniform((-6, 2, -6), (6, 5, 6)), scene.nodes[1:]
        node = nodes[random.integers(len(nodes))] if nodes else scene.add(Box(), position=place)
        match random.integers(9):
            case 0 | 1:
                scene.add(Box(0.5), position=place, mass=1).on_collide(lambda hit: hit.node.id)
            case 2:
                scene.add_many(Sphere(0.25), positions=np.add([(0, 0, 0), (0, 1, 0)], place), mass=1)
            case 3:
                node.remove()
            case 4:
                node.mass = None if node.mass else 2
            case 5 if node.mass:
                node.push(random.normal(size=3), at=place)
            case 6:
                node.visible = not node.visible
            case 7 if node.mass and not hasattr(node, "positions"):
                scene.player.carry(node) if random.random() < 0.5 else scene.hinge(node).remove()
            case 8:
                scene.player.throw(2)
        scene.advance(random.choice([0, 0.004, 0.05]))
    scene.player.drop()
    for node in scene.nodes[1:]:
        node.visible, node.mass = True, 1
    play(scene, 5)
    for node in scene.nodes[1:]:
        assert -0.02 < node.bounds[0, 1] < 1.1


def test_other_threads_may_add_push_and_copy_while_the_bodies_are_stepped(monkeypatch):
    monkeypatch.setattr("engine.scene.physics.simulation.MANY_BODIES", 0)
    scene, _ = heap(24)

    def meddle(x):
        for turn in range(15):
            ball = scene.add(Sphere(0.2), position=(x, 1, turn), mass=1)
            ball.velocity.y = 1
            if turn % 3:
                ball.remove()
            elif turn == 6:
                copy.deepcopy(scene).advance(0.05)

    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(meddle, x) for x in (10, 20)]
        while not all(job.done() for job in jobs):
            scene.advance(1 / 60)
    assert [job.result() for job in jobs] == [None, None]
    play(scene, 2)
    heights = [node.position.y for node in scene.nodes if isinstance(node.shape, Sphere)]
    assert heights == [pytest.approx(0.2, abs=0.01)] * 10


def test_rendered_frames_are_the_same_however_their_range_is_split(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dice.py").write_text(
        "import numpy as np\nfrom engine import *\ndef build(scene):\n    scene.add(Plane(20))\n"
        "    places = np.random.uniform((-1, 1, -1), (1, 4, 1), (20, 3))\n"
        "    scene.add_many(Box(0.6), Matte('red'), positions=places, mass=1)"
    )
    for name, frames in [("whole", "0:4"), ("split", "3:4"), ("split", "0:3")]:
        options = ["--size", "24x16", "--spp", "2", "--validate", "--fps", "3", "--frames", frames]
        assert main(["render", "dice.py", *options, "-o", name + "{frame}.npy"]) == 0
    whole, split = ([np.load(f"{name}{frame}.npy") for frame in range(4)] for name in ("whole", "split"))
    assert np.array_equal(whole, split) and not np.array_equal(whole[2], whole[3])
