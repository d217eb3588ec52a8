"""Quads and coloured faces, as the triangles and vertex colours that are drawn."""

import numpy as np

from engine.content.geometry import VERTEX_ATTRIBUTES, Geometry


def frozen(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def split_quads(vertices: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """Two triangles each, cut along the diagonal that stays inside."""
    with np.errstate(all="ignore"):
        first = vertices.take(quads[:, 0], axis=0)
        b, c, d = (vertices.take(column, axis=0) - first for column in quads.T[1:])
        is_folded = np.einsum("ij,ij->i", np.cross(b, c), np.cross(c, d)) < 0
    turned = np.where(is_folded[:, None], np.roll(quads, -1, axis=1), quads)
    return frozen(turned.take([0, 1, 2, 0, 2, 3], axis=1).reshape(-1, 3))


def colored_by_face(geometry: Geometry, faces: np.ndarray) -> Geometry:
    """Its `colors` have a row for each of `faces`, which therefore get vertices of their own."""
    arrays = {name: getattr(geometry, name) for name in ("vertices", *VERTEX_ATTRIBUTES)}
    colors = frozen(arrays.pop("colors").repeat(faces.shape[1], axis=0))
    if geometry.smooth and geometry.normals is None:
        from engine.content.normals import vertex_normals  # loads numba

        arrays["normals"] = vertex_normals(geometry.local_vertices, geometry.faces)
    own = {
        name: frozen(rows.take(faces.ravel(), axis=0)) for name, rows in arrays.items() if rows is not None
    }
    corners = frozen(np.arange(faces.size, dtype=np.int32).reshape(faces.shape))
    triangles = corners if faces.shape[1] == 3 else split_quads(own["vertices"], corners)
    return Geometry(faces=triangles, colors=colors, **own, smooth=False)
