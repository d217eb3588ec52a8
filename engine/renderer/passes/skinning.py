"""Poses skinned and morphed meshes in the scene's tables, and refits their BLASes from the leaves up."""

from collections.abc import Iterable

from engine.gpu.interface import Binding, Interface, Texels, WrittenTexels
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
NEW_PLACES, PLACES = WrittenTexels("new_places"), Texels("places")  # one batch's vertices, once skinned


def _kernel(name: str, *bindings: Binding) -> Shader:
    interface = Interface((RIGS, POSES, POSED, *bindings), JOB, numbers=SCENE_NUMBERS)
    return Shader(f"passes/skinning/{name}.comp", interface)


SKIN, CORNERS, REFIT = (
    _kernel("skin", NEW_PLACES),
    _kernel("corners", PLACES),
    _kernel("refit", NODES, TRIANGLES),
)


class Skinning(Pass):
    timer = "skinning"
    shaders = (SKIN, CORNERS, REFIT)

    def variants(self, needs: Needs, mode: Mode, profile: Profile) -> Iterable[Variant]:
        return super().variants(needs, mode, profile) if needs.has_poses else ()

    def record(self, frame: Frame) -> None:
        scene = frame.scene
        if batches := scene.due_poses():
            frame.upload(scene.rig_copies, "poses")
            most = max(len(batch.triangles) * len(batch.rig.vertices) for batch in batches)
            frame.bound[NEW_PLACES] = frame.bound[PLACES] = scene.room_to_skin(most, frame.context.retire)
            for batch in batches:
                _dispatch(frame, SKIN, VERTICES, batch, batch.rig.vertices)
                _dispatch(frame, CORNERS, TRIANGLES, batch, batch.rig.corners)
            for height in range(max(len(batch.rig.levels) for batch in batches)):
                for batch in batches:
                    for level in batch.rig.levels[height : height + 1]:
                        _dispatch(frame, REFIT, NODES, batch, level)
            scene.note_posed(batches)


class HardwareBuild(Pass):
    """The driver's acceleration structures, which are built over the posed triangles."""

    timer = "build"

    def record(self, frame: Frame) -> None:
        if structures := frame.scene.structures:
            frame.has_recorded |= structures.has_builds
            frame.context.retire(structures.record(frame.commands, frame.bound))


def _dispatch(frame: Frame, kernel: Shader, target: Binding, batch: Batch, items: range) -> None:
    """An invocation for each item of each mesh."""
    if groups := -(-len(items) * len(batch.triangles) // GROUP_SIZE):
        grid = (min(groups, GROUPS_ACROSS), -(-groups // GROUPS_ACROSS))
        frame.dispatch(kernel.variant(), grid, batch.job(items), ((POSED, target),))
