"""Has the renderer trace or rasterize a frame for each pane, and puts the pictures on the window."""

import logging
import time
from typing import TYPE_CHECKING

import pygame

from engine.app.device.host import RendererHost
from engine.app.device.recovery import Recovery
from engine.app.display.layer import Layer
from engine.app.display.style import ACCENT, BACKDROP
from engine.app.display.window import Window
from engine.app.loading.director import Director
from engine.app.viewport.panes import DIVIDER, Pane, Panes
from engine.core.errors import RaywalkError
from engine.core.mistakes import explain

if TYPE_CHECKING:
    from engine.app.embedding import Renderer
    from engine.renderer.pictures import Picture
    from engine.scene.graph.nodes import Node
    from engine.scene.scene import Scene

RETRY_SECONDS = 0.5

log = logging.getLogger("raywalk")


class Viewport(Layer):
    """`selected` gets an outline. It is `idle` when no pane has anything left to refine."""

    def __init__(
        self,
        window: Window,
        director: Director,
        host: RendererHost,
        recovery: Recovery,
        panes: Panes,
    ) -> None:
        self._window, self._director, self._host, self._recovery = window, director, host, recovery
        self.panes = panes
        self.selected: tuple[Node, int | None] | None = None
        self.idle = True
        self._next_try = 0.0

    @property
    def picture(self) -> Picture | None:
        """The first pane's, as is `fresh`."""
        return self.panes.shown[0].picture

    @property
    def fresh(self) -> Picture | None:
        return self.panes.shown[0].fresh

    def update(self, dt: float) -> None:
        opened, renderer, panes, self.idle = self._director.current, self._host.renderer, self.panes, True
        for pane in panes.shown:
            pane.fresh = None
        if self._recovery.is_due and not self._recovery.restart(panes.forget_pictures):
            return
        if opened is None or (scene := opened.scene) is None or renderer is None or self._window.minimized:
            return
        if opened.draw_problem and time.perf_counter() < self._next_try:
            return
        if panes.layout != "traced" and self._host.raster is None:  # asked for before there was a device
            self.show(panes.layout)
        if self.selected and not _holds(scene, self.selected[0]):
            self.selected = None
        try:
            for pane in panes.shown:
                self._render(pane, scene, renderer)
            opened.draw_problem = None
        except (RaywalkError, MemoryError, ValueError) as error:  # the last is an inconsistent mesh
            if not self._director.recover(error):
                opened.draw_problem, self._next_try = explain(error), time.perf_counter() + RETRY_SECONDS

    def _render(self, pane: Pane, scene: Scene, renderer: Renderer) -> None:
        raster = self._host.raster if pane is self.panes.raster else None
        source = raster or renderer.live
        try:
            if raster:
                if self.panes.layout == "raster":
                    renderer.sides.draw(scene, None)
                raster.resize(pane.rect.size)
                raster.selected = self.selected
                pane.fresh = raster.draw(scene, self.panes.camera(pane))
            else:
                pane.fresh = renderer.trace(scene, pane.area.size, self.selected)
        finally:
            pane.picture = source.picture
        pane.converged = pane.fresh is None and source.converged and renderer.sides.converged
        self.idle &= pane.converged
        self._window.redraw |= pane.fresh is not None or renderer.sides.has_news

    def draw(self, surface: pygame.Surface) -> None:
        panes, split = self.panes, len(self.panes.shown) > 1
        for pane in panes.shown:
            self._present(pane, surface.subsurface(pane.area) if split else surface)
        if split:
            left, right, active = panes.traced.area, panes.raster.area, panes.active.area
            surface.fill(BACKDROP, (left.right, 0, max(right.left - left.right, 0), left.height))
            surface.fill(ACCENT, (active.left, 0, active.width, self._window.style.px(DIVIDER)))

    def _present(self, pane: Pane, surface: pygame.Surface) -> None:
        if self._host.renderer is None or pane.picture is None:
            surface.fill(BACKDROP)
            return
        start = time.perf_counter()
        renderer = self._host.renderer
        (renderer.show_all if pane is self.panes.traced else renderer.show)(pane.picture, surface)
        pane.times.blit_ms = 1000 * (time.perf_counter() - start)

    def close(self) -> None:
        self.panes.forget_pictures()

    def show(self, layout: str) -> bool:
        """Returns whether the device can."""
        try:
            self._host.use_raster(layout != "traced")
        except RaywalkError as error:
            log.warning("%s", error)
            self.panes.show("traced")
            return False
        self.panes.show(layout)
        return True

    def take_screenshot(self) -> None:
        self.panes.active.screenshots += 1
        self._window.redraw = True


def _holds(scene: Scene, node: Node) -> bool:
    from engine.scene.view import view_of  # imports numba, which the window must not wait for

    return view_of(scene).holds(node)
