"""The frame loop: events down through the layers, then updates and drawing up through them."""

import contextlib
import sys
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pygame

from engine.app.display.panes import Panes
from engine.app.display.recovery import Recovery
from engine.app.display.timing import FrameTimes
from engine.app.display.viewport import Viewport
from engine.app.display.window import Window
from engine.app.input.camera_control import CameraControl
from engine.app.input.gamepad import Gamepad
from engine.app.input.keyboard import name_key
from engine.app.input.play import Play
from engine.app.input.shortcuts import Shortcuts
from engine.app.layer import Layer
from engine.app.loading.director import Director
from engine.app.ui.help import Help
from engine.app.ui.hud import Hud
from engine.app.ui.messages import Notices, Problems, Progress
from engine.app.ui.overlay import Overlay
from engine.app.ui.sliders import Sliders
from engine.app.ui.style import Style
from engine.project.config import Config
from engine.project.plugins import Overrides

if TYPE_CHECKING:
    from engine.app.inspector.layer import Inspector

AnyLayer = TypeVar("AnyLayer", bound=Layer)

IDLE_FRAME, MINIMIZED_FRAME = 1 / 60, 1 / 10
# Every Vulkan call gives up the GIL, and waits this long to get it back from a loading thread.
SWITCH_INTERVAL = 0.00005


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
    tracing: str | None = None
    layout: str = "traced"
    shading: str = "solid"
    sky_options: dict[str, str] = field(default_factory=dict)  # `overrides.sky` as it was typed


class App:
    def __init__(self, config: Config, options: Options) -> None:
        self.config, self.options = config, options
        self.running = self.redraw = True
        self.inspector: Inspector | None = None
        self._docked, self._flip_ms = 0.0, 0.0
        self.window = Window(options.size or config.size, options.fullscreen or config.fullscreen)
        self.style = Style(self.window.size)
        self.panes = Panes(self)
        self.panes.show(options.layout)
        self.director, self.viewport, self.notices = Director(), Viewport(), Notices()
        self.camera, self.play, self.gamepad = CameraControl(), Play(), Gamepad()
        self.overlay, self.problems, self.recovery = Overlay(), Problems(), Recovery()
        self.side_panels = [self.overlay, Sliders()]
        self.layers: list[Layer] = []
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(sys.setswitchinterval, sys.getswitchinterval())
        self._cleanup.callback(self.window.close)
        sys.setswitchinterval(SWITCH_INTERVAL)
        world = [
            self.director,
            Shortcuts(),
            self.gamepad,
            self.camera,
            self.play,
            self.recovery,
            self.viewport,
        ]
        for layer in [*world, Hud(), *self.side_panels, Progress(), self.problems, Help(), self.notices]:
            self.add(layer)
        self._last_start = time.perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def times(self) -> FrameTimes:
        """The first pane's."""
        return self.panes.shown[0].times

    def act(self, action: str) -> None:
        """Does what the action's key does, except that no plugin can take it."""
        self._send(pygame.event.Event(pygame.KEYDOWN, key=0, held_as=0, mod=0, name="", action=action))

    def toggle_inspector(self) -> None:
        """While it is closed it is no layer, and costs nothing."""
        if self.inspector is None:
            from engine.app.inspector.layer import Inspector

            self.inspector = Inspector(self)
            self._cleanup.callback(self.inspector.panel.stop_typing)
        if self.inspector in self.layers:
            self.layers.remove(self.inspector)
            self.inspector.detach()
        else:
            self.inspector.attach(self)
            self.layers.insert(self.layers.index(self.layer(Help)), self.inspector)

    def dock(self, width: float) -> None:
        """Keeps the pictures and the other layers out of a strip at the right."""
        self._docked, self.style = width, Style(self.window.size, width)
        self.panes.arrange()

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
        self._fit()
        for layer in self.layers:
            layer.update(dt)
        if self.redraw and not self.window.minimized and self._fit():
            self._draw()
        if (rest := start + self._shortest_frame() - time.perf_counter()) > 0:
            time.sleep(rest)
        self.panes.record(1000 * (time.perf_counter() - start), self._flip_ms)

    def _fit(self) -> bool:
        """Returns whether the layout still fitted the window, which a saved config can resize."""
        if not (fits := self.window.size == self.style.whole):
            self.dock(self._docked)
        return fits

    def _draw(self) -> None:
        self.redraw, surface = False, self.window.surface
        if self._docked:
            surface = surface.subsurface((0, 0), self.style.window)
        for layer in self.layers:
            layer.draw(surface)
        drawn = time.perf_counter()
        pygame.display.flip()
        self._flip_ms = 1000 * (time.perf_counter() - drawn)

    def _shortest_frame(self) -> float:
        if self.window.minimized:
            return MINIMIZED_FRAME
        if self.viewport.idle:
            return IDLE_FRAME
        return 1 / fps if (fps := self.viewport.target_fps) else 0

    def _dispatch(self, event: pygame.event.Event) -> None:
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            name_key(event, self.config)
        self.panes.track(event)
        self._send(event)

    def _send(self, event: pygame.event.Event) -> None:
        for layer in self.layers[::-1]:
            if layer.event(event):
                break
