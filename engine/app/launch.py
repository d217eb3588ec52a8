"""Opens the window, for the command line and for `engine.run`."""

import os
import socket
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.app.display.screenshots import write_new_png
from engine.app.display.window import NoDisplay
from engine.app.loop import App
from engine.app.options import Options
from engine.content.params import Bounces
from engine.core.console import print_warnings, progress_bar, say
from engine.core.mistakes import is_users_file
from engine.core.precompiling import allow_helpers
from engine.core.types import Size
from engine.project.config import Config, SceneEntry, first_given, load_config
from engine.project.levels import entry_of
from engine.project.plugins import Build, run_requests

if TYPE_CHECKING:
    from engine.scene.scene import Scene

STILL_SIZE, STILL_SAMPLES = (640, 360), 32


def run(
    build: Build | Scene | str | os.PathLike[str] | None = None,
    *,
    size: Size | None = None,
    fullscreen: bool = False,
    game: bool = False,
    title: str | None = None,
    bounces: Bounces = None,
    device: str | int | None = None,
    validate: bool = False,
    tracing: str | None = None,
    config: str | os.PathLike[str] | None = None,
) -> None:
    """Opens the window on a `build(scene)` function, a `Scene`, a scene's name or a file, until it is closed.

    When `build` is a top-level function, saving its file runs that again and shows the change.
    A `game` has no overlay, and of the engine's keys only movement, fullscreen and the screenshot.
    """
    if (requests := run_requests.get()) is not None:
        requests.append(build)
        return
    print_warnings()
    settings = load_config(None if config is None else Path(config))
    options = Options(size, fullscreen, device, validate, bounces, tracing=tracing)
    options.game, options.title = game, None if title is None else str(title)
    launch(settings, options, *find_entry(build, settings, "run"))


def find_entry(given: Any, config: Config, caller: str) -> tuple[SceneEntry, Any]:
    """With the function or the scene, if one was given."""
    if given is None or isinstance(given, str | os.PathLike):
        return config.find_scene(None if given is None else os.fspath(given)), None
    if callable(given) or hasattr(given, "advance"):
        return entry_of(given), given
    raise TypeError(
        f"{caller}() takes a build(scene) function, a Scene, a scene's name or a file, got {given!r}"
    )


def launch(config: Config, options: Options, entry: SceneEntry, build: Any = None) -> None:
    allow_helpers()
    if options.port is not None:
        _serve(config, options, options.port, entry)
        return
    try:
        app = App(config, options)
    except NoDisplay as error:
        say(f"{error}, so {entry.name} is rendered to a picture instead")
        say("to walk around in it from a browser, start raywalk with --serve")
        say(f"saved {_render_still(config, options, entry, build)}")
        return
    with app:
        open_scene(app, entry, build)
        app.run()


def open_scene(app: App, entry: SceneEntry, build: Any) -> None:
    app.director.open(entry, build)
    if build is not None and entry.function and app.director.wanted:
        for file in _modules_beside(entry.file):
            app.director.wanted.files.add(file)


def _serve(config: Config, options: Options, port: int, entry: SceneEntry) -> None:
    from engine.app.remote.opening import open_remote
    from engine.app.remote.server import serving

    app, stream = open_remote(config, options)
    with app, serving(stream, port) as (port, address):
        print(address, flush=True)
        say("open that address in a browser, and keep it to yourself. Ctrl-C stops the server")
        say(
            f"from another machine, first run there: ssh -N -L {port}:127.0.0.1:{port} {socket.gethostname()}"
        )
        app.director.open(entry)
        app.run()


def _modules_beside(script: Path) -> list[Path]:
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    return [
        Path(file)
        for file in files
        if file and Path(file).is_relative_to(script.parent) and is_users_file(file)
    ]


def _render_still(config: Config, options: Options, entry: SceneEntry, build: Any) -> Path:
    from engine.app.rendering import render
    from engine.project.timeline import Timeline

    size = options.size or STILL_SIZE
    with (
        Timeline(entry, options.overrides, size, build=build, config=config) as timeline,
        progress_bar(f"Rendering {entry.name}") as progress,
    ):
        scene = timeline.scene
        pixels = render(
            scene,
            size=size,
            spp=STILL_SAMPLES,
            bounces=first_given(options.bounces, scene.bounces, config.bounces),
            view=options.settings.get("view", "path"),
            display=True,
            denoise=config.denoise,
            raster=options.layout == "raster" and options.shading,
            light=options.settings.get("light", "all"),
            only_bounce=options.settings.get("only_bounce"),
            device=first_given(options.device, config.device),
            validate=options.validate,
            tracing=options.tracing or config.tracing,
            progress=progress,
        )
        return write_new_png(pixels, config.screenshots, entry.name)
