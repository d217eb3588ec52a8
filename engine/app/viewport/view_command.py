"""The `render` command that gives what the active pane shows."""

import itertools
import math
import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.app.device.host import RendererHost
from engine.app.loading.open_scene import OpenScene
from engine.app.options import Options
from engine.app.viewport.panes import Panes
from engine.core.errors import RaywalkError
from engine.core.locations import DATA
from engine.core.names import join_for_shell, plain_stem
from engine.project.config import PACKAGED, Config, first_given
from engine.scene.cameras.orbit import pivot_of

if TYPE_CHECKING:
    from engine.scene.cameras.camera import Camera

STEEPEST_LOOK = 89  # degrees: beyond this, a point to look at no longer says which way is up


def view_command(opened: OpenScene, panes: Panes, host: RendererHost, config: Config, asked: Options) -> str:
    assert opened.built is not None
    if opened.given is not None and opened.entry.function != "build":
        raise RaywalkError("`render` cannot open this scene: it needs a file with a `def build(scene):`")
    options = {
        "--output": _free_name(opened.entry.name),
        "--size": "{}x{}".format(*panes.active.area.size),
    }
    options |= _camera_options(panes.camera()) | _picture_options(panes, host)
    options |= _scene_options(opened, asked)
    if opened.built.playback.hears("frame") and opened.built.scene.time:
        options["--time"] = f"{opened.built.scene.time:.3f}"
    if config.file.exists() and config.file not in (Path.cwd() / "config.toml", PACKAGED):
        options["--config"] = str(config.file)
    entry = opened.entry
    if entry.up:
        options["--up"] = entry.up
    # A name that starts with a dash would be read as an option, and an absolute path never does.
    registered = config.scenes.get(entry.name) == replace(entry, ground=None) and not entry.name.startswith(
        "-"
    )
    words = [*_program(), "render", entry.name if registered else str(entry.file)]
    for option, value in options.items():
        words += [f"{option}={value}"] if value.startswith("-") else filter(None, [option, value])
    return join_for_shell(words)


def _program() -> list[str]:
    in_checkout = Path(sys.argv[0]).name != "raywalk" and (DATA / "main.py").is_file()
    return [sys.executable, str(DATA / "main.py")] if in_checkout else ["raywalk"]


def _free_name(scene: str) -> str:
    stem = plain_stem(scene).lstrip("-")
    names = (f"{stem}-view{f'-{number}' * (number > 1)}.png" for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _camera_options(camera: Camera) -> dict[str, str]:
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
    if camera.shutter:
        options["--shutter"] = f"{camera.shutter:.6g}"
    return options | {"--aperture": f"{camera.aperture:.6g}"}


def _picture_options(panes: Panes, host: RendererHost) -> dict[str, str]:
    assert host.renderer is not None
    settings, options = host.renderer.settings, {}
    if panes.active is panes.raster:
        options["--raster"] = host.raster_settings.shading
    else:
        options["--bounces"] = str(first_given(settings.bounces, "auto"))
        if settings.view != "path":
            options["--view"] = settings.view
        elif settings.only_bounce is not None:
            options["--only-bounce"] = str(settings.only_bounce)
        elif settings.light != "all":
            options["--light"] = settings.light
    return options


def _scene_options(opened: OpenScene, asked: Options) -> dict[str, str]:
    """An empty value is an option that takes none."""
    assert opened.built is not None
    scene, options = opened.built.scene, {}
    if scene.exposure != opened.built.exposure or asked.overrides.exposure is not None:
        options["--exposure"] = "auto" if scene.exposure is None else f"{scene.exposure:g}"
    if scene.tone_map != opened.built.tone_map or asked.overrides.tone_map is not None:
        options["--tone-map" if scene.tone_map else "--no-tone-map"] = ""
    if opened.dropped_sky is not None:
        options["--sky"] = str(opened.dropped_sky.absolute())
    elif asked.overrides.sky is scene.sky:
        options |= asked.sky_options
    if not opened.entry.is_plugin or opened.entry.ground is not None:
        from engine.scene.cameras.ground import ground_of  # numba, which the window must not wait for

        options["--ground" if (ground := ground_of(scene)) and ground.visible else "--no-ground"] = ""
    return options


def _numbers(values: Iterable[float], decimals: int) -> str:
    return ",".join(f"{value:z.{decimals}f}".rstrip("0").rstrip(".") for value in values)
