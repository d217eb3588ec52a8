"""Compute pipelines, and the resources bound to them."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from engine.gpu.api import NULL, Struct, array_of, call, ffi, lib, vk
from engine.gpu.device import Device, Resource

DESCRIPTOR_TYPES = {
    "uniform": vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    "storage": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    "texels": vk.VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
    "image": vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
    "sampled": vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
    "structure": vk.VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR,
}
COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT


class Bindable(Protocol):
    def descriptor(self) -> dict[str, Any]: ...


class Layout(Resource):
    """One descriptor set, and push constants. Bindings are numbered as `kinds`, where None leaves a gap."""

    def __init__(
        self, device: Device, kinds: Mapping[str, str | None], push_bytes: int, stages: int = COMPUTE
    ) -> None:
        super().__init__(device)
        self.bindings = {
            name: (index, DESCRIPTOR_TYPES[kind]) for index, (name, kind) in enumerate(kinds.items()) if kind
        }
        bindings = [
            Struct(
                "VkDescriptorSetLayoutBinding",
                binding=index,
                descriptorType=kind,
                descriptorCount=1,
                stageFlags=stages,
            )
            for index, kind in self.bindings.values()
        ]
        self.set_layout = self.create("DescriptorSetLayout", bindingCount=len(bindings), pBindings=bindings)
        self.handle = self.create(
            "PipelineLayout",
            setLayoutCount=1,
            pSetLayouts=[self.set_layout],
            pushConstantRangeCount=int(push_bytes > 0),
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
        self._pool = self.create("DescriptorPool", maxSets=1, poolSizeCount=len(sizes), pPoolSizes=sizes)
        self.pointer = ffi.new("VkDescriptorSet *")
        self._start_empty()

    def _start_empty(self) -> None:
        info = Struct(
            "VkDescriptorSetAllocateInfo",
            descriptorPool=self._pool,
            descriptorSetCount=1,
            pSetLayouts=[self.layout.set_layout],
        )
        call("vkResetDescriptorPool", self.device.handle, self._pool, 0)
        call("vkAllocateDescriptorSets", self.device.handle, info.pointer, self.pointer)
        self._bound: dict[str, Bindable] = {}

    def bind(self, resources: Mapping[str, Bindable]) -> None:
        """Writes those of its descriptors that differ. No pending command may be using the set."""
        if not self._bound.keys() <= resources.keys():  # what is left out may be freed, and cannot be unbound
            self._start_empty()
        changed = {
            name: resource
            for name, resource in resources.items()
            if self._bound.get(name) is not resource and name in self.layout.bindings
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
