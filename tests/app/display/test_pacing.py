"""Xvfb has no display to wait for, so there SDL keeps 60 Hz by the clock."""

import pygame
import pytest
from desktop import save

from engine.app.display.pacing import even_rate

GREEN = "def build(scene):\n    scene.sky, scene.tone_map = 'lime', False"


@pytest.mark.parametrize(
    ("refresh", "target", "rate"),
    [
        (60, 60, 60),
        (59, 60, 59),
        (50, 60, 50),
        (75, 60, 75),
        (120, 60, 60),
        (144, 60, 72),
        (60, 30, 30),
        (60, 500, 60),
    ],
)
def test_a_frame_stays_for_a_whole_number_of_refreshes(refresh, target, rate):
    assert even_rate(refresh, target) == rate


def test_with_vsync_the_governor_holds_the_displays_rate_and_the_overlay_says_so(play):
    save("config.toml", "[window]\nvsync = true\n[render]\ntarget_fps = 28")
    save("green.py", GREEN)
    player = play("green.py")
    assert pygame.display.is_vsync() and player.app.host.target_fps == 30
    rows = player.until(lambda: player.app.overlay.readings)["traced"].rows
    assert "Flip and vsync" in rows and rows["GPU-to-host copy"].endswith("ms")
    player.app.act("fullscreen")
    player.until(lambda: player.app.window.size == (800, 600) == player.app.viewport.picture.size)
    player.sees((0, 255, 0), at=(0.999, 0.999))


@pytest.mark.parametrize(
    ("config", "options"),
    [
        ("", {}),
        ("[window]\nvsync = true\n[render]\ntarget_fps = 0", {}),
        ("[window]\nvsync = true", {"interactive": False}),
    ],
    ids=["software OpenGL", "no target", "a benchmark"],
)
def test_there_is_no_vsync_where_it_would_only_slow(play, config, options):
    save("config.toml", config)
    save("green.py", GREEN)
    player = play("green.py", **options)
    assert not pygame.display.is_vsync() and not player.app.window.pacer.vsync
    player.sees((0, 255, 0))


def test_the_overlay_says_when_it_counts_slices(play):
    save("config.toml", "[render]\ntarget_fps = 1000")
    save("floor.py", "from engine import Plane\ndef build(scene):\n    scene.add(Plane(99))")
    player = play("floor.py", size=(480, 270))
    overlay = player.app.overlay
    player.until(lambda: overlay.readings and overlay.readings["traced"].headline.endswith("slices/s"))
    slices = int(overlay.readings["traced"].rows["One picture"].split()[0])
    assert slices >= 480 * 270 / (240 * 135)  # no frame traces more than the smallest picture
