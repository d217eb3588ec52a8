import json
import math

import numpy as np
import pytest
from gltf_files import TRIANGLE, Gltf, everything, one_triangle, shaped_nodes, world_vertices
from numpy.testing import assert_allclose, assert_array_equal

from engine import Scene


def slider(interpolation="LINEAR", xs=(10, 20, 0)):
    gltf = one_triangle()
    gltf.animate(0, "translation", [1, 3, 4], [(x, 0, 0) for x in xs], interpolation, "slide")
    gltf.animate(0, "scale", [0, 1], [(2, 2, 2), (4, 4, 4)], name="grow")
    return gltf


@pytest.mark.parametrize(
    ("interpolation", "xs", "expected"),
    [
        ("STEP", (10, 20, 0), [10, 10, 10, 20, 20, 0]),
        ("LINEAR", (10, 20, 0), [10, 10, 12.5, 20, 10, 0]),
        # Values and slopes of t cubed, which a cubic spline follows exactly.
        ("CUBICSPLINE", (3, 1, 3, 27, 27, 27, 48, 64, 48), [1, 1, 1.5**3, 27, 3.5**3, 64]),
    ],
)
def test_interpolations(tmp_path, interpolation, xs, expected):
    _, model = slider(interpolation, xs).load(tmp_path)
    for time, x in zip([0, 1, 1.5, 3, 3.5, 4], expected, strict=True):
        model.seek(time)
        assert model.find("thing").position.x == pytest.approx(x)


def test_rotations_turn_evenly_and_the_short_way(tmp_path):
    gltf = one_triangle()
    gltf.animate(0, "rotation", [0, 1], [(0, 0, 0, 1), (0, -math.sin(math.pi / 3), 0, -0.5)])
    _, model = gltf.load(tmp_path)
    model.seek(0.25)
    assert_allclose(model.find("thing").rotation, (0, 30, 0), atol=1e-4)


def test_playing_pausing_and_choosing(tmp_path):
    scene, model = slider().load(tmp_path)
    thing = model.find("thing")
    assert (model.animations, model.animation, model.duration) == (["slide", "grow"], "slide", 4)
    scene.advance(6)
    assert (model.time, thing.position.x) == pytest.approx((2, 15))
    model.pause()
    scene.advance(1)
    model.play("slide")
    assert model.time == 2
    model.play("grow", loop=False, speed=0.5)
    scene.advance(1)
    assert (thing.position.x, thing.scale.x) == pytest.approx((0, 3))
    scene.advance(5)
    assert (thing.scale.x, model.playing) == (pytest.approx(4), False)
    model.play(speed=-1)
    scene.advance(0.25)
    assert thing.scale.x == pytest.approx(3.5)
    model.stop()
    assert thing.scale.x == 1
    with pytest.raises(ValueError, match="did you mean 'slide'"):
        model.play("slid")
    model.remove()
    assert not scene._handlers["frame"]


def test_small_steps_reach_keys_and_loops_on_time(tmp_path):
    scene, model = slider("STEP").load(tmp_path)
    for frame in range(1, 300):
        scene.advance(1 / 30)
        assert model.find("thing").position.x == (20 if frame % 120 >= 90 else 10)


def arm():
    """One vertex follows a still joint, one an elbow at (1, 0, 0), and one both."""
    gltf = Gltf()
    attributes = {
        "NORMAL": gltf.accessor([(0, 1, 0)] * 3),
        "JOINTS_0": gltf.accessor(np.uint8([(0, 1, 0, 0)] * 3)),
        "WEIGHTS_0": gltf.accessor(
            np.uint8([(255, 0, 0, 0), (0, 255, 0, 0), (127, 127, 0, 0)]), normalized=True
        ),
    }
    mesh = gltf.mesh(TRIANGLE * 2, attributes, targets=[{"POSITION": gltf.accessor([(1, 0, 0)] * 3)}])
    gltf.add("nodes", name="arm", mesh=mesh, skin=0, translation=[9, 9, 9], scale=[2, 2, 2])
    gltf.add("nodes", children=[2])
    gltf.add("nodes", name="elbow", translation=[1, 0, 0])
    unbind = np.eye(4)
    unbind[0, 3] = -1
    gltf.add("skins", joints=[1, 2], inverseBindMatrices=gltf.accessor([np.eye(4), unbind.T]))
    return gltf


def test_a_skin_follows_its_joints_and_morphs_come_first(tmp_path):
    scene, model = arm().load(tmp_path, position=(0, 0, 5))
    other = scene.load(model.file)
    model.find("elbow").rotation.z = 90
    scene.advance(0)
    node = model.find("arm")
    assert_allclose(world_vertices(node), [(0, 0, 5), (1, 1, 5), (-0.5, 0.5, 5)], atol=1e-5)
    assert_allclose(node.shape.normals[:2], [(0, 1, 0), (-1, 0, 0)], atol=1e-6)
    model.morph_weights("arm")[0] = 1
    scene.advance(0)
    assert_allclose(world_vertices(node)[:2], [(1, 0, 5), (1, 2, 5)], atol=1e-5)
    assert_allclose(world_vertices(other.find("arm")), TRIANGLE * 2, atol=1e-5)


def test_moving_a_still_model_does_not_deform_it(tmp_path):
    scene, model = arm().load(tmp_path)
    version = model.find("arm").shape.version
    model.position, model.rotation = (1.1, 2.2, 3.3), (10, 20, 30)
    scene.advance(0.1)
    assert model.find("arm").shape.version == version


@pytest.mark.parametrize("seed", range(5))
def test_a_pose_does_not_depend_on_what_played_before(tmp_path, seed):
    random = np.random.default_rng(seed)
    scene, used = everything().load(tmp_path)
    for _ in range(6):
        used.play(int(random.integers(2)), speed=random.normal())
        scene.advance(random.uniform(0, 3))
    fresh = Scene().load(used.file)
    fresh.play(used.animation)
    fresh.seek(used.time)
    assert_array_equal(world_vertices(shaped_nodes(used)[0]), world_vertices(shaped_nodes(fresh)[0]))


class Reference:
    """The glTF specification's formulas, one vertex and one channel at a time, on a plain GLB file."""

    def __init__(self, path):
        data = path.read_bytes()
        end = 20 + int.from_bytes(data[12:16], "little")
        self.json, self.data = json.loads(data[20:end]), data[end + 8 :]

    def read(self, index):
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        dtype = np.dtype({5121: "u1", 5123: "u2", 5126: "f4"}[accessor["componentType"]])
        width = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}[accessor["type"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = (view.get("byteStride", width * dtype.itemsize), dtype.itemsize)
        return np.ndarray((accessor["count"], width), dtype, self.data, start, strides).astype(float)

    def value(self, sampler, path, time):
        times = self.read(sampler["input"])[:, 0]
        keys, kind = self.read(sampler["output"]).reshape(len(times), -1), sampler.get("interpolation")
        time = min(max(time, times[0]), times[-1])
        k = min(int((times <= time).sum()) - 1, len(times) - 2)
        span = times[k + 1] - times[k]
        t, a, b = (time - times[k]) / span, keys[k], keys[k + 1]
        if kind == "STEP":
            return b if t == 1 else a
        if kind == "CUBICSPLINE":
            (_, a, out), (into, b, _) = a.reshape(3, -1), b.reshape(3, -1)
            ends = (2 * t**3 - 3 * t**2 + 1) * a + (-2 * t**3 + 3 * t**2) * b
            return ends + span * ((t**3 - 2 * t**2 + t) * out + (t**3 - t**2) * into)
        if path == "rotation" and abs(a @ b) < 1 - 1e-9:
            angle = math.acos(abs(a @ b))
            return (math.sin(angle * (1 - t)) * a + math.copysign(math.sin(angle * t), a @ b) * b) / math.sin(
                angle
            )
        return (1 - t) * a + t * b

    def vertices(self, animation, time):
        """Each primitive's world-space vertices, in the order of the scene's tree."""
        nodes, clip = [dict(node) for node in self.json["nodes"]], self.json["animations"][animation]
        for channel in clip["channels"]:
            path = channel["target"]["path"]
            nodes[channel["target"]["node"]][path] = self.value(
                clip["samplers"][channel["sampler"]], path, time
            )
        world = {}

        def place(index, above):
            node, local = nodes[index], np.eye(4)
            turn = np.array(node.get("rotation", (0, 0, 0, 1)), float)
            *axis, w = turn / np.linalg.norm(turn)
            for column, vector in enumerate(np.diag(node.get("scale", (1, 1, 1)))):
                local[:3, column] = vector + 2 * np.cross(axis, np.cross(axis, vector) + w * vector)
            local[:3, 3] = node.get("translation", (0, 0, 0))
            world[index] = above @ local
            for child in node.get("children", ()):
                place(child, world[index])

        for root in self.json["scenes"][0]["nodes"]:
            place(root, np.eye(4))
        for index in [index for index in world if "mesh" in nodes[index]]:
            node = nodes[index]
            for primitive in self.json["meshes"][node["mesh"]]["primitives"]:
                attributes = {
                    name: self.read(i) for name, i in primitive["attributes"].items() if name[:3] != "TEX"
                }
                points, matrices = attributes["POSITION"], world[index]
                for weight, target in zip(node.get("weights", ()), primitive.get("targets", ()), strict=True):
                    points = points + weight * self.read(target["POSITION"])
                if "skin" in node:
                    skin = self.json["skins"][node["skin"]]
                    binds = self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
                    joints = np.array([world[joint] for joint in skin["joints"]]) @ binds
                    matrices = np.einsum(
                        "vj,vjab->vab", attributes["WEIGHTS_0"], joints[attributes["JOINTS_0"].astype(int)]
                    )
                yield (matrices @ np.c_[points, np.ones(len(points))][..., None])[:, :3, 0]


@pytest.mark.parametrize("name", ["Fox", "BoxAnimated", "InterpolationTest", "AnimatedMorphCube"])
def test_samples_follow_the_specification(shared, name):
    path = shared / "assets/gltf" / name / f"{name}.glb"
    reference, model = Reference(path), Scene().load(path)
    for animation in range(len(model.animations)):
        model.play(animation)
        poses = []
        for time in model.duration * np.array([0, 0.13, 0.37, 0.52, 0.9]):
            model.seek(time)
            poses.append(np.concatenate([world_vertices(node) for node in shaped_nodes(model)]))
            expected = np.concatenate(list(reference.vertices(animation, time)))
            assert_allclose(poses[-1], expected, atol=1e-5 * np.ptp(expected))
        assert np.ptp(poses, axis=0).max() > 0.1


def test_a_models_colour_reaches_its_surfaces(shared):
    fox = Scene().load(shared / "assets/gltf/Fox/Fox.glb")
    fox.color = "blue"
    assert {node.color for node in fox.walk() if node.shape} == {fox.color} == {(0, 0, 1)}
