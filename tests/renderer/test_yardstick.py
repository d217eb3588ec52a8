"""The reference scenes, through the command line, against Mitsuba's pictures of them."""

import json
import subprocess
import sys

import numpy as np
import pytest
from studio import blocks

from engine import Scene
from engine.cli import main
from engine.scene.cameras.framing import open_model

HARD = ["hard/ajar", "hard/sunroom", "hard/bulb", "hard/caustic"]


def assert_agrees(shared, tmp_path, name, size):
    folder, picture = shared / "yardstick", tmp_path / "picture.npy"
    extras = json.loads((folder / f"{name}.gltf").read_text())["asset"]["extras"]
    options = f"--size {size} --spp 256 --bounces {extras['bounces']} --sky {extras['sky']}".split()
    assert main(["render", str(folder / f"{name}.gltf"), *options, "-o", str(picture)]) == 0
    command = [sys.executable, folder / "check.py", picture, folder / f"{name}.npy"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr


@pytest.mark.parametrize("name", ["cornell", "glass", "bunny", "sponza", "lamps"])
def test_agrees_with_the_reference(shared, tmp_path, name):
    assert_agrees(shared, tmp_path, name, "192x108")


@pytest.mark.parametrize("name", HARD)
def test_hard_light_agrees_with_the_reference(shared, tmp_path, renderer, name):
    if renderer.context.profile.is_cpu:
        pytest.skip("it takes minutes without a GPU")
    assert_agrees(shared, tmp_path, name, "384x216")


def opened(path, sky):
    open_model(scene := Scene(), path)
    scene.sky = sky
    return scene


@pytest.mark.parametrize("name", HARD)
def test_hard_light_is_where_the_reference_has_it_after_a_few_samples(shared, renderer, name):
    picture = renderer.render(opened(shared / f"yardstick/{name}.gltf", 0), (192, 108), 24, bounces=8)
    reference = np.load(shared / f"yardstick/{name}.npy").astype(float)
    assert picture.mean() == pytest.approx(reference.mean(), rel=0.03)
    ours, theirs = blocks(picture[:, :180], 36), blocks(reference[:, :360], 72)
    assert ours.sum(axis=2) == pytest.approx(theirs.sum(axis=2), rel=0.1)


@pytest.mark.parametrize(
    ("name", "sky", "mean", "margin"),
    [
        ("thing_in_glass_case", 1, 0.81, 0.03),
        ("sun_slab_solid", 0, 0.47, 0.02),
        ("ice_in_juice", 1, 0.298, 0.01),
    ],
)
def test_glass_has_mitsubas_values(shared, renderer, name, sky, mean, margin):
    picture = renderer.render(opened(shared / f"faults/glass/{name}.gltf", sky), (16, 16))
    assert picture.mean() == pytest.approx(mean, abs=margin)


def test_a_solid_bulb_passes_what_two_surfaces_do(shared, renderer):
    """Longer paths add as much again, as the flat facets at the bulb's top focus on this very spot."""
    picture = renderer.render(opened(shared / "faults/glass/bulb_solid.gltf", 0), (16, 16), 512, bounces=3)
    assert picture.mean() == pytest.approx(0.5 * 0.96**2, rel=0.03)
