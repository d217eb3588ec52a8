"""The instances and triangles as they were a frame ago, from which the shaders work out motion vectors."""

from collections.abc import Callable

from engine.core.tables import Table
from engine.gpu.buffers import TexelBuffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource


class PreviousTable:
    """Follows a table's device copy one frame behind. It takes no room until it is wanted."""

    def __init__(self, device: Device, table: Table) -> None:
        self.buffer: TexelBuffer | None = None
        self._device, self._table = device, table
        self._version = 0

    def prepare(
        self, retire: Callable[[list[Resource]], None], is_wanted: Callable[[], bool] = lambda: True
    ) -> bool:
        """Says whether the buffer holds something to compare this frame's table with."""
        table = self._table
        if self._version == table.version:
            return False
        if not self.buffer and not is_wanted():
            self._version = table.version
            return False
        if self.buffer and self.buffer.size >= table.data.nbytes:
            return bool(self._version)
        old = self.resources()
        self.buffer, self._version = TexelBuffer(self._device, table.data.nbytes), 0
        retire(old)
        return False

    def catch_up(self, commands: Commands, current: TexelBuffer) -> None:
        """After a frame has been traced."""
        table = self._table
        if self.buffer and self._version != table.version:
            runs = (table.changed_since(self._version) * table.data[:1].nbytes).tolist()
            if runs:
                commands.copy(current, self.buffer, [(start, start, stop - start) for start, stop in runs])
            self._version = table.version

    def resources(self) -> list[Resource]:
        return [self.buffer] if self.buffer else []
