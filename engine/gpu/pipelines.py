"""Compute pipelines, and the resources bound to them."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.gpu.api import NULL, Struct, array_of, call, ffi, lib, vk
from engine.gpu.buffers import Buffer, Image
from engine.gpu.device import Device, Resource

DESCRIPTOR_TYPES = {
    "uniform": vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    "storage": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    "texels": vk.VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
    "image": vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
}
COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT


class Layout(Resource):
    """One descriptor set, whose bindings are numbered in the order of `kinds`, and push constants."""

    def __init__(self, device: Device, kinds: Mapping[str, str], push_bytes: int) -> None:
        super().__init__(device)
        self.bindings = {
            name: (index, DESCRIPTOR_TYPES[kind]) for index, (name, kind) in enumerate(kinds.items())
        }
        bindings = [
            Struct(
                "VkDescriptorSetLayoutBinding",
                binding=index,
                descriptorType=kind,
                descriptorCount=1,
                stageFlags=COMPUTE,
            )
            for index, kind in self.bindings.values()
        ]
        self.set_layout = self.create("DescriptorSetLayout", bindingCount=len(bindings), pBindings=bindings)
        self.handle = self.create(
            "PipelineLayout",
            setLayoutCount=1,
            pSetLayouts=[self.set_layout],
            pushConstantRangeCount=1,
            pPushConstantRanges=Struct("VkPushConstantRange", stageFlags=COMPUTE, size=push_bytes),
        )


class Bindings(Resource):
    """A descriptor set."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout.device)
        self.layout = layout
        sizes = [
            Struct("VkDescriptorPoolSize", type=kind, descriptorCount=1)
            for _, kind in layout.bindings.values()
        ]
        pool = self.create("DescriptorPool", maxSets=1, poolSizeCount=len(sizes), pPoolSizes=sizes)
        info = Struct(
            "VkDescriptorSetAllocateInfo",
            descriptorPool=pool,
            descriptorSetCount=1,
            pSetLayouts=[layout.set_layout],
        )
        self.pointer = ffi.new("VkDescriptorSet *")
        call("vkAllocateDescriptorSets", self.device.handle, info.pointer, self.pointer)
        self._bound: dict[str, Buffer | Image] = {}

    def bind(self, resources: Mapping[str, Buffer | Image]) -> None:
        """Writes the descriptors that differ. No pending command may be using the set."""
        changed = {
            name: resource for name, resource in resources.items() if self._bound.get(name) is not resource
        }
        if not changed:
            return
        writes = [
            Struct(
                "VkWriteDescriptorSet",
                dstSet=self.pointer[0],
                dstBinding=self.layout.bindings[name][0],
                descriptorType=self.layout.bindings[name][1],
                descriptorCount=1,
                **resource.descriptor(),
            )
            for name, resource in changed.items()
        ]
        lib.vkUpdateDescriptorSets(
            self.device.handle, len(writes), array_of("VkWriteDescriptorSet", writes), 0, NULL
        )
        self._bound |= changed


class Pipeline(Resource):
    """`constants` are the 32-bit specialization constants, by id. Any thread may make one."""

    def __init__(self, layout: Layout, spirv: bytes, constants: Sequence[int] = ()) -> None:
        super().__init__(layout.device)
        self.layout = layout
        specialization = Struct(
            "VkSpecializationInfo",
            mapEntryCount=len(constants),
            pMapEntries=[(index, 4 * index, 4) for index in range(len(constants))],
            dataSize=4 * len(constants),
            pData=np.array(constants, np.uint32).tobytes(),
        )
        stage = Struct(
            "VkPipelineShaderStageCreateInfo",
            stage=COMPUTE,
            module=self.create("ShaderModule", codeSize=len(spirv), pCode=spirv),
            pName="main",
            pSpecializationInfo=specialization,
        )
        info, handle = (
            Struct("VkComputePipelineCreateInfo", stage=stage, layout=layout.handle),
            ffi.new("VkPipeline *"),
        )
        call("vkCreateComputePipelines", self.device.handle, NULL, 1, info.pointer, NULL, handle)
        self.handle = self.own("vkDestroyPipeline", handle[0])
