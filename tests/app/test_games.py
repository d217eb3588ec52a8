"""A game's frame in the real window: menus, the mouse, levels, the HUD and screenshots."""

from pathlib import Path

import numpy as np
import PIL.Image
import pygame
from desktop import edit, save, xdotool

import engine
from engine import cli
from engine.app.ui import hud

GAME = """
    def build(scene, score=0):
        scene.sky, scene.tone_map = "blue", False
        scene.hud(f"score {score}")
        log = scene.add(name="log").data.setdefault("log", [])
        scene.on_click(log.append)
        scene.on_frame(lambda frame: frame.mouse.left and log.append("held"))

        def show_menu(shown):
            scene.paused, scene.mouse_captured = shown, not shown
            for button in buttons:
                button.visible = shown

        buttons = [
            scene.button("Resume", lambda: show_menu(False)),
            scene.button("Next", lambda: scene.open("second", score=score + 3)),
            scene.button("Quit", scene.quit),
        ]
        scene.on_key("escape")(lambda: show_menu(True))
        show_menu(True)
"""
SECOND = """
    def build(scene, score):
        scene.sky, scene.tone_map = "lime", False
        scene.hud(f"second {score}")
        scene.on_key("n")(lambda: scene.open(third, score=score + 1))
        scene.on_key("m")(lambda: scene.open("secnod"))

    def third(scene, score):
        scene.hud(f"third {score}")
        scene.on_key("r")(scene.restart)
"""


def place_of(player, text):
    return next(each.place for each in player.app.hud.painted.values() if each.label.text == text)


def shows(player, text):
    player.until(lambda: any(label.text == text for label in player.app.hud.painted))


def test_a_menu_takes_its_clicks_frees_the_mouse_and_quits(play):
    save("game.py", GAME)
    player = play("game.py", game=True, title="My game")
    app, scene = player.app, player.scene
    log, start = scene.nodes[0].data["log"], scene.camera.position.copy()
    assert xdotool("getwindowname", player.window) == "My game" and not app.overlay.sprites

    player.press("w", "c", "2", "F1", "F2", "Tab", "t")
    assert app.director.wanted.scene is scene and scene.camera.mode == "fly" and not app.window.captured
    assert (scene.camera.position == start).all() and scene.time == 0
    assert not (app.help.visible or app.overlay.visible or app.notices.sprites)

    player.drag(place_of(player, "Quit").center, (-120, 0))  # a change of mind
    player.click(*place_of(player, "Resume").center)
    assert app.window.is_open and app.window.captured and pygame.event.get_grab() and log == []
    player.hold("w", until=lambda: scene.camera.position.z < start.z)
    player.send("click", 1)
    assert log[0] is None and scene.time > 0  # the sky

    for change, is_captured in ((pygame.WINDOWFOCUSLOST, False), (pygame.WINDOWFOCUSGAINED, True)):
        pygame.event.post(pygame.event.Event(change))
        player.frames()
        assert scene.mouse_captured and app.window.captured == is_captured

    player.press("Escape")
    assert scene.paused and not pygame.event.get_grab() and pygame.mouse.get_visible()
    player.click(*place_of(player, "Quit").center)
    assert not app.window.is_open


def test_levels_hand_on_state_through_reloads_and_restarts(play):
    save("game.py", GAME)
    save("second.py", SECOND)
    player = play("game.py")
    first = player.scene
    player.click(*place_of(player, "Next").center)
    shows(player, "second 3")
    player.sees((0, 255, 0))
    assert player.app.host.renderer.live.context.find(first) is None
    player.press("m")
    assert "did you mean 'second'" in player.problem()
    player.press("n")
    shows(player, "third 4")
    assert not player.app.problems.shown
    edit("second.py", "third {", "edited {")
    shows(player, "edited 4")
    before = player.scene
    player.press("r")
    player.until(lambda: player.scene is not before)
    shows(player, "edited 4")


def test_the_players_capture_shows_in_the_scene_which_can_end_it(play):
    save(
        "free.py", "def build(scene):\n    scene.on_key('u')(lambda: setattr(scene, 'mouse_captured', False))"
    )
    player = play("free.py")
    player.press("Tab")
    assert player.scene.mouse_captured
    player.press("u")
    assert not player.app.window.captured and not pygame.event.get_grab()


def test_labels_go_where_they_are_told_and_only_a_changed_one_is_painted(play, monkeypatch, caplog):
    save("config.toml", "[window]\noverlay = false")
    save("dark.py", "def build(scene):\n    scene.sky = 'black'")
    save("broken.ttf", "not a font")
    player = play("dark.py", size=(640, 360))
    scene = player.scene
    scene.camera.position, scene.camera.fov = (0, 0, 2), 90
    scene.hud("pinned", "top-left", position=(100, 50), font="monospace", color="lime")
    scene.hud("moved", "bottom-right", offset=(-200, -100), font="broken.ttf")
    scene.hud("last", "bottom-right", font="monspace")
    tag = scene.hud("tag", "center", position=(node := scene.add(position=(1, 1, 0))))
    player.frames()
    assert place_of(player, "pinned").topleft == (100, 50) and place_of(player, "tag").center == (410, 90)
    last = place_of(player, "last")
    assert last.bottomright == (628, 348) and place_of(player, "moved").bottomright == (528, last.top - 50)
    rows, columns = np.nonzero((player.pixels() == (0, 255, 0)).all(axis=2))
    assert place_of(player, "pinned").collidepoint(columns.mean(), rows.mean())
    assert "cannot be read as a font" in caplog.text and "did you mean 'monospace'" in caplog.text

    painted, lettering = [], hud._lettering
    monkeypatch.setattr(hud, "_lettering", lambda *look: painted.append(look[1]) or lettering(*look))
    node.position.x, scene._labels[0].text = -1, "changed"
    player.frames()
    assert painted == ["changed"] and place_of(player, "tag").center == (230, 90)
    node.position.z = 3
    player.frames()
    assert not player.app.hud.painted[tag].sprites and not player.pixels()[70:110, 200:450].any()


def test_screenshots_and_renders_have_on_draw_but_not_the_panels(play):
    save(
        "drawn.py", "def build(scene):\n    scene.sky, scene.tone_map = 'blue', False\n    scene.hud('text')"
    )
    with open("drawn.py", "a") as file:
        file.write("\n    scene.on_draw(lambda surface: surface.fill('red', (20, 10, 30, 40)))")
    expected = np.full((120, 160, 3), (0, 0, 255))
    expected[10:50, 20:50] = (255, 0, 0)

    player = play("drawn.py", size=(160, 120))
    player.press("F12")
    shot = Path("screenshots/drawn-0001.png")
    player.until(lambda: shot.exists() and shot.stat().st_size)
    assert cli.main(["render", "drawn.py", "--size", "160x120", "--spp", "1", "-o", "out.png"]) == 0
    rendered = engine.render("drawn.py", (160, 120), 1, display=True)
    for picture in (PIL.Image.open(shot), PIL.Image.open("out.png"), rendered):
        np.testing.assert_allclose(np.asarray(picture), expected, atol=1)
    np.testing.assert_allclose(engine.render("drawn.py", (160, 120), 1)[30, 30], (0, 0, 1), atol=1e-3)
