"""Nothing that is kept of a removed node touches another."""

import copy

import numpy as np
import pytest

from engine import Box, Scene
from engine.scene.graph.node_table import NODES_PER_BLOCK

KEEPS = [lambda view: view, lambda view: view[1:], np.asarray, lambda view: np.asarray(view.data)]


@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize("name", ["position", "rotation", "scale", "positions"])
def test_a_kept_view_changes_nothing_in_the_scene(name, keep):
    scene = Scene()
    group = scene.add()
    old = scene.add_many(Box(), positions=np.zeros((2, 3)), parent=group)
    kept = keep(getattr(old, name))
    group.remove()
    others = [scene.add_many(Box(), positions=np.zeros((2, 3))) for _ in range(3)]
    scene._table.update()
    tick = scene._table.tick
    kept[:] = 7
    old.position, old.color, old.visible = (8, 8, 8), "red", False
    assert all(np.array_equal(node.world_matrix, np.eye(4)) and not node.positions.any() for node in others)
    assert scene._table.tick == tick


def test_a_view_stays_live_while_the_table_grows():
    scene = Scene()
    node, many = scene.add(), scene.add_many(Box(), positions=[(5, 0, 0)])
    spot, places = node.position, many.positions
    for _ in range(2 * NODES_PER_BLOCK):
        scene.add()
    scene.add_many(Box(), positions=np.full((9000, 3), 50))
    spot.y, places[0, 1] = 3, 4
    assert node.world_position.y == 3 and many.bounds[0].tolist() == [4.5, 3.5, -0.5]


def test_rows_are_used_again_once_their_views_are_gone():
    scene = Scene()
    for _ in range(3 * NODES_PER_BLOCK):
        node = scene.add()
        spot = node.position
        node.remove()
    assert len(scene._table) == NODES_PER_BLOCK and spot.tolist() == [0, 0, 0]


def test_no_second_handle_can_free_a_row_twice():
    scene = Scene()
    gone, other = scene.add(), scene.add()
    gone.remove()
    with pytest.raises(ValueError, match="removed"):
        gone.parent = other
    with pytest.raises(TypeError, match="cannot be copied alone"):
        copy.copy(other)
    assert not other.children
