"""Colours: names and hex strings are sRGB, numbers are linear."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import ImageColor

from engine.core.errors import suggestion

RGB = tuple[float, float, float]
Color = str | float | Sequence[float] | np.ndarray

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def srgb_to_linear(encoded: Any) -> np.ndarray:
    encoded = np.asarray(encoded)
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(linear: Any) -> np.ndarray:
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def to_linear(color: Any) -> RGB:
    if isinstance(color, str):
        return _named(color)
    if hasattr(color, "hsva"):  # a pygame.Color
        return _from_bytes(color[:3])
    try:
        red, green, blue = (float(part) for part in ([color] * 3 if np.ndim(color) == 0 else color))
    except (TypeError, ValueError):
        raise ValueError(f"expected a colour name, '#rrggbb' or three numbers, got {color!r}") from None
    if not all(0 <= part < 1e30 for part in (red, green, blue)):
        raise ValueError(f"a colour's numbers must be finite and not negative, got {color!r}")
    return red, green, blue


def to_reflectance(color: Any) -> RGB:
    linear = to_linear(color)
    if max(linear) > 1:
        raise ValueError(
            f"a surface colour's numbers run from 0 to 1, got {color!r}; for 0-255 use '#rrggbb'"
        )
    return linear


@functools.lru_cache(1024)
def _named(name: str) -> RGB:
    try:
        return _from_bytes(ImageColor.getrgb(name.replace(" ", "").replace("_", ""))[:3])
    except ValueError:
        raise ValueError(f"unknown colour {name!r}{suggestion(name, ImageColor.colormap)}") from None


def _from_bytes(encoded: Sequence[int]) -> RGB:
    red, green, blue = srgb_to_linear(np.array(encoded) / 255).tolist()
    return red, green, blue
