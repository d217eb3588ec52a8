"""Reads PLY: what its elements mean. Each property is taken out as it is used, and the rest are named."""

import re

import numpy as np

from engine.assets.meshfiles import mtl
from engine.assets.meshfiles.assembly import PLAIN, Branch, as_fractions, assemble
from engine.assets.meshfiles.phong import Phong
from engine.assets.meshfiles.ply_elements import Element, Property, read_elements
from engine.assets.meshfiles.polygons import ABSENT, Attribute, Polygons, meshes_of
from engine.assets.meshfiles.text import printable
from engine.assets.meshfiles.triangulation import check_triangle_count
from engine.assets.source import Source, brief
from engine.content.colors import srgb_to_linear
from engine.content.materials import Matte
from engine.content.model import Model, Piece, RoundPart
from engine.content.rounds import Rounds
from engine.content.textures import Texture
from engine.content.thickness import fitted_points, fitted_segments
from engine.core.errors import RaywalkError

_COLORS = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_NORMALS = ("nx ny nz", "normal_x normal_y normal_z")
_UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_INDICES = ("vertex_indices", "vertex_index")
_VALUES = re.compile(r"intensity|value|quality|scalar\w*", re.IGNORECASE)
_TEXTURE_FILE = re.compile(r"(?:comment|obj_info)\s+TextureFile:?\s+(.+)", re.IGNORECASE)


def read_ply(source: Source) -> Model:
    elements, remarks = read_elements(source)
    vertex, face = (elements.get(name, Element(name, 0)) for name in ("vertex", "face"))
    if face.count or (elements.get("tristrips") or face).count:
        model = _surfaces(source, elements, remarks, vertex, face)
    else:
        model = _points_or_edges(source, vertex, elements.get("edge"))
    for element in elements.values():
        if element.properties and element.count:
            names = ", ".join(brief(printable(name)) for name in list(element.properties)[:20])
            source.skip(f"the properties {names} of its {brief(printable(element.name))} elements")
    return model


def _points_or_edges(source: Source, vertex: Element, edge: Element | None) -> Model:
    if not vertex.count:
        raise RaywalkError("it has no vertices")
    points, rows = _points(vertex), _point_colors(source, vertex)
    _take(vertex, *_NORMALS)  # a ball has its own
    shape: Rounds | None
    try:
        if edge and edge.count and (ends := _take(edge, "vertex1 vertex2")) is not None:
            ends = _checked_indices(ends, len(points), "an edge")
            rows = _point_colors(source, edge) or {name: each[ends] for name, each in rows.items()}
            shape = fitted_segments(points[ends], **rows)
        else:
            radii = _take(vertex, "radius")
            is_sized = radii is not None and radii.min() >= 0 and 0 < radii.max() < np.inf
            shape = fitted_points(points, radii[:, 0] if radii is not None and is_sized else None, **rows)
    except ValueError as error:
        raise RaywalkError(str(error)) from None
    if shape is None:
        raise RaywalkError("none of its coordinates are finite")
    return Model((Piece(rounds=(RoundPart(shape, Matte(0.9 if rows else 0.6)),)),))


def _point_colors(source: Source, element: Element) -> dict[str, np.ndarray]:
    """Its `colors`, or else its `values`."""
    colors = _colors(source, element)
    if colors is None and (harmonics := _take(element, "f_dc_0 f_dc_1 f_dc_2")) is not None:
        colors = 0.5 + harmonics / (2 * np.sqrt(np.pi))  # of Gaussian splats
    if colors is not None and (colors > 0).any():  # tools fill an unused set with black
        return {"colors": srgb_to_linear(np.nan_to_num(colors.astype(np.float32, copy=False)).clip(0, 1))}
    values = _take(element, *filter(_VALUES.fullmatch, element.properties))
    return {} if values is None else {"values": values[:, 0]}


def _surfaces(
    source: Source, elements: dict[str, Element], remarks: list[str], vertex: Element, face: Element
) -> Model:
    polygons = _polygons(vertex, face, elements.get("tristrips"))
    attributes = {
        "normals": _by_point(_take(vertex, *_NORMALS)),
        "uvs": _by_corner(source, face, polygons, "texcoord", 2) or _by_point(_take(vertex, *_UVS)),
        "colors": _best_colors(source, vertex, face, elements.get("material"), polygons),
    }
    polygons.attributes = {name: attribute for name, attribute in attributes.items() if attribute}
    pictures = [found[1] for remark in remarks if (found := _TEXTURE_FILE.match(remark))]
    polygons.parts = _texture_numbers(vertex, face, polygons)
    meshes = meshes_of(source, polygons)
    phongs = {number: _phong(source, pictures, number) for number, mesh in meshes.items() if "uvs" in mesh}
    for number, name in enumerate(pictures):
        if number not in phongs:
            source.skip(f"texture {brief(printable(name))} (no face has coordinates in it)")
    pairs = [(phongs.get(number, PLAIN), arrays) for number, arrays in meshes.items()]
    return assemble(source, [Branch(meshes=list(range(len(pairs))))], pairs)


def _take(element: Element, *spellings: str) -> np.ndarray | None:
    """The columns that one of `spellings` names."""
    for names in map(str.split, spellings):
        if all(name in element.properties and element.properties[name].lengths is None for name in names):
            return np.stack([element.properties.pop(name).values for name in names], axis=1)
    return None


def _take_list(element: Element, *names: str) -> tuple[np.ndarray, np.ndarray] | None:
    """Its values and its lengths."""
    for name in names:
        if name in element.properties and (lengths := element.properties[name].lengths) is not None:
            return element.properties.pop(name).values, lengths
    return None


def _polygons(vertex: Element, face: Element, strips: Element | None) -> Polygons:
    """Faces come before the triangles of strips."""
    lists = [_take_list(face, *_INDICES)] if face.count else []
    if strips:
        lists.append((found := _take_list(strips, *_INDICES)) and _faces_of_strips(*found))
    if any(found is None for found in lists):
        raise RaywalkError("its faces have no 'vertex_indices' list")
    check_triangle_count(len(lists) if vertex.count else 0)
    points = _points(vertex)
    indices, sizes = map(np.concatenate, zip(*filter(None, lists), strict=True))
    return Polygons(points, _checked_indices(indices, len(points), "a face"), sizes)


def _points(vertex: Element) -> np.ndarray:
    if (points := _take(vertex, "x y z")) is None:
        raise RaywalkError("its vertices have no 'x', 'y' and 'z'")
    return points if points.dtype == np.float32 else points.astype(np.float64)


def _checked_indices(indices: np.ndarray, count: int, user: str) -> np.ndarray:
    whole = indices.astype(np.int32)
    if (wrong := (whole < 0) | (whole >= count) | (whole != indices)).any():
        raise RaywalkError(
            f"{user} uses vertex {indices[wrong][0]:.12g}, but there are only {count:,} vertices"
        )
    return whole


def _faces_of_strips(values: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A strip ends with its list, or at a -1."""
    indices = np.insert(values.astype(np.int64).astype(np.int32), np.cumsum(lengths), -1)
    places = np.arange(len(indices))
    since_start = places - np.maximum.accumulate(np.where(indices < 0, places + 1, 0))
    faces = np.c_[indices[:-2], indices[1:-1], indices[2:]]
    odd = since_start[:-2] % 2 == 1
    faces[odd] = faces[odd][:, [1, 0, 2]]
    faces = faces[(faces >= 0).all(axis=1) & (faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return faces.ravel(), np.full(len(faces), 3)


def _by_point(values: np.ndarray | None) -> Attribute | None:
    return None if values is None else Attribute(values)


def _for_all(polygons: Polygons, by_face: np.ndarray, filler: int = ABSENT) -> np.ndarray:
    """Adds a filler for each triangle of a strip."""
    return np.pad(by_face.astype(np.int64), (0, len(polygons.sizes) - len(by_face)), constant_values=filler)


def _by_corner(source: Source, face: Element, polygons: Polygons, name: str, width: int) -> Attribute | None:
    """From a list with `width` numbers for each corner. A face that has none has an empty list."""
    if (found := _take_list(face, name)) is None:
        return None
    values, lengths = found[0], _for_all(polygons, found[1], 0)
    fits = lengths == width * polygons.sizes
    if lengths[~fits].any():
        source.skip(f"the {brief(name)} lists that do not have {width} numbers a corner")
    if not fits.any():
        return None
    rows = np.repeat(fits, polygons.sizes)
    return Attribute(
        values[np.repeat(fits, lengths)].reshape(-1, width), np.where(rows, rows.cumsum() - 1, ABSENT)
    )


def _fractions(values: np.ndarray, stored: Property) -> np.ndarray:
    if stored.type.kind == "f":
        return as_fractions(values)
    if stored.type.itemsize == 1:
        return np.where(values < 0, values + np.float32(256), values) / np.float32(255)  # "char" for bytes
    return values / (65535 if values.max() > 255 else 255)


def _colors(source: Source, element: Element) -> np.ndarray | None:
    stored = dict(element.properties)
    for names in _COLORS:
        if (values := _take(element, names)) is not None:
            alpha = _take(element, "alpha", "diffuse_alpha", "a")
            if alpha is not None and not (alpha.min() == alpha.max() and alpha.max() in (1, 255, 65535)):
                source.skip(f"the alpha of its {brief(element.name)} colours")
            return _fractions(values, stored[names.split()[0]])
    return None


def _best_colors(
    source: Source, vertex: Element, face: Element, material: Element | None, polygons: Polygons
) -> Attribute | None:
    """Tools save every set of colours that they hold, and fill an unused one with a grey."""
    found = {"vertex": _by_point(_colors(source, vertex))}
    stored = face.properties.get("color")
    if stored and (corner := _by_corner(source, face, polygons, "color", 3)):
        found["corner"] = Attribute(_fractions(corner.values, stored), corner.rows)
    if (colors := _colors(source, face)) is not None:
        found["face"] = polygons.by_polygon(colors, _for_all(polygons, np.arange(len(colors))))
    numbers = _numbers(vertex, face, polygons, "material_index") if material else None
    if material and numbers is not None and (palette := _colors(source, material)) is not None:
        found["material"] = polygons.by_polygon(palette, np.where(numbers < len(palette), numbers, ABSENT))

    def worth(kind: str) -> tuple[bool, bool]:
        values = sets[kind].values
        return bool((values != values[0]).any()), bool(values.min() != values.max())

    sets = {kind: attribute for kind, attribute in found.items() if attribute}
    if len(sets) < 2:
        return next(iter(sets.values()), None)
    best = max(sets, key=worth)
    for kind in sets:
        if kind != best:
            source.skip(f"{kind} colours ({best} colours take their place)")
    return sets[best]


def _numbers(vertex: Element, face: Element, polygons: Polygons, *names: str) -> np.ndarray | None:
    """A whole number for each polygon: its own, or that of its first vertex. ABSENT if it is negative."""
    if (numbers := _take(face, *names)) is not None:
        return np.maximum(_for_all(polygons, numbers[:, 0]), ABSENT)
    if (numbers := _take(vertex, *names)) is not None and len(polygons.corners):
        firsts = _at_first_corners(polygons, polygons.corners)
        return np.maximum(numbers[firsts, 0].astype(np.int64), ABSENT)
    return None


def _texture_numbers(vertex: Element, face: Element, polygons: Polygons) -> np.ndarray | None:
    """ABSENT for a face without texture coordinates, which would otherwise show a corner of the picture."""
    numbers = _numbers(vertex, face, polygons, "texnumber", "texture_index")
    uvs = polygons.attributes.get("uvs")
    if uvs is None or uvs.rows is None or (uvs.rows != ABSENT).all():
        return numbers
    return np.where(
        _at_first_corners(polygons, uvs.rows) == ABSENT, ABSENT, 0 if numbers is None else numbers
    )


def _at_first_corners(polygons: Polygons, by_corner: np.ndarray) -> np.ndarray:
    return by_corner.take(np.cumsum(polygons.sizes) - polygons.sizes, mode="clip")


def _phong(source: Source, pictures: list[str], number: int) -> Phong:
    if number == ABSENT or not pictures:
        return PLAIN
    if number >= len(pictures):
        source.skip(f"texture number {number} (the header names only {len(pictures)})")
        return PLAIN
    name = pictures[number].replace("<this>", source.path.stem)  # MeshLab's word for the model's own name
    image = source.image_file(*mtl.places_of(name))
    return Phong("", PLAIN.numbers, {"kd": Texture(image)}) if image else PLAIN
