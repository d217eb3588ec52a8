"""The raster view shows the same surfaces as the tracer."""

import numpy as np
import pytest
from instancing import either_way, keep_instanced
from raster_scenes import agreement, looking, menagerie, triangle_soup
from studio import both_projections

from engine import Box, Matte, Plane, Scene, Sphere
from engine.gpu.graphics import Drawing
from engine.renderer.raster import still
from engine.renderer.raster.culling import visible_runs
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.runtime import budget
from engine.scene.cameras.framing import open_model

SIZE = (256, 144)


def assert_same_normals(renderer, scene, size=SIZE):
    """Four samples can only come within an eighth of the share of a pixel that an edge leaves."""
    traced = renderer.render(scene, size, 16, view="normals")
    drawn = renderer.render(scene, size, view="normals", raster=True)
    assert traced.any(axis=2).mean() > 0.02
    assert agreement(traced, drawn, 1 / 8) >= 0.98
    shows = traced.any(axis=2)
    assert np.median(np.abs(traced - drawn).max(axis=2)[shows]) < 0.01


@both_projections
@pytest.mark.parametrize("name", ["cornell", "glass", "bunny", "sponza", "lamps"])
def test_yardstick_scenes(renderer, shared, name, projection):
    scene = Scene()
    open_model(scene, shared / "yardstick" / f"{name}.gltf")
    scene.camera.projection = projection
    assert_same_normals(renderer, scene)


@both_projections
@pytest.mark.parametrize("name", ["Fox", "NegativeScaleTest", "SimpleInstancing", "AnimatedMorphCube"])
def test_skinned_mirrored_and_instanced_models(renderer, shared, name, projection):
    scene = Scene()
    open_model(scene, next((shared / "assets").rglob(f"{name}.glb")))
    scene.camera.projection = projection
    for step in (0, 0.7):
        scene.advance(step)
        assert_same_normals(renderer, scene)


@both_projections
@either_way
def test_every_kind_of_geometry(renderer, arrange, projection):
    scene = arrange(menagerie())
    scene.camera.projection = projection
    assert_same_normals(renderer, scene)


@both_projections
@pytest.mark.parametrize(("scale", "at"), [(1e-6, 0), (1e6, 0), (1, 5e6)])
def test_any_scale_and_place(renderer, scale, at, projection):
    pictures = []
    for scene in (menagerie(), menagerie(scale, (at, 0, at))):
        scene.camera.projection = projection
        pictures.append(renderer.render(scene, SIZE, raster="normals"))
    assert agreement(*pictures, 0.02) > 0.998


@both_projections
def test_depth_tells_a_millimetre_beside_a_huge_ground(renderer, projection):
    scene = looking((0, 2, 100), (0, 2, 0))
    scene.camera.projection, scene.camera.fov = projection, 1
    scene.add(Plane(2e6), Matte("white"))
    for z, color in ((0, (0, 0, 1)), (0.001, (1, 0, 0)), (-0.001, (0, 1, 0))):
        scene.add(Plane(3.9), Matte(color), position=(0, 2, z), rotation=(90, 0, 0))
    assert np.allclose(renderer.render(scene, (32, 32), raster="flat"), (1, 0, 0))


@both_projections
def test_near_and_far_planes_cut_as_in_the_tracer(renderer, projection):
    scene = menagerie()
    scene.camera.projection, scene.camera.near, scene.camera.far = projection, 8.2, 11
    assert_same_normals(renderer, scene)


@pytest.mark.parametrize("eye", [(0, 0, 0.5), (0, 1.0001, 0.001), (1.05, 0, 0.3)])
def test_inside_and_right_beside_a_sphere(renderer, eye):
    scene = looking(eye, (0, 0.5, -3))
    scene.add(Sphere(1), Matte())
    assert_same_normals(renderer, scene, (96, 64))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_corner_that_is_not_finite_loses_only_its_triangle(renderer, bad):
    assert_same_normals(renderer, triangle_soup(bad), (96, 64))


@both_projections
def test_an_empty_scene(renderer, projection):
    scene = looking((0, 1, 3))
    scene.camera.projection = projection
    assert not renderer.render(scene, (8, 8), raster="normals").any()


def test_a_hundred_thousand_instances_take_one_draw(renderer, monkeypatch):
    scene = looking((0, 30, 0.01))
    x, z = np.mgrid[-200:200, -125:125].reshape(2, -1)
    scene.add_many(Box(0.7), Matte(), positions=np.c_[x, 0 * x, z])
    draws, draw = [], Drawing.draw
    monkeypatch.setattr(Drawing, "draw", lambda *args: (draws.append(args[3]), draw(*args)))
    picture = renderer.render(scene, (128, 128), raster="normals")
    assert len(draws) == 1
    assert 35**2 <= len(draws[0]) < 39**2  # those in a view 2 * 30 * tan(30 degrees) wide
    assert picture.any(axis=2).mean() > 0.49


def test_tiles_and_split_submits_change_nothing(renderer, monkeypatch):
    scene, settings = keep_instanced(menagerie()), RasterSettings("lit", grid=True)
    whole = renderer.render(scene, (100, 70), raster=settings)
    monkeypatch.setattr(still, "TILE", 48)
    monkeypatch.setattr(budget, "FIRST_TRIANGLES", 50)
    monkeypatch.setattr(budget, "GROWTH", 1)
    scene = keep_instanced(menagerie())
    assert agreement(whole, renderer.render(scene, (100, 70), raster=settings), 0.01) > 0.995


@pytest.mark.parametrize("seed", range(5))
def test_bridged_runs_keep_every_visible_box(seed):
    lows = np.random.default_rng(seed).normal(size=(500, 3))
    runs = visible_runs(np.c_[lows, lows + 0.1], np.array([[1.0, 0, 0, 0]]), most=10)
    kept = np.concatenate([np.arange(*run) for run in runs])
    assert len(runs) == 10
    assert len(set(kept)) == len(kept) < 500
    assert set(np.flatnonzero(lows[:, 0] >= -0.1)) <= set(kept)
