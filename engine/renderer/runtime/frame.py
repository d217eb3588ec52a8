"""One frame: what a pass records into, and afterwards what it gave."""

import collections
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.core.types import Size
from engine.gpu.buffers import Buffer, Image, MappedBuffer
from engine.gpu.commands import Groups
from engine.gpu.device import Resource
from engine.gpu.interface import Binding, Interface, Storage, StorageImage, Uniforms
from engine.gpu.pipelines import Bindable, DescriptorSet
from engine.renderer.camera import CAMERA
from engine.renderer.gpu_scene.bindings import SCENE
from engine.renderer.gpu_scene.scene import GpuScene
from engine.renderer.gpu_scene.uploads import GpuTables
from engine.renderer.plan import BAND_ROWS, Into, Plan
from engine.renderer.runtime.budget import TimeBudget, Workload
from engine.renderer.runtime.context import RenderContext
from engine.renderer.runtime.shaders import GROUP_WIDTH, Variant
from engine.renderer.runtime.slot import FrameSlot
from engine.renderer.runtime.targets import Targets

Aliases = tuple[
    tuple[Binding, Binding], ...
]  # a binding of a shader, and the one that it stands for this time


LEAST_TRACING_SHARE = 1e-4  # of a submit; with less, its time has gone to another timer

_ZEROS: Mapping[str, Any] = collections.defaultdict(int)


def budget_for(
    context: RenderContext, scene: GpuScene, denoises: bool, into: Into | None = None, side_view: int = 0
) -> TimeBudget:
    """A few logged paths, and camera rays alone, say nothing of what a picture costs."""
    return context.budget(scene, (side_view, into if into in (Into.LOG, Into.CENTRES) else denoises))


class Frame:
    """`bound` has what each binding stands for: the scene's tables, and what passes have made."""

    def __init__(
        self, context: RenderContext, targets: Targets, slot: FrameSlot, scene: GpuScene, plan: Plan
    ) -> None:
        self.context, self.targets, self.scene, self.plan = context, targets, scene, plan
        self.scene_key = weakref.ref(scene)
        self.commands, self.profile = slot.commands, context.profile
        into = plan.trace.into if plan.trace else None
        self.budget = budget_for(context, scene, plan.mode.denoises, into, plan.side_view)
        self.bound: dict[Binding, Any] = dict(targets.held)
        self.results: dict[Binding, np.ndarray] = {}  # after `wait`: the bytes that were read back
        self.milliseconds: dict[str, float] = {}  # after `wait`: of each timer, if the device has timestamps
        self.wall_milliseconds = 0.0
        self.has_recorded = False  # since the timer was last switched
        self._slot = slot
        self._sets: dict[tuple[Interface, Aliases], DescriptorSet] = {}
        self._readbacks: dict[Binding, tuple[MappedBuffer, int]] = {}
        self._retired: list[Resource] | None = None  # a list from `submit` until `wait`
        self._timer = ""
        self._timers: dict[Workload, set[str]] = collections.defaultdict(set)
        self._admitted: collections.Counter[Workload] = collections.Counter()
        self._fullness = 0.0

    # What passes use

    def write(self, block: Uniforms, values: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """Gives each field of a block its value for this frame."""
        if not more.keys() <= block.record.fields.keys():
            raise TypeError(f"{block} has no field {min(more.keys() - block.record.fields.keys())!r}")
        self.bound[block] = self._slot.write(block, {**values, **more} if values and more else values or more)

    def image(self, binding: StorageImage, size: Size, layers: int = 1, clears: bool = True) -> Image:
        """The same image from frame to frame, while its size stays. A new one holds zeros if it `clears`."""
        return self.hold(binding, self.targets.image(self.commands, binding, size, layers, clears))

    def buffer(self, binding: Binding, size: int) -> Buffer:
        """The same buffer from frame to frame, while `size` bytes suit it. A new one holds garbage."""
        return self.hold(binding, self.targets.buffer(binding, size))

    def hold[Held](self, binding: Binding, resource: Held) -> Held:
        """Keeps a resource of the pass's own making from frame to frame, in place of the one before."""
        self.targets.hold(binding, resource)
        self.bound[binding] = resource
        return resource

    def upload(self, tables: GpuTables, purpose: str | None) -> None:
        """Copies what has changed, through a staging buffer that is kept if it has a `purpose`."""
        upload = tables.stage(self._slot.staging(purpose) if purpose else None)
        upload.record(self.commands)
        self.context.retire(upload.spent)
        self.bound.update(tables.buffers)

    def dispatch(
        self,
        variant: Variant,
        groups: Groups,
        push: tuple[int, ...] = (),
        aliases: Aliases = (),
        barrier: bool = True,
    ) -> None:
        """With `barrier`, what is recorded next sees what this writes."""
        pipeline = self.context.pipelines.pipeline(variant)
        self.commands.dispatch(pipeline, self.descriptors(variant, aliases), groups, push)
        self.has_recorded = True
        if barrier:
            self.commands.barrier()

    def dispatch_over(
        self, variant: Variant, size: Size, push: tuple[int, ...] = (), aliases: Aliases = ()
    ) -> None:
        """One invocation a pixel, in groups of GROUP_WIDTH by BAND_ROWS."""
        self.dispatch(variant, (-(-size[0] // GROUP_WIDTH), -(-size[1] // BAND_ROWS)), push, aliases)

    def descriptors(self, variant: Variant, aliases: Aliases = ()) -> DescriptorSet:
        key = (interface := variant.shader.interface, aliases)
        if (found := self._sets.get(key)) is None:
            sets, bindings = self._slot.descriptor_sets, interface.bindings
            if key not in sets:
                sets[key] = DescriptorSet(
                    self.context.pipelines.layout(interface, bool(variant.rasterization))
                )
            if aliases:
                bindings = tuple(map(dict(aliases).get, bindings, bindings, strict=True))
            found = self._sets[key] = sets[key]
            found.point_to([self.bound.get(binding) or self._stand_in(binding) for binding in bindings])
        return found

    def read_back(self, binding: Storage, size: int, offset: int = 0) -> None:
        """Puts `size` bytes of a buffer in `results`."""
        source = self.bound[binding]
        readback = self._slot.readback(binding, source.size)
        self.commands.copy(source, readback, [(offset, 0, size)])
        self._readbacks[binding], self.has_recorded = (readback, size), True

    def time_as(self, timer: str, workload: Workload | None = None) -> None:
        """Charges what is recorded from here on to a timer, and teaches a workload with that time."""
        if timer != self._timer:
            self._stop_timer()
            self._timer = timer
        if workload:
            self._timers[workload].add(timer)

    def admit(self, workload: Workload, pieces: int, each: int) -> int:
        """How many of `pieces` to record next; `each` is the work in one. Runs a submit that is full."""
        if self._fullness and self._fullness + pieces * each / workload.most_a_submit > 1:
            self._stop_timer()
            self.commands.pause()
            self._learn()
        pieces = min(pieces, max(workload.most_a_submit // each, 1))
        self._timers[workload].add(self._timer)
        self._admitted[workload] += pieces * each
        self._fullness += pieces * each / workload.most_a_submit
        return pieces

    # What the driver uses

    def begin(self) -> None:
        self.commands.begin()
        self.upload(self.context.constants, None)
        self.context.retire(self.scene.upload(self.commands, self._slot.staging("scene")))
        self.bound |= self.scene.bindings()
        self.write(SCENE, self.scene.tables.uniforms)
        self.write(CAMERA, self.plan.region.uniforms())

    def submit(self) -> None:
        self._stop_timer()
        count = len(self.context.retired)  # the collector may add to it meanwhile
        self.commands.submit()
        self._retired, self.context.retired[:count] = self.context.retired[:count], []

    def wait(self) -> None:
        if self._retired is None:
            return
        self.commands.wait()
        self._learn()
        for binding, (readback, size) in self._readbacks.items():
            readback.invalidate()
            self.results[binding] = readback.array[:size]
            self._slot.free_outgrown(binding)
        while self._retired:
            self._retired.pop().close()
        self._retired = None
        del self.scene  # a finished frame must not keep a scene's tables alive

    def _stand_in(self, binding: Binding) -> Bindable:
        if not binding.is_optional:
            raise LookupError(
                f"No pass has made {binding} yet: see Frame.write, Frame.image and Frame.buffer"
            )
        if isinstance(binding, Uniforms):
            self.bound[binding] = self._slot.write(binding, _ZEROS)
            return self.bound[binding]
        if isinstance(binding, StorageImage):
            return self.image(binding, (1, 1))
        return self.buffer(binding, 16)

    def _stop_timer(self) -> None:
        if self.has_recorded:
            self.commands.timestamp(self._timer)
            self.has_recorded = False

    def _learn(self) -> None:
        """From the submit that has just finished. Timers add up over a frame's submits."""
        spent, wall = self.commands.milliseconds, self.commands.wall_milliseconds
        while self._admitted:
            workload, pieces = self._admitted.popitem()
            timed = sum(
                spent.get(name, 0) - self.milliseconds.get(name, 0) for name in self._timers[workload]
            )
            if spent and workload is self.budget.path:
                total = sum(spent.values()) - sum(self.milliseconds.values()) - spent.get("upload", 0)
                self.context.device.note_timers(are_lumped := timed <= LEAST_TRACING_SHARE * total)
                if are_lumped:
                    continue
            workload.note(pieces, timed if spent else wall - self.wall_milliseconds)
        self.milliseconds, self.wall_milliseconds, self._fullness = spent, wall, 0.0
