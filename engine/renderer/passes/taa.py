"""Temporal anti-aliasing (TAA), which also enlarges the picture to the window's size."""

from engine.gpu.interface import Interface, Uniforms
from engine.renderer.camera import CAMERA
from engine.renderer.gpu_scene.scene import Needs
from engine.renderer.passes import svgf
from engine.renderer.passes.pathtrace import COLOR, TEMPORAL
from engine.renderer.passes.signals import SIGNAL_CONSTANTS, TAA_HISTORY
from engine.renderer.plan import Mode
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.profile import Profile
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import Shader, Variant

TAA = Uniforms("taa", size="ivec2", previous_size="ivec2", kept_share="float")

RESOLVE = Shader(
    "passes/taa/taa.comp",
    Interface((CAMERA, TEMPORAL, TAA, COLOR, TAA_HISTORY), svgf.STAGE, SIGNAL_CONSTANTS),
)


def denoising_stages(mode: Mode) -> int:
    """SVGF's, and then this one."""
    return svgf.stage_count(mode) + 1


class Taa(Pass):
    timer = "anti-alias"
    shaders = (RESOLVE,)

    def variants(self, needs: Needs, mode: Mode, profile: Profile) -> list[Variant]:
        return [RESOLVE.variant(low_quality=mode.is_low_quality)] if mode.denoises else []

    def record(self, frame: Frame) -> None:
        plan, temporal = frame.plan, frame.plan.temporal
        if not temporal:
            return
        frame.write(
            TAA,
            size=temporal.taa_size,
            previous_size=temporal.taa_previous_size,
            kept_share=temporal.taa_kept_share,
        )
        stage = svgf.Stage(self.timer, RESOLVE.variant(low_quality=plan.mode.is_low_quality))
        svgf.record_stage(frame, plan.denoising, svgf.stage_count(plan.mode), stage, temporal.taa_size)
