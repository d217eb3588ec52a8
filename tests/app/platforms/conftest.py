"""Other systems, as far as Linux can run them. scripts/test-platforms sets them up."""

import contextlib
import functools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from desktop import PATIENCE, wait_for

from engine.core.locations import DATA


@dataclass
class System:
    python: str
    environment: dict[str, str | None]
    title: str | None = None  # of the X window that takes the keys, if that is not the program's own

    @contextlib.contextmanager
    def started(self, *words):
        """Python on Windows needs pipes for all three streams."""
        environment = {
            name: value for name, value in (os.environ | self.environment).items() if value is not None
        }
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        # A job that a script runs in the background inherits an ignored SIGINT.
        listen = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        with subprocess.Popen(words, env=environment, preexec_fn=listen, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, *words):
        """Its output. It must succeed."""
        with self.started(*words) as process:
            output, errors = (
                text.decode(errors="replace") for text in process.communicate(timeout=3 * PATIENCE)
            )
        assert process.returncode == 0, output + errors
        return output

    def raywalk(self, *words):
        return self.run(self.python, DATA / "main.py", *words)


def lacking(what):
    (pytest.fail if "RAYWALK_WINDOWS" in os.environ else pytest.skip)(
        f"scripts/test-platforms installs {what}"
    )


@pytest.fixture
def linux(desktop):
    return System(sys.executable, {})


@pytest.fixture(scope="session")
def wine(x_server):
    """Wine's services would hold the first program's pipes open, so they are started beforehand."""
    if not (folder := os.environ.get("RAYWALK_WINDOWS")):
        lacking("Wine")
    environment = os.environ | {"WINEPREFIX": f"{folder}/prefix", "DISPLAY": x_server}
    options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | {"env": environment}
    subprocess.run(["wineserver", "--persistent"], **options)
    subprocess.run([f"{folder}/wine", "wineboot"], check=True, **options)
    yield Path(folder)
    subprocess.run(["wineserver", "--kill"], **options)


@pytest.fixture
def windows(wine, desktop):
    no_layer_or_sound_card = {"RAYWALK_VALIDATE": "0", "SDL_AUDIODRIVER": "dummy"}
    return System(str(wine / "python"), {"SDL_VIDEODRIVER": None, **no_layer_or_sound_card})


@pytest.fixture
def wayland(desktop):
    """Weston in an X window, which gives it a keyboard and a mouse."""
    if not shutil.which("weston"):
        lacking("weston")
    command = ["weston", "--backend=x11-backend.so", "--use-pixman", "--width=640", "--height=480"]
    command += ["--socket=raywalk", "--idle-time=0", "--no-config"]
    with tempfile.TemporaryDirectory() as runtime:  # a socket's path must be short
        environment = {"XDG_RUNTIME_DIR": runtime}
        with subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL) as weston:
            try:
                wait_for(lambda: Path(runtime, "raywalk").exists() or weston.poll() is not None)
                environment |= {"WAYLAND_DISPLAY": "raywalk", "DISPLAY": None, "SDL_VIDEODRIVER": None}
                yield System(sys.executable, environment, "Weston Compositor")
            finally:
                weston.terminate()


@pytest.fixture
def swiftshader(desktop):
    """Google's Vulkan driver, which Chromium has."""
    if not (driver := Path("/usr/lib/chromium/vk_swiftshader_icd.json")).exists():
        lacking("Chromium")
    return System(sys.executable, dict.fromkeys(("VK_ICD_FILENAMES", "VK_DRIVER_FILES"), str(driver)))
