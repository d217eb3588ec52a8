"""The compiler in the `glsl` extra does what one on PATH does."""

import importlib.util
import sys

import numpy as np
import pytest
from studio import look_down, scene_under

from engine import Matte, Plane, RaywalkError
from engine.core import glsl
from engine.gpu import spirv

needs_extra = pytest.mark.skipif(not importlib.util.find_spec("slangpy"), reason="needs the glsl extra")


@pytest.fixture(autouse=True)
def no_compiler_on_path(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(spirv, "read_cached", lambda name: None)
    monkeypatch.setattr(spirv, "write_cached", lambda name, code: None)


def test_with_none_the_error_says_how_to_get_one(monkeypatch):
    monkeypatch.setitem(sys.modules, "slangpy", None)
    with pytest.raises(RaywalkError, match=r"pip install .*\[glsl\]"):
        glsl.compile_glsl("a.comp", "#version 450\nvoid main() {}")


@needs_extra
def test_the_extra_compiles_a_material_and_names_a_mistake(renderer):
    scene = look_down(scene_under(), 1, above=1)
    material = Matte(shader="// ü\nvoid shade(Point p, inout Surface s) { s.emission = vec3(1, 2, three); }")
    scene.add(Plane(2), material)
    with pytest.raises(RaywalkError, match=r"^Material\.shader:2: .*three"):
        renderer.render(scene, (2, 2), 1)
    material.shader = material.shader.replace("three", "3")
    np.testing.assert_allclose(renderer.render(scene, (2, 2), 1)[0, 0], (1, 2, 3))
