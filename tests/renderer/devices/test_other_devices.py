"""Devices unlike the one at hand, as far as a changed description or a wrapped call can stand in for them."""

import dataclasses
import time

import numpy as np
import pytest
from raster_scenes import agreement, menagerie

from engine import RaywalkError
from engine.gpu import buffers, device, instance
from engine.gpu.api import Struct, call, ffi, lib, vk
from engine.gpu.buffers import Buffer, MappedBuffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource
from engine.renderer.light_paths import trace_paths
from engine.renderer.live import LiveRenderer
from engine.renderer.raster import planner
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.raster.view import RasterView
from engine.renderer.settings import Settings

SIZE = (48, 32)
LOCAL, VISIBLE, COHERENT, CACHED, AMD_COHERENT = 1, 2, 4, 8, 64


def everything_drawn(**options):
    scene = menagerie()
    scene.add_lines([(0, 0, 4), (2, 2, 4)])
    scene.exposure = None
    with LiveRenderer(SIZE, Settings(target_fps=None, samples=2, bounces=2), **options) as live:
        live.prepare(scene)
        view = RasterView(live, SIZE, RasterSettings("lit"))
        live.overlay.selected = view.selected = scene.nodes[2]
        for _ in range(3):
            scene.nodes[-2].position.x += 0.5
            live.draw(scene)
            view.draw(scene)
        pictures = np.vstack([live.finish().pixels, view.finish().pixels]).astype(int)
        return pictures, [path.light for path in trace_paths(live, scene, (24, 20))]


@pytest.fixture(scope="module")
def usual():
    return everything_drawn()


def assert_as_usual(usual):
    pictures, lights = everything_drawn()
    assert agreement(pictures, usual[0], 2) > 0.99
    assert np.allclose(lights, usual[1], rtol=1e-3)


def test_memory_that_is_not_coherent(usual, monkeypatch):
    """The host sees a copy, which only a flush or an invalidate brings in line with the device's."""
    create = MappedBuffer.__init__

    def create_apart(self, *args):
        create(self, *args)
        self._is_coherent, self.real, self.array = False, self.array, np.zeros_like(self.array)

    def moving(method, source, target):
        def move(self):
            method(self)
            getattr(self, target)[:] = getattr(self, source)

        return move

    monkeypatch.setattr(MappedBuffer, "__init__", create_apart)
    monkeypatch.setattr(MappedBuffer, "flush", moving(MappedBuffer.flush, "array", "real"))
    monkeypatch.setattr(MappedBuffer, "invalidate", moving(MappedBuffer.invalidate, "real", "array"))
    assert_as_usual(usual)


def test_new_memory_that_is_not_zero(usual, monkeypatch):
    allocate = Resource.allocate

    def allocate_dirty(self, kind, *args):
        if self.device.adapter.kind != "cpu":
            pytest.skip("needs memory that the host can write")
        before, address = self.allocated, ffi.new("void **")
        memory, is_coherent = allocate(self, kind, *args)
        if kind == "Buffer":
            call("vkMapMemory", self.device.handle, memory, 0, buffers.WHOLE_SIZE, 0, address)
            np.frombuffer(ffi.buffer(address[0], self.allocated - before), np.uint8)[:] = 0xFF
            lib.vkUnmapMemory(self.device.handle, memory)
        return memory, is_coherent

    monkeypatch.setattr(Resource, "allocate", allocate_dirty)
    assert_as_usual(usual)


def pretend(monkeypatch, **fields):
    describe = instance._describe
    monkeypatch.setattr(instance, "_describe", lambda *args: dataclasses.replace(describe(*args), **fields))


def test_a_queue_without_timestamps(usual, monkeypatch):
    pretend(monkeypatch, timestamp_bits=0)
    assert_as_usual(usual)
    gpu = Device()
    commands, clock = Commands(gpu), [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    commands.begin()
    commands.submit()
    clock[0] += 5  # the host's own work is not the frame's time
    commands.wait()
    assert commands.wall_milliseconds == 0
    gpu.close()


def test_the_gpu_kernel_that_refills_its_lanes(usual, monkeypatch):
    pretend(monkeypatch, kind="integrated")
    assert agreement(everything_drawn(tracing="compute")[0], usual[0], 2) > 0.97


def test_without_multisampling_the_raster_view_has_one_sample(renderer, monkeypatch):
    expected = renderer.render(menagerie(), SIZE, raster=RasterSettings(msaa=False))
    monkeypatch.setattr(planner, "can_multisample", lambda *_: False)
    with type(renderer)() as other:
        assert np.array_equal(other.render(menagerie(), SIZE, raster=True), expected)


def memory_of(*types):
    listed = [*types, *[(0, 0)] * (32 - len(types))]
    return Struct("VkPhysicalDeviceMemoryProperties", memoryTypeCount=len(types), memoryTypes=listed)


@pytest.mark.parametrize(
    ("types", "expected"),
    [
        (  # AMD: a small heap that both can reach, and types that need a feature
            [
                (LOCAL | AMD_COHERENT, 0),
                (LOCAL, 0),
                (VISIBLE | COHERENT, 1),
                (LOCAL | VISIBLE | COHERENT, 2),
                (VISIBLE | COHERENT | CACHED, 1),
            ],
            {"device": [1, 3, 2], "upload": [2, 3], "readback": [4, 3]},
        ),
        (  # one heap, whose cached memory is not coherent
            [(LOCAL, 0), (LOCAL | VISIBLE | COHERENT, 0), (LOCAL | VISIBLE | CACHED, 0)],
            {"device": [0], "upload": [1], "readback": [2]},
        ),
    ],
)
def test_the_choice_of_memory(monkeypatch, types, expected):
    pretend(monkeypatch, memory_properties=memory_of(*types))
    gpu = Device()
    assert {use: [index for index, _ in gpu.memory_types(2**32 - 1, use)] for use in expected} == expected
    gpu.close()


def test_a_full_heap_gives_way_to_the_next_and_then_to_a_message(monkeypatch):
    gpu, refusals = Device(), [1]

    class Refusing:
        def __getattr__(self, name):
            return getattr(lib, name)

        def vkAllocateMemory(self, *args):
            refusals[0] -= 1
            return vk.VK_ERROR_OUT_OF_DEVICE_MEMORY if refusals[0] >= 0 else lib.vkAllocateMemory(*args)

    types = gpu.memory_types
    monkeypatch.setattr(gpu, "memory_types", lambda *args: types(*args)[:1] * 2)
    monkeypatch.setattr(device, "lib", Refusing())
    kept = Buffer(gpu, 1024)
    refusals[0] = 2
    with pytest.raises(RaywalkError, match="out of memory"):
        Buffer(gpu, 1024)
    gpu.adapter.largest_allocation = 2 << 20
    with pytest.raises(RaywalkError, match="at most 2 MB in one piece, and 3 MB"):
        Buffer(gpu, 3 << 20)
    assert list(gpu.resources) == [kept]
    gpu.close()


def test_a_picture_too_large_for_a_storage_buffer_is_refused():
    with LiveRenderer(SIZE) as live:
        live.context.device.limits.maxStorageBufferRange = 1 << 27
        with pytest.raises(RaywalkError, match="at most 33,554,432 pixels"):
            RasterView(live, (8192, 8192))


@pytest.mark.parametrize(
    ("flags", "expected"), [([4, 6, 7], (2, True)), ([5, 6], (1, False)), ([5], (None, False))]
)
def test_the_choice_of_queue(flags, expected):
    assert instance.choose_family(flags) == expected
