import numpy as np
import pytest
from gltf_files import shaped_nodes
from mesh_files import by_corner, load, normals
from numpy.testing import assert_allclose

from engine import RaywalkError
from engine.assets.meshfiles.text import Lines

CORNERS = "v 0 0 0\nv 2 0 0\nv 0 2 0\n"
ROOF = "v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\n"


def parsed(words):
    return Lines(" ".join(words).encode()).numbers(np.array([0]), skip=0)[:, 0]


def test_numbers_read_as_python_reads_them():
    random = np.random.default_rng(0)
    values = (random.normal(size=500) * 10.0 ** random.integers(-30, 30, 500)).tolist()
    words = [form % value for value in values for form in ("%r", "%+.3f", "%E", "%g", "%.25e", "%#.0f")]
    words += [".5", "-.5", "+.5", "+1", "1.", "1E3", "1.e-003", "007", "0." + "0" * 40 + "1", "9" * 40]
    assert_allclose(parsed(words), list(map(float, words)), rtol=5e-16)
    assert parsed(["1.5D+02"]) == 150
    assert np.isnan(parsed(["nan", "-nan(ind)", "1.#QNAN0", "-1.#IND00", "Infinity"])).all()


@pytest.mark.parametrize("word", ["1.2.3", "1e", "-", ".", "0x10", "1-2", "2m", "1/2", "\N{MINUS SIGN}1"])
def test_what_is_no_number_is_refused_with_its_line(tmp_path, word):
    with pytest.raises(RaywalkError, match=r"line 5, 'v 0 .* 0', holds more than numbers"):
        load(tmp_path / "a.obj", f"v 0 \\\n0 0\nv 1 0 0\n\nv 0 {word} 0\nf 1 2 3\n")


@pytest.mark.parametrize(
    "text",
    [
        "v 0 0 0 1 1 1\nv 2. 0 0 1 1 1\nv 0 +2 0 .5 .5 1\nf 1 2 3",
        "v 0 0 0 1\nv 2 0 0 0.5\nv 0 2 0\nf +1 2 3",
        "f 1 2 3\n" + CORNERS,
        "# from C:\\scans\\\n" + CORNERS + "f 1 2 3#one",
        "v 9 9 9\n\ufeff" + CORNERS + "f -3 -2 -1\nv 5 5 5\n\x1a",
        CORNERS.upper() + "FO 1/ 2// 3/0/0\n",
    ],
)
def test_ways_to_write_one_triangle(tmp_path, text):
    model, summary = load(tmp_path / "a.obj", text)
    assert (summary["area"], summary["bounds"], model.skipped) == (2, [[0, 0, 0], [2, 2, 0]], [])


def test_missing_uvs_and_normals_are_named_and_the_faces_kept(tmp_path):
    model, summary = load(tmp_path / "a.obj", CORNERS + "vn 0 0 1\nf 1/1/1 2/2/1 3/3/2\n")
    assert summary["area"] == 2 and shaped_nodes(model)[0].shape.uvs is None
    assert_allclose(by_corner(model, "normals"), [[(0, 0, 1)] * 3])
    assert [what.split(" that")[0] for what in model.skipped] == ["texture coordinates", "normals"]


def test_every_corner_keeps_its_own_position_uv_and_normal(tmp_path):
    random = np.random.default_rng(1)
    tables = [random.uniform(size=shape) for shape in ((5, 3), (40, 2), (3, 3))]
    picks = np.stack([random.integers(0, len(table), (300, 3)) for table in tables], axis=2)
    lines = [
        f"{k} {' '.join(map(str, row))}" for k, t in zip(("v", "vt", "vn"), tables, strict=True) for row in t
    ]
    for index, face in enumerate(picks + 1):
        lines += [f"g part{index % 3}", "f " + " ".join("/".join(map(str, corner)) for corner in face)]
    model, _ = load(tmp_path / "a.obj", "\n".join(lines))
    tables[1][:, 1] = 1 - tables[1][:, 1]
    for slot, name in enumerate(("vertices", "uvs", "normals")):
        for part in range(3):
            expected = tables[slot][picks[part::3, :, slot]]
            assert_allclose(by_corner(model.find(f"part{part}"), name), expected, atol=1e-6)


def test_a_concave_polygon_in_any_plane_keeps_its_facing(tmp_path):
    frame = [(0, 0), (4, 0), (4, 4), (0, 4), (0, 0), (1, 1), (1, 3), (3, 3), (3, 1), (1, 1)]  # with a hole
    for seed in range(12):
        axes = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0][:2]
        text = "".join("v {} {} {}\n".format(*point) for point in np.roll(frame, seed, axis=0) @ axes)
        patches = normals(load(tmp_path / f"{seed}.obj", text + "f 1 2 3 4 5 6 7 8 9 10")[0])
        assert_allclose(patches.sum(axis=0), 12 * np.cross(*axes), atol=1e-9)
        assert np.linalg.norm(patches, axis=1).sum() == pytest.approx(12)


@pytest.mark.parametrize("smoothing", ["s off", "s 1"])
def test_both_sides_of_a_wall_keep_their_winding_and_material(tmp_path, smoothing):
    (tmp_path / "a.mtl").write_text("newmtl in\nKd .5 0 0\nnewmtl out\nKd 0 5E-1 0\n")
    text = f"mtllib a.mtl\n{CORNERS}{smoothing}\nusemtl in\nf 1 2 3\nusemtl out\nf 3 2 1\n"
    model, _ = load(tmp_path / "a.obj", text)
    assert [node.material.color for node in shaped_nodes(model)] == [(0.5, 0, 0), (0, 0.5, 0)]
    assert_allclose(normals(model), [(0, 0, 2), (0, 0, -2)])
    if smoothing == "s 1":
        assert_allclose(by_corner(model, "normals")[:, 0], [(0, 0, 1), (0, 0, -1)])


@pytest.mark.parametrize(("second", "ridge"), [("1", (0, 1, 0)), ("2", (0.5**0.5, 0.5**0.5, 0))])
def test_smoothing_groups_meet_in_a_crease(tmp_path, second, ridge):
    model, _ = load(tmp_path / "a.obj", f"{ROOF}v 0 1 0\ns 1\nf 1 2 3\ns {second}\nf 2 5 4\n")
    assert_allclose(by_corner(model, "normals")[0, 0], ridge, atol=1e-6)


def test_groups_are_found_under_their_objects(tmp_path):
    model, _ = load(
        tmp_path / "a.obj", CORNERS + "o car\ng wheel\nf 1 2 3\ng door\nf 1 2 3\no bus\nf 1 2 3\n"
    )
    assert [node.name for node in model.find("car").children] == ["wheel", "door"]
    assert model.find("bus").shape is not None


@pytest.mark.parametrize(
    "text",
    [
        "v 0 0 0 255 0 188\nv 2 0 0 255 0 188\nv 0 2 0 255 0 188\n",
        "v 0 0 0 1 0 .7373 1\nv 2 0 0 1 0 .7373 1\nv 0 2 0 1 0 .7373 1\n",
        CORNERS + "#MRGB ffff00bcffff00bc\n#MRGB ffff00bc\n",
    ],
)
def test_vertex_colours(tmp_path, text):
    model, _ = load(tmp_path / "a.obj", text + "f 1 2 3\n")
    assert_allclose(by_corner(model, "colors"), [[(1, 0, 0.503)] * 3], atol=1e-3)


def test_normals_after_positions_are_not_taken_for_colours(tmp_path):
    model, _ = load(tmp_path / "a.obj", CORNERS.replace("\n", " 0 0 -1\n") + "f 3 2 1\n")
    assert shaped_nodes(model)[0].shape.colors is None and "after a vertex" in model.skipped[0]


def test_a_grey_filler_gives_way_to_the_material_and_is_named(tmp_path):
    (tmp_path / "a.mtl").write_text('newmtl "my  red"\nKd 1 0 0\n')
    text = CORNERS.replace("\n", " .75 .75 .75\n") + "mtllib a.mtl\nusemtl my red\nf 1 2 3\n"
    model, _ = load(tmp_path / "a.obj", text)
    assert (model.materials[0].color, shaped_nodes(model)[0].shape.colors) == ((1, 0, 0), None)
    assert "colours" in model.skipped[0]
