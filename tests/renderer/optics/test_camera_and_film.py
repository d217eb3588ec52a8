"""Projection, clipping, the lens, the views, and the way from light to bytes."""

import numpy as np
import pytest
from studio import FACING_Z, look, pixel_centres, scene_under, srgb_decoded, unit

from engine import Box, Emissive, Glass, Matte, Metal, Plane, Scene, Sphere


def wall(scene, z, material, size=1e3, x=0):
    return scene.add(Plane(size=size), material, position=(x, 0, z), rotation=FACING_Z)


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (13, 1), (7, 5), (33, 17), (129, 11), (9, 131)])
def test_every_pixel_of_any_size_looks_the_right_way(renderer, size):
    """From its centre, a sphere's normal is the ray's direction."""
    fov = 2 * np.degrees(np.arctan(0.02 * size[1] / 2))
    scene = look(scene_under(), (0, 0, 0), (0, 0, -1), fov)
    scene.add(Sphere(radius=1), Matte())
    x, y = pixel_centres(size, 0.02 * size[1])
    seen = 2 * renderer.render(scene, size, 16, view="normals") - 1
    np.testing.assert_allclose(seen, unit(np.dstack([x, y, -np.ones_like(x)])), atol=1.5e-3)
    assert renderer.render(scene, size, 1, view="albedo", display=True).min() == 255


@pytest.mark.parametrize("height", [None, 2], ids=["perspective", "orthographic"])
def test_near_and_far_are_planes(renderer, height):
    scene = look(scene_under((0, 0, 1)), (0, 0, 0), (0, 0, -1), 100, height)
    wall(scene, -1, Emissive((1, 0, 0)))
    wall(scene, -2, Emissive((0, 1, 0)))
    for near, far, channel in [(0.99, 1.01, 0), (1.01, 2.01, 1), (1.01, 1.99, 2), (0, 0.99, 2), (2.01, 9, 2)]:
        scene.camera.near, scene.camera.far = near, far
        assert (renderer.render(scene, (9, 7), 4) == np.eye(3)[channel]).all(), (near, far)


def test_a_mirror_shows_what_the_camera_clips(renderer):
    scene = look(scene_under(), (0, 0, 0), (0, 0, -1))
    scene.camera.near, scene.camera.far = 0.9, 1.1
    wall(scene, -1, Metal(roughness=0))
    wall(scene, 5, Emissive(double_sided=True))
    np.testing.assert_allclose(renderer.render(scene, (4, 4), 4), 1, atol=1e-3)


@pytest.mark.parametrize("distance", [1, 1000])
def test_orthographic_size_does_not_depend_on_distance(renderer, distance):
    scene = look(scene_under(), (0, 0, 0), (0, 0, -1), height=4)
    wall(scene, -distance, Emissive(), size=2, x=1)
    expected = np.zeros((8, 12, 3))
    expected[2:6, 6:10] = 1
    np.testing.assert_allclose(renderer.render(scene, (12, 8), 4), expected, atol=1e-6)


@pytest.mark.parametrize("distance", [2, 4, 8])
def test_a_thin_lens_blurs_an_edge_by_its_circle_of_confusion(renderer, distance):
    scene = look(scene_under(), (0, 0, 0), (0, 0, -4), fov=2 * np.degrees(np.arctan(0.005)))
    scene.camera.aperture = 0.4
    wall(scene, -distance, Emissive(), size=20, x=10)
    x, _ = pixel_centres((32, 1), 0.04)
    covered = np.clip(x[0] / max(0.4 * abs(4 / distance - 1), 1e-9), -1, 1)
    expected = 0.5 + (np.arcsin(covered) + covered * np.sqrt(1 - covered**2)) / np.pi
    np.testing.assert_allclose(renderer.render(scene, (32, 1), 1024)[0, :, 0], expected, atol=0.015)


def test_the_data_views(renderer):
    scene = look(scene_under(5), (0, 0, 3), fov=30)
    scene.fog = 2
    wall(scene, 0, Matte((0.2, 0.4, 0.8)), x=500)
    x, y = pixel_centres((16, 16), 2 * np.tan(np.radians(15)))
    depth = 3 * np.sqrt(1 + x * x + y * y)[..., None]
    for view, value in (
        ("normals", (0.5, 0.5, 1)),
        ("albedo", (0.2, 0.4, 0.8)),
        ("depth", depth * (1, 1, 1)),
    ):
        picture = renderer.render(scene, (16, 16), 16, view=view)
        np.testing.assert_allclose(picture, (x > 0)[..., None] * value, rtol=1e-3, atol=1e-5)


def shown(renderer, radiance, **look):
    scene = scene_under(radiance)
    for name, value in look.items():
        setattr(scene, name, value)
    return renderer.render(scene, (8, 8), 1, display=True).mean(axis=(0, 1))


@pytest.mark.parametrize("levels", [(0, 1, 2), (10, 11, 60), (128, 200, 255)])
def test_without_the_tone_map_bytes_are_exact_srgb(renderer, levels):
    assert tuple(shown(renderer, srgb_decoded(levels), tone_map=False)) == levels


def test_exposure_is_in_stops_and_leaves_the_linear_picture_alone(renderer):
    for stops in (-3, 2):
        assert (shown(renderer, 0.3 / 2.0**stops, exposure=stops) == shown(renderer, 0.3)).all()
    scene = scene_under(7)
    scene.exposure = -4
    assert (renderer.render(scene, (2, 2), 1) == 7).all()


def test_the_tone_map_keeps_black_and_middle_gray_and_rolls_off_to_white(renderer):
    ramp = [shown(renderer, radiance)[0] for radiance in (0, 0.02, 0.18, 1, 2, 4, 1e4, 1e20)]
    assert ramp[0] == 0
    assert srgb_decoded(ramp[2]) == pytest.approx(0.18, rel=0.02)
    assert (np.diff(ramp[:-1]) > 0).all()
    assert ramp[-2] == ramp[-1] == 255


def test_metering_shows_any_level_of_light_alike(renderer):
    dim, bright = (shown(renderer, radiance, exposure=None) for radiance in (1e-4, 1e5))
    np.testing.assert_allclose(dim, bright, atol=1)
    assert 90 < dim[0] < 170


def balls():
    scene = look(Scene(), (0, 1, 4))
    scene.add(Box(size=(9, 1, 9)), Matte("gray"), position=(0, -1, 0))
    scene.add(Sphere(), Glass(roughness=0.2), position=(0.6, 0, 0))
    scene.add(Sphere(), Emissive(), position=(-0.6, 0, 0))
    return scene


def test_one_seed_gives_one_picture(renderer):
    first, other, again = (renderer.render(balls(), (24, 16), 8, seed=seed) for seed in (5, 6, 5))
    np.testing.assert_array_equal(first, again)
    assert (first != other).mean() > 0.9


def test_samples_are_stratified(renderer):
    """Random samples would leave an error of 0.031 in a pixel that an edge halves."""
    scene = look(scene_under(), (0, 0, 1), height=1)
    wall(scene, 0, Emissive(), x=500)
    column = renderer.render(scene, (1, 64), 256)
    assert np.abs(column - 0.5).max() < 0.005
