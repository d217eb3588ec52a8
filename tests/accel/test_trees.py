"""Whatever the triangles, every part of each lies inside all the boxes above some copy of it."""

import numba
import numpy as np
import pytest

from engine import Scene, Sphere
from engine.accel.bvh import layout
from engine.accel.bvh.meshes import build_mesh_tree, gather_triangles
from engine.accel.bvh.reinsertion import MAX_DEPTH
from engine.core import kernels


@numba.njit
def faces_at(nodes, floats, faces, point):
    found, pending = [np.int64(-1)], [np.int64(0)]
    while pending:
        node = pending.pop()
        for slot in range(layout.SLOTS):
            inside = True
            for axis in range(3):
                low, high = layout.slot_extent(nodes, floats, node, slot, axis)
                inside &= low <= point[axis] <= high
            if inside:
                child, (start, stop) = (
                    layout.child_in(nodes, node, slot),
                    layout.triangles_in(nodes, node, slot),
                )
                if child >= 0:
                    pending.append(child)
                for triangle in range(start, stop):
                    found.append(np.int64(faces[triangle]))
    return found


def tree_of(corners, deforms=False):
    vertices = np.asarray(corners, np.float32).reshape(-1, 3)
    return build_mesh_tree(
        gather_triangles(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)), deforms
    )


def soup(random, count):
    """Sizes over four decades, so that the large ones get split."""
    sizes = 10 ** random.uniform(-3, 1, (count, 1, 1))
    return random.uniform(-5, 5, (count, 1, 3)) + sizes * random.normal(size=(count, 3, 3))


@pytest.mark.parametrize("deforms", [False, True])
@pytest.mark.parametrize(("count", "scale"), [(1, 1), (2, 1), (9, 1e-6), (700, 1), (700, 1e7), (30_000, 1)])
def test_every_point_of_every_triangle_is_found(count, scale, deforms):
    random = np.random.default_rng(count)
    corners = (soup(random, count) * scale).astype(np.float32)
    tree = tree_of(corners, deforms)
    faces = tree.triangles.view(np.uint32)[:, layout.TRIANGLE_FACE].copy()
    assert set(faces) == set(range(count))
    assert not deforms or len(faces) == count
    for face in random.integers(count, size=300):
        for weights in (random.dirichlet([0.3] * 3), np.eye(3)[face % 3]):
            assert face in faces_at(
                tree.nodes, tree.nodes.view(np.float32), faces, weights @ corners[face].astype(float)
            )


# Equal boxes fill an 8-wide tree, 6 levels at best. Nested ones make a chain, up to the builder's cap.
@pytest.mark.parametrize(
    ("layout_name", "deepest"), [("one spot", 12), ("one point", 12), ("ever closer", MAX_DEPTH)]
)
def test_piled_triangles_give_a_bounded_tree(layout_name, deepest):
    triangle = np.eye(3)[None]
    corners = {
        "one spot": triangle.repeat(100_000, axis=0),
        "one point": np.ones((100_000, 3, 3)),
        "ever closer": triangle * 0.9 ** np.arange(600)[:, None, None],
    }[layout_name]
    tree = tree_of(corners)
    assert tree.depth <= deepest
    assert len(set(tree.triangles.view(np.uint32)[:, layout.TRIANGLE_FACE])) == len(corners)


def test_triangles_that_are_not_finite_are_left_out():
    corners = soup(np.random.default_rng(0), 20)
    corners[3, 1, 2], corners[7, 0, 0] = np.nan, np.inf
    tree = tree_of(corners)
    assert set(tree.triangles.view(np.uint32)[:, layout.TRIANGLE_FACE]) == set(range(20)) - {3, 7}
    assert np.isfinite(tree.bounds).all()


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_a_tree_refitted_in_parts_holds_every_instance_that_moved(monkeypatch, threads):
    monkeypatch.setattr(kernels, "THREADS", threads)
    random, scene, count = np.random.default_rng(threads), Scene(), 30_000
    grid = np.c_[np.arange(count) % 200, np.zeros(count), np.arange(count) // 200]
    balls = scene.add_many(Sphere(0.25), positions=random.permutation(grid))
    for moving in (count, 40, 1):
        scene.raycast((0, 0, 0), (0, 1, 0))
        moved = random.choice(count, moving, replace=False)
        balls.positions[moved, 1] += random.uniform(2, 4, moving)
        # Only a ball's new box lies across so short a ray.
        for index in moved[-300:]:
            hit = scene.raycast(balls.positions[index] + (0, 0.5, 0), (0, -1, 0), max_distance=0.5)
            assert hit.index == index and hit.distance == pytest.approx(0.25, abs=1e-3)
