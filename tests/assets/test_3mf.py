import numpy as np
import pytest
from exchange_files import Z_UP, assert_refused, mesh_3mf, model_3mf, package_3mf
from gltf_files import image_bytes, shaped_nodes
from mesh_files import load, normals, world_corners
from numpy.testing import assert_allclose

from engine.assets.images import decode

PLAIN = f'<object id="1">{mesh_3mf()}</object>'
COLORS = '<m:colorgroup id="5"><m:color color="#000000"/><m:color color="#00BCFF"/></m:colorgroup>'


@pytest.mark.parametrize(("unit", "metres"), [("", 0.001), ('unit="inch"', 0.0254)])
def test_size_orientation_and_base_materials(tmp_path, unit, metres):
    resources = f"""<basematerials id="2"><base name="red" displaycolor="#FF0000"/>
        <base name="grey" displaycolor="#BCBCBC80"/></basematerials>
        <object id="1" name="wedge" pid="2" pindex="0">{mesh_3mf(["", "", "", 'p1="1"'])}</object>"""
    model, summary = load(tmp_path / "a.3mf", package_3mf(model_3mf(resources, attributes=unit)))
    assert_allclose(summary["bounds"], Z_UP * metres, atol=1e-7)
    assert (normals(model) * world_corners(model)[:, 0]).sum() / 3 == pytest.approx(1000 * metres**3)
    red, grey = model.find("wedge").children
    assert (red.material.name, red.material.color, len(red.shape.faces)) == ("red", (1, 0, 0), 3)
    assert_allclose([*grey.material.color, grey.material.alpha], 0.502, atol=2e-3)


def test_components_in_other_parts_as_slicers_write_them(tmp_path):
    quarter_turn = "0 1 0 -1 0 0 0 0 1 100 0 0"
    root = f"""<object id="1"><components>
        <component p:path="/3D/Part.model" objectid="1" transform="{quarter_turn}"/></components></object>"""
    build = '<item objectid="1"/><item objectid="1" transform="1 0 0 0 1 0 0 0 1 0 0 50"/>'
    root = model_3mf(root, build, 'requiredextensions="p"')
    model, summary = load(tmp_path / "a.3mf", package_3mf(root, **{"part.model": model_3mf(PLAIN)}))
    assert_allclose(summary["bounds"], [(0.08, 0, -0.01), (0.1, 0.08, 0)], atol=1e-7)
    first, second = shaped_nodes(model)
    assert first.shape is second.shape


def test_black_faces_and_gradients(tmp_path):
    mesh = mesh_3mf(['pid="5" p1="0" p2="1" p3="1"'] + [""] * 3)
    objects = f'<object id="1" pid="5" pindex="0">{mesh_3mf()}</object><object id="2">{mesh}</object>'
    content = package_3mf(model_3mf(COLORS + objects, '<item objectid="1"/><item objectid="2"/>'))
    black, shaded = shaped_nodes(load(tmp_path / "a.3mf", content)[0])
    assert black.material.color == (0, 0, 0)
    expected = [(0, 0, 0), (0, 0.503, 1), (0, 0.503, 1)]
    assert_allclose(shaded.shape.colors[shaded.shape.faces[0]], expected, atol=1e-3)


def test_textures(tmp_path):
    mesh = mesh_3mf(['pid="4" p1="0" p2="1" p3="1"'] * 4)
    resources = f"""<m:texture2d id="3" path="/3D/wood" tilestyleu="mirror"/>
        <m:texture2dgroup id="4" texid="3"><m:tex2coord u="0" v="0"/><m:tex2coord u="1" v="0.75"/>
        </m:texture2dgroup><object id="1">{mesh}</object>"""
    content = package_3mf(model_3mf(resources), wood=image_bytes([[(1, 2, 3)]]))
    (node,) = shaped_nodes(load(tmp_path / "a.3mf", content)[0])
    texture = node.material.texture
    assert (decode(texture.image).tolist(), texture.wrap) == ([[[1, 2, 3]]], ("mirror", "repeat"))
    assert np.array_equal(node.shape.uvs[node.shape.faces[0]], [(0, 1), (1, 0.25), (1, 0.25)])


DAMAGED = {
    "no zip archive": package_3mf(model_3mf(PLAIN))[:-40],
    "damaged, or not 3MF": package_3mf(model_3mf(PLAIN)[:-30]),
    "<vertex> in line 1: .*'1,5'": package_3mf(model_3mf(PLAIN.replace('"10"', '"1,5"'))),
    "uses a vertex past its 4": package_3mf(model_3mf(PLAIN.replace('v3="3"', 'v3="4"'))),
    "object 9, which it does not hold": package_3mf(model_3mf(PLAIN, '<item objectid="9"/>')),
    "past the end of group 5": package_3mf(model_3mf(COLORS + PLAIN.replace(">", ' pid="5" pindex="2">', 1))),
    "contains itself": package_3mf(model_3mf(PLAIN.replace("</mesh>", '</mesh><component objectid="1"/>'))),
    "requires urn:x": package_3mf(model_3mf(PLAIN, attributes='xmlns:x="urn:x" requiredextensions="x"')),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_damaged_files(tmp_path, cause):
    assert_refused(tmp_path / "a.3mf", DAMAGED[cause], cause)
