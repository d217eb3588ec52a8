"""No submit takes long. The device's clock is replaced by one that charges for each path and pixel."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import engine
from engine import Matte, Plane, Scene, Sphere
from engine.core.interrupts import ctrl_c_put_off
from engine.gpu.commands import Commands
from engine.renderer import offline, still
from engine.renderer.live import LiveRenderer
from engine.renderer.passes.linear import Linear
from engine.renderer.passes.pathtrace import PathTrace
from engine.renderer.runtime import budget
from engine.renderer.runtime.frame import Frame
from engine.renderer.settings import Settings

SIZE = (160, 120)


def ball():
    scene = Scene()
    scene.sky = 1
    scene.add(Plane(size=99), Matte("gray"))
    scene.add(Sphere(), Matte("red"), position=(0, 1, 3))
    return scene


def slow_device(monkeypatch, milliseconds_a_path, milliseconds_a_filtered_pixel=0):
    """Returns the list that gets each submit's milliseconds."""
    durations, recorded = [], defaultdict(Counter)
    admit, read = Frame.admit, Commands._read_timestamps

    def count(self, workload, pieces, each):
        pieces = admit(self, workload, pieces, each)
        cost = milliseconds_a_path if workload is self.budget.path else milliseconds_a_filtered_pixel
        recorded[self.commands][self._timer] += pieces * each * cost
        return pieces

    def charge(self):
        spent = recorded.pop(self, Counter())
        durations.append(spent.total())
        return {name: self._before_pause.get(name, 0) + spent[name] for name in read(self)}

    monkeypatch.setattr(Frame, "admit", count)
    monkeypatch.setattr(Commands, "_read_timestamps", charge)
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
        patch.setattr(Frame, "admit", lambda self, workload, pixels, samples: pixels)
        whole = frames(denoise)
    durations = slow_device(monkeypatch, 0.05)
    assert np.array_equal(frames(denoise), whole)
    assert sum(durations) == pytest.approx(2 * 8 * 160 * 120 * 0.05)
    assert durations[0] < 1000
    assert max(durations[1:]) <= budget.LONGEST_SUBMIT_MILLISECONDS


def test_slow_denoising_is_cut_up_and_has_the_same_pixels(monkeypatch):
    whole = frames(denoise=True)
    monkeypatch.setattr(budget, "FIRST_FILTERED_PIXELS", 10_000)  # as the picture is small
    durations = slow_device(monkeypatch, 1e-6, 0.02)
    assert np.array_equal(frames(denoise=True), whole)
    assert sum(durations) > 2 * 3000
    assert max(durations) < 1.01 * budget.LONGEST_SUBMIT_MILLISECONDS


@pytest.mark.parametrize("denoise", [False, True])
def test_a_fast_device_soon_takes_each_frame_in_one_submit(monkeypatch, denoise):
    durations = slow_device(monkeypatch, 1e-6, 1e-7)
    with LiveRenderer(SIZE, Settings(samples=4, target_fps=None, denoise=denoise)) as live:
        scene = ball()
        live.draw(scene), live.finish()
        durations.clear()
        for _ in range(3):
            live.draw(scene), live.finish()
    assert len(durations) == 3


@pytest.mark.parametrize("denoise", [False, True])
def test_a_still_on_a_slow_device(monkeypatch, denoise):
    durations = slow_device(monkeypatch, 0.05)
    engine.render(ball(), SIZE, 4, denoise=denoise, bounces=2)
    assert sum(durations) == pytest.approx(4 * 160 * 120 * 0.05)
    assert max(durations) < 1000


def test_tiles_make_the_same_picture(renderer, monkeypatch):
    whole = renderer.render(ball(), (50, 37), 2)
    monkeypatch.setattr(still, "TILE", (16, 16))
    assert np.array_equal(renderer.render(ball(), (50, 37), 2), whole)


def test_the_widest_still(renderer):
    scene = Scene()
    scene.sky = (0.25, 0.5, 1)
    assert (renderer.render(scene, (16384, 3), 1) == (0.25, 0.5, 1)).all()


@pytest.mark.parametrize(
    ("owner", "step", "frame"),
    [(Frame, "begin", 0), (PathTrace, "record", 0), (PathTrace, "record", 2), (Linear, "record", 3)],
)
def test_ctrl_c_at_any_step_keeps_the_tiles_so_far(renderer, monkeypatch, ctrl_c_in, owner, step, frame):
    call = frame // 2  # each tile takes one frame to trace and one to read
    scene = Scene()
    scene.sky = 0.5
    monkeypatch.setattr(still, "TILE", (8, 8))
    ctrl_c_in(owner, step, frame)
    with pytest.raises(offline.Interrupted) as caught:
        renderer.render(scene, (80, 8), 1)
    assert (caught.value.picture[:, : 8 * (call + 1)] == 0.5).all()
    assert not caught.value.picture[:, 8 * (call + 2) :].any()


def test_a_second_ctrl_c_does_not_wait(ctrl_c_in):
    ctrl_c_in(np, "ones", presses=2)
    results = []
    with pytest.raises(KeyboardInterrupt), ctrl_c_put_off():
        results.append(np.ones(1))
    assert not results


def test_a_render_works_off_the_main_thread(renderer):
    scene = Scene()
    scene.sky = 0.5
    with ThreadPoolExecutor() as pool:
        assert (pool.submit(renderer.render, scene, (8, 8), 1).result() == 0.5).all()


def test_a_denoised_tile_that_is_interrupted_at_once_stays_black(renderer, monkeypatch):
    def interrupt_the_second_tile(share):
        if share > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(still, "DENOISED_TILE", (160, 120))
    monkeypatch.setattr(budget, "FIRST_PATHS", 256)
    monkeypatch.setattr(budget, "GROWTH", 1)
    with pytest.raises(offline.Interrupted) as caught:
        renderer.render(ball(), (320, 120), 1, denoise=True, progress=interrupt_the_second_tile)
    assert (caught.value.picture[:, :160].max(axis=2) > 0).all()
    assert not caught.value.picture[:, 160:].any()
