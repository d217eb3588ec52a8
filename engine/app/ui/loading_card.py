"""Progress while a scene loads."""

import time
from typing import Any

from engine.app.display import style as ui
from engine.app.display.layer import PaintedLayer, Sprites
from engine.app.display.window import Window
from engine.app.loading.director import Director

QUIET_LOAD_SECONDS = 0.25  # a quicker reload shows no progress, which would only flicker


class LoadingCard(PaintedLayer):
    def __init__(self, window: Window, director: Director) -> None:
        super().__init__(window)
        self._director = director

    def content(self) -> Any:
        director = self._director
        if (opened := director.wanted) is None or opened.task is None:
            return None
        waited = time.perf_counter() - opened.asked_at
        if director.current is not None and waited < QUIET_LOAD_SECONDS:
            return None
        text, fraction = opened.task.progress
        return opened.entry.name, text, round(fraction, 2), int(waited), director.current is None

    def paint(self, content: Any, style: ui.Style) -> Sprites:
        name, text, fraction, seconds, first = content
        width = style.px(300)
        clock = style.text(f"{seconds} s" if seconds > 1 else "", ui.DIM, 12)
        step = style.text(style.shorten(text[:1].upper() + text[1:], width - style.px(40), 12), ui.DIM, 12)
        rows = [
            style.text(style.shorten(f"Loading {name}", width, 15), ui.TEXT, 15),
            style.gap(8),
            style.bar(width, fraction),
            ui.spaced(step, clock, width, style.px(28)),
        ]
        if first:
            note = "The first start compiles code. Later ones are quick." if seconds > 3 else " "
            rows = [
                style.text(self._window.title or "raywalk", ui.ACCENT, 34, True),
                style.gap(12),
                *rows,
                style.text(note, ui.DIM, 12),
            ]
        card = ui.stack(rows) if first else style.card(rows)
        return [(card, style.place(card, "center" if first else "bottom-right"))]
