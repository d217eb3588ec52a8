"""Light split by bounce, and one pixel's paths."""

import numpy as np
import pytest
from raster_scenes import looking, menagerie

from engine import Box, Material, Matte, Metal, Plane, PointLight, Sphere
from engine.renderer.light_paths import show_paths, trace_paths
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings


@pytest.fixture(scope="module")
def live():
    with LiveRenderer(
        (21, 21), Settings(target_fps=None, denoise=False, bounces=3, roulette=False)
    ) as renderer:
        yield renderer


def furnace():
    """Inside a sphere that gives off 1 and reflects half, each bounce brings half of the one before."""
    scene = looking((0.2, 0, 0.3), (0, 0, -1))
    scene.add(Sphere(2), Material(0.5, emission=1, specular=0, double_sided=True))
    return scene


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"only_bounce": 0}, 1),
        ({"only_bounce": 1}, 0.5),
        ({"only_bounce": 5}, 0.5**5),
        ({"light": "direct"}, 1.5),
        ({"light": "indirect"}, 0.25 + 0.125),
    ],
)
def test_light_by_bounce(renderer, options, expected):
    assert renderer.render(
        furnace(), (16, 16), 32, bounces=3, roulette=False, **options
    ).mean() == pytest.approx(expected, rel=0.02)


def test_paths_are_the_samples_of_the_picture(live, renderer):
    scene = menagerie()
    picture = renderer.render(scene, live.size, 32, bounces=2, seed=5, roulette=False)
    live.settings.bounces = 2
    for x, y in ((10, 12), (3, 18), (0, 0)):
        paths = trace_paths(live, scene, (x, y), count=32, seed=5)
        assert np.allclose(np.mean([path.light for path in paths], axis=0), picture[y, x], rtol=0.01)
    live.settings.bounces = 3


def test_paths_in_a_furnace_stay_on_its_wall(live):
    scene = furnace()
    for path in trace_paths(live, scene, (4, 7)):
        assert np.allclose(path.points[0], scene.camera.position, atol=1e-6)
        assert np.allclose(np.linalg.norm(path.points[1:], axis=1), 2, atol=1e-4)
        assert np.allclose(path.throughputs[:, 0], [1, 0.5, 0.25, 0.125], rtol=1e-3)
        assert not path.escapes and path.shadow_open.all()
        assert np.allclose(np.linalg.norm(path.shadow_rays, axis=2), 2, atol=0.01)


def test_a_mirror_far_from_the_origin_reflects_and_the_path_escapes(live):
    at = np.array([3e6, 0, 0])
    scene = looking(np.add(at, (-2, 2, 0)), at, sky=1)
    scene.camera.fov = 0.01
    scene.add(Plane(3), Metal("white", roughness=0), position=at)
    (path,) = trace_paths(live, scene, (10, 10), count=1)
    assert path.escapes
    assert np.allclose(path.points - at, [(-2, 2, 0), (0, 0, 0), (2, 2, 0)], atol=1e-3)


def test_shadow_rays_say_whether_light_came_and_can_be_shown(live):
    scene = looking((0, 1, 0), height=4.2)
    scene.add(Plane(10), Matte())
    scene.add(Box((2, 0.1, 9)), Matte(), position=(1, 2, 0))
    scene.add(PointLight(), position=(0, 4, 0))
    live.draw(scene)
    for x, is_lit in ((3, True), (17, False)):
        paths = trace_paths(live, scene, (x, 10), count=4)
        assert [path.shadow_open[0] for path in paths] == [is_lit] * 4
        assert np.allclose([path.shadow_rays[0, 1] for path in paths], (0, 4, 0), atol=1e-4)
    assert len(show_paths(scene, paths).segments) == sum(
        len(p.points) - 1 + len(p.shadow_rays) for p in paths
    )
    live.draw(scene)
    assert live.finish().samples == 2
    with pytest.raises(ValueError, match="outside the picture"):
        trace_paths(live, scene, (21, 0))
