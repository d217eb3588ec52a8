"""A subject without its sky and ground, but with its shadow: over nothing, or over a colour.

The ground is rendered twice with the same samples, with and without anything in the way of its light, and the
ratio is the shadow (Debevec 1998, differential rendering). Where no ray met the subject, it is exactly none.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.content.colors import LUMINANCE, RGB, linear_to_srgb, to_linear
from engine.renderer.camera import Layer
from engine.renderer.outputs import COLOR, Arrays

ALPHA = "alpha"
# An object hides a little of the sky from far away. Leaving that out keeps the picture's edges clear.
FAINTEST_SHADOW = 0.04

Layers = dict[Layer, Arrays]

_LUMINANCE = LUMINANCE.astype(np.float32)


@dataclass(frozen=True)
class Cutout:
    background: RGB | None  # None is transparent

    @classmethod
    def of(cls, transparent: bool, background: Any) -> Cutout | None:
        """From the options of `render`."""
        if background is None:
            return cls(None) if transparent else None
        if transparent:
            raise ValueError("a picture is either transparent or has a background, not both")
        try:
            return cls(to_linear(background))
        except ValueError as error:
            raise ValueError(f"background: {error}") from None

    def linear(self, layers: Layers) -> np.ndarray:
        """Light over the background, or premultiplied with a fourth channel."""
        light, alpha = layers[Layer.SUBJECT][COLOR], self.alpha(layers)[..., None]
        if self.background is None:
            return np.concatenate([light, alpha], axis=2)
        return light + (1 - alpha) * np.array(self.background, np.float32)

    @staticmethod
    def alpha(layers: Layers, is_display: bool = False) -> np.ndarray:
        """Programs blend bytes as they are, so for a display the shadow's is of sRGB values."""
        alpha = layers[Layer.SUBJECT][ALPHA].copy()
        if Layer.BARE_GROUND in layers:
            lit, bare = (layers[layer][COLOR] @ _LUMINANCE for layer in (Layer.GROUND, Layer.BARE_GROUND))
            is_shaded = lit < (bare := bare * np.float32(1 - FAINTEST_SHADOW))
            left = lit[is_shaded] / bare[is_shaded]
            shadow = 1 - (linear_to_srgb(left) if is_display else left)
            alpha[is_shaded] += shadow * layers[Layer.GROUND][ALPHA][is_shaded]
        return alpha.clip(0, 1)

    @staticmethod
    def subject_light(layers: Layers) -> np.ndarray:
        """As if the subject filled the pixels at its outline, which is what a tone curve must be given."""
        subject = layers[Layer.SUBJECT]
        return subject[COLOR] / np.maximum(subject[ALPHA], 1e-6)[..., None]

    def display(self, layers: Layers, subject: np.ndarray) -> np.ndarray:
        """Bytes over the background, or with a straight alpha. `subject` is the bytes of `subject_light`."""
        alpha = self.alpha(layers, is_display=True)
        pixels = np.zeros((*alpha.shape, 4), np.uint8)
        pixels[..., 3] = np.rint(255 * alpha)
        shown = pixels[..., 3] > 0
        covered = np.minimum(layers[Layer.SUBJECT][ALPHA][shown] / alpha[shown], 1)
        pixels[shown, :3] = np.rint(subject[shown] * covered[:, None])
        if self.background is None:
            return pixels
        flat = np.empty_like(subject)
        flat[:] = background = np.rint(255 * linear_to_srgb(self.background))
        over = pixels[shown].astype(np.float32)
        flat[shown] = np.rint(background + (over[:, :3] - background) * over[:, 3:] / 255)
        return flat
