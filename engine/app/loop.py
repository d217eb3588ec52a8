"""The frame loop. The window is a stack of layers, and a frame is three walks through it.

Say that W goes down. The event goes down the stack until a layer takes it: `Play` offers it to the plugin's
`on_key`, and then `CameraControl` notes that "forward" is held. Updates go up the stack: `CameraControl`
moves the camera, `Play` calls `on_frame`, and `Viewport` calls `Renderer.trace`. Drawing goes up it too:
`Viewport` copies the finished picture to the window, and the layers above draw over that.
"""

import contextlib
import sys
import time
from typing import TYPE_CHECKING, Self

import pygame

from engine.app.background.live_config import LiveConfig
from engine.app.background.watchdog import Watchdog
from engine.app.background.watching import Polling
from engine.app.device.host import RendererHost
from engine.app.device.recovery import Recovery
from engine.app.device.shaders import ShaderReloader
from engine.app.display.keyboard import name_key
from engine.app.display.layer import Layer
from engine.app.display.notices import Notices
from engine.app.display.screenshots import Screenshots
from engine.app.display.window import Window
from engine.app.input.camera_control import CameraControl
from engine.app.input.capture import MouseCapture
from engine.app.input.gamepad import Gamepad
from engine.app.input.play import Play
from engine.app.input.shortcuts import SceneKeys, ViewKeys, WindowKeys
from engine.app.loading.director import Director
from engine.app.options import Options
from engine.app.tuning.keeper import Keeper
from engine.app.ui.drawing import Crosshair, PluginDrawing
from engine.app.ui.help import Help
from engine.app.ui.hud import ColorBars, Hud
from engine.app.ui.loading_card import LoadingCard
from engine.app.ui.problems import Problems
from engine.app.ui.scene_pictures import ScenePictures
from engine.app.ui.sliders import Sliders
from engine.app.ui.stats_overlay import StatsOverlay
from engine.app.viewport.panes import Panes
from engine.app.viewport.shutter import Shutter
from engine.app.viewport.viewport import Viewport
from engine.project.config import MOVEMENT, Config

if TYPE_CHECKING:
    from engine.app.inspector.inspector import Inspector

IDLE_FRAME, MINIMIZED_FRAME = 1 / 60, 1 / 10
# Every Vulkan call gives up the GIL, and waits this long to get it back from a loading thread.
SWITCH_INTERVAL = 0.00005
GAME_ACTIONS = (*MOVEMENT, "fullscreen", "screenshot")


class App:
    """Makes the layers, hands each the parts that it needs, and runs frames. No layer knows the app."""

    def __init__(self, start_config: Config, options: Options, window: Window | None = None) -> None:
        self.options = options
        self.config = config = LiveConfig(start_config)
        is_capped = options.interactive and options.settings.get("target_fps", start_config.target_fps)
        self.window = window = window or Window(
            options.size or start_config.size,
            options.fullscreen or start_config.fullscreen,
            options.title,
            start_config.vsync if is_capped else False,
        )
        self.notices = notices = Notices(window)
        self.host = host = RendererHost(options, config, notices, window.pacer)
        self.shaders, recovery = ShaderReloader(host, notices), Recovery(host)
        self.director = director = Director(options, config, window, host, recovery, notices)
        self.panes = panes = Panes(window, director, options.layout)
        shutter = Shutter(director, panes, Screenshots(lambda: config.now.screenshots, notices))
        self.viewport = Viewport(window, director, host, recovery, panes)
        self.gamepad = Gamepad(notices, self.act)
        self.camera = CameraControl(
            config, window, director, self.viewport, self.gamepad, notices, options.game
        )
        self.play = Play(window, director, panes, self.camera)
        self.overlay = StatsOverlay(window, config, director, host, panes, options.game)
        self.sliders = Sliders(window, director, self.overlay, self.play.nudge)
        self.hud = Hud(window, director, panes, [self.overlay, self.sliders], self.play.nudge)
        self.problems = Problems(window, options, config, self.shaders, director)
        self.pictures = ScenePictures(window, config, director, host, self.viewport)
        self.help = Help(window, config, director, self.pictures)
        self.keeper = Keeper(config, director, notices)
        self.inspector: Inspector | None = None

        self.layers: list[Layer] = [  # from the bottom up
            Polling(self._do_chores),
            director,  # puts a scene that has finished loading on screen, with on_exit and on_enter
            host,  # owns the renderer
            WindowKeys(window, config, self.toggle_inspector),  # these three get the keys that are left
            *([] if options.game else [SceneKeys(config, director, self.play, notices)]),
            ViewKeys(options, config, director, host, self.viewport, self.camera, notices),
            self.gamepad,
            self.camera,  # moves the camera by the keys that are held
            self.play,  # calls on_key, on_click and on_frame
            *([self.keeper] if options.interactive and not options.game else []),  # Ctrl+S and undo
            MouseCapture(window, director),
            self.viewport,  # calls the renderer, and shows its picture
            *([self.pictures] if options.interactive and not options.game else []),
            ColorBars(window, director, panes),
            PluginDrawing(window, director, panes),
            *(
                [self.hud, shutter] if options.game else [shutter, self.hud]
            ),  # a game's screenshot has its text
            Crosshair(window, director, panes),
            self.overlay,
            self.sliders,
            LoadingCard(window, director),
            self.problems,
            self.help,  # the inspector goes below this while it is open
            notices,
        ]
        self._frame_start, self._is_warm = time.perf_counter(), False
        self._cleanup = cleanup = contextlib.ExitStack()
        cleanup.callback(sys.setswitchinterval, sys.getswitchinterval())
        cleanup.callback(window.close)
        cleanup.callback(Watchdog(lambda: self._frame_start).close)
        for layer in self.layers:
            cleanup.callback(layer.close)
        sys.setswitchinterval(SWITCH_INTERVAL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def run(self) -> None:
        while self.window.is_open:
            self.frame()

    def frame(self) -> None:
        start = time.perf_counter()
        dt, self._frame_start = start - self._frame_start, start
        for event in self.window.events():
            if event.type in (pygame.KEYDOWN, pygame.KEYUP):
                name_key(event, self.config.now)
            self.panes.track(event)
            self._send_down(event)
        self.window.fit()
        for layer in self.layers:
            layer.update(dt)
        # A saved config can have resized the window since the updates began.
        if self.window.redraw and not self.window.minimized and self.window.fit():
            self._draw()
        self.window.pacer.rest(start, self._shortest_frame())
        self.panes.record(1000 * (time.perf_counter() - start), self.window.pacer.flip_ms)

    def _send_down(self, event: pygame.event.Event) -> None:
        if self.options.game and getattr(event, "action", None) not in (None, *GAME_ACTIONS):
            is_stuck = event.action == "quit" and self.problems.shown  # its own way out has stopped
            event.action = "quit" if is_stuck else None
        for layer in self.layers[::-1]:
            if layer.event(event):
                break

    def _draw(self) -> None:
        self.window.redraw, surface = False, self.window.undocked_surface
        for layer in self.layers:
            layer.draw(surface)
        self.window.pacer.flip(self.host.target_fps)

    def _shortest_frame(self) -> float:
        if self.window.minimized:
            return MINIMIZED_FRAME
        if self.viewport.idle:
            return IDLE_FRAME
        return 1 / fps if (fps := self.host.target_fps) else 0

    def _do_chores(self) -> None:
        """What need not happen in every frame."""
        self.director.end_abandoned_builds()
        if not self.options.interactive:
            return
        if before := self.config.reload_if_saved():
            for layer in self.layers:
                layer.reconfigure(before)
        self.director.reload_if_saved()
        self.shaders.reload_if_saved(self.director.scene)
        if not self._is_warm and self.viewport.picture:  # neither may delay the first picture
            self._is_warm = True
            self.director.warm_up()
            self.gamepad.start()

    def act(self, action: str) -> None:
        """Does what the action's key does, except that no plugin can take it."""
        self._send_down(pygame.event.Event(pygame.KEYDOWN, key=0, held_as=0, mod=0, name="", action=action))

    def insert(self, layer: Layer, below: Layer) -> None:
        self.layers.insert(self.layers.index(below), layer)

    def toggle_inspector(self) -> None:
        """While it is closed it is no layer, and costs nothing."""
        if self.inspector is None:
            from engine.app.inspector.inspector import Inspector
            from engine.app.inspector.tabs import make_pages

            pages = make_pages(
                self.config,
                self.director,
                self.host,
                self.viewport,
                self.camera,
                self.notices,
                self.pictures,
                self.act,
            )
            self.inspector = Inspector(
                self.window, self.director, self.panes, self.camera, self.keeper, pages, self.toggle_inspector
            )
            self._cleanup.callback(self.inspector.close)
        if self.inspector in self.layers:
            self.layers.remove(self.inspector)
            self.inspector.undock()
        else:
            self.inspector.dock()
            self.insert(self.inspector, below=self.help)
