"""Distance fields in pictures. One source stands for all, so that the tests share their kernels."""

import numpy as np
import pytest
from raster_scenes import agreement
from studio import assert_mean, blocks, irradiance, look, needs_compiler, scene_under

from engine import SDF, Emissive, Glass, GradientSky, Matte, Metal, Sphere, UniformSky
from engine.renderer.raster.settings import RasterSettings

pytestmark = needs_compiler

SIZE = (48, 32)
SOURCE = """
uniform int kind; uniform float radius = 1.0;
float sdf(vec3 p) {
    float ball = length(p) - radius;
    if (kind == 1) return (abs(dot(sin(4.0 * p), cos(4.0 * p.yzx))) - 0.4) / 7.0;
    if (kind == 2) return 0.02 * ball;
    if (kind == 3) return 1e-3;
    if (kind == 4) return p.x > 0.0 ? uintBitsToFloat(0x7fc00000u) : ball;
    if (kind == 5) while (p.x > 0.1 && p.y > 0.9) ball += 1e-3;
    return ball;
}"""
GYROID, SLUGGISH, NOWHERE, HALF_NAN, ENDLESS = range(1, 6)


def stage(shape, material=None, sky=None, **placing):
    scene = look(scene_under(sky or GradientSky("white", "navy")), (0.5, 1, 4))
    scene.add_many(Sphere(0.01), Matte("white"), positions=[(0, -9, 0)])
    scene.add(SDF(SOURCE), Matte("white"), position=(1, -9, 0), scale=0.01)
    return scene, scene.add(shape, material or Matte("white"), **placing)


def field(kind=0, **options):
    return SDF(SOURCE, uniforms={"kind": kind}, **options)


def test_a_field_sphere_has_the_outputs_and_raster_picture_of_a_sphere(renderer):
    shape, pictures = field(), []
    shape.uniforms["radius"] = 0.8
    for each in (shape, Sphere(0.8)):
        scene, node = stage(each, rotation=(10, 20, 30), scale=(1.5, -1, 0.7))
        pictures.append(renderer.render(scene, SIZE, 1, outputs=["depth", "normal", "id"]))
        pictures[-1]["raster"] = renderer.render(scene, SIZE, raster=RasterSettings("normals"))
    ours, theirs = pictures
    seen = (ours["id"] == node.id) & (theirs["id"] == node.id)
    assert seen.mean() > 0.1 and (ours["id"] == theirs["id"]).mean() > 0.998
    assert ours["depth"][seen] == pytest.approx(theirs["depth"][seen], abs=0.01)
    assert agreement(ours["normal"], theirs["normal"], 0.01) > 0.995
    assert agreement(ours["raster"], theirs["raster"], 0.01) > 0.99


@pytest.mark.parametrize(
    "material",
    [Matte("tan"), Glass("pink"), Metal("gold"), Matte("red", alpha=0.4)],
    ids=["matte", "glass", "metal", "veil"],
)
def test_a_field_sphere_is_lit_as_a_sphere(renderer, material):
    pictures, spp = [], 32 if material.alpha == 1 else 256  # the two draw their holes independently
    for shape in (field(), Sphere(1)):
        scene, _ = stage(shape, material)
        for other in (Glass(), Matte("red", alpha=0.4)):  # one set of kernels for all four
            scene.add(Sphere(0.01), other, position=(2, -9, 0))
        pictures.append(blocks(renderer.render(scene, SIZE, spp, bounces=5), 8))
    assert pictures[0] == pytest.approx(pictures[1], abs=0.02)


def test_a_white_gyroid_cut_by_its_box_vanishes_in_a_furnace_and_is_where_rays_find_it(renderer):
    scene, node = stage(field(GYROID), sky=UniformSky(1))
    assert_mean(
        renderer.render(look(scene, (0.5, 1, 4), fov=20), (16, 16), 32, bounces="auto"), 1, bias=0.005
    )
    depth = renderer.render(look(scene, (0, 0, 4), height=2), (16, 16), 1, outputs="depth")["depth"]
    x, y = np.meshgrid(np.arange(16) - 7.5, 7.5 - np.arange(16))
    hits = scene.raycast(np.dstack([x / 8, y / 8, 0 * x + 4]), (0, 0, -1), only=node)
    assert np.isclose(depth, hits.distances, atol=2e-3).mean() > 0.98 and np.ptp(depth[hits.found]) > 0.5


def test_uniforms_change_the_picture_without_a_new_pipeline(renderer):
    scene, node = stage(field())
    look(scene, (0, 0, 4), height=2)
    for radius in (0.9, 0.5):
        node.shape.uniforms["radius"], known = radius, set(renderer.context.pipelines._jobs)
        alpha = renderer.render(scene, (32, 32), 8, outputs="alpha")["alpha"]
        assert alpha.mean() == pytest.approx(np.pi * radius**2 / 4, rel=0.01)
    assert set(renderer.context.pipelines._jobs) == known


@pytest.mark.parametrize(
    ("kind", "covered"),
    [(SLUGGISH, np.pi * 1.01**2 / 4), (NOWHERE, 0), (HALF_NAN, np.pi / 8), (ENDLESS, np.pi / 4)],
)
def test_a_field_that_does_not_converge_gives_a_sound_picture(renderer, kind, covered):
    scene, _ = stage(field(kind))
    out = renderer.render(look(scene, (0, 0, 4), height=2), (24, 24), 2, outputs=["color", "alpha", "normal"])
    assert np.isfinite(out["color"]).all() and np.isfinite(out["normal"]).all()
    assert out["alpha"].mean() == pytest.approx(covered, abs=0.03)


def test_a_glowing_field_lights_the_floor(renderer):
    """A ball of radiance L that fills a cone of half-angle a overhead gives pi L sin(a)^2."""
    scene, _ = stage(field(), Emissive("white", 4), UniformSky(0), position=(0, 2, 0))
    assert_mean(irradiance(renderer, scene), np.pi)
