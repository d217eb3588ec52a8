"""The signals that light is split into for the denoiser, as pathtrace/signals.glsl has them."""

from engine.renderer.gpu_scene.features import Features
from engine.renderer.plan import Mode
from engine.renderer.runtime.frame import Frame

GBUFFER_PLANES = 6  # vec4s of room for each path of a denoised frame; see gbuffer.glsl
USUAL_SIGNALS = 4
_OPTIONAL = ("has_specular", "has_transmission", "has_fog", "has_blending")  # each adds a signal
SIGNAL_CONSTANTS = dict.fromkeys((*_OPTIONAL, "low_quality"), False)


def signal_constants(features: Features, mode: Mode) -> dict[str, int]:
    return {**features.only(*_OPTIONAL), "low_quality": mode.is_low_quality}


def signal_count(features: Features, mode: Mode) -> int:
    return 2 - mode.is_low_quality + sum(features.only(*_OPTIONAL).values())


def signal_room(frame: Frame) -> int:
    """The layers of an image that has one for each signal."""
    count = signal_count(frame.scene.needs.features, frame.plan.mode)
    return max(count, USUAL_SIGNALS) if frame.profile.has_spare_memory else count


def forks(features: Features) -> int:
    """The most paths that one camera ray becomes."""
    return 2 + features.has_transmission + features.has_fog + features.has_blending
