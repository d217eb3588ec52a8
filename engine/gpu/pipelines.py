"""Compute pipelines, and the resources bound to them."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from engine.gpu.api import NULL, Struct, array_of, call, ffi, lib, vk
from engine.gpu.device import Device, Resource
from engine.gpu.interface import Interface

DESCRIPTOR_TYPES = {
    "uniform": vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    "storage": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    "texels": vk.VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
    "written_texels": vk.VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
    "image": vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
    "sampled": vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
    "structure": vk.VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR,
}
COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT


class Bindable(Protocol):
    def descriptor(self) -> dict[str, Any]: ...


class Layout(Resource):
    """An interface on a device."""

    def __init__(self, device: Device, interface: Interface, stages: int = COMPUTE) -> None:
        super().__init__(device)
        self.types = [DESCRIPTOR_TYPES[binding.kind] for binding in interface.bindings]
        bindings = [
            Struct(
                "VkDescriptorSetLayoutBinding",
                binding=slot,
                descriptorType=kind,
                descriptorCount=1,
                stageFlags=stages,
            )
            for slot, kind in enumerate(self.types)
        ]
        push_bytes = 4 * len(interface.push.fields) if interface.push else 0
        self.set_layout = self.create("DescriptorSetLayout", bindingCount=len(bindings), pBindings=bindings)
        self.handle = self.create(
            "PipelineLayout",
            setLayoutCount=1,
            pSetLayouts=[self.set_layout],
            pushConstantRangeCount=int(push_bytes > 0),
            pPushConstantRanges=Struct("VkPushConstantRange", stageFlags=COMPUTE, size=push_bytes),
        )


class DescriptorSet(Resource):
    def __init__(self, layout: Layout) -> None:
        super().__init__(layout.device)
        self.layout = layout
        sizes = [Struct("VkDescriptorPoolSize", type=kind, descriptorCount=1) for kind in layout.types]
        pool = self.create("DescriptorPool", maxSets=1, poolSizeCount=len(sizes), pPoolSizes=sizes)
        info = Struct(
            "VkDescriptorSetAllocateInfo",
            descriptorPool=pool,
            descriptorSetCount=1,
            pSetLayouts=[layout.set_layout],
        )
        self.pointer = ffi.new("VkDescriptorSet *")
        call("vkAllocateDescriptorSets", self.device.handle, info.pointer, self.pointer)
        self._bound: Sequence[Bindable] = ()

    def point_to(self, resources: Sequence[Bindable]) -> None:
        """One for each binding. No pending command may be using the set."""
        if resources == self._bound:
            return
        writes = [
            Struct(
                "VkWriteDescriptorSet",
                dstSet=self.pointer[0],
                dstBinding=slot,
                descriptorType=self.layout.types[slot],
                descriptorCount=1,
                **resource.descriptor(),
            )
            for slot, resource in enumerate(resources)
        ]
        lib.vkUpdateDescriptorSets(
            self.device.handle, len(writes), array_of("VkWriteDescriptorSet", writes), 0, NULL
        )
        self._bound = resources
        self.device.revision += 1


def shader_stage(owner: Resource, stage: int, spirv: bytes, constants: Sequence[int]) -> Struct:
    """`constants` are the 32-bit specialization constants, by id."""
    specialization = Struct(
        "VkSpecializationInfo",
        mapEntryCount=len(constants),
        pMapEntries=[(index, 4 * index, 4) for index in range(len(constants))],
        dataSize=4 * len(constants),
        pData=np.array(constants, np.uint32).tobytes(),
    )
    return Struct(
        "VkPipelineShaderStageCreateInfo",
        stage=stage,
        module=owner.create("ShaderModule", codeSize=len(spirv), pCode=spirv),
        pName="main",
        pSpecializationInfo=specialization,
    )


class Pipeline(Resource):
    """Any thread may make one."""

    def __init__(self, layout: Layout, spirv: bytes, constants: Sequence[int] = ()) -> None:
        super().__init__(layout.device)
        self.layout = layout
        stage = shader_stage(self, COMPUTE, spirv, constants)
        info = Struct("VkComputePipelineCreateInfo", stage=stage, layout=layout.handle)
        handle = ffi.new("VkPipeline *")
        call("vkCreateComputePipelines", self.device.handle, NULL, 1, info.pointer, NULL, handle)
        self.handle = self.own("vkDestroyPipeline", handle[0])
