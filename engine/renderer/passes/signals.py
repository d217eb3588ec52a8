"""The signals that light is split into for the denoiser, as pathtrace/signals.glsl has them."""

from engine.gpu.buffers import TEXEL_BYTES
from engine.gpu.interface import StorageImage
from engine.renderer.gpu_scene.features import Features
from engine.renderer.plan import Mode

_OPTIONAL = ("has_specular", "has_transmission", "has_fog", "has_blending")  # each adds a signal
SIGNAL_CONSTANTS = dict.fromkeys((*_OPTIONAL, "has_volumes", "low_quality"), False)

# The denoiser's, with a layer for each signal. The path tracer reads it as it was a frame ago.
HISTORY = StorageImage("history", "rgba32ui", layered=True).optional()


def signal_constants(features: Features, mode: Mode) -> dict[str, int]:
    return {**features.only(*_OPTIONAL, "has_volumes"), "low_quality": mode.is_low_quality}


def signal_count(features: Features, mode: Mode) -> int:
    return 2 - mode.is_low_quality + sum(features.only(*_OPTIONAL).values())


def pixel_bytes(features: Features, mode: Mode) -> tuple[int, int]:
    """What the window's targets take for each pixel, and the largest of them."""
    film, display = 2 * TEXEL_BYTES, 4
    if not mode.denoises:
        return film + display, film
    layers = signal_count(features, mode) * TEXEL_BYTES
    return 4 * layers + 3 * TEXEL_BYTES + film + display, max(layers, film)


def forks(features: Features) -> float:
    """The most paths that camera rays become, over their number."""
    veils, gloss = features.has_blending, features.has_specular
    return 1 + gloss + 1.5 * features.has_transmission + features.has_fog + veils


def slot_count(features: Features, mode: Mode) -> int:
    """The vec4s that each camera ray has beside the queues; see gbuffer.glsl."""
    signals = signal_count(features, mode)
    first_signal = 6 if features.has_transmission else 3 + features.has_specular
    return first_signal + signals + 2 * (signals - (not mode.is_low_quality))
