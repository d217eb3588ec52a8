"""raywalk as its own process, seen only from outside."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from desktop import PATIENCE, edit, save, wait_for, window_of, xdotool
from reporter import REPORTER, state

from engine.core.locations import DATA


@contextlib.contextmanager
def program(*words, title):
    """Gives its window, and afterwards expects Esc to end it with status 0 and nothing to complain of."""
    environment = os.environ | {
        "RAYWALK_VALIDATE": "1",
        "PYTHONPATH": f"{os.environ.get('PYTHONPATH', '')}{os.pathsep}{DATA}",
    }
    with subprocess.Popen(
        [sys.executable, *words], stderr=subprocess.PIPE, text=True, env=environment
    ) as process:

        def find_window():
            assert process.poll() is None, process.stderr.read()
            with contextlib.suppress(subprocess.CalledProcessError):
                window = xdotool("getactivewindow")
                return (
                    window == window_of(process.pid) and title in xdotool("getwindowname", window) and window
                )

        try:
            yield wait_for(find_window)
            xdotool("key", "Escape")
            assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == ("", 0)
        finally:
            process.kill()


def test_walk_look_switch_resize_screenshot_and_quit(desktop):
    save("reporter.py", REPORTER)
    with program(
        DATA / "main.py", "reporter.py", "--size", "320x240", title="reporter.py - raywalk"
    ) as window:
        xdotool("keydown", "w")
        wait_for(lambda: state()[2] < 4)
        xdotool("keyup", "w", "mousemove", "--window", window, 160, 200, "mousedown", 3)
        wait_for(lambda: state()[3] < -5, lambda: xdotool("mousemove_relative", 10, 0, "sleep", 0.05))
        xdotool("mouseup", 3, "windowsize", window, 203, 151)
        wait_for(lambda: state()[4:6] == [203, 151])

        xdotool("key", "2")
        wait_for(lambda: xdotool("getwindowname", window) == "spheres - raywalk")

        def spheres_in_a_screenshot():
            before = set(Path().glob("screenshots/spheres*"))
            xdotool("key", "F12")
            (file,) = wait_for(lambda: set(Path().glob("screenshots/spheres*")) - before)
            wait_for(lambda: file.stat().st_size)
            pixels = np.asarray(PIL.Image.open(file), int)
            # The middle of the sphere faces +Z: linear (0.5, 0.5, 1).
            return pixels.shape == (151, 203, 3) and np.abs(pixels[75, 101] - (188, 188, 255)).max() < 6

        wait_for(spheres_in_a_screenshot)


def test_quitting_while_a_scene_is_still_loading(desktop):
    save("endless.py", "def build(scene):\n    open('building', 'w').close()\n    while True: pass")
    with program(DATA / "main.py", "endless.py", "--size", "200x150", title="raywalk"):
        wait_for(Path("building").exists)


@pytest.mark.parametrize("guard", ["", "if __name__ == '__main__': "])
def test_a_script_that_calls_run_reloads_when_saved(desktop, guard):
    save("script.py", f"{REPORTER}\n    import engine\n    {guard}engine.run(build, size=(160, 120))")
    with program("script.py", title="script - raywalk"):
        assert state()[4:] == [160, 120, "first"]
        edit("script.py", '"first"', '"second"')
        wait_for(lambda: state()[6] == "second")


@pytest.mark.parametrize(
    ("example", "title"), [("own_loop", "pygame window"), ("walk_around", "walk_around - ")]
)
def test_examples_run_until_escape(desktop, example, title):
    with program(DATA / f"examples/{example}.py", title=title) as window:
        assert window
