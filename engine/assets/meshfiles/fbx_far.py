"""assimp holds float32, so an FBX file's far coordinates are taken out before it reads them.

Each object that had some gets a tag on its name, by which they are put back.
"""

import contextlib
import re
import struct
import zlib
from dataclasses import dataclass

import numpy as np

FAR = 4096  # from here on, float32 steps pass a two-thousandth of a unit
BINARY_MAGIC = b"Kaydara FBX Binary"
TAG = re.compile(r"<far (vertices|node) (\d+)>")

_SKIN_MARKS = (b"\x00\x01DeformerS\x04\0\0\0Skin", b'", "Skin" {')
_TEXT_OBJECT = re.compile(rb'^[ \t]*(?:Geometry|Model): *-?\d+, *"\w+::', re.MULTILINE)
_TEXT_NUMBERS = re.compile(
    rb'Vertices: *\*\d+\s*\{\s*a:(?P<vertices>[^}]*)|"Lcl Translation",.*",(?P<node>.*)'
)
_TEXT_UNIT = re.compile(rb'("UnitScaleFactor",.*",)(.*)')
_BINARY_UNIT = re.compile(rb"(S\x0f\0\0\0UnitScaleFactor.{5,60}?S\0\0\0\0D)(.{8})", re.DOTALL)


class NearCopy:
    """`data` is the file without its `unit`, which is in metres. `offsets` are what was taken out, by tag."""

    format = "FBX"

    def __init__(self, data: bytes) -> None:
        self.offsets: list[np.ndarray] = []
        is_binary, centimetres = data.startswith(BINARY_MAGIC), 1.0
        if found := (_BINARY_UNIT if is_binary else _TEXT_UNIT).search(data):
            centimetres = struct.unpack("<d", found[2])[0] if is_binary else float(found[2])
            one = struct.pack("<d", 1) if is_binary else b"1"
            data = b"".join([data[: found.start(2)], one, data[found.end(2) :]])
        self.unit = centimetres / 100
        self.data = data
        if any(mark in data for mark in _SKIN_MARKS):  # its bind matrices would no longer fit
            return
        with contextlib.suppress(struct.error, zlib.error, ValueError, RecursionError):  # assimp will say why
            self.data = self._binary(data) if is_binary else self._text(data)

    def offset_of(self, name: str, kind: str) -> np.ndarray | None:
        """A mesh without a name of its own gets that of its node, so tags say which `kind` they are for."""
        tag = TAG.search(name) if self.offsets else None
        return self.offsets[int(tag[2])] if tag and tag[1] == kind else None

    def name_of(self, name: str) -> str:
        return TAG.sub("", name)

    def _taken_out(self, numbers: np.ndarray, kind: str) -> tuple[np.ndarray, bytes]:
        """The numbers measured from their first point, and the tag for that."""
        self.offsets.append(numbers[:3].copy())
        return (
            numbers.reshape(-1, 3) - numbers[:3]
        ).ravel(), f"<far {kind} {len(self.offsets) - 1}>".encode()

    def _text(self, data: bytes) -> bytes:
        edges = [found.end() for found in _TEXT_OBJECT.finditer(data)]
        pieces = [data[start:stop] for start, stop in zip([0, *edges], [*edges, len(data)], strict=True)]
        for index, piece in enumerate(pieces[1:], 1):
            if not (found := _TEXT_NUMBERS.search(piece)):
                continue
            group = "node" if found["vertices"] is None else "vertices"
            words = found[group].strip()
            if words and is_far(np.array(words.split(b",", 3)[:3], np.float64)):
                near, tag = self._taken_out(np.array(words.split(b","), np.float64), group)
                numbers = ",".join(map(repr, near.tolist())).encode()
                pieces[index] = (
                    tag + piece[: found.start(group)] + numbers + b"\n" + piece[found.end(group) :]
                )
        return b"".join(pieces)

    def _binary(self, data: bytes) -> bytes:
        header = struct.Struct("<QQQB" if struct.unpack_from("<I", data, 23)[0] >= 7500 else "<IIIB")
        records = _read_records(memoryview(data), 27, len(data), header)
        for item in (child for record in records if record.name == b"Objects" for child in record.children):
            tag = self._near_vertices(item) if item.name == b"Geometry" else self._near_translation(item)
            if tag:  # the name follows the object's number
                length = struct.unpack_from("<I", item.values, 10)[0]
                item.values = b"".join(
                    [item.values[:10], struct.pack("<I", length + len(tag)), tag, item.values[14:]]
                )
        if not self.offsets:
            return data
        out = bytearray(data[:27])
        _write_records(out, records, header)
        return bytes(out + bytes(176))  # in place of the footer, which nothing reads

    def _near_vertices(self, geometry: _Record) -> bytes:
        for record in geometry.children:
            if record.name == b"Vertices" and record.values[:1] == b"d":
                is_packed, stored = struct.unpack_from("<I", record.values, 5)[0], record.values[13:]
                first = zlib.decompressobj().decompress(stored[:1024], 24) if is_packed else stored[:24]
                if is_far(np.frombuffer(first, "<f8")):
                    numbers = np.frombuffer(zlib.decompress(stored) if is_packed else stored, "<f8")
                    near, tag = self._taken_out(numbers, "vertices")
                    record.values = struct.pack("<cIII", b"d", len(near), 0, near.nbytes) + near.tobytes()
                    return tag
        return b""

    def _near_translation(self, model: _Record) -> bytes:
        for record in (record for table in model.children for record in table.children):
            if model.name == b"Model" and record.values[5:20] == b"Lcl Translation":
                numbers = np.array(struct.unpack("<xdxdxd", record.values[-27:]))
                if is_far(numbers):
                    record.values = bytes(record.values[:-27]) + struct.pack("<cd", b"D", 0) * 3
                    return self._taken_out(numbers, "node")[1]
        return b""


def is_far(point: np.ndarray) -> bool:
    return len(point) == 3 and bool(FAR < np.abs(point).max() < np.inf)


@dataclass
class _Record:
    name: bytes
    count: int
    values: bytes | memoryview
    children: list[_Record]
    has_list: bool


def _read_records(data: memoryview, start: int, stop: int, header: struct.Struct) -> list[_Record]:
    records = []
    while start < stop and (fields := header.unpack_from(data, start))[0]:
        end, count, size, name_size = fields
        values = start + header.size + name_size
        if not values + size <= end <= stop:
            raise ValueError
        children = _read_records(data, values + size, end, header)
        name = bytes(data[values - name_size : values])
        records.append(_Record(name, count, data[values : values + size], children, values + size < end))
        start = end
    return records


def _write_records(out: bytearray, records: list[_Record], header: struct.Struct) -> None:
    for record in records:
        start = len(out)
        out += bytes(header.size) + record.name
        out += record.values
        if record.has_list:
            _write_records(out, record.children, header)
        header.pack_into(out, start, len(out), record.count, len(record.values), len(record.name))
    out += bytes(header.size)
