"""Scenes in Jupyter: as a picture, and as a live view."""

import dataclasses
import importlib.util
import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import PIL.Image

from engine.app.launch import STILL_SAMPLES, STILL_SIZE, find_entry
from engine.app.options import Options
from engine.app.rendering import render
from engine.content.params import Bounces, to_numbers
from engine.core.console import print_warnings
from engine.core.errors import RaywalkError
from engine.core.types import Size
from engine.project.config import load_config
from engine.project.plugins import Build
from engine.scene.scene import Scene

if TYPE_CHECKING:
    from engine.app.remote.widget import LiveView

_live: list[LiveView] = []  # at most one, as SDL has one display


def png_of(scene: Scene) -> bytes:
    pixels = render(scene, STILL_SIZE, STILL_SAMPLES, display=True, denoise=True)
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def show(
    scene: Scene | Build | str | os.PathLike[str],
    *,
    size: Size = (800, 450),
    bounces: Bounces = None,
    device: str | int | None = None,
    config: str | os.PathLike[str] | None = None,
) -> LiveView:
    """The window in a notebook's cell. It returns at once, and shows what other cells do to the scene."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None or not hasattr(shell, "kernel"):
        raise RaywalkError("show() is for notebooks. Elsewhere, use engine.run(scene) or `raywalk --serve`")
    if importlib.util.find_spec("anywidget") is None:
        raise RaywalkError("show() needs anywidget. Run `%pip install anywidget`, and reload the page")
    from IPython.display import display

    from engine.app.remote.widget import LiveView

    print_warnings()
    width, height = map(round, to_numbers(size, 2, low=1))
    settings = load_config(None if config is None else Path(config))
    entry, build = find_entry(scene, settings, "show")
    # A key that opened a demo would leave no way back to this scene.
    settings = dataclasses.replace(settings, overlay=False, scenes={})
    while _live:
        _live.pop().close()
    options = Options((width, height), device=device, bounces=bounces)
    _live.append(view := LiveView(shell, settings, options, entry, build))
    display(view.widget)
    return view
