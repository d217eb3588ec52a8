"""Rearranges the channels of a file's textures into those that a material reads."""

import copy

import numpy as np

from engine.assets import images
from engine.content.textures import Texture


def byte_pixels(texture: Texture) -> np.ndarray:
    pixels = np.atleast_3d(images.decode(texture.image))
    return pixels if pixels.dtype == np.uint8 else (np.clip(pixels, 0, 1) * 255).astype(np.uint8)


def laid_like(texture: Texture, pixels: np.ndarray) -> Texture:
    made = copy.copy(texture)
    made.image = pixels
    return made


def metal_rough_texture(rough: Texture | None, metal: Texture | None) -> Texture | None:
    """Packs the first channel of each, as glTF does."""
    if not (first := rough or metal):
        return None
    layers = [byte_pixels(texture)[..., 0] if texture else np.full((1, 1), 255) for texture in (rough, metal)]
    height, width = np.max([layer.shape for layer in layers], axis=0)
    packed = np.zeros((height, width, 3), np.uint8)
    for channel, layer in enumerate(layers, 1):
        rows, columns = np.arange(height) * len(layer) // height, np.arange(width) * layer.shape[1] // width
        packed[..., channel] = layer[rows][:, columns]
    return laid_like(first, packed)
