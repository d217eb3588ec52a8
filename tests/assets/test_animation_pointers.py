"""KHR_node_visibility and KHR_animation_pointer."""

import inspect
import math

import numpy as np
import pytest
from gltf_files import Gltf, everything, one_triangle
from numpy.testing import assert_allclose

from engine import Material, Scene
from engine.assets.gltf.pointers import FIELDS
from engine.scene.cameras.framing import open_model
from engine.scene.summary import summarize

HIDDEN = {"KHR_node_visibility": {"visible": False}}
LIGHT = "/extensions/KHR_lights_punctual/lights/0"


def point(gltf, pointer, values, interpolation="LINEAR"):
    """Makes this the file's only animation, with keys at 0 and 2 seconds."""
    gltf["animations"] = []
    gltf.animate(0, "pointer", [0, 2], values, interpolation)
    target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
    gltf["animations"][0]["channels"][0]["target"] = target
    gltf["extensionsUsed"] = gltf["extensionsRequired"] = ["KHR_animation_pointer", "KHR_node_visibility"]
    return gltf


def halfway(gltf, folder):
    _, model = gltf.load(folder)
    model.seek(1)
    assert model.skipped == []
    return model


def test_a_hidden_node_hides_all_below_it_until_an_animation_shows_it(tmp_path):
    gltf = Gltf()
    gltf["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    gltf.add("nodes", children=[1], extensions=HIDDEN)
    shown = {"KHR_node_visibility": {"visible": True}, "KHR_lights_punctual": {"light": 0}}
    gltf.add("nodes", mesh=gltf.mesh(), extensions=shown)
    point(gltf, "/nodes/0/extensions/KHR_node_visibility/visible", np.uint8([0, 7]), "STEP")
    model = open_model(scene := Scene(), gltf.save(tmp_path / "a.glb"))
    assert np.linalg.norm(scene.camera.position - (0.5, 0.5, 0)) < 2  # framed, although nothing shows yet
    for change, count in ((lambda: model.seek(1.9), 0), (lambda: model.seek(2), 1), (model.stop, 0)):
        change()
        assert (summarize(scene)["triangles"], summarize(scene)["lights"]) == (count, count)


def test_node_pointers_match_plain_channels(tmp_path):
    model = halfway(point(one_triangle(), "/nodes/0/rotation", [(0, 0, 0, 1), (0, 1, 0, 1e-9)]), tmp_path)
    assert_allclose(model.find("thing").forward, (-1, 0, 0), atol=1e-6)
    for pointer in ("/nodes/1/weights", "/nodes/1/weights/0"):
        assert halfway(point(everything(), pointer, [0, 0.5]), tmp_path).morph_weights() == pytest.approx(
            [0.25]
        )


def test_a_material_changes_in_its_own_load_alone_and_returns_to_rest(tmp_path):
    pointer = "/materials/0/pbrMetallicRoughness/baseColorFactor"
    scene, model = point(one_triangle(), pointer, [(1, 0, 0, 1), (0, 0, 1, 0.5)]).load(tmp_path)
    other = scene.load(model.file)
    model.seek(1)
    assert (*model.materials[0].color, model.materials[0].alpha) == pytest.approx((0.5, 0, 0.5, 0.75))
    assert other.materials[0].color == pytest.approx((1, 0, 0), abs=1e-9)
    model.stop()
    assert (model.materials[0].color, model.materials[0].alpha) == ((1, 1, 1), 1)


@pytest.mark.parametrize("path", FIELDS["material"])
def test_an_animated_value_gives_the_material_that_a_stored_one_does(tmp_path, path):
    width = sum(field.width for field in FIELDS["material"][path])
    value = [0.25, 0.5, 0.75, 0.125][:width] if width > 1 else 1.25 if "ior" in path else 0.25

    def file(stored):
        gltf = one_triangle(extensions={"KHR_materials_volume": {"attenuationDistance": 9}})
        owner, (*steps, last) = gltf["materials"][0], path.split("/")
        for step in steps:
            owner = owner.setdefault(step, gltf.texture([[1]]) if step.endswith("Texture") else {})
        owner.update({last: value} if stored else {})
        return gltf

    def numbers(model):
        names = inspect.signature(Material).parameters
        return {name: getattr(model.materials[0], name) for name in names if "texture" not in name}

    expected = numbers(file(stored=True).load(tmp_path)[1])
    assert (
        numbers(halfway(point(file(stored=False), f"/materials/0/{path}", [value] * 2), tmp_path)) == expected
    )


@pytest.mark.parametrize(
    ("name", "end", "expected"),
    [("offset", (1, 3), (0.5, 1.5)), ("scale", (1, 3), (0.5, 1.5)), ("rotation", math.pi, 90)],
)
def test_texture_transforms(tmp_path, name, end, expected):
    pointer = f"/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/{name}"
    model = halfway(point(everything(), pointer, [np.zeros_like(end), end]), tmp_path)
    assert getattr(model.materials[0].texture, name) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("path", "values", "expected"),
    [
        ("intensity", [0, 8], {"intensity": 4}),
        ("color", [(1, 0, 0), (0, 1, 0)], {"color": (0.5, 0.5, 0)}),
        ("spot/innerConeAngle", [0, 0.5], {"angle": math.degrees(1), "softness": 0.75}),
        ("spot/outerConeAngle", [0.5, 1], {"angle": math.degrees(0.75), "softness": 1 / 3}),
    ],
)
def test_every_lamp_of_a_light_follows(tmp_path, path, values, expected):
    gltf = point(everything(), f"{LIGHT}/{path}", values)
    gltf["extensions"]["KHR_lights_punctual"]["lights"][0]["spot"]["innerConeAngle"] = 0.5
    gltf["nodes"][0]["extensions"] = {"KHR_lights_punctual": {"light": 0}}
    lights = [node.light for node in halfway(gltf, tmp_path).walk() if node.light]
    for name, value in expected.items():
        assert_allclose([getattr(light, name) for light in lights], [value] * 2)


def test_the_first_view_follows_its_lens(tmp_path):
    gltf = point(everything(), "/cameras/0/perspective/yfov", [math.pi / 6, math.pi / 2])
    model = open_model(scene := Scene(), gltf.save(tmp_path / "a.glb"))
    assert scene.camera.fov == pytest.approx(30)
    model.seek(1)
    assert scene.camera.fov == pytest.approx(60)


def test_a_spline_that_overshoots_stays_in_range(tmp_path):
    gltf = point(
        one_triangle(),
        "/materials/0/pbrMetallicRoughness/roughnessFactor",
        [0, 1, 9, -9, 1, 0],
        "CUBICSPLINE",
    )
    assert halfway(gltf, tmp_path).materials[0].roughness == 1


def test_what_the_engine_lacks_is_named(tmp_path):
    _, model = point(everything(), f"{LIGHT}/range", [1, 2]).load(tmp_path)
    assert model.skipped == [f"the animation of '{LIGHT}/range'"]
