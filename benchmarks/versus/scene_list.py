"""The scenes of the comparison, in materials and lights that both renderers express."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.versus.references import OWN_REL_MSE
from engine import DirectionalLight, Glass, ImageSky, Material, Matte, Metal, Plane, Scene, Sky
from engine.renderer.gpu_scene.daylight import daylight
from engine.scene.cameras.framing import open_model
from scenes import weekend

HDR_SKY = "assets/env/rooitou_park_1k.hdr"
METAL_ROUGHNESS = (0.1, 0.25)
CHANGES = (
    "Changed on both sides, outside the yardstick scenes: glossy non-metals are Lambert, with their textures;"
    " cut-outs are opaque; glass is clear; metals but white mirrors have a roughness of"
    f" {METAL_ROUGHNESS[0]} to {METAL_ROUGHNESS[1]}, as Mitsuba drops light that bounces between facets;"
    " weekend's sky and sun are one picture. The 10,000 bunnies repeat a patch of 100: raywalk has one"
    " instance a bunny, Mitsuba one a patch, as tracing its code for thousands takes too long."
)


def _yardstick(name: str, scene: Scene, shared: Path) -> None:
    path = shared / "yardstick" / f"{name}.gltf"
    open_model(scene, path)
    extras = json.loads(path.read_bytes())["asset"]["extras"]
    scene.sky, scene.bounces = extras["sky"], extras["bounces"]


def _fireplace(scene: Scene, shared: Path) -> None:
    open_model(scene, shared / "assets/meshes/fireplace_room.glb")
    scene.sky, scene.bounces = ImageSky(shared / HDR_SKY, strength=8), 4


def _dragon(scene: Scene, shared: Path) -> None:
    jade = Matte((0.35, 0.6, 0.4))
    scene.load(shared / "assets/meshes/dragon.ply", material=jade, scale=10, position=(0, -0.53, 0))
    scene.add(Plane(12), Matte(0.5))
    scene.sky, scene.bounces = ImageSky(shared / HDR_SKY), 4
    scene.camera.position, scene.camera.fov = (0.6, 1.4, 2.7), 40
    scene.camera.look_at((0, 0.7, 0))


def _weekend(scene: Scene, shared: Path) -> None:
    weekend.build(scene)
    assert isinstance(scene.sky, Sky)
    scene.sky, scene.bounces = _as_picture(scene.sky), 8


def _bunnies(scene: Scene, shared: Path) -> None:
    model = scene.load(shared / "assets/meshes/bunny.ply")
    bunny = next(node.shape for node in model.walk() if node.shape)
    model.remove()
    random = np.random.default_rng(0)
    grid = np.mgrid[:10, :10].reshape(2, -1).T
    patch = grid + random.uniform(-0.15, 0.15, grid.shape)
    x, z = (10 * grid[:, None] + patch - 49.5).reshape(-1, 2).T
    scales, yaws = np.tile([random.uniform(4, 6, len(patch)), random.uniform(0, 360, len(patch))], len(grid))
    field = scene.add_many(
        bunny,
        Matte((0.7, 0.55, 0.4)),
        positions=np.c_[x, -bunny.geometry.bounds[0, 1] * scales, z],
        rotations=np.outer(yaws, (0, 1, 0)),
        scales=scales,
    )
    field.data["patch"] = len(patch)
    scene.add(Plane(110), Matte(0.5))
    scene.add(DirectionalLight(intensity=3, direction=(-0.5, -0.8, -0.3)))
    scene.sky, scene.bounces = 0.3, 4
    scene.camera.position, scene.camera.fov = (44, 7, 47), 40
    scene.camera.look_at((30, 0, 30))


SCENES: dict[str, Callable[[Scene, Path], None]] = {
    **{name: partial(_yardstick, name) for name in ("cornell", "glass", "bunny", "sponza", "lamps")},
    "fireplace": _fireplace,
    "dragon": _dragon,
    "weekend": _weekend,
    "bunnies": _bunnies,
}
HARD = {name: partial(_yardstick, f"hard/{name}") for name in OWN_REL_MSE}


def build(name: str, shared: Path) -> Scene:
    scene = Scene()
    (SCENES | HARD)[name](scene, shared)
    common: dict[Material, Material] = {}
    for node in scene.nodes:
        if node.shape:
            node.material = common.setdefault(node.material, _common_material(node.material))
    return scene


def _common_material(material: Material) -> Material:
    if material.transmission:
        return Glass(ior=material.ior)
    if material.metallic:
        is_mirror = material.roughness == 0 and min(material.color) == 1
        return Metal(material.color, 0 if is_mirror else float(np.clip(material.roughness, *METAL_ROUGHNESS)))
    return Matte(material.color, texture=material.texture, emission=material.radiance, alpha_mode="opaque")


def _as_picture(sky: Sky) -> ImageSky:
    """Mitsuba has no sun with a disc, so it is painted into the sky."""
    pixels, sun = daylight(sky)
    pixels = pixels.repeat(2, axis=0).repeat(4, axis=1)
    height, width, _ = pixels.shape
    polar = (np.arange(height)[:, None] + 0.5) / height * np.pi
    turn = ((np.arange(width) + 0.5) / width - 0.5) * 2 * np.pi
    elevation = np.radians(sky.sun_elevation)
    toward_sun = np.cos(polar) * np.sin(elevation) + np.sin(polar) * np.cos(turn) * np.cos(elevation)
    disc = toward_sun > np.cos(np.radians(sun.angle / 2))
    solid_angle = (disc * np.sin(polar)).sum() * 2 * np.pi**2 / disc.size
    pixels[disc] += np.array(sun.color) / solid_angle
    return ImageSky(pixels, sky.strength, -sky.sun_azimuth)
