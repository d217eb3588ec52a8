"""A PLY file's header, and its elements as arrays, whatever they mean."""

import re
from dataclasses import dataclass, field

import numpy as np

from engine.assets.meshfiles.text import Lines, decoded, plain_text
from engine.assets.meshfiles.triangulation import ranks
from engine.assets.source import Source, brief
from engine.core.errors import RaywalkError
from engine.core.kernels import kernel

_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4",
    "double": "f8", "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4",
    "int64": "i8", "uint64": "u8", "float16": "f2", "float32": "f4", "float64": "f8",
}  # fmt: skip
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_TEXT_TYPE = np.dtype(np.float64)  # whatever the header says: "float" text may hold survey coordinates


@dataclass
class Property:
    """A list has a `length_type`, and a row's share of `values` in `lengths`."""

    type: np.dtype
    length_type: np.dtype | None = None
    values: np.ndarray = field(default_factory=lambda: np.zeros(0))
    lengths: np.ndarray | None = None


@dataclass
class Element:
    name: str
    count: int
    properties: dict[str, Property] = field(default_factory=dict)

    def truncation(self) -> RaywalkError:
        return RaywalkError(f"the file is truncated within its {self.count:,} {brief(self.name)} elements")


def read_elements(source: Source) -> tuple[dict[str, Element], list[str]]:
    """The elements that hold anything, by their names in lower case, and the header's remarks."""
    data = source.read(source.path)
    end = re.search(rb"(?i)[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r|\Z)", data)
    header = decoded(plain_text(data[: end.start() if end else 100].rstrip(b"\r"))).split("\n")
    if not end or " ".join(header).lower().split()[:1] != ["ply"]:
        raise RaywalkError("it is truncated, or not PLY: there is no header from 'ply' to 'end_header'")
    order, elements, remarks = _header(header)
    elements = [element for element in elements if element.count and element.properties]
    if order:
        _read_stream(source, elements, np.frombuffer(data, np.uint8, offset=end.end()), order)
    else:
        _read_text(source, elements, Lines(plain_text(data[end.end() :]), len(header) + 2))
    named = {element.name: element for element in elements}
    if len(named) < len(elements):
        raise RaywalkError("its header declares the same element twice")
    return named, remarks


def _header(lines: list[str]) -> tuple[str, list[Element], list[str]]:
    order, elements, remarks = None, list[Element](), []
    for line in lines:
        keyword, *words = line.lower().split() or [""]
        try:
            if keyword == "format":
                order = _BYTE_ORDERS[words[0]]
            elif keyword == "element" and int(words[1]) >= 0:
                elements.append(Element(words[0], int(words[1])))
            elif keyword == "property":
                is_list, known = words[0] == "list", elements[-1].properties
                first, item = (np.dtype(f"{order}{_TYPES[words[place * is_list]]}") for place in (1, 2))
                name = words[3 if is_list else 1]
                known[f"{name} {len(known)}" if name in known else name] = Property(
                    item, first if is_list else None
                )
            elif keyword in ("element", "list"):
                raise ValueError
            else:
                remarks.append(line.strip())
        except LookupError, TypeError, ValueError:
            raise RaywalkError(f"its header line {brief(line)} is not valid PLY") from None
    if order is None:
        raise RaywalkError("its header has no 'format' line")
    return order, elements, remarks


def _read_text(source: Source, elements: list[Element], lines: Lines) -> None:
    filled = np.flatnonzero(lines.words)
    numbers = lines.numbers(filled, skip=0)[:, 0]
    if len(filled) != sum(element.count for element in elements):  # rows are wrapped or run together
        _read_stream(source, elements, numbers, "")
        return
    edges, row = np.concatenate([[0], np.cumsum(lines.words[filled])]), 0
    for element in elements:
        stops = edges[row + 1 : row + element.count + 1]
        ends = _fill(element, numbers, edges[row : row + element.count])
        if (ends > stops).any():
            raise lines.error(
                filled[row + (ends > stops).argmax()], f"is too short for a {brief(element.name)}"
            )
        if (ends < stops).any():
            source.skip(f"numbers in {brief(element.name)} lines that the header does not declare")
        row += element.count


def _read_stream(source: Source, elements: list[Element], units: np.ndarray, order: str) -> None:
    """`units` are a binary file's bytes, or a text file's numbers."""
    start = 0
    for element in elements:
        layout = np.array(
            [(_width(units, p.length_type), _width(units, p.type)) for p in element.properties.values()]
        )
        if element.count > len(units) - start:
            raise element.truncation()
        starts = np.empty(element.count, np.int64)
        if (start := _find_rows(units, start, layout, order == ">", starts)) < 0:
            raise element.truncation()
        _fill(element, units, starts)
    if units[start:].tobytes().strip(b"\0\x1a \t\r\n"):
        source.skip("what follows the elements that its header counts")


def _width(units: np.ndarray, kind: np.dtype | None) -> int:
    return 0 if kind is None else 1 if units.dtype == _TEXT_TYPE else kind.itemsize


def _fill(element: Element, units: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Reads the rows that begin at `starts`, and returns where they end."""

    def read(kind: np.dtype, places: np.ndarray, count: int = 1) -> np.ndarray:
        width = _width(units, kind)
        stored, room = _TEXT_TYPE if units.dtype == _TEXT_TYPE else kind, len(units) - count * width + 1
        if places.max(initial=-1) >= room:
            raise element.truncation()
        # As raw bytes, numpy copies a row at once, wherever it is aligned.
        rows = np.ndarray(max(room, 0), f"V{count * stored.itemsize}", units, strides=units.strides)
        return rows[places].view(stored).astype(stored.newbyteorder("="), copy=False)

    places = starts.copy()
    for item in element.properties.values():
        width = _width(units, item.type)
        if item.length_type is None:
            item.values = read(item.type, places)
            places += width
            continue
        given = read(item.length_type, places)
        lengths = item.lengths = given.astype(np.int64)
        if lengths.min() < 0 or (lengths != given).any():
            raise RaywalkError(f"its {brief(element.name)} elements do not fit their header")
        if lengths.max() > len(units) or lengths.sum() > len(units):
            raise element.truncation()
        places += _width(units, item.length_type)
        if lengths.min() == lengths.max() > 0:
            item.values = read(item.type, places, int(lengths[0]))
        else:
            item.values = read(item.type, np.repeat(places, lengths) + width * ranks(lengths))
        places += width * lengths
    return places


@kernel
def _find_rows(
    units: np.ndarray, place: int, layout: np.ndarray, big_endian: bool, starts: np.ndarray
) -> int:
    """`layout` has the widths of each property's length and items. Returns the end, or -1 past the data."""
    for row in range(len(starts)):
        starts[row] = place
        for item in range(len(layout)):
            width = layout[item, 0]
            if place + width > len(units):
                return -1
            length = 0.0 if width else 1.0
            for digit in range(width):
                length = length * 256 + units[place + (digit if big_endian else width - 1 - digit)]
            if not 0 <= length <= len(units):
                return -1
            place += width + int(length) * layout[item, 1]
    return place if place <= len(units) else -1
