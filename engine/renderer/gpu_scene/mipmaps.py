"""An image as the shaders read it: the offsets of its levels, then each level as RGBA bytes."""

from dataclasses import dataclass, replace

import numpy as np

from engine.assets.images import decode
from engine.content.colors import linear_to_srgb, srgb_to_linear
from engine.content.textures import Image
from engine.core.kernels import kernel

HEADER_WORDS = 16
STEPS = 16383
THUMBNAIL_SIDE = 128
HIGH_RANGE_STOPS = 32  # as in textures.glsl
# How a slot reads its image: as sRGB colour, as such colour that shows only where it has alpha,
# as numbers, or as the alpha that it has or stands for.
COLOR, CUTOUT, DATA, ALPHA = "color", "cutout", "data", "alpha"
SRGB_READINGS = (COLOR, CUTOUT)

_LEVELS = np.arange(256) / 255
_CURVES = {
    COLOR: (
        srgb_to_linear(_LEVELS).astype(np.float32),
        np.round(linear_to_srgb(np.arange(STEPS + 1) / STEPS) * 255).astype(np.uint8),
    ),
    DATA: (_LEVELS.astype(np.float32), np.round(np.arange(STEPS + 1) / STEPS * 255).astype(np.uint8)),
}


@dataclass(eq=False)
class Pyramid:
    levels: list[np.ndarray]
    gain: float  # what a full byte stands for; above 1 for a high-range picture
    is_opaque: bool
    thumbnail: np.ndarray  # on the scale of sRGB bytes
    is_high_range: bool = False  # alpha holds each pixel's level

    @property
    def nbytes(self) -> int:
        return 4 * HEADER_WORDS + sum(level.nbytes for level in self.levels)

    def halved(self) -> Pyramid:
        return replace(self, levels=self.levels[1:])

    def write(self, words: np.ndarray) -> None:
        start = HEADER_WORDS
        for index, level in enumerate(self.levels):
            words[index], stop = start, start + level.size // 4
            words[start:stop] = level.reshape(-1).view(np.uint32)
            start = stop


def build_pyramid(image: Image, reading: str) -> Pyramid:
    pixels, gain = decode(image), 1.0
    has_alpha = pixels.shape[2] in (2, 4)
    to_linear, to_bytes = _CURVES[COLOR if reading in SRGB_READINGS else DATA]
    if pixels.dtype != np.uint8:
        pixels = np.maximum(np.nan_to_num(pixels, posinf=0), 0)
        colors = slice(0, pixels.shape[2] - has_alpha)
        if reading in SRGB_READINGS:
            gain = max(float(pixels[..., colors].max()), 1.0)
            if gain > 1 and not (has_alpha and pixels[..., -1].min() < 1):
                return _high_range_pyramid(pixels[..., colors] / gain, gain)
            pixels[..., colors] = linear_to_srgb(pixels[..., colors] / gain)
        pixels = np.round(np.minimum(pixels, 1) * 255).astype(np.uint8)
    levels = [np.empty((*pixels.shape[:2], 4), np.uint8)]
    pixels = np.ascontiguousarray(pixels).view()
    pixels.flags.writeable = False  # one compiled signature
    is_opaque = _expand(
        pixels, levels[0], pixels.shape[2] - 1 if has_alpha else 0 if reading == ALPHA else -1
    )
    has_holes = reading == CUTOUT and not is_opaque
    while max(levels[-1].shape[:2]) > 1 and len(levels) < HEADER_WORDS:
        levels.append(_halve(levels[-1], to_linear, to_bytes, has_holes))
    for level in levels if has_holes else []:
        _color_rims(level)
    return Pyramid(levels, gain, is_opaque, _thumbnail(levels))


def _thumbnail(levels: list[np.ndarray]) -> np.ndarray:
    return next((level for level in levels if max(level.shape) <= THUMBNAIL_SIDE), levels[-1])


def _high_range_pyramid(colors: np.ndarray, gain: float) -> Pyramid:
    lights = [np.broadcast_to(colors, (*colors.shape[:2], 3))]
    while max(lights[-1].shape[:2]) > 1 and len(lights) < HEADER_WORDS:
        lights.append(_halved_rows(_halved_rows(lights[-1]).swapaxes(0, 1)).swapaxes(0, 1))
    levels = []
    for light in lights:
        brightest = light.max(axis=2, keepdims=True).clip(2.0**-HIGH_RANGE_STOPS)
        alpha = np.ceil(255 + np.log2(brightest) * 255 / HIGH_RANGE_STOPS).clip(0, 255)
        color = linear_to_srgb(light / np.exp2(HIGH_RANGE_STOPS * (alpha / 255 - 1)))
        levels.append(np.dstack([np.round(color * 255), alpha]).astype(np.uint8, order="C"))
    return Pyramid(levels, gain, True, linear_to_srgb(_thumbnail(lights)) * 255, is_high_range=True)


def _halved_rows(light: np.ndarray) -> np.ndarray:
    """The same box filter as `_halve`'s."""
    half = len(light) // 2
    if not half:
        return light
    if len(light) % 2 == 0:
        return (light[::2] + light[1::2]) / 2
    row = np.arange(half, dtype=np.float32)[:, None, None]
    return ((half - row) * light[:-1:2] + half * light[1::2] + (row + 1) * light[2::2]) / len(light)


@kernel
def _expand(pixels: np.ndarray, rgba: np.ndarray, alpha_channel: int) -> bool:
    step, least_alpha = 1 if pixels.shape[2] >= 3 else 0, 255
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            alpha = pixels[y, x, alpha_channel] if alpha_channel >= 0 else 255
            rgba[y, x, 0], rgba[y, x, 1], rgba[y, x, 2] = (
                pixels[y, x, 0],
                pixels[y, x, step],
                pixels[y, x, 2 * step],
            )
            rgba[y, x, 3], least_alpha = alpha, min(least_alpha, alpha)
    return least_alpha == 255


@kernel
def _color_rims(level: np.ndarray) -> None:
    """Gives each clear pixel the colour of its most opaque neighbour, or filtering would show its own."""
    height, width = level.shape[0], level.shape[1]
    for y in range(height):
        for x in range(width):
            if level[y, x, 3]:
                continue
            most = 0
            for row in range(y - 1, y + 2):
                for column in range(x - 1, x + 2):
                    near_y, near_x = row if row < height else 0, column if column < width else 0
                    if level[near_y, near_x, 3] > most:
                        most = level[near_y, near_x, 3]
                        for channel in range(3):
                            level[y, x, channel] = level[near_y, near_x, channel]


@kernel
def _halve(level: np.ndarray, to_linear: np.ndarray, to_bytes: np.ndarray, by_alpha: bool) -> np.ndarray:
    """A box filter in linear light. Along an odd side each pixel covers parts of three."""
    height, width = level.shape[0], level.shape[1]
    half = np.empty((max(height // 2, 1), max(width // 2, 1), 4), np.uint8)
    tall, wide = height / half.shape[0], width / half.shape[1]
    for y in range(half.shape[0]):
        for x in range(half.shape[1]):
            red = green = blue = alpha = total = 0.0
            for row in range(2 * y, min(2 * y + 2 + height % 2, height)):
                row_share = (min(row + 1, (y + 1) * tall) - max(row, y * tall)) / (tall * wide)
                for column in range(2 * x, min(2 * x + 2 + width % 2, width)):
                    share = row_share * (min(column + 1, (x + 1) * wide) - max(column, x * wide))
                    alpha += share * level[row, column, 3]
                    if by_alpha:
                        share *= level[row, column, 3] + 1e-3
                    total += share
                    red += share * to_linear[level[row, column, 0]]
                    green += share * to_linear[level[row, column, 1]]
                    blue += share * to_linear[level[row, column, 2]]
            steps = STEPS / total if by_alpha else STEPS
            half[y, x, 0] = to_bytes[int(red * steps + 0.5)]
            half[y, x, 1] = to_bytes[int(green * steps + 0.5)]
            half[y, x, 2] = to_bytes[int(blue * steps + 0.5)]
            half[y, x, 3] = int(alpha + 0.5)
    return half
