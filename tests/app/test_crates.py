"""The demo game, played to its end with a real mouse and keyboard."""

import numpy as np
import pygame
from desktop import save

from engine.content.rotations import facing

DEGREES_A_PIXEL = 0.15


def test_crates_is_played_from_its_menu_to_its_end(play, monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", str(tmp_path / "heard.raw"))
    save("config.toml", "[render]\ndenoise = false")
    player = play("crates", size=(128, 96), game=True, bounces=0, settings={"samples": 1})
    app = player.app
    app.play.fixed_dt = 0.1

    def texts():
        return [
            each.label.text for each in app.hud.painted.values() if each.sprites and each.stack != "bottom"
        ]

    def press_button(text):
        player.until(lambda: text in texts())
        player.click(*next(each.place.center for each in app.hud.painted.values() if each.label.text == text))

    def named(name):
        return [node for node in player.scene.nodes if node.name == name]

    def aim(point):
        camera = player.scene.camera
        for _ in range(20):
            pitch, yaw, _ = (camera.rotation - facing(point - camera.position) + 180) % 360 - 180
            if max(abs(pitch), abs(yaw)) < 0.5:
                return
            pixels = np.rint(np.array([yaw, pitch]) / DEGREES_A_PIXEL).astype(int)
            player.send("mousemove_relative", "--", *pixels)
        raise AssertionError(f"the mouse did not turn the camera to {point}")

    def click_on(node):
        aim(node.world_position)
        player.send("click", 1)

    assert texts() == ["CRATES", "Play", "Quit"] and not app.window.captured
    press_button("Play")
    player.frames(10)
    assert app.window.captured and texts() == ["Crates to topple: 18    Throws: 0"]

    player.press("Escape")
    paused_at = player.scene.time
    player.click(5, 5)
    assert player.scene.time == paused_at and not pygame.event.get_grab()
    player.press("Return")

    first, throws = player.scene, 0
    while "All down!" not in texts():
        assert throws < 40, texts()
        standing = [crate for crate in named("crate") if crate.position.y > 1 and crate.position.length < 7]
        if standing:
            click_on(min(standing, key=lambda crate: crate.position.y))
            throws += 1
        player.frames(5)
    player.until(lambda: player.scene is not first and texts() == ["Lead the beam to the crystal"])

    (crate,), camera = named("crate"), player.scene.camera
    for mirror, turns in zip(named("mirror"), (1, 3, 3), strict=True):
        for _ in range(turns):
            click_on(mirror)
    assert "It shines!" not in texts()  # the crate is in the way
    aim(crate.position)
    player.hold("w", until=lambda: (crate.position - camera.position).length < 3.2)
    aim(crate.position)
    player.press("e")
    assert player.scene.player.carried is crate
    aim(camera.position + np.array([0, 1, -1]))
    player.until(lambda: f"You win in {throws} throws" in texts())

    press_button("Quit")
    assert not app.window.is_open and not app.problems.shown
    heard = np.fromfile("heard.raw", np.int16)
    assert np.abs(heard.astype(int)).max() > 10_000
