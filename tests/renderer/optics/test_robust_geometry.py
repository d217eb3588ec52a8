"""No leaks, no self-shadowing, and no dependence on scale or place."""

import numpy as np
import pytest
from instancing import either_way
from studio import assert_mean, blocks, geodesic, look, look_down, scene_under, unit

from engine import (
    Box,
    Capsule,
    DirectionalLight,
    Emissive,
    Glass,
    Matte,
    Mesh,
    Metal,
    Plane,
    PointLight,
    Sphere,
    Torus,
)

CLOSED = {
    "box": Box(size=(2, 3, 4)),
    "mesh": Mesh(*geodesic(3)),
    "smooth mesh": Mesh(*geodesic(1), smooth=True),
    "capsule": Capsule(segments=12),
    "sphere": Sphere(radius=1),
}
PLACES = {
    "tiny": (1e-4, 0),
    "huge": (1e4, 0),
    "far": (1, (3e6, -1e6, 5e6)),
    "tiny and far": (1e-4, (300, 100, -500)),
}


@either_way
@pytest.mark.parametrize("name", CLOSED)
def test_no_light_enters_a_closed_shape(renderer, name, arrange):
    for seed in range(4):
        random = np.random.default_rng(seed)
        size = 10.0 ** random.uniform(-3, 3)
        centre = random.uniform(-20, 20, 3) * size
        scene = look(scene_under(1), centre, centre + random.normal(size=3), fov=120)
        scale = size * random.uniform(0.5, 2, 3) * random.choice([-1, 1], 3)
        rotation = random.uniform(0, 360, 3) * (seed > 0)
        scene.add(CLOSED[name], Matte(), position=centre, rotation=rotation, scale=scale)
        scene.add(DirectionalLight(direction=random.normal(size=3)))
        scene.add(PointLight(intensity=size**2), position=centre + 9 * size)
        assert not renderer.render(arrange(scene), (32, 32), 4, bounces=12, seed=seed).any(), seed


@either_way
def test_no_ray_slips_through_a_shared_corner_or_edge(renderer, arrange):
    vertices, faces = geodesic(2)
    scene = scene_under(1)
    node = scene.add(Mesh(vertices, faces), Matte(), rotation=(20, 50, 70))
    arrange(scene)
    for target in [*vertices[::6], *vertices[faces[::16, :2]].mean(axis=1)]:
        look(scene, (0.1, 0.2, 0.3), node.world_matrix[:3, :3] @ target, fov=1e-3)
        assert not renderer.render(scene, (16, 16), 16, bounces=2).any()


@either_way
@pytest.mark.parametrize("rotation", [(0, 0, 0), (20, 50, 70)])
def test_no_light_enters_the_corner_of_a_huge_room(renderer, rotation, arrange):
    scene = scene_under(1)
    room = scene.add(Box(size=1000), Matte(), rotation=rotation)
    axes = room.world_matrix[:3, :3].copy()
    room.position = axes @ (500, 500, 500)
    look(arrange(scene), axes @ (0.3, 0.2, 0.1), fov=5)
    assert not renderer.render(scene, (32, 32), 16, bounces=4).any()


def still_life(size, offset):
    def at(*point):
        return np.add(offset, np.multiply(point, size))

    scene = look(scene_under(0.2), at(0, 2, 4), at(0, 0.4, 0))
    scene.add(Plane(size=8 * size), Matte(0.6), position=at(0, 0, 0))
    scene.add(Box(), Matte("orange"), position=at(-0.9, 0.5, -0.5), rotation=(0, 30, 0), scale=size)
    scene.add(
        Sphere(radius=0.5 * size),
        Glass(absorption_color=0.5, absorption_distance=size),
        position=at(0.8, 0.501, 0),
    )
    scene.add(Torus(), Metal(roughness=0.5), position=at(0, 0.15, 1), scale=size)
    scene.add(Plane(size=size), Emissive(strength=6), position=at(0, 3, 0), rotation=(170, 0, 0))
    scene.add(Sphere(radius=0.3 * size), Emissive(strength=6), position=at(2, 2, 2))
    scene.add(PointLight(intensity=4 * size**2, radius=0.1 * size), position=at(-2, 2, 2))
    scene.add(DirectionalLight(direction=(1, -1, 0.3)))
    return scene


@either_way
@pytest.mark.parametrize("place", PLACES)
def test_the_picture_is_the_same_at_any_size_and_place(renderer, place, arrange):
    """One seed takes nearly every path the same way, so the tolerance is far below the noise."""
    usual, moved = (
        renderer.render(arrange(still_life(*how)), (32, 24), 16) for how in ((1, 0), PLACES[place])
    )
    assert np.median(np.abs(moved - usual)) < 1e-3
    assert moved.mean() == pytest.approx(usual.mean(), rel=0.005)
    np.testing.assert_allclose(blocks(moved, 8), blocks(usual, 8), rtol=0.05)


@either_way
@pytest.mark.parametrize("rotation", [(0, 0, 0), (0, 25, 0), (10, 25, 5)])
@pytest.mark.parametrize("size", [1, 1e3, 1e6])
def test_a_huge_plane_does_not_shade_itself(renderer, size, rotation, arrange):
    scene = look(scene_under(), (0.1, 0.6, 0.5), (0.1, 0, 0.05), fov=20)
    normal = scene.add(Plane(size=size), Matte(), rotation=rotation).world_matrix[:3, 1]
    toward = unit(np.array([1, 0.4, 0.2]))
    scene.add(DirectionalLight(intensity=np.pi, direction=-toward))
    np.testing.assert_allclose(renderer.render(arrange(scene), (16, 16), 4), normal @ toward, rtol=1e-3)


@either_way
@pytest.mark.parametrize("ground", [Plane(size=1e6), Box(size=(1e5, 0, 1e5))], ids=["plane", "flat box"])
def test_a_small_thing_on_a_huge_plane_keeps_its_shadow(renderer, ground, arrange):
    def picture(shape):
        scene = look(scene_under(), (0.2, 0.05, 0.13), (0.2, 0, 0.1))
        scene.add(shape, Matte())
        scene.add(Box(size=0.01), Matte(), position=(0.2, 0.005, 0.1))
        scene.add(DirectionalLight(intensity=np.pi, direction=(1, -1, 0)))
        return renderer.render(arrange(scene), (24, 24), 16, bounces=1)

    np.testing.assert_allclose(picture(ground), picture(Plane(size=1)), atol=0.1)


def test_a_planet_sized_sphere_does_not_shade_itself(renderer):
    scene = look(scene_under(), (0, 1.7, 3), fov=20)
    scene.add(Sphere(radius=1e5), Matte(), position=(0, -1e5, 0))
    scene.add(DirectionalLight(intensity=np.pi, direction=(4, -3, 0)))
    np.testing.assert_allclose(renderer.render(scene, (16, 16), 4), 0.6, rtol=1e-3)


@either_way
@pytest.mark.parametrize("scale", [(2, 0.5, 1), (-1, 1, 1), (1.5, -0.7, 0.4)])
def test_a_transformed_instance_looks_like_transformed_vertices(renderer, scale, arrange):
    vertices, faces = geodesic(2)
    normals, material = vertices.copy(), Glass("gold", roughness=0.3)
    placed, baked = (look(scene_under(np.arange(32.0).reshape(4, 8) / 16), (1, 2, 5)) for _ in range(2))
    node = placed.add(Mesh(vertices, faces, normals), material, rotation=(20, 30, 40), scale=scale)
    matrix = node.world_matrix[:3, :3]
    wound = faces if np.prod(scale) > 0 else faces[:, ::-1]
    baked.add(Mesh(vertices @ matrix.T, wound, unit(normals @ np.linalg.inv(matrix))), material)
    arrange(placed)
    for view, tolerance in (("normals", 2e-3), ("path", 0.01)):
        ours, theirs = (renderer.render(scene, (16, 16), 16, view=view) for scene in (placed, baked))
        assert np.abs(ours - theirs).mean() < tolerance * theirs.mean()


@pytest.mark.parametrize("scale", [(2, 0.5, 1), (-1, 1.5, 0.6)])
def test_an_ellipsoid_has_the_normals_of_its_equation(renderer, scale):
    scene = look_down(scene_under(), 1e-4, (0.4, 0.3), above=5)
    scene.add(Sphere(radius=1), Matte(), scale=scale)
    point = np.array([0.4, scale[1] * np.sqrt(1 - (0.4 / scale[0]) ** 2 - (0.3 / scale[2]) ** 2), 0.3])
    assert_mean(2 * renderer.render(scene, (2, 2), 1, view="normals") - 1, unit(point / np.square(scale)))
    assert_mean(renderer.render(scene, (2, 2), 1, view="depth"), 5 - point[1])
