"""The order of build, on_enter, on_frame and on_exit, through restarts, saves, switches and mistakes."""

import sys
import threading
from types import SimpleNamespace

import pytest
from desktop import edit, save

from engine import Scene
from engine.project.config import SceneEntry

GAME = """
    import probe

    level = 0

    def build(scene):
        global level
        level += 1
        probe.log.append(f"build {level}")
        probe.gate.wait()
        assert not probe.broken, "broken build"
        scene.restart()
        scene.sky = "red"
        scene.on_enter(lambda: probe.log.append("enter"))
        scene.on_exit(lambda: probe.at_exit(scene))
        scene.on_exit(lambda: probe.log.append("exit"))
        scene.on_draw(lambda: probe.note("play"))
        scene.on_key("x")(lambda: probe.note("play"))

        @scene.on_frame
        def play():
            probe.note("play")
            probe.each_frame(scene)
"""


@pytest.fixture
def probe(monkeypatch):
    log, gate = [], threading.Event()
    gate.set()
    probe = SimpleNamespace(log=log, gate=gate, broken=False, each_frame=id, at_exit=id)
    probe.note = lambda event: log.append(event) if log[-1] != event else None
    monkeypatch.setitem(sys.modules, "probe", probe)
    yield probe
    gate.set()


@pytest.fixture
def game(play, probe):
    save("game.py", GAME)
    player = play("game.py", size=(96, 64))
    assert probe.log == ["build 1", "enter", "play"]
    probe.log[:] = ["play"]
    return player


def through_a_slow_build(game, probe, begin):
    old = game.scene
    probe.gate.clear()
    begin()
    game.until(lambda: probe.log[-1].startswith("build"))
    game.press("x")
    probe.gate.set()
    game.until(lambda: game.scene is not old)


def test_restart_ends_the_old_scene_first_and_happens_once_however_often_it_is_called(game, probe):
    old = game.scene

    def ask_for_ever():
        probe.each_frame = probe.at_exit = lambda scene: scene is old and [old.restart(), old.restart()]

    through_a_slow_build(game, probe, ask_for_ever)
    assert game.scene.time == 0
    game.frames(5)
    assert probe.log == ["play", "exit", "build 2", "enter", "play"]


def test_a_save_ends_the_old_scene_first_and_imports_the_plugin_afresh(game, probe):
    through_a_slow_build(game, probe, lambda: edit("game.py", '"red"', '"blue"'))
    assert probe.log == ["play", "exit", "build 1", "enter", "play"]


def test_a_save_at_the_moment_of_a_restart_is_not_lost(game):
    edit("game.py", '"red"', '"blue"')
    game.scene.restart()
    game.until(lambda: game.scene.sky.color == (0, 0, 1))


def test_after_a_save_that_fails_the_old_scene_is_entered_again(game, probe):
    probe.broken = True
    game.press("F5")
    assert "broken build" in game.problem()
    game.frames()
    assert probe.log == ["play", "exit", "build 1", "enter", "play"]


def test_after_a_restart_that_fails_the_old_scene_stays_ended_until_a_good_build(game, probe):
    old, probe.broken = game.scene, True
    old.restart()
    assert "broken build" in game.problem()
    game.frames()
    assert probe.log == ["play", "exit", "build 2"]
    probe.broken = False
    game.app.act("reload")
    game.until(lambda: game.scene is not old)
    assert game.scene.time == 0 and probe.log[3:] == ["build 1", "enter", "play"]


@pytest.mark.parametrize("way", ["reload", "next_scene", "close"])
def test_on_exit_runs_once_after_a_mistake_and_its_own_is_shown(game, probe, caplog, way):
    probe.each_frame, probe.at_exit = lambda _: 1 / 0, lambda _: {}["score"]
    assert "ZeroDivisionError" in game.problem()
    if way == "close":
        game.app.__exit__()
    else:
        game.app.act(way)
        game.until(lambda: "exit" in probe.log)
    assert probe.log[:2] == ["play", "exit"] and probe.log.count("exit") == 1
    assert "KeyError: 'score'" in caplog.text and "game.py" in caplog.text


def test_a_scene_that_was_handed_over_says_once_that_it_cannot_restart(game, caplog, tmp_path):
    scene = Scene()
    scene.on_frame(scene.restart)
    game.app.director.open(SceneEntry("given", tmp_path / "given.py", tmp_path, function=""), scene)
    game.until(lambda: scene.started)
    game.frames()
    assert scene.time > 0 and caplog.text.count("no build function") == 1
