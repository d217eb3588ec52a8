"""Distance fields on the host: their GLSL against numpy, and queries against shapes with a formula."""

import copy
import pickle

import numpy as np
import pytest
from studio import needs_compiler

from engine import SDF, Box, Plane, RaywalkError, Scene, Sphere
from engine.accel.fields.probe import probe_of
from engine.scene.summary import summarize

pytestmark = needs_compiler

DOWN = (0, -1, 0)
BALL = "uniform float radius = 1.0; float sdf(vec3 p) { return length(p) - radius; }"
RING = "float sdf(vec3 p) { return length(vec2(length(p.xz) - 1.0, p.y)) - 0.3; }"


def test_rays_meet_a_field_sphere_where_they_meet_a_sphere():
    random, found = np.random.default_rng(0), []
    origins = random.normal(size=(2000, 3)) * random.choice([0.5, 5, 3000], (2000, 1))
    ways = random.normal(size=(2000, 3)) - origins
    for shape in (SDF(BALL), Sphere(1.0002)):
        scene = Scene()
        scene.add(Box(0.8), position=(1, 1, 1))
        scene.add_many(
            shape, positions=[(0, 0, 0), (2, 0, 1), (9, 9, 9)], scales=[(1, -2, 0.7)] * 2 + [(0, 0, 0)]
        )
        found.append(scene.raycast(origins, ways))
    ours, theirs = found
    alike = (
        ours.found & (ours.indices == theirs.indices) & np.isclose(ours.distances, theirs.distances, 0, 0.01)
    )
    assert alike.sum() > 0.995 * theirs.found.sum() > 900 and (ours.found == theirs.found).mean() > 0.998
    assert np.median(np.abs(ours.distances[alike] - theirs.distances[alike])) < 1e-5
    assert ours.normals[alike] == pytest.approx(theirs.normals[alike], abs=0.01)


def rotation(angle):
    return np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])


def hashed(n):
    return ((n * 747796405 + 2891336453) % 2**32 >> 20 ^ 77) / 4096


# GLSL statements that give `d`, and the same by its specification.
CASES = [
    (
        "d = sin(x) * cos(y) + atan(y, x) - tanh(z);",
        lambda x, y, z: np.sin(x) * np.cos(y) + np.arctan2(y, x) - np.tanh(z),
    ),
    (
        "d = mod(x, -0.3) + fract(y) * sign(z) + ceil(x);",
        lambda x, y, z: x % -0.3 + y % 1 * np.sign(z) + np.ceil(x),
    ),
    (
        "d = pow(abs(x), y) * 1e-2 + exp2(z) + log(2.0 + y);",
        lambda x, y, z: abs(x) ** y / 100 + 2**z + np.log(2 + y),
    ),
    (
        "d = mix(x, y, smoothstep(-1.0, 1.0, z)) + clamp(x, -0.2, 0.1) * step(y, z);",
        lambda x, y, z: x + (y - x) * (0.5 + 0.75 * z - z**3 / 4) + np.clip(x, -0.2, 0.1) * (z >= y),
    ),
    (
        "p.xz *= mat2(cos(y), -sin(y), sin(y), cos(y)); d = (turn * p.zx).x;",
        lambda x, y, z: (1, 2) @ ((x, z) @ rotation(y))[::-1],
    ),
    (
        "mat3 m = mat3(2.0) + outerProduct(p, p.zxx);d = (inverse(transpose(m) * m) * p).y + determinant(m);",
        lambda *p: (
            np.linalg.solve((m := 2 * np.eye(3) + np.outer(p, (p[2], p[0], p[0]))).T @ m, p)[1]
            + np.linalg.det(m)
        ),
    ),
    (
        "d = cross(p, reflect(p, vec3(0, 1, 0))).z + refract(normalize(p), vec3(0, 0, 1), 0.5).x;",
        lambda x, y, z: -2 * x * y + 0.5 * x / np.sqrt(x * x + y * y + z * z),
    ),
    (
        "int k = int(9.0 * x); d = float(k / 2 + (k >> 1) * abs(k) + max(k, -3));",
        lambda x, y, z: int((k := int(9 * x)) / 2) + (k >> 1) * abs(k) + max(k, -3),
    ),
    (
        "uint h = uint(50.0 + 40.0 * x) * 747796405u + 2891336453u; d = float(h >> 20 ^ 77u) / 4096.0;",
        lambda x, y, z: hashed(int(50 + 40 * x)),
    ),
    (
        "Ball b[2] = Ball[2](Ball(p, 1.0), Ball(-p, 2.0));"
        "int k = int(x > 0.0); b[k].at[k] = 5.0; d = sum(b[1].at) * b[k].size;",
        lambda x, y, z: 2 * (5 - x - z) if x > 0 else -x - y - z,
    ),
    (
        "for (int i = 0;; i++) { if (i == 1) continue; if (i > 3 || halved(y) > 0.1) break; d += y; }",
        lambda x, y, z: 0 if y > 0.2 else y * 7 / 8,
    ),
    (
        "do { d += modf(3.0 * x, z) + z; } while (any(lessThan(vec2(d, 9), vec2(-9))));",
        lambda x, y, z: 3 * x,
    ),
]
PRELUDE = """
uniform int which; uniform mat2 turn;
struct Ball { vec3 at; float size; };
float halved(inout float value) { value *= 0.5; return value; }
float sdf(vec3 p) { float x = p.x, y = p.y, z = p.z, d = 0.0; switch (which) {"""


@pytest.mark.parametrize("which", range(len(CASES)))
def test_the_host_computes_what_glsl_specifies(which):
    cases = "".join(f"case {index}: {{ {code} break; }}\n" for index, (code, _) in enumerate(CASES))
    field = SDF(f"{PRELUDE}{cases}}} return d; }}", 2000, uniforms={"which": which, "turn": [(1, 2), (3, 4)]})
    field.tolerance, points = 0.01, np.random.default_rng(which).uniform(-1, 1, (100, 3))
    probe = probe_of(field)
    expected = [CASES[which][1](*point) for point in points]
    assert probe.distances(points / probe.scale) * probe.scale + 0.01 == pytest.approx(
        expected, rel=1e-3, abs=1e-4
    )


def test_uniforms_and_the_box_change_the_shape_at_once():
    scene = Scene()
    ball = scene.add(SDF(BALL))

    def height(at=scene):
        return pytest.approx(9 - at.raycast((0, 9, 0), DOWN).distance, abs=2e-3)

    assert (
        height() == 1
        and not scene.raycast((0, 9, 0), DOWN, ignore=ball)
        and not scene.raycast((0, 9, 0), DOWN, 7)
    )
    ball.shape.uniforms["radius"] = 0.5
    assert height() == height(copy.deepcopy(scene)) == height(pickle.loads(pickle.dumps(scene))) == 0.5
    ball.shape.size = (2, 0.4, 2)
    assert height() == 0.2 and scene.raycast((0.3, 9, 0), DOWN).normal == pytest.approx((0, 1, 0), abs=1e-3)
    assert summarize(scene)["fields"] == 1


def test_things_pass_through_a_ring_and_rest_on_it():
    scene = Scene()
    ring = scene.add(SDF(RING, (2.6, 0.6, 2.6)))
    through, onto = (scene.add(Sphere(0.2), position=(x, 2, 0)) for x in (0, 1))
    assert not scene.move(through, (0, -4, 0))
    assert scene.move(onto, (0, -2, 0), slide=False)[0].node is ring
    assert onto.position.y == pytest.approx(0.5, abs=0.08)
    assert scene.overlap_sphere((1, 0, 0), 0.05)[0].node is ring and not scene.overlap_sphere((0, 0, 0), 0.6)
    scene.add(Plane(9), position=(0, -3, 0))
    lid, pebble = (
        scene.add(Box((3, 0.2, 3)), position=(0, 1.2, 0), mass=1),
        scene.add(SDF(BALL), scale=0.3, mass=1),
    )
    onto.remove(), through.remove()
    for _ in range(100):
        scene.advance(1 / 60)
    assert (lid.position.y, pebble.position.y) == pytest.approx((0.4, -2.7), abs=0.03)


@pytest.mark.parametrize(
    ("glsl", "message"),
    [
        ("float distance(vec3 p) { return 1.0; }", r"defines float sdf\(vec3 p\)"),
        ("float sdf(vec3 p) {\n return lenght(p); }", r"SDF.glsl:2: 'lenght'"),
        ("float sdf(vec3 p) { while (p.x < 9.0) p.y += 1.0; return p.y; }", "loop that has not ended"),
        ("float sdf(vec3 p) { return float(bitCount(int(p.x))); }", "may not use"),
    ],
)
def test_mistakes_are_named_where_the_field_is_added(glsl, message):
    scene = Scene()
    with pytest.raises((ValueError, RaywalkError), match=message):
        scene.add(SDF(glsl))
    assert not scene.nodes
