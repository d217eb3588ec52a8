"""A bad file gives one message with its name and the cause, and leaves the scene as it was."""

import json
import os
import random
import tracemalloc

import numpy as np
import pytest
from gltf_files import Gltf, data_uri, everything, image_bytes, one_triangle

from engine import RaywalkError, Scene
from engine.assets.images import decode
from engine.scene.cameras.framing import open_model
from engine.scene.summary import summarize

ROUNDS = int(os.environ.get("RAYWALK_FUZZ_ROUNDS", 400))
ODD_VALUES = [
    None, True, -1, 0, 1, 2, 3, 5, 0.5, 255, 5121, 5126, 2**31, 10**12, 10**400, 1e30, -1e30, 1e-300,
    float("nan"), float("inf"), "", "VEC4", "MAT4", "x\0", "\ud800", "data:;base64,A",
    [], {}, [0], [0, 0], [[]], [None], {"a": 0},
]  # fmt: skip


def refusal(path):
    scene = Scene()
    with pytest.raises(RaywalkError) as caught:
        scene.load(path)
    assert str(caught.value).count(str(path)) == 1
    assert not scene.nodes
    return str(caught.value)


def chain(length):
    return [{"children": [index + 1]} for index in range(length)] + [{}]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"extensionsRequired": ["EXT_texture_avif"]}, "requires 'EXT_texture_avif'"),
        ({"asset": {"version": "1.0"}}, "version '1.0'"),
        ({"nodes": [{"children": [1]}, {"children": [0]}]}, "cycle"),
        ({"nodes": [{"children": [0]}]}, "cycle"),
        ({"nodes": [{"children": [1, 1]}, {}]}, "twice"),
        ({"nodes": chain(5000)}, "deeper than the limit of 900"),
        ({"nodes": [{"mesh": 7}]}, "nodes[0].mesh: refers to number 7 of only 1"),
        ({"nodes": [{"scale": [1, "2", 3]}]}, "nodes[0].scale: expected 3 finite numbers"),
        ({"buffers": [{"uri": "gone.bin", "byteLength": 36}]}, "no file 'gone.bin'"),
        ({"buffers": [{"uri": "https://example.invalid/a.bin", "byteLength": 36}]}, "never fetched"),
        ({"buffers": [{"uri": data_uri(b"abc"), "byteLength": 10**12}]}, "truncated: 3 of"),
        ({"bufferViews": [{"buffer": 0, "byteLength": 99}]}, "ends at byte 99 of a buffer of 36"),
        (
            {"accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 10**9}]},
            "end at byte",
        ),
        ({"accessors": [{"componentType": 5126, "type": "VEC3", "count": 10**8}]}, "may unpack to at most"),
        (
            {"accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC2", "count": 3}]},
            "must be VEC3",
        ),
    ],
)
def test_inconsistent_files_are_refused_in_little_memory(tmp_path, change, cause):
    gltf = one_triangle()
    gltf.update(change)
    path = gltf.save(tmp_path / "bad.gltf")
    tracemalloc.start()
    try:
        assert cause in refusal(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_an_index_past_the_vertices_is_refused(tmp_path):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(indices=gltf.accessor(np.uint32([0, 1, 2**32 - 1]))))
    assert "only 3" in refusal(gltf.save(tmp_path / "bad.glb"))


@pytest.mark.parametrize("suffix", [".glb", ".gltf"])
def test_a_file_cut_anywhere_is_refused(tmp_path, suffix):
    data = everything().save(tmp_path / f"whole{suffix}").read_bytes()
    for length in [*range(24), *range(24, len(data), 97)]:
        (path := tmp_path / f"cut{length}{suffix}").write_bytes(data[:length])
        assert any(word in refusal(path) for word in ("empty", "truncated", "JSON"))


def test_a_damaged_image_is_named_with_its_model(tmp_path):
    whole = image_bytes(np.random.default_rng(0).integers(0, 255, (32, 32, 3)))
    gltf = one_triangle(normalTexture={"index": 0})
    gltf.add("textures", source=gltf.add("images", name="bricks", uri=data_uri(b"no image")))
    assert "'bricks'" in refusal(gltf.save(tmp_path / "bad.glb"))
    gltf["images"][0]["uri"] = data_uri(whole[:500])
    with pytest.raises(RaywalkError, match=r"model\.glb: texture 'bricks'.*truncated"):
        decode(gltf.load(tmp_path)[1].materials[0].normal_texture.image)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def opens(path):
    scene = Scene()
    try:
        model = open_model(scene, path)
    except RaywalkError as error:
        assert path.name in str(error)
        return False
    for index in range(len(model.animations)):
        model.play(index)
        scene.advance(0.3)
    json.dumps(summarize(scene), allow_nan=False)
    for node in scene.nodes:
        assert not node.shape or node.shape.geometry.faces.max() < len(node.shape.vertices)
    assert np.isfinite([scene.camera.position, scene.camera.rotation]).all()
    return True


@pytest.mark.filterwarnings("error")
def test_fuzzed_files_open_or_are_refused(tmp_path):
    original, outcomes = everything(), []
    for seed in range(ROUNDS):
        chance, gltf = random.Random(seed), Gltf()
        gltf.update(json.loads(json.dumps(original)))
        data = bytearray(original.data)
        for _ in range(chance.randint(1, 3)):
            owner, key = chance.choice(list(slots(gltf)))
            if (kind := chance.random()) < 0.6:
                owner[key] = json.loads(json.dumps(chance.choice(ODD_VALUES)))
            elif kind < 0.8:
                del owner[key]
            else:
                start = 4 * chance.randrange(len(data) // 4)
                odd = np.float32(chance.choice([np.nan, np.inf, 3e38, -1e-40])).tobytes()
                data[start : start + 4] = chance.choice([odd, chance.randbytes(4)])
        gltf.data = bytes(data)
        path = gltf.save(tmp_path / f"seed{seed}.glb")
        if seed % 10 == 0:
            raw = bytearray(path.read_bytes())
            raw[chance.randrange(chance.choice([24, len(raw)]))] = chance.randrange(256)
            path.write_bytes(raw)
        outcomes.append(opens(path))
    assert 0.1 < np.mean(outcomes) < 0.9
