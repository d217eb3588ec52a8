"""Acceleration structures (BLAS and TLAS), which the driver builds for ray-tracing hardware."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.core.errors import RaywalkError
from engine.core.tables import Ranges
from engine.gpu.api import NULL, Struct, check, ffi, lib, vk
from engine.gpu.buffers import Buffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource

# VkAccelerationStructureInstanceKHR. The two words each hold 24 bits of the user's, under a mask and flags.
INSTANCE = np.dtype(
    [("matrix", "f4", (3, 4)), ("index_mask", "u4"), ("offset_flags", "u4"), ("address", "u8")]
)
FORCE_OPAQUE = vk.VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR
FORCE_NOT_OPAQUE = vk.VK_GEOMETRY_INSTANCE_FORCE_NO_OPAQUE_BIT_KHR

LASTING = vk.VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR
REBUILT = vk.VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR
REFITTED = REBUILT | vk.VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR

UNIT = 256  # structures start on multiples of this, and no device asks more of scratch memory
CHUNK_BYTES = 16 << 20
BATCH_SCRATCH_BYTES = 32 << 20

_INFO, _RANGE = "VkAccelerationStructureBuildGeometryInfoKHR", "VkAccelerationStructureBuildRangeInfoKHR"
_BUILD = vk.VK_BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR
_UPDATE = vk.VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR
_BUILDING = vk.VK_PIPELINE_STAGE_ACCELERATION_STRUCTURE_BUILD_BIT_KHR
_AROUND = _BUILDING | vk.VK_PIPELINE_STAGE_TRANSFER_BIT | vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
_BUILT = vk.VK_ACCESS_ACCELERATION_STRUCTURE_WRITE_BIT_KHR
_BARRIER = Struct(
    "VkMemoryBarrier",
    srcAccessMask=_BUILT | vk.VK_ACCESS_TRANSFER_WRITE_BIT | vk.VK_ACCESS_SHADER_WRITE_BIT,
    dstAccessMask=_BUILT | vk.VK_ACCESS_ACCELERATION_STRUCTURE_READ_BIT_KHR | vk.VK_ACCESS_SHADER_READ_BIT,
)


@dataclass(frozen=True)
class Geometry:
    """`count` "triangles", "boxes" or "instances", from byte `offset` of the buffer that lists them.

    A triangle is three indices, up to `last_corner`, of corners 16 bytes apart.
    """

    kind: str
    count: int
    offset: int = 0
    is_opaque: bool = False
    last_corner: int = 0

    def struct(self, listing: int = 0, corners: int = 0) -> Struct:
        start = {"deviceAddress": listing and listing + self.offset}
        if self.kind == "triangles":
            member, data = (
                "triangles",
                Struct(
                    "VkAccelerationStructureGeometryTrianglesDataKHR",
                    vertexFormat=vk.VK_FORMAT_R32G32B32_SFLOAT,
                    vertexData={"deviceAddress": corners},
                    vertexStride=16,
                    maxVertex=self.last_corner,
                    indexType=vk.VK_INDEX_TYPE_UINT32,
                    indexData=start,
                ),
            )
        elif self.kind == "boxes":
            member, data = (
                "aabbs",
                Struct("VkAccelerationStructureGeometryAabbsDataKHR", data=start, stride=24),
            )
        else:
            member, data = "instances", Struct("VkAccelerationStructureGeometryInstancesDataKHR", data=start)
        geometry = Struct(
            "VkAccelerationStructureGeometryKHR",
            geometryType=getattr(vk, f"VK_GEOMETRY_TYPE_{member.upper()}_KHR"),
            flags=vk.VK_GEOMETRY_OPAQUE_BIT_KHR if self.is_opaque else 0,
        )
        setattr(geometry.pointer.geometry, member, data.pointer[0])
        return geometry


class StructurePool:
    """Many structures share a buffer, as some drivers allow only 4096 allocations."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.chunks: dict[Buffer, Ranges] = {}
        limits = Struct("VkPhysicalDeviceAccelerationStructurePropertiesKHR")
        chain = Struct("VkPhysicalDeviceProperties2", pNext=limits)
        lib.vkGetPhysicalDeviceProperties2(device.adapter.handle, chain.pointer)
        self.most_instances, self.most_primitives = (
            limits.pointer.maxInstanceCount,
            limits.pointer.maxPrimitiveCount,
        )

    def take(self, size: int) -> tuple[Buffer, range]:
        units = -(-size // UNIT)
        for chunk, ranges in self.chunks.items():
            taken = ranges.take(units)
            if taken.stop * UNIT <= chunk.size:
                return chunk, taken
            ranges.give_back(taken)
        usage = vk.VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR
        chunk = Buffer(self.device, max(units * UNIT, CHUNK_BYTES), addressed_as=usage)
        self.chunks[chunk] = Ranges()
        return chunk, self.chunks[chunk].take(units)

    def give_back(self, chunk: Buffer, units: range) -> None:
        self.chunks[chunk].give_back(units)
        if not self.chunks[chunk].end:
            del self.chunks[chunk]
            chunk.close()


class Structure(Resource):
    """Room for `parts`, or for the same with fewer things in them. `flags` are one of the kinds above."""

    def __init__(self, pool: StructurePool, parts: list[Geometry], flags: int = LASTING) -> None:
        device, self.is_top = pool.device, parts[0].kind == "instances"
        count, most = (
            sum(part.count for part in parts),
            pool.most_instances if self.is_top else pool.most_primitives,
        )
        if count > most:
            raise RaywalkError(
                f"{device.adapter.name} traces at most {most:,} {parts[0].kind} together, not {count:,}"
            )
        super().__init__(device)
        self.parts, self._flags = parts, flags
        self._room: tuple[StructurePool, Buffer, range] | None = None
        sizes, info = Struct("VkAccelerationStructureBuildSizesInfoKHR"), self.build_info(parts)
        counts, on_device = [part.count for part in parts], vk.VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR
        device.function("vkGetAccelerationStructureBuildSizesKHR")(
            device.handle, on_device, info.pointer, counts, sizes.pointer
        )
        size, self.scratch_bytes = (
            sizes.pointer.accelerationStructureSize,
            -(-max(sizes.pointer.buildScratchSize, sizes.pointer.updateScratchSize) // UNIT) * UNIT,
        )
        chunk, units = pool.take(size)
        self._room = (pool, chunk, units)
        wanted = Struct(
            "VkAccelerationStructureCreateInfoKHR",
            buffer=chunk.handle,
            offset=units.start * UNIT,
            size=size,
            type=info.pointer.type,
        )
        handle = ffi.new("VkAccelerationStructureKHR *")
        name = "vkCreateAccelerationStructureKHR"
        check(device.function(name)(device.handle, wanted.pointer, NULL, handle), name)
        self.handle = self.own("vkDestroyAccelerationStructureKHR", handle[0])
        which = Struct("VkAccelerationStructureDeviceAddressInfoKHR", accelerationStructure=self.handle)
        self.address: int = device.function("vkGetAccelerationStructureDeviceAddressKHR")(
            device.handle, which.pointer
        )

    def build_info(self, parts: list[Geometry], listing: int = 0, corners: int = 0, **more: Any) -> Struct:
        level = "TOP" if self.is_top else "BOTTOM"
        return Struct(
            "VkAccelerationStructureBuildGeometryInfoKHR",
            type=getattr(vk, f"VK_ACCELERATION_STRUCTURE_TYPE_{level}_LEVEL_KHR"),
            flags=self._flags,
            geometryCount=len(parts),
            pGeometries=[part.struct(listing, corners) for part in parts],
            **more,
        )

    def descriptor(self) -> dict[str, Any]:
        write = Struct(
            "VkWriteDescriptorSetAccelerationStructureKHR",
            accelerationStructureCount=1,
            pAccelerationStructures=[self.handle],
        )
        return {"pNext": write}

    def close(self) -> None:
        super().close()
        if self._room:
            (pool, *room), self._room = self._room, None
            pool.give_back(*room)  # type: ignore[arg-type]


def scratch_bytes_for(structures: list[Structure]) -> int:
    sizes = [structure.scratch_bytes for structure in structures]
    return max(min(sum(sizes), BATCH_SCRATCH_BYTES), *sizes) + UNIT


def make_scratch(device: Device, size: int) -> Buffer:
    return Buffer(device, size, addressed_as=vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)


class Builds:
    """The commands for some structures, as arrays: any of them can be recorded again at no cost for each."""

    def __init__(
        self, builds: dict[Structure, list[Geometry]], listing: Buffer, corners: Buffer, scratch: Buffer
    ) -> None:
        self.buffers = (listing, corners, scratch)
        start = free = -(-scratch.address // UNIT) * UNIT
        infos, self._edges = [], [0]  # of the batches that `scratch` holds at once
        for index, (structure, parts) in enumerate(builds.items()):
            if free + structure.scratch_bytes > scratch.address + scratch.size:
                self._edges.append(index)
                free = start
            ends = dict.fromkeys(("srcAccelerationStructure", "dstAccelerationStructure"), structure.handle)
            scratch_data = {"deviceAddress": free}
            infos.append(
                structure.build_info(
                    parts, listing.address, corners.address, scratchData=scratch_data, **ends
                )
            )
            free += structure.scratch_bytes
        self._edges.append(len(builds))
        ranges = [
            ffi.new(f"{_RANGE}[]", [(part.count, 0, 0, 0) for part in parts]) for parts in builds.values()
        ]
        self._kept = (infos, ranges)
        words = b"".join(bytes(ffi.buffer(info.pointer)) for info in infos)
        self._infos = np.frombuffer(words, np.uint32).reshape(-1, ffi.sizeof(_INFO) // 4)
        self._ranges = np.array([int(ffi.cast("uintptr_t", each)) for each in ranges], np.uintp)

    def record(self, commands: Commands, chosen: Any = True, refits: Any = False) -> None:
        """Masks say which, and which of those are only refitted. What follows sees them."""
        infos, chosen = self._infos.copy(), np.broadcast_to(chosen, len(self._infos))
        infos[:, ffi.offsetof(_INFO, "mode") // 4] = np.where(refits, _UPDATE, _BUILD)
        _barrier(commands)
        for batch in map(slice, self._edges[:-1], self._edges[1:], strict=True):
            if count := int(chosen[batch].sum()):
                commands.device.function("vkCmdBuildAccelerationStructuresKHR")(
                    commands.handle,
                    count,
                    ffi.from_buffer(f"{_INFO}[]", infos[batch][chosen[batch]]),
                    ffi.from_buffer(f"{_RANGE} *[]", self._ranges[batch][chosen[batch]]),
                )
                _barrier(commands)


def _barrier(commands: Commands) -> None:
    lib.vkCmdPipelineBarrier(commands.handle, _AROUND, _AROUND, 0, 1, _BARRIER.pointer, 0, NULL, 0, NULL)
