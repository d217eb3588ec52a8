"""Path guiding changes the noise of a picture, and nothing else."""

import math

import numpy as np
import pytest
from studio import FACING_DOWN, assert_mean, blocks, look, look_down, polygon_irradiance, scene_under

from engine import Box, Emissive, Material, Matte, Plane, Sphere
from engine.renderer import guiding, refinement
from engine.renderer.guiding import GuideSchedule
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings

SIZE, SAMPLES = (96, 96), 128
SKYLIGHT = [(0.3, 1, -0.2), (0.9, 1, -0.2), (0.9, 1, 0.4), (0.3, 1, 0.4)]


def floor_under_a_skylight():
    """No light sample goes to an even sky, so only bounces find it."""
    scene = look_down(scene_under(1.0), 1e-3, above=0.1)
    scene.add(Plane(1), Matte("white"))
    for x, z in [(0.3 - 200, 0), (0.9 + 200, 0), (0, -0.2 - 200), (0, 0.4 + 200)]:
        scene.add(Plane(400), Matte("black"), position=(x, 1, z), rotation=FACING_DOWN)
    return scene


def unguided(monkeypatch, renderer, *args, **options):
    with monkeypatch.context() as patch:
        patch.setattr(guiding, "FEWEST_PATHS", math.inf)
        return renderer.render(*args, **options)


def test_a_skylight_gives_lamberts_light_with_less_noise(renderer, monkeypatch):
    scene = floor_under_a_skylight()
    picture = renderer.render(scene, SIZE, SAMPLES, bounces=1)
    assert_mean(np.pi * picture, polygon_irradiance(SKYLIGHT))
    assert np.array_equal(picture, renderer.render(scene, SIZE, SAMPLES, bounces=1))
    assert picture.var() < 0.7 * unguided(monkeypatch, renderer, scene, SIZE, SAMPLES, bounces=1).var()


def test_even_light_is_no_noisier_for_it(renderer, monkeypatch):
    scene = look_down(scene_under(1.0), 1e-3, above=0.1)
    scene.add(Plane(1), Matte("white"))
    scene.add(Plane(0.8), Matte("black"), position=(0.5, 1, 0), rotation=FACING_DOWN)
    guided = renderer.render(scene, SIZE, SAMPLES, bounces=1)
    assert guided.var() < 1.15 * unguided(monkeypatch, renderer, scene, SIZE, SAMPLES, bounces=1).var()


def test_a_room_with_lamps_and_gloss_keeps_its_light(renderer, monkeypatch):
    scene = look(scene_under(), (0, 0, 1.9), fov=70)
    scene.add(Box(4), Matte((0.8, 0.6, 0.4)))
    scene.add(Sphere(0.7), Material("teal", roughness=0.5), position=(0.5, -1.3, -0.5))
    scene.add(Plane(1.5), Emissive("white", 5), position=(-1, 1.2, 1))
    guided = renderer.render(scene, SIZE, SAMPLES, bounces=4)
    plain = unguided(monkeypatch, renderer, scene, SIZE, SAMPLES, bounces=4, seed=1)
    assert blocks(guided, 32) == pytest.approx(blocks(plain, 32), rel=0.03)
    assert_mean(guided - plain + plain.mean(), plain.mean())


def test_the_window_guides_its_film_too(monkeypatch):
    def film():
        scene = floor_under_a_skylight()
        with LiveRenderer(SIZE, Settings(samples=16, bounces=1, target_fps=None, denoise=False)) as live:
            for _ in range(12):
                live.draw(scene)
            return live.radiance()

    monkeypatch.setattr(refinement, "CONVERGED_SAMPLES", SAMPLES)
    assert_mean(np.pi * (guided := film()), polygon_irradiance(SKYLIGHT))
    monkeypatch.setattr(guiding, "FEWEST_PATHS", math.inf)
    assert guided.var() < 0.9 * film().var()


@pytest.mark.parametrize("seed", range(20))
def test_guides_are_updated_after_all_training_and_never_without(seed):
    random = np.random.default_rng(seed)
    pixels, samples = int(10 ** random.uniform(3, 7)), int(10 ** random.uniform(0, 4))
    schedule, start, passes = GuideSchedule(pixels, samples), 0, []
    while start < samples:
        passes.append(schedule.next_pass(start))
        start = min(start + int(random.integers(1, 65)), schedule.round_end(start))
    if pixels * samples < guiding.FEWEST_PATHS or samples == 1:
        assert not any(passes)
        return
    assert [each.is_first for each in passes] == [True] + [False] * (len(passes) - 1)
    trained = sum(each.trains for each in passes)
    assert passes[trained].updates and not any(each.updates or each.trains for each in passes[trained + 1 :])
    assert sum(each.updates for each in passes) <= 2 + math.log2(samples)
