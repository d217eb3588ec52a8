import pickle
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from gltf_files import Gltf

from engine import Box, Camera, Plane, Scene, UniformSky
from engine.cli import main
from engine.scene.cameras.framing import open_model
from engine.scene.cameras.views import Tour

TOURED = """
from engine import Box, Camera, Matte

def build(scene):
    scene.add(Box(), Matte("red"))
    scene.views["front"] = Camera((0, 0, 3))
    scene.views["side"] = Camera((4, 1, 0), (-10, 90, 0), fov=40)
"""


def path_of(tour, legs, steps=200):
    camera, poses = Camera(), []
    for along in np.linspace(0, legs, legs * steps + 1):
        tour.place(camera, along)
        poses.append([*camera.position, *camera.forward])
    return np.array(poses)


@pytest.mark.parametrize("seed", range(4))
def test_a_tour_meets_each_viewpoint_without_a_jolt_or_an_overshoot(seed):
    random = np.random.default_rng(seed)
    views = [Camera(random.uniform(-5, 5, 3), random.uniform(-1, 1, 3) * (60, 500, 0)) for _ in range(5)]
    path = path_of(Tour(views, None), 4)
    knots = np.array([[*view.position, *view.forward] for view in views])
    assert np.allclose(path[::200], knots)
    speeds = np.diff(path, axis=0)
    assert np.abs(np.diff(speeds, axis=0)).max() < 0.04 * np.abs(speeds).max()
    assert np.abs(speeds[[0, -1]]).max() < 0.02 * np.abs(speeds).max()
    assert (np.abs(path[:, :3]).max(axis=0) <= np.abs(knots[:, :3]).max(axis=0) + 1e-9).all()


def test_a_tour_goes_around_an_object_and_turns_the_short_way():
    around = Tour([Camera((0, 0, 5)), Camera((0, 0, -5), (0, 180, 0))], np.array([[-1.0] * 3, [1.0] * 3]))
    assert np.allclose(np.linalg.norm(path_of(around, 1)[:, :3], axis=1), 5)
    turn = Tour([Camera(rotation=(0, 350, 0)), Camera(rotation=(0, 10, 0))], None)
    assert path_of(turn, 1)[:, 5].max() < -0.98


def test_views_are_copies_and_mistakes_are_named():
    scene = Scene()
    scene.views["door"] = scene.camera
    scene.camera.position.x = 7
    assert pickle.loads(pickle.dumps(scene)).views["door"].position.x == 0
    with pytest.raises(KeyError, match="door"):
        scene.views["dor"]
    with pytest.raises(TypeError, match="Camera"):
        scene.views = {"door": (0, 0, 0)}


def test_frame_gives_a_model_its_first_view_whatever_else_is_there(tmp_path):
    gltf = Gltf()
    gltf.add("scenes", nodes=[gltf.add("nodes", mesh=gltf.mesh())])
    open_model(alone := Scene(), file := gltf.save(tmp_path / "a.glb"))
    scene = Scene()
    group = scene.add()
    scene.add(Plane(size=100)), scene.add(Box(9), parent=group)
    model, scene.sky = scene.load(file, parent=group), "red"
    scene.frame(model, light=False)
    assert np.array_equal(scene.camera.matrix, alone.camera.matrix) and isinstance(scene.sky, UniformSky)
    scene.frame(model)
    assert repr(scene.sky) == repr(alone.sky) and scene.exposure is None
    assert all(node.visible for node in scene.nodes)
    with pytest.raises(ValueError, match="load"):
        scene.frame(group)


def test_render_tour_runs_from_the_first_viewpoint_to_the_last(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("box.py").write_text(TOURED)
    render = ["render", "box.py", "--size", "24x16", "--spp", "2"]
    assert main([*render, "--tour", "--period", "1", "--fps", "2", "-o", "{frame}.png"]) == 0
    assert sorted(file.stem for file in Path().glob("*.png")) == ["0", "1", "2"]
    assert main([*render, "--eye", "4,1,0", "--rotation", "-10,90,0", "--fov", "40", "-o", "side.png"]) == 0
    first, last, side = (np.asarray(PIL.Image.open(f"{name}.png"), int) for name in ("0", "2", "side"))
    assert np.abs(last - side).max() <= 1 < np.abs(first - side).mean()
    assert main(["render", "cornell", "--tour", "-o", "none.gif"]) == 1
    assert "two viewpoints" in capsys.readouterr().err
