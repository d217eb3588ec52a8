"""Scenes in which energy conservation alone gives the picture."""

import numpy as np
import pytest
from instancing import keep_instanced
from studio import assert_mean, geodesic, look, look_down, scene_under

from engine import Box, Fog, Glass, ImageSky, Material, Matte, Mesh, Metal, Plane, Sphere, Torus

WHITE = {
    "diffuse": Matte(),
    "mirror": Metal(roughness=0),
    "metal": Metal(roughness=0.4),
    "roughest metal": Metal(roughness=1),
    "smooth gloss": Material(roughness=0),
    "gloss": Material(roughness=0.5, ior=2),
    "anisotropy": Metal(roughness=0.4, anisotropy=0.9, anisotropy_rotation=30),
    "glass": Glass(),
    "rough glass": Glass(roughness=0.4),
    "roughest glass": Glass(roughness=1, ior=1.33),
    "anisotropic glass": Glass(roughness=0.3, anisotropy=0.7),
    "pane": Glass(thin=True),
    "rough pane": Glass(thin=True, roughness=0.7),
    "clear coat": Matte(clearcoat=1),
    "rough clear coat": Metal(roughness=0.6, clearcoat=1, clearcoat_roughness=0.5),
    "sheen": Matte(sheen_color="white", sheen_roughness=0.4),
    "everything": Material(metallic=0.3, transmission=0.5, anisotropy=0.4, clearcoat=0.6, sheen_color=0.3),
}


@pytest.mark.quick
@pytest.mark.parametrize("name", WHITE)
def test_a_white_ball_vanishes_in_a_furnace(renderer, name):
    scene = look(scene_under(ImageSky(np.ones((8, 16)))), (0, 1, 4), height=2)
    scene.add(Sphere(radius=1), WHITE[name])
    picture = renderer.render(scene, (16, 16), 128, bounces=128, roulette=False)
    assert_mean(picture, 1, bias=0.01)


@pytest.mark.parametrize("sky", [(1, 2, 3), np.tile([1.0, 2, 3], (4, 8, 1))], ids=["uniform", "sampled"])
def test_a_convex_matte_shape_shows_its_colour_times_the_sky(renderer, sky):
    scene = look(scene_under(sky), (2, 3, 4), fov=8)
    scene.add(Box(size=2), Matte((0.8, 0.5, 0.2)))
    assert_mean(renderer.render(scene, (8, 8), 128), (0.8, 1, 0.6))


@pytest.mark.parametrize("roulette", [False, True])
def test_white_shapes_that_light_each_other_vanish(renderer, roulette):
    scene = look(scene_under(1), (0, 3, 3), fov=25)
    scene.add(Plane(size=4), Matte(), position=(0, -0.3, 0))
    scene.add(Torus(radius=0.7, tube_radius=0.3, segments=10), Matte())
    scene.add(Sphere(radius=0.3), Metal(roughness=0.7))
    assert_mean(renderer.render(scene, (16, 16), 64, bounces=200, roulette=roulette), 1, bias=0.003)


@pytest.mark.parametrize("shape", [Sphere(radius=2), Box(size=(2, 3, 4))], ids=["sphere", "box"])
@pytest.mark.parametrize("roulette", [False, True])
@pytest.mark.parametrize("bounces", [0, 1, 2, 3, 4, 30])
def test_a_glowing_room_sums_a_geometric_series(renderer, shape, roulette, bounces):
    albedo = np.array([0.7, 0.5, 0.2])
    scene = look(scene_under(50), (0.3, -0.2, 0.5), (1, 1, -1), fov=100)
    scene.add(shape, Matte(albedo, emission=1, double_sided=True))
    picture = renderer.render(scene, (12, 12), 128, bounces=bounces, roulette=roulette)
    assert_mean(picture, (1 - albedo ** (bounces + 1)) / (1 - albedo))


@pytest.mark.parametrize("instanced", [False, True])
def test_a_deep_path_through_a_large_mesh_loses_nothing(renderer, instanced):
    """Old CPU drivers end loops early, which would let the sky in or cut the series short."""
    vertices, faces = geodesic(7)
    vertices *= np.random.default_rng(0).uniform(0.97, 1.03, (len(vertices), 1))
    scene = look(scene_under(1e6), (0.1, 0.2, 0.3), fov=90)
    scene.add(Mesh(vertices, faces), Matte(0.99, emission=1, double_sided=True))
    if instanced:
        keep_instanced(scene)
    picture = renderer.render(scene, (8, 8), 8, bounces=256, roulette=False)
    assert_mean(picture, (1 - 0.99**257) / 0.01)


@pytest.mark.parametrize("anisotropy", [-0.5, 0, 0.8])
def test_white_fog_vanishes_in_a_furnace(renderer, anisotropy):
    scene = look_down(scene_under(ImageSky(np.ones((4, 8)))), 1, above=0.5)
    scene.fog = Fog(0.8, top=1, anisotropy=anisotropy)
    scene.add(Plane(size=1e4), Matte())
    assert_mean(renderer.render(scene, (8, 8), 256, bounces=128), 1)


def test_a_light_inside_glass_shows_through_the_cone_that_escapes(renderer):
    """Radiance over the index squared is what a ray keeps."""
    scene = look_down(scene_under(), 0.01, above=2)
    scene.add(Plane(size=10), Glass(ior=1.5), position=(0, 1, 0))
    scene.add(Plane(size=10), Material("black", specular=0, emission=1))
    assert_mean(renderer.render(scene, (8, 8), 128), 0.96 / 1.5**2)
