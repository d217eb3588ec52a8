"""Copies a finished picture onto a pygame surface."""

import sys
from typing import TYPE_CHECKING, cast

import numpy as np
import pygame

from engine.app.display.copying import Copier

if TYPE_CHECKING:
    from engine.renderer.pictures import Picture

MASKS = {"BGRA": (0xFF0000, 0xFF00, 0xFF), "RGBA": (0xFF, 0xFF00, 0xFF0000)}


def byte_order_of(surface: pygame.Surface | None) -> str:
    swapped = surface is not None and surface.get_masks()[:3] == MASKS["RGBA"]
    return "RGBA" if swapped and sys.byteorder == "little" else "BGRA"


class Presenter:
    """One copy when the surface has the picture's size and format; otherwise scales and converts."""

    def __init__(self, byte_order: str) -> None:
        self._masks = MASKS[byte_order]
        self._spares: dict[str, pygame.Surface] = {}
        self._copier = Copier()

    def close(self) -> None:
        self._spares.clear()

    def show(self, picture: Picture, surface: pygame.Surface) -> None:
        size, picture_size = surface.get_size(), picture.pixels.shape[1::-1]
        if not all(size):
            return
        native = surface.get_bytesize() == 4 and surface.get_masks()[:3] == self._masks
        target = surface if native else self._spare("converting", size)
        if picture_size == size:
            self._copier.copy(picture.pixels, pixels_of(target))
        else:
            small = self._spare("scaling", picture_size, like=target)
            self._copier.copy(picture.pixels, pixels_of(small))
            pygame.transform.smoothscale(small, size, target)
        if not native:
            surface.blit(target, (0, 0))

    def _spare(
        self, purpose: str, size: tuple[int, ...], like: pygame.Surface | None = None
    ) -> pygame.Surface:
        """Part of a surface that only grows, because the governor changes the picture's size often."""
        masks = like.get_masks() if like else (*self._masks, 0)
        spare = self._spares.get(purpose)
        if spare is None or spare.get_masks() != masks or not spare.get_rect().contains((0, 0, *size)):
            room = np.maximum(size, spare.get_size() if spare else 0).tolist()
            spare = self._spares[purpose] = pygame.Surface(
                room, pygame.SRCALPHA if masks[3] else 0, 32, masks
            )
        return spare.subsurface((0, 0, *size))


def pixels_of(surface: pygame.Surface) -> np.ndarray:
    (width, height), buffer = surface.get_size(), cast(memoryview, surface.get_buffer())
    return np.ndarray((height, width, 4), np.uint8, buffer, strides=(surface.get_pitch(), 4, 1))
