"""The device, the frames in flight, and the passes that a frame is made of.

Paths advance together, a bounce at a time, through small kernels joined by queues:
trace, shade, then the next trace beside the shadow rays, and so on.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from engine.content.params import MAX_BOUNCES
from engine.core.tables import Table
from engine.gpu.buffers import Buffer, Image, MappedBuffer, TexelBuffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource
from engine.gpu.pipelines import Bindings, Layout, Pipeline
from engine.renderer.denoising.passes import Pass, layer_count
from engine.renderer.interface import (
    BAND_ROWS,
    COUNTER_WORDS,
    FRAME,
    GLOW_COLUMNS,
    GLOW_ROWS,
    GROUP_SIZE,
    GUIDE_PLANES,
    QUEUE_PLANES,
    Features,
)
from engine.renderer.pacing import Pacer, Paces
from engine.renderer.programs import SHADERS, Kernels, Programs, make_layout
from engine.renderer.stage import StagedScene
from engine.renderer.uploads import Mirror, Staging

FRAMES_IN_FLIGHT = 2
PATH_BYTES = 16 * QUEUE_PLANES
GUIDED_PATH_BYTES = PATH_BYTES + 16 * GUIDE_PLANES // 2  # at most half of the paths start at the camera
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
        self.pacer = Pacer(self.commands, self.bindings)
        self.paces: Paces  # of the scene that is being recorded
        self.uniform_buffer = MappedBuffer(layout.device, FRAME.dtype.itemsize, "upload")
        self.uniforms = self.uniform_buffer.array.view(FRAME.dtype)[0]
        self._written: dict[str, Any] = {}
        self.staging = Staging(layout.device)
        self.retired: list[Resource] = []  # freed when this frame is done, as all before it then are
        self._readback: MappedBuffer | None = None

    def write(self, uniforms: Mapping[str, Any]) -> None:
        """Values are never changed in place, so one that is the same object as last time is there already."""
        written = self._written
        for name, value in uniforms.items():
            if written.get(name) is not value:
                self.uniforms[name] = written[name] = value
        self.uniform_buffer.flush()

    def readback(self, size: int) -> MappedBuffer:
        if not self._readback or not size <= self._readback.size <= 64 * size + (1 << 25):
            fitting = MappedBuffer(self.commands.device, size, "readback")
            if self._readback:
                self.retired.append(self._readback)
            self._readback = fitting
        return self._readback

    def finish(self, readback: MappedBuffer, size: tuple[int, int], dtype: type) -> np.ndarray:
        """Submits, and waits for a picture of four channels."""
        self.commands.submit()
        self.wait()
        readback.invalidate()
        return readback.array.view(dtype)[: 4 * size[0] * size[1]].reshape(size[1], size[0], 4)

    def wait(self) -> None:
        was_pending = self.commands.is_pending
        self.commands.wait()
        self.pacer.learn()
        while was_pending and self.retired:
            self.retired.pop().close()


class Tracer:
    def __init__(self, device: str | int | None, validate: bool, tracing: str = "auto") -> None:
        self.device = Device(device, validate, tracing)
        try:
            self._set_up()
        except BaseException:
            self.device.close()
            raise

    def _set_up(self) -> None:
        self.layout = make_layout(self.device)
        # Mesa's CPU driver gains nothing from refilling, and old ones end long loops early.
        refills = self.device.has_ballots and self.device.adapter.kind != "cpu"
        self.programs = Programs(self.layout, refills and not self.device.has_ray_queries)
        self.slots = [FrameSlot(self.layout) for _ in range(FRAMES_IN_FLIGHT)]
        self.retired: list[Resource] = []  # handed to the next frame
        self.capacity = 0
        self.targets: dict[str, Any] = {
            "counters": Buffer(self.device, 2 * (MAX_BOUNCES + 1) * _EMPTY_COUNTER.nbytes),
            "meter": Buffer(self.device, 16),
        }
        self.on_close: list[Callable[[], None]] = []
        self._size = (0, 0)
        self._new_images: dict[str, Image] = {}
        self._layers = (self._size, 0)
        self._replace({"glow": Image(self.device, (GLOW_COLUMNS, 2 * GLOW_ROWS))})
        self.fit_layers(None)
        albedos = Table(np.float32, 4)
        stored = np.load(ALBEDOS)
        albedos.edit(range(len(stored)))[:] = stored
        self._constants = Mirror(self.device, {"albedos": albedos})
        self._waiting = [self._constants.stage()]
        self._latest = self.slots[0]

    def fit(self, size: tuple[int, int], paths: int, guided: bool = False) -> None:
        """Makes room for a picture of `size`, and for about `paths` paths at once."""
        adapter, path_bytes = self.device.adapter, GUIDED_PATH_BYTES if guided else PATH_BYTES
        room = (
            min(
                self.device.limits.maxStorageBufferRange,
                TexelBuffer.largest(self.device),
                adapter.memory // 8,
            )
            // GUIDED_PATH_BYTES
        )
        wanted = 3 * paths if guided else paths
        capacity = max(min(wanted, MOST_PATHS.get(adapter.kind, MOST_PATHS_OTHERWISE), room), self.capacity)
        if not self.capacity or capacity * path_bytes > self.targets["queues"].size:
            self._replace({"queues": TexelBuffer(self.device, capacity * path_bytes)})
        self.capacity = capacity
        if size != self._size:
            self._size = (0, 0)  # should memory run out halfway
            for name in ("film", "preview"):
                self._replace({name: Image(self.device, size)})
            self._replace({"display": Buffer(self.device, 4 * size[0] * size[1])})
            self._size = size

    def fit_layers(self, features: Features | None) -> bool:
        """Makes room for the denoiser, or takes it back. Says whether what was in the layers is lost."""
        if features and self.device.adapter.kind == "discrete":  # room for any scene, so no switch allocates
            features = features._replace(has_specular=True, has_fog=True)
        size, count = (self._size, layer_count(features)) if features else ((1, 1), 1)
        if self._layers[0] == size and self._layers[1] >= count:
            return False
        wide_enough = max(size[0], 8)  # for the tiles of four signals
        self._replace({"layers": Image(self.device, (wide_enough, size[1]), "rgba32ui", count)})
        self._layers = (size, count)
        return True

    def _replace(self, made: Mapping[str, Buffer | Image]) -> None:
        self.retired += [self.targets[name] for name in made if name in self.targets]
        self._new_images |= {name: image for name, image in made.items() if isinstance(image, Image)}
        self.targets |= made

    def begin(
        self,
        staged: StagedScene,
        uniforms: dict[str, Any],
        slot: FrameSlot | None = None,
        own: Mapping[str, Any] | None = None,
    ) -> FrameSlot:
        """Starts recording, with the scene's changes uploaded first, in the oldest slot or in one given."""
        if self._latest.commands.is_recording:  # a frame failed halfway, but its uploads are still needed
            self._latest.commands.submit()
            self._latest.wait()
            self.slots.sort(key=lambda other: other is not self._latest)  # the other may not have landed
        rotates, slot = slot is None, slot or self.slots[0]
        slot.wait()
        self._latest, slot.paces = slot, staged.paces
        uploads = [*staged.waiting, *self._waiting, staged.mirror.stage(slot.staging)]
        if rotates:
            self.slots.append(self.slots.pop(0))
        slot.retired += self.retired + [resource for upload in uploads for resource in upload.spent]
        self.retired, self._waiting, staged.waiting = [], [], []
        slot.write({"jitter": -1, **staged.tables.uniforms, **uniforms, "capacity": self.capacity})
        shared = {
            "queued": self.targets.get("queues"),
            **self.targets,
            **self._constants.buffers,
            **staged.buffers,
        }
        if staged.structures:
            shared |= staged.structures.bindings
        slot.bindings.bind({"frame": slot.uniform_buffer, **shared, **(own or {})})
        commands = slot.commands
        commands.begin()
        while self._new_images:  # not cleared, as a CPU then touches only the part that it traces
            commands.take_up(self._new_images.popitem()[1])
        for upload in uploads:
            upload.record(commands)
        commands.bind(slot.bindings)
        commands.mark("upload")
        if staged.structures:
            slot.retired += staged.structures.record(commands, staged.mirror.buffers)
        return slot

    def trace(
        self,
        commands: Commands,
        kernels: Kernels,
        pixels: range,
        samples: range,
        bounces: int,
        previews: bool = False,
        watch: Callable[[int, bool], None] | None = None,
    ) -> None:
        """Adds `samples` to `pixels` of the film or the preview. Pixels are numbered band by band.

        `watch` is called with the depth after each tracing and each shading, in place of adding anything.
        """
        room = (
            self.capacity // (3 if kernels.filters.features.has_fog else 2)
            if kernels.filters
            else self.capacity
        )
        pace = self._latest.paces.tracing((kernels.shade, bounces))
        together = min(len(samples), room, 256)
        for first_sample in samples[::together]:
            count = min(together, samples.stop - first_sample)
            batches = -(-len(pixels) // (room // count))
            step = -(-len(pixels) // batches)
            first_pixel = pixels.start
            while length := min(step, pixels.stop - first_pixel):
                length = length if watch else self._latest.pacer.admit(pace, length, count)
                batch = (first_pixel, length, first_sample, count, previews)
                self._trace_batch(commands, kernels, batch, bounces, watch)
                first_pixel += length
        commands.mark("trace")

    def filter(self, commands: Commands, work: Pass, rows: range) -> None:
        """Runs a pass of the denoiser over `rows`, which start at a band."""
        slot, each = self._latest, BAND_ROWS * work.size[0] * work.signals
        while rows:
            length = BAND_ROWS * slot.pacer.admit(slot.paces.filtering, -(-len(rows) // BAND_ROWS), each)
            work.record(commands, rows[:length])
            rows = rows[length:]

    def present(
        self,
        slot: FrameSlot,
        kernels: Kernels,
        size: tuple[int, int],
        meters: bool,
        decorate: Callable[[FrameSlot, Buffer, tuple[int, int]], None] | None = None,
        glows: bool = False,
    ) -> MappedBuffer:
        """Tone-maps the picture and copies it to the buffer that is returned."""
        commands, readback = slot.commands, slot.readback(4 * self._size[0] * self._size[1])
        cell = max(8, -(-size[0] // GLOW_COLUMNS), -(-size[1] // GLOW_ROWS)) if glows else 0
        slot.write({"shown_size": size, "glow_cell": cell})
        if meters:
            commands.dispatch(kernels.meter, 1)
            commands.barrier()
        if cell:
            cells = (-(-size[0] // cell), -(-size[1] // cell))
            for round in range(2):
                Pass("bloom", kernels.glow, cells, round=round).record(commands, range(cells[1]))
        commands.dispatch(kernels.present, -(-size[0] // 32), -(-size[1] // 4))
        commands.barrier()
        commands.mark("tone map")
        if decorate:
            decorate(slot, self.targets["display"], size)
        commands.copy(self.targets["display"], readback, [(0, 0, 4 * size[0] * size[1])])
        commands.mark("copy")
        return readback

    def read_linear(self, slot: FrameSlot, size: tuple[int, int], develops: bool) -> np.ndarray:
        """Submits, and waits for a view of the film, or with `develops` of the picture that is shown."""
        if develops:
            slot.write({"shown_size": size})
            Pass("copy", self.programs.pipeline("develop.comp").result(), size).record(
                slot.commands, range(size[1])
            )
        readback = slot.readback(16 * size[0] * size[1])
        slot.commands.copy_image(self.targets["preview" if develops else "film"], readback, size)
        return slot.finish(readback, size, np.float32)

    def close(self) -> None:
        while self.on_close:
            self.on_close.pop()()
        self.programs.retire()
        self.device.close()

    def _trace_batch(
        self,
        commands: Commands,
        kernels: Kernels,
        batch: tuple[int, ...],
        bounces: int,
        watch: Callable[[int, bool], None] | None,
    ) -> None:
        record = functools.partial(self._bounce, commands, kernels, batch, bounces, watch)
        if watch:
            record()
            return
        commands.repeat((kernels.trace, kernels.shadow, kernels.shade, batch, bounces), record)
        times_gather = kernels.filters and commands.has_spare_marks
        if times_gather:
            commands.mark("trace")
        commands.dispatch(kernels.accumulate, -(-batch[1] // GROUP_SIZE))
        commands.barrier()
        if times_gather:
            commands.mark("gather")

    def _bounce(
        self,
        commands: Commands,
        kernels: Kernels,
        batch: tuple[int, ...],
        bounces: int,
        watch: Callable[[int, bool], None] | None,
    ) -> None:
        counters, paths = self.targets["counters"], batch[1] * batch[3]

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
                if not self.programs.refills:  # that variant reads the queues as texels
                    commands.barrier()
                over_queue(kernels.shadow, depth, shadows=True)
            commands.barrier()
            if watch:
                watch(depth, False)
            over_queue(kernels.shade, depth)
            commands.barrier()
            if watch:
                watch(depth, True)
