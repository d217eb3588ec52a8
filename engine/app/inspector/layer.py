"""The inspector as a layer. It is docked: the picture and the other layers keep to the left of it."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import pygame

from engine.app.inspector import panel
from engine.app.inspector.colors import ColorRows
from engine.app.inspector.form import Form
from engine.app.inspector.page import Page
from engine.app.inspector.things import LightsPage, ObjectPage
from engine.app.inspector.views import CameraPage, PicturePage, RasterPage
from engine.app.inspector.widgets import Button
from engine.app.inspector.workings import ScenesPage, StatsPage, TeachPage
from engine.app.layer import Layer
from engine.app.ui import style as ui
from engine.core.errors import RaywalkError
from engine.scene.cameras import lenses

if TYPE_CHECKING:
    from engine.app.loop import App

REFRESH_SECONDS = 0.1
TABS_ACROSS = 4


class Inspector(Layer):
    def __init__(self, app: "App") -> None:
        self.app = app
        self.panel = panel.Panel(self._attempt)
        self.object, self.teach = ObjectPage(app), TeachPage(app)
        pages = [CameraPage(app), PicturePage(app), RasterPage(app), LightsPage(app, self.select)]
        self.pages = {
            page.title: page for page in [*pages, self.object, self.teach, StatsPage(app), ScenesPage(app)]
        }
        self.page: Page = pages[0]
        self._colors = ColorRows()
        self._next_reading = 0.0
        self._style: ui.Style | None = None
        self._problem = ""

    def attach(self, app: "App") -> None:
        self.app.window.hold_mouse(captured=False)
        self.app.camera.click_tool = self._click
        self.app.dock(panel.WIDTH)
        self._style = None

    def detach(self) -> None:
        self.panel.finish_typing()
        self.app.camera.click_tool = None
        self.app.viewport.selected = None
        self.app.dock(0)

    def turn_to(self, title: str) -> None:
        self.page, self.panel.scrolled, self._next_reading = self.pages[title], 0, 0.0

    def select(self, node: Any, index: int | None) -> None:
        self.object.select(node, index)
        self.turn_to(self.object.title)

    def event(self, event: pygame.event.Event) -> bool:
        if event.type in (pygame.WINDOWSIZECHANGED, pygame.WINDOWEXPOSED, pygame.WINDOWRESTORED):
            self._style = None
        if self.app.window.steering:
            self.panel.finish_typing()
            return False
        if event.type in (pygame.MOUSEBUTTONDOWN, pygame.KEYDOWN):
            self._problem = ""
        taken = self.panel.event(event)
        if event.type == pygame.KEYDOWN and event.action == "quit" and not taken:
            self.app.toggle_inspector()
            return True
        if taken and event.type != pygame.MOUSEMOTION:
            self._read()  # the next event may be for a widget that this one has brought or changed
        if (
            event.type != pygame.MOUSEMOTION
            or taken
            or event.pos[0] - min(event.rel[0], 0) >= self.panel.rect.x
        ):
            self._next_reading = 0.0
        return taken

    def update(self, dt: float) -> None:
        if self.app.style is not self._style or time.perf_counter() >= self._next_reading:
            self._read()

    def draw(self, surface: pygame.Surface) -> None:
        self.panel.paint(self.app.window.surface, self.app.style)

    def _read(self) -> None:
        app, style = self.app, self.app.style
        self._next_reading = time.perf_counter() + REFRESH_SECONDS
        if style is not self._style:
            (width, height), left = app.window.size, style.window[0]
            self._style, self.panel.rect = style, pygame.Rect(left, 0, width - left, height)
            self.panel.forget_paint()
        head, body, foot = (Form(style, self._colors) for _ in range(3))
        tabs = [
            Button(title, partial(self.turn_to, title), page is self.page, flat=True, name=title)
            for title, page in self.pages.items()
        ]
        for start in range(0, len(tabs), TABS_ACROSS):
            head.row(None, *tabs[start : start + TABS_ACROSS], height=24)
        if app.director.scene is not None:
            self.object.follow_scene()
            self.page.fill(body)
        else:
            self.pages[ScenesPage.title].fill(body)
        foot.note(self._problem or self._hint(), ui.BAD if self._problem else ui.DIM)
        app.redraw |= self.panel.show(style, head.rows, body.rows, foot.rows)

    def _hint(self) -> str:
        if self.panel.typing:
            return "Enter sets it, Tab goes on, Esc cancels."
        if self.page is self.teach:
            return "Click a pixel to freeze its light paths."
        return "Click the picture to focus." if self._focuses() else "Click an object to select it."

    def _focuses(self) -> bool:
        on_camera_page = isinstance(self.page, CameraPage) and self.app.director.scene is not None
        return on_camera_page and lenses.lens_of(self.app.panes.camera()) == "thin lens"

    def _click(self, pixel: tuple[float, float]) -> None:
        app, self._next_reading = self.app, 0.0
        if self.page is self.teach:
            self._attempt(partial(self.teach.freeze_paths, pixel))
        elif self._focuses():
            app.camera.focus(pixel)
        elif hit := lenses.hit_at(self.page.scene, app.panes.camera(), pixel, app.panes.active.rect.size):
            self.select(hit.node, hit.index)
        else:
            self.object.select(None, None)

    def _attempt(self, edit: Callable[[], Any]) -> str:
        try:
            edit()
            self._problem = ""
        except (ValueError, RaywalkError) as error:
            self._problem = str(error)[:1].upper() + str(error)[1:200]
        return self._problem
