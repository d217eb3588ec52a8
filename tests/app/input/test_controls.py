import time
from pathlib import Path

import numpy as np
import PIL.Image
import pygame
import pytest
from desktop import save, xdotool

TOYS = """
    from engine import Box, Emissive

    def build(scene):
        scene.sky, scene.tone_map = "blue", False
        scene.camera.position = (0, 0, 5)
        cubes = scene.add_many(Box(), Emissive("white", strength=1), positions=[(0, 0, 0), (0, -2, 0)])
        log = cubes.data["log"] = []
        green, lamp = scene.slider("Green", 0, 1), scene.toggle("Lamp")
        scene.on_enter(lambda: log.append("enter"))
        scene.on_exit(lambda: log.append("exit"))
        scene.on_key("p", "s")(log.append)
        scene.on_key("r")(scene.restart)
        cubes.on_click(log.append)

        @scene.on_frame
        def tint(frame):
            scene.sky.color = (lamp.value, green.value, 1)
            cubes.data["frame"] = frame
"""


@pytest.fixture
def toys(play):
    save("config.toml", "[[scenes]]\nname = 'toys'\nfile = 'toys.py'\nkey = '0'\n[window]\noverlay = false")
    save("toys.py", TOYS)
    return play("toys", size=(480, 360))


def log(player):
    return player.scene.nodes[0].data["log"]


def test_flying_goes_where_the_keys_say(toys):
    camera = toys.scene.camera
    camera.rotation = (0, 90, 0)
    for key, direction in {
        "w": (-1, 0, 0),
        "a": (0, 0, 1),
        "d": (0, 0, -1),
        "q": (0, 1, 0),
        "e": (0, -1, 0),
    }.items():
        camera.position = (0, 0, 0)
        toys.hold(key, until=lambda: camera.position.length > 0.1)
        np.testing.assert_allclose(camera.position / camera.position.length, direction, atol=1e-6)


def test_speed_does_not_depend_on_the_frame_rate(toys):
    toys.send("keydown", "w")
    for rate in (2, 500):
        toys.scene.camera.position = (0, 0, 0)
        for _ in range(rate):
            toys.app.camera.update(1 / rate)
        assert toys.scene.camera.position.z == pytest.approx(-toys.scene.camera.speed)


def test_keys_on_azerty_and_cyrillic_layouts(toys):
    def tap(label, scancode):
        for kind in (pygame.KEYDOWN, pygame.KEYUP):
            pygame.event.post(pygame.event.Event(kind, key=ord(label), scancode=scancode))
        toys.frames(1)

    tap("z", pygame.KSCAN_W)
    assert toys.scene.camera.position.z < 5
    tap("\N{CYRILLIC SMALL LETTER EM}", pygame.KSCAN_V)
    assert toys.app.host.renderer.settings.view == "normals"
    tap("é", pygame.KSCAN_2)
    assert toys.app.director.wanted.entry.name == "spheres"


def test_tab_captures_the_mouse_and_escape_frees_it_before_it_quits(toys):
    toys.send("mousemove_relative", 30, -30)
    assert not toys.scene.camera.rotation.any()
    toys.press("Tab")
    assert pygame.event.get_grab()
    for _ in range(6):
        toys.send("mousemove_relative", "--", 20, -150)
    assert toys.scene.camera.rotation.x == 90 and toys.scene.camera.rotation.y < 0
    toys.press("Escape")
    assert toys.app.window.is_open and not pygame.event.get_grab()
    toys.press("Escape")
    assert not toys.app.window.is_open


def test_a_plugin_takes_keys_before_the_camera_and_the_shortcuts(toys):
    toys.press("p", "s")
    assert log(toys) == ["enter", "p", "s"]
    assert (toys.scene.camera.projection, toys.scene.camera.position.z) == ("perspective", 5)
    toys.send("keydown", "w")
    frame = toys.scene.nodes[0].data["frame"]
    assert "w" in frame.keys and tuple(frame.move) == (0, 0, -1) and frame.size == (480, 360)


def test_a_click_gives_instance_point_and_normal(toys):
    toys.click(400, 250)
    assert log(toys) == ["enter"]
    # The front of the lower cube is 4.5 m away, and the window is 60 degrees high.
    toys.click(240, round(180 + 180 * 2 / 4.5 / np.tan(np.radians(30))))
    hit = log(toys)[-1]
    assert hit.index == 1
    np.testing.assert_allclose([hit.point, hit.normal], [(0, -2, 0.5), (0, 0, 1)], atol=0.03)


def test_a_slider_and_a_toggle_change_the_picture_even_while_paused(toys):
    toys.press("t")
    places = toys.app.sliders.places
    toys.point(*places["Green"].center)
    toys.send("mousedown", 1)
    assert toys.scene._controls["Green"].value == pytest.approx(0.5, abs=0.01)
    toys.point(479, 200)
    toys.send("mouseup", 1)
    toys.sees((0, 255, 255))
    toys.click(*places["Lamp"].center)
    toys.sees((255, 255, 255))


def test_pause_step_and_restart(toys):
    toys.press("t")
    scene, paused_at = toys.scene, toys.scene.time
    toys.frames()
    toys.press("period")
    assert scene.time == pytest.approx(paused_at + 1 / 60)
    scene.camera.position.x = 9
    xdotool("key", "r")
    toys.until(lambda: toys.scene is not scene)
    assert (toys.scene.time, toys.scene.camera.position.x) == (0, 0)


def test_each_scene_remembers_where_you_stood_and_is_not_built_again(toys):
    scene = toys.scene
    toys.hold("w", until=lambda: scene.camera.position.z < 4.9)
    place = tuple(scene.camera.position)
    toys.press("2")
    toys.sees((188, 188, 255), at=(0.5, 0.5))
    toys.press("0")
    assert toys.scene is scene and tuple(scene.camera.position) == place
    assert log(toys) == ["enter", "exit", "enter"]
    toys.press("Home")
    assert tuple(scene.camera.position) == (0, 0, 5)


def test_help_lists_the_scenes_and_a_click_opens_one(play):
    player = play("spheres", size=(760, 520))
    player.press("F1")
    player.click(*player.app.help.places["cornell"].center)
    assert player.app.director.wanted.entry.name == "cornell" and not player.app.help.visible
    player.press("F1", "Escape", "Prior", "Prior")
    assert player.app.window.is_open and player.app.director.wanted.entry.name == "spheres"


def test_the_overlay_shows_what_was_measured(toys):
    toys.sees((0, 0, 255), at=(0.04, 0.05))
    toys.press("F2")
    readings = toys.until(lambda: toys.app.overlay.readings)["traced"]
    assert toys.pixels()[18, 19, 2] < 128
    assert readings.rows["Camera"] == "0.00, 0.00, 5.00" and readings.rows["Resolution"].startswith("480")
    timing = next(timing for timing in reversed(toys.app.panes.shown[0].times.recent) if timing.trace)
    assert min(timing.frame, timing.trace, timing.blit, timing.flip) > 0 and timing.copy >= 0


def test_hud_text_and_the_draw_hook(toys):
    toys.scene.on_draw(lambda surface: surface.fill("yellow", (440, 200, 40, 40)))
    toys.sees((255, 255, 0))
    label = toys.scene.hud("Score \0 12", "bottom-right", size=80, color="red")

    def red_pixels():
        return (toys.pixels()[280:, 300:] == (255, 0, 0)).all(axis=2).sum()

    toys.until(lambda: red_pixels() > 100)
    label.text = ""
    toys.until(lambda: not red_pixels())


def test_screenshots_never_overwrite_and_leave_out_the_panels(toys):
    save("screenshots/toys-0001.png", "precious")
    toys.sees((0, 0, 255))
    toys.press("F12", "F12")
    files = [Path(f"screenshots/toys-000{number}.png") for number in (2, 3)]
    toys.until(lambda: all(file.exists() and file.stat().st_size for file in files))
    assert Path("screenshots/toys-0001.png").read_text() == "precious"
    np.testing.assert_allclose(PIL.Image.open(files[0]).getpixel((440, 20)), (0, 0, 255), atol=2)


def test_any_size_minimising_and_fullscreen_with_frames_in_flight(toys):
    toys.press("F1", "F2")
    for size in ((1, 1), (333, 7), (3, 201), (401, 303)):
        xdotool("windowsize", toys.window, *size)
        toys.until(lambda size=size: toys.app.window.size == size == tuple(toys.app.viewport.picture.size))
    toys.press("F1", "F2")
    toys.sees((0, 0, 255), at=(0.999, 0.999))

    toys.send("keydown", "w", "windowminimize", toys.window)
    toys.until(lambda: toys.app.window.minimized)
    traced = toys.app.panes.shown[0].times.count
    toys.frames()
    assert toys.app.panes.shown[0].times.count == traced and not toys.app.camera.actions
    xdotool("keyup", "w")
    toys.focus()
    toys.until(lambda: not toys.app.window.minimized)

    for size in ((800, 600), (401, 303)):
        toys.press("F11")
        time.sleep(0.2)  # the window manager answers in its own time
        toys.until(lambda size=size: toys.app.window.size == size == tuple(toys.app.viewport.picture.size))
        toys.sees((0, 0, 255), at=(0.999, 0.999))
        toys.focus()


def test_walking_up_stairs_and_into_a_wall(play):
    save(
        "stairs.py",
        """
        from engine import Box, Plane

        def build(scene):
            scene.camera.position = (0, 3, 2)
            scene.add(Plane(size=40))
            for step in range(5):
                scene.add(Box(size=(4, 0.2, 10)), position=(0, 0.1 + 0.2 * step, -5 - 0.3 * step))
            scene.add(Box(size=(4, 8, 0.02)), position=(0, 4, -4))
        """,
    )
    player = play("stairs.py", size=(120, 90))
    position = player.scene.camera.position
    player.press("c")
    player.until(lambda: position.y == pytest.approx(1.7, abs=0.01))
    xdotool("keydown", "shift", "keydown", "w")
    player.until(lambda: position.z < -3.5)
    player.frames(30)
    assert -4 < position.z < -3.5
    player.until(lambda: position.y == pytest.approx(2.7, abs=0.01))
    player.hold("space", until=lambda: position.y > 2.9)


def test_the_follow_camera_trails_a_hero_that_the_keys_move(play):
    save(
        "hero.py",
        """
        from engine import Box

        def build(scene):
            scene.camera.follow(hero := scene.add(Box()), offset=(0, 1, 4))

            @scene.on_frame
            def steer(frame):
                hero.position += frame.move * 5 * frame.dt
        """,
    )
    player = play("hero.py", size=(120, 90))
    camera, hero = player.scene.camera, player.scene.nodes[0]
    player.hold("w", until=lambda: hero.position.z < -1)
    np.testing.assert_allclose(camera.position - hero.position, (0, 1, 4), atol=0.01)
    modes = [player.press("c") or camera.mode for _ in range(4)]
    assert modes == ["orbit", "fly", "walk", "follow"]


def test_the_menu_remembers_how_a_scene_looked(play, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.core.locations.CACHE", tmp_path / "cache")
    save("red.py", "def build(scene):\n    scene.sky, scene.tone_map = 'red', False")
    save("config.toml", "[[scenes]]\nname = 'red'\nfile = 'red.py'\nkey = 'f6'")
    player = play("red", size=(760, 520))
    player.until(lambda: list(tmp_path.glob("cache/menu/[!.]*.jpg")))
    player.press("minus")
    assert player.app.director.wanted.entry.name == "crates"
    player.app.__exit__()

    player = play("spheres", size=(760, 520))
    player.press("F1")
    player.send("click", "--repeat", 3, "--delay", 1, 5)
    assert np.abs(player.pixels()[player.app.help.places["red"].center[::-1]] - (255, 0, 0)).max() < 8
    entries = [entry for entry in player.app.config.now.scenes.values() if entry.name != "red"]
    assert all(entry.key and player.app.pictures.picture_of(entry) for entry in entries)
