"""Reads Wavefront OBJ."""

import re

import numpy as np

from engine.assets.meshfiles import mtl
from engine.assets.meshfiles.assembly import PLAIN, Branch, as_fractions, assemble
from engine.assets.meshfiles.polygons import ABSENT, Attribute, Polygons, meshes_of
from engine.assets.meshfiles.text import Lines, join_continued, plain_text, printable
from engine.assets.source import Source, brief
from engine.content.model import Model

_LEFT_OUT = {"l": "lines", "p": "points", "curv": "free-form curves", "surf": "free-form surfaces"}
_WITHOUT_EFFECT = {
    "vp", "cstype", "deg", "bmat", "step", "curv2", "parm", "trim", "hole", "scrv", "sp", "end", "con", "mg",
    "bevel", "c_interp", "d_interp", "lod", "shadow_obj", "trace_obj", "ctech", "stech",
}  # fmt: skip


def read_obj(source: Source) -> Model:
    polygons, outline = _parse(source)
    meshes = meshes_of(source, polygons)
    parts = list(outline.parts)
    used = [parts[number] for number in meshes]
    phongs = mtl.read_libraries(source, outline.libraries, {name for *_, name in used if name is not None})
    branches = {("", ""): (0, Branch())}
    for index, (thing, group, _) in enumerate(used):
        parent = 0
        for key, name in (((thing, ""), thing), ((thing, group), group)):
            parent = branches.setdefault(key, (len(branches), Branch(printable(name), parent)))[0]
        branches[thing, group][1].meshes.append(index)
    pairs = [
        (PLAIN if name is None else phongs.get(name, PLAIN), arrays)
        for (*_, name), arrays in zip(used, meshes.values(), strict=True)
    ]
    return assemble(source, [branch for _, branch in branches.values()], pairs)


class _Outline:
    """The statements between the geometry. `parts` numbers each (object, group, material)."""

    def __init__(self, source: Source, lines: Lines, statements: np.ndarray) -> None:
        self.libraries: list[str] = []
        self.parts: dict[tuple[str, str, str | None], int] = {("", "", None): 0}
        thing, group, material, smoothing = "", "", None, 0
        smoothings = {"0": 0, "off": 0, "": 0}
        states = [(0, 0)]
        for line in statements.tolist():
            keyword, rest = lines.statement(line)
            if keyword == "usemtl":
                material = rest
            elif keyword == "s":
                smoothing = smoothings.setdefault(rest.partition("#")[0].strip().lower(), len(smoothings))
            elif keyword == "o":
                thing, group = rest, ""
            elif keyword == "g":
                group = "" if rest == thing else rest
            elif keyword == "mtllib":
                self.libraries.append(rest)
            elif keyword in _LEFT_OUT:
                source.skip(_LEFT_OUT[keyword])
            elif keyword not in _WITHOUT_EFFECT and len(source.skipped) < 10:
                source.skip(f"lines that start with {brief(printable(keyword[:40]))}")
            states.append((self.parts.setdefault((thing, group, material), len(self.parts)), smoothing))
        self._statements, self._states = statements, np.array(states)

    def states_at(self, lines: np.ndarray) -> np.ndarray:
        """The part and the smoothing group in force at each of `lines`, as two rows."""
        counts = np.diff(np.searchsorted(lines, self._statements), prepend=0, append=len(lines))
        return np.repeat(self._states.T, counts, axis=1)


def _parse(source: Source) -> tuple[Polygons, _Outline]:
    text = join_continued(plain_text(source.read(source.path)))
    lines = Lines(text)
    kinds = [lines.starting(*keywords) for keywords in (["v"], ["vt"], ["vn"], ["f", "fo"])]
    outline = _Outline(source, lines, np.flatnonzero((lines.words > 0) & ~np.logical_or.reduce(kinds)))
    points, uvs, normals, faces = map(np.flatnonzero, kinds)
    sizes = lines.words[faces] - 1
    if len(faces) and faces[-1] == len(lines.words) - 1 and sizes[-1] < 3 and not text.endswith(b"\n"):
        raise lines.error(faces[-1], "is cut short")
    table = lines.table(points, 3, 8)
    has_slashes = len(faces) and text.find(b"/", lines.start_of(faces[0])) >= 0
    indices = lines.numbers(faces, slots=3 if has_slashes else 1)

    def rows(slot: int, defined: np.ndarray) -> np.ndarray:
        """Counted from 0, and ABSENT where there is no such thing. Negative ones count back from the face."""
        given = indices[:, slot].astype(np.int64)
        if (given < 0).any():
            given += np.repeat(np.searchsorted(defined, faces) + 1, sizes) * (given < 0)
        given -= 1
        given[(given < 0) | (given >= len(defined)) | (indices[:, slot] != np.rint(indices[:, slot]))] = (
            ABSENT
        )
        return given.astype(np.int32)

    polygons = Polygons(np.ascontiguousarray(table[:, :3]), rows(0, points), sizes)
    if (missing := polygons.corners == ABSENT).any():
        line = faces[np.searchsorted(np.cumsum(sizes), missing.argmax(), "right")]
        raise lines.error(line, f"uses a vertex that is out of range: they run from 1 to {len(points):,}")
    for slot, name, what, defined in (
        (1, "uvs", "texture coordinates", uvs),
        (2, "normals", "normals", normals),
    ):
        if has_slashes and indices[:, slot].any():
            picked = rows(slot, defined)
            if indices[picked == ABSENT, slot].any():
                source.skip(f"{what} that faces use but the file lacks")
            if len(defined):
                values = lines.table(defined, 1, 4) if name == "uvs" else lines.table(defined, 3, 4)[:, :3]
                values = np.pad(values, ((0, 0), (0, 1)))[:, :2] if name == "uvs" else values
                polygons.attributes[name] = Attribute(values, picked)
        elif len(defined):
            source.skip(f"{what} that no face uses")
    if (colors := _colors(source, text, table)) is not None:
        polygons.attributes["colors"] = Attribute(colors)
    parts, polygons.smoothing = outline.states_at(faces)
    polygons.parts = parts if len(outline.parts) > 1 else None
    return polygons, outline


def _colors(source: Source, text: bytes, table: np.ndarray) -> np.ndarray | None:
    """From the numbers after a vertex's own, or from the remarks in which ZBrush keeps its paint."""
    if table.shape[1] >= 6 and not (table[:, 3:6] < -0.01).any():  # some tools put a normal there
        colors = as_fractions(table[:, 3:6])
        colors[np.isnan(colors).any(axis=1)] = np.nan
        if not (np.isin(table[:, 6:], (1, 255)) | np.isnan(table[:, 6:])).all():
            source.skip("the numbers after a vertex's colour")
        return colors
    if table.shape[1] > 4:
        source.skip("the numbers after a vertex's position")
    if b"#" in text and (paint := b"".join(re.findall(rb"#MRGB ((?:[0-9a-fA-F]{8})+)", text))):
        if len(paint) == 8 * len(table):
            return np.frombuffer(bytes.fromhex(paint.decode()), np.uint8).reshape(-1, 4)[:, 1:] / 255
        source.skip("ZBrush paint (it does not match the vertices)")
    return None
