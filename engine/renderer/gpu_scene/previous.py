"""The instances and triangles as they were a frame ago, from which the shaders work out motion vectors."""

from collections.abc import Callable

import numpy as np

from engine.core.tables import Table
from engine.gpu.buffers import TexelBuffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource

MOST_NOTES = 256


class PreviousTable:
    """Follows a table's device copy one frame behind. It takes no room until it is wanted."""

    def __init__(self, device: Device, table: Table) -> None:
        self.buffer: TexelBuffer | None = None
        self._device, self._table = device, table
        self._version = 0
        self._written: list[np.ndarray] = []

    def note_written(self, rows: np.ndarray) -> None:
        """The start and stop of rows that a kernel has changed, of which the table knows nothing."""
        self._written.append(rows)
        if len(self._written) > MOST_NOTES:  # no view is catching up
            self._written = [_joined(np.concatenate(self._written))]

    def prepare(
        self, retire: Callable[[list[Resource]], None], is_wanted: Callable[[], bool] = lambda: True
    ) -> bool:
        """Says whether the buffer holds something to compare this frame's table with."""
        table = self._table
        if self._version == table.version and not self._written:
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
        if self.buffer and (self._written or self._version != table.version):
            runs = _joined(np.concatenate([table.changed_since(self._version), *self._written]))
            if len(runs):
                regions = runs @ [[1, 1, -1], [0, 0, 1]]  # from the start, to the start, the length
                commands.copy(current, self.buffer, regions * table.data[:1].nbytes)
            self._version, self._written = table.version, []

    def resources(self) -> list[Resource]:
        return [self.buffer] if self.buffer else []


def _joined(runs: np.ndarray) -> np.ndarray:
    """Rows of start and stop that cover the same, in order and apart."""
    edges = np.sort(runs[runs[:, 0] < runs[:, 1]], axis=0).ravel()
    is_edge = np.ones(len(edges), bool)
    is_edge[1:-1:2] = is_edge[2::2] = edges[2::2] > edges[1:-1:2]
    return edges[is_edge].reshape(-1, 2)
