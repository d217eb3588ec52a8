"""Passing messages in a corner of the window, warnings among them."""

import collections
import logging
import time
from typing import NamedTuple

from engine.app.display import clipboard
from engine.app.display import style as ui
from engine.app.display.layer import PaintedLayer, Sprites
from engine.app.display.window import Window
from engine.core.console import say

NOTICE_SECONDS, TITLE_SECONDS, WARNING_SECONDS = 2.5, 5.0, 10.0
MAX_NOTICES = 5


class Notice(NamedTuple):
    text: str
    detail: str
    color: ui.Color
    seconds: float


class _Forwarder(logging.Handler):
    def __init__(self, notices: Notices) -> None:
        super().__init__(logging.WARNING)
        self._notices = notices

    def emit(self, record: logging.LogRecord) -> None:
        self._notices.post(Notice(record.getMessage()[:400], "", ui.ACCENT, WARNING_SECONDS))


class Notices(PaintedLayer):
    """Any thread may post one. A notice replaces the last one on its topic."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._posted: collections.deque[tuple[str, Notice]] = collections.deque(maxlen=MAX_NOTICES)
        self._showing: dict[str, tuple[Notice, float]] = {}
        self._forwarder = _Forwarder(self)
        logging.getLogger("raywalk").addHandler(self._forwarder)

    def close(self) -> None:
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

    def introduce(self, title: str, lines: list[str]) -> None:
        self.post(Notice(title, "\n".join(lines), ui.TEXT, TITLE_SECONDS), "scene")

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
