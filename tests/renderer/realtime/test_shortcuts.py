"""Paths that are not sent, or that end in the radiance cache, leave the light as it is."""

import numpy as np
import pytest
from rooms import creep, error, frames, room, seen
from studio import look, scene_under

from benchmarks.rays import counting_rays
from engine import Box, Glass, Matte, Plane, PointLight


def test_far_fewer_rays_bring_the_same_light_and_a_count_keeps_its_meaning(live, renderer):
    scene = look(scene_under(None), (1, 0, 1.8), fov=60)
    scene.add(Box(4), Matte(0.8))
    scene.add(PointLight(intensity=10), position=(0, 0.5, 1))
    live.resize((160, 96))
    live.settings.bounces = 5
    with counting_rays() as first:
        frames(live, scene, 1, creep)
    frames(live, scene, 45, creep)
    with counting_rays() as last:
        (picture,) = frames(live, scene, 1, creep)
    assert last["bounce"] < 0.45 * first["bounce"]
    assert picture.mean() == pytest.approx(renderer.render(scene, (40, 24), 64, bounces=5).mean(), rel=0.015)


@pytest.mark.parametrize("turn", [0, 30], ids=["along an axis", "askew"])
def test_no_light_leaks_through_a_thin_wall(live, renderer, tier, turn):
    """Both rooms are in view, and share their floor and their back wall."""
    scene, grey = scene_under(400.0), Matte(0.7)
    rooms = scene.add(rotation=(0, turn, 0))
    for size, position in (
        ((6, 0.1, 6), (0, -1.5, 0)),
        ((3, 0.1, 6), (-1.5, 1.5, 0)),  # only the left room has a roof
        ((0.05, 3, 6), (0, 0, 0)),
        *(((0.1, 3, 6), (x, 0, 0)) for x in (-3, 3)),
        *(((6, 3, 0.1), (0, 0, z)) for z in (-3, 3)),
    ):
        scene.add(Box(size), grey, position=position, parent=rooms)
    scene.add(PointLight(intensity=1), position=(-1.5, 1, 0), parent=rooms)
    # The near plane cuts into the dividing wall, so that the camera sees past it on both sides.
    look(scene, rooms.world_matrix[:3, :3] @ (0, 0, 2.9), fov=70).camera.near = 0.3
    live.settings.bounces, scene.exposure = 4, 0
    picture = np.mean(frames(live, scene, 40, creep)[-10:], axis=0)
    exact = renderer.render(scene, picture.shape[1::-1], 64, bounces=4)
    assert exact[:, -24:].mean() > 500 * exact[:, :24].mean()
    assert picture[:, :24].mean() == pytest.approx(exact[:, :24].mean(), rel=0.05)


def test_a_far_stronger_lamp_in_the_next_room_does_not_darken_this_one(live):
    scene = look(scene_under(None), (-1.5, 0, 2.9), (-1.5, 0, 0), fov=60)
    scene.add(Box((6, 3, 6)), Matte(0.7))
    scene.add(Box((0.05, 3, 6)), Matte(0.7))
    scene.add(PointLight(intensity=1), position=(-1.5, 1, 0))
    live.settings.bounces = 4
    alone = frames(live, scene, 4, creep)[-1].mean()
    scene.add(PointLight(intensity=1000), position=(1.5, 1, 0))
    assert frames(live, scene, 60, creep)[-1].mean() == pytest.approx(alone, rel=0.05)


def test_one_moving_node_leaves_the_rest_of_the_picture_its_history(live, renderer):
    errors = []
    for speed in (0, 0.01):
        scene, _ = room()
        mover = scene.add(Box(0.05), Matte(), position=(0, -1, 0))  # under the floor

        def step(scene, mover=mover, speed=speed):
            creep(scene)
            mover.position.x += speed

        last = frames(live, scene, 50, step)[-10:]
        errors.append(error(np.array(last[1:]), np.array(last[:-1])))
    assert errors[1] < 1.1 * errors[0]


def test_a_thing_that_is_gone_leaves_no_outline(live, tier):
    scene, live.settings.bounces = look(scene_under(None), (0, 0, 2.9), fov=60), 2
    scene.add(Box(6), Matte(0.03))
    scene.add(PointLight(intensity=10), position=(0, 0, 2.9))
    wall = frames(live, scene, 1, creep)[-1]
    thing = scene.add(Box(1), Matte(0.9), rotation=(0, 0, 30))
    covered = frames(live, scene, 20, lambda _: None)[-1] > 3 * wall
    thing.position.z = 10
    assert (frames(live, scene, 6, lambda _: None)[-1] / wall)[covered].max() < 1.25


def test_the_soft_shadow_of_a_moving_thing_keeps_up(live, renderer):
    """Under an even sky it is a slight change, in light that is sampled only now and then."""
    scene, live.settings.bounces = look(scene_under(1.0), (0, 3, 3)), 2
    floor = scene.add(Plane(40), Matte(0.6))
    box = scene.add(Box(1), Matte(0.1), position=(-1, 0.7, 0))
    before = frames(live, scene, 40, creep)[-1]
    picture = frames(live, scene, 30, lambda _: setattr(box.position, "x", box.position.x + 0.05))[-1]
    exact = renderer.render(scene, picture.shape[1::-1], 128, bounces=2)
    left = (seen(scene).nodes == floor) & (before[..., 0] > 0.3) & (before[..., 0] < 0.85 * exact[..., 0])
    assert left.sum() > 50
    assert (exact - picture)[left].mean() < 0.25 * (exact - before)[left].mean()


def test_the_smooth_surfaces_past_the_second_reflect_too(live, renderer):
    """Of four panes over a black floor, the lower two give nearly half of the light."""
    scene = look(scene_under(1.0), (0, 3, 0.3), fov=10)
    scene.add(Plane(40), Matte(0))
    for height in (0.1, 0.2, 0.3, 0.4):
        scene.add(Plane(40), Glass(thin=True), position=(0, height, 0))
    live.settings.bounces = 12
    exact = renderer.render(scene, (16, 16), 256, bounces=12).mean()
    assert np.mean(frames(live, scene, 24, creep)[8:]) == pytest.approx(exact, rel=0.1)


def test_a_denoised_still_of_a_room_with_a_small_window_has_no_black_specks(renderer):
    scene = scene_under(300.0)
    for x, z, size in ((-1.1, 0, (1.8, 4)), (1.1, 0, (1.8, 4)), (0, -1.1, (0.4, 1.8)), (0, 1.1, (0.4, 1.8))):
        scene.add(Plane(size), Matte(0), position=(x, 2, z))
    scene.add(Box((40, 0.1, 40)), Matte(0.5), position=(0, -0.05, 0))
    for turn in range(4):
        scene.add(
            Plane(4),
            Matte(0),
            position=(0, 1, 2),
            rotation=(90, 0, 0),
            parent=scene.add(rotation=(0, 90 * turn, 0)),
        )
    look(scene, (0, 1.5, 0.1), fov=40)
    picture = renderer.render(scene, (96, 64), 8, denoise=True)[..., 0]
    assert picture.min() > 0.3 * picture.mean()
