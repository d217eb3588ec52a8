"""The radiance cache, in which the moving picture's paths end early. The path tracer trains and reads it."""

from engine.gpu.interface import Interface, Storage, StorageImage, Uniforms
from engine.renderer.gpu_scene.bindings import NONE
from engine.renderer.gpu_scene.scene import Needs
from engine.renderer.plan import Mode
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.profile import Profile
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import GROUP_SIZE, Shader, Variant

WIDTH = 512  # of its image, in slots
CACHE_NUMBERS = {"CACHE_WIDTH": WIDTH, "NONE": NONE}

CACHE = Uniforms("cache", kept_share="float")
CELLS = StorageImage("radiance_cache", "rgba32ui").optional()
SUMS = Storage("cache_sums", "uint").optional()

UPDATE = Shader("passes/radiance_cache/update.comp", Interface((CACHE, CELLS, SUMS), numbers=CACHE_NUMBERS))


def cache_slots(frame: Frame) -> int:
    """0 in a frame that does without."""
    temporal = frame.plan.temporal
    return frame.profile.cache_slots if temporal and temporal.dense_frames else 0


class RadianceCache(Pass):
    timer = "trace"
    shaders = (UPDATE,)

    def variants(self, needs: Needs, mode: Mode, profile: Profile) -> list[Variant]:
        return [UPDATE.variant()] if mode.denoises else []

    def record(self, frame: Frame) -> None:
        temporal, trace, slots = frame.plan.temporal, frame.plan.trace, cache_slots(frame)
        if not slots or not temporal or not trace:
            return
        frame.image(CELLS, (WIDTH, slots // WIDTH), clears=False)
        frame.buffer(SUMS, 16 * slots)
        if not trace.pixels.start:  # a history's first frame keeps nothing, and so clears both
            frame.write(CACHE, kept_share=temporal.cache_kept_share)
            frame.dispatch(UPDATE.variant(), (slots // GROUP_SIZE, 1))
