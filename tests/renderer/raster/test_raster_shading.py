"""Raster shading against the formulas that it stands for."""

import numpy as np
import pytest
from raster_scenes import looking

from engine import (
    Box,
    DirectionalLight,
    Emissive,
    Material,
    Matte,
    Metal,
    Plane,
    PointLight,
    RaywalkError,
    Sphere,
    SpotLight,
    Texture,
)
from engine.renderer.raster.settings import RasterSettings

UPRIGHT = (90, 0, 0)


def facing_a_wall(material, distance=2):
    scene = looking((0, 0, distance), height=2)
    scene.add(Plane(2), material, rotation=UPRIGHT)
    return scene


def middle(renderer, scene, **settings):
    return renderer.render(scene, (33, 33), raster=RasterSettings("lit", **{"ambient": 0} | settings))[16, 16]


@pytest.mark.parametrize(
    "light",
    [
        DirectionalLight(direction=(1, 0, -2)),
        PointLight(intensity=3),
        SpotLight(intensity=3, angle=40, softness=0.8),
    ],
    ids=["sun", "point", "spot"],
)
def test_lambert_equals_traced_direct_light(renderer, light):
    scene = facing_a_wall(Matte((0.8, 0.4, 0.2)))
    scene.add(light, position=(0.3, 0, 1))
    drawn = renderer.render(scene, (32, 32), raster=RasterSettings("lit", ambient=0))
    assert drawn.max() > 0.1
    assert np.allclose(drawn, renderer.render(scene, (32, 32), 16, bounces=1), atol=0.01)


@pytest.mark.parametrize(("attenuation", "divisor"), [((0, 0, 1), 9), ((1, 0, 0), 1), ((1, 0.5, 0.25), 4.75)])
def test_attenuation(renderer, attenuation, divisor):
    scene = facing_a_wall(Matte(0.5))
    scene.add(PointLight(intensity=2), position=(0, 0, 3))
    assert np.allclose(middle(renderer, scene, attenuation=attenuation), 0.5 / np.pi * 2 / divisor, rtol=1e-3)


@pytest.mark.parametrize(("shape", "seen_area"), [(Plane(0.1), 0.01), (Sphere(0.1), np.pi * 0.01)])
def test_a_glowing_shape_is_a_lamp(renderer, shape, seen_area):
    scene = facing_a_wall(Matte(1))
    scene.add(shape, Emissive("white", 50), position=(0, 0, 4), rotation=(-90, 0, 0))
    assert np.allclose(middle(renderer, scene), 50 * seen_area / 16 / np.pi, rtol=0.01)


def test_of_many_lamps_the_nearest_shine(renderer):
    scene = facing_a_wall(Matte(1))
    scene.add_many(PointLight(), positions=np.c_[np.arange(100, 400), np.zeros(300), np.ones(300)])
    scene.add(PointLight(), position=(0, 0, 1))
    assert np.allclose(middle(renderer, scene), 1 / np.pi, rtol=0.01)


def test_ambient_and_fog(renderer):
    scene = facing_a_wall(Matte(0.5), distance=3)
    assert np.allclose(middle(renderer, scene, ambient=0.4), 0.2)
    clear = np.exp(-0.2 * 3)
    foggy = middle(renderer, scene, ambient=0.4, fog=0.2, fog_color=(1, 0, 0))
    assert np.allclose(foggy, 0.2 * clear + np.array([1 - clear, 0, 0]), atol=1e-4)


def test_the_highlight_is_where_a_mirror_would_show_the_light(renderer):
    scene = facing_a_wall(Metal("white", roughness=0.3))
    scene.add(PointLight(), position=(0.5, 0.25, 5))
    picture = renderer.render(scene, (36, 36), raster="lit")[..., 0]
    row, column = np.unravel_index(picture.argmax(), picture.shape)
    assert (row, column) in ((13, 26), (13, 27))


def test_flat_is_the_texture_and_solid_follows_the_camera(renderer):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 4, 3), np.uint8)
    scene = facing_a_wall(Matte("white", texture=Texture(pixels, filter="nearest")))
    assert np.abs(renderer.render(scene, (4, 4), raster="flat", display=True).astype(int) - pixels).max() <= 1
    views = []
    for eye in ((0, 0, 3), (3, 0, 0), (0, -2, -(5**0.5))):
        scene = looking(eye)
        scene.add(Sphere(1), Matte(0.5))
        views.append(renderer.render(scene, (32, 32), raster="solid"))
    assert np.allclose(views[0], views[1:], atol=0.02)
    assert views[0][16, 16, 0] > 1.5 * views[0][24, 16, 0]


def test_mipmaps_average_a_fine_checkerboard(renderer):
    scene = facing_a_wall(
        Matte("white", texture=Texture((np.indices((256, 256)).sum(0) % 2 * 255).astype(np.uint8)))
    )
    smooth, sharp = (
        renderer.render(scene, (21, 21), raster=RasterSettings("flat", mipmaps=on)) for on in (True, False)
    )
    assert np.allclose(smooth, 0.5, atol=0.01)
    assert sharp.std() > 0.1


def test_msaa_gives_an_edge_its_share_of_a_pixel(renderer):
    scene = facing_a_wall(Matte(0))
    scene.add(Plane(2), Matte(1), rotation=UPRIGHT, position=(-1 + 0.3 / 4, 0, 0.1))
    rows = [
        renderer.render(scene, (8, 8), raster=RasterSettings("flat", msaa=on))[3, 3:6, 0]
        for on in (True, False)
    ]
    assert np.allclose(rows, [(1, 0.25, 0), (1, 0, 0)])


@pytest.mark.parametrize("msaa", [True, False])
def test_blended_alpha_covers_its_share(renderer, msaa):
    scene = facing_a_wall(Matte(0))
    scene.add(
        Plane(2), Material("white", alpha=0.3125, alpha_mode="blend"), rotation=UPRIGHT, position=(0, 0, 1)
    )
    assert renderer.render(scene, (16, 16), raster=RasterSettings("flat", msaa=msaa)).mean() == pytest.approx(
        0.3125
    )


def test_wireframe_shows_the_edges_of_front_faces(renderer):
    scene = looking((0, 0, 3), height=2)
    scene.add(Box(1), Matte())
    wires = renderer.render(scene, (64, 64), raster="wireframe")[16:48, 16:48, 0] > 0.2
    diagonal = np.eye(32, dtype=bool) if wires[5, 5] else np.eye(32, dtype=bool)[::-1]
    assert wires[[0, -1]].all() and wires[:, [0, -1]].all() and wires[diagonal].all()
    assert wires.mean() < 0.25


def test_the_grid_has_axes_fades_and_is_hidden_by_surfaces(renderer):
    def grid_of(scene):
        return np.subtract(
            *(renderer.render(scene, (101, 101), raster=RasterSettings(grid=on)) for on in (True, False))
        )

    scene = looking((0, 5, 0), height=10.1)
    scene.add(Plane(50), Matte(0))
    scene.add(Box(1), Matte(0), position=(3, 0.5, 0))
    grid = grid_of(scene)
    assert grid[50, 25].argmax() == 0 and grid[25, 50].argmax() == 2
    assert grid[25, 60].min() > 2 * grid[25, 65].max()  # a line each metre, seen on a floor at its own height
    assert not grid[47:54, 77:84].any()
    level = grid_of(looking((20, 1, 20), (40, 1, 50)))
    assert not level[:52].any() and level[70:].any()


def test_mistakes_are_named(renderer):
    with pytest.raises(ValueError, match="wireframe"):
        renderer.render(looking((0, 0, 1)), (4, 4), raster="wirefame")
    with pytest.raises(RaywalkError, match="cost view"):
        renderer.render(looking((0, 0, 1)), (4, 4), raster=True, view="cost")
