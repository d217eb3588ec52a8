"""The look of everything drawn over the picture. Lengths are in units that grow with the window."""

import functools
import logging
import os
import warnings
from collections.abc import Sequence

import pygame

from engine.core.errors import suggestion
from engine.core.types import Size

Color = tuple[int, ...]

TEXT, DIM, FAINT = (238, 241, 246), (164, 173, 188), (72, 80, 94)
ACCENT, GOOD, BAD = (255, 196, 96), (120, 214, 160), (255, 128, 116)
PANEL, SOLID_PANEL, BACKDROP = (14, 17, 23, 205), (16, 19, 26, 250), (16, 19, 26)
MARGIN, PADDING, KNOB = 12, 12, 14

SANS = "inter,segoeui,helveticaneue,notosans,roboto,ubuntu,opensans,liberationsans,dejavusans,arial"
MONO = "jetbrainsmono,consolas,menlo,dejavusansmono,notosansmono,liberationmono,couriernew"
_GENERIC_FACES = {
    "sans": SANS,
    "monospace": MONO,
    "serif": "georgia,notoserif,liberationserif,dejavuserif,times",
}
_SUPERSAMPLING = 4

log = logging.getLogger("raywalk")


@functools.cache
def font_file(face: str, bold: bool) -> str | None:
    """`face` is a file, or names with commas between. None is pygame's own font."""
    if os.path.isabs(face):
        try:
            pygame.font.Font(face, 12).size("raywalk")
        except (pygame.error, OSError) as error:
            log.warning("%s cannot be read as a font: %s", face, error)
            return font_file(SANS, bold)
        return face
    names = _GENERIC_FACES.get(face.lower(), face)
    with warnings.catch_warnings(action="ignore"):  # pygame warns where there is no fontconfig
        if (file := pygame.font.match_font(names, bold)) or names in _GENERIC_FACES.values():
            return file
        log.warning(
            "No font is named %r%s", face, suggestion(face, [*_GENERIC_FACES, *pygame.font.get_fonts()])
        )
    return font_file(SANS, bold)


class Style:
    """Draws text and shapes at one scale, in whole pixels so that they are crisp."""

    def __init__(self, window: Size, docked: float = 0) -> None:
        """`self.window` is what a panel `docked` units wide at the right leaves of the `whole` window."""
        self.whole = window
        self.scale = max(1.0, round(min(window[0] / 1400, window[1] / 860) * 4) / 4)
        self.window = (max(window[0] - self.px(docked), 1), window[1])
        self._fonts: dict[tuple[int, bool, str], pygame.font.Font] = {}
        self.text = functools.lru_cache(512)(self._text)
        self.box = functools.lru_cache(256)(self._box)

    def px(self, units: float) -> int:
        return round(units * self.scale)

    def font(self, size: float = 13, bold: bool = False, face: str = SANS) -> pygame.font.Font:
        key = (max(self.px(size), 1), bold, face)
        if key not in self._fonts:
            file = font_file(face, bold)
            # pygame draws its built-in font at 11/16 of the size asked for.
            self._fonts[key] = pygame.font.Font(file, key[0] if file else round(key[0] * 16 / 11))
        return self._fonts[key]

    def _text(
        self, text: str, color: Color = TEXT, size: float = 13, bold: bool = False, face: str = SANS
    ) -> pygame.Surface:
        font, text = self.font(size, bold, face), _printable(text)
        return font.render(text, True, color) if font.size(text)[0] else clear((0, font.get_height()))

    def wrap(
        self, text: str, width: int, size: float = 13, bold: bool = False, face: str = SANS
    ) -> list[str]:
        """Breaks text into lines of at most `width` pixels, between words where it can."""
        font, lines = self.font(size, bold, face), []
        for rest in map(_printable, text[:4000].expandtabs(4).splitlines()):
            while font.size(rest)[0] > width and len(rest) > 1:
                end = max(1, len(rest) * width // font.size(rest)[0])
                while end > 1 and font.size(rest[:end])[0] > width:
                    end -= 1
                end = space + 1 if (space := rest.rfind(" ", 0, end + 1)) > end // 3 else end
                lines.append(rest[:end].rstrip())
                rest = rest[end:]
            lines.append(rest)
        return lines

    def shorten(self, text: str, width: int, size: float = 13) -> str:
        font, text = self.font(size), _printable(text[:400])
        if font.size(text)[0] <= width:
            return text
        while text and font.size(text + "...")[0] > width:
            text = text[:-1]
        return text.rstrip() + "..."

    def paragraph(
        self,
        text: str,
        width: int,
        color: Color = TEXT,
        size: float = 13,
        bold: bool = False,
        face: str = SANS,
    ) -> list[pygame.Surface]:
        return [self.text(line, color, size, bold, face) for line in self.wrap(text, width, size, bold, face)]

    def _box(self, size: Size, color: Color, radius: float = 8) -> pygame.Surface:
        """A rounded rectangle. pygame's own corners are jagged, so these are cut from a smooth disc."""
        box = clear(size)
        box.fill(color)
        if corner := min(self.px(radius), size[0] // 2, size[1] // 2):
            disc = clear((2 * corner * _SUPERSAMPLING,) * 2)
            disc.fill((255, 255, 255, 0))
            pygame.draw.ellipse(disc, "white", disc.get_rect())
            disc = pygame.transform.smoothscale(disc, (2 * corner, 2 * corner))
            for right, low in ((0, 0), (0, 1), (1, 0), (1, 1)):
                place = (right * (size[0] - corner), low * (size[1] - corner))
                box.blit(disc, place, (right * corner, low * corner, corner, corner), pygame.BLEND_RGBA_MULT)
        return box

    def panel(self, size: Size, color: Color = PANEL) -> pygame.Surface:
        """A box to draw on."""
        return self.box(size, color).copy()

    def card(
        self, rows: Sequence[pygame.Surface], color: Color = PANEL, padding: float = PADDING
    ) -> pygame.Surface:
        content, across, down = stack(rows), self.px(padding + 2), self.px(padding - 2)
        card = self.panel((content.get_width() + 2 * across, content.get_height() + 2 * down), color)
        card.blit(content, (across, down))
        return card

    def gap(self, height: float, width: int = 0) -> pygame.Surface:
        return clear((width, self.px(height)))

    def bar(self, width: int, fraction: float) -> pygame.Surface:
        height = self.px(4)
        bar = self.box((width, height), FAINT).copy()
        bar.blit(self.box((round(width * min(max(fraction, 0), 1)), height), ACCENT), (0, 0))
        return bar

    def switch(self, on: bool) -> pygame.Surface:
        knob, rim = self.px(KNOB), self.px(2)
        switch = self.box((2 * knob + 2 * rim, knob + 2 * rim), ACCENT if on else FAINT, 9).copy()
        switch.blit(self.box((knob, knob), BACKDROP if on else TEXT), (rim + knob * on, rim))
        return switch

    def place(self, sprite: pygame.Surface, anchor: str) -> pygame.Rect:
        """Where a sprite goes for an anchor such as "top-left" or "center"."""
        return self.place_of(sprite.get_size(), anchor)

    def place_of(self, size: Size, anchor: str) -> pygame.Rect:
        area, rect = (
            pygame.Rect((0, 0), self.window).inflate((-2 * self.px(MARGIN),) * 2),
            pygame.Rect((0, 0), size),
        )
        rect.center = area.center
        for side in anchor.split("-"):
            setattr(rect, side, getattr(area, side))
        return rect


def clear(size: Sequence[int]) -> pygame.Surface:
    return pygame.Surface((max(size[0], 0), max(size[1], 0)), pygame.SRCALPHA)


def stack(rows: Sequence[pygame.Surface], align: float = 0) -> pygame.Surface:
    """One under another. `align` is 0 for left, 0.5 for centred and 1 for right."""
    width = max((row.get_width() for row in rows), default=0)
    column, top = clear((width, sum(row.get_height() for row in rows))), 0
    for row in rows:
        column.blit(row, (round((width - row.get_width()) * align), top))
        top += row.get_height()
    return column


def spaced(left: pygame.Surface, right: pygame.Surface, width: int, height: int) -> pygame.Surface:
    """A row with one thing at each end."""
    row = clear((width, height))
    row.blit(left, left.get_rect(midleft=(0, height // 2)))
    row.blit(right, right.get_rect(midright=(width, height // 2)))
    return row


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
