"""The inspector as a layer. It is docked: the picture and the other layers keep to the left of it."""

import time
from collections.abc import Callable, Sized
from functools import partial
from typing import Any

import pygame

from engine.app.display import style as ui
from engine.app.display.layer import Layer
from engine.app.display.window import Window
from engine.app.input.camera_control import CameraControl
from engine.app.inspector.controls import panel
from engine.app.inspector.controls.colors import ColorRows
from engine.app.inspector.controls.form import Form
from engine.app.inspector.controls.widgets import Button
from engine.app.inspector.pages.page import Pages
from engine.app.inspector.pages.things import ObjectPage
from engine.app.inspector.pages.views import CameraPage
from engine.app.inspector.pages.workings import ScenesPage, TeachPage
from engine.app.loading.director import Director
from engine.app.loading.edits import Edits
from engine.app.tuning.keeper import Keeper
from engine.app.viewport.panes import Panes
from engine.core.errors import RaywalkError
from engine.scene.cameras import lenses

REFRESH_SECONDS = 0.1
TABS_ACROSS = 4


class Inspector(Layer):
    def __init__(
        self,
        window: Window,
        director: Director,
        panes: Panes,
        camera: CameraControl,
        keeper: Keeper,
        pages: Pages,
        dismiss: Callable[[], None],
    ) -> None:
        self._window, self._director, self._panes, self._camera = window, director, panes, camera
        self.pages, self._keeper, self._dismiss = pages, keeper, dismiss
        self.panel = panel.Panel(self._attempt)
        self.object, self.teach = pages.of(ObjectPage), pages.of(TeachPage)
        self._read_page = pages.shown
        self._colors = ColorRows()
        self._next_reading = 0.0
        self._style: ui.Style | None = None
        self._problem = ""

    def dock(self) -> None:
        self._window.hold_mouse(captured=False)
        self._camera.click_tool = self._click
        self._window.dock(panel.WIDTH)
        self._style = None

    def undock(self) -> None:
        self.panel.finish_typing()
        self._camera.click_tool = None
        self.object.hide_outline()
        self._window.dock(0)

    def close(self) -> None:
        self.panel.stop_typing()

    def turn_to(self, title: str) -> None:
        self.pages.turn_to(title)
        self.panel.scrolled, self._next_reading = 0, 0.0

    def event(self, event: pygame.event.Event) -> bool:
        if event.type in (pygame.WINDOWSIZECHANGED, pygame.WINDOWEXPOSED, pygame.WINDOWRESTORED):
            self._style = None
        if self._window.steering:
            self.panel.finish_typing()
            return False
        if event.type in (pygame.MOUSEBUTTONDOWN, pygame.KEYDOWN):
            self._problem = ""
        if event.type == pygame.MOUSEBUTTONDOWN:
            self.panel.finish_typing()
        if event.type == pygame.MOUSEBUTTONDOWN or (event.type == pygame.KEYDOWN and self.panel.typing):
            self._edits().end_step()
        taken = self.panel.event(event)
        if event.type == pygame.KEYDOWN and event.action == "quit" and not taken:
            self._dismiss()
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
        if self._window.style is not self._style or time.perf_counter() >= self._next_reading:
            self._read()

    def draw(self, surface: pygame.Surface) -> None:
        self.panel.paint(self._window.surface, self._window.style)

    def _read(self) -> None:
        style = self._window.style
        if self.pages.shown is not self._read_page:
            self._read_page, self.panel.scrolled = self.pages.shown, 0
        self._next_reading = time.perf_counter() + REFRESH_SECONDS
        if style is not self._style:
            (width, height), left = self._window.size, style.window[0]
            self._style, self.panel.rect = style, pygame.Rect(left, 0, width - left, height)
            self.panel.forget_paint()
        head, body, foot = (Form(style, self._colors, self._edits()) for _ in range(3))
        tabs = [
            Button(title, partial(self.turn_to, title), page is self.pages.shown, flat=True, name=title)
            for title, page in self.pages.by_title.items()
        ]
        for start in range(0, len(tabs), TABS_ACROSS):
            head.row(None, *tabs[start : start + TABS_ACROSS], height=24)
        if self._director.scene is not None:
            self.object.follow_scene()
            self.pages.shown.fill(body)
        else:
            self.pages.of(ScenesPage).fill(body)
        keeper, save = self._keeper, "Save" if self._edits().is_saved else "Save changes"
        actions = {"Undo": keeper.undo, "Redo": keeper.redo}
        foot.row(
            None,
            *(Button(text, act, name=text) for text, act in actions.items()),
            Button(save, keeper.save, chosen=save != "Save", name="Save", share=2),
        )
        foot.note(self._problem or self._hint(), ui.BAD if self._problem else ui.DIM)
        self._window.redraw |= self.panel.show(style, head.rows, body.rows, foot.rows)

    def _edits(self) -> Edits:
        opened = self._director.current
        return opened.built.edits if opened and opened.built else Edits()

    def _hint(self) -> str:
        if self.panel.typing:
            return "Enter sets it, Tab goes on, Esc cancels."
        if self.pages.shown is self.teach:
            return "Click a pixel to freeze its light paths."
        return "Click the picture to focus." if self._focuses() else "Click an object to select it."

    def _focuses(self) -> bool:
        on_camera_page = isinstance(self.pages.shown, CameraPage) and self._director.scene is not None
        return on_camera_page and lenses.lens_of(self._panes.camera()) == "thin lens"

    def _click(self, pixel: tuple[float, float]) -> None:
        self._next_reading = 0.0
        if self.pages.shown is self.teach:
            self._attempt(partial(self.teach.freeze_paths, pixel))
        elif self._focuses():
            self._camera.focus(pixel)
        elif hit := self._panes.hit_at(self.object.scene, pixel):
            index = hit.index if isinstance(hit.node, Sized) else None  # instances, not points or tubes
            self.object.show(hit.node, index)
        else:
            self.object.select(None, None)

    def _attempt(self, edit: Callable[[], Any]) -> str:
        try:
            edit()
            self._problem = ""
        except (ValueError, RaywalkError) as error:
            self._problem = str(error)[:1].upper() + str(error)[1:200]
        return self._problem
