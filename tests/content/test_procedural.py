import numpy as np
import pytest

from engine import procedural


def test_noise_is_seeded_fills_its_range_and_tiles():
    values = procedural.noise(128, seed=1)
    assert (values.min(), values.max()) == (0, 1)
    assert (values == procedural.noise(128, seed=1)).all() and (values != procedural.noise(128, seed=2)).any()
    assert np.abs(values[0] - values[-1]).mean() < 1.5 * np.abs(np.diff(values, axis=0)).mean()


def test_a_ramp_blends_in_linear_light():
    colors = procedural.ramp([-1, 0.25, 1], "black", "red", "blue")
    np.testing.assert_allclose(colors, [(0, 0, 0), (0.5, 0, 0), (0, 0, 1)])


def test_a_normal_map_leans_downhill_with_green_up_as_in_gltf():
    down, right = np.mgrid[:5, :5]
    assert procedural.normal_map(right)[2, 2].tolist() == pytest.approx([37, 128, 218], abs=1)
    assert procedural.normal_map(down)[2, 2].tolist() == pytest.approx([128, 218, 218], abs=1)


def test_a_lathed_half_circle_is_a_ball_that_faces_out():
    angle = np.linspace(0, np.pi, 65)
    ball = procedural.lathe(np.c_[np.sin(angle).round(12), np.cos(angle)], 128)
    assert np.linalg.det(ball.vertices[ball.faces]).sum() / 6 == pytest.approx(4 / 3 * np.pi, rel=0.002)
    np.testing.assert_allclose(ball.normals, ball.vertices, atol=0.03)


def test_a_repeated_row_makes_a_sharp_edge():
    can = procedural.lathe([(0, 1), (1, 1), (1, 1), (1, 0)], 8)
    np.testing.assert_allclose(can.normals.reshape(4, 9, 3)[..., 1].T, [(1, 1, 0, 0)] * 9, atol=1e-6)


def test_a_surface_needs_a_grid():
    with pytest.raises(ValueError, match="grid of at least 2x2"):
        procedural.surface([0, 1], 0, [0, 1])
