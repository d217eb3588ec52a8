"""Times the window's own loop while the camera goes along a fixed path."""

import dataclasses
import math
import os
import time
from typing import Any

import numpy as np
import pygame

from engine.app.display.layer import Layer
from engine.app.display.window import NoDisplay
from engine.app.loop import App
from engine.app.options import Options
from engine.app.viewport.timing import Timing, mean
from engine.core.console import say
from engine.core.errors import RaywalkError
from engine.project.config import Config, SceneEntry, first_given
from engine.scene.scene import Scene

WARM_UP_FRAMES, WARM_UP_SECONDS = 3, 0.3
SCENE_STEP = 1 / 60


class CameraPath(Layer):
    """A figure of eight around where the scene starts, once as `phase` goes from 0 to 1."""

    def __init__(self, scene: Scene) -> None:
        self.phase = 0.0
        self._camera = camera = scene.camera
        camera.mode, scene.player_controls = "fly", False
        self._position, self._rotation = np.array(camera.position), np.array(camera.rotation)
        self._right, self._forward = (
            np.array(axis) * camera.speed / 10 for axis in (camera.right, camera.forward)
        )

    def update(self, dt: float) -> None:
        once, twice = math.sin(math.tau * self.phase), math.sin(2 * math.tau * self.phase)
        self._camera.position = self._position + once * self._right + twice * self._forward
        self._camera.rotation = self._rotation + np.array([2 * twice, 10 * once, 0])


def open_for_timing(config: Config, options: Options) -> App:
    options.interactive = False
    config = dataclasses.replace(config, overlay=True, fullscreen=False)
    try:
        return App(config, options)
    except NoDisplay:
        say("there is no display, so frames go to SDL's dummy driver, whose flip costs nothing")
        os.environ["SDL_VIDEODRIVER"] = "dummy"
        return App(config, options)


def show_scene(app: App, entry: SceneEntry) -> Scene:
    """Runs the loop until the scene is on screen."""
    app.director.open(entry)
    while app.director.current is not app.director.wanted or app.viewport.fresh is None:
        step(app)
    assert app.director.scene is not None
    return app.director.scene


def step(app: App) -> None:
    app.frame()
    if problems := app.director.problems:
        raise RaywalkError(problems[0])
    if not app.window.is_open:
        raise RaywalkError("the window was closed before the benchmark was over")


def measure(app: App, entry: SceneEntry, seconds: float, frames: int | None = None) -> dict[str, Any]:
    app.play.fixed_dt = SCENE_STEP
    app.insert(path := CameraPath(show_scene(app, entry)), below=app.viewport)
    _run(app, path, WARM_UP_SECONDS, WARM_UP_FRAMES, span=0.02)
    start = time.perf_counter()
    timings = _run(app, path, 0 if frames else seconds, frames or 1, span=1)
    return _report(app, entry, timings, time.perf_counter() - start)


def _run(app: App, path: CameraPath, seconds: float, frames: int, span: float) -> list[Timing]:
    """Goes on for both `seconds` and `frames`, over the part of the path that ends at `span`."""
    start, first_phase = time.perf_counter(), path.phase
    timings: list[Timing] = []
    while (elapsed := time.perf_counter() - start) < seconds or len(timings) < frames:
        done = elapsed / seconds if seconds else (len(timings) + 1) / frames
        path.phase = first_phase + span * done
        step(app)
        if app.viewport.fresh:
            timings.append(app.panes.shown[0].times.recent[-1])
    return timings


def _report(app: App, entry: SceneEntry, timings: list[Timing], seconds: float) -> dict[str, Any]:
    renderer, picture = app.host.renderer, app.viewport.picture
    assert renderer is not None and picture is not None
    _, trace, copy, blit, flip = map(mean, zip(*timings, strict=True))
    frame_ms = 1000 * seconds / len(timings)
    median, slow, worst = np.percentile([timing.frame for timing in timings], [50, 99, 100]).tolist()
    return {
        "scene": entry.name,
        "device": renderer.live.device_name,
        "tracing": renderer.live.tracing,
        "video_driver": pygame.display.get_driver(),
        "size": list(picture.size),
        "spp": renderer.settings.samples,
        "bounces": first_given(renderer.settings.bounces, "auto"),
        "view": renderer.settings.view,
        "raster": app.host.raster_settings.shading if app.panes.layout != "traced" else None,
        "denoiser": bool(renderer.live.denoising),
        "overlay": bool(app.overlay.sprites),
        "frames": len(timings),
        "fps": 1000 / frame_ms,
        "fps_without_flip": 1000 / (frame_ms - (flip or 0)),
        "frame_ms": {"mean": frame_ms, "median": median, "p99": slow, "worst": worst},
        "trace_ms": trace,
        "copy_ms": copy,
        "blit_ms": blit,
        "flip_ms": flip,
        "pass_ms": dict(picture.pass_ms),
    }
