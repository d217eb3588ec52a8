"""Reads 3MF: its core, and the materials and production extensions."""

import zipfile

import numpy as np

from engine.assets.isolated import call_isolated
from engine.assets.meshfiles.assembly import PLAIN, Branch, assemble
from engine.assets.meshfiles.phong import NOT_METAL, Phong
from engine.assets.meshfiles.polygons import ABSENT, Arrays, Attribute, Polygons, meshes_of
from engine.assets.meshfiles.threemf_package import NONE, Group, Key, Object, Package, read_package
from engine.assets.meshfiles.triangulation import check_triangle_count
from engine.assets.source import MAX_FILE_BYTES, Source, brief
from engine.content.colors import srgb_to_linear
from engine.content.model import MAX_NODE_DEPTH, MAX_NODES, Model
from engine.content.textures import Texture
from engine.core.errors import RaywalkError

MOST_PLAIN_COLORS = 32  # up to so many in an object become materials, which can be edited
_WRAPS = {"mirror": "mirror", "clamp": "clamp", "none": "clamp"}


def read_3mf(source: Source) -> Model:
    package = call_isolated(read_package, source.path, size=_unpacked_size(source))
    source.up = "z"
    for what in package.skipped:
        source.skip(what)
    check_triangle_count(sum(len(found.triangles) // 3 for found in package.objects.values()))
    if not package.items:
        raise RaywalkError("its build lists no objects")
    meshes, branches = _Meshes(source, package), [Branch(matrix=np.diag([*[package.unit] * 3, 1.0]))]
    pending = [(key, matrix, 0, 1) for key, matrix in reversed(package.items)]
    while pending:
        key, matrix, parent, depth = pending.pop()
        if (found := package.objects.get(key)) is None:
            raise RaywalkError(f"it uses object {key[1]}, which it does not hold")
        if depth > MAX_NODE_DEPTH or len(branches) > MAX_NODES:
            raise RaywalkError(f"object {key[1]} contains itself, or makes more than {MAX_NODES:,} nodes")
        pending += [(part, at, len(branches), depth + 1) for part, at in reversed(found.components)]
        branches.append(Branch(found.name, parent, meshes.of(key), matrix))
    return assemble(source, branches, meshes.made)


def _unpacked_size(source: Source) -> int:
    try:
        with zipfile.ZipFile(source.path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        raise RaywalkError("it is cut short, or not 3MF: it is no zip archive") from None
    if size > MAX_FILE_BYTES:
        raise RaywalkError(f"it unpacks to {size:,} bytes, over the limit of {MAX_FILE_BYTES:,}")
    return size


class _Meshes:
    """Makes each object's meshes once, one for each of its materials."""

    def __init__(self, source: Source, package: Package) -> None:
        self.made: list[tuple[Phong, Arrays]] = []
        self._source, self._package = source, package
        self._numbers: dict[Key, list[int]] = {}
        self._phongs: dict[object, Phong] = {}

    def of(self, key: Key) -> list[int]:
        if key not in self._numbers:
            found, start = self._package.objects[key], len(self.made)
            if found.triangles:
                self.made += self._split(key, found)
            self._numbers[key] = list(range(start, len(self.made)))
        return self._numbers[key]

    def _split(self, key: Key, found: Object) -> list[tuple[Phong, Arrays]]:
        points, corners = np.reshape(found.vertices, (-1, 3)), np.asarray(found.triangles)
        if not 0 <= corners.min() <= corners.max() < len(points):
            raise RaywalkError(f"a triangle of object {key[1]} uses a vertex past its {len(points):,}")
        count, own = len(corners) // 3, np.reshape(found.properties, (-1, 5)).astype(np.int32)
        groups, members = np.full(count, found.default[0]), np.full((count, 3), found.default[1])
        groups[own[:, 0]], members[own[:, 0]] = own[:, 1], own[:, 2:]
        parts, phongs = np.zeros(count, np.int64), [PLAIN]
        polygons = Polygons(points, corners, np.full(count, 3), parts=parts)
        for number in np.unique(groups[groups != NONE]).tolist():
            chosen, group = groups == number, self._package.groups.get((key[0], number))
            if group is None or group.kind in ("compositematerials", "multiproperties"):
                self._source.skip(f"property group {number} ({group.kind if group else 'it is missing'})")
                continue
            rows = members[chosen]
            if not 0 <= rows.min() <= rows.max() < len(group.members):
                raise RaywalkError(f"object {key[1]} uses a property past the end of group {number}")
            used, places = np.unique(rows[:, 0], return_inverse=True)
            is_plain = len(used) <= MOST_PLAIN_COLORS and (rows == rows[:, :1]).all()
            if group.texture:
                parts[chosen] = len(phongs)
                phongs.append(self._textured(group.texture))
                _add_values(polygons, "uvs", np.array(group.members), chosen, rows)
            elif is_plain or group.kind == "basematerials":
                parts[chosen] = len(phongs) + places
                phongs += [self._colored(group, member) for member in used.tolist()]
            else:
                _add_values(polygons, "colors", np.array(group.members)[:, :3], chosen, rows)
        return [(phongs[part], arrays) for part, arrays in meshes_of(self._source, polygons).items()]

    def _colored(self, group: Group, member: int) -> Phong:
        name, (*color, alpha) = group.names[member], group.members[member]
        numbers = {"kd": srgb_to_linear(color).tolist(), "d": [alpha if group.kind == "basematerials" else 1]}
        return self._phongs.setdefault((name, group.members[member]), Phong(name, NOT_METAL | numbers))

    def _textured(self, key: Key) -> Phong:
        if key not in self._phongs:
            phong = self._phongs[key] = Phong("", NOT_METAL)
            given, data = self._package.textures.get(key, ({"path": str(key[1])}, None))
            if data is None:
                self._source.skip(f"texture {brief(given['path'])} (it is not in the package)")
            else:
                across, down = (_WRAPS.get(given.get(f"tilestyle{axis}", ""), "repeat") for axis in "uv")
                phong.maps["kd"] = Texture(
                    self._source.image(brief(given["path"]), data),
                    wrap=(across, down),
                    filter="nearest" if given.get("filter") == "nearest" else "linear",
                )
        return self._phongs[key]


def _add_values(
    polygons: Polygons, name: str, values: np.ndarray, chosen: np.ndarray, rows: np.ndarray
) -> None:
    """Gives the corners of the `chosen` triangles their `rows` of `values`."""
    known = polygons.attributes.get(name) or Attribute(values[:0])
    joined = np.full(len(polygons.corners), ABSENT) if known.rows is None else known.rows
    joined.reshape(-1, 3)[chosen] = rows + len(known.values)
    polygons.attributes[name] = Attribute(np.concatenate([known.values, values]), joined)
