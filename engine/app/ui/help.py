"""The F1 page: the keys as they are bound now, and a menu of the scenes."""

from typing import Any

import pygame

from engine.app.background.live_config import LiveConfig
from engine.app.display import style as ui
from engine.app.display.keyboard import shown
from engine.app.display.layer import PaintedLayer, Sprites
from engine.app.display.window import Window
from engine.app.loading.director import Director
from engine.project.config import SceneEntry
from engine.project.plugins import describe

ROW, KEYS_WIDTH, KEY_COLUMN, SCENES_WIDTH, NAME_COLUMN, GUTTER = 23, 290, 112, 430, 116, 20
MAX_SCENE_ROWS, ABOUT_LINES = 11, 7

# Names of actions, or in capitals something that cannot be rebound.
KEYS = {
    "forward left back right": "Move",
    "up down": "Up, down",
    "fast jump": "Go fast, jump",
    "Right\N{NO-BREAK SPACE}button": "Hold to look; wheel sets speed",
    "capture_mouse": "Capture the mouse",
    "camera_mode orbit": "Camera mode, orbit",
    "frame reset_camera": "Frame it, back to the start",
    "copy_view": "Copy the view as a command",
    "view projection denoise": "View, projection, denoiser",
    "viewport link_cameras": "Raster or split, link cameras",
    "pause step": "Pause time, step it",
    "previous_scene next_scene": "Previous, next scene",
    "help overlay inspector": "Help, overlay, inspector",
    "Ctrl+S Ctrl+Z": "Save edits, undo",
    "reload turn_model": "Reload, stand a model up",
    "fullscreen": "Fullscreen",
    "screenshot": "Screenshot",
    "quit": "Free the mouse, or quit",
}


class Help(PaintedLayer):
    """`places` says where each scene's row is in the window, by its name."""

    def __init__(self, window: Window, config: LiveConfig, director: Director) -> None:
        super().__init__(window)
        self._config, self._director = config, director
        self.visible = False
        self.places: dict[str, pygame.Rect] = {}
        self._descriptions: dict[str, str] = {}
        self._hovered: str | None = None
        self._scrolled = 0

    def event(self, event: pygame.event.Event) -> bool:
        closing = ("help", "quit") if self.visible else ("help",)
        if event.type == pygame.KEYDOWN and event.action in closing:
            self.visible, self._descriptions = not self.visible, {}
            self._window.hold_mouse(captured=False)
            return True
        if not self.visible:
            return False
        if event.type == pygame.MOUSEMOTION:
            self._hovered = self._scene_at(event.pos)
        elif event.type == pygame.MOUSEWHEEL:
            self._scrolled = max(
                0, min(self._scrolled - event.y, len(self._config.now.scenes) - MAX_SCENE_ROWS)
            )
        elif (
            event.type == pygame.MOUSEBUTTONDOWN
            and event.button == pygame.BUTTON_LEFT
            and self.covers(event.pos)
        ):
            if entry := self._config.now.scenes.get(self._scene_at(event.pos) or ""):
                self._director.open(entry)
                self.visible = False
            return True
        return False

    def content(self) -> Any:
        opened = self._director.wanted
        about = (opened.home.name, opened.description) if opened else ("", "")
        return self.visible and (self._config.now, about, self._hovered, self._scrolled)

    def paint(self, content: Any, style: ui.Style) -> Sprites:
        config, (name, description), hovered, scrolled = content
        room = style.window[0] - style.px(KEYS_WIDTH + GUTTER + 4 * ui.MARGIN + 20)
        width = max(min(style.px(SCENES_WIDTH), room), style.px(NAME_COLUMN + 20))
        entries = list(config.scenes.values())[scrolled : scrolled + MAX_SCENE_ROWS]
        more = ", scroll for more" if len(config.scenes) > MAX_SCENE_ROWS else ""
        drop = ", or drop a model on the window" * self._window.takes_files
        hint = f": click one{drop}{more}" * (width > style.px(300))
        heading = _heading(f"Scenes{hint}", width, style)
        menu = [self._scene_row(entry, entry.name == name, width, style) for entry in entries]
        if hovered in self._descriptions:
            name, description = hovered, self._descriptions[hovered]
        # A fixed room for this keeps the rows from moving under the pointer.
        about = style.paragraph(_reflowed(description), width)[:ABOUT_LINES]
        room_for_about = heading.get_height() + style.px(12) + ABOUT_LINES * style.text(" ").get_height()
        right = ui.stack(
            [heading, *menu, *([style.gap(12), _heading(name, width, style), *about] if about else [])]
        )
        left = ui.stack(
            [_heading("Keys", width, style), *(self._key_row(*row, style) for row in KEYS.items())]
        )

        page = ui.clear(
            (
                style.px(KEYS_WIDTH + GUTTER) + width,
                max(left.get_height(), heading.get_height() + len(menu) * style.px(ROW) + room_for_about),
            )
        )
        page.blit(left, (0, 0))
        page.blit(right, (page.get_width() - width, 0))
        card = style.card([page], ui.SOLID_PANEL, padding=18)
        place = style.place(card, "center")
        inner = page.get_rect(center=place.center)
        row = pygame.Rect(inner.right - width, inner.top + heading.get_height(), width, style.px(ROW))
        self.places = {entry.name: row.move(0, index * row.height) for index, entry in enumerate(entries)}
        return [(card, place)]

    def _scene_at(self, point: tuple[int, int]) -> str | None:
        return next((name for name, place in self.places.items() if place.collidepoint(point)), None)

    def _key_row(self, actions: str, meaning: str, style: ui.Style) -> pygame.Surface:
        height = max(min(style.px(ROW), (style.window[1] - style.px(60)) // len(KEYS)), style.px(16))
        bound, row, left = self._config.now.keys, ui.clear((style.px(KEYS_WIDTH + GUTTER), height)), 0
        for action in actions.split(" "):
            for key in bound.get(action, [action])[:1]:
                left = _put(row, _keycap(key, style), left) + style.px(3)
        _put(row, style.text(meaning), max(left + style.px(4), style.px(KEY_COLUMN)))
        return row

    def _scene_row(self, entry: SceneEntry, chosen: bool, width: int, style: ui.Style) -> pygame.Surface:
        row, column = ui.clear((width, style.px(ROW))), style.px(NAME_COLUMN)
        if entry.name == self._hovered:
            row.blit(style.box(row.get_size(), (255, 255, 255, 26), 4), (0, 0))
        if entry.name not in self._descriptions:
            self._descriptions[entry.name] = describe(entry)
        left = max(_put(row, _keycap(entry.key, style), 0) if entry.key else 0, style.px(20)) + style.px(8)
        _put(
            row, style.text(style.shorten(entry.name, column - left), ui.ACCENT if chosen else ui.TEXT), left
        )
        if width - column > style.px(60):
            about = self._descriptions[entry.name].partition("\n")[0]
            _put(row, style.text(style.shorten(about, width - column, 12), ui.DIM, 12), column)
        return row


def _heading(text: str, width: int, style: ui.Style) -> pygame.Surface:
    return ui.stack([style.text(style.shorten(text, width), ui.ACCENT), style.gap(6)])


def _keycap(key: str, style: ui.Style) -> pygame.Surface:
    text = style.text(shown(key), ui.TEXT, 11, True)
    cap = style.box(
        (max(text.get_width() + style.px(10), style.px(20)), style.px(19)), (54, 61, 75), 4
    ).copy()
    cap.blit(text, text.get_rect(center=cap.get_rect().center))
    return cap


def _put(row: pygame.Surface, sprite: pygame.Surface, left: int) -> int:
    row.blit(sprite, sprite.get_rect(midleft=(left, row.get_height() // 2)))
    return left + sprite.get_width()


def _reflowed(docstring: str) -> str:
    return "\n".join(" ".join(paragraph.split()) for paragraph in docstring.split("\n\n"))
