"""Paints colour bars, for the window and for stills alike."""

import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pygame

from engine.app.display import style as ui
from engine.content.colormaps import Limits
from engine.content.colors import RGB, linear_to_srgb
from engine.core.types import Size
from engine.scene.events.colorbars import ColorBar, Scale
from engine.scene.events.labels import REFERENCE_HEIGHT

SMALLEST_TEXT = 10  # pixels


class Look(NamedTuple):
    """All that decides a bar's pixels."""

    scale: Scale
    title: str
    anchor: str
    offset: tuple[float, ...]
    length: float
    size: float
    color: RGB


def looks_of(bars: Iterable[ColorBar]) -> tuple[Look, ...]:
    return tuple(
        Look(scale, *(getattr(bar, name) for name in Look._fields[1:]))
        for bar in bars
        if (scale := bar.scale)
    )


def paint_bars(
    looks: Iterable[Look], style: ui.Style, area: Size
) -> list[tuple[pygame.Surface, pygame.Rect]]:
    """Those with one anchor stand side by side, or lie one under another."""
    zoom, sprites = area[1] / REFERENCE_HEIGHT, []
    groups: dict[str, list[Look]] = {}
    for look in looks:
        groups.setdefault(look.anchor, []).append(look)
    for anchor, group in groups.items():
        upright = "left" in anchor or "right" in anchor
        cards = [_card(look, style, area, upright) for look in group]
        steps = [card.get_size()[not upright] + style.px(6) for card in cards]
        across, along = max(card.get_size()[upright] for card in cards), sum(steps) - style.px(6)
        whole = pygame.Rect((0, 0), (along, across) if upright else (across, along))
        room = pygame.Rect((0, 0), area).inflate((-2 * round(ui.MARGIN * zoom),) * 2)
        whole.center = room.center
        for side in anchor.split("-"):
            setattr(whole, side, getattr(room, side))
        for look, card, start in zip(group, cards, np.cumsum([0, *steps]), strict=False):
            corner = np.add(whole.topleft, (start, across - card.get_height()) if upright else (0, start))
            corner = (corner + np.multiply(look.offset, zoom)).clip(-1e6, 1e6)
            sprites.append((card, card.get_rect(topleft=corner.round().tolist())))
    return sprites


def draw_bars(surface: pygame.Surface, bars: Iterable[ColorBar]) -> None:
    surface.blits(paint_bars(looks_of(bars), ui.Style(size := surface.get_size()), size))


def ticks_of(limits: Limits, most: int) -> dict[float, str]:
    """Round numbers within the limits and their text: at least two, and about `most` at the most."""
    low, high = limits
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    for step in sorted((power * each for each in (10, 5, 2, 1, 0.5)), reverse=True):
        counts = range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
        if len(counts) >= max(2, most * 0.45):
            break
    largest = max(abs(low), abs(high))
    decimals, exponent = -math.floor(math.log10(step) + 1e-9), math.floor(math.log10(largest))
    if -3 <= exponent < 7:
        return {count * step: f"{count * step:.{max(decimals, 0)}f}" for count in counts}
    digits = max(exponent + decimals + 1, 1)
    return {count * step: f"{count * step:.{digits}g}" for count in counts}


@functools.lru_cache(16)
def _ramp(colors: bytes, length: int, thickness: int) -> pygame.Surface:
    """From low at the left to high at the right."""
    table = np.rint(255 * linear_to_srgb(np.frombuffer(colors, np.float32).reshape(-1, 3))).astype(np.uint8)
    shown = table[((np.arange(length) + 0.5) * len(table) / length).astype(int)]
    return pygame.surfarray.make_surface(shown[:, None].repeat(thickness, axis=1))


def _card(look: Look, style: ui.Style, area: Size, upright: bool) -> pygame.Surface:
    zoom, (low, high) = area[1] / REFERENCE_HEIGHT, look.scale.limits
    em = max(round(look.size * zoom), min(round(look.size), SMALLEST_TEXT))
    length, gap, size = max(round(look.length * zoom), 3 * em), em // 2, em / style.scale
    ink = tuple(np.rint(255 * linear_to_srgb(look.color)).astype(int).tolist())
    for most in range(min(max(length // (2 * em), 2), 8), 1, -1):
        texts = {at: style.text(text, ink, size) for at, text in ticks_of((low, high), most).items()}
        wide, tall = np.max([text.get_size() for text in texts.values()], axis=0).tolist()
        if (len(texts) - 1) * ((tall if upright else wide) + em) <= length:
            break
    ramp = _ramp(look.scale.colors, length, em)
    if upright:
        key = ui.clear((em + gap + wide, length + tall))
        bar = key.blit(pygame.transform.rotate(ramp, 90), (0, tall // 2))
    else:
        key = ui.clear((length + wide, em + gap // 2 + tall))
        bar = key.blit(ramp, (wide // 2, 0))
    for at, text in texts.items():
        along, mark = round((length - 1) * (at - low) / (high - low)), max(em // 4, 2)
        if upright:
            key.fill(ink, tick := pygame.Rect(bar.right, bar.bottom - 1 - along, mark, 1))
            key.blit(text, text.get_rect(midleft=(bar.right + gap, tick.y)))
        else:
            key.fill(ink, tick := pygame.Rect(bar.left + along, bar.bottom, 1, mark))
            key.blit(text, text.get_rect(midtop=tick.midbottom))
    title = style.paragraph(look.title, max(key.get_width(), 7 * em), ink, size, bold=True)
    content = ui.stack([*title, ui.clear((0, gap // 2 * bool(title))), key], 0.5)
    card = style.panel((content.get_width() + 3 * gap, content.get_height() + 2 * gap))
    card.blit(content, content.get_rect(center=card.get_rect().center))
    return card
