import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.core.locations import DATA
from engine.project.config import SceneEntry
from engine.project.plugins import Overrides
from engine.project.timeline import Timeline

GREY = """
def build(scene, grey=0.25):
    scene.on_enter(lambda: setattr(scene, "sky", grey))
    scene.on_exit(lambda: print("exit"))
"""
GAME = """
level = 0

def build(scene):
    global level
    level += 1
    print("build", level)
    scene.on_enter(lambda: print("enter"))
    scene.on_exit(lambda: print("exit"))
    scene.on_frame(lambda frame: frame.time > 0.49 and scene.restart())
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("grey.py").write_text(GREY)


def test_render_takes_a_file_or_a_name_with_its_options(capsys):
    Path("other.toml").write_text("[[scenes]]\nname = 'Pale'\nfile = 'grey.py'\noptions = { grey = 0.75 }")
    np.testing.assert_allclose(engine.render(Path("grey.py"), (4, 2), 1), np.full((2, 4, 3), 0.25))
    np.testing.assert_allclose(engine.render("pale", size=(4, 2), spp=1, config="other.toml"), 0.75)
    assert capsys.readouterr().out == "exit\nexit\n"


def test_auto_lifts_a_scenes_count_for_one_picture():
    scene = engine.Scene()
    scene.add(engine.Sphere(9), engine.Matte(0.8, emission=1, double_sided=True))
    scene.bounces = 1
    assert engine.render(scene, (16, 16), 32, bounces="auto").mean() == pytest.approx(5, rel=0.05)
    assert engine.render(scene, (16, 16), 32).mean() == pytest.approx(1.8, rel=0.02)
    with pytest.raises(ValueError, match=r"bounces: expected .auto. or a whole number, got 'all'"):
        engine.render(scene, bounces="all")
    assert scene.bounces == 1


def test_render_takes_a_model():
    Path("wall.obj").write_text("v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n")
    np.testing.assert_allclose(
        engine.render("wall.obj", (9, 9), 1, view="normals")[4, 4], (0.5, 0.5, 1), atol=0.01
    )


@pytest.mark.parametrize(
    ("scene", "error", "cause"),
    [
        ("cornel", engine.RaywalkError, "'cornell'"),
        ("absent.glb", engine.RaywalkError, "no such file"),
        (3, TypeError, "name or a file"),
    ],
)
def test_render_names_what_is_wrong(scene, error, cause):
    with pytest.raises(error, match=cause):
        engine.render(scene)


def test_render_needs_no_pygame():
    code = "import sys, engine; engine.render; assert 'pygame' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], cwd=DATA).returncode == 0


@pytest.mark.parametrize("stops", [[0.8], [0.2, 0.5, 0.6, 0.8]])
def test_a_timeline_restarts_a_scene_as_the_window_does(stops, capsys):
    Path("game.py").write_text(GAME)
    with Timeline(SceneEntry.of_file(Path("game.py")), Overrides(), (8, 8), fps=10) as timeline:
        for time in stops:
            timeline.go_to(time)
        assert timeline.scene.time == pytest.approx(0.8 - 0.5 - 1 / 60)
    assert capsys.readouterr().out.splitlines() == ["build 1", "enter", "exit", "build 2", "enter", "exit"]
