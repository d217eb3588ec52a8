"""Meshes that the device skins, against plain ones with the vertices that the host works out."""

import copy

import numpy as np
import pytest
from raster_scenes import agreement
from studio import look

from benchmarks.characters import add_tentacle
from engine import Box, Emissive, Material, Matte, Mesh, Plane, Scene
from engine.renderer.live import LiveRenderer
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.raster.view import RasterView
from engine.renderer.settings import Settings

SIZE = (64, 48)


def troupe(count=3):
    scene = look(Scene(), (0.5, 1.5, 5), (0, 1, 0))
    scene.add(Plane(20), Matte("gray"))
    models = [add_tentacle(scene, (index - 1, 0, 0)) for index in range(count)]
    for index, model in enumerate(models):
        model.play(index % 2)
        model.seek(0.3 + 0.4 * index)
    return scene, models


def frozen(scene):
    twin = copy.deepcopy(scene)
    for node in twin.nodes:
        if node.name == "skin":
            node.shape = copy.copy(node.shape)
            assert type(node.shape) is Mesh
    return twin


def assert_as_if_frozen(renderer, scene):
    ours, plain = (renderer.render(each, SIZE, 2, bounces=2) for each in (scene, frozen(scene)))
    assert agreement(ours, plain, 5e-3) > 0.99
    return ours


def test_the_device_shows_the_pose_that_the_host_works_out(renderer):
    scene, models = troupe()
    bumps = np.random.default_rng(0).integers(64, 192, (8, 8, 3), np.uint8) | np.uint8([0, 0, 255])
    models[1].find("skin").material = Material("white", normal_texture=bumps)
    models[2].find("skin").material = Emissive("orange")
    before = assert_as_if_frozen(renderer, scene)
    scene.advance(0.5)
    assert agreement(assert_as_if_frozen(renderer, scene), before, 5e-3) < 0.9


@pytest.mark.parametrize("seed", range(3))
def test_poses_outlast_whatever_else_changes(renderer, seed):
    """Other things are uploaded beside them, tables grow, and queries pose some of them on the host."""
    random = np.random.default_rng(seed)
    scene, models = troupe()
    settings = Settings(target_fps=None, samples=1, view="normals")
    with LiveRenderer(SIZE, settings) as live:
        view = RasterView(live, SIZE, RasterSettings("normals"))
        for _ in range(12):
            model, spot = models[random.integers(len(models))], random.uniform(-2, 2, 3) * (1, 0, 1)
            match random.integers(7):
                case 0:
                    models.append(add_tentacle(scene, spot, triangles=int(random.choice([128, 512]))))
                case 1 if len(models) > 1:
                    scene.add(model.find("skin").shape, position=spot, name="skin")
                    models.remove(model)
                    model.remove()
                case 2:
                    scene.add(Box(random.uniform(0.1, 0.3)), position=spot)
                case 3:
                    model.visible = not model.visible
                case 4:
                    scene.raycast((-9, 1, 0), (1, 0, 0))
                case 5:
                    model.find("skin").shape.normals = None
                case _:
                    model.seek(random.uniform(0, 2))
            pictures = []
            for each in (scene, frozen(scene)):
                live.draw(each)
                pictures.append(live.finish().pixels.astype(int))
                view.draw(each)
                pictures.append(view.finish().pixels.astype(int))
            assert agreement(pictures[0], pictures[2], 2) > 0.995
            assert agreement(pictures[1], pictures[3], 2) > 0.995


def test_motion_vectors_are_those_of_a_mesh_whose_vertices_are_assigned():
    scene, (model,) = troupe(1)
    twin, pictures = frozen(scene), []
    posed, plain = model.find("skin").shape, next(n for n in twin.nodes if n.name == "skin").shape
    for each in (scene, twin):
        with LiveRenderer(SIZE, Settings(target_fps=None, samples=1, bounces=1)) as live:
            for frame in range(6):
                model.seek(0.1 * frame)
                plain.vertices, plain.normals, plain.tangents = posed.vertices, posed.normals, posed.tangents
                live.draw(each)
                live.finish()
            pictures.append(live.radiance())
    assert agreement(*pictures, 2e-3) > 0.995


def test_a_pose_that_is_not_finite_shows_nothing_until_it_is_mended(renderer):
    scene, (model,) = troupe(1)
    model.pause()
    whole = renderer.render(scene, SIZE, 1, bounces=1)
    model.visible = False
    without, model.visible = renderer.render(scene, SIZE, 1, bounces=1), True
    for x, expected in ((np.nan, without), (0, whole)):
        model.find("joint 3").position.x = x
        scene.advance()
        assert agreement(renderer.render(scene, SIZE, 1, bounces=1), expected, 1e-3) > 0.999
