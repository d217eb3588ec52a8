"""One line of text being typed over a field."""

import pygame

from engine.app.display import clipboard
from engine.app.display import style as ui
from engine.app.inspector.controls.widgets import RADIUS, SIZE

MAX_LENGTH = 200


class TextBox:
    """Starts with all of its text selected. `problem` says why the text was last refused."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.first, self.problem = name, text, ""
        self.text, self._caret, self._selected = text, len(text), True

    @property
    def look(self) -> tuple[object, ...]:
        return self.text, self._caret, self._selected, self.problem

    def insert(self, text: str) -> None:
        if self._selected:
            self.text, self._caret, self._selected = "", 0, False
        text = "".join(c if c.isprintable() else " " for c in text[: MAX_LENGTH - len(self.text)])
        self.text = self.text[: self._caret] + text + self.text[self._caret :]
        self._caret, self.problem = self._caret + len(text), ""

    def key(self, name: str, control: bool) -> None:
        caret, end, selected = self._caret, len(self.text), self._selected
        match name:
            case "a" if control:
                self._selected = True
            case "c" if control:
                clipboard.copy(self.text)
            case "v" if control:
                self.insert(clipboard.paste().strip())
            case "backspace" | "delete":
                self.insert("")
                if not selected and 0 <= (gone := caret - (name == "backspace")) < end:
                    self.text, self._caret = self.text[:gone] + self.text[gone + 1 :], gone
            case "left" | "home":
                self._caret, self._selected = 0 if selected or name == "home" else max(caret - 1, 0), False
            case "right" | "end":
                self._caret, self._selected = end if selected or name == "end" else min(caret + 1, end), False

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style) -> None:
        surface.blit(style.box(rect.size, ui.BAD if self.problem else ui.ACCENT, RADIUS), rect)
        inner = rect.inflate((-2 * style.px(1),) * 2)
        surface.blit(style.box(inner.size, ui.BACKDROP, RADIUS - 1), inner)
        inner.inflate_ip(-style.px(6), -style.px(4))
        surface.set_clip(inner.clip(surface.get_clip()))
        text = style.text(self.text, ui.BACKDROP if self._selected else ui.TEXT, SIZE)
        caret = 0 if self._selected else style.font(SIZE).size(self.text[: self._caret])[0]
        place = text.get_rect(midleft=(min(inner.left, inner.right - style.px(2) - caret), inner.centery))
        if self._selected:
            surface.fill(ui.ACCENT, place)
        else:
            surface.fill(ui.ACCENT, (place.left + caret, inner.top, style.px(1), inner.height))
        surface.blit(text, place)
