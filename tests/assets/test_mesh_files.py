import base64
import struct

import numpy as np
import pytest
from gltf_files import image_bytes, shaped_nodes
from mesh_files import load, normals
from numpy.testing import assert_allclose

from engine import RaywalkError, Scene
from engine.assets.images import decode
from engine.assets.meshfiles import fbx_extras
from engine.scene.summary import summarize

CORNERS = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
GRID = [(0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 1, 0), (2, 0, 0), (2, 1, 0)]


def material_of(folder, statements):
    (folder / "a.mtl").write_text(f"newmtl m\n{statements}\n")
    return load(folder / "a.obj", f"mtllib a.mtl\n{CORNERS}vt 0 0\nusemtl m\nf 1/1 2/1 3/1\n")[0].materials[0]


def test_concave_polygons_with_negative_indices_keep_their_area(tmp_path):
    random, text, expected = np.random.default_rng(0), "", 0
    for corners in [4, 5, 6, 9, 20, 70] * 5:
        turn = (np.arange(corners) + random.uniform(0, 0.8, corners)) * 2 * np.pi / corners
        x, y = random.uniform(0.1, 1, corners) * [np.cos(turn), np.sin(turn)]
        expected += (x * np.roll(y, -1) - y * np.roll(x, -1)).sum() / 2
        text += "".join(f"v {a} {b} 0\n" for a, b in zip(x, y, strict=True))
        text += f"f {' '.join(map(str, range(-corners, 0)))}\n"
    model, summary = load(tmp_path / "a.obj", text)
    assert summary["area"] == pytest.approx(expected, rel=1e-5)
    assert (normals(model)[:, 2] > -1e-7).all()


def test_faces_with_and_without_uvs_beside_lines(tmp_path):
    text = CORNERS + "vt 0 0\nvt 1 0\nvt 0 0.75\no door\nf 1 2 3\nf 1/1 2/2 3/3\nl 1 2\n"
    model, summary = load(tmp_path / "a.obj", text)
    mesh = model.find("door").shape
    assert_allclose(mesh.uvs[mesh.faces[1]], [(0, 1), (1, 1), (0, 0.25)])
    assert (summary["triangles"], model.skipped) == (2, ["lines"])


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("latin-1"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "  " + text.replace("\n", " \n\t").replace(" 0", "\t 0"),
        lambda text: text.replace(" 0\n", " 0 # a remark, of sorts\n").replace("f 1 ", "f 1 \\\n").strip(),
    ],
)
def test_obj_and_mtl_as_people_save_them(tmp_path, retype):
    library = retype("newmtl grün glas\nKd 0 1 0\n")
    (tmp_path / "My Paint.MTL").write_bytes(library if isinstance(library, bytes) else library.encode())
    model, summary = load(
        tmp_path / "a.OBJ", retype(f"{CORNERS}mtllib my paint.mtl\nusemtl grün glas\nf 1 2 3\n")
    )
    assert (summary["area"], model.materials[0].color, model.skipped) == (0.5, (0, 1, 0), [])


def test_a_missing_mtl_is_named_and_the_model_shown(tmp_path):
    model, summary = load(tmp_path / "a.obj", f"mtllib gone.mtl\n{CORNERS}usemtl m\nf 1 2 3\n")
    assert (summary["triangles"], model.skipped) == (1, ["material library 'gone.mtl' (no such file)"])


@pytest.mark.parametrize("name", ["textures\\old WOOD.png", "C:\\Users\\me\\Old Wood.png"])
def test_texture_paths_and_options(tmp_path, name):
    (tmp_path / "Textures").mkdir()
    (tmp_path / "Textures" / "Old Wood.PNG").write_bytes(image_bytes([[(1, 2, 3)]]))
    material = material_of(tmp_path, f"Kd 0 0 0\nmap_Kd -s 2 4 1 -o 0.5 0.25 -clamp on {name}")
    texture = material.texture
    assert (material.color, decode(texture.image).tolist(), texture.wrap[0]) == (
        (1, 1, 1),
        [[[1, 2, 3]]],
        "clamp",
    )
    # OBJ's (0, 0), the bottom left, goes to (0.5, 0.25) from the bottom left.
    assert_allclose(np.multiply((0, 1), texture.scale) + texture.offset, (0.5, 0.75))


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("Kd 0.5\nKs 0 0 0\nKe 17 12 4", {"color": (0.5, 0.5, 0.5), "specular": 0, "radiance": (17, 12, 4)}),
        ("Kd 0 0 0\nKs 1 0.5 0\nNs 30", {"color": (1, 0.5, 0), "metallic": 1, "roughness": 0.5}),
        ("illum 7\nNi 1.33\nd 0.1", {"transmission": 1, "ior": 1.33, "alpha": 1}),
        ("illum 4\nTf 1 1 1\nNi 1", {"transmission": 0, "alpha": 1}),
        ("Tr 0.25", {"alpha": 0.75}),
        ("Pr 0.25\nPm 1\nPc 0.5", {"roughness": 0.25, "metallic": 1, "clearcoat": 0.5}),
    ],
)
def test_mtl_values(tmp_path, statements, expected):
    material = material_of(tmp_path, statements)
    assert {name: getattr(material, name) for name in expected} == expected


def test_texture_options_in_any_notation_are_used_or_named(tmp_path):
    (tmp_path / "a.png").write_bytes(image_bytes([[1]]))
    (tmp_path / "a.mtl").write_text("newmtl m\nmap_Kd -s 2.0E+000 .5 +1 -mm 0 1 -imfchan r a.png # wood\n")
    model, _ = load(tmp_path / "a.obj", f"{CORNERS}vt 0\nusemtl m\nf 1/1 2/1 3/1\n")
    assert model.materials[0].texture.scale == (2, 0.5)
    assert model.skipped == ["the texture option '-imfchan' in a.mtl"]


def test_height_roughness_and_metal_maps(tmp_path):
    rising_right_and_down = 20 * np.add.outer(np.arange(4), np.arange(4))
    for name, pixels in {"bump": rising_right_and_down, "rough": [[10, 20]], "metal": [[200]]}.items():
        (tmp_path / f"{name}.png").write_bytes(image_bytes(pixels))
    material = material_of(tmp_path, "bump -bm 2 bump.png\nmap_Pr rough.png\nmap_Pm metal.png")
    right, up, out = decode(material.normal_texture.image)[1, 1]
    assert right < 110 and up > 145 and out > 200 and material.normal_strength == 2
    assert decode(material.metal_rough_texture.image)[..., 1:].tolist() == [[[10, 200], [20, 200]]]


def ply(form, lists, element="face", vertices=GRID):
    header = (
        f"ply\nformat {form} 1.0\nelement vertex {len(vertices)}\nproperty uchar red\nproperty uchar green\n"
    )
    header += "property uchar blue\nproperty float x\nproperty float y\nproperty float z\n"
    header += f"element {element} {len(lists)}\nproperty list uchar int vertex_indices\nend_header\n"
    rows = [("3B3f", (10, 188, 255, *xyz)) for xyz in vertices] + [
        (f"B{len(i)}i", (len(i), *i)) for i in lists
    ]
    if form == "ascii":
        return (header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)).encode()
    return header.encode() + b"".join(struct.pack("<>"["big" in form] + kinds, *row) for kinds, row in rows)


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize(
    ("element", "lists"),
    [("face", [(0, 2, 3, 1), (2, 4, 5), (2, 5, 3)]), ("tristrips", [(1, 0, 3, 2, 5, -1, 5, 2, 4)])],
)
def test_ply_faces_and_strips_in_any_byte_order(tmp_path, form, element, lists):
    model, _ = load(tmp_path / "a.ply", ply(form, lists, element))
    assert_allclose(normals(model), [(0, 0, 0.5)] * 4)
    assert_allclose(shaped_nodes(model)[0].shape.colors, [(0.003, 0.503, 1)] * 6, atol=1e-3)  # from sRGB


TEXT_STL = "solid a\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 1 0\n"
TEXT_STL += "endloop\nendfacet\nendsolid a\n"
BINARY_STL = b"solid, but binary".ljust(80) + struct.pack("<I12fH", 1, *[0] * 6, 2, 0, 0, 0, 1, 0, 0)


@pytest.mark.parametrize(
    "content", [TEXT_STL, TEXT_STL.upper(), BINARY_STL, BINARY_STL + b"\n"], ids=range(4)
)
def test_stl(tmp_path, content):
    assert_allclose(normals(load(tmp_path / "a.stl", content)[0]), [(0, 0, 1)])


FBX = """; FBX 7.4.0 project file
FBXHeaderExtension:  {
    FBXVersion: 7400
}
GlobalSettings:  {
    Properties70:  {
        P: "UnitScaleFactor", "double", "Number", "",1
    }
}
Objects:  {
    Geometry: 1, "Geometry::", "Mesh" {
        Vertices: *12 {
            a: 0,0,0,100,0,0,100,100,0,0,100,0
        }
        PolygonVertexIndex: *4 {
            a: 0,1,2,-4
        }
        LayerElementMaterial: 0 {
            MappingInformationType: "AllSame"
            ReferenceInformationType: "IndexToDirect"
            Materials: *1 {
                a: 0
            }
        }
        Layer: 0 {
            LayerElement:  {
                Type: "LayerElementMaterial"
                TypedIndex: 0
            }
        }
    }
    Model: 2, "Model::sign", "Mesh" {
        Version: 232
        Properties70:  {
            P: "Lcl Translation", "Lcl Translation", "", "A",0,0,300
        }
    }
    Material: 3, "Material::paint", "" {
        ShadingModel: "phong"
    }
    Video: 4, "Video::wood", "Clip" {
        RelativeFilename: "maps\\wood.png"
        Content: , "PICTURE"
    }
    Texture: 5, "Texture::wood", "" {
        RelativeFilename: "maps\\wood.png"
    }
}
Connections:  {
    C: "OO",2,0
    C: "OO",1,2
    C: "OO",3,2
    C: "OP",5,3, "DiffuseColor"
    C: "OO",4,5
}
"""


def test_fbx_in_centimetres_with_an_embedded_picture(tmp_path):
    picture = base64.b64encode(image_bytes([[(1, 2, 3)]])).decode()
    model, summary = load(tmp_path / "a.fbx", FBX.replace("PICTURE", picture))
    assert_allclose(summary["bounds"], [(0, 0, 3), (1, 1, 3)], atol=1e-6)
    assert decode(model.find("sign").material.texture.image).tolist() == [[[1, 2, 3]]]


def test_pictures_in_binary_fbx():
    data = b"Kaydara FBX Binary  \0\x10RelativeFilenameS\7\0\0\0x\\A.png...\7ContentR\3\0\0\0abc..."
    assert fbx_extras.embedded_pictures(data) == {"a.png": b"abc"}


QUADS = [(0, 2, 3, 1), (2, 4, 5, 3)]
BAD_FILES = {
    "index.obj": (CORNERS + "f 1 2 9\n", "out of range"),
    "cut.obj": (CORNERS + "f 1 2 3\nf 1 2", "cut short"),
    "no_ears.obj": ("v 0 0 0\nv 4 0 0\nv 4 4 0\nv 3 .5 0\nv 1 .9 0\nv nan 0 0\nf 1 2 3 4 5 6\n", "no faces"),
    "points.obj": (CORNERS, "no faces"),
    "commas.obj": (CORNERS + "v 0,5 0 0\nf 1 2 4\n", "comma"),
    "wide.obj": ((CORNERS + "f 1 2 3\n").encode("utf-16"), "UTF-16"),
    "cut.ply": (ply("binary_little_endian", QUADS)[:-20], "truncated"),
    "nearly.ply": (ply("binary_little_endian", QUADS)[:-4], "truncated"),
    "cut_text.ply": (ply("ascii", QUADS)[:-3], "truncated"),
    "huge.ply": (ply("ascii", QUADS).replace(b"vertex 6", b"vertex 2000000000"), "truncated"),
    "index.ply": (ply("ascii", [(0, 1, 6)]), "only 6 vertices"),
    "nothing.ply": (ply("ascii", []).replace(b"vertex 6", b"vertex 0"), "no vertices"),
    "cut.stl": (BINARY_STL[:-9], "truncated"),
    "cut_text.stl": (TEXT_STL[:-30], "truncated"),
    "cut.fbx": (FBX[:500], "damaged"),
    "empty.stl": ("", "empty"),
    "a.blend": ("BLENDER", "not a model that raywalk reads"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files_are_refused_by_name(tmp_path, name):
    content, cause = BAD_FILES[name]
    with pytest.raises(RaywalkError, match=f"{name}: .*({cause})"):
        load(tmp_path / name, content)


def test_the_cornell_box_has_its_true_area(shared):
    (scene := Scene()).load(shared / "assets/obj/cornell_box/CornellBox-Original.obj")
    assert summarize(scene)["area"] == pytest.approx(26.19, abs=0.005)


def test_a_z_up_fbx_stands_upright(tmp_path):
    axes = {"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1}
    settings = "".join(f'P: "{name}", "int", "Integer", "",{value}\n' for name, value in axes.items())
    _, summary = load(tmp_path / "a.fbx", FBX.replace('P: "UnitScale', settings + 'P: "UnitScale'))
    assert_allclose(summary["bounds"], [(0, 3, -1), (1, 3, 0)], atol=1e-6)
