"""Light under surfaces and through thin ones."""

import numpy as np
import pytest
from studio import assert_mean, look, look_down, scene_under

from engine import Box, DirectionalLight, Matte, Plane, Volume
from engine.renderer.offline import OfflineRenderer

SIZE = (8, 8)


def wax(color="white", distance=0.01, share=1):
    return Matte(color, subsurface=share, subsurface_distance=distance)


def block(material, height=100, sky=1):
    scene = look_down(scene_under(sky), 0.1)
    scene.add(Box((100, height, 100)), material, position=(0, -height / 2, 0))
    return scene


@pytest.mark.parametrize("distance", [0.001, 0.1, (0.3, 0.1, 0.03), 100])
def test_white_wax_vanishes_in_a_furnace(renderer, distance):
    scene = look(scene_under(1), (0, 0, 3), fov=20)
    scene.add(Box(1), wax(distance=distance), rotation=(20, 30, 0))
    scene.add(Box(0.7), wax(distance=distance, share=0.5), position=(0.4, 0, 0.3))
    scene.add(Box(0.3), Matte(), position=(-0.1, 0, 0))
    assert_mean(renderer.render(scene, SIZE, 128), 1, bias=0.01, noise=0.02)


@pytest.mark.parametrize("distance", [0.01, (0.02, 0.01, 0.005)])
@pytest.mark.parametrize("color", [(0.9, 0.5, 0.1), (0.3, 0.7, 0.97)])
def test_a_thick_block_has_its_colour(renderer, color, distance):
    assert_mean(renderer.render(block(wax(color, distance)), SIZE, 512), color, bias=0.015)


def test_with_one_bounce_wax_is_matte(renderer):
    assert_mean(renderer.render(block(wax(0.6)), SIZE, 16, bounces=1), 0.6)


@pytest.mark.parametrize("depth", [0.5, 4])
def test_a_slab_passes_what_a_walk_in_numpy_does(renderer, depth):
    random = np.random.default_rng(0)
    z, rise = np.zeros(200_000), np.sqrt(random.random(200_000))
    for _ in range(400):
        is_inside = (z >= 0) & (z <= depth)
        z[is_inside] += rise[is_inside] * random.exponential(size=is_inside.sum())
        rise[is_inside] = random.uniform(-1, 1, is_inside.sum())
    scene = block(wax(distance=0.1 / depth), 0.1, sky=None)
    scene.add(DirectionalLight(intensity=np.pi, direction=(0, 1, 0)))
    assert_mean(renderer.render(scene, SIZE, 512), (z > depth).mean(), bias=0.01, noise=0.02)


def test_a_leaf_passes_and_reflects_its_two_colours(renderer):
    scene = look_down(scene_under(), 0.1)
    passed, reflected = np.array([0.2, 0.8, 0.1]), np.array([0.5, 0.3, 0.9])
    scene.add(Plane(), Matte(reflected, diffuse_transmission=0.3, diffuse_transmission_color=passed))
    sun = scene.add(DirectionalLight(intensity=np.pi, direction=(0.6, 0.8, 0)))
    assert_mean(renderer.render(scene, SIZE, 4), 0.3 * 0.8 * passed)
    sun.light.direction = (0.6, -0.8, 0)
    assert_mean(renderer.render(scene, SIZE, 4), 0.7 * 0.8 * reflected)


def test_persistent_threads_take_the_same_walks():
    scene = look(scene_under(0.2), (0, 0, 4))
    scene.add(Box(1), wax(0.8, (0.3, 0.2, 0.1)), position=(-0.6, 0, 0))
    scene.add(Volume(40 * np.random.default_rng(0).random((9, 9, 9)) ** 3), position=(0.6, 0, 0))
    scene.add(DirectionalLight(direction=(1, -2, -1)))
    with OfflineRenderer(tracing="compute") as renderer:
        if not renderer.context.device.has_ballots:
            pytest.skip("this device has no ballots")
        pictures = []
        for is_persistent in (False, True):
            renderer.context.profile = renderer.context.profile._replace(has_persistent_threads=is_persistent)
            pictures.append(renderer.render(scene, (24, 16), 2))
    # Rounding may turn a walk, whose numbers come from the bits of its ray.
    assert np.isclose(*pictures, rtol=2e-3, atol=1e-5).mean() > 0.9
