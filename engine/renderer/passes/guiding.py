"""Path guiding: the densities that the film's diffuse bounces follow. The path tracer trains them."""

from engine.gpu.interface import Interface, Storage, StorageImage
from engine.gpu.records import Record
from engine.renderer.gpu_scene.scene import Needs
from engine.renderer.plan import Mode
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.profile import Profile
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import GROUP_SIZE, Shader, Variant

SIDE = 8  # of a slot's square of bins
WIDTH = 128  # of the image, in slots
WORDS = 2 * SIDE**2 + 2  # of a slot's sums
LESSONS = 3  # the bounces of a path that train
GUIDE_NUMBERS = {"GUIDE_SIDE": SIDE, "GUIDE_WIDTH": WIDTH, "GUIDE_WORDS": WORDS, "GUIDE_LESSONS": LESSONS}

GUIDE = StorageImage("guide", "rgba32ui").optional()
GUIDE_SUMS = Storage("guide_sums", "uint")

UPDATED = Record("update", slots="uint", judges="uint")
UPDATE = Shader("passes/guiding/update.comp", Interface((GUIDE, GUIDE_SUMS), UPDATED, numbers=GUIDE_NUMBERS))


class GuideUpdate(Pass):
    timer = "trace"
    shaders = (UPDATE,)

    def variants(self, needs: Needs, mode: Mode, profile: Profile) -> list[Variant]:
        return []  # it is small, and most frames do without

    def record(self, frame: Frame) -> None:
        trace = frame.plan.trace
        if not trace or not (guides := trace.guides):
            return
        frame.image(GUIDE, (WIDTH * (SIDE + 1), guides.slots // WIDTH + 1), clears=False)
        sums = frame.buffer(GUIDE_SUMS, 4 * WORDS * (guides.slots + 1))
        if guides.updates and not trace.pixels.start:
            if guides.is_first:
                frame.commands.zero(sums)
                frame.commands.barrier()
            for judges in (False, True):
                frame.dispatch(UPDATE.variant(), (guides.slots // GROUP_SIZE + 1, 1), (guides.slots, judges))
