"""Compiles the query kernels, or loads them from the cache, so that no frame has to."""

import numpy as np

from engine.accel.instance_bvh import FEW
from engine.content.shapes import Box
from engine.scene.physics.collision import Collider
from engine.scene.scene import Scene


def warm_up() -> None:
    scene = Scene()
    box, other = scene.add(Box()), scene.add(Box(), position=(2, 0, 0))
    scene.add_many(Box(), positions=np.full((2 * FEW, 3), 9))  # so that one that moves is few among them
    scene.raycast((0, 2, 0), (0, -1, 0))
    scene.move(box, other.position)
    Collider(scene).touched_by(np.eye(3)[None])
