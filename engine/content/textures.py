"""Pictures on surfaces."""

import functools
import hashlib
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.content.checked import Param, Value
from engine.content.files import find_user_file
from engine.content.params import Count, Number, Numbers, Text, choice, count, number, numbers, to_choice

WRAP_MODES = ("repeat", "clamp", "mirror")


@dataclass(frozen=True)
class EncodedImage:
    """The bytes of an image file. `name` is for messages. `engine.assets.images.decode` gives the pixels."""

    name: str = field(compare=False)
    data: bytes = field(repr=False)

    @functools.cached_property
    def digest(self) -> bytes:
        return hashlib.sha1(self.data).digest()


class PassingImage(np.ndarray):
    """Pixels that will be replaced and never come again, so nothing made of them is worth keeping."""

    __slots__ = ()


Image = EncodedImage | np.ndarray


def to_image(given: Any) -> Image:
    """A file's bytes, or a read-only (height, width, 1 to 4) array: uint8 as in a file, or linear float32."""
    if isinstance(given, EncodedImage):
        return given
    if isinstance(given, str | os.PathLike):
        path = find_user_file(given)
        return EncodedImage(str(path), path.read_bytes())
    pixels = _surface_pixels(given) if hasattr(given, "get_masks") else np.asarray(given)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if (
        pixels.ndim != 3
        or not 1 <= pixels.shape[2] <= 4
        or not pixels.size
        or pixels.dtype.kind not in "fuib"
    ):
        raise ValueError(
            "expected a file name, a pygame surface or an array of shape (height, width, 1 to 4)"
        )
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    elif pixels.dtype.kind in "ui" and not 0 <= pixels.min() <= pixels.max() <= 255:
        raise ValueError("whole-number pixels run from 0 to 255")
    pixels = np.array(pixels, np.uint8 if pixels.dtype.kind in "ui" else np.float32, order="C")
    pixels = pixels.view(PassingImage) if isinstance(given, PassingImage) else pixels
    pixels.flags.writeable = False
    return pixels


def _surface_pixels(surface: Any) -> np.ndarray:
    """Reads a pygame surface of any format through its own methods, so that this layer needs no pygame."""
    per_pixel_alpha = 0x00010000
    rgba = type(surface)(surface.get_size(), per_pixel_alpha, 32)
    rgba.blit(surface, (0, 0))
    words = np.asarray(rgba.get_view("2")).T
    return np.stack([(words >> shift).astype(np.uint8) for shift in rgba.get_shifts()], axis=-1)


def image_digest(image: Image) -> bytes:
    if isinstance(image, EncodedImage):
        return image.digest
    return hashlib.sha1(image.data).digest() + repr((image.shape, image.dtype.char)).encode()


def _to_wrap(given: Any) -> tuple[str, str]:
    across, down = (given, given) if isinstance(given, str) else given
    return to_choice(across, WRAP_MODES), to_choice(down, WRAP_MODES)


class Texture(Value):
    """An image and how it is laid on a surface. UV (0, 0) is the image's top left corner.

    UVs are scaled, turned by `rotation` degrees and offset, as in KHR_texture_transform.
    """

    image: Param[Any, Image] = Param(to_image)
    scale: Numbers = numbers(1, 2)
    offset: Numbers = numbers(0, 2)
    rotation: Number = number(0)
    wrap: Param[str | tuple[str, str], tuple[str, str]] = Param(_to_wrap, "repeat")
    filter: Text = choice("linear", "nearest")
    uv_set: Count = count(0, 0, 1)


def to_texture(given: Any) -> Texture:
    return given if isinstance(given, Texture) else Texture(given)
