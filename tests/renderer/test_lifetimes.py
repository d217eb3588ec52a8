"""What is dropped is freed at once, and renderers bear threads and forks."""

import gc
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pygame
import pytest
from studio import FACING_Z, look, scene_under

from engine import Box, Matte, Plane, Renderer
from engine.gpu.device import Device
from engine.renderer.live import LiveRenderer
from engine.renderer.offline import OfflineRenderer
from engine.renderer.runtime.pipeline_cache import PipelineCache
from engine.renderer.settings import Settings

SIZE = (16, 16)
PATIENCE = 120


@pytest.fixture(autouse=True)
def _no_collector():
    gc.disable()
    yield
    gc.enable()


def red_wall():
    scene = look(scene_under(1), (0, 0, 3))
    scene.add(Plane(50), Matte((1, 0, 0)), rotation=FACING_Z)
    return scene


def albedo_view():
    return LiveRenderer(SIZE, Settings(view="albedo", target_fps=None), byte_order="RGBA")


def after_offline(scene):
    renderer = OfflineRenderer()
    renderer.render(scene, SIZE, 1, outputs=["color", "depth"])
    renderer.render(scene, SIZE, raster=True)
    return renderer, renderer.context.device


def after_live(scene):
    renderer = LiveRenderer(SIZE)
    renderer.prepare(scene)
    for _ in range(3):
        renderer.draw(scene)  # the last stays in flight
    return renderer, renderer.context.device


def after_embedded(scene):
    renderer, surface = Renderer(denoise=False), pygame.Surface(SIZE)
    for _ in range(3):
        renderer.draw(scene, surface)
    return renderer, renderer.live.context.device


@pytest.mark.parametrize("use", [after_embedded, after_live, after_offline])
def test_a_dropped_renderer_frees_its_device(use):
    scene = red_wall()
    renderer, device = use(scene)
    assert device.resources
    del renderer
    assert device.handle is None and not device.resources


def test_a_renderer_dropped_while_pipelines_compile_frees_its_device_after_them(monkeypatch):
    begun, dropped, closed = threading.Event(), threading.Event(), threading.Event()

    def compile_late(*args, compile=PipelineCache._compile):
        begun.set()
        assert dropped.wait(PATIENCE)
        return compile(*args)

    def close_and_tell(device, close=Device.close):
        close(device)
        closed.set()

    scene, live = red_wall(), LiveRenderer(SIZE, Settings(view="albedo"))
    live.draw(scene)
    live.finish()
    monkeypatch.setattr(PipelineCache, "_compile", compile_late)
    monkeypatch.setattr(Device, "close", close_and_tell)
    live.settings.view = "path"
    live.draw(scene)
    device = live.context.device
    assert begun.wait(PATIENCE)
    del live
    was_open = device.handle is not None
    dropped.set()
    assert was_open and closed.wait(PATIENCE)
    assert device.handle is None and not device.resources


def test_a_held_picture_outlives_its_renderer():
    live = albedo_view()
    live.draw(red_wall())
    picture, device = live.finish(), live.context.device
    del live
    row = picture.pixels[3]
    del picture
    assert device.handle is not None and (row[:, :3] == (255, 0, 0)).all()
    del row
    assert device.handle is None


def test_the_buffers_of_a_dropped_scene_are_freed():
    kept, dropped = red_wall(), red_wall()
    dropped.add_many(Box(0.1), Matte(), positions=np.random.default_rng(0).normal(size=(2000, 3)))
    with albedo_view() as live:
        for scene in (dropped, kept):
            live.draw(scene)
        buffers, gone = live.context.find(dropped).resources(), weakref.ref(dropped)
        assert buffers and set(buffers) <= set(live.context.device.resources)
        del dropped
        gc.collect()  # a scene and its nodes refer to each other
        for _ in range(3):
            live.draw(kept)
        assert gone() is None and not set(buffers) & set(live.context.device.resources)
        assert (live.finish().pixels[..., :3] == (255, 0, 0)).all()


FORKING = """
import multiprocessing
import engine

def shade(sky):
    scene = engine.Scene()
    scene.sky = sky
    scene.add(engine.Plane(50), engine.Matte(0.5), rotation=(90, 0, 0))
    return float(engine.render(scene, (4, 4), 1).mean())

before = shade(1)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(before, *pool.map(shade, [2, 3]), shade(4))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_forked_workers_render_after_their_parent_has(pytestconfig):
    command = [sys.executable, "-c", FORKING]
    ran = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, timeout=PATIENCE)
    assert ran.returncode == 0, ran.stderr
    assert list(map(float, ran.stdout.split())) == pytest.approx([0.5, 1, 1.5, 2], rel=1e-3)


def test_nodes_that_a_thread_adds_while_another_draws_all_show():
    side = SIZE[0]
    scene, box = look(scene_under(0), (0, 0, 9), height=side), Box(1)
    shades = np.linspace(0.1, 1, side * side).reshape(side, side)
    is_drawing = threading.Event()

    def stream():
        assert is_drawing.wait(PATIENCE)
        for (row, column), shade in np.ndenumerate(shades):
            node = scene.add(box, Matte(0), position=(column + 0.5 - side / 2, 0, 0))
            node.position.y, node.material.color = side / 2 - 0.5 - row, shade
            time.sleep(1e-4)  # as a loader would, it lets the other thread run

    scene.add(box, Matte(0), position=(0, 0, -5))
    with albedo_view() as live, ThreadPoolExecutor(1) as pool:
        live.prepare(scene)
        editor = pool.submit(stream)
        while not editor.done():
            scene.advance(1 / 60)
            live.draw(scene)
            is_drawing.set()
        editor.result()
        live.draw(scene)
        assert live.radiance()[..., 0] == pytest.approx(shades, abs=2e-3)
