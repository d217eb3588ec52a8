"""A served raywalk in another process, and real Chromium to look at it."""

import base64
import contextlib
import io
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
from desktop import wait_for

from engine.core.locations import DATA

QUIET = "gpu quic background-networking component-update sync"


@contextlib.contextmanager
def served(folder, *words):
    """Gives the address that it prints."""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    command = [sys.executable, DATA / "main.py", *words, "--serve", "0"]
    log = folder / "server.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as server,
    ):
        try:
            address = server.stdout.readline().strip()
            assert address, log.read_text()
            yield address
        finally:
            server.send_signal(signal.SIGTERM)
            try:
                server.wait(60)
            finally:
                server.kill()
    said = log.read_text()
    assert server.returncode == 143 and "Traceback" not in said and "Validation" not in said, said


@contextlib.contextmanager
def chromium():
    from selenium import webdriver

    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    flags = [
        "headless",
        "no-first-run",
        *(f"disable-{part}" for part in QUIET.split()),
        *["no-sandbox"] * is_root,
    ]
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def resize(browser, width, height):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def canvas_of(browser):
    address = browser.execute_script("return document.querySelector('canvas').toDataURL()")
    return np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB"))


def sees(browser, color, at):
    def there():
        pixels = canvas_of(browser)[at[1] : at[1] + 1, at[0] : at[0] + 1].astype(int)
        return pixels.size and np.abs(pixels - color).max() <= 4

    wait_for(there)
