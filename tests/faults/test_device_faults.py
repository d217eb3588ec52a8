"""Failing Vulkan calls, small limits and missing features, without a window."""

import itertools

import numpy as np
import pytest
from faulty_driver import LOST, NO_MEMORY, FaultyDriver

import engine
from engine import Box, DeviceFault, Matte, Mesh, RaywalkError, Scene, cli
from engine.gpu import buffers, device, instance
from engine.renderer.live import LiveRenderer
from engine.renderer.offline import OfflineRenderer
from engine.renderer.passes.wavefront import QUEUES
from engine.renderer.settings import Settings

COLOR = (0.25, 0.5, 0.75)


def wall():
    """Under a white sky, a convex matte shape has the radiance of its colour."""
    scene = Scene()
    scene.sky = 1
    scene.add(Box(size=(99, 99, 1)), Matte(COLOR))
    return scene


def shows_wall(picture):
    return np.allclose(picture, COLOR, atol=0.01)


@pytest.fixture
def driver(monkeypatch):
    return FaultyDriver(monkeypatch)


@pytest.fixture
def devices(monkeypatch):
    made, original = [], device.Device.__init__

    def remember(self, *args, **kwargs):
        original(self, *args, **kwargs)
        made.append(self)

    monkeypatch.setattr(device.Device, "__init__", remember)
    return made


@pytest.mark.parametrize(
    "function", ["vkAllocateMemory", "vkMapMemory", "vkCreateFence", "vkCreateImageView"]
)
def test_a_renderer_that_fails_halfway_closes_its_device(driver, devices, function):
    engine.free_device()
    for after in (0, 1):
        driver.keep_failing(function, NO_MEMORY, after)
        with pytest.raises(DeviceFault, match="out of memory"):
            engine.render(wall(), (8, 8), 1, denoise=True)
    driver.rule = lambda *_: 0
    with pytest.raises(RaywalkError, match="side"):
        LiveRenderer((0, 0))
    assert all(made.handle is None for made in devices)


def test_whichever_allocation_fails_the_next_picture_is_right_and_nothing_is_left(driver):
    with OfflineRenderer() as renderer:
        in_use = []
        for after in itertools.count():
            scene, size = wall(), (8 + after % 2, 8)
            driver.keep_failing("vkAllocateMemory", NO_MEMORY, after)
            try:
                renderer.render(scene, size, 1)
                break
            except DeviceFault:
                driver.rule = lambda *_: 0
            assert shows_wall(renderer.render(scene, size, 1))
            in_use.append(len(renderer.context.device.resources))
        assert after > 10
        assert max(in_use[2:]) <= max(in_use[:2]) + 1  # the second frame slot's read-back buffer


def test_a_frame_that_fails_after_its_uploads_keeps_them(driver):
    with OfflineRenderer() as renderer:
        scene = wall()
        driver.rule = lambda name, *_: name == "vkCmdDispatch" and _interrupt(driver)
        with pytest.raises(KeyboardInterrupt):
            renderer.render(scene, (8, 8), 1)
        assert shows_wall(renderer.render(scene, (8, 8), 1))


def test_a_frame_that_fails_leaves_the_one_in_flight_whole(driver):
    with LiveRenderer((16, 16), Settings(denoise=False, target_fps=None), byte_order="RGBA") as live:
        scene = wall()
        scene.tone_map = False
        live.draw(scene)
        driver.rule = lambda name, *_: name == "vkCmdDispatch" and _interrupt(driver)
        with pytest.raises(KeyboardInterrupt):
            live.draw(scene)
        scene.sky = 0
        live.resize((64, 64))
        assert np.allclose(live.draw(scene).pixels[..., :3], (137, 188, 225), atol=2)
        assert not live.finish().pixels[..., :3].any()


def _interrupt(driver):
    driver.rule = lambda *_: 0
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("function", "result", "words"),
    [
        ("vkQueueSubmit", LOST, "device was lost"),
        ("vkWaitForFences", LOST, "device was lost"),
        ("vkCreateComputePipelines", NO_MEMORY, "out of memory"),
    ],
)
def test_render_says_why_and_keeps_the_old_file(driver, devices, tmp_path, capsys, function, result, words):
    (output := tmp_path / "old.png").write_bytes(b"old")
    driver.fail_once(function, result)
    assert cli.main(["render", "spheres", "-o", str(output), "--size", "8x8", "--spp", "1"]) == 1
    assert words in capsys.readouterr().err
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
    assert [made.handle for made in devices] == [None]


def test_a_scene_past_the_storage_buffer_range_renders(devices):
    with OfflineRenderer() as renderer:
        devices[0].limits.maxStorageBufferRange = 1 << 20
        scene = wall()
        hidden = np.random.default_rng(0).uniform(-0.01, 0.01, (40_000, 3, 3)) + np.linspace(-9, 9, 40_000)[
            :, None, None
        ] * (1, 0, 0)
        scene.add(Mesh(hidden.reshape(-1, 3)), Matte(COLOR))
        assert shows_wall(renderer.render(scene, (128, 64), 2))
        assert scene._index.triangles.data.nbytes > 1 << 20
        assert renderer.driver.targets.held[QUEUES].size <= 1 << 20


def test_a_scene_past_what_the_device_can_address_is_refused_with_its_size(devices):
    with OfflineRenderer() as renderer:
        devices[0].limits.maxTexelBufferElements = (2 << 20) // buffers.TEXEL_BYTES
        scene = wall()
        scene.add_many(Box(), positions=np.random.default_rng(0).uniform(-99, 99, (50_000, 3)))
        with pytest.raises(RaywalkError, match=r"take \d+ MB, and .* at most 2 MB"):
            renderer.render(scene, (8, 8), 1)
        assert shows_wall(renderer.render(wall(), (8, 8), 1))


def test_memory_that_is_not_coherent_is_flushed_and_invalidated(monkeypatch, driver):
    """The host gets a copy of each mapping, so only what is flushed or invalidated gets across."""
    chosen, make, mapped = device.Device.memory_types, buffers.MappedBuffer.__init__, {}
    monkeypatch.setattr(
        device.Device, "memory_types", lambda *args: [(index, False) for index, _ in chosen(*args)]
    )

    def with_a_copy(self, *args, **kwargs):
        make(self, *args, **kwargs)
        mapped[self._memory] = (self.array, copy := np.zeros_like(self.array))
        self.array = copy

    def carry(name, *args):
        if name in ("vkFlushMappedMemoryRanges", "vkInvalidateMappedMemoryRanges"):
            real, copy = mapped[args[2].memory]
            np.copyto(*((real, copy) if "Flush" in name else (copy, real)))

    monkeypatch.setattr(buffers.MappedBuffer, "__init__", with_a_copy)
    driver.rule = carry
    with OfflineRenderer() as renderer:
        assert shows_wall(renderer.render(wall(), (8, 8), 1))
    assert np.allclose(live_pixel(), (137, 188, 225), atol=2)


def live_pixel():
    scene = wall()
    scene.tone_map = False
    with LiveRenderer((16, 16), Settings(denoise=False), byte_order="RGBA") as live:
        for _ in range(3):
            live.draw(scene)
        return live.finish().pixels[8, 8, :3].copy()


def test_a_queue_without_timestamps(monkeypatch, driver):
    choose = instance.choose_adapter

    def without_timestamps(*args):
        adapter = choose(*args)
        object.__setattr__(adapter, "timestamp_bits", 0)
        return adapter

    monkeypatch.setattr(device, "choose_adapter", without_timestamps)
    with OfflineRenderer() as renderer:
        assert shows_wall(renderer.render(wall(), (256, 128), 2))
    assert np.allclose(live_pixel(), (137, 188, 225), atol=2)
    assert not driver.calls["vkCmdWriteTimestamp"]


def test_a_released_scene_is_freed_although_the_picture_has_converged():
    with LiveRenderer((16, 16), Settings(view="albedo", samples=64)) as live:
        shown, other = wall(), wall()

        def settle():
            while live.draw(shown) or not live.converged:
                pass
            return live.memory_in_use

        before = settle()
        live.prepare(other)
        assert live.memory_in_use > before
        live.release(other)
        assert settle() <= before + 4096  # the other frame slot may get its read-back buffer
