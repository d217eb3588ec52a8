"""Lays rows out, works them with the mouse and keys, and repaints only the widgets that have changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pygame

from engine.app.display import style as ui
from engine.app.display.keyboard import latin_name
from engine.app.inspector.controls.text_box import TextBox
from engine.app.inspector.controls.widgets import FIELD, Caption, Field, Row, Widget

WIDTH, MARGIN, LABEL_COLUMN, GAP = 300, 12, 84, 3
INNER_WIDTH = WIDTH - 2 * MARGIN
DRAG_START, SCROLL_STEP, FINE = 3, 50, 0.1


class Cell(NamedTuple):
    widget: Widget
    rect: pygame.Rect
    clip: pygame.Rect


@dataclass
class Grip:
    name: str
    cell: Cell
    x: int
    units: float = 0
    dragging: bool = False


class Panel:
    """`cells` are named "row" or "row/widget". `attempt` runs an edit, and returns what was wrong with it."""

    def __init__(self, attempt: Callable[[Callable[[], Any]], str]) -> None:
        self.rect = pygame.Rect(0, 0, 0, 0)
        self.cells: dict[str, Cell] = {}
        self.typing: TextBox | None = None
        self.scrolled = 0
        self._attempt = attempt
        self._scale = 1.0
        self._hovered = ""
        self._grip: Grip | None = None
        self._thumb_grip: tuple[int, int] | None = None  # where it was pressed, and the scroll then
        self._plan: Any = None
        self._places: dict[str, tuple[pygame.Rect, pygame.Rect]] = {}
        self._body = self._thumb = self.rect
        self._painted: dict[str, tuple[Any, ...]] = {}
        self._stale: list[str] = []
        self._blank = True

    def show(self, style: ui.Style, head: list[Row], body: list[Row], foot: list[Row]) -> bool:
        """Only `body` scrolls. Returns whether there is something to paint."""
        widgets: dict[str, Widget] = {}
        parts = [[_name_widgets(row, widgets) for row in rows] for rows in (head, body, foot)]
        if (parts, self.rect, self.scrolled, style) != self._plan:
            self._lay_out(style, *parts)
            self._plan, self._blank = (parts, self.rect.copy(), self.scrolled, style), True
        self.cells = {name: Cell(widgets[name], *place) for name, place in self._places.items()}
        if self.typing and self.typing.name not in self.cells:
            self.stop_typing()
        self._stale = [name for name in self.cells if self._painted.get(name) != self._look(name)]
        return self._blank or bool(self._stale)

    def forget_paint(self) -> None:
        self._blank = True

    def paint(self, surface: pygame.Surface, style: ui.Style) -> None:
        if self._blank:
            self._paint_frame(surface, style)
        for name in self._stale:
            widget, rect, clip = self.cells[name]
            self._painted[name] = self._look(name)
            if clip:
                surface.set_clip(clip)
                surface.fill(ui.BACKDROP)
                if self.typing and self.typing.name == name:
                    self.typing.paint(surface, rect, style)
                else:
                    widget.paint(surface, rect, style, name == self._hovered)
        surface.set_clip(None)
        self._stale = []

    def event(self, event: pygame.event.Event) -> bool:
        if event.type == pygame.MOUSEBUTTONDOWN:
            self.finish_typing()
            self._thumb_grip = None
            if (inside := self.rect.collidepoint(event.pos)) and event.button == pygame.BUTTON_LEFT:
                self._press(event.pos)
            return inside
        if event.type == pygame.MOUSEMOTION:
            if self._thumb_grip and self._thumb and event.buttons[0]:
                y, scrolled = self._thumb_grip
                self.scrolled = scrolled + (event.pos[1] - y) * self._body.height // self._thumb.height
                return True
            if self._grip:
                self._drag(self._grip, event.pos[0])
                return True
            self._hovered = self._name_at(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT and self._grip:
            grip, self._grip = self._grip, None
            if not grip.dragging:
                self._start_typing(grip.name)
        elif event.type == pygame.MOUSEWHEEL and self.rect.collidepoint(pygame.mouse.get_pos()):
            self.scrolled, self._hovered = self.scrolled - round(event.y * SCROLL_STEP * self._scale), ""
            return True
        elif event.type == pygame.WINDOWFOCUSLOST:
            self._grip = None
        elif event.type == pygame.WINDOWLEAVE:
            self._hovered = ""
        elif event.type == pygame.TEXTINPUT and self.typing:
            self.typing.insert(event.text)
            return True
        elif event.type == pygame.KEYDOWN and self.typing:
            return self._key(self.typing, event)
        return False

    def finish_typing(self) -> None:
        if self.typing:
            self._enter(self.typing)
            self.stop_typing()

    def stop_typing(self) -> None:
        if self.typing:
            self.typing = None
            pygame.key.stop_text_input()
            pygame.key.set_repeat()

    def _look(self, name: str) -> tuple[Any, ...]:
        if self.typing and self.typing.name == name:
            return self.typing.look
        return self.cells[name].widget, name == self._hovered

    def _name_at(self, point: tuple[int, int]) -> str:
        if not self.rect.collidepoint(point):
            return ""
        return next((name for name, cell in self.cells.items() if cell.clip.collidepoint(point)), "")

    def _press(self, point: tuple[int, int]) -> None:
        if self._thumb and self._thumb.inflate(3 * self._thumb.width, 0).collidepoint(point):
            self._thumb_grip = (point[1], self.scrolled)
        elif name := self._name_at(point):
            cell = self.cells[name]
            self._grip = Grip(name, cell, point[0])
            self._attempt(lambda: cell.widget.press((point[0] - cell.rect.left) / cell.rect.width))

    def _drag(self, grip: Grip, x: int) -> None:
        units, (widget, rect, _) = (x - grip.x) / self._scale, grip.cell
        if grip.dragging or abs(units) >= DRAG_START:
            grip.units += units * (FINE if pygame.key.get_mods() & pygame.KMOD_SHIFT else 1)
            grip.x, grip.dragging = x, True
            self._attempt(lambda: widget.drag((x - rect.left) / rect.width, grip.units))

    def _start_typing(self, name: str) -> None:
        if (cell := self.cells.get(name)) and isinstance(cell.widget, Field):
            self.typing = TextBox(name, cell.widget.text())
            self.scrolled += cell.rect.top - cell.rect.clamp(self._body).top
            pygame.key.start_text_input()
            pygame.key.set_repeat(400, 35)

    def _key(self, box: TextBox, event: pygame.event.Event) -> bool:
        control = bool(event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI))
        if event.name == "escape":
            self.stop_typing()
        elif event.name in ("enter", "tab"):
            if self._enter(box):
                self.stop_typing()
                if event.name == "tab":
                    fields = [name for name, cell in self.cells.items() if isinstance(cell.widget, Field)]
                    step = -1 if event.mod & pygame.KMOD_SHIFT else 1
                    self._start_typing(fields[(fields.index(box.name) + step) % len(fields)])
        elif (event.name[:1] == "f" and event.name[1:].isdigit()) or (
            control and latin_name(event) == "s" and not event.mod & pygame.KMOD_ALT  # AltGr types a letter
        ):
            self.finish_typing()
            return False
        else:
            box.key(latin_name(event) if control else event.name, control)
        return True

    def _enter(self, box: TextBox) -> bool:
        widget = self.cells[box.name].widget
        assert isinstance(widget, Field)
        # Untouched text is a rounded copy of the value, and must not replace it.
        box.problem = "" if box.text == box.first else self._attempt(lambda: widget.enter(box.text))
        return not box.problem

    def _lay_out(self, style: ui.Style, head: list[Any], body: list[Any], foot: list[Any]) -> None:
        gap, margin, rect = style.px(GAP), style.px(MARGIN), self.rect
        above, height, below = (sum(style.px(row[0]) + gap for row in part) for part in (head, body, foot))
        top = above + 2 * margin - gap
        self._body = pygame.Rect(rect.left, top, rect.width, max(rect.height - top - below - margin, 0))
        hidden = max(height + margin - self._body.height, 0)
        self._scale, self.scrolled, self._places = style.scale, min(max(self.scrolled, 0), hidden), {}
        self._thumb = pygame.Rect(rect.right - style.px(7), 0, style.px(3), 0)
        if hidden:
            self._thumb.height = self._body.height**2 // (height + margin)
            self._thumb.top = top + (self._body.height - self._thumb.height) * self.scrolled // hidden
        self._place(style, head, margin, rect)
        self._place(style, body, top - self.scrolled, self._body)
        self._place(style, foot, self._body.bottom + margin // 2, rect)

    def _place(self, style: ui.Style, rows: list[Any], top: int, clip: pygame.Rect) -> None:
        gap, end = style.px(GAP), self.rect.left + style.px(WIDTH - MARGIN) + style.px(GAP)
        for units, label, shares in rows:
            left, height = float(self.rect.left + style.px(MARGIN)), style.px(units)
            widths = [(label, float(style.px(LABEL_COLUMN)))] if label else []
            room = (end - left - sum(width for _, width in widths)) / (sum(s for _, s in shares) or 1)
            for name, width in widths + [(name, share * room) for name, share in shares]:
                rect = pygame.Rect(round(left), top, round(left + width) - round(left) - gap, height)
                self._places[name], left = (rect, rect.clip(clip)), left + width
            top += height + gap

    def _paint_frame(self, surface: pygame.Surface, style: ui.Style) -> None:
        rect, line = self.rect, style.px(1)
        surface.fill(ui.BACKDROP, rect)
        surface.fill(FIELD, (rect.left, 0, line, rect.height))
        for y in (self._body.top - line, self._body.bottom):
            surface.fill(FIELD, (rect.left, y, rect.width, line))
        surface.blit(style.box(self._thumb.size, ui.FAINT), self._thumb)
        self._blank, self._painted, self._stale = False, {}, list(self.cells)


def _name_widgets(row: Row, widgets: dict[str, Widget]) -> tuple[float, str, list[tuple[str, float]]]:
    """Adds the row's widgets by name, and returns all that its layout depends on."""
    prefix, label, shares = row.name or row.label or "", "", []
    if row.label is not None:
        widgets[label := f"#{len(widgets)}"] = Caption(row.label)
    for widget in row.widgets:
        name = f"{prefix}/{widget.name}" if prefix and widget.name else prefix or widget.name
        widgets[name := name if name and name not in widgets else f"#{len(widgets)}"] = widget
        shares.append((name, widget.share))
    return row.height, label, shares
