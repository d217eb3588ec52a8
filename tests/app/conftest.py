"""A real X server with a window manager, and a way to work raywalk's window with real keys and mouse."""

import os
import shutil
import subprocess

import pytest
from desktop import Player, wait_for, xdotool

from engine.app.loop import App
from engine.app.options import Options
from engine.project.config import load_config


@pytest.fixture(scope="session")
def x_server():
    if missing := [name for name in ("Xvfb", "xdotool", "openbox") if not shutil.which(name)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the window tests need {', '.join(missing)}")
    quiet = {"stderr": subprocess.DEVNULL}
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **quiet) as server:
        try:
            environment = os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
            with subprocess.Popen(
                ["openbox"], env=environment, stdout=subprocess.DEVNULL, **quiet
            ) as manager:
                try:
                    asking = {"env": environment, "capture_output": True}
                    wait_for(lambda: not subprocess.run(["xdotool", "get_num_desktops"], **asking).returncode)
                    yield environment["DISPLAY"]
                finally:
                    manager.kill()
        finally:
            server.terminate()


@pytest.fixture
def desktop(x_server, monkeypatch, tmp_path):
    """Makes the X server this process's display, and an empty folder its working one."""
    monkeypatch.setenv("DISPLAY", x_server)
    monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
    monkeypatch.chdir(tmp_path)
    yield
    xdotool("keyup", "w", "keyup", "shift", "mouseup", 1, "mouseup", 3)


@pytest.fixture
def play(desktop):
    """`play("name")` opens the window in this process, where a test can see into it."""
    apps = []

    def start(scene=None, size=(320, 240), **options):
        config = load_config()
        apps.append(app := App(config, Options(size, validate=True, **options)))
        app.director.open(config.find_scene(scene))
        player = Player(app)
        player.until(lambda: app.viewport.picture or app.problems.shown)
        player.focus()
        return player

    yield start
    for app in apps:
        app.__exit__()
