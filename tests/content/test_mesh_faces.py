"""Quads, and colours or values by vertex or by face."""

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studio import look_down, scene_under

from engine import Matte, Mesh
from engine.assets.meshfiles.triangulation import patches_of
from engine.content.colors import linear_to_srgb

STRIP = [(x, 0, z) for x in (-1, 0, 1) for z in (-0.5, 0.5)]
QUADS = [(0, 1, 3, 2), (2, 3, 5, 4)]


def test_faces_show_their_colours_or_values_and_follow_edits(renderer):
    scene = look_down(scene_under(), 1, above=1)
    scene.add(mesh := Mesh(STRIP, QUADS, colors=[(1, 0, 0), (0, 1, 0)]), Matte("white"))

    def shows(left, right):
        seen = renderer.render(scene, (4, 2), 4, view="albedo")
        np.testing.assert_allclose(seen, [[left, left, right, right]] * 2, atol=2e-3)

    shows((1, 0, 0), (0, 1, 0))
    mesh.values, mesh.cmap = [7, 3], ["blue", "yellow"]
    shows((1, 1, 0), (0, 0, 1))
    mesh.values, mesh.clim = [9] * 6, (0, 5)
    shows((1, 1, 0), (1, 1, 0))


@pytest.mark.parametrize("clim", [(0, 8), (2, 5)])
def test_between_vertices_the_values_are_blended_and_not_their_colours(renderer, clim):
    scene = look_down(scene_under(), 1, above=1)
    mesh = Mesh(STRIP, QUADS, values=[0, 0, 4, 4, 8, 8], cmap="turbo", clim=clim)
    scene.add(mesh, Matte("white"))
    seen = linear_to_srgb(renderer.render(scene, (128, 64), 4, view="albedo")[32])
    values = (np.arange(128) + 0.5) / 16
    expected = matplotlib.colormaps["turbo"]((values - clim[0]) / (clim[1] - clim[0]))[:, :3]
    np.testing.assert_allclose(seen, expected, atol=0.04)
    mesh.values = [np.nan] * 4 + [8, 8]
    np.testing.assert_allclose(renderer.render(scene, (4, 2), 4, view="albedo")[:, :2], 0.2, atol=2e-3)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(-0.9, 3), st.integers(0, 3))
def test_a_dart_or_a_kite_keeps_its_area_and_its_front(tail, turns):
    corners = np.array([(0, 1, 0), (-1, 0, 0), (0, -tail, 0), (1, 0, 0)])
    geometry = Mesh(corners, [np.roll(range(4), turns)]).geometry
    areas = patches_of(geometry.vertices, geometry.faces)[:, 2] / 2
    assert areas.min() >= 0 and areas.sum() == pytest.approx(1 + tail)


def test_coloured_faces_stay_smooth():
    roof = np.array(STRIP, float)
    roof[2:4, 1] = 1
    geometry = Mesh(roof, QUADS, values=[0, 1], smooth=True).geometry
    at_ridge = geometry.normals[geometry.vertices[:, 1] == 1]
    assert len(at_ridge) == 4 and len(np.unique(at_ridge, axis=0)) == 2 and (at_ridge[:, 1] > 0).all()


def test_a_wrong_count_is_named():
    with pytest.raises(ValueError, match="values has 3 rows for 6 vertices and 2 faces"):
        scene_under().add(Mesh(STRIP, QUADS, values=[1, 2, 3]))
