"""Device copies of host tables. Only the pages that changed travel, through mapped staging memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from engine.core.errors import RaywalkError
from engine.core.kernels import spread
from engine.core.tables import Table
from engine.gpu.buffers import Buffer, MappedBuffer, TexelBuffer
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource
from engine.gpu.interface import Binding

KEPT_STAGING_BYTES = 64 << 20  # a larger upload gets a buffer of its own, freed after the frame


def _pack(low: int, high: int, pieces: list[tuple[int, np.ndarray]], target: np.ndarray) -> None:
    """Fills `target[low:high]` from (offset, bytes) pieces."""
    for offset, piece in pieces:
        start, stop = max(offset, low), min(offset + len(piece), high)
        if start < stop:
            target[start:stop] = piece[start - offset : stop - offset]


@dataclass
class Upload:
    """Copies that wait in staging memory, and what may be freed once they are done."""

    copies: list[tuple[MappedBuffer, Buffer, list[tuple[int, int, int]]]] = field(default_factory=list)
    spent: list[Resource] = field(default_factory=list)

    def record(self, commands: Commands) -> None:
        for staging, target, regions in self.copies:
            commands.copy(staging, target, regions)
        if self.copies:
            commands.barrier()


class Staging:
    """A frame's persistently mapped staging buffer, which grows to the largest ordinary upload."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._buffer = MappedBuffer(device, 1 << 20, "upload")

    def resources(self) -> list[Resource]:
        return [self._buffer]

    def with_room_for(self, size: int) -> MappedBuffer | None:
        if self._buffer.size < size <= KEPT_STAGING_BYTES:
            larger = MappedBuffer(self._device, min(2 * size, KEPT_STAGING_BYTES), "upload")
            self._buffer.close()
            self._buffer = larger
        return self._buffer if size <= self._buffer.size else None


class GpuTables:
    """The device's copies of some host tables."""

    def __init__(self, device: Device, tables: Mapping[Binding, Table]) -> None:
        self.buffers: dict[Binding, TexelBuffer] = {}
        self._device, self._tables = device, tables
        self._versions = dict.fromkeys(tables, -1)
        self._replaced: list[Resource] = []

    def stage(self, staging: Staging | None = None) -> Upload:
        """Packs what changed. Any thread may, when it gives no frame's `staging`."""
        changed = {
            binding: table
            for binding, table in self._tables.items()
            if table.version != self._versions[binding]
        }
        if not changed:
            return Upload()
        for binding, table in changed.items():
            self._make_room(binding, table)
        runs = {
            binding: (table.changed_since(max(self._versions[binding], 0)) * table.data[:1].nbytes).tolist()
            for binding, table in changed.items()
        }
        total = max(sum(stop - start for pairs in runs.values() for start, stop in pairs), 1)
        upload = Upload()
        buffer = staging.with_room_for(total) if staging else None
        if buffer is None:
            upload.spent.append(buffer := MappedBuffer(self._device, total, "upload"))
        offset, pieces = 0, []
        for binding, table in changed.items():
            source, regions = table.data.reshape(-1).view(np.uint8), []
            for start, stop in runs[binding]:
                pieces.append((offset, source[start:stop]))
                regions.append((offset, start, stop - start))
                offset += stop - start
            if regions:
                upload.copies.append((buffer, self.buffers[binding], regions))
            self._versions[binding] = table.version
        spread(_pack, 0, offset, pieces, buffer.array, grain=2 << 20)
        buffer.flush()
        upload.spent += self._replaced
        self._replaced = []
        return upload

    def resources(self) -> list[Resource]:
        return [*self.buffers.values(), *self._replaced]

    def _make_room(self, binding: Binding, table: Table) -> None:
        old, largest = self.buffers.get(binding), TexelBuffer.largest(self._device)
        if old and old.size >= table.data.nbytes:
            return
        if table.data.nbytes > largest:
            raise RaywalkError(
                f"The scene's {binding.name.replace('_', ' ')} take {table.data.nbytes >> 20:,} MB, "
                f"and {self._device.adapter.name} holds at most {largest >> 20:,} MB of them"
            )
        self.buffers[binding], self._versions[binding] = TexelBuffer(self._device, table.data.nbytes), -1
        if old:
            self._replaced.append(old)
