"""The device, the frames in flight, and the passes that a frame is made of.

Paths advance together, a bounce at a time, through small kernels joined by queues:
trace, shade, then the next trace beside the shadow rays, and so on.
"""

from typing import Any

import numpy as np

from engine.content.params import MAX_BOUNCES
from engine.gpu.buffers import Buffer, Image, MappedBuffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource
from engine.gpu.pipelines import Bindings, Layout, Pipeline
from engine.renderer.interface import COUNTER_WORDS, FRAME, GROUP_SIZE, QUEUE_PLANES
from engine.renderer.programs import SHADERS, Kernels, Programs, make_layout
from engine.renderer.stage import StagedScene
from engine.renderer.uploads import Mirror, Staging
from engine.tables import Table

FRAMES_IN_FLIGHT = 2
PATH_BYTES = 16 * QUEUE_PLANES
# A GPU needs many paths to stay full at the end of a kernel; a CPU needs them to stay in its cache.
MOST_PATHS = {"discrete": 1 << 22, "cpu": 1 << 16}
MOST_PATHS_OTHERWISE = 1 << 19
REFILLING_GROUPS = 2048  # more than any GPU runs at once
ALBEDOS = SHADERS / "albedos.npy"

_EMPTY_COUNTER = np.zeros(COUNTER_WORDS, np.uint32)
_EMPTY_COUNTER[1:3] = 1  # a dispatch of 0 by 1 by 1 groups


class FrameSlot:
    """What one frame in flight owns. Its mapped buffers stay mapped."""

    def __init__(self, layout: Layout) -> None:
        self.commands, self.bindings = Commands(layout.device), Bindings(layout)
        self.uniform_buffer = MappedBuffer(layout.device, FRAME.dtype.itemsize, "upload")
        self.uniforms = self.uniform_buffer.array.view(FRAME.dtype)[0]
        self.staging = Staging(layout.device)
        self.retired: list[Resource] = []  # freed when this frame is done, as all before it then are
        self._readback: MappedBuffer | None = None

    def readback(self, size: int) -> MappedBuffer:
        if not self._readback or not size <= self._readback.size <= 64 * size + (1 << 25):
            fitting = MappedBuffer(self.commands.device, size, "readback")
            if self._readback:
                self.retired.append(self._readback)
            self._readback = fitting
        return self._readback

    def wait(self) -> None:
        was_pending = self.commands.is_pending
        self.commands.wait()
        while was_pending and self.retired:
            self.retired.pop().close()


class Tracer:
    def __init__(self, device: str | int | None, validate: bool) -> None:
        self.device = Device(device, validate)
        self.layout = make_layout(self.device)
        # Mesa's CPU driver gains nothing from refilling, and old ones end long loops early.
        refills = self.device.has_ballots and self.device.adapter.kind != "cpu"
        self.programs = Programs(self.layout, refills)
        self.slots = [FrameSlot(self.layout) for _ in range(FRAMES_IN_FLIGHT)]
        self.retired: list[Resource] = []  # handed to the next frame
        self.capacity = 0
        self.targets: dict[str, Any] = {
            "counters": Buffer(self.device, 2 * (MAX_BOUNCES + 1) * _EMPTY_COUNTER.nbytes),
            "meter": Buffer(self.device, 16),
        }
        self._size = (0, 0)
        self._uncleared: list[Image] = []
        albedos = Table(np.float32, 4)
        stored = np.load(ALBEDOS)
        albedos.edit(range(len(stored)))[:] = stored
        self._constants = Mirror(self.device, {"albedos": albedos})

    def fit(self, size: tuple[int, int], paths: int) -> None:
        """Makes room for a picture of `size`, and for about `paths` paths at once."""
        adapter, made = self.device.adapter, {}
        room = min(self.device.limits.maxStorageBufferRange, adapter.memory // 8) // PATH_BYTES
        capacity = min(paths, MOST_PATHS.get(adapter.kind, MOST_PATHS_OTHERWISE), room)
        if capacity > self.capacity:
            made["queues"] = Buffer(self.device, capacity * PATH_BYTES)
        if size != self._size:
            self._uncleared = [Image(self.device, size), Image(self.device, size)]
            made |= {"display": Buffer(self.device, 4 * size[0] * size[1])}
            made |= dict(zip(("film", "preview"), self._uncleared, strict=True))
        self.retired += [self.targets[name] for name in made if name in self.targets]
        self.targets |= made
        self.capacity, self._size = max(capacity, self.capacity), size

    def begin(self, staged: StagedScene, uniforms: dict[str, Any]) -> FrameSlot:
        """Starts recording in the oldest slot, with the scene's changes uploaded first."""
        slot = self.slots[0]
        slot.wait()
        uploads = [*staged.waiting, self._constants.stage(), staged.mirror.stage(slot.staging)]
        self.slots.append(self.slots.pop(0))
        slot.retired += self.retired + [resource for upload in uploads for resource in upload.spent]
        self.retired, staged.waiting = [], []
        for name, value in (staged.tables.uniforms | uniforms | {"capacity": self.capacity}).items():
            slot.uniforms[name] = value
        slot.uniform_buffer.flush()
        slot.bindings.bind(
            {"frame": slot.uniform_buffer, **self.targets, **self._constants.buffers, **staged.mirror.buffers}
        )
        commands = slot.commands
        commands.begin()
        while self._uncleared:
            commands.clear(self._uncleared.pop())
        for upload in uploads:
            upload.record(commands)
        commands.bind(slot.bindings)
        commands.mark("upload")
        return slot

    def trace(
        self,
        commands: Commands,
        kernels: Kernels,
        pixels: range,
        samples: range,
        bounces: int,
        previews: bool,
    ) -> None:
        """Adds `samples` to `pixels` of the film or the preview. Pixels are numbered band by band."""
        together = min(len(samples), self.capacity, 256)
        for first_sample in samples[::together]:
            count = min(together, samples.stop - first_sample)
            batches = -(-len(pixels) // (self.capacity // count))
            step = -(-len(pixels) // batches)
            for first_pixel in pixels[::step]:
                batch = (first_pixel, min(step, pixels.stop - first_pixel), first_sample, count, previews)
                self._trace_batch(commands, kernels, batch, bounces)
        commands.mark("trace")

    def present(self, slot: FrameSlot, kernels: Kernels, size: tuple[int, int], meters: bool) -> MappedBuffer:
        """Tone-maps the picture and copies it to the buffer that is returned."""
        commands, readback = slot.commands, slot.readback(4 * self._size[0] * self._size[1])
        if meters:
            commands.dispatch(kernels.meter, 1)
            commands.barrier()
        commands.dispatch(kernels.present, -(-size[0] // 32), -(-size[1] // 4))
        commands.barrier()
        commands.mark("tone map")
        commands.copy(self.targets["display"], readback, [(0, 0, 4 * size[0] * size[1])])
        commands.mark("copy")
        return readback

    def close(self) -> None:
        self.programs.retire()
        self.device.close()

    def _trace_batch(
        self, commands: Commands, kernels: Kernels, batch: tuple[int, ...], bounces: int
    ) -> None:
        counters, pixels, paths = self.targets["counters"], batch[1], batch[1] * batch[3]

        def over_queue(kernel: Pipeline, depth: int, shadows: bool = False) -> None:
            groups = -(-paths // GROUP_SIZE)
            if self.programs.refills and kernel is not kernels.shade:
                commands.dispatch(kernel, min(groups, REFILLING_GROUPS))
            elif depth == 0:
                commands.dispatch(kernel, groups)
            else:
                commands.dispatch_indirect(kernel, counters, (2 * depth + shadows) * _EMPTY_COUNTER.nbytes)

        commands.write(counters, _EMPTY_COUNTER.tobytes() * 2 * (bounces + 1))
        commands.barrier()
        for depth in range(bounces + 1):
            commands.push(*batch, depth)
            over_queue(kernels.trace, depth)
            if depth:
                over_queue(kernels.shadow, depth, shadows=True)
            commands.barrier()
            over_queue(kernels.shade, depth)
            commands.barrier()
        commands.dispatch(kernels.accumulate, -(-pixels // GROUP_SIZE))
        commands.barrier()
