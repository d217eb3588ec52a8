"""`scene.add` takes the meshes of trimesh and pyvista as they are, and `values`."""

import numpy as np
import PIL.Image
import pytest
import trimesh
from studio import look_down, scene_under

from engine import Box, HeightField, Matte, Scene, Sphere
from engine.content.rounds import Points, Tubes

SQUARE = [(-1, 0, -1), (1, 0, -1), (-1, 0, 1), (1, 0, 1)]
FACES = [(0, 2, 3), (0, 3, 1)]
RED, GREEN = (255, 0, 0), (0, 255, 0)


@pytest.fixture
def pv():
    return pytest.importorskip("pyvista")


def from_above(renderer, mesh, material=None, **options):
    """The colour at (left, right) by (far, near), as bytes."""
    scene = look_down(scene_under(), 1.5, above=3)
    scene.add(mesh, material, **options)
    return np.rint(255 * renderer.render(scene, (9, 9), 1, view="albedo")[::8, ::8] ** 0.5).astype(int)


def test_a_trimesh_shows_its_face_colours_or_its_picture(renderer):
    seen = from_above(renderer, trimesh.Trimesh(SQUARE, FACES, face_colors=[RED, GREEN]), Matte("white"))
    assert (seen[1, 0] == RED).all() and (seen[0, 1] == GREEN).all()
    picture = PIL.Image.fromarray(np.uint8([[RED] * 8] * 4 + [[GREEN] * 8] * 4))
    visual = trimesh.visual.TextureVisuals(uv=[(0, 1), (1, 1), (0, 0), (1, 0)], image=picture)
    seen = from_above(renderer, trimesh.Scene(trimesh.Trimesh(SQUARE, FACES, visual=visual)))
    assert (seen[0].argmax(axis=1) == 0).all() and (seen[1].argmax(axis=1) == 1).all() and seen.max() > 250


def test_a_tetrahedrons_face_colours_stay_on_its_faces():
    faces = [(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)]
    mesh = trimesh.Trimesh(np.eye(4)[:, :3], faces, face_colors=[RED, GREEN, RED, RED], process=False)
    geometry = Scene().add(mesh).shape.geometry
    assert geometry.colors[geometry.faces, 1].tolist() == [[0] * 3, [1] * 3, [0] * 3, [0] * 3]


def test_trimeshs_clouds_and_paths_become_points_and_tubes():
    scene = Scene()
    cloud = scene.add(trimesh.PointCloud([*SQUARE, (np.nan, 0, 0)], colors=[RED] * 5)).shape
    assert isinstance(cloud, Points) and cloud.colors.tolist() == [[1, 0, 0]] * 4
    path = scene.add(trimesh.path.Path3D([trimesh.path.entities.Line(range(4))], SQUARE, process=False)).shape
    assert isinstance(path, Tubes) and path.balls.count == 3
    assert len(scene.add_many(trimesh.creation.box(), positions=SQUARE).shape.faces) == 12


def test_values_colour_one_node_and_leave_its_shape_alone():
    scene, heights = Scene(), np.arange(6.0).reshape(2, 3)
    hill = scene.add(HeightField(heights), values=heights, cmap="gray").shape.geometry
    assert (hill.colors[:, 0].argsort() == hill.vertices[:, 1].argsort()).all()
    first = scene.add(trimesh.creation.box(), values=np.arange(12), clim=(0, 20)).shape
    assert scene.add(first, values=np.arange(8)).shape.value_range == (0, 20) and len(first.values) == 12
    with pytest.raises(TypeError, match="need `values`"):
        scene.add(Box(), cmap="gray")
    with pytest.raises(TypeError, match="not Sphere"):
        scene.add(Sphere(), values=[1])
    with pytest.raises(ValueError, match="5 rows for 24 vertices and 12 faces"):
        scene.add(Box(), values=range(5))
    assert len(scene.nodes) == 3


def test_pyvistas_quads_show_a_named_array(renderer, pv):
    sheet = pv.PolyData(
        [(x, 0.0, z) for x in (-1.0, 0, 1) for z in (-1, 1)], faces=[4, 0, 1, 3, 2, 4, 2, 3, 5, 4]
    )
    sheet.cell_data["heat"], sheet.point_data["other"] = [1, 5], np.zeros(6)
    seen = from_above(renderer, sheet, Matte("white"), values="heat", cmap=["red", "lime"])
    assert (seen == [[RED, GREEN]] * 2).all() and sorted(sheet.array_names) == ["heat", "other"]
    with pytest.raises(ValueError, match="did you mean 'heat'"):
        Scene().add(sheet, values="haet")


def test_pyvistas_surfaces_keep_their_area_and_values(pv):
    grid = pv.ImageData(dimensions=(4, 4, 4))
    for data in (pv.Cylinder(), pv.Sphere().strip(), pv.Plane(), pv.Tetrahedron(), grid):
        shape = Scene().add(data, values=data.points[:, 0]).shape
        area = trimesh.Trimesh(shape.geometry.vertices, shape.geometry.faces).area
        assert area == pytest.approx(54 if data is grid else data.triangulate().area, rel=1e-5)
        assert (shape.values == shape.vertices[:, 0]).all()
    assert len(Scene().add(pv.MultiBlock([pv.Cube(), pv.Cube(center=(3, 0, 0))])).shape.geometry.faces) == 24


def test_pyvistas_points_and_lines_show_their_active_scalars(pv):
    cloud = pv.PolyData(np.array(SQUARE, float))
    cloud.point_data["speed"] = [(3.0, 4, 0)] * 4
    assert Scene().add(cloud, values="speed").shape.values.tolist() == [5] * 4
    lines = pv.PolyData(np.array(SQUARE, float), lines=[2, 3, 0, 3, 0, 1, 2])
    lines.cell_data["id"] = [7, 9]
    tubes = Scene().add(lines).shape
    assert (tubes.positions == np.array(SQUARE)[[3, 0, 0, 1, 2]]).all() and tubes.values.tolist() == [
        7,
        7,
        9,
        9,
        9,
    ]
    assert Scene().add(lines, Matte("red")).shape.values is None


def test_pyvistas_cells_that_are_left_out_are_reported(pv, caplog):
    Scene().add(pv.PolyData(np.array(SQUARE, float), faces=[3, 0, 2, 3]))
    assert not caplog.records
    Scene().add(pv.PolyData(np.array(SQUARE, float), faces=[3, 0, 2, 3], lines=[2, 0, 1]))
    assert "only the data set's faces" in caplog.text
