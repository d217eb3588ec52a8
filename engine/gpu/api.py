"""Raw Vulkan calls, and structs that keep alive everything they point to.

The `vulkan` package's own constructors free temporaries that a struct still refers to, and its
wrappers cost several times a raw call, so only its declarations and constants are used.
"""

import platform
import re
from typing import Any

from engine.core.errors import DeviceFault, OutOfDeviceMemory, RaywalkError


def install_advice() -> str:
    system = platform.system()
    if system == "Windows":
        return "Install the current graphics driver from NVIDIA, AMD or Intel; it includes Vulkan."
    if system == "Darwin":
        return (
            "Run `brew install molten-vk vulkan-loader`, "
            'then `export DYLD_LIBRARY_PATH="$(brew --prefix)/lib"`.'
        )
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        release = {}
    family = f"{release.get('ID', '')} {release.get('ID_LIKE', '')}"
    commands = {
        "debian": "apt install libvulkan1 mesa-vulkan-drivers",
        "fedora": "dnf install vulkan-loader mesa-vulkan-drivers",
        "arch": "pacman -S vulkan-icd-loader vulkan-radeon vulkan-intel vulkan-swrast",
        "suse": "zypper install libvulkan1 libvulkan_radeon libvulkan_intel libvulkan_lvp",
    }
    command = next((command for name, command in commands.items() if name in family), None)
    action = f"Run `sudo {command}`" if command else "Install the Vulkan loader and Mesa's Vulkan drivers"
    return f"{action}; an NVIDIA card also needs NVIDIA's driver."


try:
    import vulkan as vk
except OSError:
    raise RaywalkError(f"The Vulkan loader is not installed. {install_advice()}") from None

ffi, lib = vk.ffi, vk.lib
NULL = ffi.NULL

_CAUSES = {
    vk.VK_ERROR_OUT_OF_HOST_MEMORY: "The computer is out of memory",
    vk.VK_ERROR_OUT_OF_DEVICE_MEMORY: "The graphics device is out of memory; try a smaller size or scene",
    vk.VK_ERROR_DEVICE_LOST: "The graphics device was lost (its driver crashed or was reset)",
}


def check(result: int, call: str) -> None:
    if result < 0:
        name = ffi.string(ffi.cast("VkResult", result))
        kind = DeviceFault if result in _CAUSES else RaywalkError
        kind = OutOfDeviceMemory if result == vk.VK_ERROR_OUT_OF_DEVICE_MEMORY else kind
        raise kind(f"{_CAUSES.get(result, 'Vulkan reported an error')} ({call}: {name}).")


def call(name: str, *args: Any) -> None:
    check(getattr(lib, name)(*args), name)


class Struct:
    """A Vulkan struct at `pointer`. Lists become arrays, and strings are encoded."""

    def __init__(self, type_name: str, /, **fields: Any) -> None:
        self.pointer = ffi.new(f"{type_name} *")
        self._kept: list[Any] = []
        types = {name: field.type for name, field in ffi.typeof(type_name).fields}
        if "sType" in types:
            words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[a-z])(?=[0-9])", "_", type_name[2:])
            self.pointer.sType = getattr(vk, f"VK_STRUCTURE_TYPE_{words.upper()}")
        for name, value in fields.items():
            setattr(self.pointer, name, self._convert(value, types[name]))

    def _convert(self, value: Any, wanted: Any) -> Any:
        self._kept.append(value)
        if isinstance(value, Struct):
            return value.pointer if wanted.kind == "pointer" else value.pointer[0]
        if wanted.kind != "pointer":
            return value
        if isinstance(value, str):
            value = ffi.new("char[]", value.encode())
        elif isinstance(value, bytes):
            value = ffi.cast(wanted, self._convert(ffi.new("char[]", value), wanted))
        elif isinstance(value, list):
            value = ffi.new(f"{wanted.item.cname}[]", [self._convert(item, wanted.item) for item in value])
        self._kept.append(value)
        return NULL if value is None else value


def array_of(type_name: str, structs: list[Struct]) -> Any:
    """Copies of `structs`, which must outlive the array."""
    return ffi.new(f"{type_name}[]", [struct.pointer[0] for struct in structs])


def listed(name: str, item_type: str, *args: Any) -> Any:
    """The array that a count-then-fill call such as vkEnumeratePhysicalDevices gives."""
    count = ffi.new("uint32_t *")
    check(getattr(lib, name)(*args, count, NULL) or 0, name)
    items = ffi.new(f"{item_type}[]", count[0])
    check(getattr(lib, name)(*args, count, items) or 0, name)
    return items


def text(characters: Any) -> str:
    return ffi.string(characters).decode(errors="replace")
