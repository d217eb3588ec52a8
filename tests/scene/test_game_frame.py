"""Timers, pause, buttons, levels, things that the camera holds, and its projection, with no window."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

from engine import Box, Camera, Keys, Matte, RaywalkError, Scene, Sphere
from engine.project.config import SceneEntry
from engine.project.plugins import Overrides
from engine.project.timeline import Timeline
from engine.scene.events.playback import Playback


def test_timers_keep_scene_time_and_a_pause_stops_them():
    scene, log = Scene(), []
    scene.after(1, lambda: log.append(("once", round(scene.time * 60))))
    beat = scene.every(0.4, lambda: log.append(("beat", round(scene.time * 60))))
    scene.after(0.1, lambda: log.append("cancelled")).cancel()
    scene.on_frame(lambda frame: frame.keys.pressed("p") and setattr(scene, "paused", False))
    for frame in range(100):
        scene.paused |= frame == 30
        scene.advance(1 / 60, keys=Keys(pressed=["p"] * (frame == 54)))
    assert scene.time == pytest.approx(75 / 60) and beat.active
    assert log == [("beat", 24), ("beat", 48), ("once", 60), ("beat", 72)]


@pytest.mark.parametrize("seed", range(5))
def test_timers_fire_in_order_however_time_is_cut(seed):
    random, scene, log = np.random.default_rng(seed), Scene(), []
    delays, beats = random.uniform(0, 3, 30), []
    for delay in delays:
        scene.after(delay, lambda delay=delay: log.append(delay))
    scene.every(0.07, lambda: beats.append(scene.time))
    for dt in random.dirichlet(np.ones(random.integers(1, 40))) * 3:
        scene.advance(dt)
    assert log == sorted(delays) and len(beats) == int(3 / 0.07)


def test_a_timer_that_sets_itself_runs_once_a_frame_and_a_reload_keeps_its_delay():
    scene, log = Scene(), []

    def again():
        log.append(scene.time)
        scene.after(0, again)

    scene.after(0.5, again)
    Playback(scene).resume_at(100)
    for _ in range(4):
        scene.advance(0.25)
    assert log == [100.5, 100.75, 101]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda scene: scene.after(1, None), "without calling it"),
        (lambda scene: scene.after(-1, print), "at least 0"),
        (lambda scene: scene.every(0, print), "at least 0.001"),
        (lambda scene: scene.button("Go", lambda hit: None), "needs no arguments"),
        (lambda scene: scene.button("Go", key="entre"), "did you mean 'enter'"),
        (lambda scene: scene.hud("Hi", positon=(0, 0)), "did you mean 'position'"),
        (lambda scene: scene.hud("Hi", position=4), "a pixel"),
        (lambda scene: scene.hud("Hi", font="missing.ttf"), "no such file"),
        (lambda scene: scene.open(2), "a scene's name"),
        (lambda scene: Camera(postion=(0, 0, 0)), "did you mean 'position'"),
        (lambda scene: scene.camera.project((1, 2), (8, 8)), "three numbers"),
    ],
)
def test_mistakes_are_refused_at_once(mistake, message):
    with pytest.raises((TypeError, ValueError, RaywalkError), match=message):
        mistake(scene := Scene())
    assert not scene._labels


def test_a_buttons_key_works_only_while_it_shows():
    scene, log = Scene(), []
    button = scene.button("Play", lambda: log.append("button"), key="enter")
    scene.on_key("enter")(lambda: log.append("scene"))
    scene.press("enter")
    button.visible = False
    scene.press("enter")
    button.visible = True
    button.remove()
    scene.press("enter")
    assert log == ["button", "scene", "scene"]


def test_a_click_on_the_sky_gives_none_and_ends_a_function_that_reads_it():
    scene, log = Scene(), []
    scene.on_click(lambda hit: log.append(hit.node))
    scene.on_click(log.append)
    assert scene.click(None) and log == [None]
    scene.on_click(lambda hit: scene.camera.target.color)
    with pytest.raises(AttributeError, match="color"):
        scene.click(None)


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_project_undoes_a_cameras_rays(projection):
    random, size = np.random.default_rng(1), (300, 200)
    for _ in range(20):
        pose = random.uniform(-80, 80, (2, 3))
        camera = Camera(*pose, fov=random.uniform(10, 120), projection=projection)
        pixels = random.uniform(-50, 350, (4, 2))
        rays = [camera.ray(pixel, size) for pixel in pixels]
        ahead, behind = ([origin + far * direction for origin, direction in rays] for far in (7, -7))
        np.testing.assert_allclose(camera.project(ahead, size), pixels, atol=1e-6)
        assert np.isnan(camera.project(behind, size)).all()
    assert Camera((0, 0, 1), fov=90).project((0.5, 0.5, 0), size) == pytest.approx((200, 50))


@pytest.mark.parametrize(
    "duplicate", [lambda both: both, copy.deepcopy, lambda both: pickle.loads(pickle.dumps(both))]
)
def test_what_the_camera_holds_goes_with_it_and_stops_nothing(duplicate):
    scene = Scene()
    torch = scene.add(Sphere(0.1), Matte(), position=(0, 0, -1), parent=scene.camera)
    scene.button("Quit", scene.quit)
    scene.after(1, torch.remove)
    scene.add(Box()).sound(np.zeros(10), loop=True)
    scene, torch = duplicate((scene, torch))
    scene.camera.position, scene.camera.rotation.y = (10, 2, 0), 90
    assert torch.world_position == pytest.approx((9, 2, 0))
    scene.camera.position.y = 3
    assert scene.raycast((5, 3, 0), (1, 0, 0)).distance == pytest.approx(3.9)
    assert scene.raycast((5, 3, 0), (1, 0, 0), solid_only=True) is None
    scene.advance(1)
    assert torch.removed


def test_a_render_follows_levels_and_hands_on_their_state(tmp_path):
    (tmp_path / "first.py").write_text(
        "def bonus(scene, score):\n    scene.after(0.5, lambda: scene.open('last', score=score * 10))\n"
        "def build(scene):\n    scene.after(0.5, lambda: scene.open(bonus, score=3))"
    )
    (tmp_path / "last.py").write_text(
        "def build(scene, score):\n    scene.hud(score)\n    scene.after(1, lambda: scene.open('frist'))"
    )
    with Timeline(SceneEntry.of_file(tmp_path / "first.py"), Overrides(), (8, 8)) as timeline:
        timeline.go_to(1.5)
        assert timeline.scene._labels[0].text == "30" and timeline.entry.file == Path(tmp_path / "last.py")
        with pytest.raises(RaywalkError, match="did you mean 'first'"):
            timeline.go_to(3)
