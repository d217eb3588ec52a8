"""Ids, matrices, quaternions, bounds and intrinsics: what a data set is labelled with."""

import re

import numpy as np
import pyrr
import pytest

from engine import Box, Camera, Mesh, PointLight, Scene, Sphere, Torus
from engine.core.locations import DATA
from engine.scene.view import view_of


def test_ids_count_additions_and_are_never_used_again():
    scene, ids = Scene(), []
    for step in range(50):
        node = scene.add(Box()) if step % 4 else scene.add_many(Box(), positions=np.zeros((3, 3)))
        if step % 3:
            node.remove()
        ids.append(node.id)
    assert ids == list(range(50))
    with pytest.raises(AttributeError):
        node.id = 3


def test_rows_are_identified_as_hits_are():
    random, scene = np.random.default_rng(0), Scene()
    view = view_of(scene)
    assert [part.tolist() for part in view.identify(np.array([-1]))] == [[-1], [-1]]
    for step in range(40):
        scene.add_many(Box(), positions=np.zeros((random.integers(300), 3)))
        scene.add(Sphere())
        if step % 2:
            scene.nodes[random.integers(len(scene.nodes))].remove()
    rows, expected = [-1], [(-1, -1)]
    for node in scene.nodes:
        own = np.atleast_1d(np.arange(len(view.table))[view.rows_of(node)])
        rows += own.tolist()
        expected += [(node.id, index if hasattr(node, "positions") else -1) for index in range(len(own))]
    ids, indices = view.identify(np.array([rows], np.int32))
    assert ids.dtype == indices.dtype == np.int32 and ids.shape == (1, len(rows))
    assert list(zip(ids[0], indices[0], strict=True)) == expected


@pytest.mark.parametrize("seed", range(12))
def test_matrix_and_quaternion_agree_with_pyrr_and_can_be_assigned(seed):
    random, scene = np.random.default_rng(seed), Scene()
    quaternion, scale = random.normal(size=4), random.uniform(0.1, 3, 3) * random.choice([-1, 1], 3)
    node = scene.add(position=random.normal(size=3), scale=scale)
    node.quaternion = quaternion
    unit = quaternion / np.linalg.norm(quaternion) * np.sign(quaternion[3])
    assert node.quaternion == pytest.approx(unit)
    turned = np.array([pyrr.quaternion.apply_to_vector(unit, axis) for axis in np.eye(3)]).T
    assert node.matrix[:3, :3] == pytest.approx(turned * scale)
    assert node.matrix == pytest.approx(node.world_matrix)

    flattened = node.matrix @ np.diag([*(np.arange(3) != seed % 4), 1])
    node.matrix = flattened
    assert node.matrix == pytest.approx(flattened)


def test_assigning_a_pose_that_was_read_changes_nothing():
    scene = Scene()
    node, camera = scene.add(rotation=(200, 31, 7), scale=(1, -2, 3)), scene.camera
    camera.rotation = (200, 31, 7)
    node.matrix, node.quaternion, camera.matrix = node.matrix, node.quaternion, camera.matrix
    assert node.rotation.tolist() == camera.rotation.tolist() == [200, 31, 7]
    with pytest.raises(ValueError, match="read-only"):
        node.matrix[0, 3] = 1


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("matrix", np.eye(3), "4x4"),
        ("matrix", "up", "4x4"),
        ("matrix", np.full((4, 4), np.nan), "finite"),
        ("matrix", pyrr.matrix44.create_from_translation([1.0, 2, 3]), "Transpose"),
        ("matrix", np.eye(4) + np.diag([0.5, 0, 0], 1), "shears"),
        ("quaternion", (0, 0, 0, 0), "no rotation"),
        ("quaternion", (0, 0, 1), "x, y, z, w"),
    ],
)
def test_a_bad_pose_is_refused_and_changes_nothing(name, value, cause):
    node = Scene().add(position=(4, 5, 6), rotation=(1, 2, 3))
    before = node.matrix
    with pytest.raises(ValueError, match=f"Node.{name}.*{cause}"):
        setattr(node, name, value)
    assert np.array_equal(node.matrix, before)


def test_a_camera_takes_a_nodes_pose_but_no_mirror():
    camera, node = Camera(), Scene().add(position=(1, 2, 3), rotation=(10, 20, 30), scale=5)
    camera.matrix = node.world_matrix
    assert [*camera.position, *camera.rotation] == pytest.approx([1, 2, 3, 10, 20, 30])
    with pytest.raises(ValueError, match="mirrored"):
        camera.matrix = np.diag([1, 1, -1, 1])


def test_bounds_are_the_smallest_box_around_every_vertex():
    random, scene, ring = np.random.default_rng(1), Scene(), Torus(segments=9)
    group = scene.add(PointLight(), position=(5, 0, 0), rotation=(20, 30, 40), scale=(1, 2, 3))
    assert group.bounds is None
    placings = random.normal(size=(3, 30, 3)) * np.reshape([1, 90, 1], (3, 1, 1))
    many = scene.add_many(
        ring, positions=placings[0], rotations=placings[1], scales=placings[2], parent=group
    )
    many.positions[0], many.scales[0], many.positions[1] = 99, 0, np.nan
    points = []
    for position, rotation, scale in placings.transpose(1, 0, 2)[2:]:
        matrix = scene.add(position=position, rotation=rotation, scale=scale, parent=group).world_matrix
        points += list(ring.geometry.vertices @ matrix[:3, :3].T + matrix[:3, 3])
    assert group.bounds == pytest.approx(np.array([np.min(points, axis=0), np.max(points, axis=0)]))


def test_bounds_of_an_ellipsoid_and_of_a_mesh_with_spare_vertices():
    scene = Scene()
    egg = scene.add(Sphere(1), scale=(3, 4, 1), rotation=(0, 0, 45), visible=False)
    assert egg.bounds[1] == pytest.approx([12.5**0.5, 12.5**0.5, 1])
    assert scene.add(Mesh([*np.eye(3), (9, 9, 9)], [(0, 1, 2)])).bounds.tolist() == [[0, 0, 0], [1, 1, 1]]
    egg.remove()
    with pytest.raises(ValueError, match="removed"):
        egg.bounds  # noqa: B018


@pytest.mark.parametrize("seed", range(4))
def test_the_documented_recipe_finds_the_pixel_of_each_ray(seed):
    random, camera, size = np.random.default_rng(seed), Camera(), (640, 360)
    camera.position, camera.rotation = random.normal(size=3), random.uniform(-180, 180, 3)
    camera.fov = random.uniform(10, 120)
    pixels = random.uniform(0, size, (20, 2))
    points = np.array([np.add(*camera.ray(pixel, size)) for pixel in pixels])
    recipe = re.search(r"```python\n(K = .*?)```", (DATA / "docs/api.md").read_text("utf-8"), re.DOTALL)[1]
    found = {"np": np, "camera": camera, "width": size[0], "height": size[1], "points": points}
    exec(recipe, found)
    assert found["pixels"] == pytest.approx(pixels)
    assert found["depths"] == pytest.approx((points - camera.position) @ camera.forward)
    assert found["points"] == pytest.approx(points)


def test_intrinsics_of_a_right_angle_and_of_an_orthographic_view():
    camera = Camera()
    camera.fov = 90
    assert camera.intrinsics((200, 100)) == pytest.approx(np.array([(50, 0, 100), (0, 50, 50), (0, 0, 1)]))
    camera.projection, camera.ortho_height = "orthographic", 4
    assert camera.intrinsics((200, 100)) @ (4, -2, 1) == pytest.approx([200, 0, 1])
    with pytest.raises(ValueError, match="width, height"):
        camera.intrinsics((0, 100))
