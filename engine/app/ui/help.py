"""The F1 page: the keys as they are bound now, and a menu of the scenes."""

from typing import Any

import pygame

from engine.app.background.live_config import LiveConfig
from engine.app.display import style as ui
from engine.app.display.layer import PaintedLayer, Sprites
from engine.app.display.window import Window
from engine.app.loading.director import Director
from engine.app.ui.scene_menu import Grid, keycap, put, tile
from engine.app.ui.scene_pictures import ScenePictures
from engine.project.plugins import describe

ROW, KEYS_WIDTH, KEY_COLUMN, GUTTER, PADDING, ABOUT_LINES = 23, 290, 112, 20, 18, 5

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
    """`places` says where each scene's picture is in the window, by its name."""

    def __init__(
        self, window: Window, config: LiveConfig, director: Director, pictures: ScenePictures
    ) -> None:
        super().__init__(window)
        self._config, self._director, self._pictures = config, director, pictures
        self.visible = False
        self.places: dict[str, pygame.Rect] = {}
        self._hovered: str | None = None
        self._scrolled = self._most_scrolled = 0  # in rows

    def event(self, event: pygame.event.Event) -> bool:
        closing = ("help", "quit") if self.visible else ("help",)
        if event.type == pygame.KEYDOWN and event.action in closing:
            self.visible = not self.visible
            self._window.hold_mouse(captured=False)
            return True
        if not self.visible:
            return False
        if event.type == pygame.MOUSEMOTION:
            self._hovered = self._scene_at(event.pos)
        elif event.type == pygame.MOUSEWHEEL:
            self._scrolled = max(0, min(self._scrolled - event.y, self._most_scrolled))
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
        return self.visible and (
            self._config.now,
            about,
            self._hovered,
            self._scrolled,
            self._pictures.version,
        )

    def paint(self, content: Any, style: ui.Style) -> Sprites:
        config, (name, description), hovered, scrolled, _ = content
        keys = ui.stack(
            [
                _heading("Keys", style.px(KEYS_WIDTH), style),
                *(self._key_row(*row, style) for row in KEYS.items()),
            ]
        )
        top, edges = _heading(" ", 1, style).get_height(), 2 * style.px(ui.MARGIN + PADDING)
        # A fixed room for the description keeps the pictures from moving under the pointer.
        room_for_about = top + style.px(4) + ABOUT_LINES * style.text(" ").get_height()
        room = (style.window[0] - edges - keys.get_width(), style.window[1] - edges - top - room_for_about)
        grid = Grid.within(room, len(config.scenes), style)
        self._most_scrolled = max(-(-len(config.scenes) // grid.columns) - grid.rows, 0)
        first = min(scrolled, self._most_scrolled) * grid.columns
        bottom = top + grid.rows * grid.step[1]

        page = ui.clear((keys.get_width() + grid.width, max(keys.get_height(), bottom + room_for_about)))
        page.blit(keys, (0, 0))
        menu = page.subsurface(keys.get_width(), 0, grid.width, page.get_height())
        drop = ", or drop a model on the window" * (self._window.takes_files and grid.columns > 3)
        hint = f": click one{drop}{', scroll for more' * bool(self._most_scrolled)}" * (grid.columns > 1)
        menu.blit(_heading(f"Scenes{hint}", grid.width, style), (0, 0))
        places = {}
        for index, entry in enumerate(list(config.scenes.values())[first : first + grid.rows * grid.columns]):
            color = ui.ACCENT if entry.name == name else ui.TEXT if entry.name == hovered else None
            places[entry.name] = grid.place(index, style).move(0, top)
            menu.blit(tile(entry, self._pictures.picture_of(entry), grid, color, style), places[entry.name])
        if hovered in places:
            name, description = hovered, describe(config.scenes[hovered])
        if about := style.paragraph(_reflowed(description), grid.width)[:ABOUT_LINES]:
            menu.blit(ui.stack([style.gap(4), _heading(name, grid.width, style), *about]), (0, bottom))

        card = style.card([page], ui.SOLID_PANEL, PADDING)
        place = style.place(card, "center")
        inner = page.get_rect(center=place.center)
        self.places = {name: at.move(inner.right - grid.width, inner.top) for name, at in places.items()}
        return [(card, place)]

    def _scene_at(self, point: tuple[int, int]) -> str | None:
        return next((name for name, place in self.places.items() if place.collidepoint(point)), None)

    def _key_row(self, actions: str, meaning: str, style: ui.Style) -> pygame.Surface:
        height = max(min(style.px(ROW), (style.window[1] - style.px(60)) // len(KEYS)), style.px(16))
        bound, row, left = self._config.now.keys, ui.clear((style.px(KEYS_WIDTH + GUTTER), height)), 0
        for action in actions.split(" "):
            for key in bound.get(action, [action])[:1]:
                left = put(row, keycap(key, style), left) + style.px(3)
        put(row, style.text(meaning), max(left + style.px(4), style.px(KEY_COLUMN)))
        return row


def _heading(text: str, width: int, style: ui.Style) -> pygame.Surface:
    return ui.stack([style.text(style.shorten(text, width), ui.ACCENT), style.gap(6)])


def _reflowed(docstring: str) -> str:
    return "\n".join(" ".join(paragraph.split()) for paragraph in docstring.split("\n\n"))
