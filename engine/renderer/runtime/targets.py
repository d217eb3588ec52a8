"""A view's images and buffers, which last from frame to frame."""

from collections.abc import Collection
from typing import Any

from engine.core.types import Size
from engine.gpu.buffers import Buffer, Image
from engine.gpu.commands import Commands
from engine.gpu.interface import Binding, StorageImage
from engine.renderer.runtime.context import RenderContext
from engine.renderer.runtime.memory import MemoryBudget

SPARE_BYTES = 1 << 24
SMALL_BYTES = 1 << 16


class Targets:
    """`image` and `buffer` give the one that is held if it suits, or else a new one."""

    def __init__(self, context: RenderContext) -> None:
        self.held: dict[Binding, Any] = {}
        self.memory = MemoryBudget(context.device)
        self._context = context
        self._asked_for: set[Binding] = set()

    def image(
        self, commands: Commands, binding: StorageImage, size: Size, layers: int, clears: bool
    ) -> Image:
        image = self.held.get(binding)
        if image is None or image.size != size or (image.layers or 1) < layers:
            image = Image(self._context.device, size, binding.format, layers if binding.layered else None)
            (commands.fill if clears else commands.initialize)(image)
        return image

    def buffer(self, binding: Binding, size: int) -> Buffer:
        buffer = self.held.get(binding)
        if buffer is None or not size <= buffer.size <= 4 * size + SPARE_BYTES:
            buffer = Buffer(self._context.device, size)
        return buffer

    def hold(self, binding: Binding, resource: Any) -> None:
        self._asked_for.add(binding)
        if (old := self.held.get(binding)) is not resource:
            self.held[binding] = resource
            self._context.retire([old])

    def free_now(self, only: Collection[Binding] | None = None) -> None:
        """While no frame is in flight. Small ones stay, as some outlast a size: the exposure does."""
        for binding in [binding for binding, held in self.held.items() if held.allocated > SMALL_BYTES]:
            if only is None or binding in only:
                self.held.pop(binding).close()

    def free_unused(self) -> None:
        """Those that no pass has asked for since this was last called, unless they are small."""
        for binding in self.held.keys() - self._asked_for:
            if self.held[binding].allocated > SPARE_BYTES:
                self._context.retire([self.held.pop(binding)])
        self._asked_for.clear()
