"""The memory budget: how much of the device one view may take, and so how many pixels it gets."""

import math

from engine.core.types import Size
from engine.gpu.buffers import TexelBuffer
from engine.gpu.device import Device
from engine.renderer.runtime.budget import FEWEST_PIXELS

DEVICE_SHARE = 0.6  # the rest is for the scene and for other programs
QUEUE_SHARE = 0.125  # of that
FEWEST_QUEUE_BYTES = 1 << 23


class MemoryBudget:
    """Drivers may page instead of refusing, so it keeps within the device's size before any fails."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.start_over()

    def start_over(self) -> None:
        self._bytes, self._most_pixels = DEVICE_SHARE * self._device.adapter.memory, math.inf

    @property
    def queue_bytes(self) -> int:
        wanted = max(int(QUEUE_SHARE * self._bytes), FEWEST_QUEUE_BYTES)
        return min(wanted, self._device.limits.maxStorageBufferRange, TexelBuffer.largest(self._device))

    def room_for(self, size: Size, pixel_bytes: int, in_one_image: int) -> Size:
        """`size`, or the largest of its shape that fits. Some of a pixel's bytes are `in_one_image`."""
        most = min(
            (1 - QUEUE_SHARE) * self._bytes / pixel_bytes,
            0.9 * self._device.adapter.largest_allocation / in_one_image,  # drivers pad images
            self._most_pixels,
        )
        scale = min(math.sqrt(max(most, FEWEST_PIXELS) / (size[0] * size[1])), 1)
        return max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)

    def give_way(self, room: Size, pixel_bytes: int) -> bool:
        """After the device has refused a frame of that size. Says whether a smaller one is worth trying."""
        pixels = room[0] * room[1]
        if pixels <= FEWEST_PIXELS:
            self.start_over()  # something else is too large
            return False
        self._most_pixels = pixels / 2
        self._bytes = min(self._bytes / 2, pixels * pixel_bytes)
        return True
