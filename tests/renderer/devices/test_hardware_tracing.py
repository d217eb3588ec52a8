"""Ray-tracing hardware against the compute walk. CI runs these on a driver that has ray queries."""

import dataclasses
import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from instancing import either_way, keep_instanced
from raster_scenes import agreement, looking, menagerie, triangle_soup

from engine import Box, DirectionalLight, Glass, HeightField, Matte, Plane, RaywalkError, Sphere
from engine.accel import tlas as spatial
from engine.gpu import instance, structures
from engine.gpu.device import Device
from engine.renderer.live import LiveRenderer
from engine.renderer.offline import OfflineRenderer
from engine.renderer.runtime import pipeline_cache
from engine.renderer.settings import Settings

SIZE = (96, 64)


@pytest.fixture(scope="module")
def hardware():
    try:
        renderer = OfflineRenderer(tracing="hardware")
    except RaywalkError:
        if os.environ.get("RAYWALK_TRACING") == "hardware":
            raise
        pytest.skip("this device has no ray queries")
    with renderer:
        yield renderer


@pytest.fixture(scope="module")
def compute():
    with OfflineRenderer(tracing="compute") as renderer:
        yield renderer


@pytest.fixture
def pretend(monkeypatch):
    """Changes what the devices say of themselves."""
    monkeypatch.delenv("RAYWALK_TRACING", raising=False)
    describe = instance._describe
    return lambda **fields: monkeypatch.setattr(
        instance, "_describe", lambda *args: dataclasses.replace(describe(*args), **fields)
    )


def assert_same(hardware, compute, scene, **options):
    """With one seed both follow the same paths, but for the few that rounding turns."""
    ours, theirs = (renderer.render(scene, SIZE, 2, bounces=3, **options) for renderer in (compute, hardware))
    assert (compute.tracing, hardware.tracing) == ("compute", "hardware")
    assert agreement(ours, theirs, 2e-3) > 0.995
    return theirs


@either_way
@pytest.mark.parametrize(("scale", "at"), [(1, 0), (1e-5, 0), (1e5, 0), (1, 5e6)])
def test_every_kind_of_geometry(hardware, compute, arrange, scale, at):
    assert assert_same(hardware, compute, arrange(menagerie(scale, (at, 0, at)))).std() > 0.05


def test_the_cost_view_counts_the_compute_walk(hardware, compute):
    assert assert_same(hardware, compute, menagerie(), view="cost").max() > 10


def test_an_empty_scene_and_corners_that_are_not_finite(hardware, compute):
    assert np.allclose(assert_same(hardware, compute, looking((0, 0, 1), sky=0.5)), 0.5)
    for bad in (np.nan, np.inf):
        assert assert_same(hardware, compute, triangle_soup(bad), view="normals").any()


@pytest.mark.parametrize("size", [10, 1e4, 1e6])
def test_a_huge_floor_does_not_shade_itself(hardware, size):
    scene = looking((3, 2, 1))
    scene.add(Plane(size), Matte(1))
    scene.add(DirectionalLight(intensity=np.pi * 14**0.5, direction=(3, -1, 2)))
    scene.camera.fov = 20
    assert np.allclose(hardware.render(scene, SIZE, 1, bounces=2), 1, atol=1e-3)


def test_shadow_rays_go_through_each_pane_once(hardware, compute):
    scene = looking((0, 0.5, 0.01))
    scene.add(Plane(10), Matte(1))
    scene.add(DirectionalLight(intensity=np.pi, direction=(0, -1, 0)))
    for height in (1, 2, 3):
        scene.add(Plane(10), Glass(color=0.5, thin=True, ior=1), position=(0, height, 0))
    assert np.allclose(hardware.render(scene, SIZE, 1, bounces=1), 0.125, rtol=1e-3)


def test_many_meshes_share_memory_and_build_in_batches(hardware, compute, monkeypatch):
    monkeypatch.setattr(structures, "BATCH_SCRATCH_BYTES", 1 << 14)
    scene = looking((0, 12, 1), sky=1)
    for number in range(100):
        scene.add(Box(0.4 + number / 200), Matte(0.5), position=(number % 10 - 4.5, 0, number // 10 - 4.5))
    assert_same(hardware, compute, keep_instanced(scene))
    assert len(hardware.context.scene(scene).structures._pool.chunks) == 1


def test_a_changing_scene_with_frames_in_flight(hardware, compute, monkeypatch):
    monkeypatch.setattr(spatial, "CALM_SECONDS", 0)
    scene, random = menagerie(), np.random.default_rng(1)
    nodes = [node for node in scene.nodes if node.shape]
    hills = next(node.shape for node in nodes if isinstance(node.shape, HeightField))
    settings = Settings(view="normals", samples=1, target_fps=None, denoise=False)
    with LiveRenderer(SIZE, settings, byte_order="RGBA", tracing="hardware") as live:
        live.prepare(scene)
        for step in range(40):
            node = nodes[random.integers(len(nodes))]
            name, value = [
                ("position", node.position + 0.2),
                ("scale", -node.scale),
                ("visible", not node.visible),
            ][step % 3]
            setattr(node, name, value)
            hills.heights = random.uniform(0, 0.6, (6, 6))
            if step % 8 == 0:
                scene.add_many(Sphere(0.2), Matte(), positions=random.uniform(-3, 3, (step + 1, 3)))
            live.draw(scene)
        settings.samples = 32
        live.draw(scene)
        expected = compute.render(scene, SIZE, 32, view="normals")
        assert agreement(live.finish().pixels[..., :3] / 255, expected) > 0.99
        live.release(scene)
        nothing = looking((0, 0, 1))
        for _ in range(3):
            live.draw(nothing)
        live.finish()
        kept = [
            resource
            for resource in live.context.device.resources
            if isinstance(resource, structures.Structure)
        ]
        assert len(kept) == 1


def refuse(*_, **__):
    raise RaywalkError("no luck")


def refuse_the_hardware_kernel(monkeypatch):
    pipeline = pipeline_cache.Pipeline
    monkeypatch.setattr(
        pipeline_cache,
        "Pipeline",
        lambda *args: (refuse if b"SPV_KHR_ray_query" in args[1] else pipeline)(*args),
    )


@pytest.mark.parametrize("stage", ["device", "structure", "pipeline"])
def test_auto_falls_back_with_a_message(hardware, compute, pretend, monkeypatch, caplog, stage):
    pretend(kind="integrated")
    with OfflineRenderer() as renderer:
        assert renderer.tracing == "hardware"
    create = Device._create
    if stage == "device":
        monkeypatch.setattr(
            Device,
            "_create",
            lambda self, ray_queries: (refuse if ray_queries else create)(self, ray_queries),
        )
    elif stage == "structure":
        monkeypatch.setattr(structures.StructurePool, "take", refuse)
    else:
        refuse_the_hardware_kernel(monkeypatch)
    scene = looking((0, 0, 3))
    scene.add(Box(), Matte())
    with OfflineRenderer() as renderer:
        for turn in (0, 30):
            scene.nodes[0].rotation.y = turn
            assert np.allclose(
                *(each.render(scene, SIZE, 1, view="normals") for each in (renderer, compute)), atol=1e-4
            )
        assert renderer.tracing == "compute"
    assert caplog.text.count("no luck") == 1
    with pytest.raises(RaywalkError, match="no luck"), OfflineRenderer(tracing="hardware") as renderer:
        renderer.render(scene, SIZE, 1)


@pytest.mark.parametrize("denoise", [False, True])
def test_a_resting_picture_goes_on_when_another_scene_falls_back(hardware, pretend, denoise):
    pretend(kind="integrated")
    scene = looking((0, 0, 3))
    scene.sky = 1
    scene.add(Box(), Matte(0.5))
    with LiveRenderer(SIZE, Settings(samples=1, target_fps=None, denoise=denoise)) as live:
        for _ in range(3):
            live.draw(scene)
        before = live.finish().pixels.astype(float)
        assert live.tracing == "hardware"
        live.context.device.fall_back(RaywalkError("no room for another scene"))
        for _ in range(6):
            live.draw(scene)
        assert np.abs(live.finish().pixels - before).mean() < 2


def test_the_window_falls_back_on_its_first_undenoised_frame(hardware, pretend, monkeypatch):
    pretend(kind="integrated")
    refuse_the_hardware_kernel(monkeypatch)
    scene = looking((0, 0, 3))
    scene.sky, scene.tone_map, scene.exposure = (0, 1, 0), False, 0
    scene.add(Box(), Matte())
    with LiveRenderer(SIZE, Settings(denoise=False)) as live:
        live.draw(scene)
        assert (tuple(live.finish().pixels[0, 0, :3]), live.tracing) == ((0, 255, 0), "compute")


def test_the_choice_of_tracing(pretend, monkeypatch):
    pretend(kind="cpu")
    with OfflineRenderer() as renderer:
        assert renderer.tracing == "compute"
    pretend(kind="discrete", extensions=set())
    with OfflineRenderer() as renderer:
        assert renderer.tracing == "compute"
    with pytest.raises(RaywalkError, match="has no ray-tracing hardware"):
        OfflineRenderer(tracing="hardware")
    with pytest.raises(RaywalkError, match="got 'hardwear'"):
        OfflineRenderer(tracing="hardwear")
    monkeypatch.setenv("RAYWALK_TRACING", "Hardware")
    with pytest.raises(RaywalkError, match="has no ray-tracing hardware"):
        OfflineRenderer()
    OfflineRenderer(tracing="compute").close()


def test_threads_that_fall_back_together_say_so_once(monkeypatch):
    """The tracing and the shadow kernel compile side by side, and are refused at the same moment."""
    device, messages = Device(tracing="compute"), []

    def slowly(*message):
        messages.append(message)
        time.sleep(0.05)

    monkeypatch.setattr(logging.getLogger("raywalk"), "warning", slowly)
    with ThreadPoolExecutor(3) as compilers:
        list(compilers.map(device.fall_back, [RaywalkError("no luck")] * 3))
    device.close()
    assert len(messages) == 1
