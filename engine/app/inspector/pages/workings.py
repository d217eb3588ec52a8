"""The pages about how the picture is made and what it costs, and the menu of scenes."""

import time
from functools import partial
from typing import Any

import pygame

from engine.app.background.live_config import LiveConfig
from engine.app.device.host import RendererHost
from engine.app.display import style as ui
from engine.app.display.keyboard import shown
from engine.app.display.notices import Notices
from engine.app.inspector.controls.colors import Ramp
from engine.app.inspector.controls.form import Form
from engine.app.inspector.controls.panel import INNER_WIDTH
from engine.app.inspector.controls.widgets import (
    ENTRY_PICTURE,
    INSET,
    Caption,
    Entry,
    Meter,
    Number,
    Scale,
    wrapped,
)
from engine.app.inspector.pages.page import Page, RendererPage
from engine.app.inspector.pages.views import BOUNCES
from engine.app.loading.director import Director
from engine.app.ui.scene_pictures import ScenePictures
from engine.app.viewport.panes import Panes
from engine.app.viewport.timing import milliseconds
from engine.app.viewport.viewport import Viewport
from engine.content.params import to_number
from engine.core.errors import RaywalkError
from engine.project.config import Config, SceneEntry
from engine.project.plugins import describe
from engine.scene.view import view_of

STATS_SECONDS = 0.5
ABOUT_LINES = 3
MOST_PATHS = 64

LESSONS = {
    "all light": "Every path from the camera to a light, however often it bounces.",
    "direct": "Light that comes straight from a lamp or the sky, or by way of one surface.",
    "indirect": "Light that has bounced at least twice: what rasterization leaves out.",
    "one bounce": "Only light that has bounced this often. 0 is what glows, and 1 is direct light.",
    "ray cost": "The steps that each camera ray takes through the tree of bounding boxes.",
}
# present.comp's heatMap, in even steps of the logarithm.
HEAT = ((0, 0, 0.21), (0, 0, 0.56), (0.4, 0, 0.49), (0.9, 0, 0.14), (1, 0.4, 0), (1, 0.9, 0), (1, 1, 1))
HEAT_STEPS = ("0", "   16", "70  ", "250")


class TeachPage(RendererPage):
    title = "Teach"

    def __init__(self, director: Director, host: RendererHost, viewport: Viewport, notices: Notices) -> None:
        super().__init__(director, host)
        self._viewport, self._panes, self._notices = viewport, viewport.panes, notices
        self.paths: list[Any] = []
        self.count = 8
        self._frozen: tuple[Any, Any] | None = None  # a scene and its lines
        self._bounce, self._seed = 2, 0

    def fill(self, form: Form) -> None:
        settings = self.renderer.settings
        form.heading("Where the light comes from")
        form.choice("Show", LESSONS, lesson := self._lesson(), self._set_lesson, across=2)
        if settings.only_bounce is not None:
            form.row("Bounce", Number(settings.only_bounce, self._set_bounce, BOUNCES))
        form.gap(2)
        form.note(LESSONS.get(lesson, f"The Picture page is showing {settings.view}."))
        if lesson == "ray cost":
            form.row(None, Ramp(HEAT), height=12)
            form.row(None, *(Caption(text, right=n > 1) for n, text in enumerate(HEAT_STEPS)), height=14)

        form.heading("Light paths")
        form.row("Paths", Number(self.count, self._set_count, Scale(1, MOST_PATHS, whole=True)))
        if self._frozen is None or self._frozen[0] is not self.scene:
            form.gap(2)
            form.note("Click a pixel, then move away: the paths that the tracer took for it stay as lines.")
            return
        form.buttons({"Clear the paths": self.clear_paths})
        self._legend(form)
        form.heading("What each path found")
        for number, path in enumerate(self.paths, 1):
            hits = len(path.points) - 1 - bool(path.escapes)
            story = f"{number}:  {hits} hit{'s' * (hits != 1)}{', then sky' * bool(path.escapes)}"
            form.fact(
                story, "  ".join(f"{part:.2g}" for part in path.light) if any(path.light) else "no light"
            )

    def freeze_paths(self, pixel: tuple[float, float]) -> None:
        from engine.renderer.light_paths import show_paths, trace_paths

        panes, live = self._panes, self.renderer.live
        self.clear_paths()
        self._seed += 1
        self.renderer.fit(self.scene, panes.active.rect.size)
        place = (min(int(pixel[0]), live.size[0] - 1), min(int(pixel[1]), live.size[1] - 1))
        try:
            self.paths = trace_paths(live, self.scene, place, self.count, self._seed, panes.camera())
        except RaywalkError as error:
            self._notices.say(str(error), topic="paths")
            return
        self._frozen = (self.scene, show_paths(self.scene, self.paths))

    def clear_paths(self) -> None:
        if self._frozen:
            self._frozen[1].remove()
        self._frozen, self.paths = None, []

    def _legend(self, form: Form) -> None:
        from engine.renderer import light_paths

        def named(texts: tuple[str, ...], colors: tuple[str, ...]) -> list[Caption]:
            return [
                Caption(text, tuple(pygame.Color(color).lerp(ui.TEXT, 0.15)))
                for text, color in zip(texts, colors, strict=True)
            ]

        form.gap(2)
        form.row("Bounce", *named(("eye", "1", "2", "3", "4+"), light_paths.BOUNCE_COLORS), height=16)
        shadows = named(("reaches it", "is blocked"), (light_paths.OPEN_COLOR, light_paths.BLOCKED_COLOR))
        form.row("Ray to a light", *shadows, height=16)

    def _set_count(self, count: int) -> None:
        self.count = int(to_number(count, 1, MOST_PATHS))

    def _lesson(self) -> str:
        settings = self.renderer.settings
        if settings.view != "path":
            return "ray cost" if settings.view == "cost" else ""
        if settings.only_bounce is not None:
            return "one bounce"
        return "all light" if settings.light == "all" else settings.light

    def _set_lesson(self, lesson: str) -> None:
        settings = self.renderer.settings
        settings.view = "cost" if lesson == "ray cost" else "path"
        settings.light = lesson if lesson in ("direct", "indirect") else "all"
        settings.only_bounce = self._bounce if lesson == "one bounce" else None
        if self._panes.layout == "raster":
            self._viewport.show("traced")

    def _set_bounce(self, bounce: int) -> None:
        self.renderer.settings.only_bounce = bounce
        self._bounce = bounce


class StatsPage(RendererPage):
    title = "Stats"

    def __init__(self, director: Director, host: RendererHost, panes: Panes) -> None:
        super().__init__(director, host)
        self._panes = panes
        self._rows: list[Any] = []
        self._until = 0.0

    def fill(self, form: Form) -> None:
        if (now := time.perf_counter()) < self._until:  # numbers that change any faster cannot be read
            form.rows += self._rows
            return
        for pane in self._panes.shown:
            form.heading(f"GPU time of the {pane.name} picture")
            passes = dict(pane.picture.pass_ms) if pane.picture else {}
            if pane is self._panes.traced and "shade" in passes:
                passes["outline, lines"] = passes.pop("raster", 0) + passes.pop("shade")
            if not (total := sum(passes.values())):
                form.note("This device has no timestamps." if pane.picture else "There is no picture yet.")
                continue
            for name, taken in passes.items():
                figure = Caption(milliseconds(taken), ui.TEXT, right=True, share=0.6)
                form.row(name.capitalize(), Meter(round(taken / total, 2)), figure, height=16)
            form.fact("In all", milliseconds(total))
        live, table = self.renderer.live, view_of(self.scene).table
        form.heading("Memory")
        form.fact("Buffers and images", f"{live.memory_in_use / 2**20:,.1f} MiB")
        form.fact("Scenes kept loaded", str(self._director.loaded))
        form.heading("Scene")
        form.fact("Shapes and lights", f"{len(table.contents.items):,}")
        form.fact("Materials", f"{len(table.materials.items):,}")
        form.heading("Device")
        form.note(live.device_name, ui.TEXT)
        form.fact("Tracing", live.tracing)
        self._rows, self._until = list(form.rows), now + STATS_SECONDS


class ScenesPage(Page):
    title = "Scenes"

    def __init__(self, director: Director, config: LiveConfig, pictures: ScenePictures) -> None:
        super().__init__(director)
        self._config, self._pictures = config, pictures
        self._described: Config | None = None
        self._about: dict[str, str] = {}

    def fill(self, form: Form) -> None:
        config, wanted = self._config.now, self._director.wanted
        if config is not self._described:
            self._described = config
            self._about = {name: _about(entry) for name, entry in config.scenes.items()}
        form.gap(3)
        for name, entry in config.scenes.items():
            lines = wrapped(form.style, self._about[name], INNER_WIDTH - 3 * INSET - ENTRY_PICTURE[0], 11)[
                :ABOUT_LINES
            ]
            chosen, act = bool(wanted and wanted.entry.name == name), partial(self._director.open, entry)
            picture = self._pictures.picture_of(entry)
            item = Entry(name, shown(entry.key or ""), lines, picture, chosen, act, name=f"scene/{name}")
            form.row(None, item, height=27 + 14 * max(len(lines), 2))
        form.gap()
        form.note("Or drop a model or a plugin on the window.")


def _about(entry: SceneEntry) -> str:
    return describe(entry).partition("\n")[0] or entry.file.name
