import runpy

import numpy as np
import PIL.Image
import pygame
import pytest

import engine
from engine.core.locations import DATA


def red_over_blue():
    scene = engine.Scene()
    scene.tone_map, scene.sky = False, "red"
    scene.add(engine.Plane(size=1e4), engine.Emissive("blue", strength=1))
    return scene


@pytest.mark.parametrize(
    "surface_format",
    [(0, 32), (pygame.SRCALPHA, 32), (0, 24), (0, 16), (0, 32, (0xFF, 0xFF00, 0xFF0000, 0))],
    ids=["xrgb", "argb", "24", "16", "xbgr"],
)
def test_draws_into_part_of_a_surface_of_any_format(surface_format):
    surface = pygame.Surface((41, 31), *surface_format)
    surface.fill("green")
    with engine.Renderer(validate=True, samples=1, target_fps=None) as renderer:
        renderer.draw(red_over_blue(), surface.subsurface((3, 2, 35, 27)))
    assert not surface.get_locked()
    corners = [surface.get_at(point) for point in ((3, 2), (37, 2), (3, 28), (37, 28), (2, 2), (38, 29))]
    expected = [pygame.Color(name) for name in ("red", "red", "blue", "blue", "green", "green")]
    np.testing.assert_allclose(list(map(tuple, corners)), list(map(tuple, expected)), atol=8)


def test_waiting_shows_the_newest_change_on_a_surface_large_enough_for_threads():
    scene, surface = engine.Scene(), pygame.Surface((1201, 701), 0, 32)
    scene.tone_map = False
    with engine.Renderer(validate=True, samples=1, target_fps=None, denoise=False) as renderer:
        for color in ("red", "blue"):
            scene.sky = color
            renderer.draw(scene, surface, wait=True)
            assert np.abs(pygame.surfarray.array3d(surface) - np.array(pygame.Color(color)[:3])).max() <= 1


def test_the_array_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(DATA / "examples/render_to_array.py"))
    assert names["radiance"].shape == (36, 64, 3) and PIL.Image.open("glass.png").size == (320, 180)
