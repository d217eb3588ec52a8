"""The values that a material's GLSL is given."""

import copy
import pickle

import numpy as np
import pytest

from engine import Material, RaywalkError
from engine.content.uniforms import packed_uniforms

GLSL = "uniform float power = 8.0; uniform vec3 tint; uniform int steps; uniform vec2 places[2];"


def test_values_are_live_and_belong_to_one_material():
    material = Material(uniforms={"power": 3}, shader=GLSL)
    twins = [copy.copy(material), copy.deepcopy(material), pickle.loads(pickle.dumps(material))]
    version = material.version
    material.uniforms["power"] = 3.0
    assert material.version == version
    material.uniforms["power"] += 1
    assert material.version > version and material.uniforms == {"power": 4}
    assert all(twin.uniforms == {"power": 3} for twin in twins) and not Material().uniforms


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"pwer": 1}, "did you mean 'power'"),
        ({"zoom": 1}, "uniform float zoom;"),
        ({"power": (1, 2)}, "one number"),
        ({"power": np.nan}, "finite"),
        ({"steps": 1.5}, "whole number"),
        ({"places": [1, 2]}, r"shape \(2, 2\)"),
        ({"tint": "rde"}, "did you mean 'red'"),
        ([1], "a dict"),
    ],
)
def test_a_bad_value_is_refused_and_changes_nothing(values, message):
    material = Material(shader=GLSL, uniforms={"power": 3})
    with pytest.raises(ValueError, match=message):
        material.uniforms = values
    assert material.uniforms == {"power": 3}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("uniform sampler2D map;", "one of float"),
        ("uniform vec4 a[N];", r"name\[8\]"),
        ("uniform mat4 a[999];", "at most"),
    ],
)
def test_a_bad_declaration_is_refused(source, message):
    with pytest.raises(ValueError, match=message):
        Material(shader=source)


def test_values_outlive_an_edit_of_the_glsl_unless_their_type_changes():
    material = Material(shader=GLSL, uniforms={"power": 3, "steps": 2})
    material.shader = "uniform float power;"
    assert packed_uniforms(material).view(np.float32)[1, 0] == 3
    material.shader = "uniform vec2 power;"
    with pytest.raises(RaywalkError, match="power is a vec2"):
        packed_uniforms(material)
