"""What one frame in flight owns. Its mapped buffers stay mapped."""

from collections.abc import Hashable, Mapping
from typing import Any

from engine.gpu.buffers import MappedBuffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource
from engine.gpu.interface import Binding, Uniforms
from engine.gpu.pipelines import DescriptorSet
from engine.renderer.gpu_scene.uploads import Staging


class FrameSlot:
    def __init__(self, device: Device) -> None:
        self.commands = Commands(device)
        self.descriptor_sets: dict[Hashable, DescriptorSet] = {}
        self._device = device
        self._blocks: dict[Uniforms, tuple[MappedBuffer, Any, dict[str, Any]]] = {}
        self._stagings = {"scene": Staging(device)}
        self._readbacks: dict[Binding, list[MappedBuffer]] = {}

    def write(self, block: Uniforms, values: Mapping[str, Any]) -> MappedBuffer:
        """Takes each of the block's fields from `values`, which are never changed in place."""
        if block not in self._blocks:
            buffer = MappedBuffer(self._device, block.UNREAD_BYTES + block.record.dtype.itemsize, "upload")
            self._blocks[block] = (buffer, buffer.array[block.UNREAD_BYTES :].view(block.record.dtype)[0], {})
        buffer, fields, written = self._blocks[block]
        try:
            for name in block.record.fields:
                if written.get(name) is not (value := values[name]):
                    fields[name] = written[name] = value
        except KeyError as missing:
            raise TypeError(f"{block} needs a value for {missing}") from None
        buffer.flush()
        return buffer

    def staging(self, purpose: str) -> Staging:
        if purpose not in self._stagings:
            self._stagings[purpose] = Staging(self._device)
        return self._stagings[purpose]

    def readback(self, binding: Binding, size: int) -> MappedBuffer:
        buffers = self._readbacks.setdefault(binding, [])
        if not buffers or buffers[-1].size != size:
            buffers.append(MappedBuffer(self._device, size, "readback"))
        return buffers[-1]

    def resources(self) -> list[Resource]:
        owned: list[Resource] = [self.commands, *self.descriptor_sets.values()]
        owned += [buffer for buffer, _, _ in self._blocks.values()]
        owned += [buffer for staging in self._stagings.values() for buffer in staging.resources()]
        return owned + [buffer for buffers in self._readbacks.values() for buffer in buffers]

    def free_outgrown(self, binding: Binding) -> None:
        """Only once a newer picture has arrived, as the last one may be on screen until then."""
        while len(self._readbacks[binding]) > 1:
            self._readbacks[binding].pop(0).close()
