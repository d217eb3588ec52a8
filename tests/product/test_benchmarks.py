import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.versus.errors import agreement, rel_mse
from benchmarks.versus.references import noise_and_verdict

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"


def run(script, *arguments):
    done = subprocess.run([sys.executable, BENCHMARKS / script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Validation" not in done.stderr
    return done.stdout


def test_pairs_give_the_known_variance_and_show_a_bias():
    a, b, c, d = np.random.default_rng(0).normal(1, 0.1, (4, 180, 320, 3))
    assert rel_mse((a, b), np.ones_like(a), 64) == pytest.approx(0.01 / 1.01, rel=0.02)
    assert agreement((a, b), (c, d))["agrees"]
    assert not agreement((1.02 * a, 1.02 * b), (c, d))["agrees"]


def test_an_integrator_is_ruled_out_for_a_wrong_picture_and_not_for_noise():
    a, b = np.random.default_rng(0).normal(1, 0.5, (2, 180, 320, 3))
    truth = np.ones_like(a)
    assert noise_and_verdict(a, b, truth, 0.01) == (pytest.approx(0.25 / 1.01, rel=0.02), True)
    assert not noise_and_verdict(0.95 * a, 0.95 * b, truth, 0.01)[1]
    misplaced = np.where(np.arange(320) % 2, 0.2, -0.2)[:, None]
    assert not noise_and_verdict(a + misplaced, b + misplaced, truth, 0.01)[1]


@pytest.fixture
def mitsuba():
    pytest.importorskip("matplotlib")
    if "DRJIT_LIBLLVM_PATH" not in os.environ:
        pytest.skip("install mitsuba, and set DRJIT_LIBLLVM_PATH to LLVM 19's library")


def test_hard_light_is_timed_against_the_integrator_that_can_find_it(mitsuba, shared, tmp_path):
    options = ["--hard", "--scenes", "sunroom", "--size", "32x18", "--rel-mse", "0.1", "--out", tmp_path]
    assert "| sunroom | ptracer |" in run("versus_mitsuba.py", *options)
    assert json.loads((tmp_path / "results.json").read_text())["scenes"]["sunroom"]["ours"]["rel_mse"] <= 0.1


def test_serving_times_a_key_to_its_frame():
    report = run("serving.py", "--scene", "cornell", "--size", "640x480", "--seconds", "0.1")
    assert "fps at 640x480" in report and "key to frame: median" in report


def test_a_walk_in_hard_light_ends_at_the_references_view(shared, tmp_path):
    table = run("hard_walk.py", "--scenes", "caustic", "--size", "32x18", "--seconds", "0", "--out", tmp_path)
    light = table.splitlines()[-1].split("|")[2]
    assert float(light.strip(" %")) == pytest.approx(100, abs=10) and (tmp_path / "caustic.png").is_file()


def test_versus_mitsuba_agrees_and_reaches_the_noise(mitsuba, shared, tmp_path):
    assert "| bunny |" in run("versus_mitsuba.py", "--scenes", "bunny", "--size", "48x27", "--out", tmp_path)
    bunny = json.loads((tmp_path / "results.json").read_text())["scenes"]["bunny"]
    assert bunny["reached"]["rel_mse"] <= bunny["best"]["rel_mse"]
    assert (tmp_path / "speedup.png").stat().st_size


def test_many_lights_prints_a_row_for_each_count():
    table = run("many_lights.py", "--lights", "100", "1000", "--size", "16x9", "--spp", "1")
    assert "| 100 |" in table and "| 1,000 |" in table


def test_primitives_are_timed_in_a_process_of_their_own():
    table = run("primitives.py", "--scenes", "swarm", "--size", "64x36", "--share", "0.01", "--seconds", "0")
    assert "| swarm |" in table and "denoiser: True" in table
