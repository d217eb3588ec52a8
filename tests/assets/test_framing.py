import math

import numpy as np
import pytest
from gltf_files import Gltf, one_triangle, soup
from numpy.testing import assert_allclose

from engine import Box, Emissive, Plane, PointLight, Scene, Sky, Sphere, Torus
from engine.scene.cameras.framing import open_model, stand_mid_room
from engine.scene.cameras.ground import ground_of
from engine.scene.summary import summarize


def opened(gltf, folder):
    scene = Scene()
    open_model(scene, gltf.save(folder / "model.glb"))
    return scene


def opened_soups(folder, *soups):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(np.concatenate(soups)))
    return opened(gltf, folder)


def filling(camera, points):
    """How far the points reach toward the edge of a 4:3 picture: 1 touches it."""
    x, y, z = ((points - camera.position) @ camera.axes).T
    assert (z < 0).all()
    return (np.maximum(np.abs(x) * 3 / 4, np.abs(y)) / -z).max() / math.tan(math.radians(camera.fov / 2))


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
@pytest.mark.parametrize("shape", [Box(), Torus(), Plane()], ids=["box", "torus", "plane"])
def test_a_model_of_any_size_fills_the_view(tmp_path, shape, scale):
    points = soup(shape, scale, at=20 * scale)
    scene = opened_soups(tmp_path, points)
    assert 0.7 < filling(scene.camera, points) < 1
    assert 0.1 < scene.camera.speed / scale < 2
    assert scene.exposure is None and isinstance(scene.sky, Sky)


@pytest.mark.parametrize("shape", [Box(), Torus()], ids=["box", "torus"])
@pytest.mark.parametrize(
    "spoiler",
    [
        soup(Plane(1000), at=(0, -0.5, 0)),
        soup(Box((1000, 1, 1000)), at=(0, -1, 0)),
        np.float32([(0, 0, 0), (0, 0.1, 0), (5000, 3000, 0)]),
        np.float32([(0, 0, 0), (0, np.nan, 0), (np.inf, 0, 0)]),
        soup(Box(0.01), at=900)[:3],
    ],
    ids=["ground", "slab", "stray vertex", "not finite", "speck"],
)
def test_spoilers_are_left_out_of_the_view(tmp_path, shape, spoiler):
    assert 0.7 < filling(opened_soups(tmp_path, soup(shape), spoiler).camera, soup(shape)) < 1


def test_plain_walls_around_fine_detail_are_not_spoilers(tmp_path):
    house = soup(Box(8))
    assert 0.7 < filling(opened_soups(tmp_path, house, soup(Torus(), 0.2, (0, 0, 4.2))).camera, house) < 1


def test_a_closed_room_is_seen_from_inside_along_its_length(tmp_path):
    room = soup(Box((5, 3, 12)), at=(0, 1.5, 0), inside_out=True)
    camera = opened_soups(tmp_path, room, soup(Torus(), at=(1, 0.5, 0))).camera
    assert (np.abs(camera.position) < (2.5, 3, 6)).all()
    assert camera.position.y == pytest.approx(1.7, abs=0.1) and camera.eye_height == 1.7
    assert camera.forward.z * camera.position.z < -3


def test_a_box_with_an_open_side_is_seen_through_the_opening(tmp_path):
    walls = soup(Box(2), inside_out=True).reshape(-1, 3, 3)
    walls = walls[(walls[..., 0] < 1).any(axis=1)].reshape(-1, 3)
    camera = opened_soups(tmp_path, walls, soup(Box((0.8, 1.6, 0.8)), at=(0, -0.2, 0))).camera
    assert camera.position.x > 1
    assert_allclose(camera.forward, (-1, 0, 0), atol=1e-6)


def test_the_files_camera_is_used_without_its_scale(tmp_path):
    gltf = one_triangle()
    gltf.add("cameras", type="perspective", perspective={"yfov": math.pi / 6, "znear": 0.5, "zfar": 40})
    gltf.add("nodes", camera=0, translation=[4, 0, 0], rotation=[0, 1, 0, 1], scale=[0.01, 0.01, 0.01])
    camera = opened(gltf, tmp_path).camera
    assert (camera.fov, camera.near, camera.far) == pytest.approx((30, 0.5, 40))
    assert_allclose([camera.position, camera.forward], [(4, 0, 0), (-1, 0, 0)], atol=1e-9)
    gltf["cameras"] = [
        {"type": "orthographic", "orthographic": {"xmag": 3, "ymag": 2, "znear": 0, "zfar": 9}}
    ]
    camera = opened(gltf, tmp_path).camera
    assert (camera.projection, camera.view_height) == ("orthographic", 4)


def test_the_sky_stays_in_proportion_to_the_files_lights(tmp_path):
    for lux in (0.01, 100_000):
        gltf = one_triangle()
        gltf["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": lux}]}}
        gltf.add("nodes", extensions={"KHR_lights_punctual": {"light": 0}})
        scene = opened(gltf, tmp_path)
        assert 0.02 < scene.sky.strength * math.pi / lux < 0.3
        assert summarize(scene)["light_kinds"] == {"directional": 1}


def test_an_empty_file_opens(tmp_path):
    summary = summarize(opened(Gltf(), tmp_path))
    assert (summary["triangles"], summary["area"], summary["bounds"]) == (0, 0, None)


def test_summary_counts_instances_and_exact_spheres_in_world_space():
    scene = Scene()
    scene.add_many(
        Box(), positions=[(0, 0, 0), (5, 0, 0)], scales=[(1, 2, 3), (-2, 2, 2)], rotations=(0, 90, 0)
    )
    scene.add(Sphere(1), Emissive(), scale=(1, 2, 1), position=(0, 9, 0))
    scene.add(PointLight())
    scene.add(Box(99), visible=False)
    summary = summarize(scene)
    eccentricity = math.sqrt(3) / 2
    spheroid = 2 * math.pi * (1 + 2 * math.asin(eccentricity) / eccentricity)
    assert summary["area"] == pytest.approx(22 + 24 + spheroid)
    assert_allclose(summary["bounds"], [(-1.5, -1, -1), (6, 11, 1)], atol=1e-9)
    assert (summary["triangles"], summary["materials"], summary["lights"]) == (24, 2, 2)


@pytest.mark.parametrize(
    ("soups", "has_ground"),
    [
        ([soup(Torus(), 1e-3, at=5)], True),
        ([soup(Plane())], False),
        ([soup(Box()), soup(Plane(1000), at=(0, -0.5, 0))], False),
    ],
    ids=["object", "sheet", "own floor"],
)
def test_only_a_lone_object_gets_a_ground(tmp_path, soups, has_ground):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(np.concatenate(soups)))
    open_model(scene := Scene(), gltf.save(tmp_path / "model.glb"), ground=None)
    assert bool(ground_of(scene)) == has_ground


def test_a_room_has_no_ground_and_its_panorama_is_taken_away_from_its_walls(shared):
    model = open_model(scene := Scene(), shared / "assets/meshes/fireplace_room.glb", ground=None)
    stand_mid_room(scene)
    around = scene.raycast(scene.camera.position, [(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
    assert not ground_of(scene) and around.distances.min() > 0.2 * np.ptp(model.bounds, axis=0)[::2].min()
