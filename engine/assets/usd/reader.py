"""Reads USD and USDZ, through Pixar's library in a child process."""

from pathlib import Path

import numpy as np

from engine.assets.isolated import call_isolated
from engine.assets.meshfiles.assembly import Branch, checked_mesh, model_of_parts
from engine.assets.meshfiles.polygons import Attribute, Polygons, meshes_of
from engine.assets.meshfiles.triangulation import check_triangle_count, ranks
from engine.assets.placing import unsheared_placement
from engine.assets.source import Source, brief, require_extra
from engine.assets.usd.found import Found, FoundMesh, Primvar
from engine.assets.usd.materials import Materials
from engine.content.materials import Material
from engine.content.model import Model, Part
from engine.core.errors import RaywalkError

OTHER_LAYERS_BYTES = 200 << 20  # a small file may refer to large ones
HOLE = -1
PLAIN_COLOR = (0.6, 0.6, 0.6)


def read_usd(source: Source) -> Model:
    require_extra("usd", module="pxr", package="usd-core")
    found = call_isolated(_read_stage, source.path, size=source.path.stat().st_size + OTHER_LAYERS_BYTES)
    source.up = found.up
    for what in found.skipped:
        source.skip(what)
    for file in found.files:
        source.watch(Path(file))
    check_triangle_count(sum(int(np.maximum(mesh.sizes - 2, 0).sum()) for mesh in found.meshes))
    builder = _Parts(source, found)
    try:
        numbers = [builder.add(mesh) for mesh in found.meshes]
    except (ValueError, TypeError) as error:
        raise RaywalkError(f"it is inconsistent: {error}") from None
    branches = [
        Branch(node.name, node.parent, [] if node.mesh is None else numbers[node.mesh], node.matrix)
        for node in found.nodes
    ]
    instanced = []
    for index, node in enumerate(found.nodes):
        if node.copies is None:
            continue
        if instances := unsheared_placement(node.copies):
            instanced.append((branches[index], instances))
        else:
            meshes, branches[index].meshes = branches[index].meshes, []
            branches += [Branch("", index, meshes, matrix) for matrix in node.copies]
    model = model_of_parts(branches, builder.parts)
    for branch, instances in instanced:
        model.pieces[branch.piece].instances = instances
    return model


def _read_stage(path: Path) -> Found:
    from engine.assets.usd.stage import read_stage  # only the child loads the library

    return read_stage(path)


class _Parts:
    def __init__(self, source: Source, found: Found) -> None:
        self.parts: list[Part] = []
        self._source, self._surfaces = source, found.surfaces
        self._converter = Materials(source, found)
        self._materials: dict[object, Material] = {}

    def add(self, mesh: FoundMesh) -> list[int]:
        """Returns the indices of its parts."""
        start = len(self.parts)
        if not (mesh.sizes > 2).any():
            return []
        for number, arrays in meshes_of(self._source, _polygons(mesh)).items():
            if number == HOLE:
                continue
            key, colors = mesh.materials[number], arrays.pop("colors", None)
            if key and "diffuseColor" not in self._surfaces[key].primvars:
                colors = None
            tint = PLAIN_COLOR if colors is None else tuple(np.clip(colors[0], 0, 1).tolist())
            if colors is not None and (key or (colors != colors[0]).any()):
                arrays["colors"], tint = np.clip(colors, 0, 1), (1, 1, 1)
            if (key or tint) not in self._materials:
                made = self._converter.of(self._surfaces[key]) if key else Material(tint)
                self._materials[key or tint] = made
            self.parts.append(Part(checked_mesh(arrays), self._materials[key or tint]))
        return list(range(start, len(self.parts)))


def _polygons(mesh: FoundMesh) -> Polygons:
    sizes, corners = mesh.sizes, mesh.corners
    if sizes.min() < 0 or sizes.sum() != len(corners) or not _are_within(corners, len(mesh.points)):
        raise ValueError(f"the faces of {brief(mesh.name)} do not fit its points")
    order: np.ndarray | slice = slice(None)
    if mesh.is_left_handed:
        order = np.repeat(np.cumsum(sizes) - 1, sizes) - ranks(sizes)
    parts = np.zeros(len(sizes), np.int32)
    for number, faces in [*enumerate(mesh.subsets, 1), (HOLE, mesh.holes)]:
        if not _are_within(faces, len(sizes)):
            raise ValueError(f"a subset of {brief(mesh.name)} names a face that it lacks")
        parts[faces] = number
    polygons = Polygons(
        mesh.points.astype(np.float64), corners[order], sizes, parts=parts if parts.any() else None
    )
    for name, primvar in mesh.primvars.items():
        attribute = polygons.attributes[name] = _attribute(mesh, name, primvar)
        attribute.rows = None if attribute.rows is None else attribute.rows[order]
    if mesh.is_subdivided and "normals" not in mesh.primvars:
        polygons.smoothing = np.ones(len(sizes), np.int64)
    return polygons


def _attribute(mesh: FoundMesh, name: str, primvar: Primvar) -> Attribute:
    values, rows, interpolation = primvar
    rows = np.arange(len(values)) if rows is None else rows
    counts = {"constant": 1, "uniform": len(mesh.sizes), "faceVarying": len(mesh.corners)}
    if len(rows) < counts.get(interpolation, len(mesh.points)) or not _are_within(rows, len(values)):
        raise ValueError(f"{brief(mesh.name)} has too few {name}")
    if interpolation == "faceVarying":
        return Attribute(values, rows[: len(mesh.corners)])
    if interpolation == "uniform":
        return Attribute(values, np.repeat(rows[: len(mesh.sizes)], mesh.sizes))
    return Attribute(values[np.resize(rows[:1] if interpolation == "constant" else rows, len(mesh.points))])


def _are_within(indices: np.ndarray, count: int) -> bool:
    return not len(indices) or bool(0 <= indices.min() <= indices.max() < count)
