"""Upscaling, the way to the exact picture, exposure and bloom."""

import numpy as np
import pytest
from rooms import SIZE, error, frames, room, stroll

from engine import Emissive, Matte, Plane, Scene, Sphere
from engine.renderer import refinement
from engine.renderer.runtime import budget


@pytest.fixture
def weak(live, monkeypatch):
    """A device that affords half the size each way, and a quarter of a full picture a frame."""
    monkeypatch.setattr(budget, "FEWEST_PIXELS", SIZE[0] * SIZE[1] // 4)
    live.settings.target_fps = 10_000  # the floor then decides, whatever the clock says
    monkeypatch.setattr(budget, "SHARE_OF_FRAME", 1e-6)
    return live


def test_upscaling_beats_enlarging_and_allocates_nothing(weak, renderer, monkeypatch):
    monkeypatch.setattr(weak.context, "profile", weak.context.profile._replace(is_cpu=False))
    scene, _ = room()
    frames(weak, scene, 4)
    resources = set(weak.context.device.resources)
    for pixels in (4000, 2000, 3000, SIZE[0] * SIZE[1] // 4):
        monkeypatch.setattr(budget, "FEWEST_PIXELS", pixels)
        frames(weak, scene, 1)
    assert set(weak.context.device.resources) == resources
    *_, picture = frames(weak, scene, 32)
    assert (weak.picture.size, weak.picture.scale) == (SIZE, 0.5)
    reference = renderer.render(scene, SIZE, 512)
    enlarged = reference.reshape(SIZE[1] // 2, 2, -1, 2, 3).mean(axis=(1, 3)).repeat(2, 0).repeat(2, 1)
    assert error(picture, reference) < error(enlarged, reference)


def test_at_rest_the_picture_becomes_the_exact_one_without_a_pop(weak, renderer, monkeypatch):
    for name, value in {"CONVERGED_SAMPLES": 128, "SETTLING_FRAMES": 6, "DENOISED_FRAMES": 8}.items():
        monkeypatch.setattr(refinement, name, value)
    scene, _ = room()
    scene._index.rebuild()  # the trees of an offline render
    weak.settings.samples = weak.settings.bounces = 4
    frames(weak, scene, 12)
    pictures = [
        weak.finish()
        .pixels.astype(int)
        .repeat(SIZE[0] // weak.picture.size[0], 0)
        .repeat(SIZE[0] // weak.picture.size[0], 1)
    ]
    while not weak.converged:
        if (picture := weak.draw(scene)) and picture.size == SIZE:
            pictures.append(picture.pixels.astype(int))
    steps = np.abs(np.diff(pictures, axis=0))[..., :3].mean(axis=(1, 2, 3))
    assert steps[0] < 5 and steps[1:].max() < 1.5
    assert np.array_equal(weak.radiance(), renderer.render(scene, SIZE, 128, bounces=4))

    assert weak.draw(scene) is None and not any(slot.commands.is_pending for slot, _ in weak.driver._slots)
    stroll(scene)
    assert weak.draw(scene).scale == 0.5


def test_moving_again_in_the_middle_of_a_slow_frame_shows_no_stale_picture(weak, renderer, monkeypatch):
    monkeypatch.setattr(refinement, "SETTLING_FRAMES", 1)
    scene, _ = room()
    frames(weak, scene, 16)
    for rest in range(1, 10):
        frames(weak, scene, rest, lambda _: None)
        *_, picture = frames(weak, scene, 1)
        assert picture.mean() == pytest.approx(renderer.render(scene, SIZE, 8).mean(), rel=0.1)


def test_exposure_adapts_smoothly_unless_it_is_fixed(live):
    for exposure in (None, 0):
        scene, levels = Scene(), []
        scene.exposure, scene.sky = exposure, 0.01
        scene.add(Plane(100), Matte(0.5), rotation=(90, 0, 0))
        for number in range(40):
            scene.sky = 0.01 if number < 2 else 0.0025
            scene.advance(1 / 15)
            live.draw(scene)
            levels.append(live.finish().pixels[..., :3].mean())
        rises = np.diff(levels[2:])
        if exposure is None:
            assert levels[2] < 0.7 * levels[1] and levels[-1] == pytest.approx(levels[1], abs=2)
            assert -0.5 < rises.min() <= rises.max() < 12
        else:
            assert np.abs(rises).max() < 0.5


def test_a_bright_lamp_glows_a_little_and_only_under_the_tone_map(live):
    scene = Scene()
    scene.sky, scene.exposure, scene.camera.position = None, 0, (0, 0, 5)
    scene.add(Sphere(0.5), Emissive("white", 50))
    scene.add(Sphere(0.1), Matte(), position=(0, 0, 9))
    live.draw(scene)
    row = live.finish().pixels[SIZE[1] // 2, SIZE[0] // 2 :, 0].copy()
    assert row[0] > 250 and 128 > row[10] > row[16] > 2 >= row[40]
    scene.tone_map = False
    live.draw(scene)
    assert not live.finish().pixels[SIZE[1] // 2, SIZE[0] // 2 + 10 :, 0].any()


def test_dithering_keeps_shades_between_two_bytes(renderer):
    scene, means = Scene(), []
    scene.exposure = 0
    for light in np.linspace(0.1, 0.1012, 4):
        scene.sky = light
        means.append(renderer.render(scene, SIZE, 1, display=True).mean())
    assert np.diff(means) == pytest.approx((means[-1] - means[0]) / 3, rel=0.3)
    assert 0 < means[-1] - means[0] < 1
