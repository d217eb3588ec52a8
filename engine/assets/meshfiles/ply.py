"""Checks a PLY file against its header, and turns triangle strips, which assimp misreads, into faces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4",
    "double": "f8", "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4",
    "float32": "f4", "float64": "f8",
}  # fmt: skip
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass
class _Element:
    """Each of `properties` is one type, or for a list the types of its length and its items."""

    name: str
    count: int
    lines: list[str] = field(default_factory=list)
    properties: list[list[np.dtype]] = field(default_factory=list)

    @property
    def has_lists(self) -> bool:
        return any(len(types) > 1 for types in self.properties)

    def end(self, data: bytes, start: int, order: str) -> int:
        """Where its binary rows end. That is past the end of `data` if they are cut short."""
        if start >= len(data):
            return start + 1
        first_end, length_bytes = self._row(data, start, order)
        size = first_end - start
        if start + size * self.count <= len(data):
            rows = np.frombuffer(data, np.uint8, size * self.count, start).reshape(self.count, size)
            lengths = rows[:, [place - start for place in length_bytes]]
            if (lengths == lengths[0]).all():
                return start + size * self.count
        if not self.has_lists:
            return start + size * self.count
        for _ in range(self.count):
            if (start := self._row(data, start, order)[0]) > len(data):
                break
        return start

    def _row(self, data: bytes, place: int, order: str) -> tuple[int, list[int]]:
        """Where a row ends, and where the lengths of its lists are."""
        length_bytes: list[int] = []
        for first, *items in self.properties:
            start, place = place, place + first.itemsize
            if items:
                length_bytes += range(start, place)
                place += (
                    int.from_bytes(data[start:place], "big" if order == ">" else "little") * items[0].itemsize
                )
        return place, length_bytes


def mended(data: bytes) -> tuple[bytes, int]:
    """The file as assimp should read it, and how many faces it has."""
    end = re.search(rb"end_header[ \t]*(\r\n|\n|\r)", data)
    lines = data[: end.start() if end else 0].decode("utf-8-sig", "replace").strip().splitlines()
    if not end or not lines or lines[0].strip().lower() != "ply":
        raise ValueError("it is truncated, or not PLY: there is no header from 'ply' to 'end_header'")
    order, opening, elements = _header(lines)
    elements = [element for element in elements if element.count and element.properties]
    sections = dict(
        zip(
            (element.name for element in elements), _sections(elements, data[end.end() :], order), strict=True
        )
    )
    named = {element.name: element for element in elements}
    if "tristrips" in named:
        if "face" in named:
            raise ValueError("it mixes triangle strips with faces; save it with plain faces only")
        faces = _faces_of_strips(_strips(named["tristrips"], sections["tristrips"], order))
        records = np.c_[np.full(len(faces), 3), faces].astype(order + "i4")
        named["face"] = _Element("face", len(faces), ["property list int int vertex_indices"])
        as_text = b"" if order else b"%d %d %d %d\n" * len(faces) % tuple(records.ravel().tolist())
        sections["face"] = as_text or records.tobytes()
    if "face" not in named or "vertex" not in named:
        raise ValueError("it has no faces, and point clouds are not drawn")
    vertex = named["vertex"]
    if order and sections["vertex"][0] in b"\r\n":  # assimp would take that byte for the header's line end
        if vertex.has_lists:
            raise ValueError("its vertices hold lists, which cannot be read; save it as text PLY")
        rows = np.frombuffer(sections["vertex"], np.uint8).reshape(vertex.count, -1)
        sections["vertex"] = np.pad(rows, ((0, 0), (1, 0))).tobytes()
        vertex.lines.insert(0, "property uchar padding")
    for element in (vertex, named["face"]):  # assimp loses its place among other kinds
        opening += [f"element {element.name} {element.count}", *element.lines]
    header = "\n".join([*opening, "end_header\n"]).encode()
    return header + sections["vertex"] + sections["face"], named["face"].count


def _sections(elements: list[_Element], body: bytes, order: str) -> Iterator[bytes]:
    """Each element's part of the body, once it is known to be whole."""
    rows = [] if order else [line for line in body.splitlines() if line.strip()]
    start = 0
    for element in elements:
        stop = element.end(body, start, order) if order else start + element.count
        whole = stop <= len(body if order else rows)
        if whole and not order and len(element.properties[0]) > 1:
            length, *items = rows[stop - 1].split()
            whole = len(items) >= int(length)
        if not whole:
            raise ValueError(f"the file is truncated within its {element.count:,} {element.name!r} elements")
        yield body[start:stop] if order else b"\n".join([*rows[start:stop], b""])
        start = stop


def _header(lines: list[str]) -> tuple[str, list[str], list[_Element]]:
    order, opening, elements = None, ["ply"], []
    for line in lines[1:]:
        keyword, *words = line.split() or [""]
        try:
            if keyword == "format":
                order = _BYTE_ORDERS[words[0]]
                opening.insert(1, f"format {words[0]} 1.0")
            elif keyword == "element" and int(words[1]) >= 0:
                elements.append(_Element(words[0], int(words[1])))
            elif keyword == "property":
                types = words[1:3] if words[0] == "list" else words[:1]
                elements[-1].properties.append([np.dtype(f"{order}{_TYPES[name]}") for name in types])
                elements[-1].lines.append(" ".join([keyword, *words]))
            elif keyword == "comment" and words[:1] == ["TextureFile"]:
                opening.append(line.strip())
            elif keyword in ("element", "list"):  # any other line is a remark
                raise ValueError
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"its header line {line[:80]!r} is not valid PLY") from None
    if order is None:
        raise ValueError("its header has no 'format' line")
    return order, opening, elements


def _strips(element: _Element, data: bytes, order: str) -> np.ndarray:
    """All strips end to end, with -1 after each."""
    if [len(types) for types in element.properties] != [2]:
        raise ValueError("its triangle strips have more than indices; save it with plain faces")
    length_type, index_type = element.properties[0]
    if not order:
        length_type = index_type = np.dtype(np.int64)
        data = np.array(data.split(), np.int64).tobytes()
    strips, start = [], 0
    try:
        for _ in range(element.count):
            length = int(np.frombuffer(data, length_type, 1, start)[0])
            start += length_type.itemsize
            strips += [np.frombuffer(data, index_type, max(length, 0), start), np.array([-1])]
            start += strips[-2].nbytes
    except ValueError:
        raise ValueError("the file is truncated within its triangle strips") from None
    return np.concatenate(strips)


def _faces_of_strips(indices: np.ndarray) -> np.ndarray:
    places = np.arange(len(indices))
    since_start = places - np.maximum.accumulate(np.where(indices < 0, places + 1, 0))
    faces = np.c_[indices[:-2], indices[1:-1], indices[2:]]
    odd = since_start[:-2] % 2 == 1
    faces[odd] = faces[odd][:, [1, 0, 2]]
    return faces[(faces >= 0).all(axis=1) & (faces != np.roll(faces, 1, axis=1)).all(axis=1)]
