"""A .gltf or .glb file: its JSON, and the bytes and arrays that the JSON points to."""

import base64
import json
import re
import struct
from urllib.parse import unquote, unquote_to_bytes

import numpy as np

from engine.assets.gltf.entries import Entry
from engine.assets.source import Source, brief
from engine.content.model import Subject
from engine.core.errors import RaywalkError

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
# Accessors may overlap or have no bytes at all, so a small file could otherwise ask for any amount.
FREE_BYTES, BYTES_PER_STORED_BYTE = 256 << 20, 64


def is_remote(uri: str) -> bool:
    return re.match(r"(?!data:)[a-z][a-z0-9+.-]+:|//", uri, re.IGNORECASE) is not None


def embedded_bytes(entry: Entry) -> bytes | None:
    """The content of the entry's URI, if that is a data URI."""
    uri = entry.text("uri")
    if uri[:5].lower() != "data:":
        return None
    header, _, payload = uri.partition(",")
    try:
        data = unquote_to_bytes(payload)
        return base64.b64decode(data + b"==") if header.lower().endswith(";base64") else data
    except ValueError:
        raise entry.error("its data URI is not valid base64") from None


def file_names(uri: str) -> list[str]:
    """Exporters often forget to escape, so a name may also mean itself."""
    return list(dict.fromkeys([unquote(uri), uri]))


class Document:
    def __init__(self, source: Source, data: bytes) -> None:
        self.source = source
        is_binary = data.startswith(b"glTF")
        text, self._binary_chunk = _split_glb(memoryview(data)) if is_binary else (data, None)
        try:
            self.root = Entry(json.loads(text), "")
        except (ValueError, RecursionError) as error:
            kind = "its JSON is damaged" if is_binary else "neither a GLB file nor valid JSON"
            raise RaywalkError(f"{kind}: {error}") from None
        self.unpacked_views: dict[int, memoryview] = {}
        self.subjects: dict[str, Subject] = {}  # what has been read that can be animated, by JSON pointer
        self._allowance = FREE_BYTES + BYTES_PER_STORED_BYTE * len(data)
        self._lists: dict[str, list[Entry]] = {}
        self._buffers: dict[int, memoryview] = {}
        self._arrays: dict[int, np.ndarray] = {}

    def __getitem__(self, key: str) -> list[Entry]:
        """One of the file's top-level lists."""
        if key not in self._lists:
            self._lists[key] = self.root.children(key)
        return self._lists[key]

    def spend(self, size: int, entry: Entry) -> None:
        """Called before making `size` bytes of arrays."""
        self._allowance -= size
        if self._allowance < 0:
            raise entry.error(
                f"it asks for {size:,} more bytes, and a file may unpack to at most "
                f"{FREE_BYTES >> 20} MB plus {BYTES_PER_STORED_BYTE} times its size"
            )

    def earn(self, size: int) -> None:
        self._allowance += BYTES_PER_STORED_BYTE * size

    def span(self, entry: Entry) -> memoryview:
        """The bytes that an entry's buffer, byteOffset and byteLength name."""
        buffer = entry.pick("buffer", self["buffers"])
        if buffer.index not in self._buffers:
            self._buffers[buffer.index] = self._load(buffer)
        data = self._buffers[buffer.index]
        start = entry.whole("byteOffset", 0)
        stop = start + entry.whole("byteLength")
        if stop > len(data):
            raise entry.error(f"it ends at byte {stop:,} of a buffer of {len(data):,}")
        return data[start:stop]

    def view(self, entry: Entry) -> memoryview:
        """The bytes of an entry's bufferView."""
        view = entry.pick("bufferView", self["bufferViews"])
        return self.unpacked_views[view.index] if view.index in self.unpacked_views else self.span(view)

    def array(self, entry: Entry, key: str, *widths: int) -> np.ndarray:
        """The accessor named under `key` as (count, width): float32 if normalized, else its own type."""
        accessor = entry.pick(key, self["accessors"])
        if accessor.index not in self._arrays:
            self._arrays[accessor.index] = self._read(accessor)
        array = self._arrays[accessor.index]
        if array.shape[1] not in widths:
            kinds = " or ".join(kind for kind, width in WIDTHS.items() if width in widths)
            raise entry.error(f"{key} must be {kinds}, but {accessor.where} is {accessor.text('type')}")
        return array

    def finite_array(self, entry: Entry, key: str, *widths: int) -> np.ndarray:
        array = self.array(entry, key, *widths)
        self.spend(8 * array.size, entry)
        if not np.isfinite(array).all():
            raise entry.error(f"{key} holds numbers that are not finite")
        return array.astype(np.float64)

    def provide(self, accessor: Entry, values: np.ndarray) -> None:
        """Gives an accessor values that were stored elsewhere."""
        self._arrays[accessor.index] = _normalized(accessor, values)

    def _load(self, buffer: Entry) -> memoryview:
        size, name = buffer.whole("byteLength"), "its data"
        data: bytes | memoryview | None
        if "uri" not in buffer:
            if buffer.index or self._binary_chunk is None:
                raise buffer.error("it has no uri, and there is no binary chunk for it")
            data = self._binary_chunk
        elif (data := embedded_bytes(buffer)) is None:
            uri = buffer.text("uri")
            name = brief(uri)
            if is_remote(uri):
                raise buffer.error(f"{name} is never fetched; save it beside the model and name it there")
            if not (path := self.source.find(*file_names(uri))):
                raise buffer.error(f"there is no file {name} beside the model")
            data = self.source.read(path, size)
            self.earn(len(data))
        if len(data) < size:
            raise buffer.error(f"{name} is truncated: {len(data):,} of {size:,} bytes")
        return memoryview(data)[:size]

    def _read(self, accessor: Entry) -> np.ndarray:
        dtype = np.dtype(COMPONENTS[accessor.choice("componentType", COMPONENTS)])
        count, width = accessor.whole("count"), WIDTHS[accessor.choice("type", WIDTHS)]
        stored = self._rows(accessor, dtype, count, width) if "bufferView" in accessor else None
        if stored is None or "sparse" in accessor or accessor.flag("normalized"):  # else it is only a view
            self.spend(4 * count * width, accessor)
        values = np.zeros((count, width), dtype) if stored is None else stored
        if "sparse" in accessor:
            sparse = accessor.child("sparse")
            places, changed = sparse.child("indices"), sparse.whole("count")
            index_type = np.dtype(COMPONENTS[places.choice("componentType", (5121, 5123, 5125))])
            indices = self._rows(places, index_type, changed, 1)[:, 0]
            if changed and indices.max() >= count:
                raise places.error(f"it changes element {indices.max()} of only {count}")
            values = values.copy()
            values[indices] = self._rows(sparse.child("values"), dtype, changed, width)
        return _normalized(accessor, values)

    def _rows(self, entry: Entry, dtype: np.dtype, count: int, width: int) -> np.ndarray:
        data, start, row = self.view(entry), entry.whole("byteOffset", 0), dtype.itemsize * width
        stride = entry.pick("bufferView", self["bufferViews"]).whole("byteStride", 0) or row
        if not row <= stride <= 1 << 16:
            raise entry.error(f"its elements of {row} bytes do not fit a byteStride of {stride}")
        if not count:
            return np.zeros((0, width), dtype)
        if (stop := start + stride * (count - 1) + row) > len(data):
            raise entry.error(f"its {count:,} elements end at byte {stop:,} of a bufferView of {len(data):,}")
        return np.ndarray((count, width), dtype, data, start, (stride, dtype.itemsize))


def _normalized(accessor: Entry, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f" or not accessor.flag("normalized"):
        return values
    return np.maximum(values.astype(np.float32) / np.float32(np.iinfo(values.dtype).max), -1)


def _split_glb(data: memoryview) -> tuple[bytes, memoryview | None]:
    if len(data) < 20:
        raise RaywalkError(f"the file is truncated: it has only {len(data)} bytes")
    version, size = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise RaywalkError(f"it is GLB version {version}, and only glTF 2.0 is read")
    if size > len(data):
        raise RaywalkError(f"the file is truncated: {len(data):,} of {size:,} bytes")
    chunks: dict[bytes, memoryview] = {}
    start = 12
    while start + 8 <= size and len(chunks) < 2:
        length, kind = struct.unpack_from("<I4s", data, start)
        if start + 8 + length > size or kind in chunks:
            raise RaywalkError(f"the chunk at byte {start:,} is damaged or runs past the end of the file")
        chunks[kind] = data[start + 8 : start + 8 + length]
        start += 8 + length
    if b"JSON" not in chunks:
        raise RaywalkError("it has no JSON chunk")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")
