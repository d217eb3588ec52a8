"""Cuts polygons into triangles that keep their winding."""

import numpy as np

from engine.content.geometry import MAX_TRIANGLES
from engine.core.errors import RaywalkError

MAX_CONCAVE_CORNERS = 100_000


def ranks(sizes: np.ndarray) -> np.ndarray:
    """Counts from 0 within each of several runs of `sizes`."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def check_triangle_count(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise RaywalkError(f"its {count:,} triangles are over the limit of {MAX_TRIANGLES:,}")
    if not count:
        raise RaywalkError("it has no faces, and lines and point clouds are read only from PLY and glTF")


def triangulate(points: np.ndarray, corners: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each triangle's three places in `corners`, and its polygon, which takes `sizes` corners in a row."""
    counts = np.maximum(sizes - 2, 0)
    check_triangle_count(int(counts.sum()))
    if (sizes == 3).all():
        return np.arange(len(corners), dtype=np.int32).reshape(-1, 3), np.arange(len(sizes), dtype=np.int32)
    starts, owners = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), counts)
    second = starts[owners] + ranks(counts) + 1
    triangles = np.stack([starts[owners], second, second + 1], axis=1)

    # A fan is right unless one of its triangles faces the other way than the polygon.
    patches = patches_of(points, corners[triangles])
    normals = summed(patches, owners, len(sizes))
    folded = np.zeros(len(sizes), bool)
    folded[owners[np.einsum("ij,ij->i", patches, normals[owners]) < 0]] = True
    quads = (folded & (sizes == 4))[owners]
    first = triangles[quads, :1]
    triangles[quads] = first + (triangles[quads] - first + 1) % 4  # by the other diagonal
    kept, first_triangles = np.ones(len(owners), bool), np.cumsum(counts) - counts
    for polygon in np.flatnonzero(folded & (sizes > 4)).tolist():
        start, place = starts[polygon], first_triangles[polygon]
        ears = _ears(points[corners[start : start + sizes[polygon]]], normals[polygon])[: counts[polygon]]
        triangles[place : place + len(ears)] = start + ears
        kept[place + len(ears) : place + counts[polygon]] = False
    check_triangle_count(int(kept.sum()))
    return triangles[kept].astype(np.int32), owners[kept].astype(np.int32)


def patches_of(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Each triangle's normal, twice as long as its area. Zero where it is not finite."""
    a, b, c = (points.take(column, axis=0) for column in faces.T)
    patches = np.cross(b - a, c - a)
    patches[~np.isfinite(patches)] = 0
    return patches


def summed(rows: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """The sum of the `rows` of each of `count` owners."""
    return np.stack([np.bincount(owners, column, count) for column in rows.T], axis=1)


def _ears(outline: np.ndarray, normal: np.ndarray) -> np.ndarray:
    import mapbox_earcut

    if len(outline) > MAX_CONCAVE_CORNERS:
        raise RaywalkError(f"a concave face has more corners than the limit of {MAX_CONCAVE_CORNERS:,}")
    axis = np.abs(normal).argmax()
    flat = np.ascontiguousarray((outline - outline[0])[:, [(axis + 1) % 3, (axis + 2) % 3]], np.float64)
    if not np.isfinite(flat).all():
        return np.zeros((0, 3), np.int64)
    ears = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    return ears if normal[axis] > 0 else ears[:, ::-1]  # they come anticlockwise
