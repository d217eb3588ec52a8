"""The five reference scenes, through the command line, against Mitsuba's pictures of them."""

import json
import subprocess
import sys

import pytest

from engine.cli import main


@pytest.mark.parametrize("name", ["cornell", "glass", "bunny", "sponza", "lamps"])
def test_agrees_with_the_reference(shared, tmp_path, name):
    folder, picture = shared / "yardstick", tmp_path / "picture.npy"
    extras = json.loads((folder / f"{name}.gltf").read_text())["asset"]["extras"]
    options = f"--size 192x108 --spp 256 --bounces {extras['bounces']} --sky {extras['sky']}".split()
    assert main(["render", str(folder / f"{name}.gltf"), *options, "-o", str(picture)]) == 0
    command = [sys.executable, folder / "check.py", picture, folder / f"{name}.npy"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
