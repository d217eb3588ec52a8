"""Turns a file's tree of matrices into a list of nodes with position, rotation and scale."""

import numpy as np

from engine.content.model import MAX_NODE_DEPTH, MAX_NODES, Piece, Placement
from engine.content.rotations import matrix_to_degrees
from engine.core.errors import RaywalkError


def unsheared_placement(matrices: np.ndarray) -> Placement | None:
    """For one matrix or many. None if any shears, is flat, or is not finite."""
    linear = matrices[..., :3, :3]
    scale = np.linalg.norm(linear, axis=-2)
    if not (scale.all() and np.isfinite(matrices).all()):
        return None
    scale[..., 0] *= np.where(np.linalg.det(linear / scale[..., None, :]) < 0, -1, 1)
    axes = linear / scale[..., None, :]
    if not np.abs(axes.mT @ axes - np.eye(3)).max() < 1e-5:
        return None
    return Placement(matrices[..., :3, 3], matrix_to_degrees(axes), scale)


def placements_of(matrix: np.ndarray) -> list[Placement]:
    """One placement, or an outer and an inner one where the matrix shears."""
    linear, position = matrix[:3, :3], matrix[:3, 3]
    if not np.isfinite(matrix).all():
        raise RaywalkError("a node's matrix is not finite")
    if placement := unsheared_placement(matrix):
        return [placement]
    outer, scale, inner = np.linalg.svd(linear)
    if np.linalg.det(outer) < 0:
        outer[:, 0], scale[0] = -outer[:, 0], -scale[0]
    if np.linalg.det(inner) < 0:
        inner[0], scale[0] = -inner[0], -scale[0]
    return [
        Placement(position, matrix_to_degrees(outer), scale),
        Placement(rotation=matrix_to_degrees(inner)),
    ]


class Tree:
    """Collects a model's nodes, parents first, within the limits."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self._depths: list[int] = []

    def add(self, name: str, parent: int | None, placements: list[Placement]) -> int:
        """Returns the index of the named node, which is the innermost."""
        for placement in placements:
            self._depths.append(1 if parent is None else self._depths[parent] + 1)
            self.pieces.append(Piece("", parent, placement))
            parent = len(self.pieces) - 1
        if self._depths[-1] > MAX_NODE_DEPTH:
            raise RaywalkError(f"nodes nest deeper than the limit of {MAX_NODE_DEPTH}")
        if len(self.pieces) > MAX_NODES:
            raise RaywalkError(f"there are more nodes than the limit of {MAX_NODES:,}")
        self.pieces[-1].name = name
        return len(self.pieces) - 1
