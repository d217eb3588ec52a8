"""Kernels that drop what lies outside the view, and group the rest by how it is drawn."""

import numpy as np

from engine.accel.bvh import layout
from engine.core.kernels import inlined, kernel
from engine.renderer.gpu_scene.bindings import MeshFlag
from engine.renderer.raster.job import CULL_BACK, CUTOUT, STYLES

CLUSTER = 256  # merged triangles that are kept or dropped together
FIRST_MESH_GROUP = 16  # the groups before it are for analytic kinds

_MIRRORED = int(MeshFlag.MIRRORED)


@inlined
def _style_of(instances: np.ndarray, row: int, material_styles: np.ndarray) -> int:
    style = material_styles[instances[row]["material"]]
    return style + (style % CUTOUT == CULL_BACK and instances[row]["mesh_flags"] & _MIRRORED != 0)


@kernel
def styles_of(rows: np.ndarray, instances: np.ndarray, material_styles: np.ndarray) -> np.ndarray:
    styles = np.empty(len(rows), np.int32)
    for index in range(len(rows)):
        styles[index] = _style_of(instances, rows[index], material_styles)
    return styles


@kernel
def group_instances(
    low: int,
    high: int,
    groups: np.ndarray,
    rows: np.ndarray,
    instances: np.ndarray,
    content: np.ndarray,
    shapes: np.ndarray,
    drawn_as: np.ndarray,
    material_styles: np.ndarray,
    planes: np.ndarray,
) -> None:
    """Each row's group: 0 outside any of `planes`, the kind if that is analytic, else by shape and style."""
    for index in range(low, high):
        row = rows[index]
        matrix, shape = instances[row]["matrix"], shapes[content[row]]
        bounds, is_inside = shape["bounds"], True
        for plane in range(len(planes)):
            x, y, z = planes[plane, 0], planes[plane, 1], planes[plane, 2]
            height = planes[plane, 3] + x * matrix[0, 3] + y * matrix[1, 3] + z * matrix[2, 3]
            for axis in range(3):
                slope = x * matrix[0, axis] + y * matrix[1, axis] + z * matrix[2, axis]
                height += max(slope * bounds[axis], slope * bounds[3 + axis])
            is_inside &= height >= 0
        group = np.int64(shape["kind"])
        if layout.has_blas(group):
            group = (
                FIRST_MESH_GROUP
                + drawn_as[content[row]] * STYLES
                + _style_of(instances, row, material_styles)
            )
        groups[index] = group * is_inside


@kernel
def cluster_boxes(triangles: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The low and high corner around each CLUSTER of `order`."""
    boxes = np.empty(((len(order) + CLUSTER - 1) // CLUSTER, 6))
    for index in range(len(order)):
        triangle, cluster = order[index], index // CLUSTER
        for axis in range(3):
            a, b, c = triangles[triangle, axis], triangles[triangle, 4 + axis], triangles[triangle, 8 + axis]
            low, high = min(a, b, c), max(a, b, c)
            is_first = index % CLUSTER == 0
            boxes[cluster, axis] = low if is_first else min(boxes[cluster, axis], low)
            boxes[cluster, 3 + axis] = high if is_first else max(boxes[cluster, 3 + axis], high)
    return boxes


def visible_runs(boxes: np.ndarray, planes: np.ndarray, most: int) -> np.ndarray:
    """The (start, stop) of runs of boxes inside all planes. Beyond `most` runs, short gaps are bridged."""
    normals = planes[:, :3].T
    heights = boxes[:, :3] @ np.minimum(normals, 0) + boxes[:, 3:] @ np.maximum(normals, 0) + planes[:, 3]
    edges = np.flatnonzero(np.diff((heights >= 0).all(axis=1), prepend=False, append=False))
    if len(edges) > 2 * most:
        gaps = edges[1:-1].reshape(-1, 2)
        longest = np.sort(np.argsort(gaps[:, 0] - gaps[:, 1])[: most - 1])
        edges = np.r_[edges[0], gaps[longest].ravel(), edges[-1]]
    return edges.reshape(-1, 2)
