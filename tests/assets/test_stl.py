import numpy as np
import pytest
from gltf_files import shaped_nodes
from mesh_files import binary_stl, by_corner, load, text_stl, world_corners
from numpy.testing import assert_allclose

TRIANGLES = np.array([[(0, 0, 0), (2, 0, 0), (0, 0.5, 0)], [(0, 0, -0.5), (0, 1, 0), (1000, 0, 0)]])
TOP, LOW, HIGH = 1 << 15, 31, 31 << 10
RED, GREEN, BLUE = np.eye(3)


@pytest.mark.parametrize(
    ("header", "attributes", "colors"),
    [
        (b"COLOR=\0\xff\0\xff", (LOW, HIGH), (RED, BLUE)),
        (b"part COLOR=\0\xff\0\xff,MATERIAL=abcdefghijkl", (TOP | LOW, 0), (GREEN, (0, 0, 0))),
        (b"COLOR=\0\xff\0\xff", (0, 0), (GREEN, GREEN)),
        (b"", (TOP | LOW, TOP | HIGH), (BLUE, RED)),
        (b"", (TOP | HIGH, LOW), (RED, (0.6, 0.6, 0.6))),
        (b"COLOR=\x7f\x7f\x7f MATERIAL=", (TOP | LOW, TOP | HIGH), (RED, BLUE)),
    ],
    ids=["Magics", "Magics default", "header only", "VisCAM", "VisCAM unset", "MeshLab"],
)
def test_colours(tmp_path, header, attributes, colors):
    model, _ = load(tmp_path / "a.stl", binary_stl(TRIANGLES, attributes, header))
    assert_allclose(by_corner(model, "colors"), [[color] * 3 for color in colors], atol=1e-6)


def test_attributes_that_are_no_colours_are_named(tmp_path):
    model, _ = load(tmp_path / "a.stl", binary_stl(TRIANGLES, (1, 2)))
    assert shaped_nodes(model)[0].shape.colors is None and "attribute" in model.skipped[0]


def test_a_wrong_count_loses_no_facet_in_silence(tmp_path):
    data = binary_stl(TRIANGLES, (0, 0))
    assert load(tmp_path / "a.stl", data[:80] + b"\0" + data[81:])[1]["triangles"] == 2
    assert "what follows" in load(tmp_path / "b.stl", data[:80] + b"\1" + data[81:])[0].skipped[0]


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("0.5", ".5").replace("1000.0", "1E+003").replace("2.0", "+2."),
        lambda text: "\ufeff" + text.replace("\n", "\r\n\t") + "\0" * 9,
        lambda text: text.replace("\n", " "),
        lambda text: text.replace("endfacet\n", "endfacet "),
        lambda text: text.replace("loop\n", "loop ").replace("endsolid", "end solid"),
        lambda text: text.replace("vertex ", "vertex\n").replace("endfacet", "end facet"),
        lambda text: text.replace("normal 0 0 0", "normal -1.#IND00 nan 0,0"),
    ],
)
def test_text_as_programs_write_it(tmp_path, retype):
    model, _ = load(tmp_path / "a.stl", retype(text_stl(TRIANGLES)))
    assert (world_corners(model).tolist(), model.skipped) == (TRIANGLES.tolist(), [])


def test_each_solid_is_a_node(tmp_path):
    model, _ = load(
        tmp_path / "a.stl", text_stl(TRIANGLES[:1], "inlet") + text_stl(TRIANGLES[1:], "a vertex")
    )
    assert_allclose([world_corners(model.find(name))[0] for name in ("inlet", "a vertex")], TRIANGLES)
