"""Volumes and wax in the moving picture."""

import numpy as np
import pytest
from rooms import frames, seen
from studio import look, scene_under

from engine import Box, Matte, Plane, Volume


@pytest.fixture
def scene():
    scene = look(scene_under(1), (0, 3, 4), (0, 0.5, 0), fov=30)
    scene.add(Plane(40), Matte(), name="floor")
    scene.add(Box(1), Matte(subsurface=1, subsurface_distance=0.2), position=(-0.9, 0.5, 0), name="wax")
    density = 20 * np.random.default_rng(0).random((9, 9, 9)) ** 3
    scene.add(Volume(density, 1.2, anisotropy=0.5), position=(0.8, 0.6, 0), name="cloud")
    return scene


def test_a_white_cloud_and_white_wax_vanish(live, scene):
    picture, nodes = np.mean(frames(live, scene, 24)[8:], axis=0), seen(scene).nodes
    means = {node.name: float(picture[nodes == node].mean()) for node in scene.nodes}
    assert means == pytest.approx(dict.fromkeys(means, 1), abs=0.04)


def test_a_new_array_shows_at_once_and_leaves_no_trace(live, scene):
    cloud = scene.find("cloud")
    cloud.shape.color, thick = 0, np.full((3, 3, 3), 50)
    cloud.shape.density = thick
    frames(live, scene, 8, lambda _: None)
    is_cloud = seen(scene).nodes == cloud
    for density, light in ((0 * thick, 1), (thick, 0)):
        cloud.shape.density = density
        assert np.median(frames(live, scene, 2, lambda _: None)[-1][is_cloud]) == pytest.approx(
            light, abs=0.1
        )
