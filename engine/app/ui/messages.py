"""What the window has to say: passing notices, progress while loading, and mistakes."""

import collections
import logging
import time
from typing import TYPE_CHECKING, Any, NamedTuple

import pygame

from engine.app.display.recovery import TWICE
from engine.app.input import clipboard
from engine.app.input.keyboard import shown
from engine.app.layer import PaintedLayer, Sprites
from engine.app.loading.stage import Stage
from engine.app.ui import style as ui
from engine.core.console import say

if TYPE_CHECKING:
    from engine.app.loop import App

NOTICE_SECONDS, TITLE_SECONDS, WARNING_SECONDS = 2.5, 5.0, 10.0
MAX_NOTICES = 5
QUIET_LOAD_SECONDS = 0.25  # a quicker reload shows no progress, which would only flicker
MAX_PROBLEM_LINES = 18


class Notice(NamedTuple):
    text: str
    detail: str
    color: ui.Color
    seconds: float


class _Forwarder(logging.Handler):
    def __init__(self, notices: "Notices") -> None:
        super().__init__(logging.WARNING)
        self._notices = notices

    def emit(self, record: logging.LogRecord) -> None:
        self._notices.post(Notice(record.getMessage()[:400], "", ui.ACCENT, WARNING_SECONDS))


class Notices(PaintedLayer):
    """Any thread may post one. A notice replaces the last one on its topic."""

    def __init__(self) -> None:
        super().__init__()
        self._posted: collections.deque[tuple[str, Notice]] = collections.deque(maxlen=MAX_NOTICES)
        self._showing: dict[str, tuple[Notice, float]] = {}
        self._forwarder = _Forwarder(self)

    def attach(self, app: "App") -> None:
        super().attach(app)
        logging.getLogger("raywalk").addHandler(self._forwarder)

    def detach(self) -> None:
        logging.getLogger("raywalk").removeHandler(self._forwarder)

    def post(self, notice: Notice, topic: str = "") -> None:
        self._posted.append((topic or notice.text, notice))

    def say(self, text: str, topic: str = "") -> None:
        self.post(Notice(text, "", ui.TEXT, NOTICE_SECONDS), topic)

    def copy(self, text: str, what: str) -> None:
        """The terminal gets it too, as an X11 clipboard is emptied when the window closes."""
        say(f"{what}:\n{text}")
        done = "Copied" if clipboard.copy(text) else "There is no clipboard, so the terminal has"
        self.say(f"{done} {what}", topic="copy")

    def introduce(self, stage: Stage) -> None:
        hints = [f"{shown(key)} for keys and scenes" for key in self.app.config.keys["help"][:1]]
        detail = "\n".join([*stage.description.splitlines()[:1], *hints])
        self.post(Notice(stage.entry.name, detail, ui.TEXT, TITLE_SECONDS), "scene")

    def content(self) -> list[Notice]:
        now = time.perf_counter()
        while self._posted:
            topic, notice = self._posted.popleft()
            self._showing[topic] = (notice, now + notice.seconds)
        if self._showing:
            alive = [item for item in self._showing.items() if item[1][1] > now]
            self._showing = dict(alive[-MAX_NOTICES:])
        return [notice for notice, _ in self._showing.values()]

    def paint(self, content: list[Notice], style: ui.Style) -> Sprites:
        width = min(style.px(440), style.window[0] - 4 * style.px(ui.MARGIN))
        cards = []
        for text, detail, color, _ in content:
            title = style.paragraph(text, width, color, 16 if detail else 13, bool(detail))
            cards += [style.gap(6), style.card([*title, *style.paragraph(detail, width, ui.DIM)], padding=10)]
        column = ui.stack(cards)
        return [(column, style.place(column, "bottom-left"))]


class Progress(PaintedLayer):
    def content(self) -> Any:
        director = self.app.director
        if (stage := director.wanted) is None or stage.task is None:
            return None
        waited = time.perf_counter() - stage.asked_at
        if director.current is not None and waited < QUIET_LOAD_SECONDS:
            return None
        text, fraction = stage.task.progress
        return stage.entry.name, text, round(fraction, 2), int(waited), director.current is None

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
                style.text("raywalk", ui.ACCENT, 34, True),
                style.gap(12),
                *rows,
                style.text(note, ui.DIM, 12),
            ]
        card = ui.stack(rows) if first else style.card(rows)
        return [(card, style.place(card, "center" if first else "bottom-right"))]


class Problems(PaintedLayer):
    """A mistake stays over the picture until it is mended. It goes to the terminal too, to be copied."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: list[str] = []

    def content(self) -> list[str]:
        director, viewport = self.app.director, self.app.viewport
        of_scene = director.wanted.problem if director.wanted else None
        found = (director.config_problem, viewport.shader_problem, of_scene, viewport.scene_problem)
        problems = list(dict.fromkeys(filter(None, found)))
        for problem in problems:
            if problem not in self.shown and self.app.options.interactive:  # a benchmark raises it instead
                say(problem)
        self.shown = problems
        return problems

    def paint(self, content: list[str], style: ui.Style) -> Sprites:
        width = min(style.px(720), style.window[0] - 6 * style.px(ui.MARGIN))
        rows: list[pygame.Surface] = []
        for problem in content:
            headline, _, detail = problem.partition("\n")
            lines = style.paragraph(headline, width, ui.BAD, 15, True)
            lines += [style.gap(6), *style.paragraph(detail, width, ui.TEXT, 13, False, True)]
            rows += [*lines[:MAX_PROBLEM_LINES], style.gap(8)]
        if not all(TWICE in problem for problem in content):
            rows.append(style.text("Mend the file and save it: raywalk reloads by itself.", ui.DIM, 12))
        card = style.card(rows, (34, 14, 16, 248), padding=16)
        return [(card, style.place(card, "center"))]
