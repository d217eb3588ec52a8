"""A reusable command buffer with its fence and timestamps."""

import array
import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.gpu.api import NULL, Struct, call, check, ffi, lib, vk
from engine.gpu.buffers import Buffer, Image
from engine.gpu.device import Device, Resource
from engine.gpu.pipelines import COMPUTE, DescriptorSet, Pipeline

MAX_TIMESTAMPS = 128
WAIT_NANOSECONDS = 100_000_000  # Python sees Ctrl-C only between calls

_STAGES = (
    vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
    | vk.VK_PIPELINE_STAGE_TRANSFER_BIT
    | vk.VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT
)
_HOST = vk.VK_PIPELINE_STAGE_HOST_BIT
_WRITES = vk.VK_ACCESS_SHADER_WRITE_BIT | vk.VK_ACCESS_TRANSFER_WRITE_BIT
_READS = (
    vk.VK_ACCESS_SHADER_READ_BIT | vk.VK_ACCESS_TRANSFER_READ_BIT | vk.VK_ACCESS_INDIRECT_COMMAND_READ_BIT
)
_BETWEEN_PASSES = Struct("VkMemoryBarrier", srcAccessMask=_WRITES, dstAccessMask=_WRITES | _READS)
_TO_HOST = Struct("VkMemoryBarrier", srcAccessMask=_WRITES, dstAccessMask=vk.VK_ACCESS_HOST_READ_BIT)
_BEGIN = Struct("VkCommandBufferBeginInfo")
_NO_FAMILY = 2**32 - 1
_GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
_COPY_TARGET = vk.VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL


Command = tuple[Callable[..., None], tuple[Any, ...]]
Groups = tuple[int, int] | tuple[Buffer, int]  # across and down, or where a buffer holds those numbers


def _dispatch(
    handle: Any, pipeline: Pipeline, descriptors: DescriptorSet, groups: Groups, push: tuple[int, ...]
) -> None:
    layout, point = descriptors.layout.handle, vk.VK_PIPELINE_BIND_POINT_COMPUTE
    lib.vkCmdBindPipeline(handle, point, pipeline.handle)
    lib.vkCmdBindDescriptorSets(handle, point, layout, 0, 1, descriptors.pointer, 0, NULL)
    if push:
        lib.vkCmdPushConstants(handle, layout, COMPUTE, 0, 4 * len(push), array.array("I", push).tobytes())
    if isinstance(groups[0], Buffer):
        lib.vkCmdDispatchIndirect(handle, groups[0].handle, groups[1])
    else:
        lib.vkCmdDispatch(handle, *groups, 1)


@functools.lru_cache(16)
def _regions(packed: bytes) -> Any:
    """The same array for the same regions, as pointers compare by address."""
    return ffi.from_buffer("VkBufferCopy[]", packed)


class Commands(Resource):
    """`begin`, record, `submit`, `wait`, and again. Only one thread may submit to a device.

    Commands are first only listed. A frame's list is usually the last one's, and the buffer is then
    submitted as it is, which spares a hundred calls that each give up the GIL.
    """

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.is_recording = self.is_pending = False
        self._paused_wall = 0.0
        self.milliseconds: dict[str, float] = {}  # of each timer in the last finished submit
        self.wall_milliseconds = 0.0
        self._pool = self.create("CommandPool", queueFamilyIndex=device.adapter.compute_family)
        info = Struct("VkCommandBufferAllocateInfo", commandPool=self._pool, commandBufferCount=1)
        handles = ffi.new("VkCommandBuffer *")
        call("vkAllocateCommandBuffers", device.handle, info.pointer, handles)
        self._handle = handles[0]
        self._listed: list[Command] = []
        self._recorded: tuple[list[Command], int] | None = None  # and the device's revision then
        self._written: int | None = None  # how many of the list are in the buffer, once that has begun
        self._kept: list[object] = []
        self._submit = Struct("VkSubmitInfo", commandBufferCount=1, pCommandBuffers=handles)
        self._fence = ffi.new("VkFence *", self.create("Fence"))
        self._timers: list[str] = []
        self._before_pause: dict[str, float] = {}
        self._ticks = ffi.new("uint64_t[]", MAX_TIMESTAMPS)
        self._queries = self._query_pool = None
        if device.has_timers:
            self._query_pool = self.create(
                "QueryPool", queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=MAX_TIMESTAMPS
            )

    def begin(self) -> None:
        self._listed, self._written, self._kept = [], None, []
        self._timers, self._before_pause, self._paused_wall = [], {}, 0.0
        self.is_recording = True
        self._queries = self._query_pool if self.device.has_timers else None
        self.barrier()  # against the submit before
        if self._queries:
            self._add(lib.vkCmdResetQueryPool, self._queries, 0, MAX_TIMESTAMPS)
        self.timestamp("")

    @property
    def handle(self) -> Any:
        """The buffer with all so far in it, for recording directly. Ask again after any method here."""
        if self._written is None:
            self._recorded = None
            call("vkResetCommandPool", self.device.handle, self._pool, 0)
            call("vkBeginCommandBuffer", self._handle, _BEGIN.pointer)
            self._written = 0
        for function, args in self._listed[self._written :]:
            function(self._handle, *args)
            self._written += 1
        return self._handle

    def _add(self, function: Callable[..., None], *args: Any) -> None:
        self._listed.append((function, args))

    def _pointer(self, struct: Struct) -> Any:
        self._kept.append(struct)
        return struct.pointer

    @property
    def has_spare_timestamps(self) -> bool:
        return len(self._timers) < MAX_TIMESTAMPS // 2

    def timestamp(self, name: str) -> None:
        """Charges the time since the last timestamp to the timer `name`."""
        if self._queries and len(self._timers) < MAX_TIMESTAMPS:
            self._add(
                lib.vkCmdWriteTimestamp,
                vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                self._queries,
                len(self._timers),
            )
            self._timers.append(name)

    def barrier(self) -> None:
        """What follows sees all that came before."""
        self._add(lib.vkCmdPipelineBarrier, _STAGES, _STAGES, 0, 1, _BETWEEN_PASSES.pointer, 0, NULL, 0, NULL)

    def dispatch(
        self, pipeline: Pipeline, descriptors: DescriptorSet, groups: Groups, push: tuple[int, ...] = ()
    ) -> None:
        self._listed.append((_dispatch, (pipeline, descriptors, groups, push)))

    def write(self, buffer: Buffer, data: bytes) -> None:
        """At most 64 KiB, at the buffer's start."""
        self._add(lib.vkCmdUpdateBuffer, buffer.handle, 0, len(data), data)

    def zero(self, buffer: Buffer, size: int | None = None, offset: int = 0) -> None:
        self._add(lib.vkCmdFillBuffer, buffer.handle, offset, size or buffer.size, 0)

    def copy(self, source: Buffer, target: Buffer, regions: np.ndarray | list[tuple[int, int, int]]) -> None:
        """Each region is a source offset, a target offset and a size, in bytes."""
        packed = _regions(np.ascontiguousarray(regions, np.uint64).tobytes())
        self._add(lib.vkCmdCopyBuffer, source.handle, target.handle, len(packed), packed)

    def initialize(self, image: Image) -> None:
        """Before a new image's first use. It holds anything until it is written."""
        self._change_layout(image, vk.VK_IMAGE_LAYOUT_UNDEFINED, _GENERAL)

    def fill(self, image: Image, bits: int = 0) -> None:
        """Sets every channel of an image, new or used."""
        self._change_layout(image, vk.VK_IMAGE_LAYOUT_UNDEFINED, _COPY_TARGET)
        color = ffi.new("VkClearColorValue *", {"uint32": [bits] * 4})
        self._add(lib.vkCmdClearColorImage, image.handle, _COPY_TARGET, color, 1, image.whole.pointer)
        self._change_layout(image, _COPY_TARGET, _GENERAL)

    def _change_layout(self, image: Image, old: int, new: int) -> None:
        change = Struct(
            "VkImageMemoryBarrier",
            srcAccessMask=_WRITES,
            dstAccessMask=_WRITES | _READS,
            oldLayout=old,
            newLayout=new,
            srcQueueFamilyIndex=_NO_FAMILY,
            dstQueueFamilyIndex=_NO_FAMILY,
            image=image.handle,
            subresourceRange=image.whole,
        )
        self._add(lib.vkCmdPipelineBarrier, _STAGES, _STAGES, 0, 0, NULL, 0, NULL, 1, self._pointer(change))

    def submit(self) -> None:
        self._add(lib.vkCmdPipelineBarrier, _STAGES, _HOST, 0, 1, _TO_HOST.pointer, 0, NULL, 0, NULL)
        is_listed, recording = self._written is None, (self._listed, self.device.revision)
        if not is_listed or recording != self._recorded:
            call("vkEndCommandBuffer", self.handle)
            self._recorded = recording if is_listed else None
        self.is_recording = False
        call("vkResetFences", self.device.handle, 1, self._fence)
        self._submitted_at = time.perf_counter()
        call("vkQueueSubmit", self.device.queue, 1, self._submit.pointer, self._fence[0])
        self.is_pending = True
        if not self._queries:  # only the clock can time it, which must not count the host's other work
            self._await_fence()

    @property
    def is_running(self) -> bool:
        return self.is_pending and lib.vkGetFenceStatus(self.device.handle, self._fence[0]) == vk.VK_NOT_READY

    def pause(self) -> None:
        """Runs what is recorded and begins again, so that no submit is long. Timers add up across pauses."""
        self.submit()
        self.wait()
        so_far = self.milliseconds
        self.begin()
        self._before_pause, self._paused_wall = so_far, self.wall_milliseconds

    def wait(self) -> None:
        if not self.is_pending:
            return
        timed = self.wall_milliseconds
        self._await_fence()
        self.is_pending = False
        if self._queries:
            self.milliseconds = self._read_timestamps()
        else:
            self.milliseconds, self.wall_milliseconds = {}, timed

    def _await_fence(self) -> None:
        while (
            result := lib.vkWaitForFences(self.device.handle, 1, self._fence, 1, WAIT_NANOSECONDS)
        ) == vk.VK_TIMEOUT:
            pass
        self.is_pending = result == vk.VK_SUCCESS
        check(result, "vkWaitForFences")
        self.wall_milliseconds = self._paused_wall + (time.perf_counter() - self._submitted_at) * 1000

    def _read_timestamps(self) -> dict[str, float]:
        count, flags = len(self._timers), vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        call(
            "vkGetQueryPoolResults",
            self.device.handle,
            self._queries,
            0,
            count,
            8 * count,
            self._ticks,
            8,
            flags,
        )
        wrap, period = 1 << self.device.adapter.timestamp_bits, self.device.limits.timestampPeriod / 1e6
        spent = dict(self._before_pause)
        for index in range(1, count):
            name = self._timers[index]
            spent[name] = spent.get(name, 0) + (self._ticks[index] - self._ticks[index - 1]) % wrap * period
        return spent
