"""Steers which kind of tree a scene's meshes are traced in."""

import pytest


def keep_instanced(scene):
    """Still meshes are merged into one tree; those that have ever moved keep their own."""
    for shift in (0, 1, -1):
        for node in scene.nodes:
            node.position.x += shift
        scene._table.update()
    return scene


either_way = pytest.mark.parametrize(
    "arrange", [lambda scene: scene, keep_instanced], ids=["merged", "instanced"]
)
