"""Points and tubes on the host: their arrays, and queries against their definition as swept balls."""

import copy
import pickle

import numpy as np
import pytest

from engine import Box, Points, Scene, Sphere, Tubes
from engine.accel.bvh.clusters import CLUSTER
from engine.scene.summary import summarize
from engine.scene.view import view_of

DOWN = (0, -1, 0)
ROW = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]


def swept(line, steps=400):
    """Rows of centre and radius, densely along a polyline of such rows."""
    return np.concatenate(np.linspace(line[:-1], line[1:], steps))


def clearance(points, balls):
    return (np.linalg.norm(points[:, None] - balls[:, :3], axis=2) - balls[:, 3]).min(axis=1)


def test_rays_meet_tubes_where_their_swept_balls_begin():
    random, scene = np.random.default_rng(0), Scene()
    lines = [np.c_[random.normal(size=(size, 3)), random.uniform(0, 0.5, size)] for size in (2, 5, 3, 4)]
    lines.append(np.array([(2, 0, 0, 0.6), (2.1, 0, 0, 0.2), (2.1, 0, 0, 0.2)]))  # within each other
    scene.add_tubes([line[:, :3] for line in lines], [line[:, 3] for line in lines])
    balls = [swept(line) for line in lines]
    origins = 9 * np.sign(random.normal(size=(300, 3))) + random.normal(size=(300, 3))
    ways = random.normal(size=(300, 3)) - origins
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    hits = scene.raycast(origins, ways)

    every = np.concatenate(balls)
    middles = np.einsum("rbk,rk->rb", every[:, :3] - origins[:, None], ways)
    inside = every[:, 3] ** 2 - ((every[:, :3] - origins[:, None]) ** 2).sum(axis=2) + middles**2
    entries = np.where(inside > 0, middles - np.sqrt(np.abs(inside)), np.inf)
    assert 60 < hits.found.sum() < 240
    assert hits.distances == pytest.approx(entries.min(axis=1), abs=2e-3)
    for hit, ball in zip(hits, every[entries.argmin(axis=1)], strict=True):
        if hit:
            assert abs(clearance(np.array([hit.point]), balls[hit.index])[0]) < 1e-3
            assert hit.normal @ (hit.point - ball[:3]) / ball[3] > 0.995


def test_a_cloud_of_many_clusters_is_the_same_as_spheres():
    random, scene, twin = np.random.default_rng(1), Scene(), Scene()
    places = random.normal(size=(3 * CLUSTER + 1, 3)) * (3, 1, 0.2)
    places[0] = 1e4  # a stray, as scans have
    radii = random.uniform(0.005, 0.02, len(places))
    scene.add_points(places, radii, rotation=(10, 20, 30), scale=(1, 2, -1))
    group = twin.add_many(Sphere(1), positions=places, scales=radii)
    group.rotation, group.scale = (10, 20, 30), (1, 2, -1)
    rays = random.normal(size=(2000, 3)) * 2, random.normal(size=(2000, 3))
    ours, theirs = scene.raycast(*rays), twin.raycast(*rays)
    assert ours.found.sum() > 300 and (ours.indices == theirs.indices).mean() > 0.999
    alike = ours.found & (ours.indices == theirs.indices)
    assert ours.distances[alike] == pytest.approx(theirs.distances[alike], abs=1e-3)


def test_writes_in_place_are_found_and_reading_changes_nothing():
    scene = Scene()
    cloud, table = scene.add_points(ROW, [0.1, 0.2, 0.3]), view_of(scene).table

    def height(x):
        hit = scene.raycast((x, 9, 0), DOWN)
        return hit and pytest.approx(9 - hit.distance, abs=1e-6)

    assert height(1) == 0.2
    cloud.positions[1, 1] = 2
    assert height(1) == 2.2
    held = cloud.positions[:, 1]
    for lift in (1, 2):
        held += 1
        assert height(0) == lift + 0.1
    cloud.positions = ROW
    cloud.radius *= 2
    assert height(2) == 0.6 and held.tolist() == [0, 0, 0]
    held[2] = np.nan
    assert height(2) is None and height(1) == 0.4
    tick, cloud.radius = table.tick, cloud.radius.copy()
    assert cloud.positions.shape == (3, 3) and height(1) == 0.4 and table.tick == tick


@pytest.mark.parametrize("shuffled", [20, 900])  # for the background to mend, and at once
def test_a_shuffled_cloud_gets_a_new_tree_and_keeps_its_indices(shuffled):
    random, scene = np.random.default_rng(2), Scene()
    grid = np.c_[np.arange(900) % 30, np.zeros(900), np.arange(900) // 30]
    cloud, tlas = scene.add_points(grid, 0.3), view_of(scene).tlas
    tlas.update()
    (tree,), first_steps = tlas.trees.rounds.values(), tlas.crowding.most_steps
    for _ in range(4):
        chosen, rows = random.permutation(900)[:shuffled], tree.node_rows
        cloud.positions[chosen] = cloud.positions[np.roll(chosen, 1)]
        tlas.update(repeatable=True)
        if shuffled == 900:
            assert tree.node_rows is not rows and tlas.crowding.most_steps < 2 * first_steps
        assert scene.raycast(cloud.positions - DOWN, DOWN).indices.tolist() == list(range(900))


def test_a_trail_may_grow_and_survey_coordinates_keep_their_digits():
    scene, far = Scene(), np.array([500_000, 0, 5_000_000])
    trail = scene.add_tubes(far + ROW[:2], 0.001)
    assert not scene.raycast(np.add(far, (1.5, 1, 0)), DOWN)
    trail.positions = far + ROW
    assert scene.raycast(np.add(far, (1.5, 1, 0.0006)), DOWN).distance == pytest.approx(1 - 0.0008, abs=1e-6)
    assert trail.bounds - far == pytest.approx(np.array([(-1, -1, -1), (2001, 1, 1)]) / 1000, abs=1e-6)
    assert summarize(scene)["segments"] == 2


def test_bytes_are_srgb_when_given_by_polyline_and_when_written():
    gray, parts = np.full(3, 188, np.uint8), (ROW, ROW[:2])
    tubes = Tubes(iter(parts), colors=[np.tile(gray, (len(part), 1)) for part in parts])
    assert tubes.colors == pytest.approx(0.5, abs=0.01)
    tubes.colors[:2] = gray // 188 * 255
    assert tubes.colors[:2].tolist() == [[1, 1, 1]] * 2


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda scene: pickle.loads(pickle.dumps(scene))])
def test_a_copy_has_arrays_of_its_own(copier):
    scene = Scene()
    held = scene.add_tubes([ROW, ROW[:2]], 0.1, values=[1, 2], name="tubes").positions
    twin = copier(scene)
    twin.find("tubes").positions[:, 1] = 1
    assert twin.raycast((1.5, 9, 0), DOWN).distance == pytest.approx(7.9)
    assert scene.raycast((1.5, 9, 0), DOWN).distance == pytest.approx(8.9) and not held[:, 1].any()


def test_solid_tubes_stop_moves_and_bodies_and_others_do_not():
    scene = Scene()
    rails = scene.add_tubes([[(-2, 0, z), (2, 0, z)] for z in (-0.3, 0.3)], 0.1)
    box = scene.add(Box(1), position=(0, 2, 0))
    assert not scene.move(box, (0, -0.5, 0)) and scene.overlap_sphere((0, 0, 0), 0.21)[0].node is rails
    assert not scene.overlap_sphere((0, 0, 0), 0.19)
    rails.solid = True
    assert scene.move(box, (0, -3, 0))[0].node is rails and box.position.y == pytest.approx(0.6, abs=0.01)
    box.position.y, box.mass = 1, 1
    for _ in range(90):
        scene.advance(1 / 60)
    assert box.position.y == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Points([]), "positions: the array is empty"),
        (lambda: Tubes(np.zeros((0, 4, 3))), "empty"),
        (lambda: Points([(0, 0, 0), (0, np.nan, 0)]), r"finite coordinates, got nan at \[1, 1\]"),
        (lambda: Points([1, 2, 3]), r"shape \(n, 3\)"),
        (lambda: Points([("a", "b", "c")]), "expected numbers"),
        (lambda: Points(ROW, np.nan), "radius"),
        (lambda: Points(ROW, [1, -1, 1]), r"radii of at least 0, got -1 at \[1\]"),
        (lambda: Points(ROW, values=[1, 2]), "values: expected one for each of the 3 points"),
        (lambda: Points(ROW, colors=np.full((3, 3), 255.0)), "uint8"),
        (lambda: Points(ROW, colors=np.full((3, 3), np.nan)), "finite colours"),
        (lambda: Points(ROW, colors="red", values=[1, 2, 3]), "not both"),
        (lambda: Tubes([[(0, 0, 0)]]), "at least two points"),
        (lambda: Tubes([ROW, [(0, 0), (1, 1)]]), "differ only in length"),
        (lambda: Tubes([ROW, ROW], [1, 2, 3]), "2 polylines or 6 vertices"),
        (lambda: Tubes([ROW, ROW[:2]], values=[[1, 2], [3, 4, 5]]), "not those of the polylines"),
        (lambda: setattr(Points(ROW, [1, 1, 1]), "positions", ROW[:2]), "radius would not fit"),
        (lambda: Scene().add_points(ROW, radii=1), "add_points.*'radii'.*radius"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
