"""Frame rate, a graph of frame times, and where the time goes."""

import collections
import itertools
import statistics
import time
from typing import TYPE_CHECKING, Any, NamedTuple

import pygame

from engine.app import ui
from engine.app.layer import PaintedLayer, Sprites
from engine.config import Config

if TYPE_CHECKING:
    from engine.app.loop import App
    from engine.renderer.live import Picture

REFRESH_SECONDS = 0.25
WIDTH, ROW, GRAPH_HEIGHT, GRAPH_FRAMES = 210, 18, 34, 105


class Timing(NamedTuple):
    """Milliseconds of one frame. The GPU's are None on a queue without timestamps."""

    frame: float
    trace: float | None
    copy: float | None
    blit: float
    flip: float


class FrameTimes:
    def __init__(self) -> None:
        self.recent: collections.deque[Timing] = collections.deque(maxlen=2000)
        self.count = 0
        self.blit_ms = self.flip_ms = 0.0

    def record(self, frame_ms: float, picture: "Picture") -> None:
        self.recent.append(Timing(frame_ms, picture.trace_ms, picture.copy_ms, self.blit_ms, self.flip_ms))
        self.count += 1

    def last(self, count: int) -> list[Timing]:
        """Newest first."""
        return list(itertools.islice(reversed(self.recent), count))


def mean(values: Any) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


class Readings(NamedTuple):
    headline: str
    frame_time: str
    graph: tuple[float, ...]
    rows: dict[str, str]
    device: str


class Overlay(PaintedLayer):
    def __init__(self) -> None:
        super().__init__()
        self.readings: Readings | None = None
        self._next_reading = 0.0
        self._counted = 0

    def attach(self, app: "App") -> None:
        super().attach(app)
        self.visible = app.config.overlay

    def reconfigure(self, before: Config) -> None:
        if self.app.config.overlay != before.overlay:
            self.visible = self.app.config.overlay

    def event(self, event: pygame.event.Event) -> bool:
        if event.type == pygame.KEYDOWN and event.action == "overlay":
            self.visible = not self.visible
            return True
        return False

    def content(self) -> Readings | None:
        if self.visible and (now := time.perf_counter()) >= self._next_reading:
            self.readings, self._next_reading = self._read(), now + REFRESH_SECONDS
        return self.readings if self.visible else None

    def paint(self, content: Readings, style: ui.Style) -> Sprites:
        width = style.px(WIDTH)
        headline = style.text(content.headline, ui.TEXT, 20, True)
        rows = [
            ui.spaced(headline, style.text(content.frame_time, ui.DIM), width, style.px(28)),
            self._graph(content.graph, style),
            style.gap(6),
            *(
                ui.spaced(style.text(name, ui.DIM, 12), style.text(value, ui.TEXT, 12), width, style.px(ROW))
                for name, value in content.rows.items()
            ),
            style.gap(4),
            style.text(style.shorten(content.device, width, 11), ui.DIM, 11),
        ]
        card = style.card(rows, padding=10)
        return [(card, style.place(card, "top-left"))]

    def _read(self) -> Readings | None:
        app, times, stage = self.app, self.app.times, self.app.director.current
        picture, renderer = app.viewport.picture, app.viewport.renderer
        if picture is None or renderer is None or stage is None or stage.scene is None or not times.count:
            return None
        recent, self._counted = times.last(max(times.count - self._counted, 1)), times.count
        frame, trace, copy, blit, flip = map(mean, zip(*recent, strict=True))
        (width, height), camera, view = app.window.size, stage.scene.camera, renderer.settings.view
        share = "" if tuple(picture.size) == (width, height) else f" at {picture.size[0] / width:.0%}"
        state = [camera.mode, *[view] * (view != "path"), *["paused"] * stage.paused]
        rows = {
            "GPU trace": _milliseconds(trace),
            "GPU-to-host copy": _milliseconds(copy),
            "Blit": _milliseconds(blit),
            "Flip": _milliseconds(flip),
            "Samples": f"{picture.samples:,.0f}" if picture.samples >= 1 else f"{picture.samples:.2f}",
            "Resolution": f"{width} \N{MULTIPLICATION SIGN} {height}{share}",
            "Camera": ", ".join(
                f"{part:z.2f}" if abs(part) < 100 else f"{part:.4g}" for part in camera.position
            ),
            "Mode": ", ".join(state),
        }
        graph = tuple(timing.frame for timing in times.last(GRAPH_FRAMES))
        if app.viewport.idle and renderer.converged:
            return Readings("Converged", "idle", graph, rows, renderer.live.device_name)
        fps = 1000 / (frame or 1)
        headline = f"{fps:,.0f} fps" if fps >= 10 else f"{fps:.1f} fps"
        return Readings(headline, _milliseconds(frame), graph, rows, renderer.live.device_name)

    def _graph(self, newest_first: tuple[float, ...], style: ui.Style) -> pygame.Surface:
        width, height = style.px(WIDTH), style.px(GRAPH_HEIGHT)
        graph = style.box((width, height), (255, 255, 255, 16), 3).copy()
        budget = 1000 / (self.app.viewport.target_fps or 60)
        top = 2.5 * statistics.median(newest_first)
        for index, frame in enumerate(newest_first):
            left, right = (round(width * (1 - edge / GRAPH_FRAMES)) for edge in (index + 1, index))
            rise = max(1, round(height * min(frame / top, 1)))
            color = ui.GOOD if frame < 1.25 * budget else ui.ACCENT if frame < 3 * budget else ui.BAD
            graph.fill((*color, 120), (left, height - rise, right - left, rise))
            graph.fill(color, (left, height - rise, right - left, style.px(1)))
        return graph


def _milliseconds(value: float | None) -> str:
    return "not timed" if value is None else f"{value:.2f} ms" if value < 10 else f"{value:.1f} ms"
