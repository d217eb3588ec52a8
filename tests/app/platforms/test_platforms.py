"""raywalk from outside, on Windows' Python under Wine, on Wayland, and on a second Vulkan driver."""

import contextlib
import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from desktop import PATIENCE, edit, save, wait_for, xdotool
from packed_game import assert_played, hand_over, write_game
from reporter import REPORTER, state

from engine.core.locations import DATA

pytestmark = pytest.mark.platforms

SKY_AND_SYSTEM = """
        import pygame, sys
        scene.sky, scene.tone_map = "#336699", False
        with open("system", "w") as file:
            file.write(f"{sys.platform} {pygame.display.get_driver()}")
"""
PORTABLE_TESTS = [
    *(
        "core/test_caches.py",
        "project/test_config.py",
        "project/test_plugins.py",
        "renderer/test_shipped_shaders.py",
    ),
    *("assets/test_images.py", "assets/test_obj.py", "commands/test_cli.py"),
]


@contextlib.contextmanager
def window_on(system):
    save("reporter.py", REPORTER.replace("\n\n        @scene", f"{SKY_AND_SYSTEM}\n        @scene"))
    with system.started(system.python, DATA / "main.py", "reporter.py", "--size", "320x240") as process:

        def is_playing():
            assert process.poll() is None, process.stderr.read()
            with contextlib.suppress(subprocess.CalledProcessError):
                title = xdotool("getactivewindow", "getwindowname")
                return Path("state.json").exists() and (system.title or "reporter.py - raywalk") in title

        wait_for(is_playing)
        yield process


@pytest.mark.parametrize(
    ("name", "reported", "screen"),
    [("wayland", "linux wayland", [640, 480]), ("windows", "win32 windows", [800, 600])],
)
def test_the_window_walks_fills_the_screen_reloads_and_quits(request, name, reported, screen):
    with window_on(request.getfixturevalue(name)) as process:
        assert Path("system").read_text() == reported
        wait_for(lambda: state()[2] < 4, lambda: xdotool("keydown", "w", "sleep", 0.2, "keyup", "w"))
        for size in (screen, [320, 240]):
            xdotool("key", "F11")
            wait_for(lambda size=size: state()[4:6] == size)
        edit("reporter.py", '"first"', '"second"')
        wait_for(lambda: state()[6] == "second")

        xdotool("key", "F12")
        (file,) = wait_for(lambda: list(Path().glob("screenshots/reporter*.png")))
        xdotool("key", "Escape")
        assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == (b"", 0)
    pixels = np.asarray(PIL.Image.open(file), int)
    assert pixels.shape == (240, 320, 3) and np.abs(pixels[5, 315] - (0x33, 0x66, 0x99)).max() <= 2


def test_ctrl_c_closes_the_window_on_windows(windows):
    with window_on(windows) as process:
        process.send_signal(signal.SIGINT)  # Wine makes a console's Ctrl-C of it
        assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == (b"", 130)


def test_ctrl_c_keeps_the_picture_so_far_on_windows(windows):
    save("sky.py", "def build(scene): scene.sky = 0.25")
    words = ["render", "sky.py", "--size", "64x64", "--spp", "10000000", "-o", "out.npy"]
    with windows.started(windows.python, DATA / "main.py", *words) as process:
        assert process.stderr.read(10) == b"\rRendering"
        process.send_signal(signal.SIGINT)
        assert b"picture so far" in process.communicate(timeout=PATIENCE)[1] and process.returncode == 130
    np.testing.assert_allclose(np.load("out.npy"), 0.25, rtol=1e-2)


def picture_on(system, *options):
    system.raywalk("render", "cornell", "--size", "48x32", "--spp", "8", *options, "-o", "画像 1.npy")
    return np.load("画像 1.npy")


def test_windows_renders_the_same_pixels(windows, linux):
    assert np.array_equal(picture_on(windows), picture := picture_on(linux)) and picture.std() > 0.1


def test_a_packed_game_plays_on_windows(windows, wine):
    write_game()
    folder = hand_over(windows.raywalk("pack", "source/game.py", "-o", "packed"))
    windows.run(wine / "wine", folder / "game.exe", "play")
    assert_played(folder)


def test_commands_files_and_plugins_pass_their_tests_on_windows(windows):
    files = [DATA / "tests" / name for name in PORTABLE_TESTS]
    assert " passed" in windows.run(windows.python, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files)


@pytest.mark.parametrize(
    "options", [[], ["--denoise"], ["--raster", "lit"]], ids=["plain", "denoised", "raster"]
)
def test_swiftshader_renders_what_lavapipe_does(swiftshader, linux, options):
    assert "SwiftShader" in json.loads(swiftshader.raywalk("info", "--json"))["devices"][0]["name"]
    theirs, ours = picture_on(swiftshader, *options), picture_on(linux, *options)
    # With one seed, only the few paths that rounding sends another way differ.
    assert ours.std() > 0.1 and np.isclose(theirs, ours, rtol=0.02, atol=0.002).mean() > 0.97
