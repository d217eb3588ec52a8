import json

import numpy as np
import pytest
from exchange_files import FACES, POINTS, Y_UP, Z_UP, collada
from gltf_files import everything
from mesh_files import normals, text_stl, world_corners
from numpy.testing import assert_allclose

from engine import Scene
from engine.cli import main
from engine.scene.summary import summarize


@pytest.fixture
def part(tmp_path):
    (path := tmp_path / "part.stl").write_text(text_stl(POINTS[FACES]))
    return path


@pytest.mark.parametrize(
    ("up", "height"), [("x", 10), ("Y", 20), ("+z", 30), ("-x", -10), ("-y", -20), ("-Z", -30)]
)
def test_the_named_axis_points_up_without_mirroring(part, up, height):
    model = Scene().load(part, up=up)
    corners = world_corners(model)
    assert corners[..., 1].min() + corners[..., 1].max() == pytest.approx(height)
    assert (normals(model) * corners[:, 0]).sum() / 3 == pytest.approx(1000)
    assert tuple(model.rotation) == (0, 0, 0)


@pytest.mark.parametrize(("up", "bounds"), [("z", Z_UP), ("y", Y_UP)])
def test_it_replaces_the_files_own_axis(tmp_path, up, bounds):
    (tmp_path / "a.dae").write_text(collada("<up_axis>Z_UP</up_axis>"))
    (scene := Scene()).load(tmp_path / "a.dae", up=up)
    assert_allclose(summarize(scene)["bounds"], bounds, atol=1e-5)


def test_skins_and_clips_turn_too(tmp_path):
    path = everything().save(tmp_path / "a.glb")
    turned, rotated = Scene().load(path, up="z"), Scene().load(path, rotation=(-90, 0, 0))
    for model in (turned, rotated):
        model.seek(0.4)
    assert_allclose(world_corners(turned), world_corners(rotated), atol=1e-5)


def test_on_the_command_line(part, capsys):
    assert main(["info", str(part), "--up", "-z", "--json"]) == 0
    assert_allclose(np.array(json.loads(capsys.readouterr().out)["bounds"])[:, 1], (-30, 0), atol=1e-5)
    assert main(["info", "cornell", "--up", "z"]) == 1
    assert 'scene.load(file, up="z")' in capsys.readouterr().err
    with pytest.raises(ValueError, match="up is one of y z x -y -z -x, got 'top'"):
        Scene().load(part, up="top")
