"""Buffers and images."""

from typing import Any

import numpy as np

from engine.gpu.api import Struct, call, ffi, vk
from engine.gpu.device import Device, Resource

TEXEL_BYTES = 16
WHOLE_SIZE = 2**64 - 1

_COPY = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT


class Buffer(Resource):
    """Device memory that shaders read and write, and that can hold a dispatch's size."""

    USAGE = _COPY | vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | vk.VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT

    def __init__(self, device: Device, size: int, use: str = "device") -> None:
        super().__init__(device)
        self.size = size
        self.handle = self.create("Buffer", size=size, usage=self.USAGE)
        self._memory, self._is_coherent = self.allocate("Buffer", self.handle, use)

    def descriptor(self) -> dict[str, Any]:
        return {"pBufferInfo": Struct("VkDescriptorBufferInfo", buffer=self.handle, range=self.size)}


class TexelBuffer(Buffer):
    """Device memory that shaders read as uvec4s. It may be far larger than a storage buffer."""

    USAGE = _COPY | vk.VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT

    def __init__(self, device: Device, size: int) -> None:
        super().__init__(device, size)
        self._view = self.create(
            "BufferView", buffer=self.handle, format=vk.VK_FORMAT_R32G32B32A32_UINT, range=size
        )

    def descriptor(self) -> dict[str, Any]:
        return {"pTexelBufferView": [self._view]} | super().descriptor()

    @staticmethod
    def largest(device: Device) -> int:
        return min(device.limits.maxTexelBufferElements * TEXEL_BYTES, 2**31 - 2**20)


class MappedBuffer(Buffer):
    """Host memory, mapped as `array` for as long as the buffer lives. `use` is "upload" or "readback"."""

    USAGE = _COPY | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT

    def __init__(self, device: Device, size: int, use: str) -> None:
        super().__init__(device, size, use)
        address = ffi.new("void **")
        call("vkMapMemory", device.handle, self._memory, 0, WHOLE_SIZE, 0, address)
        self.array = np.frombuffer(ffi.buffer(address[0], size), np.uint8)
        self._whole = Struct("VkMappedMemoryRange", memory=self._memory, size=WHOLE_SIZE)

    def flush(self) -> None:
        """After the host writes, before the device reads."""
        if not self._is_coherent:
            call("vkFlushMappedMemoryRanges", self.device.handle, 1, self._whole.pointer)

    def invalidate(self) -> None:
        """After the device writes, before the host reads."""
        if not self._is_coherent:
            call("vkInvalidateMappedMemoryRanges", self.device.handle, 1, self._whole.pointer)


class Image(Resource):
    """A storage image in the general layout, once `Commands.clear` has been recorded for it."""

    FORMATS = {  # noqa: RUF012
        "rgba32f": vk.VK_FORMAT_R32G32B32A32_SFLOAT,
        "rgba16f": vk.VK_FORMAT_R16G16B16A16_SFLOAT,
        "rgba32ui": vk.VK_FORMAT_R32G32B32A32_UINT,
    }

    def __init__(self, device: Device, size: tuple[int, int], format: str = "rgba32f") -> None:
        super().__init__(device)
        self.size = size
        self.handle = self.create(
            "Image",
            imageType=vk.VK_IMAGE_TYPE_2D,
            format=self.FORMATS[format],
            extent=(*size, 1),
            mipLevels=1,
            arrayLayers=1,
            samples=vk.VK_SAMPLE_COUNT_1_BIT,
            usage=vk.VK_IMAGE_USAGE_STORAGE_BIT
            | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT
            | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        )
        self.allocate("Image", self.handle, "device")
        self.whole = Struct(
            "VkImageSubresourceRange", aspectMask=vk.VK_IMAGE_ASPECT_COLOR_BIT, levelCount=1, layerCount=1
        )
        self._view = self.create(
            "ImageView",
            image=self.handle,
            viewType=vk.VK_IMAGE_VIEW_TYPE_2D,
            format=self.FORMATS[format],
            subresourceRange=self.whole,
        )

    def descriptor(self) -> dict[str, Any]:
        info = Struct("VkDescriptorImageInfo", imageView=self._view, imageLayout=vk.VK_IMAGE_LAYOUT_GENERAL)
        return {"pImageInfo": info}
