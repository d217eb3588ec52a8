"""Colours: names, hex strings and bytes (uint8, pygame.Color) are sRGB; other numbers are linear."""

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


_LINEAR_OF_BYTE = srgb_to_linear(np.arange(256) / 255)


def linear_to_srgb(linear: Any) -> np.ndarray:
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def decode_bytes(colors: Any) -> Any:
    """One or many byte colours as linear numbers, with any alpha from 0 to 1. Others are left as they are."""
    if not _is_bytes(colors):
        return colors
    encoded = np.asarray(colors, np.uint8)
    linear = _LINEAR_OF_BYTE[encoded]
    if encoded.shape[-1:] == (4,):
        linear[..., 3] = encoded[..., 3] / 255
    return linear


def to_rgb_rows(colors: Any) -> Any:
    """As `decode_bytes`, where alpha has no place: byte colours mostly come with one."""
    linear = decode_bytes(colors)
    return linear[..., :3] if linear is not colors and np.shape(linear)[-1:] == (4,) else linear


class ColorRows(np.ndarray):
    """A view of linear colours that decodes the bytes written into it."""

    __slots__ = ()

    def __setitem__(self, where: Any, colors: Any) -> None:
        super().__setitem__(where, to_rgb_rows(colors) if self.dtype.kind == "f" else colors)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array  # what is computed from colours is a plain array


def _is_bytes(colors: Any) -> bool:
    if isinstance(colors, list | tuple):
        return bool(colors) and all(map(_is_bytes, colors))
    return hasattr(colors, "hsva") or getattr(colors, "dtype", None) == np.uint8  # "hsva": a pygame.Color


def to_linear(color: Any) -> RGB:
    if isinstance(color, str):
        return _named(color)
    try:
        parts = to_rgb_rows(color)
        red, green, blue = (float(part) for part in ([parts] * 3 if np.ndim(parts) == 0 else parts))
    except TypeError, ValueError:
        raise ValueError(f"expected a colour name, '#rrggbb' or three numbers, got {color!r}") from None
    if not all(0 <= part < 1e30 for part in (red, green, blue)):
        raise ValueError(f"a colour's numbers must be finite and not negative, got {color!r}")
    return red, green, blue


def to_reflectance(color: Any) -> RGB:
    linear = to_linear(color)
    if max(linear) > 1:
        raise ValueError(
            f"a surface colour's numbers run from 0 to 1, got {color!r}; for 0-255 use '#rrggbb' or uint8"
        )
    return linear


def check_reflectances(colors: Any) -> None:
    """Refuses an array that was meant to run to 255. A little overshoot is merely clipped."""
    if np.size(colors) and np.max(colors) > 2:
        to_reflectance(float(np.max(colors)))


@functools.lru_cache(1024)
def _named(name: str) -> RGB:
    try:
        return to_linear(
            np.clip(ImageColor.getrgb(name.replace(" ", "").replace("_", "")), 0, 255).astype(np.uint8)
        )
    except ValueError:
        raise ValueError(f"unknown colour {name!r}{suggestion(name, ImageColor.colormap)}") from None
