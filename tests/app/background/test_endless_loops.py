import sys
import time
from types import SimpleNamespace

import pytest
from desktop import edit, save

from engine.app.background import watchdog

PLUGIN = """import probe, time
from engine import Box

def count(up_to):
    return sum(1 for _ in range(up_to))

def branch(depth):
    return branch(depth - 1) + branch(depth - 1) if depth else 1

def build(scene):
    scene.sky, scene.tone_map = "red", False
    box = scene.add(Box(), position=(0, 0, 99))
    scene.on_exit(lambda: probe.log.append("exit"))

    @scene.{event}
    def callback():
        if probe.is_on:
            {code}
            probe.log.append("returned")
"""
LINE = 18
LOOKS = 5
CATCHING = """while True:
                try: time.sleep(0.001); count(9)
                except: pass"""


@pytest.fixture
def probe(monkeypatch):
    monkeypatch.setitem(sys.modules, "probe", probe := SimpleNamespace(is_on=False, log=[]))
    return probe


@pytest.fixture
def start(play, probe, monkeypatch):
    def opened(code, event="on_frame"):
        save("mine.py", PLUGIN.format(code=code, event=event))
        player = play("mine.py", size=(96, 64))
        monkeypatch.setattr(watchdog, "LOOK_SECONDS", 0.02)
        monkeypatch.setattr(watchdog, "MOST_LOOKS", LOOKS)
        monkeypatch.setattr(watchdog, "SPARE_LOOKS", 50)
        probe.is_on = True
        return player

    return opened


@pytest.fixture
def library(monkeypatch):
    """Its `work(n)` is one call, in no file of the user's, that lasts for n of the watchdog's looks."""
    looks, find = [], watchdog._users_frames
    monkeypatch.setattr(watchdog, "_users_frames", lambda frame: looks.append(None) or find(frame))
    source = "def work(n):\n    end = len(looks) + n\n    while len(looks) < end: sleep(0.001)"
    exec(compile(source, "<library>", "exec"), names := {"looks": looks, "sleep": time.sleep})
    return SimpleNamespace(work=names["work"])


@pytest.mark.parametrize(
    ("code", "event"),
    [
        ("while True: pass", "on_frame"),
        ("while box.position.x < 1: count(5000)", "on_frame"),
        ("while True: scene.add(Box(), parent=box).remove()", "on_frame"),
        ("while True: time.sleep(0.001)", "on_draw"),
        ("while True: pass", "on_key"),
    ],
)
def test_an_endless_loop_is_stopped_at_its_line_and_a_fix_resumes(start, probe, code, event):
    player = start(code, event)
    player.press("x")
    assert player.problem().startswith(f"mine.py:{LINE}: EndlessLoop") and sys.gettrace() is None
    box, *added = player.scene.nodes
    assert box.children == added and all(node.shape for node in added), "no node is half made"
    edit("mine.py", code, "scene.sky = 'blue'")
    player.until(lambda: not player.app.problems.shown)
    player.press("x")
    player.until(lambda: tuple(player.app.viewport.picture.pixels[0, 0, 2::-1]) == (0, 0, 255))
    assert probe.log[:2] == ["exit", "returned"]


@pytest.mark.parametrize("code", [CATCHING, "branch(99)"], ids=["catching everything", "recursion"])
def test_loops_of_other_shapes_are_stopped(start, code):
    assert "EndlessLoop" in start(code).problem()


def test_an_endless_on_exit_does_not_keep_the_window_open(start, caplog):
    start("while True: pass", "on_exit").app.__exit__()
    assert f"mine.py:{LINE}: EndlessLoop" in caplog.text


def test_one_slow_call_into_a_library_is_left_to_finish(start, probe, library):
    probe.work = library.work
    player = start(f"probe.work({4 * LOOKS}); count(99)")
    player.until(lambda: probe.log or player.app.problems.shown)
    assert probe.log == ["returned"]


@pytest.mark.parametrize("debugger", [None, lambda *_: None], ids=["alone", "debugged"])
def test_a_long_loop_is_stopped_except_under_a_debugger(start, probe, library, debugger):
    probe.work = library.work
    player = start(f"for _ in range({4 * LOOKS}): probe.work(1)")
    sys.settrace(debugger)
    try:
        player.until(lambda: probe.log or player.app.problems.shown)
    finally:
        sys.settrace(None)
    assert probe.log == ["returned"] * bool(debugger)
