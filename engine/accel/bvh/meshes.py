"""Builds and refits the BVH of a BLAS."""

from dataclasses import dataclass

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.layout import clear_box
from engine.accel.bvh.refit import refit
from engine.accel.bvh.splitting import split_boxes
from engine.accel.bvh.wide import build_wide
from engine.core.kernels import kernel, spread

IDENTITY = np.eye(4)[None, :3].copy()
NO_ROWS = np.array([layout.NO_ROW], np.uint32)


@dataclass(eq=False)
class MeshTree:
    nodes: np.ndarray
    triangles: np.ndarray
    bounds: np.ndarray
    depth: int


def gather_triangles(
    vertices: np.ndarray, faces: np.ndarray, matrices: np.ndarray = IDENTITY, rows: np.ndarray = NO_ROWS
) -> np.ndarray:
    """Packed triangles of a mesh, once for each of its (3, 4) `matrices` and node table `rows`."""
    triangles = np.zeros((len(rows), len(faces), layout.TRIANGLE_WORDS), np.float32)
    words = triangles.view(np.uint32)
    words[:, :, layout.TRIANGLE_FACE] = np.arange(len(faces), dtype=np.uint32)
    words[:, :, layout.TRIANGLE_ROW] = rows[:, None]
    if matrices is not IDENTITY:
        words[are_mirrored(matrices), :, layout.TRIANGLE_IS_REVERSED] = 1
    packed = triangles.reshape(-1, layout.TRIANGLE_WORDS)
    move_triangles(packed, vertices, faces, matrices)
    return packed


def are_mirrored(matrices: np.ndarray) -> np.ndarray:
    return (np.cross(matrices[:, 0, :3], matrices[:, 1, :3]) * matrices[:, 2, :3]).sum(axis=1) < 0


def move_triangles(
    triangles: np.ndarray, vertices: np.ndarray, faces: np.ndarray, matrices: np.ndarray = IDENTITY
) -> None:
    """Gives packed triangles the corners of their faces."""
    spread(_write_corners, 0, len(triangles), triangles, triangles.view(np.uint32), vertices, faces, matrices)


def triangle_boxes(triangles: np.ndarray) -> np.ndarray:
    """A triangle with a NaN or infinite corner gets an empty box."""
    boxes = np.empty((len(triangles), 6), np.float32)
    spread(_bound, 0, len(triangles), triangles, boxes)
    return boxes


def build_mesh_tree(triangles: np.ndarray, deforms: bool = False, hasty: bool = False) -> MeshTree:
    """A tree that `deforms` holds every triangle exactly once, so that it can be refitted.

    A `hasty` one takes half as long to build, and up to a fifth longer to trace.
    """
    boxes = triangle_boxes(triangles)
    usable = boxes[:, 0] <= boxes[:, 3]
    if deforms:
        tree = build_wide(np.where(usable[:, None], boxes, np.float32(0)), leaves_are_nodes=False)
        chosen = tree.order
    else:
        if not usable.all():
            triangles, boxes = triangles[usable], boxes[usable]
        boxes, source = (
            (boxes, np.arange(len(boxes))) if hasty else split_boxes(triangles, boxes, _union(boxes))
        )
        tree = build_wide(boxes, leaves_are_nodes=False, hasty=hasty)
        chosen = source[tree.order]
    node_boxes = np.empty((len(tree.nodes), 6), np.float32)
    refit(tree.nodes, 0, node_boxes, np.ones(len(tree.nodes), bool), boxes.take(tree.order, axis=0))
    return MeshTree(tree.nodes, triangles.take(chosen, axis=0), node_boxes[0].copy(), tree.depth)


@kernel
def _write_corners(
    low: int,
    high: int,
    triangles: np.ndarray,
    words: np.ndarray,
    vertices: np.ndarray,
    faces: np.ndarray,
    matrices: np.ndarray,
) -> None:
    for index in range(low, high):
        face, copy = words[index, layout.TRIANGLE_FACE], index // len(faces) if len(matrices) > 1 else 0
        for corner in range(3):
            vertex = faces[face, corner]
            for axis in range(3):
                value = matrices[copy, axis, 3]
                for column in range(3):
                    value += matrices[copy, axis, column] * vertices[vertex, column]
                triangles[index, 4 * corner + axis] = value


@kernel
def _bound(low: int, high: int, triangles: np.ndarray, boxes: np.ndarray) -> None:
    for index in range(low, high):
        size = 0.0
        for axis in range(3):
            a, b, c = triangles[index, axis], triangles[index, 4 + axis], triangles[index, 8 + axis]
            boxes[index, axis], boxes[index, 3 + axis] = min(a, b, c), max(a, b, c)
            size += abs(a) + abs(b) + abs(c)
        if not size < 1e18:
            clear_box(boxes, index)


@kernel
def _union(boxes: np.ndarray) -> np.ndarray:
    whole = np.empty((1, 6), np.float32)
    clear_box(whole, 0)
    for index in range(len(boxes)):
        layout.grow_box(whole, 0, boxes, index)
    return whole[0]
