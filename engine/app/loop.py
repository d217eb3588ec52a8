"""The frame loop: events down through the layers, then updates and drawing up through them."""

import contextlib
import sys
import time
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import pygame

from engine.app.camera_control import CameraControl
from engine.app.director import Director
from engine.app.help import Help
from engine.app.hud import Hud
from engine.app.keyboard import name_key
from engine.app.layer import Layer
from engine.app.messages import Notices, Problems, Progress
from engine.app.overlay import FrameTimes, Overlay
from engine.app.play import Play
from engine.app.shortcuts import Shortcuts
from engine.app.sliders import Sliders
from engine.app.ui import Style
from engine.app.viewport import Viewport
from engine.app.window import Window
from engine.config import Config
from engine.plugins import Overrides

AnyLayer = TypeVar("AnyLayer", bound=Layer)

IDLE_FRAME, MINIMIZED_FRAME = 1 / 60, 1 / 10
# Every Vulkan call gives up the GIL, and waits this long to get it back from a loading thread.
SWITCH_INTERVAL = 0.0002


@dataclass
class Options:
    """What the command line or `engine.run` asks for. None leaves a choice to the scene or the config."""

    size: tuple[int, int] | None = None
    fullscreen: bool = False
    device: str | int | None = None
    validate: bool = False
    bounces: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    overrides: Overrides = field(default_factory=Overrides)
    interactive: bool = True


class App:
    def __init__(self, config: Config, options: Options) -> None:
        self.config, self.options = config, options
        self.running = self.redraw = True
        self.times = FrameTimes()
        self.window = Window(options.size or config.size, options.fullscreen or config.fullscreen)
        self.style = Style(self.window.size)
        self.director, self.viewport, self.notices = Director(), Viewport(), Notices()
        self.camera, self.play = CameraControl(), Play()
        self.overlay, self.problems = Overlay(), Problems()
        self.side_panels = [self.overlay, Sliders()]
        self.layers: list[Layer] = []
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(sys.setswitchinterval, sys.getswitchinterval())
        self._cleanup.callback(self.window.close)
        sys.setswitchinterval(SWITCH_INTERVAL)
        world = [self.director, Shortcuts(), self.camera, self.play, self.viewport]
        for layer in [*world, Hud(), *self.side_panels, Progress(), self.problems, Help(), self.notices]:
            self.add(layer)
        self._last_start = time.perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def add(self, layer: Layer, below: Layer | None = None) -> None:
        layer.attach(self)
        self._cleanup.callback(layer.detach)
        self.layers.insert(len(self.layers) if below is None else self.layers.index(below), layer)

    def layer(self, kind: type[AnyLayer]) -> AnyLayer:
        return next(layer for layer in self.layers if isinstance(layer, kind))

    def run(self) -> None:
        while self.running:
            self.frame()

    def frame(self) -> None:
        start = time.perf_counter()
        dt, self._last_start = start - self._last_start, start
        for event in pygame.event.get():
            self._dispatch(event)
        if self.window.size != self.style.window:
            self.style = Style(self.window.size)
        for layer in self.layers:
            layer.update(dt)
        if self.redraw and not self.window.minimized:
            self.redraw, surface = False, self.window.surface
            for layer in self.layers:
                layer.draw(surface)
            drawn = time.perf_counter()
            pygame.display.flip()
            self.times.flip_ms = 1000 * (time.perf_counter() - drawn)
        if (rest := start + self._shortest_frame() - time.perf_counter()) > 0:
            time.sleep(rest)
        if picture := self.viewport.fresh:
            self.times.record(1000 * (time.perf_counter() - start), picture)

    def _shortest_frame(self) -> float:
        if self.window.minimized:
            return MINIMIZED_FRAME
        if self.viewport.idle:
            return IDLE_FRAME
        return 1 / fps if (fps := self.viewport.target_fps) else 0

    def _dispatch(self, event: pygame.event.Event) -> None:
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            name_key(event, self.config)
        for layer in reversed(self.layers):
            if layer.event(event):
                break
