"""An image as the shaders read it: the offsets of its levels, then each level as RGBA bytes."""

from dataclasses import dataclass

import numpy as np

from engine.assets.images import decode
from engine.content.colors import linear_to_srgb, srgb_to_linear
from engine.content.textures import Image
from engine.kernels import kernel

HEADER_WORDS = 16
STEPS = 16383
# How a slot reads its image: as sRGB colour, as numbers, or as the alpha that it has or stands for.
COLOR, DATA, ALPHA = "color", "data", "alpha"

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

    @property
    def nbytes(self) -> int:
        return 4 * HEADER_WORDS + sum(level.nbytes for level in self.levels)

    def halved(self) -> "Pyramid":
        return Pyramid(self.levels[1:], self.gain, self.is_opaque)

    def write(self, words: np.ndarray) -> None:
        start = HEADER_WORDS
        for index, level in enumerate(self.levels):
            words[index], stop = start, start + level.size // 4
            words[start:stop] = level.reshape(-1).view(np.uint32)
            start = stop


def build_pyramid(image: Image, reading: str) -> Pyramid:
    pixels, gain = decode(image), 1.0
    has_alpha = pixels.shape[2] in (2, 4)
    to_linear, to_bytes = _CURVES[COLOR if reading == COLOR else DATA]
    if pixels.dtype != np.uint8:
        pixels = np.maximum(np.nan_to_num(pixels, posinf=0), 0)
        colors = slice(0, pixels.shape[2] - has_alpha)
        if reading == COLOR:
            gain = max(float(pixels[..., colors].max()), 1.0)
            pixels[..., colors] = linear_to_srgb(pixels[..., colors] / gain)
        pixels = np.round(np.minimum(pixels, 1) * 255).astype(np.uint8)
    levels = [np.empty((*pixels.shape[:2], 4), np.uint8)]
    pixels = np.ascontiguousarray(pixels).view()
    pixels.flags.writeable = False  # one compiled signature
    is_opaque = _expand(
        pixels, levels[0], pixels.shape[2] - 1 if has_alpha else 0 if reading == ALPHA else -1
    )
    while max(levels[-1].shape[:2]) > 1 and len(levels) < HEADER_WORDS:
        levels.append(_halve(levels[-1], to_linear, to_bytes))
    return Pyramid(levels, gain, is_opaque)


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
def _halve(level: np.ndarray, to_linear: np.ndarray, to_bytes: np.ndarray) -> np.ndarray:
    """A box filter in linear light. Along an odd side each pixel covers parts of three."""
    height, width = level.shape[0], level.shape[1]
    half = np.empty((max(height // 2, 1), max(width // 2, 1), 4), np.uint8)
    tall, wide = height / half.shape[0], width / half.shape[1]
    for y in range(half.shape[0]):
        for x in range(half.shape[1]):
            red = green = blue = alpha = 0.0
            for row in range(2 * y, min(2 * y + 2 + height % 2, height)):
                row_share = (min(row + 1, (y + 1) * tall) - max(row, y * tall)) / (tall * wide)
                for column in range(2 * x, min(2 * x + 2 + width % 2, width)):
                    share = row_share * (min(column + 1, (x + 1) * wide) - max(column, x * wide))
                    red += share * to_linear[level[row, column, 0]]
                    green += share * to_linear[level[row, column, 1]]
                    blue += share * to_linear[level[row, column, 2]]
                    alpha += share * level[row, column, 3]
            half[y, x, 0], half[y, x, 1] = (
                to_bytes[int(red * STEPS + 0.5)],
                to_bytes[int(green * STEPS + 0.5)],
            )
            half[y, x, 2], half[y, x, 3] = to_bytes[int(blue * STEPS + 0.5)], int(alpha + 0.5)
    return half
