"""Buffers and images."""

from typing import Any

import numpy as np

from engine.core.errors import RaywalkError
from engine.gpu.api import Struct, call, ffi, lib, vk
from engine.gpu.device import Device, Resource

TEXEL_BYTES = 16
WHOLE_SIZE = 2**64 - 1

_COPY = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
_TEXELS = vk.VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | vk.VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT
_BUILD_INPUT = vk.VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR


class Buffer(Resource):
    """Device memory that shaders read and write, and that can hold a dispatch's size."""

    USAGE = _COPY | vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | vk.VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT

    def __init__(self, device: Device, size: int, use: str = "device", addressed_as: int = 0) -> None:
        """With usage flags in `addressed_as` it has an `address`, which needs ray queries."""
        super().__init__(device)
        self.size = size
        addressing = addressed_as and addressed_as | lib.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT
        self.handle = self.create("Buffer", size=size, usage=self.USAGE | addressing)
        self._memory, self._is_coherent = self.allocate("Buffer", self.handle, use, bool(addressing))
        if addressing:
            info = Struct("VkBufferDeviceAddressInfo", buffer=self.handle)
            self.address: int = device.function("vkGetBufferDeviceAddressKHR")(device.handle, info.pointer)

    def descriptor(self) -> dict[str, Any]:
        return {"pBufferInfo": Struct("VkDescriptorBufferInfo", buffer=self.handle, range=self.size)}


class TexelBuffer(Buffer):
    """Device memory that shaders read as uvec4s. It may be far larger than a storage buffer."""

    USAGE = _COPY | _TEXELS | vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT

    def __init__(self, device: Device, size: int) -> None:
        super().__init__(device, size, addressed_as=_BUILD_INPUT if device.has_ray_queries else 0)
        self._view = self.create(
            "BufferView", buffer=self.handle, format=vk.VK_FORMAT_R32G32B32A32_UINT, range=size
        )

    def descriptor(self) -> dict[str, Any]:
        return {"pTexelBufferView": [self._view]} | super().descriptor()

    @staticmethod
    def largest(device: Device) -> int:
        most = device.limits.maxTexelBufferElements * TEXEL_BYTES
        return min(most, min(device.adapter.largest_allocation, 2**31) - 2**20)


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


def checked_size(size: tuple[int, int], device: Device) -> tuple[int, int]:
    most = min(device.limits.maxImageDimension2D, 16384)
    if not all(1 <= side <= most for side in size):
        raise RaywalkError(
            f"Each side of the picture must be from 1 to {most} pixels, got {size[0]}x{size[1]}"
        )
    if size[0] * size[1] > (pixels := device.limits.maxStorageBufferRange // 4):
        raise RaywalkError(
            f"{device.adapter.name} draws at most {pixels:,} pixels at once, got {size[0]}x{size[1]}"
        )
    return int(size[0]), int(size[1])


def _whole(aspect: int, layers: int | None = None) -> Struct:
    return Struct("VkImageSubresourceRange", aspectMask=aspect, levelCount=1, layerCount=layers or 1)


def make_image(
    owner: Resource,
    size: tuple[int, int],
    format: int,
    usage: int,
    samples: int = 1,
    aspect: int = vk.VK_IMAGE_ASPECT_COLOR_BIT,
    layers: int | None = None,
) -> tuple[Any, Any]:
    """An image in device memory, and a view of it: as an array, if it is given `layers`."""
    image = owner.create(
        "Image",
        imageType=vk.VK_IMAGE_TYPE_2D,
        format=format,
        extent=(*size, 1),
        mipLevels=1,
        arrayLayers=layers or 1,
        samples=samples,
        usage=usage,
    )
    owner.allocate("Image", image, "device")
    view = owner.create(
        "ImageView",
        image=image,
        viewType=vk.VK_IMAGE_VIEW_TYPE_2D_ARRAY if layers else vk.VK_IMAGE_VIEW_TYPE_2D,
        format=format,
        subresourceRange=_whole(aspect, layers),
    )
    return image, view


class Image(Resource):
    """A storage image in the general layout, once `Commands.initialize` has been recorded for it."""

    FORMATS = {  # noqa: RUF012
        "rgba32f": vk.VK_FORMAT_R32G32B32A32_SFLOAT,
        "rgba16f": vk.VK_FORMAT_R16G16B16A16_SFLOAT,
        "rgba32ui": vk.VK_FORMAT_R32G32B32A32_UINT,
    }

    def __init__(
        self, device: Device, size: tuple[int, int], format: str = "rgba32f", layers: int | None = None
    ) -> None:
        super().__init__(device)
        self.size, self.layers = size, layers
        usage = vk.VK_IMAGE_USAGE_STORAGE_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT
        self.handle, self._view = make_image(self, size, self.FORMATS[format], usage, layers=layers)
        self.whole = _whole(vk.VK_IMAGE_ASPECT_COLOR_BIT, layers)

    def descriptor(self) -> dict[str, Any]:
        info = Struct("VkDescriptorImageInfo", imageView=self._view, imageLayout=vk.VK_IMAGE_LAYOUT_GENERAL)
        return {"pImageInfo": info}
