"""Checks a PLY file against its header, and turns triangle strips, which assimp misreads, into faces."""

import re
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

    def least_size(self, order: str) -> int:
        """In bytes, or in lines for a text file."""
        if not order:
            return self.count
        corners = sum(3 * types[1].itemsize for types in self.properties if types[1:] and self.name == "face")
        only_indices = sum(len(types) > 1 for types in self.properties) == 1
        return self.count * (sum(types[0].itemsize for types in self.properties) + corners * only_indices)


def mended(data: bytes) -> tuple[bytes, int]:
    """The file as assimp should read it, and how many faces it has."""
    end = re.search(rb"end_header[ \t]*(\r\n|\n|\r)", data)
    lines = data[: end.start() if end else 0].decode("utf-8-sig", "replace").strip().splitlines()
    if not end or not lines or lines[0].strip().lower() != "ply":
        raise ValueError("it is truncated, or not PLY: there is no header from 'ply' to 'end_header'")
    order, opening, elements = _header(lines)
    body = data[end.end() :]
    rows = [] if order else [line for line in body.splitlines() if line.strip()]
    needed, present = sum(element.least_size(order) for element in elements), len(body if order else rows)
    if present < needed:
        unit = "bytes" if order else "lines"
        raise ValueError(f"the file is truncated: its header needs {needed:,} {unit}, and {present:,} follow")
    elements = [element for element in elements if element.count]
    names = [element.name for element in elements]
    if "tristrips" in names:
        if names != ["vertex", "tristrips"] or any(len(types) > 1 for types in elements[0].properties):
            raise ValueError("it mixes triangle strips with other elements; save it with plain faces")
        start = elements[0].least_size(order)
        faces = _faces_of_strips(
            _strips(elements[1], body[start:] if order else b" ".join(rows[start:]), order)
        )
        declaration = [f"element face {len(faces)}", "property list int int vertex_indices"]
        elements[1] = _Element("face", len(faces), declaration)
        records = np.c_[np.full(len(faces), 3), faces]
        if order:
            body = body[:start] + records.astype(order + "i4").tobytes()
        else:
            rows[start:] = [b"%d %d %d %d" % tuple(record) for record in records.tolist()]
    count = sum(element.count for element in elements if element.name == "face")
    if not count:
        raise ValueError("it has no faces, and point clouds are not drawn")
    if not order:
        _check_last_row(elements[-1], rows[sum(element.count for element in elements) - 1].split())
    header = "\n".join([*opening, *(line for element in elements for line in element.lines), "end_header"])
    # assimp takes a first byte of 10 for part of the header's line end, unless that is CR LF already.
    return header.encode() + b"\r\n" + (body if order else b"\n".join(rows) + b"\n"), count


def _header(lines: list[str]) -> tuple[str, list[str], list[_Element]]:
    order, opening, elements = None, ["ply"], []
    for line in lines[1:]:
        keyword, *words = line.split() or [""]
        try:
            if keyword == "format":
                order = _BYTE_ORDERS[words[0]]
                opening.insert(1, f"format {words[0]} 1.0")
            elif keyword == "element" and int(words[1]) >= 0:
                elements.append(_Element(words[0], int(words[1]), [f"element {words[0]} {words[1]}"]))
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


def _check_last_row(element: _Element, words: list[bytes]) -> None:
    if element.properties and len(element.properties[0]) > 1 and len(words) <= int(words[0]):
        raise ValueError("the file is truncated in its last line")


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
