"""Owns the window's renderer, and lends it to one worker at a time."""

import gc
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from engine.app.background.live_config import LiveConfig
from engine.app.background.task import Task
from engine.app.display.layer import Layer
from engine.app.display.notices import Notices
from engine.app.display.pacing import Pacer
from engine.app.options import Options
from engine.core.tidying import loading_renderer
from engine.core.types import Progress
from engine.project.config import Config, first_given
from engine.renderer.raster.settings import RasterSettings

if TYPE_CHECKING:
    from engine.app.embedding import Renderer
    from engine.renderer.raster.view import RasterView
    from engine.scene.scene import Scene


class RendererHost(Layer):
    """`renderer` is None until a worker has started it, and `raster` until `use_raster` asks for it."""

    def __init__(self, options: Options, config: LiveConfig, notices: Notices, pacer: Pacer) -> None:
        self._pacer = pacer
        self._options, self._config, self._notices = options, config, notices
        self.renderer: Renderer | None = None
        self.raster: RasterView | None = None
        self.raster_settings = RasterSettings(options.shading)
        self._uses_raster = self._closed = False
        self._started = threading.Event()
        self._working = threading.Lock()  # held by the one worker that is using the renderer
        self._unprepared: list[Scene] = []  # their workers failed halfway
        self._paced_fps = self._pacer.rate_for(config.now.target_fps or None)
        self._starting: Task[None] = Task(self._start)

    @property
    def target_fps(self) -> float | None:
        return self.renderer.settings.target_fps if self.renderer else None

    def update(self, dt: float) -> None:
        if self._starting.done:
            self._starting.result()  # without a renderer there is nothing to show, so its error ends the app
        while self._unprepared:
            self.release(self._unprepared.pop())
        # The window may have moved to a display with another rate.
        paced = self._pacer.rate_for(self._config.now.target_fps or None)
        if paced != self._paced_fps and self.renderer:
            self._paced_fps = paced
            if "target_fps" not in self._options.settings:
                self.renderer.settings.target_fps = paced

    def reconfigure(self, before: Config) -> None:
        config = self._config.now
        self._paced_fps = self._pacer.rate_for(config.target_fps or None)
        if self.renderer:
            self.renderer.default_bounces = config.bounces
            for name, value in self._settings().items():
                if name not in self._options.settings:
                    setattr(self.renderer.settings, name, value)
        if (config.device, config.tracing) != (before.device, before.tracing):
            self._notices.say("The new device and tracing will be used from the next start")
        if config.vsync != before.vsync or (
            self._pacer.vsync and before.target_fps and not config.target_fps
        ):
            self._notices.say("Vsync will change at the next start")

    def close(self) -> None:
        self._closed, self.raster = True, None
        if self._working.acquire(timeout=1):
            self._working.release()
            self._close()
        else:
            Task(lambda _: self._close())  # quitting does not wait for a long build

    def use_raster(self, used: bool) -> None:
        """Raises a RaywalkError on a device that cannot rasterize."""
        if used and self.raster is None and self.renderer is not None:
            from engine.renderer.raster.view import RasterView

            self.raster = RasterView(self.renderer.live, (1, 1), self.raster_settings)
        self._uses_raster = used

    def release(self, scene: Scene | None) -> None:
        if self.renderer is not None and scene is not None:
            self.renderer.release(scene)

    def restart(self, forget_pictures: Callable[[], None]) -> bool:
        """Takes a new device. Returns False while a worker still uses the old one."""
        if self.renderer is None or not self._working.acquire(blocking=False):
            return False
        try:
            forget_pictures()  # their memory is the device's
            self.raster = None
            self.renderer.restart()
        finally:
            self._working.release()
        return True

    # The rest runs on workers.

    def wait_until_started(self) -> None:
        self._started.wait()

    def prepare(self, scene: Scene, check: Callable[[], None], progress: Progress) -> None:
        """Gets the scene ready to be drawn at once. `check` raises if it is no longer wanted."""
        with self._working:
            check()
            if self.renderer is not None and not self._closed:
                try:
                    self.renderer.live.prepare(scene, progress)
                    if (raster := self.raster) and self._uses_raster:
                        raster.prepare(scene)
                except BaseException:
                    self._unprepared.append(scene)
                    raise

    def reload_shaders(self, shown: Scene | None) -> None:
        with self._working:
            if self.renderer is not None:
                self.renderer.live.reload_shaders(shown)

    def _settings(self) -> dict[str, Any]:
        return {"target_fps": self._paced_fps, "denoise": self._config.now.denoise}

    def _start(self, _: Task[None]) -> None:
        with self._working:
            if self._closed:  # nothing would unfreeze the collector again
                return
            with loading_renderer():
                from engine.app.embedding import Renderer  # numba and Vulkan load here, off the main thread

                if self._closed:
                    return
                options, config = self._options, self._config.now
                self.renderer = Renderer(
                    bounces=options.bounces,
                    device=first_given(options.device, config.device),
                    validate=options.validate,
                    tracing=options.tracing or config.tracing,
                    **(self._settings() | options.settings),
                )
                self.renderer.default_bounces = config.bounces
        self._started.set()

    def _close(self) -> None:
        with self._working:
            renderer, self.renderer = self.renderer, None
            gc.unfreeze()
            self._started.set()
            if renderer is not None:
                renderer.close()
