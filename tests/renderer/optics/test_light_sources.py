"""The irradiance of each kind of light against its closed form."""

import numpy as np
import pytest
from instancing import keep_instanced
from studio import (
    FACING_DOWN,
    assert_mean,
    geodesic,
    irradiance,
    look,
    look_down,
    pixel_centres,
    polygon_irradiance,
    scene_under,
    unit,
)

from engine import (
    Box,
    DirectionalLight,
    Emissive,
    Fog,
    Glass,
    Matte,
    Mesh,
    Metal,
    Plane,
    PointLight,
    Sphere,
    SpotLight,
    Texture,
)

COLOR = np.array([1, 0.5, 0.25])
TRIANGLE = np.array([(-0.5, 1, -0.4), (1.2, 1.5, 0), (0, 0.8, 0.9)])  # its front faces down


def point_irradiance(position):
    return np.asarray(position)[..., 1] / np.linalg.norm(position, axis=-1) ** 3


def rectangle(left, right, back, front, y):
    return polygon_irradiance([(left, y, back), (right, y, back), (right, y, front), (left, y, front)])


@pytest.mark.parametrize("angle", [0, 0.5, 40])
def test_a_directional_light_follows_the_cosine(renderer, angle):
    scene = scene_under()
    scene.add(DirectionalLight(COLOR, 3, (3, -4, 0), angle))
    assert_mean(irradiance(renderer, scene), COLOR * 3 * 0.8)


def test_several_directional_lights_add_up_and_turn_with_their_nodes(renderer):
    scene = scene_under()
    scene.add(DirectionalLight((1, 0, 0), 5), rotation=(-30, 0, 0))
    scene.add(DirectionalLight((0, 1, 0), 0.5, angle=10), rotation=(-90, 0, 0))
    scene.add(DirectionalLight((0, 0, 1), 2, (0, -1, 1)))
    scene.add(DirectionalLight("white", 9, (0, 1, 0)))
    assert_mean(irradiance(renderer, scene), (2.5, 0.5, 2**0.5))


@pytest.mark.parametrize("radius", [0, 0.001, 1.5])
def test_a_point_light_follows_the_inverse_square_whatever_its_radius(renderer, radius):
    scene = scene_under()
    scene.add(PointLight(COLOR, 7, radius), position=(1, 2, -1))
    assert_mean(irradiance(renderer, scene), COLOR * 7 * point_irradiance((1, 2, -1)))


def test_a_light_with_a_radius_casts_a_penumbra(renderer):
    scene = scene_under()
    scene.add(PointLight("white", 16, radius=0.5), position=(0, 4, 0))
    scene.add(Plane(size=4), Matte("black"), position=(2, 2, 0))
    assert_mean(irradiance(renderer, scene), 0.5)
    assert not irradiance(renderer, scene, (0.55, 0)).any()
    assert_mean(irradiance(renderer, scene, (-0.55, 0)), 16 * point_irradiance((0.55, 4, 0)))


def test_a_spot_light_has_the_cone_of_gltf(renderer):
    scene = look_down(scene_under(), 4)
    scene.add(Plane(size=10), Matte())
    scene.add(SpotLight("white", 4, angle=40, softness=0.5), position=(0, 2, 0), rotation=(-90, 0, 0))
    picture = np.pi * renderer.render(scene, (48, 48), 16, bounces=1)[..., 0]
    cosine = 2 / np.hypot(2, np.hypot(*pixel_centres((48, 48), 4)))
    outer, inner = np.cos(np.radians([40, 20]))
    np.testing.assert_allclose(
        picture, np.clip((cosine - outer) / (inner - outer), 0, 1) ** 2 * cosine**3, atol=0.03
    )
    assert not picture[cosine < np.cos(np.radians(42))].any()


@pytest.mark.parametrize("instanced", [False, True])
@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (2, 0.5, -1), (-1, 1, -3)])
def test_a_triangle_lights_its_front_also_when_mirrored(renderer, scale, instanced):
    scene = scene_under()
    scene.add(Mesh(TRIANGLE), Emissive(COLOR, 2), scale=scale)
    if instanced:
        keep_instanced(scene)
    assert_mean(irradiance(renderer, scene), COLOR * 2 * polygon_irradiance(TRIANGLE * scale))


def test_only_a_double_sided_light_shines_backward(renderer):
    scene, material = scene_under(), Emissive(COLOR)
    scene.add(Mesh(TRIANGLE[::-1]), material)
    assert not irradiance(renderer, scene).any()
    material.double_sided = True
    assert_mean(irradiance(renderer, scene), COLOR * polygon_irradiance(TRIANGLE))


@pytest.mark.parametrize(
    ("radius", "position"), [(0.5, (1, 2, 0)), (0.99, (0, 1, 0)), (1e-3, (0, 3, 4)), (7e3, (0, 9e5, 1e6))]
)
def test_a_glowing_sphere_is_a_point_light_from_outside(renderer, radius, position):
    scene = scene_under()
    scene.add(Sphere(radius=radius), Emissive(COLOR), position=position)
    assert_mean(irradiance(renderer, scene), COLOR * np.pi * radius**2 * point_irradiance(position))


@pytest.mark.parametrize(("across", "up"), [(1.5, 0.2), (0.3, 1.4), (1, -0.5)])
def test_a_glowing_spheroid_fills_its_tangent_cone(renderer, across, up):
    scene = scene_under()
    scene.add(Sphere(radius=1), Emissive(COLOR), position=(0, 2, 0), scale=(across, up, across))
    assert_mean(irradiance(renderer, scene), COLOR * np.pi * across**2 / (across**2 + 4 - up**2))


def test_a_glowing_mesh_is_the_sum_of_the_faces_that_show(renderer):
    vertices, faces = geodesic(3)
    corners = (vertices + np.array([1, 2, 0]))[faces]
    shows = (np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) * corners[:, 0]).sum(
        1
    ) < 0
    scene = scene_under()
    scene.add(Mesh(vertices, faces), Emissive(COLOR), position=(1, 2, 0))
    assert_mean(irradiance(renderer, scene), COLOR * sum(map(polygon_irradiance, corners[shows])))


def test_a_textured_light_shines_texel_by_texel(renderer):
    pixels = np.zeros((64, 64, 3))
    pixels[:, :32, 0], pixels[:, 32:48, 1], pixels[:, 48:, 2] = 4, 4, 4
    scene, material = scene_under(), Emissive(texture=Texture(pixels, filter="nearest"))
    scene.add(Plane(size=2), material, position=(0.5, 1, 0), rotation=FACING_DOWN)
    expected = [4 * rectangle(left, right, -1, 1, 1) for left, right in ((-0.5, 0.5), (0.5, 1), (1, 1.5))]
    assert_mean(irradiance(renderer, scene), expected)


def test_a_half_transparent_light_gives_half(renderer):
    scene = scene_under()
    scene.add(Mesh(TRIANGLE), Emissive(COLOR, alpha=0.5))
    assert_mean(irradiance(renderer, scene), COLOR * 0.5 * polygon_irradiance(TRIANGLE))


@pytest.mark.parametrize("seed", range(3))
def test_thousands_of_lights_of_all_kinds_add_up(renderer, seed):
    """Each colour channel is one kind: points, spots, and triangles too small to shade."""
    random, scene = np.random.default_rng(seed), scene_under()
    points, spots, centres = random.uniform((-6, -1, -6), (6, 5, 6), (3, 1000, 3))
    powers = random.uniform(0, 1, 1000) ** 4
    scene.add_many(PointLight(), positions=points, colors=powers[:, None] * (1, 0, 0))
    red = powers @ point_irradiance(points).clip(0)

    aims = unit(random.normal(size=(100, 3)))
    for position, aim in zip(spots, aims, strict=False):
        scene.add(SpotLight((0, 1, 0), 10, direction=aim, angle=60, softness=0), position=position)
    green = 10 * ((aims * unit(-spots[:100])).sum(axis=1) > 0.5) @ point_irradiance(spots[:100]).clip(0)

    corners = centres[centres[:, 1] > 0.1, None][:500] + random.uniform(-0.01, 0.01, (500, 3, 3))
    shows = (np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) * corners[:, 0]).sum(
        1
    ) < 0
    scene.add(Mesh(corners.reshape(-1, 3)), Emissive((0, 0, 1), 2e4))
    blue = 2e4 * sum(map(polygon_irradiance, corners[shows]))
    assert_mean(irradiance(renderer, scene, spp=1024), (red, green, blue))


def test_sky_sun_and_lamps_share_the_samples_without_loss(renderer):
    scene = scene_under(np.tile([0.5, 0, 0], (4, 8, 1)))
    scene.add(DirectionalLight((0, 1, 0), 2, (0, -1, 0), angle=5))
    scene.add(PointLight((0, 0, 1), 4), position=(0, 2, 0))
    assert_mean(irradiance(renderer, scene), (np.pi / 2, 2, 1))


def test_a_mirror_shows_a_sun_of_the_right_size_and_power(renderer):
    scene = look(scene_under(), (0, 1, 1), fov=8)
    scene.add(Plane(size=10), Metal(roughness=0))
    scene.add(DirectionalLight("white", 3, (0, -1, 1), angle=6))
    picture = renderer.render(scene, (32, 32), 16)[..., 0]
    pixel_angle = 2 * np.tan(np.radians(4)) / 32
    assert picture.sum() * pixel_angle**2 == pytest.approx(3, rel=0.01)
    assert picture[16, 16] == pytest.approx(3 / (np.pi * np.sin(np.radians(3)) ** 2), rel=1e-3)


@pytest.mark.parametrize("panes", [1, 3])
@pytest.mark.parametrize("angle", [0, 2])
def test_sunlight_passes_thin_panes_without_noise(renderer, panes, angle):
    scene = scene_under()
    scene.add(DirectionalLight("white", 2, (0, -1, 0), angle))
    for level in range(panes):
        scene.add(Plane(size=4), Glass(COLOR, thin=True), position=(0, 1 + level, 0))
    assert_mean(irradiance(renderer, scene, spp=4), 2 * (0.96 * COLOR) ** panes, noise=1e-3)


def test_a_lamp_behind_a_pane_is_not_counted_twice(renderer):
    scene = scene_under()
    scene.add(Mesh(TRIANGLE), Emissive())
    scene.add(Plane(size=9), Glass(COLOR, thin=True, ior=1), position=(0, 0.5, 0))
    assert_mean(irradiance(renderer, scene, bounces=4), COLOR * polygon_irradiance(TRIANGLE))


def test_a_pane_does_not_let_light_past_what_is_behind_it(renderer):
    scene = scene_under()
    scene.add(DirectionalLight("white", 2, (0, -1, 0)))
    scene.add(Plane(size=4), Glass(thin=True), position=(0, 1, 0))
    scene.add(Box(size=(4, 0.1, 4)), Matte("black"), position=(0, 2, 0))
    assert not irradiance(renderer, scene, spp=16).any()


def test_black_fog_dims_by_beers_law_below_its_top(renderer):
    scene = scene_under()
    scene.fog = Fog(0.3, "black", top=2)
    scene.add(DirectionalLight((1, 0, 0), 1, (3, -4, 0)))
    scene.add(PointLight((0, 1, 0), 1), position=(0, 1, 0))
    scene.add(PointLight((0, 0, 1), 25), position=(0, 5, 0))
    assert_mean(irradiance(renderer, scene), np.exp(-0.3 * np.array([2.5, 1, 2])) * (0.8, 1, 1))


@pytest.mark.parametrize("g", [0, 0.6])
def test_a_spot_light_has_a_beam_in_fog(renderer, g):
    scene = look(scene_under(), (0, 0, 3), height=1e-4)
    scene.fog = Fog(0.2, COLOR, top=100, anisotropy=g)
    scene.add(SpotLight("white", 50, direction=(0, -1, 0), angle=45, softness=0), position=(0, 2, 0))
    z = np.linspace(-2, 2, 4001)
    reach = np.hypot(2, z)
    phase = (1 - g * g) / (4 * np.pi * (1 + g * g - 2 * g * z / reach) ** 1.5)
    once = np.trapezoid(0.2 * np.exp(-0.2 * (3 - z + reach)) * phase * 50 / reach**2, z)
    assert_mean(renderer.render(scene, (8, 8), 256, bounces=1), COLOR * once)
    scene.camera.position.x = 2.1
    assert not renderer.render(scene, (8, 8), 16, bounces=1).any()
