"""The live raster view beside the traced one, and the lines and outlines over both."""

import dataclasses
import gc
import shutil
import time
import weakref

import numpy as np
import pytest
from raster_scenes import agreement, looking, menagerie

from engine import Box, Camera, Matte, Plane, RaywalkError, Sphere
from engine.accel import tlas as spatial
from engine.renderer.live import LiveRenderer
from engine.renderer.offline import OfflineRenderer
from engine.renderer.raster import view as view_module
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.raster.view import RasterView
from engine.renderer.runtime import budget, pipeline_cache
from engine.renderer.settings import Settings

SIZE = (40, 40)
RED = (255, 0, 0)


@pytest.fixture(scope="module")
def device():
    with LiveRenderer(SIZE, byte_order="RGBA") as renderer:
        yield renderer


@pytest.fixture
def live(device):
    device.settings = Settings(target_fps=None, denoise=False, view="albedo", samples=8)
    device.overlay.selected = None
    device.resize(SIZE)
    return device


@pytest.fixture(params=["raster", "traced"])
def either(request, live):
    """Something that draws, and the owner of its selection."""
    view = RasterView(live, SIZE, RasterSettings("flat"))
    return (view, view) if request.param == "raster" else (live, live.overlay)


def shown(view, *what):
    view.draw(*what)
    return view.finish().pixels[..., :3].astype(int)


def box_scene():
    """Ten pixels a metre; the box covers pixels 10 to 30."""
    scene = looking((0, 0, 5), height=4)
    return scene, scene.add(Box(2), Matte((0, 0, 1)))


def test_a_split_view_with_its_own_size_and_camera_follows_changes(live, renderer, monkeypatch):
    monkeypatch.setattr(spatial, "CALM_SECONDS", 0)
    scene, camera, random = menagerie(), Camera(), np.random.default_rng(0)
    camera.position = (-4, 6, 7)
    camera.look_at((0, 0, 0))
    view, live.settings.view, live.settings.samples = (
        RasterView(live, (90, 60), RasterSettings("normals")),
        "normals",
        1,
    )
    nodes = [node for node in scene.nodes if node.shape]
    for _ in range(40):
        node = nodes[random.integers(len(nodes))]
        name, value = [
            ("position", node.position + 0.1),
            ("scale", -node.scale),
            ("visible", not node.visible),
        ][random.integers(3)]
        setattr(node, name, value)
        for draws in random.permutation(3)[:2]:
            [lambda: live.draw(scene), lambda: view.draw(scene, camera), lambda: None][draws]()
    drawn, live.settings.samples = shown(view, scene, camera), 32
    traced = shown(live, scene)
    assert set(view.picture.pass_ms) == {"upload", "raster", "shade", "copy"}
    assert agreement(traced, renderer.render(scene, SIZE, 32, view="normals", display=True), 26) > 0.98
    scene.camera.position, scene.camera.rotation = camera.position, camera.rotation
    assert agreement(drawn, renderer.render(scene, (90, 60), raster="normals", display=True), 2) > 0.995


def test_it_rests_when_nothing_changes_and_drafts_when_slow(live, monkeypatch):
    monkeypatch.setattr(view_module, "REST_SECONDS", 0)
    (scene, box), view = box_scene(), RasterView(live, SIZE, RasterSettings("flat"))
    sharp, live.settings.target_fps = shown(view, scene), 10_000
    monkeypatch.setattr(budget, "SLOW_FRAME", 0)
    monkeypatch.setattr(budget, "QUICK_FRAME", 0)
    deadline = time.monotonic() + 60
    while view.picture.size != (14, 14) and time.monotonic() < deadline:
        box.position.z = 0.1 - box.position.z
        view.draw(scene)
    assert view.picture.size == (14, 14)
    while not view.converged and time.monotonic() < deadline:
        view.draw(scene)
    assert np.array_equal(view.picture.pixels[..., :3], sharp)
    assert view.draw(scene) is None and view.converged


def test_released_scenes_and_old_sizes_are_freed(live):
    view, used = RasterView(live, SIZE), []
    for round in range(12):
        scene = menagerie()
        view.resize((40 + 9 * (round % 3), 40))
        view.settings.msaa = bool(round % 2)
        shown(view, scene)
        live.release(scene)
        used.append(len(live.context.device.resources))
    gone, scene = weakref.ref(scene), None
    gc.collect()
    assert used[-1] <= used[5] and gone() is None


def test_lines_have_their_width_and_hide_behind_surfaces(either):
    (scene, _), (view, _) = box_scene(), either
    lines = scene.add_lines([(-1.8, 0, -2), (1.8, 0, -2)], "red", width=4)
    is_red = (shown(view, scene) == RED).all(axis=2)
    assert np.flatnonzero(is_red[:, 5]).tolist() == [18, 19, 20, 21]
    assert not is_red[:, 10:30].any()
    lines.on_top = True
    assert (shown(view, scene)[20] == RED).all()
    lines.on_top, lines.points = False, [(0, -1, 1), (0, 1, 1)]
    assert (shown(view, scene)[10:30, 20] == RED).all()  # it lies on the front face
    lines.remove()
    assert not (shown(view, scene) == RED).all(axis=2).any()


def test_a_line_that_passes_the_camera_and_one_that_is_not_finite(either):
    scene = looking((0, 0, 0), (0, 0, -1))
    scene.add_lines([[(0, -1, 50), (0, -1, -1000)], [(np.nan, 0, 0), (1, 1, -3)]], [(1, 0, 0), (0, 1, 0)])
    picture = shown(either[0], scene)
    assert (picture[21:, 19:21] == RED).all()
    assert not (picture[:18] == RED).all(axis=2).any() and picture[..., 1].max() < 128


def test_the_outline_hugs_the_selection(either):
    (scene, box), (view, chooser) = box_scene(), either
    plain, chooser.selected = shown(view, scene), box
    changed = np.abs(shown(view, scene) - plain).max(axis=2) > 1
    assert np.flatnonzero(changed[20]).tolist() == np.flatnonzero(changed[:, 20]).tolist() == [8, 9, 30, 31]
    box.remove()
    assert np.ptp(shown(view, scene)[20], axis=0).max() == 0


def test_marks_do_not_restart_the_traced_picture(live):
    scene, box = box_scene()
    shown(live, scene)
    live.overlay.selected = box
    scene.add_lines([(0, 0, 3), (1, 1, 3)])
    shown(live, scene)
    assert live.picture.samples == 16


def test_masks_of_a_group_and_of_one_instance(live):
    scene, view = looking((0, 0, 5), height=4), RasterView(live, SIZE)
    group = scene.add()
    scene.add(Plane(2), Matte(), rotation=(90, 0, 0), position=(0, 1, 0), parent=group)
    balls = scene.add_many(Sphere(0.9), Matte(), positions=[(-1, -1, 0), (1, -1, 0)], parent=group)
    y, x = np.mgrid[:40, :40] + 0.5
    left, right = (np.hypot(x - centre, y - 30) < 9 for centre in (10, 30))
    assert np.array_equal(view.mask(scene, balls, 1), right)
    assert np.array_equal(view.mask(scene, group), left | right | (y < 20) & (abs(x - 20) < 10))
    with pytest.raises(ValueError, match="no instance 2"):
        view.mask(scene, balls, 2)


def test_mistakes_in_lines_are_named():
    scene = looking((0, 0, 1))
    with pytest.raises(ValueError, match=r"Lines\.points.*\(n, 3\)"):
        scene.add_lines([(0, 0), (1, 1)])
    with pytest.raises(ValueError, match="one a segment, got 3"):
        scene.add_lines(np.zeros((3, 3)), np.ones((3, 3)))
    with pytest.raises(TypeError, match="color"):
        scene.add_lines(np.zeros((3, 3)), colour="red")
    assert not scene._lines


def test_a_traced_still_has_lines_where_no_surface_hides_them(renderer, caplog):
    scene, _ = box_scene()
    options = [{}, {"display": True}, {"transparent": True}, {"display": True, "transparent": True}]
    plain = [renderer.render(scene, (40, 40), 2, **each) for each in options]
    scene.add_lines([(-9, 0, -5), (9, 0, -5)], "red", width=3)  # a whole pixel and a half to each side
    for each, before in zip(options, plain, strict=True):
        picture, full = renderer.render(scene, (40, 40), 2, **each), 255 if "display" in each else 1
        assert picture[20, 2].tolist() == [full, 0, 0, full][: picture.shape[2]]
        assert np.array_equal(picture[:, 12:28], before[:, 12:28]) and np.array_equal(
            picture[:18], before[:18]
        )
    assert picture[18, 2].tolist() == [255, 0, 0, 128]
    assert not caplog.records
    renderer.render(scene, (8, 4), 1, panorama=True)
    assert "leaves out the scene's lines" in caplog.text


def test_a_device_without_a_graphics_queue_still_traces(monkeypatch):
    from engine.gpu import instance

    describe = instance._describe
    monkeypatch.setattr(
        instance, "_describe", lambda *args: dataclasses.replace(describe(*args), has_graphics=False)
    )
    scene, _ = box_scene()
    scene.add_lines([(0, 0, 3), (1, 1, 3)])
    with OfflineRenderer() as offline, pytest.raises(RaywalkError, match="has no graphics queue"):
        offline.render(scene, SIZE, raster=True)
    with LiveRenderer(SIZE, Settings(target_fps=None, view="albedo"), byte_order="RGBA") as live:
        with pytest.raises(RaywalkError, match="has no graphics queue"):
            RasterView(live, SIZE)
        assert tuple(shown(live, scene)[25, 15]) == (0, 0, 255)


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang")
def test_a_materials_own_glsl_shows_and_its_old_pipelines_go(live, monkeypatch):
    monkeypatch.setattr(pipeline_cache, "KEPT_MATERIAL_SHADERS", 1)
    (scene, box), view, made = box_scene(), RasterView(live, SIZE, RasterSettings("flat")), {}
    job_of = pipeline_cache.PipelineCache.job

    def noting(cache, variant):
        job = job_of(cache, variant)
        if variant.materials:
            made[job] = None
        return job

    monkeypatch.setattr(pipeline_cache.PipelineCache, "job", noting)
    for color in ((1, 0, 0), (0, 1, 0), (1, 1, 0), (0, 1, 1)):
        box.material.shader = f"void shade(Point p, inout Surface s) {{ s.color = vec3{color}; }}"
        assert np.array_equal(shown(view, scene)[20, 20], np.multiply(color, 255))
    shown(view, scene)
    assert [job.result() in live.context.device.resources for job in made] == [False, False, False, True]
