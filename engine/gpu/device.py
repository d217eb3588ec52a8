"""A logical device with one queue, and the base of all objects that live on it."""

import logging
import os
import threading
from typing import Any

from engine.core.errors import RaywalkError, suggestion
from engine.gpu.api import NULL, Struct, call, check, ffi, lib, vk
from engine.gpu.cores import spread_driver_threads, thread_ids
from engine.gpu.instance import RAY_QUERY_EXTENSIONS, Instance, choose_adapter, validation_messages

_VISIBLE, _COHERENT = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_CACHED, _LOCAL = vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
_ORDINARY = _VISIBLE | _COHERENT | _CACHED | _LOCAL  # any other flag needs a feature or a special use

# The flags to look for, best first. Reading uncached memory is about a hundred times slower.
MEMORY_CHOICES = {
    "device": (_LOCAL, 0),
    "upload": (_VISIBLE | _COHERENT, _VISIBLE),
    "readback": (_VISIBLE | _CACHED | _COHERENT, _VISIBLE | _CACHED, _VISIBLE),
}

LUMPED_SUBMITS = 3  # in a row, before timestamps are given up

TRACINGS = ("auto", "compute", "hardware")

_FORKED = (
    "This process was forked from one with an open renderer: "
    'close that first, or start workers with multiprocessing.get_context("spawn").'
)
_open: dict[int, int] = {}  # the process that made each open device


def _checked_tracing(tracing: str | None) -> str:
    """RAYWALK_TRACING decides where the caller leaves it open."""
    name, choice = "tracing", str(tracing or "auto").strip().lower()
    if choice == "auto":
        name, choice = "RAYWALK_TRACING", os.environ.get("RAYWALK_TRACING", "").strip().lower() or "auto"
    if choice not in TRACINGS:
        raise RaywalkError(
            f"{name} must be auto, compute or hardware, got {choice!r}{suggestion(choice, TRACINGS)}"
        )
    return choice


class Device:
    """`tracing` says whether to enable ray queries: "auto" does on a GPU that has them."""

    revision = 0  # rises whenever recorded commands may have become invalid

    def __init__(
        self, wanted: str | int | None = None, validate: bool = False, tracing: str | None = "compute"
    ) -> None:
        self.tracing = _checked_tracing(tracing)
        self._has_fallen_back = False
        self._falling_back = threading.Lock()  # kernels compile, and so fail, side by side
        self._functions: dict[str, Any] = {}
        self._messages_before = len(validation_messages)
        threads = thread_ids()
        self._instance = Instance(validate or os.environ.get("RAYWALK_VALIDATE", "0") not in ("", "0"))
        try:
            self.adapter = choose_adapter(self._instance.adapters(), wanted)
            self.handle, self.has_ray_queries = self._create_for_tracing()
        except BaseException as error:
            self._instance.close()
            if isinstance(error, RaywalkError) and any(process != os.getpid() for process in _open.values()):
                raise RaywalkError(f"{error} {_FORKED}") from None
            raise
        _open[id(self)] = os.getpid()
        if self.adapter.kind == "cpu":
            spread_driver_threads(threads)
        queue = ffi.new("VkQueue *")
        lib.vkGetDeviceQueue(self.handle, self.adapter.compute_family, 0, queue)
        self.queue = queue[0]
        self.limits = self.adapter.limits
        self.has_timers = bool(self.adapter.timestamp_bits) and self.limits.timestampPeriod > 0
        self._lumped_submits = 0
        self.resources: dict[Resource, None] = {}

    def _create_for_tracing(self) -> tuple[Any, bool]:
        adapter = self.adapter
        if self.tracing == "hardware":
            if not adapter.offers_ray_queries:
                raise RaywalkError(
                    f"{adapter.name} has no ray-tracing hardware (VK_KHR_ray_query); "
                    "set tracing to auto or compute"
                )
            return self._create(ray_queries=True), True
        if self.tracing == "auto" and adapter.offers_ray_queries and adapter.kind != "cpu":
            try:
                return self._create(ray_queries=True), True
            except RaywalkError as error:
                self.fall_back(error)
        return self._create(ray_queries=False), False

    def _create(self, ray_queries: bool) -> Any:
        extensions, features = sorted(self.adapter.extensions & {"VK_KHR_portability_subset"}), None
        if ray_queries:
            extensions += sorted(RAY_QUERY_EXTENSIONS)
            features = Struct("VkPhysicalDeviceBufferDeviceAddressFeatures", bufferDeviceAddress=1)
            features = Struct(
                "VkPhysicalDeviceAccelerationStructureFeaturesKHR", pNext=features, accelerationStructure=1
            )
            features = Struct("VkPhysicalDeviceRayQueryFeaturesKHR", pNext=features, rayQuery=1)
        queue = Struct(
            "VkDeviceQueueCreateInfo",
            queueFamilyIndex=self.adapter.compute_family,
            queueCount=1,
            pQueuePriorities=[1.0],
        )
        info = Struct(
            "VkDeviceCreateInfo",
            pNext=features,
            queueCreateInfoCount=1,
            pQueueCreateInfos=queue,
            enabledExtensionCount=len(extensions),
            ppEnabledExtensionNames=extensions,
        )
        handle = ffi.new("VkDevice *")
        call("vkCreateDevice", self.adapter.handle, info.pointer, NULL, handle)
        return handle[0]

    @property
    def uses_ray_queries(self) -> bool:
        return self.has_ray_queries and not self._has_fallen_back

    def fall_back(self, error: RaywalkError) -> None:
        """Gives up ray queries with a message, or raises if they were insisted on."""
        if self.tracing == "hardware":
            raise RaywalkError(f"Ray-tracing hardware could not be set up: {error}") from None
        with self._falling_back:
            is_news, self._has_fallen_back = not self._has_fallen_back, True
        if is_news:
            message = "Tracing in compute shaders, as ray-tracing hardware could not be set up: %s"
            logging.getLogger("raywalk").warning(message, error)

    def function(self, name: str) -> Any:
        """An extension's functions are not in the loader's library."""
        if not name.endswith("KHR"):
            return getattr(lib, name)
        if name not in self._functions:
            self._functions[name] = ffi.cast(
                f"PFN_{name}", lib.vkGetDeviceProcAddr(self.handle, name.encode())
            )
        return self._functions[name]

    def note_timers(self, are_lumped: bool) -> None:
        """Some drivers stamp only whole runs of passes, as over Metal. The clock then times submits."""
        self._lumped_submits = self._lumped_submits + 1 if are_lumped else 0
        self.has_timers &= self._lumped_submits < LUMPED_SUBMITS

    @property
    def has_ballots(self) -> bool:
        """Whether compute shaders can vote within a subgroup."""
        subgroups = self.adapter.subgroups.pointer
        in_compute = subgroups.supportedStages & vk.VK_SHADER_STAGE_COMPUTE_BIT
        return bool(in_compute and subgroups.supportedOperations & vk.VK_SUBGROUP_FEATURE_BALLOT_BIT)

    @property
    def memory_in_use(self) -> int:
        return sum(resource.allocated for resource in list(self.resources))

    def memory_types(self, allowed: int, use: str) -> list[tuple[int, bool]]:
        """The best allowed type for a use in each heap, best first, and whether it is coherent."""
        memory = self.adapter.memory_properties.pointer
        by_heap: dict[int, tuple[int, bool]] = {}
        for wanted in MEMORY_CHOICES[use]:
            for index in range(memory.memoryTypeCount):
                flags, heap = memory.memoryTypes[index].propertyFlags, memory.memoryTypes[index].heapIndex
                if allowed >> index & 1 and flags & wanted == wanted and not flags & ~_ORDINARY:
                    by_heap.setdefault(heap, (index, bool(flags & _COHERENT)))
        if not by_heap:
            raise RaywalkError(f"{self.adapter.name} has no memory for {use} buffers")
        return list(by_heap.values())

    def close(self) -> None:
        """Frees whatever is left, and raises if validation reported anything."""
        if self.handle is None:
            return
        lib.vkDeviceWaitIdle(self.handle)
        for resource in reversed(list(self.resources)):
            resource.close()
        lib.vkDestroyDevice(self.handle, NULL)
        self.handle = None
        del _open[id(self)]
        self._instance.close()
        self.check_validation()

    def check_validation(self) -> None:
        """Raises if validation has reported anything since this was last asked."""
        messages = validation_messages[self._messages_before :]
        self._messages_before = len(validation_messages)
        if messages:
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

    def allocate(self, kind: str, handle: Any, use: str, addressed: bool = False) -> tuple[Any, bool]:
        """Gives a buffer or an image its memory. Returns that, and whether it is coherent."""
        needs, memory = ffi.new("VkMemoryRequirements *"), ffi.new("VkDeviceMemory *")
        getattr(lib, f"vkGet{kind}MemoryRequirements")(self.device.handle, handle, needs)
        flags = Struct("VkMemoryAllocateFlagsInfo", flags=lib.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT)
        try:
            if needs.size > (most := self.device.adapter.largest_allocation):
                raise RaywalkError(
                    f"{self.device.adapter.name} holds at most {most >> 20:,} MB in one piece, "
                    f"and {needs.size >> 20:,} MB are needed; try a smaller size or scene"
                )
            # An integrated GPU's own heap may be tiny, and the system's memory serves it as well.
            for index, coherent in self.device.memory_types(needs.memoryTypeBits, use):  # noqa: B007
                info = Struct(
                    "VkMemoryAllocateInfo",
                    pNext=flags if addressed else None,
                    allocationSize=needs.size,
                    memoryTypeIndex=index,
                )
                result = lib.vkAllocateMemory(self.device.handle, info.pointer, NULL, memory)
                if result != vk.VK_ERROR_OUT_OF_DEVICE_MEMORY:
                    break
            check(result, "vkAllocateMemory")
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
            self.device.function(destroy)(self.device.handle, handle, NULL)
        self.device.resources.pop(self, None)
        self.device.revision += 1
