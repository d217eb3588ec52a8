"""Queries stay right while only a few rows change, and do not visit the rest."""

import copy
import gc
import pkgutil

import numpy as np
import pytest

from benchmarks import motion, queries
from engine import Box, Matte, Scene, Sphere
from engine.scene.graph import placement
from engine.scene.view import view_of

DOWN = (0, -1, 0)


def field(count=900):
    scene = Scene()
    spots = np.c_[np.arange(count) % 30, np.zeros(count), np.arange(count) // 30]
    return scene, scene.add_many(Sphere(0.4), Matte(), positions=spots)


@pytest.mark.parametrize("seed", range(3))
def test_after_any_small_edits_rays_hit_what_they_hit_in_trees_built_afresh(seed):
    random, (scene, grass) = np.random.default_rng(seed), field()
    nodes = [scene.add(Box(3), position=random.uniform(0, 30, 3)) for _ in range(30)]
    tlas, origins = view_of(scene).tlas, random.uniform((0, 40, 0), (30, 40, 30), (300, 3))
    tlas.rebuild()  # which merges the boxes
    for turn in range(60):
        node, place = nodes[random.integers(len(nodes))], random.uniform(0, 30, 3)
        match random.integers(7):
            case 0 | 1:
                grass.positions[random.integers(len(grass))] = place
            case 2:
                node.position = place
            case 3:
                nodes.append(scene.add(Sphere(2), position=place))
            case 4:
                node.remove(), nodes.remove(node)
            case 5:
                node.visible = not node.visible
            case 6:
                node.shape = Box(random.uniform(1, 4))
        hits = scene.raycast(origins, DOWN)
        if turn % 6 == 5:
            twin = copy.deepcopy(scene)
            np.testing.assert_allclose(hits.distances, twin.raycast(origins, DOWN).distances, atol=1e-4)
            assert np.array_equal(tlas.shown_rows, view_of(twin).tlas.shown_rows)


def test_still_instances_are_neither_compared_nor_placed_nor_sent_again(monkeypatch):
    (scene, grass), visited = field(20_000), []
    ball = scene.add(Sphere(0.4), position=(0, 5, 0))
    grass.positions[:, 1] -= 1
    scene.raycast((0, 9, 0), DOWN)
    for name in ("compare", "place", "place_instances"):
        kernel = getattr(placement, name)
        monkeypatch.setattr(
            placement, name, lambda a, b, *c, k=kernel: (visited.append(b - a), k(a, b, *c))[1]
        )
    nodes = view_of(scene).tlas.nodes
    version = nodes.version
    scene.move(ball, (1, 0, 0))
    assert scene.raycast((1, 9, 0), DOWN).node is ball
    assert 0 < sum(visited) < 5000 and np.diff(nodes.changed_since(version)).sum() < 1000


@pytest.mark.parametrize(
    "hold", [lambda a: a, lambda a: a[3:], lambda a: np.asarray(memoryview(a)), lambda a: a.T.T]
)
@pytest.mark.parametrize("is_copy", [False, True])
def test_a_write_through_anything_that_was_kept_is_seen(hold, is_copy):
    scene, grass = field(60)
    kept = hold(grass.positions)
    if is_copy:
        scene, grass, whole = copy.deepcopy((scene, grass, grass.positions))
        kept = hold(whole)
        del whole
    for height in (1, 2, 3):
        for _ in range(3):
            scene.raycast((0, 9, 0), DOWN)
        kept[-1, 1] = height
        if height == 3:
            del kept
            gc.collect()
        assert scene.raycast((29, 9, 1), DOWN).point.y == pytest.approx(height + 0.4)
    assert not scene._table._watched


def test_the_benchmark_s_queries_find_the_box():
    cases = queries.queries(1000, solid=True)
    for case in cases.values():
        case()
    assert cases["raycast after a node moved"]().point.y == pytest.approx(5.1)


def test_the_stages_that_the_motion_benchmark_times_exist():
    assert all(callable(pkgutil.resolve_name("engine." + stage)) for stage in motion.STAGES)
