"""White things under an even sky vanish in the moving picture too."""

import numpy as np
import pytest
from rooms import frames, seen
from studio import look, scene_under

from engine import Fog, Glass, Material, Matte, Metal, Plane, Sphere

WHITE = {
    "matte": Matte(),
    "mirror": Metal(roughness=0),
    "metal": Metal(roughness=0.4),
    "gloss": Material(roughness=0.2),
    "glass": Glass(),
    "rough glass": Glass(roughness=0.4),
    "pane": Glass(thin=True),
    "layered": Matte(clearcoat=1, sheen_color=0.5),
}
SKY = np.array([0.5, 1, 2])


@pytest.mark.parametrize("fog", [pytest.param(0, marks=pytest.mark.quick), 0.3], ids=["clear air", "fog"])
def test_white_balls_on_a_white_floor_vanish(live, tier, fog):
    scene = look(scene_under(tuple(SKY)), (0, 7, 3), fov=32)
    scene.fog = Fog(fog, top=2) if fog else None
    scene.add(Plane(40), Matte(), name="floor")
    for number, (name, material) in enumerate(WHITE.items()):
        scene.add(
            Sphere(0.65),
            material,
            name=name,
            position=(number % 4 * 1.45 - 2.2, 0.7, number // 4 * 1.8 - 0.7),
        )
    live.settings.bounces = 48
    picture, nodes = np.mean(frames(live, scene, 24)[8:], axis=0) / SKY, seen(scene).nodes
    means = {node.name: float(picture[nodes == node].mean()) for node in scene.nodes}
    assert means == pytest.approx(dict.fromkeys(means, 1), abs=0.03)
