"""Works a window through the X server, as a person would."""

import os
import subprocess
import textwrap
import time
from pathlib import Path

import numpy as np
import pygame

PATIENCE = 300  # seconds; a first run compiles kernels and shaders


def xdotool(*words):
    done = subprocess.run(
        ["xdotool", *map(str, words)], capture_output=True, text=True, timeout=PATIENCE, check=True
    )
    return done.stdout.strip()


def window_of(pid):
    found = subprocess.run(["xdotool", "search", "--pid", str(pid)], capture_output=True, text=True)
    return found.stdout.split()[-1] if found.stdout else None


def wait_for(condition, meanwhile=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "this never happened"
        meanwhile()
    return result


def save(name, source):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(textwrap.dedent(source).lstrip("\n"))


def edit(name, old, new):
    source = Path(name).read_text()
    assert old in source
    Path(name).write_text(source.replace(old, new))


class Player:
    def __init__(self, app):
        self.app = app

    @property
    def scene(self):
        return self.app.director.scene

    @property
    def window(self):
        # pygame.display.get_wm_info() can crash on X11: it wraps uninitialised Wayland pointers.
        return window_of(os.getpid())

    def until(self, condition):
        return wait_for(condition, self.app.frame)

    def frames(self, count=3):
        for _ in range(count):
            self.app.frame()

    def focus(self):
        xdotool("windowactivate", "--sync", self.window)
        self.until(pygame.key.get_focused)
        self.point(5, self.app.window.size[1] - 5)

    def send(self, *words):
        xdotool(*words)
        self.frames()

    def press(self, *keys):
        for key in keys:
            self.send("key", key)

    def hold(self, key, until):
        xdotool("keydown", key)
        self.until(until)
        self.send("keyup", key)

    def point(self, x, y):
        self.send("mousemove", "--window", self.window, x, y)

    def click(self, x, y):
        self.point(x, y)
        self.send("click", 1)

    def drag(self, start, by, button=1):
        self.point(*start)
        self.send("mousedown", button)
        self.point(start[0] + by[0], start[1] + by[1])
        self.send("mouseup", button)

    def widget(self, name):
        """Where one of the inspector's widgets is, scrolled into view."""
        panel = self.app.inspector.panel
        self.until(lambda: name in panel.cells)
        while (cell := panel.cells[name]).clip != cell.rect:
            self.point(*panel.rect.center)
            self.send("click", 5 if cell.rect.centery > panel.rect.centery else 4)
        return cell.rect.center

    def use(self, *names):
        for name in names:
            self.click(*self.widget(name))

    def type(self, name, text, end="Return"):
        self.use(name)
        self.send("type", "--delay", 5, "--", text)
        self.press(end)

    def pixels(self):
        return pygame.surfarray.array3d(self.app.window.surface).swapaxes(0, 1).astype(int)

    def sees(self, color, at=(0.95, 0.6)):
        """Waits for a colour at a place given as shares of the window's width and height."""

        def there():
            width, height = self.app.window.size
            pixel = self.app.window.surface.get_at((int(at[0] * width), int(at[1] * height)))
            return np.abs(np.subtract(pixel[:3], color)).max() <= 3

        return self.until(there)

    def problem(self):
        return self.until(lambda: self.app.problems.shown)[0]
