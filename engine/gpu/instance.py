"""The Vulkan instance, its validation messages, and the devices that it offers."""

import sys
from dataclasses import dataclass
from typing import Any

from engine.core.errors import RaywalkError
from engine.gpu.api import NULL, Struct, check, ffi, install_advice, lib, listed, text, vk

API_VERSION = vk.VK_MAKE_VERSION(1, 1, 0)
VALIDATION_LAYER = "VK_LAYER_KHRONOS_validation"
KINDS = {  # best first
    vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: "discrete",
    vk.VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: "integrated",
    vk.VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: "virtual",
    vk.VK_PHYSICAL_DEVICE_TYPE_OTHER: "other",
    vk.VK_PHYSICAL_DEVICE_TYPE_CPU: "cpu",
}

RAY_QUERY_EXTENSIONS = {
    "VK_KHR_ray_query",
    "VK_KHR_acceleration_structure",
    # what those two depend on
    "VK_KHR_deferred_host_operations",
    "VK_KHR_buffer_device_address",
    "VK_EXT_descriptor_indexing",
    "VK_KHR_spirv_1_4",
    "VK_KHR_shader_float_controls",
}

validation_messages: list[str] = []


@ffi.callback("PFN_vkDebugUtilsMessengerCallbackEXT")
def _on_message(severity: int, kinds: int, data: Any, user_data: Any) -> int:
    validation_messages.append(text(data.pMessage))
    print(validation_messages[-1], file=sys.stderr)
    return 0


@dataclass
class Adapter:
    """A physical device."""

    index: int
    handle: Any
    name: str
    kind: str
    api: str
    driver: str
    memory: int
    largest_allocation: int
    extensions: set[str]
    compute_family: int | None
    has_graphics: bool  # in that family too
    timestamp_bits: int
    properties: Struct
    subgroups: Struct
    memory_properties: Struct

    @property
    def limits(self) -> Any:
        return self.properties.pointer.properties.limits

    @property
    def offers_ray_queries(self) -> bool:
        return self.extensions >= RAY_QUERY_EXTENSIONS  # each of which makes its main feature mandatory

    @property
    def is_usable(self) -> bool:
        return (
            self.compute_family is not None and self.properties.pointer.properties.apiVersion >= API_VERSION
        )


def _extension_names(name: str, *args: Any) -> set[str]:
    extensions = listed(name, "VkExtensionProperties", *args)
    return {text(extension.extensionName) for extension in extensions}


def choose_family(queue_flags: list[int]) -> tuple[int | None, bool]:
    """The first family that can compute and draw, else that can compute, and whether it draws."""
    computing = [index for index, flags in enumerate(queue_flags) if flags & vk.VK_QUEUE_COMPUTE_BIT]
    drawing = [index for index in computing if queue_flags[index] & vk.VK_QUEUE_GRAPHICS_BIT]
    return next(iter(drawing + computing), None), bool(drawing)


def _describe(index: int, handle: Any) -> Adapter:
    extensions = _extension_names("vkEnumerateDeviceExtensionProperties", handle, NULL)
    driver = Struct("VkPhysicalDeviceDriverProperties")
    names_driver = "VK_KHR_driver_properties" in extensions
    subgroups = Struct("VkPhysicalDeviceSubgroupProperties", pNext=driver if names_driver else None)
    maintenance = Struct("VkPhysicalDeviceMaintenance3Properties", pNext=subgroups)
    chain = Struct("VkPhysicalDeviceProperties2", pNext=maintenance)
    lib.vkGetPhysicalDeviceProperties2(handle, chain.pointer)
    properties, memory = chain.pointer.properties, Struct("VkPhysicalDeviceMemoryProperties")
    lib.vkGetPhysicalDeviceMemoryProperties(handle, memory.pointer)
    families = listed("vkGetPhysicalDeviceQueueFamilyProperties", "VkQueueFamilyProperties", handle)
    family, has_graphics = choose_family([queues.queueFlags for queues in families])
    version = properties.apiVersion
    return Adapter(
        index=index,
        handle=handle,
        name=text(properties.deviceName),
        kind=KINDS.get(properties.deviceType, "other"),
        api=f"{version >> 22 & 127}.{version >> 12 & 1023}.{version & 4095}",
        driver=f"{text(driver.pointer.driverName)} {text(driver.pointer.driverInfo)}".strip(),
        memory=max(
            h.size for h in memory.pointer.memoryHeaps if h.flags & vk.VK_MEMORY_HEAP_DEVICE_LOCAL_BIT
        ),
        largest_allocation=maintenance.pointer.maxMemoryAllocationSize,
        extensions=extensions,
        compute_family=family,
        has_graphics=has_graphics,
        timestamp_bits=0 if family is None else families[family].timestampValidBits,
        properties=chain,
        subgroups=subgroups,
        memory_properties=memory,
    )


class Instance:
    def __init__(self, validate: bool = False) -> None:
        offered = _extension_names("vkEnumerateInstanceExtensionProperties", NULL)
        extensions = sorted(offered & {"VK_KHR_portability_enumeration"})  # MoltenVK is hidden without it
        flags = vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if extensions else 0
        layers, messenger, features = [], None, None
        if validate:
            installed = listed("vkEnumerateInstanceLayerProperties", "VkLayerProperties")
            if VALIDATION_LAYER not in {text(layer.layerName) for layer in installed}:
                raise RaywalkError(
                    "Validation needs the Khronos validation layer: install the Vulkan SDK, "
                    "or on Debian and Ubuntu the package vulkan-validationlayers."
                )
            layers = [VALIDATION_LAYER]
            extensions += ["VK_EXT_debug_utils", "VK_EXT_validation_features"]
            messenger = Struct(
                "VkDebugUtilsMessengerCreateInfoEXT",
                messageSeverity=vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
                | vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                messageType=vk.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT
                | vk.VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
                pfnUserCallback=_on_message,
            )
            features = Struct(
                "VkValidationFeaturesEXT",
                enabledValidationFeatureCount=1,
                pEnabledValidationFeatures=[vk.VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT],
            )
        info = Struct(
            "VkInstanceCreateInfo",
            pNext=features,
            flags=flags,
            pApplicationInfo=Struct("VkApplicationInfo", pEngineName="raywalk", apiVersion=API_VERSION),
            enabledLayerCount=len(layers),
            ppEnabledLayerNames=layers,
            enabledExtensionCount=len(extensions),
            ppEnabledExtensionNames=extensions,
        )
        handle = ffi.new("VkInstance *")
        result = lib.vkCreateInstance(info.pointer, NULL, handle)
        if result == vk.VK_ERROR_INCOMPATIBLE_DRIVER:
            raise RaywalkError(f"No Vulkan driver is installed. {install_advice()}")
        check(result, "vkCreateInstance")
        self.handle = handle[0]
        self._messenger = ffi.new("VkDebugUtilsMessengerEXT *")
        if messenger:
            self._function("vkCreateDebugUtilsMessengerEXT")(
                self.handle, messenger.pointer, NULL, self._messenger
            )

    def adapters(self) -> list[Adapter]:
        try:
            handles = listed("vkEnumeratePhysicalDevices", "VkPhysicalDevice", self.handle)
        except RaywalkError:
            handles = []  # what the loader says when no installed driver finds its hardware
        if not len(handles):
            raise RaywalkError(f"No Vulkan device was found. {install_advice()}")
        return [_describe(index, handle) for index, handle in enumerate(handles)]

    def close(self) -> None:
        if self._messenger[0]:
            self._function("vkDestroyDebugUtilsMessengerEXT")(self.handle, self._messenger[0], NULL)
        lib.vkDestroyInstance(self.handle, NULL)

    def _function(self, name: str) -> Any:
        return ffi.cast(f"PFN_{name}", lib.vkGetInstanceProcAddr(self.handle, name.encode()))


def choose_adapter(adapters: list[Adapter], wanted: str | int | None) -> Adapter:
    """The best usable one: of all, or of those that an index, a kind or part of a name picks out."""
    choice = "" if wanted is None else str(wanted).strip().lower()
    by_index = [adapter for adapter in adapters if str(adapter.index) == choice]
    is_index = choice.isdigit() and len(choice) < 3  # longer numbers are model names
    named = by_index if is_index else [a for a in adapters if choice in a.name.lower() or choice == a.kind]
    if not named:
        offered = "; ".join(f"{adapter.index}: {adapter.name}" for adapter in adapters)
        raise RaywalkError(f"No device matches {wanted!r}. The devices are {offered}")
    usable = [adapter for adapter in named if adapter.is_usable]
    if not usable:
        raise RaywalkError(f"{named[0].name} lacks Vulkan 1.1 with compute shaders. {install_advice()}")
    ranks = list(KINDS.values())
    # Windows may list a card a second time, through Mesa's slower layer over Direct3D.
    return min(usable, key=lambda a: (ranks.index(a.kind), "Direct3D" in a.name, -a.memory))
