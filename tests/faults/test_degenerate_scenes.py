"""What has no place or size is not there, and a pile looks like one of its members."""

import numpy as np
import pytest

from engine import Box, DirectionalLight, Material, Matte, Mesh, PointLight, RaywalkError, Scene, Sphere
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings

TRIANGLE = np.array([[-1, -1, 0], [1, -1, 0.5], [-1, 1, -0.5]])
PILE = 100_000
NAN, INF = np.nan, np.inf
NOTHINGS = {
    "NaN position": lambda scene: scene.add(Box(), position=(NAN, 0, 0)),
    "infinite position": lambda scene: scene.add(Sphere(), position=(INF, 0, 0)),
    "infinite rotation": lambda scene: scene.add_many(Box(), positions=np.zeros((3, 3)), rotations=INF),
    "zero scale": lambda scene: scene.add(Sphere(), parent=scene.add(scale=0)),
    "no triangles": lambda scene: scene.add(Mesh(np.zeros((0, 3)))),
    "NaN lamp": lambda scene: scene.add(Mesh(TRIANGLE * NAN), Material(emission=5)),
    "lamp of no size": lambda scene: scene.add(Box(), Material(emission=5), scale=0),
    "NaN light": lambda scene: scene.add(PointLight(), position=(NAN, 0, 0)),
    "NaN sun": lambda scene: scene.add(DirectionalLight(), rotation=(NAN, 0, 0)),
    "nothing": lambda scene: None,
}


def stage(wall=True):
    """It is 0.5 bright either way."""
    scene = Scene()
    scene.sky, scene.tone_map, scene.camera.position = 1 if wall else 0.5, False, (0, 0, 3)
    if wall:
        scene.add(Box(size=(20, 20, 0.1)), Matte((0.5, 0.5, 0.5)), position=(0, 0, -2))
    return scene


@pytest.fixture(scope="module")
def live():
    with LiveRenderer((16, 12), Settings(target_fps=None, denoise=False)) as live:
        yield live


@pytest.mark.parametrize("wall", [True, False])
@pytest.mark.parametrize("name", NOTHINGS)
def test_it_is_not_there(renderer, live, name, wall):
    NOTHINGS[name](scene := stage(wall))
    assert np.allclose(renderer.render(scene, (16, 12), 2), 0.5, atol=1e-3)
    hit = scene.raycast((0, 0, 3), (0, 0, -1))
    assert hit.distance == pytest.approx(4.95) if wall else hit is None
    live.draw(scene)
    assert np.allclose(live.finish().pixels[..., :3], 188, atol=1)
    live.release(scene)


@pytest.mark.parametrize("array", ["positions", "rotations", "scales"])
def test_instances_come_back_from_nan(live, array):
    scene = stage(wall=False)
    values = getattr(scene.add_many(Box(), Matte("black"), positions=np.zeros((3, 3))), array)
    for value, brightness in ((values.copy(), 0), (NAN, 188), (INF, 188), (values.copy(), 0)):
        values[:] = value
        live.draw(scene)
        assert abs(int(live.finish().pixels[6, 8, 0]) - brightness) <= 1


def add_triangles(scene, count):
    jitter = np.random.default_rng(0).normal(0, 1e-6, (3 * count, 3))
    scene.add(Mesh(np.tile(TRIANGLE, (count, 1)) + jitter))


def add_spheres(scene, count):
    scene.add_many(Sphere(), positions=np.zeros((count, 3)))


@pytest.mark.parametrize("add", [add_triangles, add_spheres])
def test_a_pile_hides_nothing_behind_it(renderer, add):
    depths = []
    for count in (1, PILE):
        add(scene := stage(), count)
        depths.append(renderer.render(scene, (16, 12), 1, view="depth"))
    assert np.allclose(*depths, atol=1e-3)


def test_a_pile_in_live_frames(live):
    """The wall is 0.5 bright and the pile black, so a hole would show the brighter sky."""
    scene = stage()
    scene.add_many(Sphere(), Matte("black"), positions=np.zeros((PILE, 3)))
    live.draw(scene)
    pixels = live.finish().pixels[..., 0]
    assert pixels[6, 8] == 0 and pixels.max() <= 189
    live.release(scene)


def test_instances_that_pile_up_later_are_noticed():
    scene = stage()
    balls = scene.add_many(Sphere(), positions=np.random.default_rng(0).uniform(-99, 99, (PILE, 3)))
    scene._index.update()
    assert scene._index.crowding.most_steps < 1000
    balls.positions[:] = 0
    scene._index.update()
    assert PILE / 2 < scene._index.crowding.most_steps < 2 * PILE


def test_a_pile_too_deep_for_a_cpu_driver_is_refused(renderer):
    if renderer.context.device.adapter.kind != "cpu":
        pytest.skip("a GPU has no such limit")
    scene = stage()
    scene.add_many(Mesh(np.tile(TRIANGLE, (1000, 1))), positions=np.zeros((1000, 3)))
    with pytest.raises(RaywalkError, match="piled in one spot"):
        renderer.render(scene, (16, 12), 1, view="depth")
