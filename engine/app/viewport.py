"""The path-traced picture: starts the renderer, traces a frame, and puts it on the window."""

import gc
import threading
import time
from typing import TYPE_CHECKING, Any

import pygame

from engine.app.background import Task, WatchedFiles
from engine.app.layer import Layer
from engine.app.screenshots import save_screenshot
from engine.app.ui import BACKDROP
from engine.config import Config, first_given
from engine.errors import RaywalkError
from engine.locations import DATA
from engine.mistakes import explain

if TYPE_CHECKING:
    from engine.app.embedding import Renderer
    from engine.app.loop import App
    from engine.renderer.live import Picture
    from engine.scene.scene import Scene

RETRY_SECONDS = 0.5


class Viewport(Layer):
    """`picture` is the one on screen, and `fresh` is that too in the frame when it is new."""

    def __init__(self) -> None:
        self.renderer: Renderer | None = None
        self.picture: Picture | None = None
        self.fresh: Picture | None = None
        self.idle = True
        self.scene_problem: str | None = None
        self.shader_problem: str | None = None
        self._failure: tuple[Scene | None, float] = (None, 0.0)
        self._started = threading.Event()
        self._working = threading.Lock()  # held by the one worker that is using the renderer
        self._closed = False
        self._shaders = WatchedFiles()
        self._compiling: Task[None] | None = None
        self._screenshots = 0

    def attach(self, app: "App") -> None:
        super().attach(app)
        self._starting: Task[None] = Task(self._start)

    def detach(self) -> None:
        self._closed, self.picture, self.fresh = True, None, None
        if self._working.acquire(timeout=1):
            self._working.release()
            self._close()
        else:
            Task(lambda _: self._close())  # quitting does not wait for a long build

    @property
    def target_fps(self) -> float | None:
        return self.renderer.settings.target_fps if self.renderer else None

    def update(self, dt: float) -> None:
        if self._starting.done:
            self._starting.result()  # without a renderer there is nothing to show, so its error ends the app
        scene, self.fresh, self.idle = self.app.director.scene, None, True
        if scene is None or self.renderer is None or self.app.window.minimized:
            return
        if scene is self._failure[0] and time.perf_counter() < self._failure[1]:
            return
        try:
            self.fresh = self.renderer.trace(scene, self.app.window.size)
            self.scene_problem, self._failure = None, (None, 0.0)
            self.idle = self.fresh is None and self.renderer.converged
        except (
            RaywalkError,
            ValueError,
        ) as error:  # a mesh that a callback left inconsistent is a ValueError
            self.scene_problem, self._failure = explain(error), (scene, time.perf_counter() + RETRY_SECONDS)
        self.picture = self.renderer.live.picture
        self.app.redraw |= self.fresh is not None

    def draw(self, surface: pygame.Surface) -> None:
        if self.renderer is None or self.picture is None:
            surface.fill(BACKDROP)
            return
        start = time.perf_counter()
        self.renderer.show(self.picture, surface)
        self.app.times.blit_ms = 1000 * (time.perf_counter() - start)
        while self._screenshots and (stage := self.app.director.current):
            self._screenshots -= 1
            save_screenshot(surface, self.app.config.screenshots, stage.entry.name, self.app.notices.say)

    def reconfigure(self, before: Config) -> None:
        if self.renderer:
            self.renderer.default_bounces = self.app.config.bounces
            for name, value in self._configured().items():
                if name not in self.app.options.settings:
                    setattr(self.renderer.settings, name, value)
        if self.app.config.device != before.device:
            self.app.notices.say("The new device will be used from the next start")

    def take_screenshot(self) -> None:
        self._screenshots += 1
        self.app.redraw = True

    def wait_for_renderer(self) -> None:
        self._started.wait()

    def prepare(self, scene: "Scene", task: Task[Any]) -> None:
        """Runs on a worker, and gets the scene ready to be drawn at once."""
        with self._working:
            task.check()
            if self.renderer is not None and not self._closed:
                self.renderer.live.prepare(scene, lambda text, done: task.report(text, 0.3 + 0.65 * done))

    def release(self, scene: "Scene | None") -> None:
        if self.renderer is not None and scene is not None:
            self.renderer.release(scene)

    def look_for_changes(self) -> None:
        if self._compiling is None:
            if self._starting.done and self._shaders.changed():
                self._compiling = Task(self._compile)
        elif self._compiling.done:
            try:
                self._compiling.result()
                self.shader_problem = None
                self.app.notices.say("Shaders reloaded")
            except RaywalkError as error:
                self.shader_problem = str(error)
            self._compiling = None

    def _configured(self) -> dict[str, Any]:
        return {"target_fps": self.app.config.target_fps or None, "denoise": self.app.config.denoise}

    def _start(self, _: Task[None]) -> None:
        with self._working:
            from engine.app.embedding import Renderer  # numba and Vulkan load here, off the main thread

            if self._closed:
                return
            options, config = self.app.options, self.app.config
            self.renderer = Renderer(
                bounces=options.bounces,
                device=first_given(options.device, config.device),
                validate=options.validate,
                **(self._configured() | options.settings),
            )
            self.renderer.default_bounces = config.bounces
            self._watch_shaders()
            # A full collection would otherwise walk all of numba's objects, and stall a frame.
            gc.freeze()
        self._started.set()

    def _watch_shaders(self) -> None:
        for file in (DATA / "shaders").rglob("*"):
            if file.suffix in (".glsl", ".comp", ".vert", ".frag"):
                self._shaders.add(file)

    def _compile(self, _: Task[None]) -> None:
        self._watch_shaders()
        with self._working:
            if self.renderer is not None:
                self.renderer.live.reload_shaders()

    def _close(self) -> None:
        with self._working:
            renderer, self.renderer = self.renderer, None
            gc.unfreeze()
            self._started.set()
            if renderer is not None:
                renderer.close()
