"""`raywalk render --outputs`: what it writes reads back as what the library gives."""

import runpy
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
import pytest

from engine import Scene
from engine.cli import main
from engine.renderer import offline

ALL = "color,alpha,albedo,depth,normal,id,index"
PLUGIN = """
from engine import Box, Matte, Sphere

def build(scene):
    scene.sky, scene.bounces = 3, 2
    scene.camera.position = (0, 0, 5)
    wall = scene.add(Box((2, 2, 1)), Matte("tan"))
    scene.add_many(Sphere(), Matte("red"), positions=[(-2, 1, 0), (2, 0, 0)])

    @scene.on_frame
    def recede(frame):
        wall.position.z = -frame.time
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, renderer):
    monkeypatch.chdir(tmp_path)
    Path("wall.py").write_text(PLUGIN)
    # The session's device has the shaders already.
    monkeypatch.setattr("engine.commands.render.OfflineRenderer", lambda *_: renderer)
    monkeypatch.setattr(renderer, "close", lambda: None)
    yield
    assert not list(tmp_path.glob(".*"))


@pytest.fixture
def expected(renderer):
    runpy.run_path("wall.py")["build"](scene := Scene())
    outputs = renderer.render(scene, (24, 16), 4, outputs=ALL)
    assert set(outputs["index"].flat) == {-1, 0, 1} and outputs["color"].max() == 3
    return outputs


def render(options):
    return main(["render", "wall.py", "--size", "24x16", "--spp", "4", *options.split()])


def channels_of(path):
    image = oiio.ImageBuf(path)
    return dict(zip(image.spec().channelnames, image.get_pixels(oiio.FLOAT).transpose(2, 0, 1), strict=True))


@pytest.mark.parametrize("name", ["a.npz", "a.NPZ"])
def test_an_npz_holds_the_arrays(expected, name):
    assert render(f"--outputs {ALL} -o {name}") == 0
    with np.load(name) as saved:
        assert list(saved) == list(expected)
        for output, values in expected.items():
            np.testing.assert_array_equal(saved[output], values, strict=True)


@pytest.mark.parametrize("outputs", [ALL, "depth", "id", "normal,alpha", "color"])
def test_an_exr_holds_them_as_layers(expected, outputs):
    layers = {
        "color": "R G B",
        "alpha": "A",
        "depth": "Z",
        "albedo": "albedo.R albedo.G albedo.B",
        "normal": "normal.X normal.Y normal.Z",
        "id": "id.V",
        "index": "index.V",
    }
    assert render(f"--outputs {outputs} -o a.exr") == 0
    channels = channels_of("a.exr")
    for name in outputs.split(","):
        saved = np.dstack([channels.pop(channel) for channel in layers[name].split()])
        np.testing.assert_array_equal(saved, np.atleast_3d(expected[name]))
    assert not channels


def test_numbered_frames_each_have_their_depth():
    assert render("--outputs depth,id --frames 1:4 --fps 2 -o {frame:02}.npz") == 0
    assert sorted(path.name for path in Path().glob("*.npz")) == ["01.npz", "02.npz", "03.npz"]
    for frame in (1, 2, 3):
        with np.load(f"{frame:02}.npz") as saved:
            np.testing.assert_allclose(
                np.unique(saved["depth"][saved["id"] == 0].round(4)), [4.5 + frame / 2]
            )


def test_ctrl_c_writes_the_outputs_so_far(expected, ctrl_c_in, capsys):
    ctrl_c_in(offline.FrameDriver, "submit", call=2)
    assert render("--outputs color,depth --spp 100000 -o a.exr") == 130
    assert "holds the picture so far" in capsys.readouterr().err
    np.testing.assert_array_equal(channels_of("a.exr")["Z"], expected["depth"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--outputs color,dept -o a.npz", "there is no output 'dept'"),
        ("--outputs , -o a.npz", "names none of color"),
        ("--outputs depth -o a.png", "a.png: --outputs go in one .npz or .exr"),
        ("--outputs depth --frames 0:2 -o a.gif", "a.gif: --outputs go in one .npz or .exr"),
        ("-o a.npz", "a .npz holds --outputs"),
        ("--outputs depth --live -o a.npz", "cannot be combined with --live"),
        ("--outputs depth --raster -o a.exr", "cannot be combined with --raster"),
        ("--outputs depth --view cost -o a.exr", "cannot be combined with --view cost"),
        ("--outputs depth --frames 0:2 -o a.npz", "as in a{frame:04}.npz"),
        ("--outputs depth -o nowhere/a.npz", "there is no folder nowhere"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(options, message, capsys):
    assert render(options) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().glob("*.*")] == ["wall.py"]
