"""Skies, and the colour of glass."""

import numpy as np
import pytest
from studio import assert_mean, fresnel, irradiance, look, look_down, scene_under, srgb_decoded, unit

from engine import Box, Glass, GradientSky, ImageSky, Matte, Plane, Sky, Sphere, UniformSky
from engine.assets.images import write_image
from engine.renderer.gpu_scene.daylight import daylight

COLOR = np.array([0.8, 0.5, 0.1])


def toward(renderer, sky, direction):
    return renderer.render(look(scene_under(sky), (0, 0, 0), direction, fov=0.01), (1, 1), 1)[0, 0]


def test_uniform_and_gradient_skies(renderer):
    np.testing.assert_allclose(toward(renderer, UniformSky(COLOR, 3), (1, 2, 3)), 3 * COLOR, rtol=1e-5)
    sky = GradientSky((1, 0, 0), (0, 0, 1), strength=2)
    np.testing.assert_allclose(toward(renderer, sky, (4, 3, 0)), (0.4, 0, 1.6), atol=1e-3)
    assert_mean(irradiance(renderer, scene_under(sky)), np.pi * np.array([1 / 3, 0, 5 / 3]))


@pytest.mark.parametrize("rotation", [0, 90, -135, 720])
def test_a_sky_picture_turns_about_y_and_scales(renderer, rotation):
    pixels = np.random.default_rng(0).uniform(0, 9, (4, 8, 3))
    for row, column in ((0, 0), (1, 4), (2, 6), (3, 7)):
        polar, turn = (row + 0.5) * np.pi / 4, (column - 3.5) * np.pi / 4 - np.radians(rotation)
        direction = (np.sin(polar) * np.sin(turn), np.cos(polar), -np.sin(polar) * np.cos(turn))
        seen = toward(renderer, ImageSky(pixels, 2.5, rotation), direction)
        np.testing.assert_allclose(seen, 2.5 * pixels[row, column], atol=0.02)


def test_a_turned_sky_lights_as_it_looks(renderer):
    pixels = np.random.default_rng(0).uniform(0, 1, (8, 16, 3)) ** 8

    def lit_by(sky):
        scene = look(scene_under(sky), (0, 0, 3), fov=0.01)
        scene.add(Sphere(), Matte())
        return renderer.render(scene, (8, 8), 512)

    expected = 3 * lit_by(np.roll(pixels, -4, axis=1)).mean(axis=(0, 1))
    assert_mean(lit_by(ImageSky(pixels, 3, 90)), expected, bias=0.01)


@pytest.mark.parametrize(("suffix", "value"), [(".exr", (8, 4, 2)), (".png", (200, 100, 50))])
def test_a_sky_file_is_linear_unless_it_holds_bytes(renderer, tmp_path, suffix, value):
    is_bytes = suffix == ".png"
    write_image(tmp_path / f"sky{suffix}", np.full((4, 8, 3), value, np.uint8 if is_bytes else np.float32))
    expected = srgb_decoded(value) if is_bytes else value
    np.testing.assert_allclose(toward(renderer, tmp_path / f"sky{suffix}", (1, 0, 0)), expected, rtol=0.01)


@pytest.mark.parametrize("azimuth", [0, 90, 200])
def test_the_sun_and_its_halo_stand_where_they_are_put(renderer, azimuth):
    def direction(elevation, azimuth):
        up, turn = np.radians([elevation, azimuth])
        return np.cos(up) * np.sin(turn), np.sin(up), -np.cos(up) * np.cos(turn)

    sky = Sky(sun_elevation=30, sun_azimuth=azimuth)
    sun, left, right, behind = (toward(renderer, sky, direction(30, azimuth + by)) for by in (0, -5, 5, 180))
    assert sun.min() > 1000 * left.max()
    np.testing.assert_allclose(left, right, rtol=0.01)
    assert (left > 1.5 * behind).all()


def test_daylight_is_near_white_at_exposure_zero_and_scales_with_strength(renderer):
    usual = irradiance(renderer, scene_under(Sky())).mean(axis=(0, 1))
    assert 0.8 < usual.min() / np.pi < usual.max() / np.pi < 1.1
    assert_mean(irradiance(renderer, scene_under(Sky(strength=3, sun_size=10))), 3 * usual, bias=0.005)


@pytest.mark.parametrize("haze", [0, 1, 20])
def test_daylight_fades_and_reddens_smoothly_as_the_sun_sets(haze):
    skies, suns = zip(*(daylight(Sky(elevation, haze=haze)) for elevation in range(-90, 91)), strict=True)
    assert all(np.isfinite(sky).all() and sky.min() > 0 for sky in skies)
    steps = np.diff(np.log([sky[: len(sky) // 4].mean() for sky in skies]))
    assert -0.02 < steps.min() <= steps.max() < 0.5
    colors = np.array([sun.color for sun in suns])
    assert not colors[:89].any()
    assert (np.diff(colors[90:, 2] / colors[90:, 0]) >= 0).all()


@pytest.mark.parametrize("shape", [Box(size=(9, 3, 9)), Sphere(radius=1.5)], ids=["slab", "ball"])
def test_glass_absorbs_by_distance(renderer, shape):
    """Light goes straight through, and back and forth between the two faces."""
    scene = look_down(scene_under(GradientSky(bottom=1, top=0)), 1e-3, above=5)
    scene.add(shape, Glass(absorption_color=COLOR, absorption_distance=2))
    once = COLOR**1.5
    assert_mean(renderer.render(scene, (8, 8), 256, bounces=16), 0.96**2 * once / (1 - (0.04 * once) ** 2))


def test_a_slanting_ray_is_absorbed_along_its_bent_path(renderer):
    scene = look(scene_under(), (4, 3, 0), height=1e-3)
    scene.add(Box(size=(99, 1, 99)), Glass(absorption_color=COLOR))
    scene.add(Plane(size=99), Matte("black", emission=1), position=(0, -1, 0))
    once, reflected = COLOR ** (1 / np.sqrt(1 - (0.8 / 1.5) ** 2)), fresnel(0.6, 1.5)
    expected = (1 - reflected) ** 2 * once / (1 - (reflected * once) ** 2)
    assert_mean(renderer.render(scene, (8, 8), 256, bounces=16), expected)


@pytest.mark.parametrize(("shape", "thin"), [(Box(), False), (Plane(), True)], ids=["solid", "pane"])
def test_glass_shows_its_colour_once(renderer, shape, thin):
    scene = look_down(scene_under(1), 0.5, above=5)
    scene.add(shape, Glass(COLOR, ior=1, thin=thin))
    assert_mean(renderer.render(scene, (8, 8), 16), COLOR)


def test_a_pane_reflects_by_fresnel_and_bends_nothing(renderer):
    scene = look(scene_under(GradientSky((1, 0, 0), (0, 0, 1))), (4, 1, 0), height=1e-3)
    scene.add(Plane(), Glass(thin=True))
    rise = unit(np.array([4, 1]))[1]
    upper = 0.5 + rise * (fresnel(rise, 1.5) - 0.5)
    assert_mean(renderer.render(scene, (8, 8), 256), (1 - upper, 0, upper))
