"""Colour bars, in stills, in the window and in its screenshots."""

import copy
from pathlib import Path

import matplotlib
import numpy as np
import PIL.Image
import pytest
from desktop import save
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.app.ui.colorbars import ticks_of

SCENE = """
    from engine import Mesh

    def build(scene):
        scene.sky = "black"
        node = scene.add(Mesh([(0, 0, 9)] * 3, values=[1, 2, 3], cmap="turbo"), name="mapped")
        scene.colorbar(node, "Speed")
"""


def where(pixels, cmap, share):
    """The mean (x, y) of the pixels that show a colour of the map, or None."""
    color = 255 * np.array(matplotlib.colormaps[cmap](share)[:3])
    rows, columns = np.nonzero(np.abs(pixels[..., :3] - color).max(axis=2) < 8)
    return (columns.mean(), rows.mean()) if len(rows) > 8 else None


def shows_upright_bar(pixels, cmap):
    low, high = where(pixels, cmap, 0.2), where(pixels, cmap, 0.8)
    return bool(low and high) and low[0] == high[0] > 0.75 * pixels.shape[1] and high[1] < low[1]


def test_the_window_its_screenshot_and_a_still_show_it(play):
    save("bar.py", SCENE)
    player = play("bar.py", size=(480, 360))
    player.scene.find("mapped").shape.cmap = "plasma"
    player.frames()
    player.press("F12")
    player.until(lambda: any(file.stat().st_size for file in Path().rglob("bar-0001.png")))
    assert shows_upright_bar(np.array(PIL.Image.open(next(Path().rglob("bar-0001.png")))), "plasma")
    assert shows_upright_bar(engine.render("bar.py", (480, 360), 1, display=True), "turbo")


def test_it_follows_its_source_and_a_copy_follows_the_copy():
    scene = engine.Scene()
    node = scene.add(engine.Mesh(np.eye(3), values=[1, 2, 3]))
    bar = scene.colorbar(node)
    assert bar.scale.limits == (1, 3)
    _, twin = copy.deepcopy((scene, bar))
    node.shape.values = [5, np.nan, 8]
    assert bar.scale.limits == (5, 8) and twin.scale.limits == (1, 3)
    node.remove()
    assert bar.scale is None and scene.colorbar(clim=(0, 9), cmap="gray").scale.limits == (0, 9)
    with pytest.raises(ValueError, match="given `values`"):
        scene.colorbar(scene.add(engine.Box()))


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e4, 1e4), st.floats(1e-3, 1e4), st.integers(-20, 20), st.integers(2, 8))
def test_ticks_lie_within_the_range_and_say_their_value(low, span, exponent, most):
    low, span = low * 10.0**exponent, span * 10.0**exponent
    ticks = ticks_of((low, low + span), most)
    assert 2 <= len(ticks) <= 10
    for at, text in ticks.items():
        assert -1e-4 <= (at - low) / span <= 1 + 1e-4 and abs(float(text) - at) < 1e-4 * span
