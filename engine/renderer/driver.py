"""The frame driver: runs the list of passes for one view, be that the window, a still or the raster view."""

import contextlib
from collections.abc import Collection

from engine.core.errors import DeviceFault, RaywalkError
from engine.gpu.interface import Binding
from engine.renderer import pass_list
from engine.renderer.gpu_scene.scene import GpuScene, Needs
from engine.renderer.plan import Mode, Plan
from engine.renderer.runtime.context import RenderContext
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.shaders import Variant
from engine.renderer.runtime.slot import FrameSlot
from engine.renderer.runtime.targets import Targets

FRAMES_IN_FLIGHT = 2
COMPILE_PATIENCE_SECONDS = 0.02  # for which a window's frame waits before it shows the last picture again


class FrameDriver:
    def __init__(self, context: RenderContext) -> None:
        self.context, self.targets = context, Targets(context)
        self.passes = [make() for make in pass_list.PASSES]
        self._slots: list[tuple[FrameSlot, Frame | None]] = []
        self._ready: object = None
        self._room = (0, 0)
        self._submitted = 0

    def submit(self, scene: GpuScene, plan: Plan) -> Frame:
        """The frame's `results` stay valid until the next frame but one is submitted."""
        if self.context.is_closed:
            raise RaywalkError("The renderer has been closed")
        while len(self._slots) < FRAMES_IN_FLIGHT:
            self._slots.append((FrameSlot(self.context.device), None))
        if plan.room != self._room:  # so that both sizes are never held
            self.free_targets()
            self._room = plan.room
        slot, oldest = self._slots[0]
        if oldest:
            oldest.wait()
        frame = Frame(self.context, self.targets, slot, scene, plan)
        try:
            frame.begin()
            for each in self.passes:
                frame.time_as(each.timer)
                each.record(frame)
            frame.submit()
        except BaseException:
            _run_what_is_recorded(slot)
            raise
        self._slots = [*self._slots[1:], (slot, frame)]
        self._submitted += 1
        return frame

    def free_targets(self, only: Collection[Binding] | None = None) -> None:
        self._wait()
        self.targets.free_now(only)

    def _wait(self) -> None:
        for _, frame in self._slots:
            if frame:
                frame.wait()

    def retire(self) -> None:
        """Gives up all that this view holds, on a device that goes on."""
        self._wait()
        for slot, _ in self._slots:
            self.context.retire(slot.resources())
        self.context.retire(self.targets.held.values())
        self._slots, self.targets = [], Targets(self.context)

    def rewind(self) -> None:
        """The next frame takes the first slot again, so a repeated series finds its buffers and commands."""
        turns = self._submitted % FRAMES_IN_FLIGHT
        self._slots, self._submitted = self._slots[-turns:] + self._slots[:-turns], 0

    def variants(self, needs: Needs, mode: Mode) -> list[Variant]:
        return [
            variant for each in self.passes for variant in each.variants(needs, mode, self.context.profile)
        ]

    def is_ready(self, scene: GpuScene, mode: Mode, patience: float | None = None) -> bool:
        """Whether the pipelines for a mode are compiled, after so many seconds. None waits for them."""
        context = self.context
        wanted = (scene.needs, mode, context.pipelines.revision)
        try:
            if wanted != self._ready and not context.pipelines.are_ready(
                self.variants(scene.needs, mode), patience
            ):
                return False
        except RaywalkError:
            if scene.needs.uses_ray_queries == context.device.uses_ray_queries:
                raise
            scene.needs = scene.needs._replace(uses_ray_queries=False)  # the driver refused that kernel
            return self.is_ready(scene, mode, patience)
        self._ready = wanted
        return True


def _run_what_is_recorded(slot: FrameSlot) -> None:
    """After a failure, as the scene's uploads among it are not recorded twice."""
    with contextlib.suppress(DeviceFault):
        if slot.commands.is_recording:
            slot.commands.submit()
        slot.commands.wait()
