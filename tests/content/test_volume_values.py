"""What a Volume takes, and how a scene holds one."""

import copy
import pickle

import numpy as np
import pytest

from engine import Box, Scene, Volume
from engine.scene.summary import summarize

ONES = np.ones((2, 3, 4))


def spoiled(value):
    density = ONES.copy()
    density[1, 2, 0] = value
    return density


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"density": spoiled(-0.5)}, r"Volume.density: expected numbers from 0 .* got -0.5 at \[1, 2, 0\]"),
        ({"density": spoiled(np.nan)}, r"finite numbers, got nan at \[1, 2, 0\]; np.nan_to_num"),
        ({"density": spoiled(np.inf)}, "got inf"),
        ({"density": spoiled(1e300)}, r"got 1e\+300"),
        ({"density": np.zeros((4, 0, 4))}, "the array is empty"),
        ({"density": []}, r"shape \(x, y, z\), got \(0,\)"),
        ({"density": ONES * 1j}, "real numbers"),
        ({"density": np.broadcast_to(1.0, (1024,) * 3)}, "over the limit"),
        ({"color": ONES}, "go in `values`"),
        ({"color": np.full((1, 1, 1, 3), 200.0)}, "from 0 to 1"),
        ({"color": np.ones((1, 1, 1, 2))}, r"\(x, y, z, 3\)"),
        ({"values": spoiled(np.nan)}, "Volume.values: expected finite"),
        ({"emission": -np.ones((1, 1, 1, 3))}, "Volume.emission: expected numbers from 0"),
        ({"emission_cmap": "infermo"}, "inferno"),
        ({"anisotropy": 1}, "from -0.99 to 0.99"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        Volume(**{"density": ONES} | settings)


def test_a_refused_array_leaves_the_old_one():
    volume = Volume(ONES)
    with pytest.raises(ValueError, match="nan"):
        volume.density = spoiled(np.nan)
    np.testing.assert_array_equal(volume.density, ONES)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))])
def test_only_a_colour_map_that_was_asked_for_colours_the_density(duplicate):
    assert duplicate(Volume(spoiled(3))).value_range is None
    assert duplicate(Volume(spoiled(3), cmap="viridis")).value_range == (1, 3)
    assert duplicate(Volume(ONES, values=spoiled(-7))).value_range == (-7, 1)


def test_a_volume_has_bounds_and_takes_clicks_but_is_not_solid():
    scene, clicks = Scene(), []
    x = np.linspace(-1, 1, 64)
    radii = np.sqrt(x[:, None, None] ** 2 + x[:, None] ** 2 + x**2)
    ball = scene.add(Volume(500 * (0.5 - radii).clip(0), 2), position=(1e6, 0, 0))
    wall = scene.add(Box((4, 4, 1)), position=(1e6, 0, -3))
    ball.on_click(clicks.append)
    np.testing.assert_allclose(ball.bounds - (1e6, 0, 0), [(-1, -1, -1), (1, 1, 1)])
    assert summarize(scene)["bounds"][1][2] == 1
    ray = ((1e6, 0, 5), (0, 0, -1))
    scene.click(scene.raycast(*ray))
    assert clicks[0].distance == pytest.approx(4.5 + np.sqrt(np.log(2) / 250), abs=0.03)
    np.testing.assert_allclose(clicks[0].normal, (0, 0, 1), atol=1e-3)
    assert scene.raycast(*ray, max_distance=4) is None
    assert scene.raycast((1e6 + 0.7, 0, 5), ray[1]).node is wall
    for options in ({"solid_only": True}, {"ignore": ball}, {"only": wall}):
        assert scene.raycast(*ray, **options).node is wall
    ball.visible = False
    assert scene.raycast(*ray).node is wall


def test_a_volume_rides_on_a_body_and_is_none_itself():
    scene = Scene()
    scene.add(Box((9, 1, 9)), position=(0, -0.5, 0))
    torch = scene.add(Box(0.2), position=(0, 0.5, 0), mass=1)
    flame = scene.add(Volume(ONES, 2), parent=torch)
    for _ in range(60):
        scene.advance(1 / 30)
    assert flame.world_position.y == pytest.approx(0.1, abs=0.01)
    with pytest.raises(ValueError, match="a Volume is not solid"):
        scene.add(Volume(ONES), mass=1)
