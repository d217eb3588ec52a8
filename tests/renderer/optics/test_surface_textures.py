"""How pictures are laid on surfaces, filtered, and read in each slot."""

import numpy as np
import pytest
from instancing import keep_instanced
from PIL import Image
from studio import (
    FACING_Z,
    assert_mean,
    irradiance,
    look,
    look_down,
    pixel_centres,
    scene_under,
    square,
    srgb_decoded,
)

from engine import DirectionalLight, Emissive, Material, Matte, Metal, Plane, Sphere, Texture


def random_pixels(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def from_above(material, shape=None):
    scene = look_down(scene_under(), 1, above=1)
    scene.add(shape or square(), material)
    return scene


def albedo(renderer, texture, size, spp=4, shape=None):
    return renderer.render(from_above(Matte(texture=texture), shape), size, spp, view="albedo")


def texel_centres(renderer, texture, size):
    """Drawn three times as large, so that the middle pixels lie well inside their texels."""
    scene = from_above(Matte(texture=Texture(texture, filter="nearest")), Plane(size=(size[0] / size[1], 1)))
    return renderer.render(scene, (3 * size[0], 3 * size[1]), 1, view="albedo")[1::3, 1::3]


@pytest.mark.parametrize("size", [(1, 1), (5, 3), (1, 7), (33, 2)])
def test_an_array_of_any_size_lies_upright(renderer, size):
    pixels = random_pixels(*size[::-1])
    np.testing.assert_allclose(texel_centres(renderer, pixels, size), srgb_decoded(pixels), atol=1e-4)


def test_files_surfaces_and_float_arrays_give_the_same_picture(renderer, tmp_path):
    import pygame

    pixels = random_pixels(3, 5)
    Image.fromarray(pixels).save(tmp_path / "a picture.png")
    sources = [tmp_path / "a picture.png", srgb_decoded(pixels), pixels.astype(np.uint16) * 257]
    for flags, depth in ((0, 24), (0, 32), (pygame.SRCALPHA, 32)):
        sources.append(pygame.Surface((5, 3), flags, depth))
        for y, x in np.ndindex(3, 5):
            sources[-1].set_at((x, y), pixels[y, x].tolist())
    for source in sources:
        np.testing.assert_allclose(texel_centres(renderer, source, (5, 3)), srgb_decoded(pixels), atol=1e-4)
    gray = texel_centres(renderer, pixels[..., 0], (5, 3))
    np.testing.assert_allclose(gray, srgb_decoded(pixels[..., [0, 0, 0]]), atol=1e-4)


def test_hundreds_of_textures_of_different_sizes(renderer):
    scene, colors, tile = look_down(scene_under(), 20, above=1), random_pixels(20, 20), Plane()
    for (y, x), height in np.ndenumerate(np.random.default_rng(0).integers(1, 40, (20, 20))):
        texture = np.tile(colors[y, x], (height, 41 - height, 1))
        scene.add(tile, Matte(texture=texture), position=(x - 9.5, 0, y - 9.5))
    picture = renderer.render(scene, (60, 60), 1, view="albedo")[1::3, 1::3]
    np.testing.assert_allclose(picture, srgb_decoded(colors), atol=1e-4)


PADDING = {"repeat": "wrap", "clamp": "edge", "mirror": "symmetric"}


@pytest.mark.parametrize("wrap", [("repeat", "clamp"), ("clamp", "mirror"), ("mirror", "repeat")])
@pytest.mark.parametrize("filter", ["nearest", "linear"])
def test_wrap_modes(renderer, wrap, filter):
    pixels = random_pixels(3, 3)
    tiled = np.pad(srgb_decoded(pixels), ((0, 0), (7, 7), (0, 0)), PADDING[wrap[0]])
    tiled = np.pad(tiled, ((7, 7), (0, 0), (0, 0)), PADDING[wrap[1]])
    side = 1 / 8 if filter == "linear" else 0  # a tent's mean over the next texel
    tiled = (1 - 2 * side) * tiled[1:-1] + side * (tiled[:-2] + tiled[2:])
    tiled = (1 - 2 * side) * tiled[:, 1:-1] + side * (tiled[:, :-2] + tiled[:, 2:])
    picture = albedo(renderer, Texture(pixels, scale=5, offset=-2, wrap=wrap, filter=filter), (15, 15), 128)
    np.testing.assert_allclose(picture, tiled, atol=0.01)


def test_the_transform_and_the_second_uv_set(renderer):
    pixels, uvs = random_pixels(4, 4), np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
    turn = np.radians(30)  # KHR_texture_transform: anticlockwise, with v pointing down
    moved = uvs * (2, 0.5) @ [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]] + (0.3, 0.1)
    transformed = albedo(renderer, Texture(pixels, (2, 0.5), (0.3, 0.1), 30), (16, 16))
    np.testing.assert_allclose(
        transformed, albedo(renderer, pixels, (16, 16), shape=square(moved)), atol=1e-4
    )
    second = albedo(renderer, Texture(pixels, uv_set=1), (16, 16), shape=square(uvs2=moved))
    np.testing.assert_allclose(second, transformed, atol=1e-4)


def test_a_sphere_wears_its_picture_as_a_globe(renderer):
    pixels = random_pixels(2, 4)
    scene = look(scene_under(), (0, 0, 3), height=1)
    scene.add(Sphere(radius=1), Matte(texture=Texture(pixels, filter="nearest")))
    picture = renderer.render(scene, (6, 6), 1, view="albedo")[1::3, 1::3]
    np.testing.assert_allclose(picture, srgb_decoded(pixels[:, 1:3]), atol=1e-4)


def test_vertex_colours_blend_and_multiply(renderer):
    corners = [(0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 1)]
    picture = renderer.render(from_above(Matte(0.5), square(colors=corners)), (8, 8), 64, view="albedo")
    x, y = pixel_centres((8, 8), 1)
    np.testing.assert_allclose(picture, 0.5 * np.dstack([0.5 + x, 0.5 - y, 1 + 0 * x]), atol=1e-3)


# Each slot: the value that it multiplies, and what the pixel (60, 130, 200, 90) means there.
SRGB, RED, GREEN, BLUE, ALPHA = srgb_decoded([60, 130, 200]), 60 / 255, 130 / 255, 200 / 255, 90 / 255
SLOTS = {
    "texture": {"color": SRGB},
    "emission_texture": {"emission": SRGB},
    "metal_rough_texture": {"roughness": GREEN, "metallic": BLUE},
    "transmission_texture": {"transmission": RED},
    "specular_texture": {"specular": ALPHA},
    "specular_color_texture": {"specular_color": SRGB},
    "anisotropy_texture": {"anisotropy": BLUE},
    "clearcoat_texture": {"clearcoat": RED},
    "clearcoat_roughness_texture": {"clearcoat_roughness": GREEN},
    "sheen_color_texture": {"sheen_color": SRGB},
    "sheen_roughness_texture": {"sheen_roughness": ALPHA},
}


@pytest.mark.parametrize("slot", SLOTS)
def test_each_slot_reads_the_channels_and_colour_space_of_gltf(renderer, slot):
    def picture(**settings):
        scene = look(scene_under(0.2), (0, 0, 3), height=2)
        scene.add(DirectionalLight(direction=(-1, -1, -1), intensity=3))
        scene.add(Sphere(radius=1), Material(**base | settings, alpha_mode="opaque"))
        return renderer.render(scene, (12, 12), 8, bounces=2)

    base = dict.fromkeys([name for names in SLOTS.values() for name in names], 0.5)
    base |= {"emission": 0.01, "normal_texture": [[(128, 128, 255)]]}
    plain = {name: base[name] * factor for name, factor in SLOTS[slot].items()}
    if slot == "anisotropy_texture":
        plain["anisotropy_rotation"] = np.degrees(np.arctan2(GREEN - 0.5, RED - 0.5))
    expected = picture(**plain)
    effect = np.abs(picture() - expected).mean()
    assert np.abs(picture(**{slot: [[(60, 130, 200, 90)]]}) - expected).mean() < 0.02 * effect


def test_a_high_range_emission_texture_keeps_its_dark_parts_beside_a_sun(renderer):
    pixels = np.geomspace(1e-3, 5e4, 49).reshape(7, 7, 1) * (1, 0.5, 0.2)
    scene = from_above(Emissive(texture=(texture := Texture(pixels, filter="nearest"))))
    np.testing.assert_allclose(renderer.render(scene, (21, 21), 1)[1::3, 1::3], pixels, rtol=0.015)
    texture.scale = 1e3
    assert_mean(renderer.render(scene, (4, 4), 1), pixels.mean(axis=(0, 1)), bias=0.01)


def checks(side):
    return (np.indices((side, side)).sum(axis=0) % 2 * 255).astype(np.uint8)


@pytest.mark.parametrize("scale", [1, 1e-4, 1e4])
def test_mipmaps_follow_the_footprint_and_average_light_not_bytes(renderer, scale):
    def picture(distance):
        scene = look(scene_under(), (0, 0, distance * scale), fov=10)
        material = Matte(texture=Texture(checks(128), scale=10, filter="nearest"))
        scene.add(Plane(size=10 * scale), material, rotation=FACING_Z)
        return renderer.render(scene, (16, 16), 1, view="albedo")

    np.testing.assert_allclose(picture(20), 0.5, atol=0.005)
    assert set(picture(0.3).round(3).ravel()) == {0, 1}


def test_mipmaps_follow_a_ray_through_a_mirror(renderer):
    scene = look(scene_under(), (0, 0, 0.1), fov=10)
    scene.add(Plane(), Metal(roughness=0), rotation=FACING_Z)
    material = Emissive(texture=Texture(checks(128), scale=10, filter="nearest"))
    scene.add(Plane(size=10), material, position=(0, 0, 20), rotation=(-90, 0, 0))
    np.testing.assert_allclose(renderer.render(scene, (16, 16), 1), 0.5, atol=0.005)


def test_mipmaps_of_an_odd_size_keep_the_mean(renderer):
    pixels = np.zeros((23, 45), np.uint8)
    pixels[-1], pixels[:, -1] = 255, 255
    assert_mean(albedo(renderer, Texture(pixels, scale=1e3), (4, 4), 1), pixels.mean() / 255, bias=0.02)


def test_many_samples_are_not_blurred_by_mipmaps(renderer):
    pixels = np.kron(checks(8), np.ones((32, 32), np.uint8))
    np.testing.assert_allclose(albedo(renderer, pixels, (8, 8), 256)[..., 0], checks(8) / 255, atol=0.13)


ALPHAS = {
    "blend": ({"alpha": 0.3}, 0.3),
    "blended texture": ({"alpha": 0.5, "texture": [[(0, 0, 0, 153)]]}, 0.3),
    "gray alpha texture": ({"alpha_texture": [[102]]}, 0.4),
    "mask below the cutoff": ({"alpha_mode": "mask", "texture": [[(0, 0, 0, 120)]]}, 0),
    "mask above the cutoff": ({"alpha_mode": "mask", "alpha_cutoff": 0.4, "texture": [[(0, 0, 0, 120)]]}, 1),
    "opaque": ({"alpha_mode": "opaque", "alpha": 0, "texture": [[(0, 0, 0, 0)]]}, 1),
}


@pytest.mark.parametrize("name", ALPHAS)
@pytest.mark.parametrize(("shape", "layers"), [(Plane(), 1), (Sphere(), 2)], ids=["plane", "sphere"])
def test_alpha_lets_through_the_view_and_the_light(renderer, name, shape, layers):
    settings, opacity = ALPHAS[name]
    scene = look(scene_under((1, 0, 0)), (0.1, 3, 0), (0, 1, 0), fov=2)
    scene.add(shape, Matte("black", **settings), position=(0, 1, 0))
    passing = (1 - opacity) ** layers
    assert_mean(1 + renderer.render(scene, (8, 8), 256), (1 + passing, 1, 1))
    scene.sky = None
    scene.add(DirectionalLight(direction=(0, -1, 0)))
    assert_mean(1 + irradiance(renderer, scene), 1 + passing)


@pytest.mark.parametrize("instanced", [False, True])
def test_a_stack_of_cutouts_costs_no_bounces(renderer, instanced):
    scene = look_down(scene_under(1), 0.5, above=1)
    scene.add_many(Plane(), Matte("black", alpha=0.02), positions=np.linspace((0, 0, 0), (0, 0.5, 0), 50))
    assert_mean(
        renderer.render(keep_instanced(scene) if instanced else scene, (8, 8), 512, bounces=0), 0.98**50
    )


@pytest.mark.parametrize("scale", [0.1, 1, 50])
@pytest.mark.parametrize("mode", ["mask", "blend"])
def test_the_colour_of_clear_pixels_never_shows(renderer, mode, scale):
    """A shape on a clear pygame surface has black around it, which filtering would mix in."""
    pixels = np.zeros((64, 64, 4), np.uint8)
    pixels[np.random.default_rng(0).random((64, 64)) < 0.3] = 255
    scene = from_above(Material(texture=Texture(pixels, scale), alpha_mode=mode, unlit=True))
    scene.sky = 1
    np.testing.assert_allclose(renderer.render(scene, (16, 16), 4), 1, atol=0.01)


@pytest.mark.parametrize("instanced", [False, True])
@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1)])
def test_a_culled_back_is_hidden_from_the_camera_but_still_shades(renderer, scale, instanced):
    scene = look(scene_under(1), (0.1, 0.5, 0), (0, 1, 0), fov=10)
    scene.add(Plane(), Matte("black", cull_back=True), position=(0, 1, 0), scale=scale)
    assert (renderer.render(keep_instanced(scene) if instanced else scene, (4, 4), 1) == 1).all()
    assert not renderer.render(look(scene, (0.1, 2, 0), (0, 1, 0), fov=10), (4, 4), 1).any()
    scene.sky = None
    scene.add(DirectionalLight(direction=(0, -1, 0)))
    assert not irradiance(renderer, scene, spp=1).any()


def test_a_changed_texture_shows_in_the_next_picture(renderer):
    texture = Texture([[(255, 0, 0)]])
    scene = from_above(Matte(texture=texture))
    renderer.render(scene, (2, 2), 1, view="albedo")
    texture.image = np.tile([0.0, 1, 0], (9, 9, 1))
    np.testing.assert_allclose(renderer.render(scene, (2, 2), 1, view="albedo")[0, 0], (0, 1, 0), atol=1e-5)
