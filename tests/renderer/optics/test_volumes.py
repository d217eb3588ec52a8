"""Volumes against Beer's law, furnaces and quadrature. test_against_mitsuba.py has `volpath`."""

import copy

import numpy as np
import pytest
from studio import assert_mean, look, look_down, pixel_centres, scene_under

from engine import Box, DirectionalLight, Fog, Glass, Matte, Plane, Volume
from engine.content.colormaps import map_values
from engine.core.errors import RaywalkError

SIZE = (8, 8)


def even(density):
    return np.full((1, 1, 1), density)


def lumpy(peak, shape=(9, 40, 21), seed=0):
    """With bricks that are empty, and sides that fill no whole brick or texel."""
    density = peak * np.random.default_rng(seed).random(shape) ** 3
    density[:, shape[1] // 8 : shape[1] * 7 // 8, shape[2] // 2 :] = 0
    return density


def along_z(*volumes, sky=1, width=1e-3):
    scene = look(scene_under(sky), (0, 0, 5), height=width)
    for volume in volumes:
        scene.add(volume)
    return scene


def both_ways(renderer, scene, spp=256):
    """The unbiased film, and the denoised picture."""
    return renderer.render(scene, SIZE, spp), renderer.render(scene, SIZE, 64, denoise=True)


@pytest.mark.parametrize("depth", [0.1, 1, 3])
def test_beers_law(renderer, depth):
    picture = renderer.render(along_z(Volume(even(depth / 2), size=2, color="black")), SIZE, 256)
    assert_mean(picture, np.exp(-depth))


@pytest.mark.parametrize("seed", range(6))
def test_beers_law_along_any_ray_through_any_grid(renderer, seed):
    """Against a fine sum over numpy's own interpolation."""
    random = np.random.default_rng(seed)
    density, size = lumpy(6, random.integers(1, 60, 3), seed), random.uniform(1, 2, 3)
    scene = along_z(width=1e-5)
    placing = {"rotation": random.uniform(0, 360, 3), "scale": random.uniform(0.5, 1.5, 3)}
    node = scene.add(Volume(density, size, color=0), position=random.uniform(-0.2, 0.2, 3), **placing)
    z = np.linspace(-3, 3, 6001)
    places = np.linalg.solve(node.world_matrix, [0 * z, 0 * z, z, 0 * z + 1])[:3].T / size + 0.5
    places = places[((places > 0) & (places < 1)).all(axis=1)]
    weights = [
        np.array([np.interp(along * side - 0.5, range(side), one) for one in np.eye(side)])
        for along, side in zip(places.T, density.shape, strict=True)
    ]
    expected = np.exp(-1e-3 * np.einsum("xyz,xn,yn,zn->", density, *weights, optimize=True))
    film, denoised = both_ways(renderer, scene, 1024)
    assert_mean(film, expected, bias=0.005, noise=0.02)
    assert denoised.mean() == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(("peak", "g"), [(4, 0.8), (60, -0.5), (600, 0)])
def test_a_white_volume_vanishes_in_a_furnace(renderer, peak, g):
    """At the densest, some paths scatter thousands of times."""
    film, denoised = both_ways(renderer, along_z(Volume(lumpy(peak), anisotropy=g), width=1.2), 64)
    assert_mean(film, 1, bias=0.01)
    assert denoised.mean() == pytest.approx(1, abs=0.025)


def test_a_cloud_that_is_a_speck_in_the_picture_keeps_its_light(renderer):
    scene = look_down(scene_under(1), 16, above=5)
    scene.add(Plane(99), Matte())
    scene.add(Volume(even(60)), position=(0.5, 2, 0.5))
    assert renderer.render(scene, (16, 16), 1024)[8, 8].mean() == pytest.approx(1, abs=0.03)


def test_a_thick_cloud_keeps_its_light_in_thin_fog(renderer):
    scene = along_z(Volume(even(50), size=2), width=0.7)
    scene.fog = Fog(0.02, top=2)
    scene.add(Plane(1e4), Matte(1), position=(0, -2, 0))
    assert_mean(renderer.render(scene, (16, 16), 64), 1, bias=0.02)


def test_volumes_and_fog_that_overlap_add_their_densities(renderer):
    scene = along_z(Volume(even(0.5), color=0, emission=(2, 0, 0)), Volume(even(0.3), color=0))
    scene.fog = Fog(0.1, color=0, top=1)
    scene.camera.position.z = 0.5
    scene.camera.far = 3
    clear = np.exp(-0.9)
    expected = clear * np.exp(-0.2) + np.array([2 * 0.5 / 0.9 * (1 - clear), 0, 0])
    film, denoised = both_ways(renderer, scene, 1024)
    assert_mean(film, expected)
    np.testing.assert_allclose(denoised.mean(axis=(0, 1)), expected, rtol=0.02)


def test_glow_and_albedo_balance_in_a_furnace(renderer):
    """What glows as much as it absorbs is in equilibrium with the sky."""
    colors = np.random.default_rng(0).uniform(0.7, 1, (4, 3, 9, 3))
    scene = along_z(Volume(lumpy(60), color=colors, emission=1 - colors), width=1)
    film, denoised = both_ways(renderer, scene)
    assert_mean(film, 1, bias=0.005)
    assert denoised.mean() == pytest.approx(1, abs=0.02)


def test_a_volume_within_tinted_glass(renderer):
    scene = along_z(Volume(np.full((1, 1, 1), 2), color=0, emission=3))
    scene.add(Box(2), Glass(ior=1, absorption_color=np.exp(-0.5)))
    expected = np.exp(-3) + 3 * np.exp(-0.25) * 2 / 2.5 * (1 - np.exp(-2.5))
    assert_mean(renderer.render(scene, SIZE, 256), expected)


def test_a_shadow_obeys_beers_law(renderer):
    scene, heights = look_down(scene_under(), 1e-3), np.random.default_rng(0).uniform(0, 3, (1, 30, 1))
    scene.add(Plane(size=0.01), Matte("white"))
    scene.add(DirectionalLight(intensity=np.pi, direction=(0, -1, 0)))
    scene.add(Volume(heights, color=0), position=(0, 2, 0))
    assert_mean(renderer.render(scene, SIZE, 1024), np.exp(-heights.mean()))


def test_colour_maps_colour_the_albedo_and_the_glow(renderer):
    values = np.linspace(-3, 5, 8)[:, None, None]
    volume = Volume(even(1e4), color=0, emission=values, emission_cmap="turbo", strength=2)
    scene = along_z(volume, sky=0, width=1)
    glow = renderer.render(scene, SIZE, 64)[:, 1:-1].mean(axis=0)
    spread = np.linspace(-0.5, 0.5, 101) * 8 / 7 + values[1:-1, 0]
    np.testing.assert_allclose(glow, 2 * map_values(spread, "turbo", (-3, 5)).mean(axis=1), atol=0.02)
    volume.color, volume.values, volume.clim = 0.5, values, (-5, 9)
    albedo = renderer.render(scene, SIZE, 64, outputs=["albedo"])["albedo"][:, 1:-1].mean(axis=0)
    np.testing.assert_allclose(albedo, map_values(spread, clim=(-5, 9)).mean(axis=1) / 2, atol=0.01)


def test_outputs_and_rays_meet_a_volume_where_half_of_the_light_is_stopped(renderer):
    scene = along_z(width=4)
    wall = scene.add(Plane(9), Matte(), position=(0, 0, -2), rotation=(90, 0, 0))
    pair = scene.add_many(Volume(even(2), 1), positions=[(-1.5, 0.5, 0), (0.5, 0.5, 0)])
    scene.add(Volume(even(0.5), 1), position=(0.5, -1.5, 0))
    out = renderer.render(scene, SIZE, 1, outputs=["depth", "id", "index", "normal"])
    x, y = pixel_centres(SIZE, 4)
    is_met = (abs(y - 0.5) < 0.5) & ((abs(x + 1.5) < 0.5) | (abs(x - 0.5) < 0.5))
    np.testing.assert_array_equal(out["id"], np.where(is_met, pair.id, wall.id))
    np.testing.assert_array_equal(out["index"][is_met], x[is_met] > 0)
    np.testing.assert_allclose(out["depth"], np.where(is_met, 4.5 + np.log(2) / 2, 7), rtol=1e-4)
    hits = scene.raycast(np.dstack([x, y, 0 * x + 5]), (0, 0, -1))
    np.testing.assert_allclose(hits.distances, out["depth"], rtol=1e-4)
    np.testing.assert_allclose(hits.normals, out["normal"], atol=1e-3)
    wall.remove()
    alpha = renderer.render(scene, SIZE, 256, outputs=["alpha"])["alpha"]
    assert alpha[is_met].mean() == pytest.approx(1 - np.exp(-2), abs=0.01)


def test_the_raster_view_blends_by_beers_law(renderer):
    scene = along_z(Volume(even(1), color=0, emission=(1, 0, 0)), sky=(0, 0, 1))
    picture = renderer.render(scene, SIZE, raster="lit")
    np.testing.assert_allclose(picture.mean(axis=(0, 1)), (1 - np.exp(-1), 0, np.exp(-1)), atol=1e-3)


def test_any_edit_gives_the_picture_of_a_new_scene(renderer):
    random, scene = np.random.default_rng(0), along_z(width=2)
    nodes = [scene.add(Volume(lumpy(9))) for _ in range(2)]
    twins = []
    for step in range(12):
        node = nodes[step % 2]
        edits = [
            (node.shape, "density", lumpy(9, random.integers(1, 30, 3), step)),
            (node.shape, "emission", random.random((2, 3, 4))),
            (node, "position", random.uniform(-0.5, 0.5, 3)),
            (node.shape, "cmap", ["red", "blue"]),
            (node.shape, "clim", (0, 1 + step)),
            (nodes[0], "visible", step > 6),
            (node.shape, "density", nodes[0].shape.density),
        ]
        setattr(*edits[step % len(edits)])
        twins.append((copy.deepcopy(scene), renderer.render(scene, SIZE, 2)))
    for twin, picture in twins:
        np.testing.assert_array_equal(renderer.render(twin, SIZE, 2), picture)


@pytest.mark.parametrize("peak", [0, 1e-30, 1e6, 1e30])
def test_an_extreme_density_gives_a_sound_picture(renderer, peak):
    density = np.zeros((20, 20, 20))
    density[1::8, 1::8, 1::8] = peak
    scene = along_z(Volume(density, color=0.5), Volume(density, size=0), width=1)
    for picture in both_ways(renderer, scene, 16):
        assert np.isfinite(picture).all() and picture.min() >= 0
        assert picture.mean() == pytest.approx(1 if peak < 1 else 0.94, abs=0.05)


def test_too_many_volumes_are_refused(renderer):
    scene = along_z()
    scene.add_many(Volume(even(1)), positions=np.zeros((257, 3)))
    with pytest.raises(RaywalkError, match="at most 256 volumes"):
        renderer.render(scene, SIZE, 1)
