"""Walls of two coincident faces that point opposite ways, as SketchUp saves them."""

import itertools
from typing import NamedTuple

import numpy as np
import pytest
from studio import look, scene_under

from engine import Matte, Mesh

RED, GREEN = (0.8, 0, 0), (0, 0.8, 0)
CORNERS = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
FRONT, BACK, BACK_CUT_ACROSS = [(0, 1, 2), (0, 2, 3)], [(2, 1, 0), (3, 2, 0)], [(3, 1, 0), (3, 2, 1)]
SQUARE, TILTED = np.eye(3), np.array([(2, 3, 6), (6, 2, -3), (-3, 6, -2)]) / 7  # right-handed axes, by rows


class Wall(NamedTuple):
    """Red toward its own +Z, and green toward -Z."""

    axes: np.ndarray = TILTED
    back: list = BACK_CUT_ACROSS
    size: float = 1
    centre: tuple = (0.3, 0.2, 0.1)
    mirrored: tuple = (False, False)  # the front and the back
    is_one_mesh: bool = False
    has_landmark: bool = False  # at the origin, so that the wall's coordinates stay large on the device

    def point(self, own):
        return self.size * np.asarray(own) @ self.axes + self.centre

    def add_square(self, scene, faces, material, depth=0, is_mirrored=False):
        scale = np.array((-1 if is_mirrored else 1, 1, 1))
        corners = self.size * (CORNERS + np.array((0, 0, depth))) @ self.axes * scale
        faces = np.array(faces)[:, :: scale[0]]
        return scene.add(Mesh(corners, faces), material, position=self.centre, scale=scale)

    def scene(self, order):
        scene = scene_under(1)
        sides = list(zip((FRONT, self.back), (RED, GREEN), self.mirrored, strict=True))[::order]
        if self.is_one_mesh:
            corners = self.point(CORNERS[np.ravel([faces for faces, *_ in sides])])
            scene.add(Mesh(corners, colors=np.repeat([color for _, color, _ in sides], 6, axis=0)), Matte(1))
        else:
            for faces, color, is_mirrored in sides:
                self.add_square(scene, faces, Matte(color), is_mirrored=is_mirrored)
        if self.has_landmark:
            scene.add(Mesh(np.eye(3)), Matte(0))
        return scene

    def sides(self, arrange):
        """A scene, the sign of a side and its colour, with either face listed first."""
        for order, (side, color) in itertools.product((1, -1), ((1, RED), (-1, GREEN))):
            yield arrange(self.scene(order)), side, color

    def views(self, arrange, projection):
        """A scene that shows only one side, head on, at a slant or from afar, and that side's colour."""
        for scene, side, color in self.sides(arrange):
            for eye in np.array([(0, 0, 3), (2.5, 1, 1), (30, 40, 200)]) * (1, 1, side):
                fov = np.degrees(1.1 * abs(eye[2]) / (eye @ eye))
                height = self.size * np.radians(fov) * np.linalg.norm(eye)
                look(
                    scene, self.point(eye), self.centre, fov, height if projection == "orthographic" else None
                )
                yield scene, color


WALLS = {
    "tilted": Wall(),
    "square": Wall(SQUARE, BACK, centre=(0, 0, 0)),
    "the same diagonal": Wall(back=BACK),
    "one mesh": Wall(is_one_mesh=True),
    "mirrored": Wall(mirrored=(True, True)),
    "one face mirrored": Wall(mirrored=(False, True)),
    "small": Wall(size=1e-3),
    "large": Wall(size=1e4),
    "surveyed": Wall(centre=(5e5, 300, -4e6), is_one_mesh=True),
    "far from the rest": Wall(centre=(900, 70, -1300), has_landmark=True),
}
every_wall = pytest.mark.parametrize("wall", WALLS.values(), ids=WALLS)
