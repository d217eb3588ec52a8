import numpy as np
import pytest
from exchange_files import POINTS, Y_UP, Z_UP, assert_refused, collada, collada_source
from gltf_files import image_bytes
from mesh_files import load, world_corners
from numpy.testing import assert_allclose

from engine.assets.images import decode

INCHES_Z_UP = '<unit meter="0.0254" name="inch"/><up_axis>Z_UP</up_axis>'


@pytest.mark.parametrize(
    ("asset", "bounds"),
    [(INCHES_Z_UP, Z_UP * 0.0254), ("", Y_UP), ("<up_axis>X_UP</up_axis>", [(-20, 0, 0), (0, 10, 30)])],
)
def test_size_orientation_and_colour(tmp_path, asset, bounds):
    model, summary = load(tmp_path / "a.dae", collada(asset))
    assert_allclose(summary["bounds"], bounds, atol=1e-5)
    material = model.find("left wing").material
    assert (material.name, material.color, material.alpha, model.skipped) == ("paint", (0.5, 0.25, 0), 1, [])


def test_sketchup_has_edges_and_srgb_colours(tmp_path):
    edges = '<lines count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1</p></lines>'
    tool = "<contributor><authoring_tool>SketchUp 24.0</authoring_tool></contributor>"
    model, summary = load(tmp_path / "a.dae", collada(tool, more=edges))
    assert (summary["triangles"], model.skipped) == (4, ["COLLADA lines"])
    assert_allclose(model.materials[0].color, (0.214, 0.051, 0), atol=1e-3)


def test_a_texture_with_an_escaped_name(tmp_path):
    (tmp_path / "old wood.png").write_bytes(image_bytes([[(1, 2, 3)]]))
    model, _ = load(tmp_path / "a.dae", collada(diffuse='<texture texture="sampler" texcoord="uv"/>'))
    wing = model.find("left wing")
    texture = wing.material.texture
    assert decode(texture.image).tolist() == [[[1, 2, 3]]]
    uvs = wing.shape.uvs[wing.shape.faces[0]] * texture.scale + texture.offset
    assert_allclose(uvs, [(0, 1), (0, 0.5), (0.25, 1)])


def test_a_clip_moves_along_the_files_own_axis_and_unit(tmp_path):
    clip = f"""<library_animations><animation id="rise">{collada_source("t", [0, 2], "TIME")}
        {collada_source("to", [0, 0, 0, 0, 0, 100], *"XYZ")}
        <sampler id="s"><input semantic="INPUT" source="#t"/><input semantic="OUTPUT" source="#to"/></sampler>
        <channel source="#s" target="ID7/place"/></animation></library_animations>"""
    model, _ = load(tmp_path / "a.dae", collada(INCHES_Z_UP, libraries=clip))
    model.seek(1)
    assert_allclose(world_corners(model)[0, 0], (0, 1.27, 0), atol=1e-5)


def test_survey_coordinates_keep_their_digits(tmp_path):
    east, north = 512_345.678, 5_412_345.678
    text = collada("<up_axis>Z_UP</up_axis>", points=np.add(POINTS, (0, north, 0)))
    text = text.replace(">0 0 0</translate>", f">{east} 0 0</translate>").replace(
        'id="shape"', 'id="shape" name="hill"'
    )
    _, summary = load(tmp_path / "a.dae", text)
    assert_allclose(summary["bounds"] - Z_UP, [(east, 0, -north)] * 2, atol=1e-4, rtol=0)


DAMAGED = {
    "not COLLADA: .*line": collada()[:-200],
    "not COLLADA: .*index": collada(faces=[(0, 1, 9)]),
    "no faces": "<COLLADA/>",
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_damaged_files(tmp_path, cause):
    assert_refused(tmp_path / "a.dae", DAMAGED[cause], cause)


def test_decimal_commas(tmp_path):
    text = collada().replace(">0 0 0</translate>", ">0,5 0,0 0,0</translate>")
    assert_allclose(load(tmp_path / "a.dae", text)[1]["bounds"] - Y_UP, [(0.5, 0, 0)] * 2)
