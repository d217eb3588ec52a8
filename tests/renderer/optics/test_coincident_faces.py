"""Of two coincident faces that point opposite ways, every ray meets the one that faces it."""

import numpy as np
import pytest
from instancing import either_way
from studio import assert_mean, both_projections, look, look_down, polygon_irradiance, scene_under
from two_sided_walls import CORNERS, FRONT, GREEN, RED, Wall, every_wall

from engine import Matte, Plane
from engine.cli import main

SIZE = (16, 16)


@both_projections
@either_way
@every_wall
@pytest.mark.parametrize("raster", [False, True], ids=["traced", "raster"])
def test_the_camera_sees_the_side_that_faces_it(renderer, raster, wall, arrange, projection):
    for scene, color in wall.views(arrange, projection):
        picture = renderer.render(scene, SIZE, 2, view="albedo", raster=raster)
        assert np.abs(picture - color).max() < 0.01


@either_way
@every_wall
def test_a_ray_cast_meets_the_side_that_faces_it(wall, arrange):
    random = np.random.default_rng(0)
    for scene, side, _ in wall.sides(arrange):
        eyes = wall.point(random.uniform((-3, -3, 0.3), (3, 3, 3), (500, 3)) * (1, 1, side))
        hits = scene.raycast(eyes, wall.point(random.uniform(-0.95, 0.95, (500, 3)) * (1, 1, 0)) - eyes)
        assert hits.found.all()
        assert hits.normals @ wall.axes[2] == pytest.approx(side, abs=1e-3)
        if not wall.is_one_mesh:
            assert {tuple(node.material.color) for node in hits.nodes} == {RED if side > 0 else GREEN}


@either_way
@every_wall
def test_neither_side_shades_the_other(renderer, wall, arrange):
    for scene, side, color in wall.sides(arrange):
        look(scene, wall.point((0, 0, 3 * side)), wall.centre, fov=20)
        assert np.abs(renderer.render(scene, SIZE, 2, bounces=3) - color).max() < 0.01


@either_way
@every_wall
def test_bounced_light_has_the_colour_of_the_side_that_it_left(renderer, wall, arrange):
    """A white card faces the wall. In the channel of the far side's colour it gets only sky, as in blue."""
    for scene, side, color in wall.sides(lambda scene: scene):
        wall.add_square(scene, FRONT, Matte(1), depth=side)
        look(arrange(scene), wall.point((0, 0, side / 2)), wall.point((0, 0, side)))
        picture = renderer.render(scene, SIZE, 8, bounces=2)
        near, far = np.argmax(color), 1 - np.argmax(color)
        assert picture[..., far] == pytest.approx(picture[..., 2], abs=1e-5)
        assert picture[..., near].mean() > picture[..., 2].mean() + 0.1


@either_way
@pytest.mark.parametrize("order", [1, -1])
def test_a_face_that_glows_is_not_hidden_by_its_back(renderer, order, arrange):
    wall, scene = Wall(centre=(0, 1.5, 0)), scene_under()
    for faces, emission in [(FRONT, RED), (wall.back, GREEN)][::order]:
        wall.add_square(scene, faces, Matte(0, emission=emission))
    scene.add(Plane(0.01), Matte(1))
    picture = renderer.render(look_down(arrange(scene), 1e-4, above=1e-3), (8, 8), 256, bounces=1)
    assert_mean(np.pi * picture, np.multiply(GREEN, polygon_irradiance(wall.point(CORNERS))))


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("two_sided_wall.obj", "--eye 0,0,3 --look-at 0,0,0 --fov 30 --view albedo", RED),
        ("two_sided_bounce.gltf", "", (0.421, 0.288, 0.288)),  # as in Mitsuba
    ],
)
def test_walls_from_files(shared, tmp_path, name, options, expected):
    command = ["render", str(shared / "faults/files" / name), "-o", str(picture := tmp_path / "a.npy")]
    assert main([*command, "--size", "16x16", "--sky", "1", *options.split()]) == 0
    assert np.load(picture).mean(axis=(0, 1)) == pytest.approx(expected, abs=0.01)
