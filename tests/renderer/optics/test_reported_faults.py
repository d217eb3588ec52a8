"""Faults that users know from other renderers."""

import numpy as np
import pytest
from instancing import keep_instanced
from studio import (
    assert_mean,
    geodesic,
    irradiance,
    look,
    look_down,
    needs_compiler,
    scene_under,
    square,
    unit,
)

from engine import (
    Box,
    DirectionalLight,
    Emissive,
    Glass,
    Material,
    Matte,
    Mesh,
    Metal,
    Plane,
    Sphere,
    Texture,
)

UVS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
BENT = np.array([64, 38, 103]) / 127  # right, toward the top of the picture, and out
BENT_MAP = [[(192, 166, 231)]]
SHINY = {
    "matte": Matte,
    "mirror": lambda **more: Metal(roughness=0, **more),
    "metal": Metal,
    "plastic": Material,
}


@pytest.mark.parametrize("name", [*SHINY, "glass"])
def test_no_black_rim_where_a_smooth_normal_faces_away(renderer, name):
    scene = look(scene_under(1), (1, 2, 5), height=2.1)
    scene.add(Mesh(*geodesic(2 if name == "glass" else 1), smooth=True), SHINY.get(name, Glass)())
    picture = renderer.render(scene, (24, 24), 32, bounces=64, roulette=False)
    assert picture.min() > 0.8
    assert_mean(picture, 1, bias=0.005)


@pytest.mark.parametrize("name", SHINY)
@pytest.mark.parametrize(("sky", "loss"), [(1, 0.01), (np.ones((8, 16)), 0.05)], ids=["uniform", "sampled"])
def test_no_black_patch_where_a_normal_map_faces_away(renderer, name, sky, loss):
    """A tenth of the tilted lobe is under the surface. Bounces fold it back up, but light samples cannot."""
    scene = scene_under(sky)
    scene.add(Plane(size=100), SHINY[name](normal_texture=BENT_MAP))
    for eye in ((-5, 0.5, 3), (0, 5, 0.1), (5, 1, -3)):
        assert_mean(renderer.render(look(scene, eye, fov=1), (8, 8), 128), 1, bias=loss)


@pytest.mark.parametrize("instanced", [False, True])
def test_the_shadow_edge_of_a_coarse_smooth_mesh_is_round(renderer, instanced):
    vertices, faces = geodesic(2)
    toward = unit(np.array([1, 0.45, 0.2]))
    scene = look(scene_under(), (0, 0, 5), height=1.2)
    scene.add(Mesh(vertices, faces, vertices), Matte())
    scene.add(DirectionalLight(intensity=np.pi, direction=-toward))
    picture = renderer.render(keep_instanced(scene) if instanced else scene, (48, 48), 4, bounces=1)[..., 0]
    normals = 2 * renderer.render(scene, (48, 48), 4, view="normals") - 1
    np.testing.assert_allclose(picture, (normals @ toward).clip(0), atol=0.02)


def test_a_bevelled_table_keeps_the_shadows_of_a_low_sun(renderer):
    """Its normals describe a dome far above the things that stand on it."""
    scene = look_down(scene_under(), 0.1, above=1)
    scene.add(square(normals=unit(0.4 * square().vertices + (0, 1, 0))), Matte(), scale=3)
    scene.add(DirectionalLight(direction=(-4, -1, 0)))
    assert renderer.render(scene, (4, 4), 4, bounces=1).all()
    scene.add(Box(size=0.2), Matte(), position=(0.3, 0.1, 0))
    assert not renderer.render(scene, (4, 4), 4, bounces=1).any()


def normal_seen(renderer, shape, texture=BENT_MAP, instanced=False, **placing):
    scene = look_down(scene_under(), 1e-3, above=2)
    scene.add(shape, Matte(normal_texture=texture), **placing)
    return 2 * renderer.render(keep_instanced(scene) if instanced else scene, (2, 2), 1, view="normals") - 1


def bent(right, top):
    return unit(BENT @ np.array([right, top, (0, 1, 0)]))


X, Z = np.array([1, 0, 0]), np.array([0, 0, 1])
# UVs, and where the picture's right and top then point.
LAYOUTS = {
    "plain": (UVS, X, -Z),
    "mirrored across": (UVS * (-1, 1), -X, -Z),
    "mirrored down": (UVS * (1, -1), X, Z),
    "turned": (UVS[:, ::-1] * (1, -1), Z, X),
    "stretched": (UVS * (50, 0.01), X, -Z),
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("has_tangents", [False, True])
def test_a_normal_map_follows_mirrored_and_turned_uvs(renderer, name, has_tangents):
    uvs, right, top = LAYOUTS[name]
    tangents = np.tile([*right, np.cross((0, 1, 0), right) @ top], (4, 1)) if has_tangents else None
    shape = square(uvs, tangents=tangents)
    assert_mean(normal_seen(renderer, shape), bent(right, top))
    for instanced in (False, True):
        mirrored = normal_seen(renderer, shape, instanced=instanced, scale=(-1, 1, 1))
        assert_mean(mirrored, bent(right, top) * (-1, 1, 1))


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"scale": (-1, 1)}, "mirrored across"),
        ({"scale": (1, -1)}, "mirrored down"),
        ({"rotation": 90}, "turned"),
        ({"uv_set": 1}, "turned"),
    ],
)
def test_a_normal_map_follows_its_own_transform_and_uv_set(renderer, settings, name):
    shape = square(uvs2=LAYOUTS["turned"][0])
    assert_mean(normal_seen(renderer, shape, Texture(BENT_MAP, **settings)), bent(*LAYOUTS[name][1:]))


def test_a_normal_map_on_a_sphere(renderer):
    assert_mean(normal_seen(renderer, Sphere(radius=1), rotation=(-90, 0, 0)), bent(X, -Z))


def test_a_normal_map_shades_by_its_cosine_and_its_strength(renderer):
    scene, toward = look_down(scene_under(), 0.5, above=1), unit(np.array([1, 1, -0.5]))
    scene.add(square(), Matte(normal_texture=BENT_MAP, normal_strength=0.5))
    scene.add(DirectionalLight(intensity=np.pi, direction=-toward))
    assert_mean(renderer.render(scene, (4, 4), 1), bent(X / 2, -Z / 2) @ toward)


@pytest.mark.parametrize("bad", [0, np.nan, np.inf, 1e-30, 1e30])
@pytest.mark.parametrize("attribute", ["normals", "tangents", "uvs"])
def test_no_black_block_from_broken_vertex_data(renderer, attribute, bad):
    for corners in (slice(0, 1), slice(None)):
        data = {"normals": np.tile([0.0, 1, 0], (4, 1)), "uvs": UVS * 1.0}
        if attribute == "tangents":
            data["tangents"] = np.tile([1.0, 0, 0, 1], (4, 1))
        data[attribute][corners] = bad
        scene = look_down(scene_under(1), 0.9, above=1)
        flat = np.tile(np.uint8([128, 128, 255]), (8, 8, 1))
        scene.add(square(**data), Metal(anisotropy=0.3, normal_texture=flat, texture=np.ones((8, 8))))
        picture = renderer.render(scene, (8, 8), 32)
        assert picture.min() > 0.8
        assert_mean(picture, 1, bias=0.005)


def test_a_tangent_along_the_normal_and_a_null_normal_pixel_do_no_harm(renderer):
    scene = look_down(scene_under(1), 0.9, above=1)
    shape = square(tangents=np.tile([0, 1, 0, 1], (4, 1)))
    scene.add(
        shape,
        Matte(normal_texture=Texture([[(128, 128, 128), (0, 0, 0), (255, 128, 128)]], filter="nearest")),
    )
    np.testing.assert_allclose(renderer.render(scene, (9, 9), 8), 1, atol=1e-3)


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("instanced", [False, True])
def test_degenerate_triangles_neither_shine_nor_shade(renderer, smooth, instanced):
    point, line = [(0, 0.5, 0)] * 3, [(-1, 0.5, 0), (0, 0.5, 0), (1, 0.5, 0)]
    broken = [(0, 0.5, 0), (1, 0.5, 1), (np.nan, 0, 0), (0, 0.5, 0), (1, 0.5, 1), (0, np.inf, 0)]
    lamp = [(-1, 1, -1), (1, 1, -1), (0, 1, 1)]

    def lit_by(corners):
        scene = scene_under()
        scene.add(Mesh(corners, smooth=smooth), Emissive())
        if corners is not lamp:
            scene.add(Mesh(point + line), Emissive())
            scene.add(Sphere(radius=0), Emissive(), position=(0, 0.5, 0))
            scene.add(Sphere(), Emissive(), position=(0, 0.5, 0), scale=0)
        return irradiance(renderer, keep_instanced(scene) if instanced else scene)

    assert_mean(lit_by(point + line + lamp + broken), lit_by(lamp).mean(), bias=0.005)


def sky_with_sun(row=40, column=100):
    sky = np.full((128, 256, 3), 0.2)
    sky[row, column] = 5e4
    return sky


@pytest.mark.parametrize("place", [(40, 100), (30, 0), (30, 255), (0, 17)])
def test_a_sun_in_an_hdr_sky_gives_no_fireflies(renderer, place):
    scene = look_down(scene_under(sky_with_sun(*place)), 1)
    scene.add(Plane(size=9), Matte())
    picture = renderer.render(scene, (32, 32), 64)
    polar = np.linspace(0, np.pi / 2, 6401)
    filtered = np.interp(polar, (np.arange(128) + 0.5) / 128 * np.pi, np.eye(128)[place[0]])
    sun = 5e4 * np.trapezoid(filtered * np.sin(polar) * np.cos(polar), polar) / 128
    assert_mean(picture, 0.2 + sun)
    assert (
        picture.max() < (1.1 if place[0] else 1.25) * picture.mean()
    )  # at the pole the sun is small and weak


def test_a_sun_in_an_hdr_sky_gives_no_fireflies_after_bounces_or_through_a_pane(renderer):
    scene = look(scene_under(sky_with_sun()), (0, 1.5, 3), fov=30)
    scene.add(Plane(size=9), Material(0.5, roughness=0.6))
    scene.add(Mesh(*geodesic(1), smooth=True), Matte(0.8), scale=0.5, position=(0, 0.5, 0))
    scene.add(Plane(size=30), Glass(thin=True, ior=1), position=(0, 3, 0))
    first, second = (renderer.render(scene, (32, 32), 64, seed=seed) for seed in (0, 1))
    assert np.abs(first - second).max() < first.mean()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, -5])
def test_a_broken_pixel_of_a_sky_or_a_texture_does_not_spread(renderer, bad):
    pixels = np.full((16, 32, 3), 0.5)
    pixels[12, 5] = bad
    scene = look_down(scene_under(pixels), 0.1)
    scene.add(Plane(), Matte(texture=pixels))
    assert_mean(renderer.render(scene, (8, 8), 512), 0.25, bias=0.01, noise=0.02)


@needs_compiler
@pytest.mark.parametrize("field", ["emission", "color", "normal"])
def test_one_nan_does_not_stay_in_the_picture(renderer, field):
    shader = f"""void shade(Point p, inout Surface s) {{
        if (fract(p.uv.x * 997.0) < 0.05) s.{field} = vec3(uintBitsToFloat(0x7fc00000u + uint(p.time)));
    }}"""
    scene = look_down(scene_under(1), 0.9, above=1)
    scene.add(square(), Matte(shader=shader))
    picture = renderer.render(scene, (8, 8), 128)
    assert 0.85 < picture.min() <= picture.max() < 1.001
