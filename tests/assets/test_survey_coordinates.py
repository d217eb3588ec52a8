"""Coordinates in the millions keep their millimetres."""

import struct
import zlib

import numpy as np
import pytest
from gltf_files import Gltf
from mesh_files import PLY_FORMS, load, ply_of, text_fbx, text_stl, world_corners
from numpy.testing import assert_allclose

from engine import Matte, Mesh, Scene

SITE = np.array([612_345.678, 321.123, 5_812_345.321])
LOCAL = np.array([(0, 0, 0), (0.003, 0.001, 0.507), (0.402, 0.002, 0.001)])
FAR = (SITE + LOCAL).round(3)


def fbx_records(vertices, translation, unit, pivot):
    """Each is (name, values, children)."""

    def table(*rows):
        return "Properties70", [], [("P", row, []) for row in rows]

    indices = ("PolygonVertexIndex", [np.int32([0, 1, -3])], [])
    mesh = (
        "Geometry",
        [1, ("Geometry", ""), "Mesh"],
        [("Vertices", [np.ravel(vertices / unit)], []), indices],
    )
    placing = table(
        ["Lcl Translation", "Lcl Translation", "", "A", *(translation / unit).tolist()],
        ["RotationPivot", "Vector3D", "Vector", "", float(pivot), 0.0, 0.0],
    )
    return [
        ("FBXHeaderExtension", [], [("FBXVersion", [7400], [])]),
        ("GlobalSettings", [], [table(["UnitScaleFactor", "double", "Number", "", 100.0 * unit])]),
        ("Objects", [], [mesh, ("Model", [2, ("Model", "site"), "Mesh"], [("Version", [232], []), placing])]),
        ("Connections", [], [("C", ["OO", 2, 0], []), ("C", ["OO", 1, 2], [])]),
    ]


def binary_fbx(records, version):
    header = struct.Struct("<QQQB" if version >= 7500 else "<IIIB")

    def packed(value):
        if isinstance(value, np.ndarray):
            data = zlib.compress(value.tobytes())
            return struct.pack("<cIII", value.dtype.char.encode(), len(value), 1, len(data)) + data
        if isinstance(value, float):
            return struct.pack("<cd", b"D", value)
        if isinstance(value, int):  # the small ones here are objects' numbers
            return struct.pack("<ci", b"I", value) if value > 9 else struct.pack("<cq", b"L", value)
        text = value if isinstance(value, str) else f"{value[1]}\0\1{value[0]}"
        return struct.pack("<cI", b"S", len(text)) + text.encode()

    def listed(records, start):
        out = b""
        for name, values, children in records:
            own = name.encode() + b"".join(map(packed, values))
            end = start + len(out) + header.size + len(own)
            below = listed(children, end) if children else b""
            out += header.pack(end + len(below), len(values), len(own) - len(name), len(name)) + own + below
        return out + bytes(header.size)

    return b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version) + listed(records, 27) + bytes(176)


def far_ply(form):
    kind = "float" if form == "ascii" else "double"
    vertex = (f"{kind} x, {kind} y, {kind} z", FAR.tolist())
    return ply_of(form, vertex=vertex, face=("list uchar int vertex_indices", [((0, 1, 2),)]))


FILES = {
    "a.obj": "".join("v {} {} {}\n".format(*point) for point in FAR) + "f 1 2 3\n",
    "a.stl": text_stl([FAR]),
    **{f"{form}.ply": far_ply(form) for form in PLY_FORMS},
}


@pytest.mark.parametrize("name", FILES)
def test_mesh_files(tmp_path, name):
    assert world_corners(load(tmp_path / name, FILES[name])[0]).tolist() == [FAR.tolist()]


@pytest.mark.parametrize("version", [None, 7400, 7500], ids=["text", "binary", "binary 64"])
@pytest.mark.parametrize(("share", "unit", "pivot"), [(0, 1, 0), (1, 0.01, 0), (0.5, 0.0254, 2)])
def test_fbx_vertices_and_translations(tmp_path, version, share, unit, pivot):
    records = fbx_records(FAR - share * SITE, share * SITE, unit, pivot)
    model, _ = load(tmp_path / "a.fbx", binary_fbx(records, version) if version else text_fbx(records))
    assert_allclose(world_corners(model.find("site")), [FAR], rtol=0, atol=1e-5)


def test_gltf_node_transforms(tmp_path):
    gltf, matrix = Gltf(), np.eye(4)
    matrix[3, :3] = SITE / 4
    gltf.add("nodes", matrix=matrix.ravel().tolist(), children=[1])
    gltf.add("nodes", translation=(SITE * 3 / 4).tolist(), mesh=gltf.mesh(np.float32(LOCAL)))
    assert_allclose(world_corners(gltf.load(tmp_path)[1]), [FAR], rtol=0, atol=1e-5)


def test_a_mesh_is_hit_and_drawn_to_the_millimetre_also_when_its_vertices_change(renderer):
    strip = np.array([(0, -1, 0), (0.002, -1, 0), (0.002, 1, 0), (0, 1, 0)])
    scene = Scene()
    scene.add(mesh := Mesh(SITE + strip, [(0, 1, 2), (0, 2, 3)]), Matte(1))
    scene.sky, scene.camera.projection, scene.camera.ortho_height = 0, "orthographic", 0.008
    for site, millimetres in ((SITE, 0), (SITE, 1), (SITE, -3), (SITE * 1.5, 2)):
        mesh.vertices = site + strip + np.array([millimetres, 0, 7]) / 1000
        scene.camera.position = site + np.array([0, 0, 1])
        centres = np.arange(8) - 3.5
        covered = (centres > millimetres) & (centres < millimetres + 2)
        hits = scene.raycast(scene.camera.position + np.outer(centres, (0.001, 0, 0)), (0, 0, -1))
        assert_allclose(hits.distances, np.where(covered, 0.993, np.inf), atol=1e-5)
        assert_allclose(renderer.render(scene, (8, 8), 4, view="albedo")[4, :, 0], covered, atol=0.01)
