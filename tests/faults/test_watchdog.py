"""No submit takes long. The device's clock is replaced by one that charges a fixed time for each path."""

import numpy as np
import pytest

from engine import Matte, Plane, Scene, Sphere
from engine.gpu.commands import Commands
from engine.renderer import offline, pacing
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings
from engine.renderer.tracer import Tracer

SIZE = (160, 120)


def ball():
    scene = Scene()
    scene.sky = 1
    scene.add(Plane(size=99), Matte("gray"))
    scene.add(Sphere(), Matte("red"), position=(0, 1, 3))
    return scene


def slow_device(monkeypatch, milliseconds_a_path):
    """Returns the list that gets each submit's milliseconds."""
    durations, recorded = [], {}
    trace, read = Tracer._trace_batch, Commands._read_marks

    def count(self, commands, kernels, batch, *args):
        recorded[commands] = recorded.get(commands, 0) + batch[1] * batch[3]
        trace(self, commands, kernels, batch, *args)

    def charge(self):
        durations.append(recorded.pop(self, 0) * milliseconds_a_path)
        return read(self) | {"trace": self._before_pause.get("trace", 0) + durations[-1]}

    monkeypatch.setattr(Tracer, "_trace_batch", count)
    monkeypatch.setattr(Commands, "_read_marks", charge)
    return durations


def frames(denoise):
    scene, settings = ball(), Settings(samples=8, target_fps=None, denoise=denoise, bounces=2)
    with LiveRenderer(SIZE, settings) as live:
        for _ in range(2):
            live.draw(scene)
        return live.finish().pixels.copy()


@pytest.mark.parametrize("denoise", [False, True])
def test_a_frame_of_many_seconds_is_cut_up_and_has_the_same_pixels(monkeypatch, denoise):
    with monkeypatch.context() as patch:
        patch.setattr(pacing.Pacer, "admit", lambda self, pace, pixels, samples: pixels)
        whole = frames(denoise)
    durations = slow_device(monkeypatch, 0.05)
    assert np.array_equal(frames(denoise), whole)
    assert sum(durations) == pytest.approx(2 * 8 * 160 * 120 * 0.05)
    assert durations[0] < 1000
    assert max(durations[1:]) <= pacing.LONGEST_MILLISECONDS


def test_a_fast_device_soon_takes_each_frame_in_one_submit(monkeypatch):
    durations = slow_device(monkeypatch, 1e-6)
    with LiveRenderer(SIZE, Settings(samples=4, target_fps=None, denoise=False)) as live:
        scene = ball()
        live.draw(scene), live.finish()
        durations.clear()
        for _ in range(3):
            live.draw(scene), live.finish()
    assert len(durations) == 3


@pytest.mark.parametrize("denoise", [False, True])
def test_a_still_on_a_slow_device(monkeypatch, denoise):
    durations = slow_device(monkeypatch, 0.05)
    offline.render(ball(), SIZE, 4, denoise=denoise, bounces=2)
    assert sum(durations) == pytest.approx(4 * 160 * 120 * 0.05)
    assert max(durations) < 1000


def test_tiles_make_the_same_picture(renderer, monkeypatch):
    whole = renderer.render(ball(), (50, 37), 2)
    monkeypatch.setattr(offline, "TILE", (16, 16))
    assert np.array_equal(renderer.render(ball(), (50, 37), 2), whole)


def test_the_widest_still(renderer):
    scene = Scene()
    scene.sky = (0.25, 0.5, 1)
    assert (renderer.render(scene, (16384, 3), 1) == (0.25, 0.5, 1)).all()
