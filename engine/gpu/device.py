"""A logical device with one queue, and the base of all objects that live on it."""

import os
from typing import Any

from engine.errors import RaywalkError
from engine.gpu.api import NULL, Struct, call, ffi, lib, vk
from engine.gpu.instance import Instance, choose_adapter, validation_messages

_VISIBLE, _COHERENT = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_CACHED, _LOCAL = vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT

# The flags to look for, best first. Reading uncached memory is about a hundred times slower.
MEMORY_CHOICES = {
    "device": (_LOCAL, 0),
    "upload": (_VISIBLE | _COHERENT, _VISIBLE),
    "readback": (_VISIBLE | _CACHED | _COHERENT, _VISIBLE | _CACHED, _VISIBLE),
}


class Device:
    def __init__(self, wanted: str | int | None = None, validate: bool = False) -> None:
        self._messages_before = len(validation_messages)
        self._instance = Instance(validate or os.environ.get("RAYWALK_VALIDATE", "0") not in ("", "0"))
        try:
            self.adapter = choose_adapter(self._instance.adapters(), wanted)
            self.handle = self._create()
        except BaseException:
            self._instance.close()
            raise
        queue = ffi.new("VkQueue *")
        lib.vkGetDeviceQueue(self.handle, self.adapter.compute_family, 0, queue)
        self.queue = queue[0]
        self.limits = self.adapter.limits
        self.resources: dict[Resource, None] = {}

    def _create(self) -> Any:
        extensions = sorted(self.adapter.extensions & {"VK_KHR_portability_subset"})
        queue = Struct(
            "VkDeviceQueueCreateInfo",
            queueFamilyIndex=self.adapter.compute_family,
            queueCount=1,
            pQueuePriorities=[1.0],
        )
        info = Struct(
            "VkDeviceCreateInfo",
            queueCreateInfoCount=1,
            pQueueCreateInfos=queue,
            enabledExtensionCount=len(extensions),
            ppEnabledExtensionNames=extensions,
        )
        handle = ffi.new("VkDevice *")
        call("vkCreateDevice", self.adapter.handle, info.pointer, NULL, handle)
        return handle[0]

    @property
    def has_ballots(self) -> bool:
        """Whether compute shaders can vote within a subgroup."""
        subgroups = self.adapter.subgroups.pointer
        in_compute = subgroups.supportedStages & vk.VK_SHADER_STAGE_COMPUTE_BIT
        return bool(in_compute and subgroups.supportedOperations & vk.VK_SUBGROUP_FEATURE_BALLOT_BIT)

    @property
    def memory_in_use(self) -> int:
        return sum(resource.allocated for resource in list(self.resources))

    def memory_type(self, allowed: int, use: str) -> tuple[int, bool]:
        """The index of the best allowed type for a use, and whether it is coherent."""
        memory = self.adapter.memory_properties.pointer
        for wanted in MEMORY_CHOICES[use]:
            for index in range(memory.memoryTypeCount):
                flags = memory.memoryTypes[index].propertyFlags
                if allowed >> index & 1 and flags & wanted == wanted:
                    return index, bool(flags & _COHERENT)
        raise RaywalkError(f"{self.adapter.name} has no memory for {use} buffers")

    def close(self) -> None:
        """Frees whatever is left, and raises if validation reported anything."""
        if self.handle is None:
            return
        lib.vkDeviceWaitIdle(self.handle)
        for resource in reversed(list(self.resources)):
            resource.close()
        lib.vkDestroyDevice(self.handle, NULL)
        self.handle = None
        self._instance.close()
        if messages := validation_messages[self._messages_before :]:
            raise RaywalkError(f"Vulkan validation gave {len(messages)} messages, the first: {messages[0]}")


class Resource:
    """Owns Vulkan objects, and destroys them, last first, when it or its device is closed."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.allocated = 0
        self._owned: list[tuple[str, Any]] = []
        device.resources[self] = None

    def own(self, destroy: str, handle: Any) -> Any:
        self._owned.append((destroy, handle))
        return handle

    def create(self, kind: str, **info: Any) -> Any:
        """Makes a VkKind from a VkKindCreateInfo."""
        handle, struct = ffi.new(f"Vk{kind} *"), Struct(f"Vk{kind}CreateInfo", **info)
        call(f"vkCreate{kind}", self.device.handle, struct.pointer, NULL, handle)
        return self.own(f"vkDestroy{kind}", handle[0])

    def allocate(self, kind: str, handle: Any, use: str) -> tuple[Any, bool]:
        """Gives a buffer or an image its memory. Returns that, and whether it is coherent."""
        needs, memory = ffi.new("VkMemoryRequirements *"), ffi.new("VkDeviceMemory *")
        getattr(lib, f"vkGet{kind}MemoryRequirements")(self.device.handle, handle, needs)
        index, coherent = self.device.memory_type(needs.memoryTypeBits, use)
        info = Struct("VkMemoryAllocateInfo", allocationSize=needs.size, memoryTypeIndex=index)
        try:
            call("vkAllocateMemory", self.device.handle, info.pointer, NULL, memory)
        except RaywalkError:
            self.close()
            raise
        self._owned.insert(0, ("vkFreeMemory", memory[0]))
        call(f"vkBind{kind}Memory", self.device.handle, handle, memory[0], 0)
        self.allocated += needs.size
        return memory[0], coherent

    def close(self) -> None:
        while self._owned:
            destroy, handle = self._owned.pop()
            getattr(lib, destroy)(self.device.handle, handle, NULL)
        self.device.resources.pop(self, None)
