import sys

import numpy as np
import pytest
from exchange_files import Z_UP, assert_refused
from mesh_files import load
from numpy.testing import assert_allclose
from step_files import Step


def wedge(**options):
    step = Step()
    return step.text(step.paint(step.wedge(), (1, 0.5, 0)), **options)


@pytest.mark.parametrize(("inches", "metres"), [(False, 0.001), (True, 0.0254)])
def test_size_orientation_and_colour(tmp_path, inches, metres):
    model, summary = load(tmp_path / "a.step", wedge(inches=inches))
    assert_allclose(summary["bounds"], Z_UP * metres, atol=1e-6)
    material = model.find("wedge").material
    assert_allclose(material.color, (1, 0.214, 0), atol=1e-3)  # from sRGB
    assert (material.metallic, model.skipped) == (0, [])


@pytest.mark.parametrize("radius", [0.5, 5000])
def test_small_and_large_curves_are_as_smooth(tmp_path, radius):
    step = Step()
    model, summary = load(tmp_path / "a.STP", step.text(step.ball(radius)))
    assert summary["area"] == pytest.approx(4 * np.pi * (radius / 1000) ** 2, rel=0.01)
    assert summary["triangles"] < 10_000 and model.materials[0].metallic == 0


DAMAGED = {
    "truncated": wedge()[:-500],
    "not STEP": "solid a",
    "damaged, or has no surfaces": wedge().replace("CLOSED_SHELL(", "((("),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_damaged_files(tmp_path, cause):
    assert_refused(tmp_path / "a.step", DAMAGED[cause], cause)


def test_a_lost_face_is_named(tmp_path):
    model, summary = load(tmp_path / "a.step", wedge().replace("POLY_LOOP(", "POLY_LOOP(((", 1))
    assert summary["triangles"] < 4 and model.skipped == ["records that are damaged or missing"]


def test_without_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cascadio", None)
    assert_refused(tmp_path / "a.step", wedge(), r'pip install "\.\[step\]"`, or `pip install cascadio`')
