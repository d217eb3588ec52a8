"""Poses skinned and morphed meshes in the scene's tables, and refits their BLASes from the leaves up."""

from collections.abc import Iterable

from engine.gpu.interface import Binding, Interface, WrittenTexels
from engine.renderer.gpu_scene.bindings import NODES, SCENE_NUMBERS, TRIANGLES, VERTICES
from engine.renderer.gpu_scene.rigs import JOB, POSES, RIGS, Batch
from engine.renderer.gpu_scene.scene import Needs
from engine.renderer.plan import Mode
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.profile import Profile
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import GROUP_SIZE, Shader, Variant

GROUPS_ACROSS = 1 << 15  # Vulkan promises 65,535

POSED = WrittenTexels("posed")  # stands for TRIANGLES, VERTICES or NODES
SKIN = Shader(
    "passes/skinning/skin.comp", Interface((RIGS, POSES, POSED), JOB, {"shades": False}, SCENE_NUMBERS)
)
REFIT = Shader(
    "passes/skinning/refit.comp",
    Interface((RIGS, POSES, NODES, TRIANGLES, POSED), JOB, numbers=SCENE_NUMBERS),
)


class Skinning(Pass):
    timer = "skinning"
    shaders = (SKIN, REFIT)

    def variants(self, needs: Needs, mode: Mode, profile: Profile) -> Iterable[Variant]:
        return (SKIN.variant(), SKIN.variant(shades=True), REFIT.variant()) if needs.has_poses else ()

    def record(self, frame: Frame) -> None:
        scene = frame.scene
        if batches := scene.due_poses():
            frame.upload(scene.rig_copies, "poses")
            for batch in batches:
                corners = batch.rig.corners
                _dispatch(frame, SKIN.variant(), TRIANGLES, batch, corners.start, 3 * len(corners))
                _dispatch(frame, SKIN.variant(shades=True), VERTICES, batch, 0, batch.rig.shaded_vertices)
            for height in range(max(len(batch.rig.levels) for batch in batches)):
                for batch in batches:
                    for level in batch.rig.levels[height : height + 1]:
                        _dispatch(frame, REFIT.variant(), NODES, batch, level.start, len(level))
            scene.note_posed(batches)


class HardwareBuild(Pass):
    """The driver's acceleration structures, which are built over the posed triangles."""

    timer = "build"

    def record(self, frame: Frame) -> None:
        if structures := frame.scene.structures:
            frame.has_recorded |= structures.has_builds
            frame.context.retire(structures.record(frame.commands, frame.bound))


def _dispatch(frame: Frame, kernel: Variant, target: Binding, batch: Batch, listed: int, items: int) -> None:
    """An invocation for each item of each mesh."""
    if groups := -(-items * len(batch.triangles) // GROUP_SIZE):
        grid = (min(groups, GROUPS_ACROSS), -(-groups // GROUPS_ACROSS))
        frame.dispatch(kernel, grid, batch.job(listed, items), ((POSED, target),))
