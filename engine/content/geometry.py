"""The triangles of a shape."""

import functools
import hashlib
from dataclasses import dataclass

import numpy as np

MAX_TRIANGLES = 50_000_000
VERTEX_ATTRIBUTES = ("normals", "uvs", "uvs2", "colors", "tangents")


@dataclass(frozen=True, eq=False)
class Geometry:
    """Faces wind anticlockwise seen from the front. Without normals it is flat-shaded, unless `smooth`.

    With a `color_map`, the vertices' `shares` of its length are blended, and then looked up in it.
    """

    vertices: np.ndarray
    faces: np.ndarray
    normals: np.ndarray | None = None
    uvs: np.ndarray | None = None
    uvs2: np.ndarray | None = None
    colors: np.ndarray | None = None
    tangents: np.ndarray | None = None
    smooth: bool = False
    shares: np.ndarray | None = None
    color_map: np.ndarray | None = None

    @functools.cached_property
    def digest(self) -> bytes:
        """Equal for equal triangles, whatever their shading."""
        digest = hashlib.sha1(self.vertices.data)
        digest.update(self.faces.data)
        return digest.digest() + repr((self.vertices.shape, self.vertices.dtype.char)).encode()

    @functools.cached_property
    def bounds(self) -> np.ndarray:
        """The low and high corners of the finite vertices, as a (2, 3) array."""
        columns = np.ascontiguousarray(self.vertices.T)
        if not np.isfinite(columns).all():
            columns = columns[:, np.isfinite(columns).all(axis=0)]
        if not columns.size:
            return np.zeros((2, 3))
        return np.array([columns.min(axis=1), columns.max(axis=1)], np.float64)

    @functools.cached_property
    def pivot(self) -> np.ndarray:
        """The point that `local_vertices` are measured from: float32 has few digits left far from zero."""
        low, high = self.bounds
        centre = (low + high) / 2
        return centre if np.abs(centre).max() > 16 * (high - low).max() else np.zeros(3)

    @functools.cached_property
    def local_vertices(self) -> np.ndarray:
        local = np.asarray(self.vertices - self.pivot if self.pivot.any() else self.vertices, np.float32)
        local.flags.writeable = False
        return local
