import math
import os

import numpy as np
import pytest
from gltf_files import (
    SQUARE,
    TRIANGLE,
    Gltf,
    data_uri,
    image_bytes,
    one_triangle,
    shaped_nodes,
    world_vertices,
)
from numpy.testing import assert_allclose, assert_array_equal

from engine import Matte, RaywalkError, Scene
from engine.assets.images import decode
from engine.content.files import recording_files
from engine.scene.summary import summarize


def only_mesh(gltf, folder):
    gltf.add("nodes", mesh=0)
    return shaped_nodes(gltf.load(folder)[1])[0].shape


def test_interleaved_and_normalized_accessors(tmp_path):
    rows = np.zeros(3, [("xyz", "<f4", 3), ("normal", "i1", 4), ("uv", "<u2", 2), ("color", "u1", 4)])
    rows["xyz"], rows["normal"], rows["uv"], rows["color"] = (
        TRIANGLE,
        (0, -128, 0, 9),
        (65535, 0),
        (255, 51, 0, 255),
    )
    gltf = Gltf()
    shared = {"bufferView": gltf.view(rows.tobytes(), byteStride=24), "count": 3}
    position = gltf.add("accessors", **shared, componentType=5126, type="VEC3")
    layouts = {"NORMAL": (12, 5120, "VEC3"), "TEXCOORD_1": (16, 5123, "VEC2"), "COLOR_0": (20, 5121, "VEC4")}
    attributes = {
        key: gltf.add(
            "accessors", **shared, byteOffset=offset, componentType=code, type=kind, normalized=True
        )
        for key, (offset, code, kind) in layouts.items()
    }
    gltf.mesh(position, attributes)
    mesh = only_mesh(gltf, tmp_path)
    assert_array_equal(mesh.vertices, TRIANGLE)
    assert_array_equal(mesh.normals, [(0, -1, 0)] * 3)
    assert_array_equal(mesh.uvs2, [(1, 0)] * 3)
    assert_allclose(mesh.colors, [(1, 0.2, 0, 1)] * 3)


def test_sparse_accessor_over_quantized_positions(tmp_path):
    gltf = Gltf()
    sparse = {"count": 1, "indices": {"bufferView": gltf.view(b"\1"), "componentType": 5121}}
    sparse["values"] = {"bufferView": gltf.view(np.int16([-700, 0, 0]).tobytes())}
    gltf.mesh(gltf.accessor(np.int16(TRIANGLE), sparse=sparse))
    assert_array_equal(only_mesh(gltf, tmp_path).vertices, [(0, 0, 0), (-700, 0, 0), (0, 1, 0)])


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 2, 3]), (6, [0, 1, 3, 2])])
def test_strips_and_fans_keep_their_winding(tmp_path, mode, order):
    gltf = Gltf()
    gltf.mesh(SQUARE, mode=mode, indices=gltf.accessor(np.uint8(order)))
    mesh = only_mesh(gltf, tmp_path)
    a, b, c = mesh.vertices[mesh.faces.T]
    assert_array_equal(np.cross(b - a, c - a), [(0, 0, 1)] * 2)
    assert set(mesh.faces.ravel()) == {0, 1, 2, 3}


def test_a_primitive_keeps_only_the_shared_vertices_that_it_uses(tmp_path):
    gltf = Gltf()
    gltf.mesh(np.r_[TRIANGLE + 50, TRIANGLE], indices=gltf.accessor(np.uint8([5, 3, 4])))
    mesh = only_mesh(gltf, tmp_path)
    assert len(mesh.vertices) == 3
    assert_array_equal(mesh.vertices[mesh.faces[0]], TRIANGLE[[2, 0, 1]])


@pytest.mark.parametrize("seed", range(12))
def test_any_matrix_places_vertices_as_written(tmp_path, seed):
    random = np.random.default_rng(seed)
    matrices = np.tile(np.eye(4), (2, 1, 1))
    matrices[:, :3] = random.normal(size=(2, 3, 4))
    matrices[0, :3, :3] = np.linalg.qr(matrices[0, :3, :3])[0] * random.normal(
        size=3
    )  # no shear, maybe a mirror
    gltf = Gltf()
    gltf.add("nodes", matrix=matrices[0].T.ravel().tolist(), children=[1])
    gltf.add("nodes", matrix=matrices[1].T.ravel().tolist(), mesh=gltf.mesh(), name="leaf")
    expected = np.c_[TRIANGLE, np.ones(3)] @ (matrices[0] @ matrices[1]).T
    assert_allclose(world_vertices(gltf.load(tmp_path)[1].find("leaf")), expected[:, :3], atol=1e-9)


def test_instances_are_placed_inside_their_node(tmp_path):
    gltf = Gltf()
    quarter_turn = np.int16([(0, 0, 0, 32767), (0, 0, 23170, 23170)])
    attributes = {"TRANSLATION": gltf.accessor([(0, 0, 0), (0, 0, 5)])}
    attributes["ROTATION"] = gltf.accessor(quarter_turn, normalized=True)
    extension = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    gltf.add("nodes", mesh=gltf.mesh(), scale=[2, 2, 2], extensions=extension)
    summary = summarize(gltf.load(tmp_path)[0])
    assert (summary["triangles"], summary["area"]) == (2, pytest.approx(4))
    assert_allclose(summary["bounds"], [(-2, 0, 0), (2, 2, 10)], atol=1e-6)


def test_a_node_named_like_its_file_is_found(tmp_path):
    assert Scene().load(one_triangle().save(tmp_path / "thing.glb")).find("thing").shape is not None


def test_scenes_are_chosen_by_default_index_or_name(tmp_path):
    gltf = Gltf()
    for name in ("day", "night"):
        gltf["scene"] = gltf.add("scenes", name=name, nodes=[gltf.add("nodes", name=name, mesh=gltf.mesh())])
    for which, expected in [(None, "night"), (0, "day"), ("day", "day")]:
        assert [node.name for node in gltf.load(tmp_path, model_scene=which)[1].children] == [expected]
    with pytest.raises(RaywalkError, match=r"no scene 'dusk'.*0 'day', 1 'night'"):
        gltf.load(tmp_path, model_scene="dusk")


@pytest.mark.parametrize("uri", ["%E2%9D%A4%20a/B%25.bin", "❤ a/B%.bin", "❤ A\\b%.BIN"])
def test_escaped_unicode_and_windows_names(tmp_path, uri):
    gltf = one_triangle()
    (tmp_path / "❤ a").mkdir()
    (tmp_path / "❤ a" / "B%.bin").write_bytes(gltf.data)
    gltf["buffers"] = [{"uri": uri, "byteLength": len(gltf.data)}]
    path = gltf.save(tmp_path / "model.gltf")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    assert_array_equal(Scene().load(path).find("thing").shape.vertices, TRIANGLE)


def test_material_defaults_are_those_of_the_specification(tmp_path):
    material = one_triangle().load(tmp_path)[1].materials[0]
    assert (material.color, material.metallic, material.roughness, material.ior) == ((1, 1, 1), 1, 1, 1.5)
    assert (material.alpha_mode, material.radiance, material.cull_back) == ("opaque", (0, 0, 0), True)


@pytest.mark.parametrize(
    ("extensions", "expected"),
    [
        ({"transmission": {"transmissionFactor": 1}}, {"transmission": 1, "thin": True, "cull_back": False}),
        (
            {
                "transmission": {"transmissionFactor": 1},
                "volume": {"thicknessFactor": 1, "attenuationDistance": 2, "attenuationColor": [1, 0, 0]},
            },
            {"thin": False, "absorption_distance": 2, "absorption_color": (1, 0, 0)},
        ),
        (
            {"volume": {"attenuationDistance": 3.4e38, "attenuationColor": [0, 0, 0]}},
            {"absorption_color": (1, 1, 1)},
        ),
        ({"ior": {"ior": 0}}, {"ior": 1000}),
        ({"dispersion": {"dispersion": 2.5}}, {"dispersion": 2.5}),
        ({"dispersion": {"dispersion": -1}}, {"dispersion": 0}),
        ({"dispersion": {}}, {"dispersion": 0}),
        (
            {"specular": {"specularFactor": 0, "specularColorFactor": [2, 1, 1]}},
            {"specular_color": (2, 1, 1)},
        ),
        ({"clearcoat": {"clearcoatFactor": 1.001, "clearcoatRoughnessFactor": 0.3}}, {"clearcoat": 1}),
        ({"sheen": {"sheenColorFactor": [0, 1, 0]}}, {"sheen_color": (0, 1, 0), "sheen_roughness": 0}),
        (
            {"anisotropy": {"anisotropyStrength": 1, "anisotropyRotation": math.pi}},
            {"anisotropy_rotation": 180},
        ),
        ({"emissive_strength": {"emissiveStrength": 8}}, {"radiance": (8, 4, 0)}),
        ({"unlit": {}}, {"unlit": True, "radiance": (0, 0, 0)}),
        (
            {"pbrSpecularGlossiness": {"glossinessFactor": 0.75}},
            {"roughness": 0.25, "metallic": 0, "ior": 1000},
        ),
    ],
)
def test_material_extensions(tmp_path, extensions, expected):
    named = {f"KHR_materials_{name}": fields for name, fields in extensions.items()}
    material = one_triangle(extensions=named, emissiveFactor=[1, 0.5, 0]).load(tmp_path)[1].materials[0]
    assert {name: getattr(material, name) for name in expected} == expected


def test_glossiness_in_a_texture_becomes_roughness(tmp_path):
    gltf = one_triangle()
    glossy = {"glossinessFactor": 0.5, "specularGlossinessTexture": gltf.texture([[(9, 9, 9, 200)]])}
    gltf["materials"][0]["extensions"] = {"KHR_materials_pbrSpecularGlossiness": glossy}
    material = gltf.load(tmp_path)[1].materials[0]
    assert material.roughness * decode(material.metal_rough_texture.image).item() == 255 - 100
    assert decode(material.specular_color_texture.image)[0, 0, 0] == 9


def test_webp_texture_with_a_sampler_and_a_transform(tmp_path):
    transform = {"offset": [0.5, 0], "rotation": math.pi / 2, "scale": [2, 3], "texCoord": 1}
    gltf = one_triangle(emissiveTexture={"index": 0, "extensions": {"KHR_texture_transform": transform}})
    gltf.add("images", uri=data_uri(image_bytes([[(1, 2, 3)]], "WEBP", lossless=True)))
    sampler = gltf.add("samplers", wrapS=33071, wrapT=33648, magFilter=9728)
    gltf.add("textures", sampler=sampler, extensions={"EXT_texture_webp": {"source": 0}})
    texture = gltf.load(tmp_path)[1].materials[0].emission_texture
    assert decode(texture.image).tolist() == [[[1, 2, 3]]]
    assert (texture.offset, texture.rotation, texture.scale) == ((0.5, 0), 90, (2, 3))
    assert (texture.wrap, texture.filter, texture.uv_set) == (("clamp", "mirror"), "nearest", 1)


def test_a_spot_light_points_down_its_nodes_negative_z(tmp_path):
    gltf = Gltf()
    spot = {
        "type": "spot",
        "intensity": 900,
        "spot": {"innerConeAngle": math.pi / 12, "outerConeAngle": math.pi / 3},
    }
    gltf["extensions"] = {"KHR_lights_punctual": {"lights": [spot]}}
    gltf.add("nodes", name="lamp", rotation=[-1, 0, 0, 1], extensions={"KHR_lights_punctual": {"light": 0}})
    lamp = gltf.load(tmp_path)[1].find("lamp")
    assert (lamp.light.intensity, lamp.light.angle, lamp.light.softness) == pytest.approx((900, 60, 0.75))
    assert_allclose(lamp.forward, (0, -1, 0), atol=1e-9)


def test_what_is_skipped_is_said_once_by_name(tmp_path, caplog):
    gltf = one_triangle(normalTexture={"index": 0}, emissiveTexture={"index": 1})
    for uri in ("gone.png", "https://example.invalid/far.png"):
        gltf.add("textures", source=gltf.add("images", uri=uri))
    gltf.add("nodes", mesh=gltf.add("meshes", primitives=[{"attributes": {}}]))
    gltf["extensionsUsed"] = ["EXT_lights_ies", "KHR_materials_ior", "KHR_materials_dispersion"]
    scene, model = gltf.load(tmp_path)
    scene.load(model.file)
    assert len(caplog.messages) == len(summarize(scene)["skipped"]) == 4
    for name in ("EXT_lights_ies", "gone.png", "far.png", "without positions"):
        assert sum(name in message and "model.glb" in message for message in caplog.messages) == 1


def test_loads_share_geometry_but_not_what_users_edit(tmp_path):
    gltf = one_triangle()
    gltf["materials"][0]["normalTexture"] = gltf.texture([[(128, 128, 255)]])
    scene, model = gltf.load(tmp_path)
    first = model.find("thing")
    geometry = first.shape.geometry
    first.material.color, first.material.normal_texture.scale = "red", 4
    first.shape.vertices = TRIANGLE * 2
    second = scene.load(model.file).find("thing")
    assert second.shape.geometry is geometry
    assert (second.material.color, second.material.normal_texture.scale) == ((1, 1, 1), (1, 1))
    assert scene.load(model.file, material=(plain := Matte())).find("thing").material is plain


def test_a_changed_or_arriving_file_is_read_again_and_all_are_watched(tmp_path):
    gltf = one_triangle(normalTexture={"index": 0})
    gltf.add("textures", source=gltf.add("images", uri="late.png"))
    gltf["buffers"] = [{"uri": "data.bin", "byteLength": len(gltf.data)}]
    (tmp_path / "data.bin").write_bytes(gltf.data)
    path = gltf.save(tmp_path / "model.gltf")
    for _ in range(2):
        with recording_files(files := set()):
            assert Scene().load(path).materials[0].normal_texture is None
        assert {file.name for file in files} == {"model.gltf", "data.bin", "late.png"}
    (tmp_path / "late.png").write_bytes(image_bytes([[(1, 2, 3)]]))
    assert Scene().load(path).materials[0].normal_texture is not None
    (tmp_path / "data.bin").write_bytes((TRIANGLE * 3).tobytes())
    os.utime(tmp_path / "data.bin", (1, 1))
    assert Scene().load(path).find("thing").shape.vertices.max() == 3


def test_draco(tmp_path):
    import DracoPy

    gltf = Gltf()
    data = DracoPy.encode(SQUARE, np.uint32([(0, 1, 2), (2, 1, 3)]), quantization_bits=16)
    draco = {"KHR_draco_mesh_compression": {"bufferView": gltf.view(data), "attributes": {"POSITION": 0}}}
    gltf.add(
        "nodes",
        mesh=gltf.mesh(gltf.add("accessors", componentType=5126, type="VEC3", count=4), extensions=draco),
    )
    assert summarize(gltf.load(tmp_path)[0])["area"] == pytest.approx(1, abs=1e-3)
    gltf["bufferViews"][0]["byteLength"] //= 2
    with pytest.raises(RaywalkError, match=r"model\.glb: .*damaged"):
        gltf.load(tmp_path)


def test_meshopt(tmp_path):
    import meshopt

    gltf = Gltf()
    gltf.data = meshopt.encode_gltf_buffer(TRIANGLE, "ATTRIBUTES")
    packed = {"buffer": 0, "byteLength": len(gltf.data), "byteStride": 12, "count": 3, "mode": "ATTRIBUTES"}
    gltf["buffers"] = [{"byteLength": len(gltf.data)}, {"byteLength": 36}]
    gltf.add("bufferViews", buffer=1, byteLength=36, extensions={"EXT_meshopt_compression": packed})
    gltf.mesh(gltf.add("accessors", bufferView=0, componentType=5126, type="VEC3", count=3))
    assert_array_equal(only_mesh(gltf, tmp_path).vertices, TRIANGLE)
    packed["byteLength"] -= 5
    with pytest.raises(RaywalkError, match=r"model\.glb: .*damaged"):
        gltf.load(tmp_path)


def test_the_draco_duck_is_the_quantized_duck(shared):
    summaries = []
    for name in ("DuckDraco", "DuckQuantized"):
        (scene := Scene()).load(shared / "assets/gltf" / name / "Duck.gltf")
        summaries.append(summarize(scene))
    assert summaries[0]["area"] == pytest.approx(summaries[1]["area"], rel=2e-3)
    assert_allclose(summaries[0]["bounds"], summaries[1]["bounds"], atol=2e-3)
