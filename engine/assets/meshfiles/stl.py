"""Reads STL. A facet's stored normal is often wrong, so its winding alone says which way it faces."""

import re

import numpy as np

from engine.assets.meshfiles.assembly import PLAIN, Branch, assemble
from engine.assets.meshfiles.polygons import Polygons, meshes_of
from engine.assets.meshfiles.text import Lines, plain_text, printable
from engine.assets.source import Source, brief
from engine.content.model import Model
from engine.core.errors import RaywalkError

HEADER_BYTES = 84
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
TOP_BIT = 1 << 15
FILLERS = (0, int.from_bytes(b"  "))
MESHLAB_HEADER = b"COLOR=\x7f\x7f\x7f MATERIAL="
_STRUCTURE = ("facet", "outer", "vertex", "endloop", "endfacet", "solid", "endsolid", "end")


def read_stl(source: Source) -> Model:
    data = source.read(source.path)
    count = int.from_bytes(data[80:HEADER_BYTES], "little")
    # Binary files may start with "solid" too.
    is_binary = len(data) == HEADER_BYTES + count * FACET.itemsize or b"\0" in data[:4096].rstrip(b"\0")
    if is_binary and b"s\0o\0l\0i\0d" not in data[:16]:
        polygons, names = _binary(source, data, count), [""]
    else:
        polygons, names = _text(source, plain_text(data))
    meshes = meshes_of(source, polygons)
    solids = [Branch(names[number], 0, [index]) for index, number in enumerate(meshes)]
    return assemble(source, [Branch(), *solids], [(PLAIN, arrays) for arrays in meshes.values()])


def _binary(source: Source, data: bytes, count: int) -> Polygons:
    room, spare = divmod(len(data) - HEADER_BYTES, FACET.itemsize)
    if room < count:
        size = HEADER_BYTES + count * FACET.itemsize
        raise RaywalkError(f"the file is truncated: {len(data):,} of {size:,} bytes")
    if not count and not spare:  # a program that streams its facets cannot go back to count them
        count = room
    if room > count and data[HEADER_BYTES + count * FACET.itemsize :].strip(b"\0 "):
        source.skip(f"what follows the {count:,} facets that its header counts")
    facets = np.frombuffer(data, FACET, count, HEADER_BYTES)
    polygons = Polygons(
        facets["corners"].reshape(-1, 3), np.arange(3 * count, dtype=np.int32), np.full(count, 3)
    )
    if (colors := _colors(source, data[:80], facets["attribute"])) is not None:
        polygons.attributes["colors"] = polygons.by_polygon(colors)
    return polygons


def _colors(source: Source, header: bytes, attributes: np.ndarray) -> np.ndarray | None:
    """Five bits a channel. Magics, which marks the header, has red lowest, and VisCAM has blue there."""
    whole = re.search(rb"COLOR=(...)", header, re.DOTALL) or re.search(rb"MATERIAL=(...)", header, re.DOTALL)
    has_own = attributes >= TOP_BIT
    if whole and MESHLAB_HEADER not in header:  # MeshLab takes the order from Magics and the bit from VisCAM
        has_own = ~has_own & attributes.any()
    elif not has_own.any():
        if not np.isin(attributes, FILLERS).all():
            source.skip("the facets' attribute bytes (they are not marked as colours)")
        return None
    shifts = np.array([0, 5, 10] if whole else [10, 5, 0], np.uint16)
    others = np.frombuffer(whole[1], np.uint8) / 255 if whole else np.nan
    return np.where(has_own[:, None], (attributes[:, None] >> shifts & 31) / 31, others).astype(np.float32)


def _text(source: Source, text: bytes) -> tuple[Polygons, list[str]]:
    """Its polygons, in a part for each solid, and the names of those."""
    if not re.search(rb"(?i)end ?solid(?![\s\S]*\sfacet\s+normal)", text[-4096:]):
        raise RaywalkError("the file is truncated, or not STL: it does not end with 'endsolid'")
    lines = Lines(text)
    if not _is_laid_out_as_usual(lines):
        statement = rb"(?i)(?<!end) (?=(?:%s)\s)" % "|".join(_STRUCTURE).encode()
        lines = Lines(re.sub(statement, b"\n", b" ".join(text.split()) + b"\n"))
    vertices, facets, solids = (np.flatnonzero(lines.starting(word)) for word in ("vertex", "facet", "solid"))
    for line in np.flatnonzero(~lines.starting(*_STRUCTURE) & (lines.words > 0))[:10].tolist():
        source.skip(f"lines that start with {brief(printable(lines.statement(line)[0][:40]))}")
    points = lines.table(vertices, 3, 3)
    sizes = np.diff(np.searchsorted(vertices, facets), append=len(vertices))
    if sizes.sum() < len(vertices):
        raise lines.error(vertices[0], "is outside any facet")
    polygons = Polygons(points, np.arange(len(points)), sizes, parts=np.searchsorted(solids, facets))
    return polygons, ["", *(printable(lines.statement(line)[1]) for line in solids.tolist())]


def _is_laid_out_as_usual(lines: Lines) -> bool:
    """With a statement a line, and three vertices a facet."""
    vertices, facets = lines.starting("vertex"), lines.starting("facet")
    return bool(0 < 3 * facets.sum() == vertices.sum() and (lines.words[vertices] == 4).all())
