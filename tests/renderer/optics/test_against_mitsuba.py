"""Scenes that an independent renderer can express too, compared block by block within their noise."""

import numpy as np
import pytest
from studio import look, scene_under, square, srgb_decoded

from engine import (
    Box,
    Emissive,
    Fog,
    Glass,
    ImageSky,
    Matte,
    Metal,
    Plane,
    Sphere,
    SpotLight,
    Texture,
    Volume,
)

mi = pytest.importorskip("mitsuba")
mi.set_variant("scalar_rgb")
Transform = mi.ScalarTransform4f

SIDE, BLOCK, RUNS = 16, 4, 8
GOLD = (1, 0.77, 0.34)


def rgb(color):
    return {"type": "rgb", "value": [float(part) for part in np.broadcast_to(color, 3)]}


def diffuse(color):
    return {"type": "diffuse", "reflectance": rgb(color)}


def floor(size, bsdf, y=0):
    placing = Transform().translate([0, y, 0]).rotate([1, 0, 0], -90).scale(size / 2)
    return {"type": "rectangle", "to_world": placing, "bsdf": bsdf}


def ball(radius, position, bsdf):
    return {"type": "sphere", "radius": radius, "center": list(position), "bsdf": bsdf}


def microfacets(kind, roughness, anisotropy=0, **more):
    alpha = roughness**2
    along = alpha + (1 - alpha) * anisotropy**2
    return {"type": kind, "distribution": "ggx", "alpha_u": along, "alpha_v": alpha, **more}


def masking_gap(roughness):
    """Mitsuba's masking ignores that high facets are both seen and lit, which shifts a rough lobe."""
    return 0.005 + 0.02 * roughness**2


def sunny(height, rows):
    """A sky with a sun, sampled at `rows` from 0 at the top to 1 at the bottom."""
    polar, turn = np.meshgrid(
        np.pi * rows, 2 * np.pi * (np.arange(2 * height) + 0.5) / (2 * height), indexing="ij"
    )
    x, y, z = -np.sin(polar) * np.sin(turn), np.cos(polar), np.sin(polar) * np.cos(turn)
    sun = 30 * np.exp(40 * (0.6 * x + 0.64 * y - 0.48 * z - 1))
    return np.dstack([sun + 0.3 + 0.25 * x, 0.8 * sun + 0.3 + 0.25 * y, 0.5 * sun + 0.3 + 0.25 * z])


def sunny_skies(rotation=0):
    """Mitsuba's first and last rows lie on the poles, and the middle of its picture is toward +Z."""
    theirs = {
        "type": "envmap",
        "bitmap": mi.Bitmap(sunny(64, np.linspace(0, 1, 64)).astype(np.float32)),
        "to_world": Transform().rotate([0, 1, 0], 180 + rotation),
    }
    return ImageSky(sunny(64, (np.arange(64) + 0.5) / 64), rotation=rotation), theirs


def their_runs(scene, things, bounces, spp):
    """Independent pictures through the camera of our scene."""
    camera = scene.camera
    sensor = {
        "type": "perspective",
        "fov": camera.fov,
        "to_world": Transform().look_at(
            list(camera.position), list(camera.position + camera.forward), [0, 1, 0]
        ),
        "film": {"type": "hdrfilm", "width": SIDE, "height": SIDE, "rfilter": {"type": "box"}},
    }
    if camera.aperture:
        sensor |= {
            "type": "thinlens",
            "aperture_radius": camera.aperture,
            "focus_distance": camera.focus_distance,
        }
    has_media = any("interior" in thing for thing in things)
    integrator = {
        "type": "volpath" if has_media else "path",
        "max_depth": -1 if bounces is None else bounces + 1,
    }
    integrator["block_size"] = SIDE  # or its noise would depend on the number of cores
    parts = {f"thing{index}": thing for index, thing in enumerate(things)}
    loaded = mi.load_dict({"type": "scene", "sensor": sensor, "integrator": integrator, **parts})
    return np.array([mi.render(loaded, spp=spp, seed=seed) for seed in range(RUNS)])


def assert_alike(renderer, scene, theirs, bounces, bias=0.005, spp=64):
    """Within noise and a relative `bias`: in each block, and over the whole picture."""
    ours = np.array(
        [renderer.render(scene, (SIDE, SIDE), spp, bounces=bounces, seed=seed) for seed in range(RUNS)]
    )
    for side, most_noise in ((BLOCK, 0.04), (SIDE, 0.01)):
        shape = (RUNS, SIDE // side, side, SIDE // side, side, 3)
        means = [runs.reshape(shape).mean(axis=(2, 4)) for runs in (ours, theirs)]
        variance = sum(runs.reshape(shape).var(axis=0, ddof=1).mean(axis=(1, 3)) for runs in (ours, theirs))
        error, expected = np.sqrt(variance / RUNS) / side, means[1].mean(axis=0)
        assert np.median(error / (expected + 1e-9)) < most_noise
        difference = means[0].mean(axis=0) - expected
        assert (np.abs(difference) <= 4.5 * error + bias * expected).all(), (difference / expected).round(3)


def compare(renderer, scene, things, bounces=3, spp=256, **tolerance):
    assert_alike(renderer, scene, their_runs(scene, things, bounces, spp), bounces, **tolerance)


@pytest.mark.parametrize("rotation", [0, 100])
def test_an_hdr_sky(renderer, rotation):
    ours, theirs = sunny_skies(rotation)
    scene = look(scene_under(ours), (0, 1.5, 4), (0, 0.6, 0))
    scene.add(Plane(size=6), Matte(0.6))
    scene.add(Sphere(radius=0.7), Matte((0.8, 0.3, 0.2)), position=(0, 0.7, 0))
    compare(
        renderer, scene, [theirs, floor(6, diffuse(0.6)), ball(0.7, (0, 0.7, 0), diffuse((0.8, 0.3, 0.2)))]
    )


def test_tubes_are_mitsubas_linear_curves(renderer, tmp_path):
    turns = np.linspace(0, 9, 14)
    lines = [
        np.c_[0.7 * np.cos(turns), 0.2 + turns / 8, 0.7 * np.sin(turns), 0.2 - turns / 80],
        np.array([(-1.2, 0.3, 1, 0.25), (0, 0.2, 1.2, 0.08), (1.1, 1.2, 0.8, 0.2)]),
    ]
    text = "\n\n".join("\n".join(" ".join(map(str, vertex)) for vertex in line) for line in lines)
    (tmp_path / "curves.txt").write_text(text + "\n")
    ours, theirs = sunny_skies()
    scene = look(scene_under(ours), (0, 1.5, 4), (0, 0.6, 0))
    scene.add(Plane(size=6), Matte(0.6))
    scene.add_tubes([line[:, :3] for line in lines], [line[:, 3] for line in lines], material=Matte(GOLD))
    curves = {"type": "linearcurve", "filename": str(tmp_path / "curves.txt"), "bsdf": diffuse(GOLD)}
    compare(renderer, scene, [theirs, floor(6, diffuse(0.6)), curves])


@pytest.mark.parametrize(("roughness", "anisotropy"), [(0.2, 0), (0.4, 0), (0.7, 0), (1, 0), (0.3, 0.6)])
def test_rough_metal(renderer, roughness, anisotropy):
    """Mitsuba loses light between facets. Its own furnace says how much, and that is put back."""
    ours, theirs = sunny_skies()
    scene = look(scene_under(ours), (-1.2, 2, 1), fov=50)
    scene.add(Plane(size=40), Metal(roughness=roughness, anisotropy=anisotropy))
    plate = floor(40, microfacets("roughconductor", roughness, anisotropy))
    kept = their_runs(scene, [{"type": "constant"}, plate], 1, 256).mean(axis=0)
    assert_alike(
        renderer, scene, their_runs(scene, [theirs, plate], 1, 256) / kept, 1, bias=masking_gap(roughness)
    )


def test_a_rough_metal_ball_on_a_floor(renderer):
    """At this roughness under 1% of the light meets a second facet."""
    ours, theirs = sunny_skies()
    scene = look(scene_under(ours), (0, 1.5, 3), (0, 0.6, 0))
    scene.add(Plane(size=6), Matte(0.6))
    scene.add(Sphere(radius=0.8), Metal(roughness=0.25), position=(0, 0.8, 0))
    metal = ball(0.8, (0, 0.8, 0), microfacets("roughconductor", 0.25))
    compare(renderer, scene, [theirs, floor(6, diffuse(0.6)), metal], bias=0.015)


@pytest.mark.parametrize("roughness", [0.3, 0.6])
@pytest.mark.parametrize("inside", [False, True])
def test_one_face_of_rough_glass(renderer, roughness, inside):
    """Corrected as metal is, by a furnace in which the glass's side is brighter by its index squared."""
    ours, theirs = sunny_skies()
    scene = look(scene_under(ours), (-0.9, -2 if inside else 2, 0.7), fov=50)
    scene.add(Plane(size=40), Glass(roughness=roughness))
    face = floor(40, microfacets("roughdielectric", roughness, int_ior=1.5, ext_ior=1.0))
    furnace = np.ones((512, 4, 3), np.float32) * (1 if inside else 1.5**2) / (1.5**2 if inside else 1)
    furnace[slice(256, None) if inside else slice(256)] = 1
    kept = their_runs(scene, [{"type": "envmap", "bitmap": mi.Bitmap(furnace)}, face], 1, 512).mean(axis=0)
    assert_alike(
        renderer, scene, their_runs(scene, [theirs, face], 1, 512) / kept, 1, bias=masking_gap(roughness)
    )


@pytest.mark.parametrize("roughness", [0, 0.2])
def test_a_glass_ball_and_its_caustic(renderer, roughness):
    ours, theirs = sunny_skies()
    scene = look(scene_under(ours), (0, 1.5, 3), (0, 0.6, 0))
    scene.add(Plane(size=6), Matte(0.6))
    scene.add(Sphere(radius=0.8), Glass(roughness=roughness), position=(0, 0.85, 0))
    glass = microfacets("roughdielectric", roughness) if roughness else {"type": "dielectric"}
    things = [
        theirs,
        floor(6, diffuse(0.6)),
        ball(0.8, (0, 0.85, 0), glass | {"int_ior": 1.5, "ext_ior": 1.0}),
    ]
    compare(renderer, scene, things, bounces=8, bias=0.015 if roughness else 0.005)


def test_a_textured_floor_under_an_area_light(renderer):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 5, 3), np.uint8)
    scene = look(scene_under(), (0.5, 2, 3))
    scene.add(square(), Matte(texture=Texture(pixels, scale=2)), scale=8)
    scene.add(Sphere(radius=0.5), Emissive(GOLD, 20), position=(1, 3, 0))
    scene.add(Box(), Matte(0.7), position=(0, 0.4, 0), scale=0.8)
    bitmap = mi.Bitmap(srgb_decoded(pixels[::-1]).astype(np.float32))  # its rectangle's v runs the other way
    texture = {"type": "bitmap", "bitmap": bitmap, "raw": True, "to_uv": Transform().scale([2, 2, 1])}
    things = [
        floor(8, {"type": "diffuse", "reflectance": texture}),
        ball(0.5, (1, 3, 0), diffuse(0))
        | {"light": {"type": "area", "radiance": rgb(np.multiply(GOLD, 20))}},
        {"type": "cube", "to_world": Transform().translate([0, 0.4, 0]).scale(0.4), "bsdf": diffuse(0.7)},
    ]
    compare(renderer, scene, things)


def test_depth_of_field(renderer):
    scene, things = look(scene_under(0.1), (0, 0, 4), fov=30), [{"type": "constant", "radiance": rgb(0.1)}]
    scene.camera.aperture = 0.5
    for position, color in (
        ((-0.3, 0.2, 2), (3, 0, 0)),
        ((0.4, 0.4, 0), (0, 3, 0)),
        ((0.5, -1, -5), (0, 0, 9)),
    ):
        scene.add(Sphere(radius=0.25), Emissive(color), position=position)
        things.append(ball(0.25, position, diffuse(0)) | {"light": {"type": "area", "radiance": rgb(color)}})
    compare(renderer, scene, things, bounces=0, spp=512)


@pytest.mark.parametrize("g", [0, 0.6])
def test_fog_with_a_beam_and_a_sky(renderer, g):
    scene = look(scene_under(0.1), (0, 2.5, 4), (0, 0.5, 0))
    scene.fog = Fog(0.4, (0.9, 0.7, 0.5), top=2, anisotropy=g)
    scene.add(Plane(size=200), Matte(0.5))
    scene.add(SpotLight("white", 30, direction=(0, -1, 0), angle=25, softness=0), position=(0, 3, 0))
    medium = {
        "type": "homogeneous",
        "sigma_t": 0.4,
        "albedo": rgb((0.9, 0.7, 0.5)),
        "phase": {"type": "hg", "g": g},
    }
    slab = Transform().translate([0, 0.5, 0]).scale([99, 1.5, 99])
    aim = Transform().look_at([0, 3, 0], [0, 0, 0], [0, 0, 1])
    things = [
        {"type": "constant", "radiance": rgb(0.1)},
        floor(200, diffuse(0.5)),
        {"type": "cube", "to_world": slab, "bsdf": {"type": "null"}, "interior": medium},
        {"type": "spot", "to_world": aim, "intensity": rgb(30), "cutoff_angle": 25, "beam_width": 24.999},
    ]
    compare(renderer, scene, things, bounces=24)


@pytest.mark.parametrize(("peak", "g", "bounces"), [(6, 0.6, 3), (24, -0.3, None)])
def test_a_volume_with_a_beam_and_a_sky(renderer, peak, g, bounces):
    from benchmarks.versus.to_mitsuba import describe_volume

    random = np.random.default_rng(0)
    density, colors = (
        peak * random.random((5, 19, 11)) ** 4,
        random.uniform((0.95, 0.8, 0.3), 1, (3, 2, 4, 3)),
    )
    density[:, 9:, :5] = 0
    scene = look(scene_under(0.3), (0, 2.5, 3), (0, 1, 0))
    scene.add(Plane(size=200), Matte(0.5))
    scene.add(SpotLight("white", 10, direction=(0, -1, 0), angle=25, softness=0), position=(0, 4, 0))
    volume = Volume(density, (1.5, 1, 2), color=colors, anisotropy=g)
    node = scene.add(volume, position=(0, 1.2, 0), rotation=(10, 30, 20), scale=(1, 1.3, 0.8))
    aim = Transform().look_at([0, 4, 0], [0, 0, 0], [0, 0, 1])
    things = [
        {"type": "constant", "radiance": rgb(0.3)},
        floor(200, diffuse(0.5)),
        describe_volume(volume, node.world_matrix),
        {"type": "spot", "to_world": aim, "intensity": rgb(10), "cutoff_angle": 25, "beam_width": 24.999},
    ]
    compare(renderer, scene, things, bounces)
