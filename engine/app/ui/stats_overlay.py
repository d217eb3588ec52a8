"""Frame rate, a graph of frame times, and where the time goes."""

import statistics
import time
from typing import TYPE_CHECKING, NamedTuple

import pygame

from engine.app.background.live_config import LiveConfig
from engine.app.device.host import RendererHost
from engine.app.display import style as ui
from engine.app.display.layer import PaintedLayer, Sprites
from engine.app.display.window import Window
from engine.app.loading.director import Director
from engine.app.viewport.panes import Pane, Panes
from engine.app.viewport.timing import mean, milliseconds
from engine.project.config import Config

if TYPE_CHECKING:
    from engine.renderer.settings import Settings

REFRESH_SECONDS = 0.25
WIDTH, SPLIT_WIDTH, ROW, GRAPH_HEIGHT, GRAPH_FRAMES = 210, 170, 18, 34, 105


class Readings(NamedTuple):
    headline: str
    frame_time: str
    graph: tuple[float, ...]
    rows: dict[str, str]
    device: str


class StatsOverlay(PaintedLayer):
    """A card for each pane. `readings` are by the pane's name."""

    def __init__(
        self,
        window: Window,
        config: LiveConfig,
        director: Director,
        host: RendererHost,
        panes: Panes,
        is_game: bool,
    ) -> None:
        super().__init__(window)
        self._config, self._director, self._host, self._panes = config, director, host, panes
        self.visible, self._is_game = config.now.overlay and not is_game, is_game
        self.readings: dict[str, Readings] = {}
        self._next_reading = 0.0
        self._counted: dict[str, int] = {}

    def reconfigure(self, before: Config) -> None:
        if self._config.now.overlay != before.overlay and not self._is_game:
            self.visible = self._config.now.overlay

    def event(self, event: pygame.event.Event) -> bool:
        if event.type == pygame.KEYDOWN and event.action == "overlay":
            self.visible = not self.visible
            return True
        return False

    def content(self) -> dict[str, Readings] | None:
        if self.visible and (now := time.perf_counter()) >= self._next_reading:
            self.readings = {pane.name: read for pane in self._panes.shown if (read := self._read(pane))}
            self._next_reading = now + REFRESH_SECONDS
        return self.readings if self.visible else None

    def paint(self, content: dict[str, Readings], style: ui.Style) -> Sprites:
        panes = self._panes.shown
        width = style.px(WIDTH if len(panes) == 1 else SPLIT_WIDTH)
        cards = (
            (self._card(content[pane.name], width, style), pane) for pane in panes if pane.name in content
        )
        return [(card, style.place(card, "top-left").move(pane.rect.topleft)) for card, pane in cards]

    def _card(self, content: Readings, width: int, style: ui.Style) -> pygame.Surface:
        headline = style.text(content.headline, ui.TEXT, 20, True)
        rows = [
            ui.spaced(headline, style.text(content.frame_time, ui.DIM), width, style.px(28)),
            self._graph(content.graph, width, style),
            style.gap(6),
            *(
                ui.spaced(style.text(name, ui.DIM, 12), style.text(value, ui.TEXT, 12), width, style.px(ROW))
                for name, value in content.rows.items()
            ),
        ]
        if content.device:
            rows += [style.gap(4), style.text(style.shorten(content.device, width, 11), ui.DIM, 11)]
        return style.card(rows, padding=10)

    def _read(self, pane: Pane) -> Readings | None:
        times, picture, opened = pane.times, pane.picture, self._director.current
        if picture is None or (renderer := self._host.renderer) is None or not opened or not times.count:
            return None
        recent = times.last(max(times.count - self._counted.get(pane.name, 0), 1))
        self._counted[pane.name] = times.count
        frame, trace, copy, blit, flip = map(mean, zip(*recent, strict=True))
        (width, height), camera, traced = pane.rect.size, self._panes.camera(pane), pane is self._panes.traced
        view = _traced_view(renderer.settings) if traced else self._host.raster_settings.shading
        samples = f"{picture.samples:,.0f}" if picture.samples >= 1 else f"{picture.samples:.2f}"
        share = f" at {picture.scale:.0%}" if picture.scale < 1 else ""
        is_paused = opened.paused or bool(opened.scene and opened.scene.paused)
        rows = {
            "GPU trace" if traced else "GPU raster": milliseconds(trace),
            "GPU-to-host copy": milliseconds(copy),
            "Blit": milliseconds(blit),
            "Flip and vsync" if self._window.pacer.vsync else "Flip": milliseconds(flip),
            "Samples": samples + ", denoised" * renderer.live.denoising if traced else "",
            "Tracing": renderer.live.tracing if traced else "",
            "Resolution": f"{width} \N{MULTIPLICATION SIGN} {height}{share}",
            "Camera": ", ".join(
                f"{part:z.2f}" if abs(part) < 100 else f"{part:.4g}" for part in camera.position
            ),
            "Mode": ", ".join(filter(None, [camera.mode, view, "paused" * is_paused])),
        }
        rows = {name: value for name, value in rows.items() if value}
        graph, device = tuple(timing.frame for timing in times.last(GRAPH_FRAMES)), renderer.live.device_name
        if len(self._panes.shown) > 1:
            size = f"{width} \N{MULTIPLICATION SIGN} {height}{share}"
            first = {"Samples": rows["Samples"]} if traced else {"Shading": view}
            rows = first | {"Size": size, "Mode": rows["Mode"] if traced else camera.mode}
            return Readings(pane.name.capitalize(), milliseconds(frame), graph, rows, "")
        if pane.converged:
            return Readings("Converged" if traced else "Raster", "idle", graph, rows, device)
        fps = 1000 / (frame or 1)
        unit = "slices/s" if picture.slices > 1 else "fps"
        headline = f"{fps:,.0f} {unit}" if fps >= 10 else f"{fps:.1f} {unit}"
        if picture.slices > 1:
            rows = {"One picture": f"{picture.slices} slices, {picture.slices / fps:.2f} s"} | rows
        return Readings(headline, milliseconds(frame), graph, rows, device)

    def _graph(self, newest_first: tuple[float, ...], width: int, style: ui.Style) -> pygame.Surface:
        height = style.px(GRAPH_HEIGHT)
        graph = style.box((width, height), (255, 255, 255, 16), 3).copy()
        budget = 1000 / (self._host.target_fps or 60)
        top = 2.5 * statistics.median(newest_first)
        for index, frame in enumerate(newest_first):
            left, right = (round(width * (1 - edge / GRAPH_FRAMES)) for edge in (index + 1, index))
            rise = max(1, round(height * min(frame / top, 1)))
            color = ui.GOOD if frame < 1.25 * budget else ui.ACCENT if frame < 3 * budget else ui.BAD
            graph.fill((*color, 120), (left, height - rise, right - left, rise))
            graph.fill(color, (left, height - rise, right - left, style.px(1)))
        return graph


def _traced_view(settings: Settings) -> str:
    """Empty for the ordinary picture."""
    if settings.view != "path":
        return settings.view
    if settings.only_bounce is not None:
        return f"bounce {settings.only_bounce}"
    return "" if settings.light == "all" else settings.light
