import collections

import numpy as np
import pygame
import pytest

from engine import (
    Box,
    Capsule,
    Cone,
    Cylinder,
    Emissive,
    Glass,
    HeightField,
    Matte,
    Mesh,
    Metal,
    Plane,
    Scene,
    SpotLight,
    Texture,
    Torus,
)
from engine.content.colors import linear_to_srgb, srgb_to_linear, to_linear
from engine.content.rotations import degrees_to_matrix, facing, matrix_to_degrees, quaternion_to_matrix


@pytest.mark.parametrize(
    ("shape", "volume"),
    [
        (Box((1, 2, 3)), 6),
        (Cylinder(2, 3), 12 * np.pi),
        (Cone(2, 3), 4 * np.pi),
        (Cone(2, 3, top_radius=1), 7 * np.pi),
        (Capsule(1, 5), (3 + 4 / 3) * np.pi),
        (Torus(2, 0.5), np.pi**2),
    ],
)
def test_closed_shapes_are_watertight_face_out_and_have_their_volume(shape, volume):
    geometry = shape.geometry
    corners = geometry.vertices[geometry.faces]
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(volume, rel=0.02)
    edges = collections.Counter((tuple(t[k]), tuple(t[k - 1])) for t in corners.tolist() for k in range(3))
    assert all(count == edges[end, start] == 1 for (start, end), count in edges.items())
    if geometry.normals is not None:
        outward = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        assert (np.einsum("tcx,tx->tc", geometry.normals[geometry.faces], outward) > 0).all()


def test_ground_faces_up_with_rows_along_z():
    a, b, c = Plane((2, 4)).geometry.vertices[Plane().geometry.faces[0]]
    assert np.cross(b - a, c - a).tolist() == [0, 8, 0]
    assert HeightField([[0, 1], [2, 3]], (2, 4)).geometry.vertices[1:3].tolist() == [[1, 1, -2], [-1, 2, 2]]


def test_a_mesh_keeps_a_read_only_copy_and_changes_by_assignment():
    mesh = Mesh(given := np.eye(3))
    given[0] = 9
    assert mesh.geometry.bounds.tolist() == [[0] * 3, [1] * 3]
    with pytest.raises(ValueError, match="read-only"):
        mesh.vertices[0] = 9
    mesh.vertices = given
    assert mesh.geometry.bounds[1].tolist() == [9] * 3


def test_names_are_srgb_and_numbers_are_linear():
    grey = pytest.approx([0.21586] * 3, abs=1e-5)
    assert (
        to_linear("#808080") == grey
        and to_linear("Gray") == grey
        and to_linear(pygame.Color(128, 128, 128)) == grey
    )
    assert to_linear(0.5) == to_linear((0.5, 0.5, 0.5)) == (0.5, 0.5, 0.5)
    assert to_linear("sky blue") == to_linear("#87CEEB")
    np.testing.assert_allclose(linear_to_srgb(srgb_to_linear(levels := np.arange(256) / 255)), levels)


def test_a_version_rises_only_with_a_real_change():
    metal, mesh = Metal("red"), Mesh(np.eye(3))
    versions = metal.version, mesh.version
    metal.color, metal.roughness, mesh.vertices = (1, 0, 0), 0.2, np.eye(3)
    assert (metal.version, mesh.version) == versions
    metal.roughness = 0.3
    assert metal.version > versions[0]
    assert Emissive((1, 2, 3), 2).radiance == (2, 4, 6)


@pytest.mark.parametrize("depth", [8, 24, 32])
def test_a_pygame_surface_becomes_rows_of_rgba(depth):
    surface = pygame.Surface((3, 2), depth=depth)
    if depth == 8:
        surface.set_palette([(0, 0, 0), (255, 0, 0)])
    surface.set_at((2, 0), (255, 0, 0))
    image = Texture(surface).image
    assert image.shape == (2, 3, 4) and image[0, 2].tolist() == [255, 0, 0, 255] and image[1, 2, 0] == 0


def test_rotations_are_right_handed_and_convert_both_ways():
    half = np.sqrt(0.5)
    for matrix in (degrees_to_matrix((0, 90, 0)), quaternion_to_matrix((0, half, 0, half))):
        np.testing.assert_allclose(matrix @ (0, 0, 1), (1, 0, 0), atol=1e-12)
    random = np.random.default_rng(0)
    matrices = degrees_to_matrix(np.r_[random.uniform(-180, 180, (50, 3)), [(90, 30, 50), (-90, 30, 50)]])
    np.testing.assert_allclose(degrees_to_matrix(matrix_to_degrees(matrices)), matrices, atol=1e-9)
    np.testing.assert_allclose(
        degrees_to_matrix(facing(-matrices[:, :, 2]))[:, :, 2], matrices[:, :, 2], atol=1e-9
    )


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Metal(roughnes=0.1), "did you mean 'roughness'"),
        (lambda: Glass().iorr, "did you mean 'ior'"),
        (lambda: Matte("gren"), "did you mean 'green'"),
        (lambda: Matte((255, 0, 0)), "from 0 to 1"),
        (lambda: Metal(roughness=float("nan")), "Metal.roughness"),
        (lambda: Box((1, 2)), "Box.size"),
        (lambda: SpotLight(direction=(0, 0, 0)), "direction"),
        (lambda: Texture(np.zeros((2, 2)), wrap="repaet"), "did you mean 'repeat'"),
        (lambda: Mesh(), "needs 'vertices'"),
        (lambda: Scene().add(Mesh(np.eye(3), [(0, 1, 3)])), "only 3 vertices"),
        (lambda: Scene().add(Mesh(np.eye(3), uvs=np.zeros((2, 2)))), "Mesh.uvs has 2 rows"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises((TypeError, ValueError, AttributeError), match=message):
        mistake()
