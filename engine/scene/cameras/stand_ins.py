"""Triangles that stand for points and tubes, when a scene is looked over."""

import numpy as np

from engine.content.geometry import Geometry
from engine.content.rounds import Rounds
from engine.content.shapes import TriangleShape

MOST_BALLS = 20_000
# No face of it is level, so a cloud of them is never taken for a floor.
CORNERS = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])
FACES = np.array([(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)])


def triangles_for(content: object) -> Geometry | None:
    if not isinstance(content, Rounds):
        return content.geometry if isinstance(content, TriangleShape) else None
    balls, random = content.balls, np.random.default_rng(0)
    picks = random.choice(count := len(balls.positions), min(count, MOST_BALLS), replace=False)
    vertices = balls.positions[picks, None] + balls.radii.take(picks, mode="clip")[:, None, None] * CORNERS
    return Geometry(
        vertices.reshape(-1, 3), (4 * np.arange(len(picks))[:, None, None] + FACES).reshape(-1, 3)
    )
