import numpy as np
import pytest
from brute_force import cast_on, random_scene, surfaces

from engine import Box, HeightField, Matte, Plane, PointLight, Scene, Sphere

DOWN = (0, -1, 0)


def assert_matches_brute_force(scene, random, centre=(0, 0, 0)):
    origins, directions = random.uniform(-6, 6, (300, 3)) + centre, random.normal(size=(300, 3))
    directions[:60] = np.tile(np.r_[np.eye(3), -np.eye(3)], (10, 1))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    shown = list(surfaces(scene))
    distances, normals = zip(*(cast_on(*placed[2:], origins, directions) for placed in shown), strict=True)
    nearest = np.argmin(distances, axis=0)

    hits = scene.raycast(origins, 3 * directions)
    assert hits.found.sum() > 30
    np.testing.assert_allclose(hits.distances, np.min(distances, axis=0), atol=2e-4)
    for ray in np.flatnonzero(hits.found):
        hit = hits[ray]
        assert (hit.node, hit.index) == shown[nearest[ray]][:2]
        assert abs(hit.normal @ normals[nearest[ray]][ray]) == pytest.approx(1, abs=1e-5)
        assert hit.normal @ directions[ray] <= 0
        np.testing.assert_allclose(hit.point, origins[ray] + hit.distance * directions[ray])


@pytest.mark.parametrize("seed", range(4))
def test_rays_match_brute_force_as_the_scene_changes(seed):
    random = np.random.default_rng(seed)
    centre = (3e6, 0, -1e6) if seed == 3 else (0, 0, 0)
    scene = random_scene(random, instances=300 if seed == 2 else 30, centre=centre)
    assert_matches_brute_force(scene, random, centre)
    scene._index.rebuild()  # merges the still meshes
    assert_matches_brute_force(scene, random, centre)

    shaped = [node for node in scene.nodes if node.shape]
    shaped[1].position.x += 1
    shaped[2].visible = False
    shaped[3].remove()
    shaped[6].shape.vertices = shaped[6].shape.vertices * 1.5
    shaped[-1].positions += random.normal(size=(len(shaped[-1]), 3))
    assert_matches_brute_force(scene, random, centre)


def test_one_ray_gives_a_hit_or_none():
    scene = Scene()
    assert scene.raycast((0, 5, 0), DOWN) is None
    ball = scene.add(Sphere(2), Matte(), position=(0, 1, 0))
    hit = scene.raycast((0, 5, 0), (0, -7, 0))
    assert (hit.node, hit.index, hit.distance) == (ball, None, pytest.approx(2))
    np.testing.assert_allclose([hit.point, hit.normal], [(0, 3, 0), (0, 1, 0)], atol=1e-6)
    assert scene.raycast((0, 1, 0), DOWN).normal.y == pytest.approx(1)  # from inside
    assert scene.raycast((0, 5, 0), (0, 1, 0)) is None
    assert scene.raycast((0, 5, 0), DOWN, max_distance=1.9) is None


def test_choosing_what_a_ray_can_hit():
    scene = Scene()
    floor, group = scene.add(Plane(9)), scene.add()
    crate = scene.add(Box(), position=(0, 2, 0), parent=group)
    ghost = scene.add(Box(), position=(0, 4, 0), solid=False)
    scene.add(Box(), position=(0, 6, 0), visible=False)
    scene.add(PointLight(radius=1), position=(0, 8, 0))

    def first(**options):
        return scene.raycast((0, 10, 0), DOWN, **options).node

    assert first() is ghost
    assert first(solid_only=True) is crate
    assert first(ignore=[ghost, group]) is floor
    assert first(only=group) is crate


def test_arrays_keep_their_shape_and_mark_misses():
    scene = Scene()
    boxes = scene.add_many(Box(), positions=[(0, 0, 0), (2, 0, 0)])
    origins = np.array([[(2, 3, 0), (9, 3, 0)], [(0, 3, 0), (np.nan, 3, 0)]])
    hits = scene.raycast(origins, DOWN)
    assert hits.indices.tolist() == [[1, -1], [0, -1]]
    assert hits.nodes.tolist() == [[boxes, None], [boxes, None]]
    assert np.isnan(hits.points[0, 1]).all() and hits.distances[0, 1] == np.inf
    assert [hit and hit.index for hit in hits] == [1, None, 0, None]
    assert scene.raycast(origins[:, 0], DOWN, max_distance=[1, 3]).found.tolist() == [False, True]
    assert len(scene.raycast(np.zeros((0, 3)), DOWN)) == 0
    assert scene.raycast((0, 3, 0), (0, 0, 0)) is None


def test_no_ray_slips_through_edges_or_vertices():
    heights = np.random.default_rng(0).random((9, 9))
    scene = Scene()
    ground = scene.add(HeightField(heights, 8))
    z, x = np.mgrid[-4:4.1:0.5, -4:4.1:0.5]
    hits = scene.raycast(np.dstack([x, 0 * x + 5, z]), DOWN)
    assert hits.found.all()
    np.testing.assert_allclose(hits.points[::2, ::2, 1], heights, atol=1e-6)
    inner = ground.shape.geometry.vertices.reshape(9, 9, 3)[1:-1, 1:-1]
    assert scene.raycast((0.3, 40, 0.7), inner - np.array([0.3, 40, 0.7])).found.all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"origin": (0, 0)}, "three numbers"),
        ({"origin": np.zeros((2, 3)), "direction": np.ones((5, 3))}, r"\(2, 3\) and \(5, 3\)"),
        ({"max_distance": -1}, "max_distance"),
        ({"ignore": "floor"}, "expected a node"),
        ({"ignor": None}, "did you mean 'ignore'"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Scene().raycast(**{"origin": (0, 0, 0), "direction": DOWN, **arguments})


def test_a_thousand_tiny_meshes_are_merged_at_once_and_can_still_move():
    scene, places = Scene(), np.arange(1000)
    heights = 1 + places / 1000
    boxes = [scene.add(Box((0.5, heights[x], 0.5)), position=(x, 0, 0)) for x in places]

    def tops():
        return scene.raycast(np.c_[places, np.full(1000, 9), np.full(1000, 0.1)], (0, -1, 0)).points[:, 1]

    assert tops() == pytest.approx(heights / 2, abs=1e-4)
    assert len(scene._index.merged.rows) == 1000
    boxes[7].position.y = 3
    assert tops() == pytest.approx(heights / 2 + 3 * (places == 7), abs=1e-4)
