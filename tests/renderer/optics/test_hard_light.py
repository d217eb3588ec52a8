"""Light that a path from the camera rarely or never finds. Expected values come from optics."""

import numpy as np
import pytest
from studio import FACING_DOWN, assert_mean, fresnel, look, look_down, scene_under

from engine import (
    Box,
    DirectionalLight,
    Emissive,
    Fog,
    Glass,
    ImageSky,
    Matte,
    Mesh,
    Metal,
    Plane,
    PointLight,
    Sphere,
    SpotLight,
)

SIZE = (24, 24)
R = fresnel(1, 1.5)
THROUGH_SLAB = (1 - R) / (1 + R)  # straight down, with all inner reflections
DOWN, DARK = (0, -1, 0), 0.02  # so dark a floor gets next to nothing of its own light back


def lit_floor(renderer, scene, width=0.5, spp=48, **options):
    """The irradiance on the floor around the origin."""
    scene.add(Plane(20), Matte(DARK))
    return renderer.render(look_down(scene, width, above=0.1), SIZE, spp, **options) * np.pi / DARK


def under_slab(sky=None):
    scene = scene_under(sky)
    scene.add(Box((8, 0.01, 8)), Glass(), position=(0, 1, 0))
    return scene


def spot_of_sky():
    pixels = np.zeros((64, 128))
    pixels[:2] = 1 / (np.pi * np.sin(np.pi / 32) ** 2)
    return ImageSky(pixels)


# Each gives the origin an irradiance of 1.
LIGHTS = {
    "sun": lambda scene: scene.add(DirectionalLight(intensity=1, direction=DOWN, angle=0)),
    "wide sun": lambda scene: scene.add(DirectionalLight(intensity=1, direction=DOWN, angle=3)),
    "sky": lambda scene: setattr(scene, "sky", spot_of_sky()),
    "point": lambda scene: scene.add(PointLight(intensity=25), position=(0, 5, 0)),
    "spot": lambda scene: scene.add(SpotLight(intensity=25, direction=DOWN), position=(0, 5, 0)),
    "mesh": lambda scene: scene.add(
        Plane(0.05), Emissive("white", 1e4), position=(0, 5, 0), rotation=FACING_DOWN
    ),
    "ball": lambda scene: scene.add(Sphere(0.05), Emissive("white", 1e4 / np.pi), position=(0, 5, 0)),
}


@pytest.mark.parametrize("light", LIGHTS)
def test_every_light_shines_through_a_solid_pane(renderer, light):
    bare, glazed = scene_under(), under_slab()
    for scene in (bare, glazed):
        LIGHTS[light](scene)
    without = lit_floor(renderer, bare).mean()
    assert without == pytest.approx(1, rel=0.05)
    assert lit_floor(renderer, glazed).mean() == pytest.approx(without * THROUGH_SLAB, rel=0.04)


def test_a_mirror_lights_the_floor_as_the_lights_image_would(renderer):
    scene = scene_under()
    scene.add(PointLight(intensity=1), position=(0, 1, 0))
    scene.add(Plane(4), Metal("white", 0), position=(0, 1.5, 0), rotation=FACING_DOWN)
    assert lit_floor(renderer, scene, 0.4, 128, light="indirect").mean() == pytest.approx(1 / 2**2, rel=0.08)


def test_a_bulb_lets_all_of_its_light_out(renderer):
    scene = scene_under()
    scene.add(PointLight(intensity=4), position=(0, 2, 0))
    scene.add(Sphere(0.05), Glass(), position=(0, 2, 0))
    assert lit_floor(renderer, scene, spp=256).mean() == pytest.approx(1, rel=0.05)


def test_a_sunlit_floor_is_seen_through_water(renderer):
    """Light goes in and comes out, and radiance falls by the index squared on the way out."""
    scene = scene_under()
    LIGHTS["sun"](scene)
    scene.add(Plane(20), Matte(DARK))
    scene.add(Box((8, 0.5, 8)), Glass(ior=1.33), position=(0, 0.2, 0))
    picture = renderer.render(look_down(scene, 1, above=1), SIZE, 48)
    expected = DARK / np.pi * (1 - fresnel(1, 1.33)) ** 2 / 1.33**2
    assert picture.mean() == pytest.approx(expected, rel=0.025)


def test_light_through_glass_shows_in_fog(renderer):
    pictures = []
    for scene in (scene_under(), under_slab()):
        LIGHTS["sun"](scene)
        scene.fog = Fog(0.1, top=0.9)
        scene.add(Box((0.1, 2, 2)), Matte(0), position=(-2, 0, 0))
        pictures.append(
            renderer.render(look(scene, (2, 0.5, 0), (0, 0.5, 0), height=0.5), SIZE, 256, bounces=4)
        )
    assert pictures[1].mean() / pictures[0].mean() == pytest.approx(THROUGH_SLAB, rel=0.15)


@pytest.mark.parametrize("thickness", [0, 0.02])
def test_photons_do_not_leak_into_the_next_room(renderer, thickness):
    scene = look(scene_under(), (1.5, 0.3, 0.5), (0, -0.5, -0.5), fov=70)
    scene.add(Box((4, 2, 2)), Matte(0.7))
    wall = Box((3, thickness, 3)) if thickness else Plane(3)
    scene.add(wall, Matte(0.7), rotation=(0, 0, 90))
    scene.add(PointLight(intensity=100), position=(-1, 0, 0))
    scene.add(Sphere(0.1), Glass(), position=(-1, 0, 0))
    dark = renderer.render(scene, (48, 32), 8).mean()
    scene.camera.position.x = -1.5
    assert dark < 2e-4 * renderer.render(scene, (48, 32), 8).mean()


def test_a_count_leaves_out_exactly_the_longer_paths(renderer):
    """Two crossings and the floor are three bounces, and each inner reflection there and back is two more."""
    means = []
    for bounces in (2, 3):
        scene = under_slab()
        LIGHTS["sun"](scene)
        means.append(lit_floor(renderer, scene, bounces=bounces).mean())
    assert means == pytest.approx([0, (1 - R) ** 2], rel=0.015)


def test_one_seed_gives_one_picture_whatever_was_rendered_before(renderer):
    scene = look_down(under_slab(), 2, above=0.5)
    LIGHTS["mesh"](scene)
    scene.add(Plane(20), Matte(0.5))
    first, other = (renderer.render(scene, SIZE, 8, seed=seed) for seed in (1, 2))
    renderer.render(look_down(scene, 0.1, above=0.5), SIZE, 8)
    assert np.array_equal(renderer.render(look_down(scene, 2, above=0.5), SIZE, 8, seed=1), first)
    assert not np.array_equal(other, first)


@pytest.mark.parametrize("albedo", [0.5, 0.8, 0.95])
def test_with_no_count_a_closed_room_has_all_of_its_light(renderer, albedo):
    scene = look(scene_under(), (0.1, 0.2, 0.3), fov=90)
    scene.add(Box(2), Matte(albedo, emission=1, double_sided=True))
    assert renderer.render(scene, SIZE, 64).mean() == pytest.approx(1 / (1 - albedo), rel=0.02)


@pytest.mark.parametrize("panes", [3, 12])
def test_with_no_count_the_sky_is_seen_through_any_stack_of_panes(renderer, panes):
    scene = look_down(scene_under(1), 0.5, above=1)
    for number in range(panes):
        scene.add(Box((4, 0.01, 4)), Glass(), position=(0, -0.1 * number, 0))
    assert renderer.render(scene, SIZE, 16).mean() == pytest.approx(1, rel=0.02)


def test_with_no_count_thick_fog_vanishes_in_a_furnace(renderer):
    scene = look_down(scene_under(1), 1, above=0.5)
    scene.fog = Fog(3, top=1)
    scene.add(Plane(size=1e4), Matte())
    assert renderer.render(scene, SIZE, 32).mean() == pytest.approx(1, rel=0.02)


JUICE = np.array([0.9, 0.5, 0.2])


def juice(ior=1.0):
    return Glass(ior=ior, absorption_color=tuple(JUICE), absorption_distance=1)


def seen_against_a_lamp(renderer, scene, above=3):
    scene.add(Plane(20), Emissive("white", 1), position=(0, -3, 0))
    return renderer.render(look_down(scene, 0.1, above=above), (8, 8), 256)


@pytest.mark.parametrize("order", [1, -1])
def test_ice_takes_the_place_of_the_juice_around_it(renderer, order):
    scene = scene_under()
    for size, material in [(2, juice()), (0.5, Glass(ior=1))][::order]:
        scene.add(Box(size), material)
    assert_mean(seen_against_a_lamp(renderer, scene), JUICE**1.5)


def test_where_solids_overlap_light_is_reflected_by_the_ratio_of_their_indices(renderer):
    scene = scene_under()
    scene.add(Box((4, 2, 4)), Glass(ior=1.33), position=(0, 0.9, 0))
    scene.add(Box((3, 1, 3)), Glass(ior=2.4), position=(0, -0.5, 0))
    reflected = np.array([fresnel(1, eta) for eta in (1.33, 2.4 / 1.33, 2.4)])
    assert_mean(seen_against_a_lamp(renderer, scene), 1 / (1 + (reflected / (1 - reflected)).sum()))


def test_a_camera_under_water_sees_its_colour(renderer):
    scene = scene_under()
    scene.add(Box((30, 10, 30)), juice(1.33))
    assert_mean(seen_against_a_lamp(renderer, scene, above=-1), JUICE**2)


def test_white_light_stays_white_through_a_dispersive_ball(renderer):
    scene = look(scene_under(1), (0, 0, 4), fov=20)
    scene.add(Sphere(1), Glass(dispersion=3))
    assert_mean(renderer.render(scene, SIZE, 256), 1, bias=0.01)


def test_a_prism_throws_each_colour_where_snells_law_says(renderer):
    """A beam enters a wedge squarely from above, and is bent by its lower face alone."""
    ior, dispersion, wedge, drop = 1.6, 2, np.radians(25), 6
    corners = [(-0.1, 0.1), (0.1, 0.1), (0.1, 0.1 * np.tan(wedge)), (-0.1, -0.1 * np.tan(wedge))]
    sides = [
        face for a in range(4) for face in ((a, (a + 1) % 4, (a + 1) % 4 + 4), (a, (a + 1) % 4 + 4, a + 4))
    ]
    faces = np.array([*sides, (0, 2, 1), (0, 3, 2), (4, 5, 6), (4, 6, 7)])[:, ::-1]
    scene = scene_under()
    prism = Mesh([(x, y, z) for z in (-1, 1) for x, y in corners], faces)
    scene.add(prism, Glass(ior=ior, dispersion=dispersion), position=(0, drop, 0))
    LIGHTS["sun"](scene)
    scene.add(Plane(20), Matte(DARK))
    picture = renderer.render(look_down(scene, 2, at=(-1.9, 0), above=1), (48, 48), 16, light="indirect")
    profile, x = picture.sum(axis=0), -1.9 + (np.arange(48) - 23.5) / 24

    # KHR_materials_dispersion, at about the middle of each channel.
    indices = ior + (ior - 1) * dispersion / 20 * (523655 / np.array([605, 540, 462]) ** 2 - 1.5168)
    expected = -drop * np.tan(np.arcsin(indices * np.sin(wedge)) - wedge)
    assert x @ profile / profile.sum(axis=0) == pytest.approx(expected, abs=0.03)
