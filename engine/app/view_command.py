"""The `render` command that gives what the active pane shows."""

import itertools
import math
import os
import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from engine.app.display.screenshots import plain_stem
from engine.core.errors import RaywalkError
from engine.core.locations import DATA
from engine.project.config import PACKAGED
from engine.scene.cameras.orbit import pivot_of

if TYPE_CHECKING:
    from engine.app.loading.stage import Stage
    from engine.app.loop import App
    from engine.scene.cameras.camera import Camera

STEEPEST_LOOK = 89  # degrees: beyond this, a point to look at no longer says which way is up


def view_command(app: "App") -> str:
    stage = app.director.current
    assert stage is not None and stage.scene is not None
    if stage.build is not None and stage.entry.function != "build":
        raise RaywalkError("`render` cannot open this scene: it needs a file with a `def build(scene):`")
    options = {
        "--output": _free_name(stage.entry.name),
        "--size": "{}x{}".format(*app.panes.active.rect.size),
    }
    options |= _camera_options(app.panes.camera()) | _picture_options(app, stage)
    if stage.scene._handlers["frame"] and stage.scene.time:
        options["--time"] = f"{stage.scene.time:.3f}"
    if app.config.file.exists() and app.config.file not in (Path.cwd() / "config.toml", PACKAGED):
        options["--config"] = str(app.config.file)
    entry = stage.entry
    # A name that starts with a dash would be read as an option, and an absolute path never does.
    registered = app.config.scenes.get(entry.name) == entry and not entry.name.startswith("-")
    words = [*_program(), "render", entry.name if registered else str(entry.file)]
    for option, value in options.items():
        words += [f"{option}={value}"] if value.startswith("-") else filter(None, [option, value])
    return join_for_shell(words)


def join_for_shell(words: list[str], windows: bool = os.name == "nt") -> str:
    """Refuses a word that no quoting keeps as text."""
    for word in words:
        # cmd and PowerShell each act on some of these inside double quotes, the only kind that they share.
        if not word.isprintable() or (windows and re.search('["%!$`\u201c-\u201e]|\\\\$', word)):
            raise RaywalkError(f"{word!r} has a character that cannot be put in a command safely; rename it")
    if not windows:
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w:\\/-][\w.:\\/-]*", word) else f'"{word}"' for word in words)


def _program() -> list[str]:
    in_checkout = Path(sys.argv[0]).name != "raywalk" and (DATA / "main.py").is_file()
    return [sys.executable, str(DATA / "main.py")] if in_checkout else ["raywalk"]


def _free_name(scene: str) -> str:
    stem = plain_stem(scene).lstrip("-")
    names = (f"{stem}-view{f'-{number}' * (number > 1)}.png" for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _camera_options(camera: "Camera") -> dict[str, str]:
    decimals = max(4 - math.floor(math.log10(camera.focus_distance)), 4)
    options = {
        "--eye": _numbers(camera.position, decimals),
        "--look-at": _numbers(pivot_of(camera), decimals),
    }
    if camera.rotation.z or abs(camera.rotation.x) > STEEPEST_LOOK:
        options["--rotation"] = _numbers(camera.rotation, 4)
    if camera.projection == "orthographic":
        options["--ortho"] = f"{camera.view_height:.6g}"
    else:
        options["--fov"] = f"{camera.fov:.6g}"
    return options | {"--aperture": f"{camera.aperture:.6g}"}


def _picture_options(app: "App", stage: "Stage") -> dict[str, str]:
    """An empty value is an option that takes none."""
    scene, renderer = stage.scene, app.viewport.renderer
    assert scene is not None and renderer is not None
    settings, options = renderer.settings, {}
    if app.panes.active is app.panes.raster:
        options["--raster"] = app.viewport.raster_settings.shading
    else:
        options["--bounces"] = str(settings.bounces)
        if settings.view != "path":
            options["--view"] = settings.view
        elif settings.only_bounce is not None:
            options["--only-bounce"] = str(settings.only_bounce)
        elif settings.light != "all":
            options["--light"] = settings.light
    if scene.exposure != stage.as_built["exposure"] or app.options.overrides.exposure is not None:
        options["--exposure"] = "auto" if scene.exposure is None else f"{scene.exposure:g}"
    if scene.tone_map != stage.as_built["tone_map"] or app.options.overrides.tone_map is not None:
        options["--tone-map" if scene.tone_map else "--no-tone-map"] = ""
    if stage.dropped_sky is not None:
        options["--sky"] = str(stage.dropped_sky.absolute())
    elif app.options.overrides.sky is scene.sky:
        options |= app.options.sky_options
    return options


def _numbers(values: Iterable[float], decimals: int) -> str:
    return ",".join(f"{value:z.{decimals}f}".rstrip("0").rstrip(".") for value in values)
