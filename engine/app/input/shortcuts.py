"""The keys that no other layer has taken, dropped files, and the window's own events."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import pygame

from engine.app.background.live_config import LiveConfig
from engine.app.device.host import RendererHost
from engine.app.display.keyboard import scene_key
from engine.app.display.layer import Layer
from engine.app.display.notices import Notices
from engine.app.display.window import Window
from engine.app.input.camera_control import CameraControl
from engine.app.input.play import Play
from engine.app.loading.director import Director
from engine.app.loading.open_scene import OpenScene
from engine.app.options import Options
from engine.app.viewport.panes import LAYOUTS
from engine.app.viewport.viewport import Viewport
from engine.content.files import find_user_file
from engine.core.errors import RaywalkError
from engine.project.config import Config, SceneEntry
from engine.renderer.raster.settings import SHADINGS
from engine.scene.cameras import lenses

SKY_SUFFIXES = (".hdr", ".exr")
HINTS = {
    "orbit": "orbit. Drag to turn, right-drag to pan, wheel to come closer.",
    "thin lens": "thin lens. Click to focus.",
}

log = logging.getLogger("raywalk")


class WindowKeys(Layer):
    """Quitting, the mouse, fullscreen and the inspector."""

    def __init__(self, window: Window, config: LiveConfig, toggle_inspector: Callable[[], None]) -> None:
        self._window, self._config, self._toggle_inspector = window, config, toggle_inspector

    def event(self, event: pygame.event.Event) -> bool:
        window = self._window
        if event.type == pygame.KEYDOWN:
            self._key(event.action)
        elif event.type == pygame.QUIT:
            window.is_open = False
        elif event.type in (pygame.WINDOWMINIMIZED, pygame.WINDOWHIDDEN):
            window.minimized = True
        elif event.type in (pygame.WINDOWRESTORED, pygame.WINDOWMAXIMIZED, pygame.WINDOWSHOWN):
            window.minimized, window.redraw = False, True
        elif event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED):
            window.redraw = True
        return False

    def reconfigure(self, before: Config) -> None:
        config, window = self._config.now, self._window
        if config.size != before.size:
            window.resize(config.size)
        if before.fullscreen != config.fullscreen != window.fullscreen:
            window.toggle_fullscreen()

    def _key(self, action: str | None) -> None:
        window = self._window
        match action:
            case "quit" if not window.captured:
                window.dismiss()
            case "quit" | "capture_mouse":
                window.hold_mouse(captured=not window.captured)
            case "fullscreen":
                window.toggle_fullscreen()
            case "inspector":
                self._toggle_inspector()


class SceneKeys(Layer):
    """Which scene is shown, and whether its time runs."""

    def __init__(self, config: LiveConfig, director: Director, play: Play, notices: Notices) -> None:
        self._config, self._director, self._play, self._notices = config, director, play, notices

    def event(self, event: pygame.event.Event) -> bool:
        if event.type == pygame.KEYDOWN:
            self._key(scene_key(event, self._config.now), event.action)
        elif event.type == pygame.DROPFILE:
            self._drop(Path(event.file))
        return False

    def _key(self, name: str, action: str | None) -> None:
        director, opened = self._director, self._director.current
        match action:
            case "next_scene" | "previous_scene":
                director.open_next(1 if action == "next_scene" else -1)
            case "reload" if director.wanted:
                director.reload(director.wanted)
            case "turn_model" if opened:
                self._notices.say(self._turn(opened), topic="turn_model")
            case "pause" if opened:
                opened.paused = not opened.paused
                self._notices.say("Time is paused" if opened.paused else "Time runs", topic="time")
            case "step" if opened:
                opened.paused = True
                self._play.step()
            case None:
                for entry in self._config.now.scenes.values():
                    if name and entry.key == name:
                        director.open(entry)

    def _turn(self, opened: OpenScene) -> str:
        """Returns what to tell the player."""
        from engine.assets.loading import next_up

        if opened.entry.is_plugin:
            return 'A plugin turns its models itself: scene.load(file, up="z")'
        try:
            up = next_up(find_user_file(opened.entry.file), opened.entry.up)
        except RaywalkError as error:
            return str(error)
        self._director.turn(opened, up)
        return f"{up.upper()} is up (--up {up})"

    def _drop(self, file: Path) -> None:
        if file.suffix.lower() not in SKY_SUFFIXES:
            self._director.open(SceneEntry.of_file(file))
        elif opened := self._director.current:
            opened.dropped_sky = file
            self._director.load(opened)


class ViewKeys(Layer):
    """How the scene is seen: the camera, the panes and what they show."""

    def __init__(
        self,
        options: Options,
        config: LiveConfig,
        director: Director,
        host: RendererHost,
        viewport: Viewport,
        camera: CameraControl,
        notices: Notices,
    ) -> None:
        self._options, self._config, self._director, self._host = options, config, director, host
        self._viewport, self._camera, self._notices = viewport, camera, notices

    def event(self, event: pygame.event.Event) -> bool:
        if event.type == pygame.KEYDOWN and event.action and (opened := self._director.current):
            with opened.guarded():  # a mesh or camera that the plugin broke stops a ray cast
                if news := self._key(opened, event.action):
                    self._notices.say(news, topic="camera_mode" if event.action == "orbit" else event.action)
        return False

    def _key(self, opened: OpenScene, action: str) -> str | None:
        """Returns what to tell the player."""
        assert self._host.renderer is not None
        panes, control, settings = self._viewport.panes, self._camera, self._host.renderer.settings
        camera = panes.camera()
        match action:
            case "camera_mode" | "orbit":
                control.next_mode() if action == "camera_mode" else control.toggle_orbit()
                return f"Camera: {HINTS.get(camera.mode, camera.mode)}"
            case "reset_camera":
                opened.reset_camera(camera)
            case "frame":
                control.frame()
            case "screenshot":
                self._viewport.take_screenshot()
            case "copy_view":
                self._copy_view(opened)
            case "projection":
                control.set_lens(lens := _after(lenses.lens_of(camera), lenses.LENSES))
                return f"Projection: {HINTS.get(lens, lens)}"
            case "viewport" if self._viewport.show(_after(panes.layout, LAYOUTS)):
                return f"Viewport: {panes.layout}"
            case "link_cameras":
                panes.link(not panes.linked)
                return f"The split view's cameras are {'linked' if panes.linked else 'separate'}"
            case "view" if panes.active is panes.raster:
                raster = self._host.raster_settings
                raster.shading = _after(raster.shading, SHADINGS)
                return f"Shading: {raster.shading}"
            case "view":
                from engine.renderer.settings import VIEWS

                settings.view = _after(settings.view, VIEWS)
                return f"View: {settings.view}"
            case "denoise":
                settings.denoise = not settings.denoise
                return f"Denoiser {'on' if settings.denoise else 'off'}"
        return None

    def _copy_view(self, opened: OpenScene) -> None:
        from engine.app.viewport.view_command import view_command

        try:
            command = view_command(opened, self._viewport.panes, self._host, self._config.now, self._options)
            self._notices.copy(command, "the command that renders this view")
        except RaywalkError as error:
            log.warning("%s", error)


def _after(current: str, options: Sequence[str]) -> str:
    return options[(options.index(current) + 1) % len(options)]
