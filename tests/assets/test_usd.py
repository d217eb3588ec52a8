import sys
import zipfile

import numpy as np
import pytest
from exchange_files import Y_UP, Z_UP, assert_refused
from gltf_files import image_bytes, shaped_nodes
from mesh_files import load, normals, world_corners
from numpy.testing import assert_allclose

from engine import Scene
from engine.assets.images import decode

METRES = "#usda 1.0\n(metersPerUnit = 1)\n"
BOUND = '(prepend apiSchemas = ["MaterialBindingAPI"])'


def wedge(more="", name="wedge"):
    return f"""def Mesh "{name}" {BOUND} {{
        point3f[] points = [(0, 0, 0), (10, 0, 0), (0, 20, 0), (0, 0, 30)]
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
        {more}
    }}\n"""


def shader(name, kind, *inputs):
    return f'def Shader "{name}" {{\nuniform token info:id = "{kind}"\n{"\n".join(inputs)}\n}}\n'


def paint(*inputs, shaders=""):
    surface = shader("surface", "UsdPreviewSurface", "token outputs:surface", *inputs)
    link = "token outputs:surface.connect = </paint/surface.outputs:surface>"
    return f'def Material "paint" {{\n{link}\n{surface}{shaders}}}\n'


def volume(model):
    return (normals(model) * world_corners(model)[:, 0]).sum() / 3


PAINTED = wedge("rel material:binding = </paint>")
ORANGE = paint(
    "color3f inputs:diffuseColor = (1, 0.25, 0)",
    "float inputs:metallic = 1",
    "float inputs:roughness = 0.125",
    "color3f inputs:emissiveColor = (0, 0, 3)",
    "float inputs:opacity = 0.5",
)


@pytest.mark.parametrize(
    ("settings", "bounds"), [('upAxis = "Z"\nmetersPerUnit = 0.001', Z_UP / 1000), ("", Y_UP / 100)]
)
def test_size_orientation_and_preview_surface(tmp_path, settings, bounds):
    model, summary = load(tmp_path / "a.usda", f"#usda 1.0\n(\n{settings}\n)\n{PAINTED}{ORANGE}")
    assert_allclose(summary["bounds"], bounds, atol=1e-7)
    made = model.find("wedge").material
    assert (made.name, made.color, made.metallic, made.roughness) == ("paint", (1, 0.25, 0), 1, 0.125)
    assert (made.radiance, made.alpha, model.skipped) == ((0, 0, 3), 0.5, [])


def test_usdz_with_a_binary_layer_and_textures(tmp_path):
    from pxr import Sdf

    shaders = shader(
        "uv", "UsdPrimvarReader_float2", 'string inputs:varname = "map"', "float2 outputs:result"
    )
    shaders += shader(
        "place",
        "UsdTransform2d",
        "float2 inputs:in.connect = </paint/uv.outputs:result>",
        "float2 inputs:scale = (2, 3)\nfloat inputs:rotation = 90\nfloat2 inputs:translation = (0.5, 0.25)",
        "float2 outputs:result",
    )
    shaders += shader(
        "picture",
        "UsdUVTexture",
        'asset inputs:file = @maps/wood.png@\ntoken inputs:wrapS = "mirror"',
        "float2 inputs:st.connect = </paint/place.outputs:result>",
        "float3 outputs:rgb\nfloat outputs:b",
    )
    material = paint(
        "color3f inputs:diffuseColor.connect = </paint/picture.outputs:rgb>",
        "float inputs:roughness.connect = </paint/picture.outputs:b>",
        shaders=shaders,
    )
    uvs = 'texCoord2f[] primvars:map = [(0, 0), (1, 0), (0, 1), (1, 1)] (interpolation = "vertex")'
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(METRES + wedge(f"{uvs}\nrel material:binding = </paint>") + material)
    layer.Export(str(tmp_path / "inner.usdc"))
    with zipfile.ZipFile(tmp_path / "a.usdz", "w") as archive:
        archive.write(tmp_path / "inner.usdc", "inner.usdc")
        archive.writestr("maps/wood.png", image_bytes([[(1, 2, 3, 0)]]))
    node = Scene().load(tmp_path / "a.usdz").find("wedge")
    made, texture = node.material, node.material.texture
    assert (made.color, made.alpha_mode) == ((1, 1, 1), "opaque")
    assert decode(texture.image).tolist() == [[[1, 2, 3, 0]]]
    assert (made.roughness, decode(made.metal_rough_texture.image)[0, 0, 1]) == (1, 3)
    assert (texture.wrap, texture.rotation) == (("mirror", "repeat"), 90)
    # (1, 1) is scaled to (2, 3), turned to (-3, 2), and moved to (-2.5, 2.25) from the bottom left.
    u, v = node.shape.uvs[node.shape.vertices[:, 2].argmax()] * texture.scale
    assert_allclose(np.add((v, -u), texture.offset), (-2.5, 1 - 2.25), atol=1e-6)
    assert_refused(tmp_path / "b.usdc", (tmp_path / "inner.usdc").read_bytes()[:-99], "damaged")
    assert_refused(tmp_path / "b.usdz", (tmp_path / "a.usdz").read_bytes()[:500], "damaged")


def test_opacity_from_a_pictures_alpha(tmp_path):
    (tmp_path / "leaf.png").write_bytes(image_bytes([[(1, 2, 3, 40)]]))
    outputs = "float3 outputs:rgb\nfloat outputs:a"
    material = paint(
        "color3f inputs:diffuseColor.connect = </paint/leaf.outputs:rgb>",
        "float inputs:opacity.connect = </paint/leaf.outputs:a>",
        "float inputs:opacityThreshold = 0.25",
        shaders=shader("leaf", "UsdUVTexture", "asset inputs:file = @leaf.png@", outputs),
    )
    (made,) = load(tmp_path / "a.usda", METRES + PAINTED + material)[0].materials
    assert (made.alpha_mode, made.alpha_cutoff) == ("mask", 0.25)
    assert [np.ravel(slot.image).tolist() for slot in (made.texture, made.alpha_texture)] == [[1, 2, 3], [40]]


def test_references_instances_and_what_is_hidden(tmp_path):
    part = f'{METRES}def Xform "part" {{\n{wedge()}}}'
    (tmp_path / "part.usda").write_text(part)
    use = "(instanceable = true\nreferences = @part.usda@</part>)"
    text = f"""{METRES}def "a" {use} {{}}
        def "b" {use} {{
            double3 xformOp:translate = (100, 0, 0)
            uniform token[] xformOpOrder = ["xformOp:translate"]
        }}
        def "lost" (references = @gone.usda@) {{}}
        def PointInstancer "many" {{
            point3f[] positions = [(0, -5, 0), (0, 0, -7)]
            int[] protoIndices = [0, 0]
            rel prototypes = </many/one>
            def "one" {use} {{}}
        }}
        def SphereLight "lamp" {{}}
        {wedge('token visibility = "invisible"', "hidden")}
        {wedge('uniform token purpose = "guide"', "guide")}"""
    model, summary = load(tmp_path / "a.usd", text)
    assert_allclose(summary["bounds"], [(0, -5, -7), (110, 20, 30)])
    assert (summary["triangles"], len({id(node.shape) for node in shaped_nodes(model)})) == (16, 1)
    assert "gone.usda" in model.skipped[0] and model.skipped[1:] == ["USD prims of the type SphereLight"]
    (tmp_path / "part.usda").write_text(part.replace("30", "300"))
    assert world_corners(Scene().load(tmp_path / "a.usd")).max() == 300


@pytest.mark.parametrize(("turn", "reach"), [(90, 3), (45, 3 * np.sqrt(2))])
def test_instances_that_stretch_or_shear_their_prototype(tmp_path, turn, reach):
    text = f"""{METRES}def PointInstancer "many" {{
        point3f[] positions = [(0, 0, 0), (10, 0, 0), (50, 0, 0)]
        float3[] scales = [(3, 1, 1), (3, 1, 1), (3, 1, 1)]
        int[] protoIndices = [0, 0, 0]
        int64[] invisibleIds = [2]
        rel prototypes = </many/one>
        def Cube "one" {{
            float xformOp:rotateZ = {turn}
            uniform token[] xformOpOrder = ["xformOp:rotateZ"]
        }}
    }}"""
    _, summary = load(tmp_path / "a.usda", text)
    assert_allclose(summary["bounds"], [(-reach, -reach / 3, -1), (10 + reach, reach / 3, 1)], atol=1e-5)


def test_subsets_display_colours_and_left_handed_faces(tmp_path):
    more = f"""color3f[] primvars:displayColor = [(0, 0.5, 1)]
        uniform token orientation = "leftHanded"
        def GeomSubset "top" {BOUND} {{
            uniform token familyName = "materialBind"
            int[] indices = [3]
            rel material:binding = </paint>
        }}"""
    model, _ = load(tmp_path / "a.usda", METRES + wedge(more) + ORANGE)
    parts = [(node.material.color, len(node.shape.faces)) for node in shaped_nodes(model)]
    assert parts == [((0, 0.5, 1), 3), ((1, 0.25, 0), 1)]
    assert volume(model) == pytest.approx(-1000)


def test_ready_made_shapes(tmp_path):
    shapes = {  # with the schema's default sizes
        "Cube": (8, (1, 1, 1)),
        "Sphere": (4 / 3 * np.pi, (1, 1, 1)),
        "Cylinder": (2 * np.pi, (1, 1, 1)),
        "Cone": (2 / 3 * np.pi, (1, 1, 1)),
        "Capsule": (np.pi / 4 + np.pi / 6, (1, 0.5, 0.5)),
        "Plane": (0, (0, 1, 1)),
    }
    text = "".join(f'def {kind} "{kind}" {{\nuniform token axis = "X"\n}}\n' for kind in shapes)
    model, _ = load(tmp_path / "a.usda", METRES + text)
    for kind, (expected, reach) in shapes.items():
        assert volume(model.find(kind)) == pytest.approx(expected, rel=0.01)
        assert_allclose(model.find(kind).bounds[1], reach, atol=1e-6)


DAMAGED = {
    r"damaged, or not USD: the file:\d+:\d+: parse error at": METRES + wedge()[:-30],
    "faces of '/wedge' do not fit": METRES + wedge().replace("2, 3]", "2, 4]"),
    "too few normals": METRES + wedge("normal3f[] normals = [(0, 0, 1)]"),
    "no faces": METRES,
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_damaged_files(tmp_path, cause):
    assert_refused(tmp_path / "a.usda", DAMAGED[cause], cause)


def test_without_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pxr", None)
    assert_refused(tmp_path / "a.usdz", "PK", r'pip install "\.\[usd\]"`, or `pip install usd-core`')
