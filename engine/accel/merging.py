"""One BLAS over all the meshes that stand still, so that rays need not enter them one by one."""

import hashlib
from collections.abc import Callable

import numpy as np

from engine.accel.blas_set import MeshEntry, cached_tree
from engine.accel.bvh import layout
from engine.accel.bvh.meshes import MeshTree, build_mesh_tree, gather_triangles
from engine.accel.stored_trees import Blas
from engine.content.geometry import Geometry
from engine.core.tables import Table

MAX_TRIANGLES = 1_500_000
MAX_TRIANGLES_OF_ONE_MESH = 400_000  # with all its copies; more gain too little for their time and memory
MANY_MESHES = 1000
TRIANGLES_A_TREE = 100  # starting a tree takes as long as building over so many


def worth_merging(rows: np.ndarray, mesh_numbers: np.ndarray, meshes: dict[int, MeshEntry]) -> np.ndarray:
    """Those of the still `rows` that fit the budget, smallest meshes first."""
    numbers, which, copies = np.unique(mesh_numbers, return_inverse=True, return_counts=True)
    sizes = copies * np.array([len(meshes[number].geometry.faces) for number in numbers], np.int64)
    rigid = np.array([meshes[number].key is not None for number in numbers], bool)
    order = np.argsort(sizes, kind="stable")
    fits = np.zeros(len(numbers), bool)
    fits[order] = np.cumsum(sizes[order]) <= MAX_TRIANGLES
    return rows[(fits & rigid & (sizes <= MAX_TRIANGLES_OF_ONE_MESH))[which]]


def triangle_count(mesh_numbers: np.ndarray, meshes: dict[int, MeshEntry]) -> int:
    numbers, copies = np.unique(mesh_numbers, return_counts=True)
    return sum(
        len(meshes[number].geometry.faces) * int(count) for number, count in zip(numbers, copies, strict=True)
    )


def are_crumbs(mesh_numbers: np.ndarray, meshes: dict[int, MeshEntry]) -> bool:
    """Whether the meshes are so many and so small that merging is quicker than a hasty tree for each."""
    distinct = len(np.unique(mesh_numbers))
    return distinct >= MANY_MESHES and triangle_count(mesh_numbers, meshes) < TRIANGLES_A_TREE * distinct


def merge_job(
    rows: np.ndarray, matrices: np.ndarray, mesh_numbers: np.ndarray, meshes: dict[int, MeshEntry]
) -> Callable[[], MeshTree]:
    """A function that builds the tree, and may run on any thread."""
    order = np.argsort(mesh_numbers, kind="stable")
    groups = sorted(
        np.split(order, np.flatnonzero(np.diff(mesh_numbers[order])) + 1), key=lambda group: group[0]
    )
    parts: list[tuple[Geometry, np.ndarray]] = [
        (meshes[mesh_numbers[group[0]]].geometry, group) for group in groups
    ]

    def build() -> MeshTree:
        copies = [
            gather_triangles(
                geometry.local_vertices, geometry.faces, matrices[group], rows[group].astype(np.uint32)
            )
            for geometry, group in parts
        ]
        return build_mesh_tree(np.concatenate(copies))

    key = hashlib.sha1(rows.tobytes() + matrices.tobytes())
    for geometry, group in parts:
        key.update(geometry.digest + group.tobytes())
    return lambda: cached_tree(key.digest(), build)


class MergedBlas(Blas):
    def __init__(
        self, nodes: Table, triangles: Table, tree: MeshTree, rows: np.ndarray, at_once: bool = True
    ) -> None:
        super().__init__(nodes, triangles, tree, at_once)
        self.rows = rows

    def drop(self, leaving: np.ndarray) -> None:
        """Takes out the rows where `leaving` is set. Their boxes stay until the next merge."""
        start, stop = self.triangle_rows.start, self.triangle_rows.stop
        row_of_triangle = self._triangles.data[start:stop].view(np.uint32)[:, layout.TRIANGLE_ROW]
        gone = np.zeros(self.rows.max() + 2, bool)  # the last stands for those that are NaN already
        gone[self.rows[leaving]] = True
        triangles = np.flatnonzero(gone.take(row_of_triangle, mode="clip")) + start
        self._triangles.data[triangles] = np.nan
        self._triangles.touch(triangles)
        self.rows = self.rows[~leaving]
