"""Lists that name each triangle of a stored tree once. The tree itself holds a split one several times."""

import numpy as np

from engine.accel.bvh import layout
from engine.accel.stored_trees import Blas
from engine.core.tables import Table
from engine.scene.view import SceneView


def texels_for(words: int) -> int:
    return -(-words // 4)


def store_words(table: Table, texels: range, words: np.ndarray) -> None:
    table.edit(texels).reshape(-1)[: len(words)] = words


def faces_of(stored: Blas, triangles: np.ndarray) -> np.ndarray:
    held = stored.triangle_rows
    faces = triangles.view(np.uint32)[held.start : held.stop, layout.TRIANGLE_FACE]
    places = np.full(int(faces.max(initial=0)) + 1, -1)
    places[faces] = np.arange(held.start, held.stop)
    return places[places >= 0]


def merged_faces(view: SceneView, kinds: np.ndarray, count: int) -> list[np.ndarray]:
    """A list for each of `count` kinds, given the kind of each merged row. Faces keep their mesh's order."""
    tlas, table = view.tlas, view.table
    merged, triangles = tlas.merged, tlas.triangles.data
    assert merged
    rows = merged.rows[np.argsort(kinds, kind="stable")]
    numbers, which = np.unique(tlas.trees.shapes["mesh"][table.content[rows]], return_inverse=True)
    sizes = np.array([len(tlas.trees.meshes[number].geometry.faces) for number in numbers])[which]
    first_faces = np.zeros(len(table), np.int64)
    first_faces[rows] = np.cumsum(sizes) - sizes
    held = np.arange(merged.triangle_rows.start, merged.triangle_rows.stop)
    held = held[~np.isnan(triangles[held, 0])]
    words, places = triangles.view(np.uint32), np.full(sizes.sum(), -1)
    places[first_faces[words[held, layout.TRIANGLE_ROW]] + words[held, layout.TRIANGLE_FACE]] = held
    ends = np.cumsum(np.bincount(np.sort(kinds), sizes, count)).astype(int)
    return [part[part >= 0] for part in np.split(places, ends[:-1])]
