"""The first view of a model is neither black nor washed out."""

import math

import numpy as np
import pytest
from gltf_files import Gltf, soup

from engine import Box, Capsule, Plane, Scene, Torus
from engine.scene.cameras.first_light import ViewLamp, remove_view_lamp
from engine.scene.cameras.framing import open_model
from engine.scene.summary import summarize

LAMBERT = {"KHR_materials_specular": {"specularFactor": 0}}
RED, GREY = [0.8, 0, 0, 1], [0.5, 0.5, 0.5, 1]
DOWNWARD = [-(0.5**0.5), 0, 0, 0.5**0.5]


def add(gltf, corners, color=GREY, **material):
    pbr = {"baseColorFactor": color, "metallicFactor": 0, "roughnessFactor": 0}
    number = gltf.add("materials", pbrMetallicRoughness=pbr, **{"extensions": LAMBERT} | material)
    gltf.add("nodes", mesh=gltf.mesh(corners, material=number))


def add_light(gltf, light, **placing):
    gltf["extensions"] = {"KHR_lights_punctual": {"lights": [light]}}
    gltf.add("nodes", extensions={"KHR_lights_punctual": {"light": 0}}, **placing)


def add_camera(gltf, yfov, **placing):
    gltf.add("nodes", camera=gltf.add("cameras", type="perspective", perspective={"yfov": yfov}), **placing)


def opened(gltf, folder):
    open_model(scene := Scene(), gltf.save(folder / "model.glb"))
    return scene


def has_lamp(scene):
    return any(isinstance(node.light, ViewLamp) for node in scene.nodes)


SHELLS = {
    "box": (soup(Box((20, 11, 20)), at=(0, 4.5, 0)), {}),
    "inward box": (soup(Box(500), inside_out=True), {}),
    "two-sided ball": (soup(Capsule(40, 80)), {"doubleSided": True}),
    "unlit ball": (soup(Capsule(900, 1800), inside_out=True), {"extensions": {"KHR_materials_unlit": {}}}),
}


@pytest.mark.parametrize("has_camera", [True, False])
@pytest.mark.parametrize("shell", SHELLS)
def test_a_model_in_its_own_sky_box_is_seen(tmp_path, renderer, shell, has_camera):
    gltf = Gltf()
    add(gltf, soup(Box((2, 3, 2)), at=(0, 1.5, 0)), RED)
    add(gltf, soup(Plane(18)))
    add(gltf, SHELLS[shell][0], **SHELLS[shell][1])
    if has_camera:
        add_light(gltf, {"type": "directional"}, rotation=DOWNWARD)  # which the shell shuts out
        add_camera(gltf, 0.8, translation=[0, 1.5, 6])
    scene = opened(gltf, tmp_path)
    red, green, _ = renderer.render(scene, (16, 12), 16)[4:8, 7:9].mean(axis=(0, 1))
    assert 0.1 < red < 2 and green < 0.01
    assert summarize(scene)["lights"] == has_camera


def test_only_a_room_that_no_light_reaches_gets_a_lamp(tmp_path):
    def room(walls):
        add(gltf := Gltf(), walls)
        return gltf

    walls = soup(Box((5, 3, 8)), inside_out=True)
    scene = opened(room(walls), tmp_path)
    assert has_lamp(scene) and (np.abs(scene.camera.position) < (2.5, 1.5, 4)).all()
    remove_view_lamp(scene)
    assert not has_lamp(scene)

    is_roof = np.repeat((walls.reshape(-1, 3, 3)[..., 1] > 0).all(axis=1), 3)
    lit, glowing, glazed = room(walls), room(walls), room(walls[~is_roof])
    add_light(lit, {"type": "point"})
    add(glowing, soup(Plane(1), at=(0, 1.4, 0), inside_out=True), emissiveFactor=[1, 1, 1])
    add(glazed, walls[is_roof], extensions={"KHR_materials_transmission": {"transmissionFactor": 1}})
    for gltf in (lit, glowing, glazed):
        add_camera(gltf, 1, translation=[0, 0, 3])
        assert not has_lamp(opened(gltf, tmp_path))


def test_a_small_closed_thing_is_not_the_sky_of_what_it_hides(tmp_path):
    add(gltf := Gltf(), np.concatenate([soup(Box(2)), soup(Box(0.1))]))
    assert np.abs(opened(gltf, tmp_path).camera.position).max() > 1


@pytest.mark.parametrize("kind", ["bulb", "glowing"])
def test_the_sky_does_not_outshine_a_small_lamp(tmp_path, renderer, kind):
    add(gltf := Gltf(), soup(Plane(10)))
    add_camera(gltf, 0.1, translation=[0, 1, 0], rotation=DOWNWARD)
    if kind == "bulb":
        add(gltf, soup(Torus(), 0.1, (0, 2, 0)))
        add_light(gltf, {"type": "point", "intensity": 4 * math.pi}, translation=[0, 2, 0])
    else:  # the floor sees one face, of 0.01 square metres
        strength = {"KHR_materials_emissive_strength": {"emissiveStrength": 400 * math.pi}}
        add(gltf, soup(Box(0.1), at=(0, 2.05, 0)), emissiveFactor=[1, 1, 1], extensions=strength)
    # The lamp alone gives an irradiance of pi, and so the floor a radiance of 0.5.
    assert 0.48 < renderer.render(opened(gltf, tmp_path), (8, 8), 64).mean() < 0.62
