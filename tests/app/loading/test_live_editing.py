import re
import shutil
from pathlib import Path

import numpy as np
import pygame
import pytest
from desktop import edit, save

from engine.assets import loading
from engine.assets.images import write_image
from engine.core import jobs
from engine.core.locations import DATA

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
PLUGIN = """
    import paint

    def build(scene, color=None):
        scene.tone_map = False
        scene.sky = color or paint.COLOR
        scene.slider("Moved", 0, 10, value=1)
        scene.slider("Untouched", 0, 10, value=2)

        @scene.on_frame
        def animate(frame):
            pass
"""
CONFIG = "[[scenes]]\nname = 'mine'\nfile = 'mine.py'\nkey = '0'\n"
TRIANGLE = "v 0 0 0\nv {} 0 0\nv 0 1 0\nf 1 2 3\n"
EDGE = (0.99, 0.99)


@pytest.fixture
def player(play):
    save("mine.py", PLUGIN)
    save("paint.py", "COLOR = 'red'")
    save("config.toml", CONFIG)
    player = play("mine")
    player.sees(RED, EDGE)
    return player


def drop(file):
    pygame.event.post(pygame.event.Event(pygame.DROPFILE, file=str(Path(file).absolute())))


def test_a_save_shows_and_keeps_the_camera_the_sliders_and_the_time(player):
    old = player.scene
    player.hold("w", until=lambda: old.camera.position.z < 4.9)
    player.press("p", "t")
    old._controls["Moved"].value = 7
    edit("mine.py", "value=2", "value=3")
    edit("mine.py", "paint.COLOR", "'lime'")
    player.sees(GREEN, EDGE)
    new = player.scene
    assert (tuple(new.camera.position), new.camera.projection) == (tuple(old.camera.position), "orthographic")
    assert [control.value for control in new._controls.values()] == [7, 3]
    assert new.time == old.time > 0


def test_saving_a_module_that_the_plugin_uses(player):
    save("paint.py", "COLOR = 'blue'")
    player.sees(BLUE, EDGE)


@pytest.mark.parametrize(
    ("good", "bad", "headline"),
    [
        ("tone_map", "tonemap", "mine.py:4: AttributeError"),
        ("def animate(frame):", "def animate(frame)", "mine.py:10: SyntaxError"),
        ("pass", "1 / 0", "mine.py:11: ZeroDivisionError"),
    ],
)
def test_a_mistake_keeps_the_last_good_scene_until_the_next_good_save(player, good, bad, headline, capsys):
    scene = player.scene
    save("mine.py", PLUGIN.replace(good, bad).replace("paint.COLOR", "'blue'"))
    assert player.problem().startswith(headline)
    time_before = scene.time
    player.frames(5)
    assert player.scene is scene and scene.time > time_before
    player.sees(RED, EDGE)
    assert player.pixels()[120, 160, 1] > 8, "the message covers the middle"
    assert capsys.readouterr().err.count(headline) == 1

    edit("mine.py", bad, good)
    player.sees(BLUE, EDGE)
    assert not player.app.problems.shown


def test_a_late_mistake_in_a_callback_stops_the_plugin_but_not_the_player(player):
    edit("mine.py", "pass", "assert 'x' not in frame.keys, 'no x'")
    scene = player.scene
    player.until(lambda: player.scene is not scene)
    player.frames()
    player.press("x")
    assert player.problem().startswith("mine.py:11: AssertionError: no x")
    player.hold("w", until=lambda: player.scene.camera.position.z < 4.9)
    player.press("F5")
    player.until(lambda: not player.app.problems.shown)


def test_a_broken_or_endless_plugin_leaves_the_others_working(play):
    save("config.toml", CONFIG)
    save("mine.py", "def build(scene):\n    raise ValueError('broken')")
    player = play("mine")
    assert player.problem().startswith("mine.py:2: ValueError: broken")
    save("mine.py", "def build(scene):\n    open('looping', 'w').close()\n    while True: pass")
    player.until(Path("looping").exists)
    player.press("2", "F2")
    player.sees((188, 188, 255), at=(0.5, 0.5))
    assert not player.app.problems.shown

    player.press("0")
    save("mine.py", "def build(scene):\n    scene.sky, scene.tone_map = 'blue', False")
    player.sees(BLUE, EDGE)
    player.until(lambda: not jobs.is_running(jobs.Lane.LOADER))


def test_saving_the_config(player):
    save(
        "config.toml",
        CONFIG + "options = { color = 'blue' }\n[render]\nbounces = 1\n[controls]\nforward = 'Up'",
    )
    player.sees(BLUE, EDGE)
    assert player.app.host.renderer.settings.bounces == 1
    player.hold("Up", until=lambda: player.scene.camera.position.z < 5)

    edit("config.toml", "bounces", "bunces")
    assert "config.toml: render.bunces" in player.problem()
    edit("config.toml", "bunces = 1", "[window]\nsize = [200, 160]")
    player.until(lambda: player.app.window.size == (200, 160) and not player.app.problems.shown)


def test_a_dropped_model_opens_and_reloads_when_saved(player):
    def is_wide():
        return player.scene.raycast((1.5, 0.1, 1), (0, 0, -1)) is not None

    save("my model.obj", TRIANGLE.format(1))
    drop("my model.obj")
    player.until(lambda: player.app.director.current.entry.name == "my model.obj")
    place = tuple(player.scene.camera.position)
    assert not is_wide()
    save("my model.obj", TRIANGLE.format(3))
    player.until(is_wide)
    assert tuple(player.scene.camera.position) == place

    save("notes.txt", "no model")
    drop("notes.txt")
    assert "notes.txt" in player.problem()
    assert player.app.director.current.entry.name == "my model.obj"


def test_a_model_named_at_the_start_is_read_once_and_watched_even_if_broken(play, monkeypatch):
    reads, read = [], loading._read
    monkeypatch.setattr(loading, "_read", lambda *args: reads.append(args) or read(*args))
    save("good.obj", TRIANGLE.format(2))
    player = play("good.obj")
    assert player.scene.raycast((0.5, 0.1, 1), (0, 0, -1)) is not None
    assert len(reads) == 1
    player.app.__exit__()

    save("broken.obj", "v 0 0 0")
    player = play("broken.obj")
    assert "broken.obj: it has no faces" in player.problem()
    assert len(reads) == 2
    save("broken.obj", TRIANGLE.format(1))
    player.until(lambda: player.app.viewport.picture and not player.app.problems.shown)


def test_a_dropped_picture_becomes_the_sky(player):
    write_image("sky.exr", np.full((4, 8, 3), (0, 1, 0), np.float32))
    drop("sky.exr")
    player.sees(GREEN, EDGE)


def test_a_mistake_in_a_materials_glsl_is_shown_like_any_other(player):
    scene = player.scene
    shader = "void shade(Point p, inout Surface s) { s.color = vec3(0); s.emission = blue; }"
    wall = f"from engine import Box, Material; scene.add(Box(size=(99, 99, 1)), Material(shader={shader!r}))"
    edit("mine.py", "scene.tone_map = False", f"scene.tone_map = False; {wall}")
    assert "blue" in player.problem()
    player.frames()
    assert player.scene is scene
    edit("mine.py", "= blue", "= vec3(0, 0, 50)")
    player.until(lambda: player.scene is not scene and not player.app.problems.shown)
    player.until(lambda: player.pixels()[-1, -1, 2] > 250)


@pytest.fixture
def shaders(monkeypatch, tmp_path):
    """A copy that the window uses and watches."""
    shaders = shutil.copytree(DATA / "shaders", tmp_path / "shaders")
    monkeypatch.setattr("engine.app.device.shaders.DATA", tmp_path)
    monkeypatch.setattr("engine.renderer.runtime.shaders.SHADERS", shaders)
    save("red.py", "def build(scene):\n    scene.sky, scene.tone_map = 'red', False")
    return shaders


def test_a_broken_shader_is_refused_though_no_frame_is_being_traced(play, shaders):
    player = play("red.py", layout="raster")
    pipelines = player.app.host.renderer.live.context.pipelines
    edit(shaders / "passes/tonemap/tonemap.comp", "void main", "oops void main")
    assert "passes/tonemap/tonemap.comp" in player.problem()
    assert pipelines.revision == 0


def test_saving_a_shader(play, shaders):
    player, file = play("red.py"), shaders / "passes/tonemap/tonemap.comp"
    player.sees(RED, EDGE)

    source = file.read_text()
    write = re.search(r"display\[.*?\] =\s+", source)
    line = source.count("\n", 0, write.end()) + 1
    file.write_text(source.replace(write[0], f"{write[0]}GREEN + 0u * "))
    assert f"tonemap.comp:{line}" in player.problem()
    player.sees(RED, EDGE)
    edit(file, "GREEN + 0u", "0xFF00FF00u + 0u")
    player.sees(GREEN, EDGE)
    player.until(lambda: not player.app.problems.shown)
