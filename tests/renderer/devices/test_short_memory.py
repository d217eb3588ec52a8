"""Devices with little memory, and drivers whose timestamps say little."""

import dataclasses

import numpy as np
import pytest
from faulty_driver import NO_MEMORY, FaultyDriver
from studio import look, scene_under

from engine import DeviceFault, Matte, Plane
from engine.gpu import device, instance
from engine.gpu.commands import Commands
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings

SIZE = (640, 360)


def grey_floor():
    scene = look(scene_under(1.0), (0, 2, 0.5))
    scene.add(Plane(100), Matte(0.5))
    return scene


def opened(size=SIZE, target_fps=None):
    """Hardware builds need 16 MB of scratch, which these toy devices lack whatever the picture's size."""
    return LiveRenderer(size, Settings(samples=1, bounces=1, target_fps=target_fps), tracing="compute")


def pretend(monkeypatch, **fields):
    describe = instance._describe
    monkeypatch.setattr(instance, "_describe", lambda *args: dataclasses.replace(describe(*args), **fields))


def assert_smaller_but_right(live, scene):
    live.draw(scene)
    picture = live.finish()
    assert 0.3 < picture.scale < 0.95
    assert picture.size == pytest.approx(np.multiply(SIZE, picture.scale), abs=2)
    assert live.radiance().mean() == pytest.approx(0.5, rel=0.02)


@pytest.mark.parametrize("limit", [{"memory": 48 << 20}, {"largest_allocation": 6 << 20}], ids=str)
def test_a_small_device_gets_fewer_pixels(monkeypatch, limit):
    pretend(monkeypatch, **limit)
    with opened() as live:
        assert_smaller_but_right(live, grey_floor())
        assert live.memory_in_use < limit.get("memory", np.inf)


def test_so_does_one_that_other_programs_have_filled(monkeypatch):
    driver, scene, free = FaultyDriver(monkeypatch), grey_floor(), [30 << 20]
    with opened() as live:
        driver.rule = lambda name, *args: (
            NO_MEMORY * (name == "vkAllocateMemory" and live.memory_in_use + args[1].allocationSize > free[0])
        )
        assert_smaller_but_right(live, scene)
        free[0] = 1 << 20
        live.resize((700, 400))
        with pytest.raises(DeviceFault, match="out of memory"):
            live.draw(scene)


def test_a_resize_never_holds_both_sizes(monkeypatch):
    scene, peaks, allocate = grey_floor(), [], device.Resource.allocate

    def allocate_and_note(self, *args):
        allocated = allocate(self, *args)
        peaks.append(self.device.memory_in_use)
        return allocated

    monkeypatch.setattr(device.Resource, "allocate", allocate_and_note)
    with opened() as live:
        live.draw(scene)
        live.resize((SIZE[0] + 8, SIZE[1]))
        for _ in range(4):
            live.draw(scene)
        assert max(peaks) < 1.05 * live.memory_in_use


@pytest.mark.parametrize("last_share", [0, 1], ids=["all at one time", "all in the last"])
def test_the_governor_copes_with_timestamps_that_are_not_per_pass(monkeypatch, last_share):
    def lumped(self, read=Commands._read_timestamps):
        spent = read(self)
        return dict.fromkeys(spent, 0.0) | {"copy": last_share * sum(spent.values())}

    monkeypatch.setattr(Commands, "_read_timestamps", lumped)
    scene = grey_floor()
    with opened(target_fps=10_000) as live:  # which no device holds
        live.settings.samples = None
        for _ in range(8):
            scene.camera.position.x += 0.01
            live.draw(scene)
        picture = live.finish()
    assert picture.scale < 0.5 and picture.trace_ms is None
