import numpy as np
import pytest
from gltf_files import image_bytes, shaped_nodes
from mesh_files import PLY_FORMS, by_corner, load, normals, ply_of
from numpy.testing import assert_allclose

from engine import RaywalkError
from engine.assets.images import decode

pytestmark = pytest.mark.parametrize("form", PLY_FORMS)

XYZ, INDICES = "float x, float y, float z", "list uchar int vertex_indices"
POINTS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (2, 0, 0)]
QUAD, TRIANGLE = (0, 1, 2, 3), (1, 4, 2)


def rgb(kind, prefix=""):
    return ", ".join(f"{kind} {prefix}{name}" for name in ("red", "green", "blue"))


@pytest.mark.parametrize(
    ("properties", "full", "half"),
    [(rgb("uchar"), 255, 188), (rgb("float"), 1, 0.7373), (rgb("ushort", "diffuse_"), 65535, 48316)],
)
def test_face_colours_take_the_place_of_a_filler(tmp_path, form, properties, full, half):
    vertex = (f"{XYZ}, {rgb('uchar')}", [(*point, 192, 192, 192) for point in POINTS])
    face = (f"{INDICES}, {properties}", [(QUAD, full, 0, 0), (TRIANGLE, 0, half, full)])
    model, _ = load(tmp_path / "a.ply", ply_of(form, vertex=vertex, face=face))
    assert_allclose(by_corner(model, "colors"), [[(1, 0, 0)] * 3] * 2 + [[(0, 0.503, 1)] * 3], atol=1e-3)
    assert model.materials[0].color == (1, 1, 1)
    assert model.skipped == ["vertex colours (face colours take their place)"]


def test_one_grey_is_a_colour(tmp_path, form):
    face = (f"{INDICES}, {rgb('uchar')}", [(QUAD, 188, 188, 188)])
    model, _ = load(tmp_path / "a.ply", ply_of(form, vertex=(XYZ, POINTS), face=face))
    assert_allclose(by_corner(model, "colors"), 0.503, atol=1e-3)


def test_colours_by_corner_and_by_material(tmp_path, form):
    face = (f"{INDICES}, list uchar float color", [(TRIANGLE, np.eye(3).ravel())])
    model, _ = load(tmp_path / "a.ply", ply_of(form, vertex=(XYZ, POINTS), face=face))
    assert_allclose(by_corner(model, "colors"), [np.eye(3)], atol=1e-6)
    face = (f"{INDICES}, int material_index", [(TRIANGLE, 1)])
    material = (rgb("uchar", "diffuse_"), [(255, 0, 0), (0, 255, 0)])
    model, _ = load(tmp_path / "b.ply", ply_of(form, material=material, vertex=(XYZ, POINTS), face=face))
    assert_allclose(by_corner(model, "colors"), [[(0, 1, 0)] * 3], atol=1e-6)


def test_corner_uvs_in_several_textures(tmp_path, form):
    for level, name in enumerate(["first one.png", "a_2.png"]):
        (tmp_path / name).write_bytes(image_bytes([[(level, 2, 3)]]))
    rows = [(QUAD, (0, 0, 1, 0, 1, 1, 0, 1), 1), (TRIANGLE, (0.5, 0.25) * 3, 0), ((2, 4, 3), (), 0)]
    face = (f"{INDICES}, list uchar float texcoord, int texnumber", rows)
    remarks = ["comment TextureFile first one.png", "comment TextureFile <this>_2.png"]
    model, _ = load(tmp_path / "a.ply", ply_of(form, *remarks, vertex=(XYZ, POINTS), face=face))
    bare, first, second = shaped_nodes(model)
    assert (bare.material.texture, len(bare.shape.faces), model.skipped) == (None, 1, [])
    assert [decode(node.material.texture.image)[0, 0, 0] for node in (first, second)] == [0, 1]
    assert_allclose(first.shape.uvs, [(0.5, 0.75)] * 3)
    assert_allclose(second.shape.uvs, second.shape.vertices[:, :2] * (1, -1) + (0, 1))


def test_whatever_is_not_used_is_named(tmp_path, form):
    vertex = (
        f"float quality, list uchar int views, {XYZ}",
        [(7, range(i), *p) for i, p in enumerate(POINTS)],
    )
    face = (f"int flags, list uint ushort vertex_index, {rgb('uchar')}, uchar alpha", [(0, QUAD, 9, 0, 0, 7)])
    edge = ("int vertex1, int vertex2", [(0, 1)])
    content = ply_of(form, "comment TextureFile b.png", edge=edge, face=face, vertex=vertex)
    model, summary = load(tmp_path / "a.ply", content)
    assert summary["area"] == 1
    assert all(word in str(model.skipped) for word in ("quality", "views", "flags", "edge", "alpha", "b.png"))


def test_as_windows_saves_it(tmp_path, form):
    content = ply_of(form, "comment no end_header here", vertex=(XYZ, POINTS), face=(INDICES, [(QUAD,)]))
    split = len(content) if form == "ascii" else content.index(b"\nend_header\n") + 12
    content = b"\xef\xbb\xbf" + content[:split].replace(b"\n", b"\r\n") + content[split:] + b"\r\n"
    model, _ = load(tmp_path / "a.ply", content)
    assert (normals(model).tolist(), model.skipped) == ([[0, 0, 0.5]] * 2, [])


def test_no_cut_or_changed_byte_gives_anything_but_a_model_or_a_refusal(tmp_path, form):
    rows = [(QUAD, (0.5,) * 8, 0, 1, 2, 3), (TRIANGLE, (0.5,) * 6, 0, 4, 5, 6)]
    face = (f"{INDICES}, list uchar float texcoord, int texnumber, {rgb('uchar')}", rows)
    content, random = ply_of(form, vertex=(XYZ, POINTS), face=face), np.random.default_rng(0)
    for length in range(1, len(content) - 2, 7):
        with pytest.raises(RaywalkError):
            load(tmp_path / f"cut{length}.ply", content[:length])
    for trial in range(150):
        changed = bytearray(content)
        changed[random.integers(len(content))] = random.choice(list(b"\0\xff\x7f 09-.\ne"))
        try:
            assert load(tmp_path / f"{trial}.ply", bytes(changed))[1]["triangles"] > 0
        except RaywalkError as error:
            assert f"{trial}.ply: " in str(error)
