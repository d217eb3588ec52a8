"""Letters as solids. HarfBuzz lays them out, Clipper merges those that overlap, and earcut fills them."""

import functools
import logging
import math
from collections.abc import Iterator
from pathlib import Path

import mapbox_earcut
import numpy as np
import pyclipper
import uharfbuzz

from engine.content.faces import frozen
from engine.content.geometry import Geometry

EM = 1 << 16  # Clipper works in whole numbers
TOLERANCE = EM / 2000  # how far a curve's chords may stray from it
CREASE = math.cos(math.radians(25))

Loop = np.ndarray  # (n, 2) corners; a letter lies to the left of its edges


def solid_text(
    file: str, text: str, height: float, depth: float, align: float, line_spacing: float
) -> Geometry:
    """Facing +Z. `height` is that of a capital, and `align` runs from 0 for left to 1 for right."""
    font = _font(file)
    letters = (letter for letter in sorted(set(text)) if letter.isprintable())
    if lacking := "".join(letter for letter in letters if not font.get_nominal_glyph(ord(letter))):
        _warn_of(lacking[:20], file)
    extents, capital = font.get_font_extents("ltr"), _capital_height(font)
    pitch = line_spacing * (extents.ascender - extents.descender + extents.line_gap)
    lines = [_shaped(font, line) for line in text.expandtabs(4).splitlines()]
    size = np.array([max((width for _, width in lines), default=0), capital + pitch * (len(lines) - 1)])
    islands = []
    for row, (loops, width) in enumerate(lines):
        start = np.array([(size[0] - width) * align, -capital - pitch * row]) + size * (-0.5, 0.5)
        islands += [[loop + start for loop in island] for run in _runs(loops) for island in _islands(run)]
    flat, normals, sides, faces = _extruded(islands, has_sides=depth > 0)
    vertices = np.c_[flat * (height / capital), sides * (depth / 2)]
    uvs = flat / np.maximum(size, 1) * (1, -1) + 0.5
    vertices, normals, uvs = (frozen(rows.astype(np.float32)) for rows in (vertices, normals, uvs))
    return Geometry(vertices, frozen(faces.astype(np.int32)), normals, uvs)


@functools.lru_cache(64)  # once, as a text may change in every frame
def _warn_of(lacking: str, file: str) -> None:
    message = "Text: %s has no glyph for %r; give it a `font` that has"
    logging.getLogger("raywalk").warning(message, Path(file).name, lacking)


@functools.lru_cache(8)
def _font(file: str) -> uharfbuzz.Font:
    with open(file, "rb") as opened:
        face = uharfbuzz.Face(opened.read())
    if not {"glyf", "CFF ", "CFF2"} & set(face.table_tags):
        raise ValueError(f"Text.font: {file} has no TrueType or OpenType outlines")
    font = uharfbuzz.Font(face)
    font.scale = (EM, EM)
    return font


def _capital_height(font: uharfbuzz.Font) -> float:
    glyph = font.get_nominal_glyph(ord("H"))
    return max((loop[:, 1].max() for loop in _outline(font, glyph)), default=0.7 * EM) if glyph else 0.7 * EM


def _shaped(font: uharfbuzz.Font, line: str) -> tuple[list[Loop], int]:
    """With kerning and ligatures. Also gives its width."""
    buffer, loops, pen = uharfbuzz.Buffer(), [], 0
    buffer.add_codepoints(list(map(ord, line)))
    buffer.guess_segment_properties()
    uharfbuzz.shape(font, buffer)
    for glyph, place in zip(buffer.glyph_infos, buffer.glyph_positions or [], strict=True):
        corner = np.array([pen + place.x_offset, place.y_offset])
        loops += [loop + corner for loop in _outline(font, glyph.codepoint)]
        pen += place.x_advance
    return loops, pen


class _Pen:
    """Flattens what HarfBuzz draws. It has the method names of fontTools' pens."""

    def __init__(self) -> None:
        self.loops: list[list[np.ndarray]] = []

    def moveTo(self, start: tuple[float, float]) -> None:
        self.loops.append([np.array([start])])

    def curveTo(self, *controls: tuple[float, float]) -> None:
        points = np.array([self.loops[-1][-1][-1], *controls])
        degree = len(controls)
        bend = degree * (degree - 1) * np.hypot(*np.diff(points, 2, axis=0).T).max(initial=0)
        steps = min(max(math.ceil(math.sqrt(bend / (8 * TOLERANCE))), 1), 64)
        along, places = np.linspace(0, 1, steps + 1)[1:, None], points[:, None]
        while len(places) > 1:  # de Casteljau
            places = places[:-1] * (1 - along) + places[1:] * along
        self.loops[-1].append(places[0])

    lineTo = qCurveTo = curveTo

    def closePath(self) -> None:
        pass


@functools.lru_cache(4096)
def _outline(font: uharfbuzz.Font, glyph: int) -> list[Loop]:
    font.draw_glyph_with_pen(glyph, pen := _Pen())
    return [np.concatenate(parts) for parts in pen.loops]


def _runs(loops: list[Loop]) -> list[list[Loop]]:
    """Those that overlap from left to right, as Clipper's time grows with the square of a line's length."""
    runs: list[list[Loop]] = []
    right = -math.inf
    for loop in sorted(loops, key=lambda loop: loop[:, 0].min()):
        if loop[:, 0].min() > right + 1:
            runs.append([])
        runs[-1].append(loop)
        right = max(right, loop[:, 0].max())
    return runs


def _islands(loops: list[Loop]) -> Iterator[list[Loop]]:
    """Each has an anticlockwise outline, then its clockwise holes."""
    clipper = pyclipper.Pyclipper()
    try:
        clipper.AddPaths([np.rint(loop).astype(np.int64).tolist() for loop in loops], pyclipper.PT_SUBJECT)
        pending = list(clipper.Execute2(pyclipper.CT_UNION, pyclipper.PFT_NONZERO).Childs)
    except pyclipper.ClipperException:  # none encloses anything
        return
    for outer in pending:
        pending += [inner for hole in outer.Childs for inner in hole.Childs]
        yield [np.array(node.Contour, np.float64) for node in (outer, *outer.Childs)]


def _extruded(islands: list[list[Loop]], has_sides: bool) -> list[np.ndarray]:
    """Each vertex's place in the plane, normal, and 1 at the front or -1 at the back; and the faces."""
    parts, first = [(np.zeros((0, 2)), np.zeros((0, 3)), np.zeros(0), np.zeros((0, 3), int))], 0
    for island in islands:
        corners, ends = np.concatenate(island), np.cumsum([len(loop) for loop in island], dtype=np.uint32)
        # earcut drops a corner that is in line with two others, which would leave a seam open.
        askew = corners + 1e-4 * np.random.default_rng(0).random(corners.shape)
        ears = mapbox_earcut.triangulate_float64(askew, ends).reshape(-1, 3)
        pieces = [
            (corners, np.tile((0, 0, side), (len(corners), 1)), np.full(len(corners), side), ears[:, ::side])
            for side in ((1, -1) if has_sides else (1,))
        ]
        for flat, normals, sides, faces in pieces + [_wall(loop) for loop in island if has_sides]:
            parts.append((flat, normals, sides, faces + first))
            first += len(flat)
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _wall(loop: Loop) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Four vertices an edge. It is smooth where the outline bends gently."""
    ends = np.roll(loop, -1, axis=0)
    outward = (ends - loop)[:, ::-1] * (1, -1)
    lengths = np.hypot(*outward.T)[:, None]
    outward /= lengths
    normals = []
    for shift in (1, -1):
        other = np.roll(outward, shift, axis=0)
        is_gentle = (other * outward).sum(axis=1, keepdims=True) > CREASE
        # The longer edge has more say, so that a straight one stays flat beside a curve.
        blend = outward * lengths + other * np.roll(lengths, shift, axis=0) * is_gentle
        normals.append(np.c_[blend / np.hypot(*blend.T)[:, None], np.zeros(len(loop))])
    faces = 4 * np.arange(len(loop))[:, None, None] + np.array([(0, 2, 3), (0, 3, 1)])
    return (
        np.stack([loop, ends] * 2, axis=1).reshape(-1, 2),
        np.stack(normals * 2, axis=1).reshape(-1, 3),
        np.tile((1, 1, -1, -1), len(loop)),
        faces.reshape(-1, 3),
    )
