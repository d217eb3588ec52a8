"""The keys that no other layer has taken, dropped files, and the window's own events."""

import logging
from collections.abc import Sequence
from pathlib import Path

import pygame

from engine.app.display.panes import LAYOUTS
from engine.app.layer import Layer
from engine.app.loading.stage import Stage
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


class Shortcuts(Layer):
    def event(self, event: pygame.event.Event) -> bool:
        app = self.app
        if event.type == pygame.KEYDOWN:
            self._key(event.name, event.action)
        elif event.type == pygame.QUIT:
            app.running = False
        elif event.type == pygame.DROPFILE:
            self._drop(Path(event.file))
        elif event.type in (pygame.WINDOWMINIMIZED, pygame.WINDOWHIDDEN):
            app.window.minimized = True
        elif event.type in (pygame.WINDOWRESTORED, pygame.WINDOWMAXIMIZED, pygame.WINDOWSHOWN):
            app.window.minimized, app.redraw = False, True
        elif event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED):
            app.redraw = True
        return False

    def reconfigure(self, before: Config) -> None:
        config, window = self.app.config, self.app.window
        if config.size != before.size:
            window.resize(config.size)
        if before.fullscreen != config.fullscreen != window.fullscreen:
            window.toggle_fullscreen()

    def _key(self, name: str, action: str | None) -> None:
        app, window, director = self.app, self.app.window, self.app.director
        match action:
            case "quit" if not window.captured:
                app.running = False
            case "quit" | "capture_mouse":
                window.hold_mouse(captured=not window.captured)
            case "fullscreen":
                window.toggle_fullscreen()
            case "inspector":
                app.toggle_inspector()
            case "screenshot":
                app.viewport.take_screenshot()
            case "next_scene" | "previous_scene":
                director.open_next(1 if action == "next_scene" else -1)
            case "reload" if director.wanted:
                director.reload(director.wanted)
            case None:
                for entry in app.config.scenes.values():
                    if name and entry.key == name:
                        director.open(entry)
            case _ if director.current:
                with director.current.guarded():  # a mesh or camera that the plugin broke stops a ray cast
                    self._scene_key(director.current, action)

    def _scene_key(self, stage: Stage, action: str) -> None:
        app, scene, renderer = self.app, stage.scene, self.app.viewport.renderer
        if scene is None or renderer is None:
            return
        panes, camera, settings = app.panes, app.panes.camera(), renderer.settings
        match action:
            case "camera_mode" | "orbit":
                app.camera.next_mode() if action == "camera_mode" else app.camera.toggle_orbit()
                app.notices.say(f"Camera: {HINTS.get(camera.mode, camera.mode)}", topic="camera_mode")
            case "reset_camera":
                stage.reset_camera(camera)
            case "frame":
                app.camera.frame()
            case "copy_view":
                self._copy_view()
            case "projection":
                app.camera.set_lens(lens := _after(lenses.lens_of(camera), lenses.LENSES))
                app.notices.say(f"Projection: {HINTS.get(lens, lens)}", topic=action)
            case "viewport" if app.viewport.show(_after(panes.layout, LAYOUTS)):
                app.notices.say(f"Viewport: {panes.layout}", topic=action)
            case "link_cameras":
                panes.link(not panes.linked)
                state = "linked" if panes.linked else "separate"
                app.notices.say(f"The split view's cameras are {state}", topic=action)
            case "view" if panes.active is panes.raster:
                raster = app.viewport.raster_settings
                raster.shading = _after(raster.shading, SHADINGS)
                app.notices.say(f"Shading: {raster.shading}", topic=action)
            case "view":
                from engine.renderer.settings import VIEWS

                settings.view = _after(settings.view, VIEWS)
                app.notices.say(f"View: {settings.view}", topic=action)
            case "denoise":
                settings.denoise = not settings.denoise
                app.notices.say(f"Denoiser {'on' if settings.denoise else 'off'}", topic=action)
            case "pause":
                stage.paused = not stage.paused
                app.notices.say("Time is paused" if stage.paused else "Time runs", topic="time")
            case "step":
                stage.paused = True
                app.play.step()

    def _copy_view(self) -> None:
        from engine.app.view_command import view_command

        try:
            self.app.notices.copy(view_command(self.app), "the command that renders this view")
        except RaywalkError as error:
            log.warning("%s", error)

    def _drop(self, file: Path) -> None:
        stage = self.app.director.current
        if file.suffix.lower() not in SKY_SUFFIXES:
            self.app.director.open(SceneEntry.of_file(file))
        elif stage is not None:
            stage.dropped_sky = file
            self.app.director.load(stage)


def _after(current: str, options: Sequence[str]) -> str:
    return options[(options.index(current) + 1) % len(options)]
