"""A material's own GLSL function."""

import numpy as np
import pytest
from studio import (
    assert_mean,
    irradiance,
    look_down,
    needs_compiler,
    pixel_centres,
    scene_under,
    square,
    srgb_decoded,
)

from engine import Material, Matte, Plane, RaywalkError, Sphere
from engine.gpu import spirv

pytestmark = needs_compiler

X, Y = pixel_centres((8, 8), 1)


def shaded(body, before="", **settings):
    return Matte(shader=f"{before}void shade(Point p, inout Surface s) {{ {body} }}", **settings)


def from_above(material):
    scene = look_down(scene_under(), 1, above=1)
    scene.add(square(), material)
    return scene


def test_two_textures_blend(renderer):
    first, second = (200, 30, 90), (10, 250, 120)
    body = "s.color *= mix(image(0, p.uv), image(1, p.uv), p.uv.x).rgb;"
    scene = from_above(shaded(body, color=0.5, shader_textures=[[[first]], [[second]]]))
    share = (X + 0.5)[..., None]
    expected = 0.5 * ((1 - share) * srgb_decoded(first) + share * srgb_decoded(second))
    np.testing.assert_allclose(renderer.render(scene, (8, 8), 64, view="albedo"), expected, atol=1e-3)


def test_a_pattern_sees_world_and_local_position_and_time(renderer):
    body = "s.emission = vec3(stripes(p.position.x), stripes(p.local.z), p.time);"
    helper = "float stripes(float x) { return step(0.5, fract(2.0 * x)); }\n"
    scene = look_down(scene_under(), 1, (100.25, 0), above=1)
    scene.add(Plane(size=0.5), shaded(body, helper), position=(100.25, 0, 0), scale=2)
    scene.advance(0)
    for _ in range(2):
        scene.advance(0.25)
        expected = np.dstack([(2 * X + 0.5) % 1 > 0.5, -Y % 1 > 0.5, np.full_like(X, scene.time)])
        np.testing.assert_allclose(renderer.render(scene, (8, 8), 64), expected, atol=0.02)
    assert scene.time == 0.5


def test_computed_light_shines_on_other_things(renderer):
    scene = scene_under()
    scene.add(
        Sphere(radius=0.9), shaded("s.color = vec3(0); s.emission = vec3(1, 2, 3);"), position=(0, 1, 0)
    )
    assert_mean(irradiance(renderer, scene), np.pi * 0.81 * np.array([1, 2, 3]))


def test_computed_inputs_act_as_the_same_plain_ones_and_are_kept_in_range(renderer):
    def picture(material):
        scene = look_down(scene_under(np.arange(32.0).reshape(4, 8)), 2, above=3)
        scene.add(Sphere(radius=1), material)
        return renderer.render(scene, (8, 8), 16)

    body = (
        "s.metallic = 0.5; s.roughness = 0.3; s.specular = 7.0; s.clearcoat = 9.0; s.sheenColor = vec3(-1);"
    )
    expected = picture(Material(metallic=0.5, roughness=0.3, clearcoat=1))
    assert np.abs(picture(shaded(body)) - expected).mean() < 1e-3 * expected.mean()


def test_materials_may_use_the_same_names_as_each_other_and_as_the_engine(renderer):
    scene = look_down(scene_under(), 1, above=1)
    for x, level in ((-0.5, 0.25), (0.5, 0.75)):
        before = f"""#define GAIN {level}
            const float PI = 3.0, LEVEL = GAIN;
            struct Pair {{ float x, color; }};
            float hash(float x) {{ return Pair(x, LEVEL).color * x / PI; }}
            const float[2] parts = float[](0.5, 0.5); // float mix(
            Pair emission(float x) {{ return Pair(hash(x) * (parts[0] + parts[1]), mix(0.0, 1.0, x)); }}
        """
        scene.add(Plane(), shaded("s.emission = vec3(emission(3.0).x);", before), position=(x, 0, 0))
    np.testing.assert_allclose(renderer.render(scene, (2, 1), 1)[0, :, 0], (0.25, 0.75), rtol=1e-5)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_mistake_is_named_with_its_line_and_the_renderer_carries_on(renderer, newline):
    lines = ["// rust", "void shade(Point p, inout Surface s) {", "    s.color = vec3(rusty);", "}"]
    scene = from_above(material := Matte(shader=newline.join(lines)))
    with pytest.raises(RaywalkError, match=r"Material\.shader:3: .*rusty"):
        renderer.render(scene, (2, 2), 1)
    material.shader = material.shader.replace("rusty", "0.25")
    assert (renderer.render(scene, (2, 2), 1, view="albedo") == 0.25).all()


def test_a_missing_function_is_named(renderer):
    with pytest.raises(RaywalkError, match=r"void shade\(Point p, inout Surface s\)"):
        renderer.render(from_above(Matte(shader="float pattern() { return 1.0; }")), (2, 2), 1)


def test_uniforms_of_each_type_reach_their_own_material_without_a_recompile(renderer, monkeypatch):
    before = """
        uniform float gain = 2.0, unset; // uniform float ignored;
        uniform vec3 tint = vec3(0.0, 0.0, 1.0);
        uniform int chosen; uniform bool on; uniform mat2 turn; uniform vec2 places[3];
    """
    body = "s.emission = gain * tint * image(0, p.uv).r + vec3(turn * places[chosen], float(on) + unset);"
    turn, places = [[1, 2], [3, 5]], [[0, 0], [1, 0], [1, 10]]
    left = shaded(body, before, shader_textures=[[[(255, 0, 0)]]])
    right = shaded(body, before, uniforms={"tint": "red", "turn": turn, "places": places, "chosen": 2})
    scene = look_down(scene_under(), 1, above=1)
    scene.add(Plane(), left, position=(-0.5, 0, 0))
    scene.add(Plane(), right, position=(0.5, 0, 0))
    np.testing.assert_allclose(renderer.render(scene, (2, 1), 1)[0], [[0, 0, 2], [23, 53, 0]], rtol=1e-5)

    monkeypatch.setattr(spirv, "load", None)
    left.uniforms["gain"] = 0.5
    right.uniforms.update(chosen=1, on=True)
    del right.uniforms["tint"]
    np.testing.assert_allclose(renderer.render(scene, (2, 1), 1)[0], [[0, 0, 0.5], [1, 3, 3]], rtol=1e-5)
