"""The keys that no other layer has taken, dropped files, and the window's own events."""

from pathlib import Path

import pygame

from engine.app.layer import Layer
from engine.app.stage import Stage
from engine.config import Config, SceneEntry

SKY_SUFFIXES = (".hdr", ".exr")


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
                self._scene_key(director.current, action)

    def _scene_key(self, stage: Stage, action: str) -> None:
        app, scene, renderer = self.app, stage.scene, self.app.viewport.renderer
        if scene is None or renderer is None:
            return
        match action:
            case "camera_mode":
                app.notices.say(f"Camera: {app.camera.next_mode(scene)}", topic=action)
            case "reset_camera":
                stage.reset_camera()
            case "projection":
                flat = scene.camera.projection == "perspective"
                scene.camera.projection = "orthographic" if flat else "perspective"
                app.notices.say(f"Projection: {scene.camera.projection}", topic=action)
            case "view":
                from engine.renderer.settings import VIEWS

                renderer.settings.view = VIEWS[(VIEWS.index(renderer.settings.view) + 1) % len(VIEWS)]
                app.notices.say(f"View: {renderer.settings.view}", topic=action)
            case "pause":
                stage.paused = not stage.paused
                app.notices.say("Time is paused" if stage.paused else "Time runs", topic="time")
            case "step":
                stage.paused = True
                app.play.step()

    def _drop(self, file: Path) -> None:
        stage = self.app.director.current
        if file.suffix.lower() not in SKY_SUFFIXES:
            self.app.director.open(SceneEntry.of_file(file))
        elif stage is not None:
            stage.dropped_sky = file
            self.app.director.load(stage)
