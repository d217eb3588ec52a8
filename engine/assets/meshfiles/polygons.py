"""Polygons as mesh files store them, and the way from those to meshes with one index a corner."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from engine.assets.meshfiles.triangulation import patches_of, summed, triangulate
from engine.assets.source import Source
from engine.content.model import MAX_NODES
from engine.core.errors import RaywalkError
from engine.core.kernels import kernel

ABSENT = -1
LONGEST_SEARCH = 16  # past this many variants of one point, a copy is cheaper than the search for a twin

Arrays = dict[str, np.ndarray]


@dataclass
class Attribute:
    """`rows` picks a value for each corner, or is ABSENT there. Without it there is a value a point."""

    values: np.ndarray
    rows: np.ndarray | None = None


@dataclass
class Polygons:
    """Each takes `sizes` of `corners` in a row, which are indices of `points`.

    `attributes` go by the names of `Mesh`, but colours are sRGB or NaN, and V runs upward. Each polygon has
    a number in `parts`, which says what mesh it joins, and in `smoothing`, where 0 is flat.
    """

    points: np.ndarray
    corners: np.ndarray
    sizes: np.ndarray
    attributes: dict[str, Attribute] = field(default_factory=dict)
    parts: np.ndarray | None = None
    smoothing: np.ndarray | None = None

    def by_polygon(self, values: np.ndarray, rows: np.ndarray | None = None) -> Attribute:
        return Attribute(values, np.repeat(np.arange(len(values)) if rows is None else rows, self.sizes))


def meshes_of(source: Source, polygons: Polygons) -> dict[int, Arrays]:
    """The arrays of a `Mesh` for each part that has triangles."""
    if (polygons.sizes < 3).any():
        source.skip("faces with fewer than three corners")
    triangles, owners = triangulate(polygons.points, polygons.corners, polygons.sizes)
    numbers, edges = [0], np.array([0, len(owners)])
    if polygons.parts is not None:
        order = np.argsort(parts := polygons.parts[owners], kind="stable")
        triangles, owners, parts = triangles.take(order, axis=0), owners[order], parts[order]
        edges = np.concatenate([[0], np.flatnonzero(np.diff(parts)) + 1, [len(parts)]])
        numbers = parts[edges[:-1]].tolist()
    if len(numbers) > MAX_NODES:
        raise RaywalkError(f"it has more groups and materials than the limit of {MAX_NODES:,}")
    attributes = polygons.attributes | _completed_normals(polygons, triangles, owners)
    indexed = [attribute.rows for attribute in attributes.values() if attribute.rows is not None]
    if not indexed and len(numbers) == 1:
        faces, is_used = polygons.corners.take(triangles), np.zeros(len(polygons.points), bool)
        is_used[faces] = True
        if is_used.all():  # the file's own vertices will do, in their order
            return {numbers[0]: _gathered(polygons, attributes, None) | {"faces": faces}}
    keys = np.array([polygons.corners, *indexed], np.int32)
    faces, firsts, earlier = np.empty((3, triangles.size), np.int32)
    latest = np.full(len(polygons.points), ABSENT, np.int32)
    ends = _weld(keys, triangles.ravel(), 3 * edges, latest, earlier, faces, firsts)
    meshes = {}
    for part, (start, stop) in enumerate(itertools.pairwise([0, *ends.tolist()])):
        arrays = _gathered(polygons, attributes, firsts[start:stop])
        meshes[numbers[part]] = arrays | {"faces": faces.reshape(-1, 3)[edges[part] : edges[part + 1]]}
    return meshes


def _gathered(polygons: Polygons, attributes: dict[str, Attribute], corners: np.ndarray | None) -> Arrays:
    """A vertex for each of `corners`, or for each point."""
    arrays, points = {}, None if corners is None else polygons.corners[corners]
    for name, attribute in (attributes | {"vertices": Attribute(polygons.points)}).items():
        rows = points if attribute.rows is None else attribute.rows[corners]
        if rows is None:
            arrays[name] = attribute.values
        elif not (is_absent := rows == ABSENT).all():
            values = attribute.values.take(rows, axis=0)
            arrays[name] = np.where(is_absent[:, None], np.nan, values) if is_absent.any() else values
    if "uvs" in arrays:
        arrays["uvs"] = np.nan_to_num(arrays["uvs"], posinf=0, neginf=0) * (1, -1) + (0, 1)
    return arrays


def _completed_normals(polygons: Polygons, triangles: np.ndarray, owners: np.ndarray) -> dict[str, Attribute]:
    """Normals for the corners that lack one, where they are smooth or others have one."""
    given, groups = polygons.attributes.get("normals"), polygons.smoothing
    if given is None and (groups is None or not groups.any()):
        return {}
    given = given or Attribute(np.zeros((0, 3)), np.full(len(polygons.corners), ABSENT))
    if given.rows is None or groups is None or (given.rows != ABSENT).all():
        return {}
    patches = patches_of(polygons.points, polygons.corners[triangles])
    flat = summed(patches, owners, len(polygons.sizes))
    polygon = np.repeat(np.arange(len(flat)), polygons.sizes)
    # Exporters repeat a point along a seam of the texture, which is no crease.
    bits = (polygons.points + 0.0).view(np.uint64)
    mixed = (bits ^ (bits >> np.uint64(29))) @ np.array(
        [0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 1], np.uint64
    )
    shared = np.unique(mixed, return_inverse=True)[1][polygons.corners]
    if groups.min() != groups.max():
        shared = np.unique(groups[polygon] * len(bits) + shared, return_inverse=True)[1]
    around = _unit(flat).take(polygon, axis=0)
    smooth = summed(around, shared, 0)
    # The two sides of a sheet cancel, and what remains may point anywhere.
    agrees = np.einsum("ij,ij->i", smooth.take(shared, axis=0), around) > 0.1
    made = np.where((groups[polygon] != 0) & agrees, len(flat) + shared, polygon)
    rows = np.where(given.rows == ABSENT, len(given.values) + made, given.rows)
    return {"normals": Attribute(np.concatenate([given.values, _unit(flat), _unit(smooth)]), rows)}


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-300)[:, None]


@kernel
def _weld(
    keys: np.ndarray,
    corners: np.ndarray,
    edges: np.ndarray,
    latest: np.ndarray,
    earlier: np.ndarray,
    faces: np.ndarray,
    firsts: np.ndarray,
) -> np.ndarray:
    """Gives one vertex to the `corners` of a part whose columns of `keys` are equal.

    Fills `faces` with each corner's vertex within its part, and `firsts` with a corner of each vertex.
    `latest` and `earlier` chain the vertices of a point. Returns where each part's vertices end.
    """
    ends, count = np.empty(len(edges) - 1, np.int64), 0
    for part in range(len(ends)):
        start = count
        for place in range(edges[part], edges[part + 1]):
            corner = corners[place]
            point = keys[0, corner]
            vertex, is_twin = latest[point], False
            for _ in range(LONGEST_SEARCH):
                if vertex < start:
                    break
                is_twin = True
                for row in range(1, len(keys)):
                    is_twin &= keys[row, firsts[vertex]] == keys[row, corner]
                if is_twin:
                    break
                vertex = earlier[vertex]
            if not is_twin:
                vertex, count = count, count + 1
                firsts[vertex], earlier[vertex], latest[point] = corner, latest[point], vertex
            faces[place] = vertex - start
        ends[part] = count
    return ends
