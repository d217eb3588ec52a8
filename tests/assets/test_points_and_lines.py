"""Point clouds and lines in PLY and glTF."""

import numpy as np
import pytest
import trimesh
from gltf_files import SQUARE, Gltf
from mesh_files import load, ply_of
from studio import srgb_decoded

from engine import RaywalkError, Scene
from engine.content.thickness import point_radius
from engine.scene.cameras.framing import open_model

XYZ = "float x, float y, float z"


def on_a_sphere(count):
    points = np.random.default_rng(0).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def shape_of(model):
    (shape,) = (node.shape for node in model.walk() if node.shape)
    return shape


def test_a_scan_opens_framed_and_in_its_colours(tmp_path, renderer):
    colors = np.tile(np.uint8([200, 100, 30, 255]), (3000, 1))
    trimesh.PointCloud(40 * on_a_sphere(3000) + (500, 0, 0), colors).export(tmp_path / "scan.ply")
    scene = Scene()
    assert not open_model(scene, tmp_path / "scan.ply").skipped
    out = renderer.render(scene, (32, 24), 1, outputs=["id", "albedo"])
    seen = out["id"] >= 0
    assert seen[8:16, 12:20].mean() > 0.95 and not (seen[[0, -1]].any() or seen[:, [0, -1]].any())
    np.testing.assert_allclose(
        np.median(out["albedo"][seen], axis=0), 0.9 * srgb_decoded(colors[0, :3]), atol=0.01
    )


@pytest.mark.parametrize("count", [10_000, 400_000])
def test_the_balls_of_a_surface_cover_most_of_it(count):
    covered = 1 - np.exp(-count * point_radius(on_a_sphere(count)) ** 2 / 4)  # Poisson
    assert 0.75 < covered < 0.95


def test_a_cloud_keeps_its_digits_radii_and_intensity_but_not_its_holes(tmp_path):
    rows = [(5e6 + 0.001, 0, 0, 0.5, 7), (np.nan, 0, 0, 1, 8), (5e6, 1, 0, 0.25, 9)]
    vertex = ("double x, double y, double z, float radius, float intensity", rows)
    model, summary = load(tmp_path / "a.ply", ply_of("binary_little_endian", vertex=vertex))
    cloud = shape_of(model)
    assert cloud.positions[:, 0].tolist() == [5e6 + 0.001, 5e6] and summary["points"] == 2
    assert cloud.radius.tolist() == [0.5, 0.25] and cloud.values.tolist() == [7, 9]


def test_plys_edges_are_tubes(tmp_path):
    def with_edges(*edges):
        return ply_of("ascii", vertex=(XYZ, SQUARE.tolist()), edge=("int vertex1, int vertex2", edges))

    model, _ = load(tmp_path / "a.ply", with_edges((0, 3), (1, 2)))
    assert (shape_of(model).positions == SQUARE[[[0, 3], [1, 2]]]).all()
    with pytest.raises(RaywalkError, match="an edge uses vertex 4"):
        load(tmp_path / "b.ply", with_edges((0, 4)))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (0, [3, 0, 1, 2]),
        (1, [[3, 0], [1, 2]]),
        (2, [[3, 0], [0, 1], [1, 2], [2, 3]]),
        (3, [[3, 0], [0, 1], [1, 2]]),
    ],
)
def test_gltfs_modes_join_the_vertices_as_the_specification_says(tmp_path, mode, expected):
    gltf, colors = Gltf(), np.float32(np.eye(4)[:, :3])
    material = gltf.add("materials", emissiveFactor=[1, 0, 0], emissiveTexture=gltf.texture([[(0, 0, 0)]]))
    indices, attributes = gltf.accessor(np.uint8([3, 0, 1, 2])), {"COLOR_0": gltf.accessor(colors)}
    mesh = gltf.mesh(SQUARE, attributes, mode=mode, indices=indices, material=material)
    gltf.add("nodes", mesh=mesh, translation=[0, 0, -2])
    scene, model = gltf.load(tmp_path)
    shape = shape_of(model)
    assert (shape.positions == SQUARE[expected]).all() and (shape.colors == colors[expected]).all()
    assert model.materials[0].emission == (1, 0, 0) and model.skipped == ["the textures of points and lines"]
    assert scene.raycast((1, 1, 0), (0, 0, -1)).distance == pytest.approx(2 - shape.radius, abs=1e-4)
    shape.positions[:] = 0
    assert shape_of(scene.load(model.file)).positions.any()
