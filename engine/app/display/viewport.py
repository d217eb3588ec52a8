"""The pictures: starts the renderer, traces or rasterizes a frame, and puts it on the window."""

import gc
import logging
import threading
import time
from typing import TYPE_CHECKING, Any

import pygame

from engine.app.display.panes import DIVIDER, Pane
from engine.app.display.recovery import fault_in
from engine.app.display.screenshots import plain_stem, save_screenshot
from engine.app.layer import Layer
from engine.app.loading.background import Task, WatchedFiles
from engine.app.ui.style import ACCENT, BACKDROP
from engine.core.errors import RaywalkError
from engine.core.locations import DATA
from engine.core.mistakes import explain
from engine.core.tidying import loading_renderer
from engine.project.config import Config, first_given
from engine.renderer.raster.settings import RasterSettings

if TYPE_CHECKING:
    from engine.app.embedding import Renderer
    from engine.app.loop import App
    from engine.renderer.live import Picture
    from engine.renderer.raster.view import RasterView
    from engine.scene.graph.nodes import Node
    from engine.scene.scene import Scene

RETRY_SECONDS = 0.5

log = logging.getLogger("raywalk")


class Viewport(Layer):
    """`selected` gets an outline."""

    def __init__(self) -> None:
        self.renderer: Renderer | None = None
        self.raster_settings = RasterSettings()
        self.selected: tuple[Node, int | None] | None = None
        self._raster: RasterView | None = None
        self.idle = True
        self.scene_problem: str | None = None
        self.shader_problem: str | None = None
        self._failure: tuple[Scene | None, float] = (None, 0.0)
        self._started = threading.Event()
        self._working = threading.Lock()  # held by the one worker that is using the renderer
        self._closed = False
        self._unprepared: list[Scene] = []  # their workers failed halfway
        self._shaders = WatchedFiles()
        self._compiling: Task[None] | None = None

    def attach(self, app: "App") -> None:
        super().attach(app)
        self.raster_settings.shading = app.options.shading
        self._starting: Task[None] = Task(self._start)

    def detach(self) -> None:
        self._closed, self._raster = True, None
        for pane in self.app.panes.shown:
            pane.picture = pane.fresh = None
        if self._working.acquire(timeout=1):
            self._working.release()
            self._close()
        else:
            Task(lambda _: self._close())  # quitting does not wait for a long build

    @property
    def target_fps(self) -> float | None:
        return self.renderer.settings.target_fps if self.renderer else None

    @property
    def picture(self) -> "Picture | None":
        """The first pane's, as is `fresh`."""
        return self.app.panes.shown[0].picture

    @property
    def fresh(self) -> "Picture | None":
        return self.app.panes.shown[0].fresh

    def show(self, layout: str) -> bool:
        """Returns whether the device can."""
        if layout != "traced" and self._raster is None and self.renderer is not None:
            from engine.renderer.raster.view import RasterView

            try:
                self._raster = RasterView(self.renderer.live, (1, 1), self.raster_settings)
            except RaywalkError as error:
                log.warning("%s", error)
                self.app.panes.show("traced")
                return False
        self.app.panes.show(layout)
        return True

    def update(self, dt: float) -> None:
        if self._starting.done:
            self._starting.result()  # without a renderer there is nothing to show, so its error ends the app
        scene, panes, self.idle = self.app.director.scene, self.app.panes, True
        for pane in panes.shown:
            pane.fresh = None
        while self._unprepared:
            self.release(self._unprepared.pop())
        if scene is None or self.renderer is None or self.app.window.minimized or self.app.recovery.is_due:
            return
        if scene is self._failure[0] and time.perf_counter() < self._failure[1]:
            return
        if self._raster is None and panes.layout != "traced":  # asked for before there was a renderer
            self.show(panes.layout)
        if self.selected and (self.selected[0].removed or self.selected[0]._table is not scene._table):
            self.selected = None
        try:
            for pane in panes.shown:
                self._render(pane, scene, self.renderer)
            self.scene_problem, self._failure = None, (None, 0.0)
        except (RaywalkError, MemoryError, ValueError) as error:  # the last is an inconsistent mesh
            if (fault := fault_in(error)) and self.app.options.interactive:
                self.app.director.recover(fault)
                return
            self.scene_problem, self._failure = explain(error), (scene, time.perf_counter() + RETRY_SECONDS)

    def draw(self, surface: pygame.Surface) -> None:
        panes, split = self.app.panes, len(self.app.panes.shown) > 1
        for pane in panes.shown:
            self._present(pane, surface.subsurface(pane.rect) if split else surface)
        if split:
            left, right, active = panes.traced.rect, panes.raster.rect, panes.active.rect
            surface.fill(BACKDROP, (left.right, 0, max(right.left - left.right, 0), left.height))
            surface.fill(ACCENT, (active.left, 0, active.width, self.app.style.px(DIVIDER)))

    def reconfigure(self, before: Config) -> None:
        if self.renderer:
            self.renderer.default_bounces = self.app.config.bounces
            for name, value in self._configured().items():
                if name not in self.app.options.settings:
                    setattr(self.renderer.settings, name, value)
        if (self.app.config.device, self.app.config.tracing) != (before.device, before.tracing):
            self.app.notices.say("The new device and tracing will be used from the next start")

    def take_screenshot(self) -> None:
        self.app.panes.active.screenshots += 1
        self.app.redraw = True

    def restart(self) -> bool:
        """Takes a new device. Returns False while a worker still uses the old one."""
        if self.renderer is None or not self._working.acquire(blocking=False):
            return False
        try:
            for pane in (self.app.panes.traced, self.app.panes.raster):
                pane.picture = pane.fresh = None  # their memory is the device's
            self._raster, self.scene_problem, self.app.redraw = None, None, True
            self.renderer.restart()
        finally:
            self._working.release()
        return True

    def wait_for_renderer(self) -> None:
        self._started.wait()

    def prepare(self, scene: "Scene", task: Task[Any]) -> None:
        """Runs on a worker, and gets the scene ready to be drawn at once."""
        with self._working:
            task.check()
            if self.renderer is not None and not self._closed:
                try:
                    self.renderer.live.prepare(scene, lambda text, done: task.report(text, 0.3 + 0.65 * done))
                    if (raster := self._raster) and self.app.panes.layout != "traced":
                        raster.prepare(scene)
                except BaseException:
                    self._unprepared.append(scene)
                    raise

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

    def _render(self, pane: Pane, scene: "Scene", renderer: "Renderer") -> None:
        raster = self._raster if pane is self.app.panes.raster else None
        source = raster or renderer.live
        try:
            if raster:
                raster.resize(pane.rect.size)
                raster.selected = self.selected
                pane.fresh = raster.draw(scene, self.app.panes.camera(pane))
            else:
                pane.fresh = renderer.trace(scene, pane.rect.size, self.selected)
        finally:
            pane.picture = source.picture
        pane.converged = pane.fresh is None and source.converged
        self.idle &= pane.converged
        self.app.redraw |= pane.fresh is not None

    def _present(self, pane: Pane, surface: pygame.Surface) -> None:
        if self.renderer is None or pane.picture is None:
            surface.fill(BACKDROP)
            return
        start = time.perf_counter()
        self.renderer.show(pane.picture, surface)
        pane.times.blit_ms = 1000 * (time.perf_counter() - start)
        while pane.screenshots and (stage := self.app.director.current):
            pane.screenshots -= 1
            name = plain_stem(stage.entry.name) + "-raster" * (pane is self.app.panes.raster)
            save_screenshot(surface, self.app.config.screenshots, name, self.app.notices.say)

    def _configured(self) -> dict[str, Any]:
        return {"target_fps": self.app.config.target_fps or None, "denoise": self.app.config.denoise}

    def _start(self, _: Task[None]) -> None:
        with self._working:
            if self._closed:  # nothing would unfreeze the collector again
                return
            with loading_renderer():
                from engine.app.embedding import Renderer  # numba and Vulkan load here, off the main thread

                if self._closed:
                    return
                options, config = self.app.options, self.app.config
                self.renderer = Renderer(
                    bounces=options.bounces,
                    device=first_given(options.device, config.device),
                    validate=options.validate,
                    tracing=options.tracing or config.tracing,
                    **(self._configured() | options.settings),
                )
                self.renderer.default_bounces = config.bounces
                self._watch_shaders()
        self._started.set()

    def _watch_shaders(self) -> None:
        for file in (DATA / "shaders").rglob("*"):
            if file.suffix in (".glsl", ".comp", ".vert", ".frag"):
                self._shaders.add(file)

    def _compile(self, _: Task[None]) -> None:
        self._watch_shaders()
        with self._working:
            if self.renderer is not None:
                self.renderer.live.reload_shaders(self.app.director.scene)

    def _close(self) -> None:
        with self._working:
            renderer, self.renderer = self.renderer, None
            gc.unfreeze()
            self._started.set()
            if renderer is not None:
                renderer.close()
