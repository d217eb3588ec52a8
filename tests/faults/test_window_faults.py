"""The window's real frame loop, on SDL's dummy display, through faults and other systems' habits."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pygame
import pytest
from faulty_driver import LOST, NO_MEMORY, FaultyDriver

from benchmarks import soak
from engine.app.device import recovery
from engine.app.display import clipboard
from engine.app.loop import App
from engine.app.options import Options
from engine.project.config import load_config

ROOT = Path(__file__).resolve().parents[2]
RED, BLUE = (255, 0, 0), (0, 0, 255)
PLUGIN = """
import numpy as np
from engine import Box, Mesh
def build(scene):
    scene.sky, scene.tone_map = {}, False
    scene.add(Box(), position=(0, 0, 99))
    {}
"""
HEAVY = "scene.add_many(Box(), positions=np.random.default_rng(0).uniform(99, 999, (90_000, 3)))"


@pytest.fixture
def driver(monkeypatch):
    return FaultyDriver(monkeypatch)


@pytest.fixture
def app(monkeypatch, tmp_path, driver):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("engine.app.loading.director.compile_queries", lambda: None)
    Path("red.py").write_text(PLUGIN.format((1, 0, 0), ""))
    Path("blue.py").write_text(PLUGIN.format((0, 0, 1), ""))
    with App(load_config(), Options((64, 48), validate=True, settings={"denoise": False})) as app:
        show(app, "red.py")
        sees(app, RED)
        yield app


def show(app, name):
    app.director.open(app.config.now.find_scene(name))


def until(app, condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "this never happened"
        app.frame()


def sees(app, color):
    def there():
        picture = app.viewport.fresh
        return picture and tuple(picture.pixels[0, 0, 2::-1]) == color

    app.frame()
    until(app, there)


def device_of(app):
    return app.host.renderer.live.context.device


@pytest.mark.parametrize("function", ["vkQueueSubmit", "vkWaitForFences"])
def test_a_lost_device_is_replaced_and_play_goes_on(app, driver, caplog, function):
    lost, scene = device_of(app), app.director.scene
    app.host.renderer.settings.seed = 7
    app.viewport.show("split")
    app.toggle_inspector()
    driver.fail_once(function, LOST)
    until(app, lambda: device_of(app) is not lost)
    sees(app, RED)
    until(app, lambda: app.panes.raster.picture)
    assert "device was lost" in caplog.text and not app.problems.shown
    assert lost.handle is None
    assert app.director.scene is scene and app.host.renderer.settings.seed == 7


def test_a_driver_may_need_a_while_after_a_reset(app, driver, monkeypatch):
    monkeypatch.setattr(recovery, "RESTART_PAUSE", 0)
    lost, ready = device_of(app), driver.calls["vkCreateDevice"] + 3
    failing = ("vkQueueSubmit", "vkCreateDevice")
    driver.rule = lambda name, *_: LOST if name in failing and driver.calls["vkCreateDevice"] < ready else 0
    until(app, lambda: device_of(app) is not lost)
    sees(app, RED)


def test_a_scene_that_keeps_losing_the_device_gives_way_to_the_one_before(app, driver):
    def in_blue(name, *_):
        return LOST if name == "vkQueueSubmit" and app.director.current.entry.name == "blue.py" else 0

    driver.rule = in_blue
    show(app, "blue.py")
    until(app, lambda: app.problems.shown)
    assert "blue.py: The graphics device was lost" in app.problems.shown[0]
    sees(app, RED)
    driver.rule = lambda *_: 0
    app.act("reload")
    sees(app, BLUE)


def test_a_scene_too_large_for_the_device_leaves_the_one_before(app, driver, monkeypatch):
    monkeypatch.setattr("engine.renderer.guiding.FEWEST_PATHS", 1e99)  # or red has a buffer of that size too
    Path("blue.py").write_text(PLUGIN.format((0, 0, 1), HEAVY))
    driver.rule = lambda name, *args: (
        NO_MEMORY if name == "vkAllocateMemory" and 5 << 20 < args[1].allocationSize < 10 << 20 else 0
    )
    show(app, "blue.py")
    until(app, lambda: app.problems.shown)
    assert "out of memory" in app.problems.shown[0]
    sees(app, RED)
    assert len(app.host.renderer.live.context.scenes) == 1


def test_a_window_too_large_for_the_device_gets_fewer_pixels(app, driver):
    driver.refuse_allocations_over(max(16 << 20, *(held.allocated for held in device_of(app).resources)))
    app.window.resize((1200, 1000))
    until(app, lambda: app.viewport.picture.size[0] > 300)
    sees(app, RED)
    assert app.viewport.picture.scale < 1 and not app.problems.shown


def test_a_scene_that_fails_on_its_way_to_the_device_is_freed(app):
    Path("blue.py").write_text(PLUGIN.format((0, 0, 1), "scene.add(Mesh(np.eye(3), faces=[[0, 1, 9]]))"))
    show(app, "blue.py")
    until(app, lambda: app.problems.shown)
    app.frame()
    assert len(app.host.renderer.live.context.scenes) == 1


def test_a_camera_that_is_nowhere_is_named_and_home_brings_it_back(app):
    app.director.scene.camera.position.x = np.nan
    until(app, lambda: app.problems.shown)
    assert "camera's position" in app.problems.shown[0]
    app.act("reset_camera")
    sees(app, RED)


def key(app, kind, label, scancode, mod=0):
    pygame.event.post(pygame.event.Event(kind, key=ord(label), scancode=scancode, mod=mod))
    app.frame()
    app.frame()


def test_a_held_key_is_released_by_another_layout_or_by_lost_focus(app):
    key(app, pygame.KEYDOWN, "w", pygame.KSCAN_W)
    assert app.camera.actions == {"forward"}
    key(app, pygame.KEYUP, "z", pygame.KSCAN_W)
    assert not app.camera.actions
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=ord("w"), scancode=pygame.KSCAN_W, mod=0))
    pygame.event.post(pygame.event.Event(pygame.WINDOWFOCUSLOST))
    key(app, pygame.KEYDOWN, "\t", pygame.KSCAN_TAB, pygame.KMOD_LALT)
    assert not app.camera.actions and not app.window.captured


def test_the_clipboard_takes_any_text(app):
    assert clipboard.copy("Aé 房 \udc80")
    assert clipboard.paste() == "Aé 房 ?"


def test_a_pipe_with_a_windows_code_page_takes_any_name(tmp_path):
    (tmp_path / "家.py").write_text("def build(scene): pass")
    command = [sys.executable, ROOT / "main.py", "info", tmp_path / "家.py"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_short_soak(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("engine.app.loading.director.MAX_KEPT_SCENES", 2)
    assert not soak.leaks(soak.soak(rounds=6, each=(20, 4, 4, 3), scenes=3, plugin=soak.PLUGIN))
