"""The signals that light is split into for the denoiser, as pathtrace/signals.glsl has them."""

from engine.gpu.buffers import TEXEL_BYTES
from engine.gpu.interface import StorageImage
from engine.renderer.gpu_scene.features import Features
from engine.renderer.plan import Mode

_OPTIONAL = ("has_specular", "has_transmission", "has_fog", "has_blending")  # each adds a signal
SIGNAL_CONSTANTS = dict.fromkeys((*_OPTIONAL, "has_volumes", "low_quality"), False)

# The denoiser's, with a layer for each signal. The path tracer reads it as it was a frame ago.
HISTORY = StorageImage("history", "rgba32ui", layered=True).optional()
TAA_HISTORY = StorageImage("taa", "rgba32ui", layered=True).optional()  # frames go to its two layers in turn


def signal_constants(features: Features, mode: Mode) -> dict[str, int]:
    return {**features.only(*_OPTIONAL, "has_volumes"), "low_quality": mode.is_low_quality}


def surface_count(features: Features) -> int:
    return 1 + sum(features.only(*_OPTIONAL).values())


def signal_count(features: Features, mode: Mode) -> int:
    """But in the lighter tier, the first surface has two: direct and bounced light."""
    return surface_count(features) + (not mode.is_low_quality)


def pixel_bytes(features: Features, mode: Mode) -> tuple[int, int]:
    """What the window's targets take for each pixel, and the largest of them."""
    film, display = 2 * TEXEL_BYTES, 4
    if not mode.denoises:
        return film + display, film
    layers = signal_count(features, mode) * TEXEL_BYTES
    others = (surface_count(features) + 4) * TEXEL_BYTES  # motion; colour, TAA's two and the film
    return 2 * layers + others + display, max(layers, 2 * TEXEL_BYTES)


def forks(features: Features) -> float:
    """The most paths that camera rays become, over their number."""
    veils, gloss = features.has_blending, features.has_specular
    return 1 + gloss + 1.5 * features.has_transmission + features.has_fog + veils


def slot_count(features: Features, mode: Mode) -> int:
    """The vec4s that each camera ray has beside the queues; see gbuffer.glsl."""
    first_signal = 6 if features.has_transmission else 3 + features.has_specular
    return first_signal + signal_count(features, mode) + 2 * surface_count(features)
