"""The signals that light is split into for the denoiser, as pathtrace/signals.glsl has them."""

from engine.renderer.gpu_scene.features import Features
from engine.renderer.plan import Mode
from engine.renderer.runtime.frame import Frame

GBUFFER_PLANES = 12  # vec4s of room for each camera ray of a denoised frame; see gbuffer.glsl
SIGNAL_CONSTANTS = {"has_specular": False, "has_fog": False, "low_quality": False}


def signal_constants(features: Features, mode: Mode) -> dict[str, int]:
    return {**features.only("has_specular", "has_fog"), "low_quality": mode.is_low_quality}


def signal_count(features: Features, mode: Mode) -> int:
    return 2 - mode.is_low_quality + features.has_specular + features.has_fog


def signal_room(frame: Frame) -> int:
    """The layers of an image that has one for each signal."""
    most = Features(has_specular=True, has_fog=True)
    return signal_count(
        most if frame.profile.has_spare_memory else frame.scene.needs.features, frame.plan.mode
    )


def forks(features: Features, mode: Mode) -> int:
    """The most paths that one camera ray becomes."""
    return 2 + features.has_fog
