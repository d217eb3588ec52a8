"""Raster pictures of their own, on their way to the host."""

import numpy as np

from engine.gpu.buffers import Buffer, MappedBuffer
from engine.renderer.raster.rasterizer import Plan, Rasterizer, Shot
from engine.renderer.stage import StagedScene
from engine.renderer.tracer import FrameSlot, Tracer


class Canvas:
    """Pictures are drawn in `slots` frames in turn, and copied to mapped memory."""

    def __init__(self, tracer: Tracer, slots: int) -> None:
        self.rasterizer = Rasterizer(tracer)
        self._tracer, self._slots = tracer, [FrameSlot(tracer.layout) for _ in range(slots)]
        self._pixels: Buffer | None = None

    def submit(self, staged: StagedScene, plan: Plan) -> tuple[FrameSlot, MappedBuffer]:
        for job in plan.jobs:
            job.result()  # a mistake in a shader must come before the scene's changes are taken
        size = plan.shot.size[0] * plan.shot.size[1] * (4 if plan.shot.byte_order else 12)
        if not self._pixels or not size <= self._pixels.size <= 4 * size + (1 << 24):
            old, self._pixels = self._pixels, Buffer(self._tracer.device, size)
            self._tracer.retired += [old] if old else []
        slot = self._tracer.begin(staged, {}, self._slots[0])
        self._slots.append(self._slots.pop(0))
        self.rasterizer.record(slot, staged, plan, self._pixels)
        slot.commands.copy(self._pixels, readback := slot.readback(size), [(0, 0, size)])
        slot.commands.mark("copy")
        slot.commands.submit()
        return slot, readback

    @staticmethod
    def pixels(shot: Shot, slot: FrameSlot, readback: MappedBuffer) -> np.ndarray:
        """Waits, and returns a view of mapped memory."""
        slot.wait()
        readback.invalidate()
        (width, height), (dtype, channels) = shot.size, (np.uint8, 4) if shot.byte_order else (np.float32, 3)
        return np.frombuffer(readback.array, dtype, width * height * channels).reshape(
            height, width, channels
        )
