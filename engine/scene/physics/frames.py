"""Which rows are rigid bodies, and how they stand in the world."""

import numpy as np

from engine.content.rotations import degrees_to_matrix
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.placement import NONE


def name_of(table: NodeTable, row: int) -> str:
    node, index = table.owner(int(row))
    return repr(node) if index is None else f"instance {index} of {node!r}"


def body_rows(table: NodeTable, rows: np.ndarray) -> np.ndarray:
    """For each row, the nearest one at or above it that has a mass, or -1."""
    found = np.array(rows, np.intp)
    rising = np.arange(len(found))
    while len(rising := rising[(found[rising] != NONE) & (table.mass[found[rising]] == 0)]):
        found[rising] = table.parent[found[rising]]
    return found


def parent_frames(table: NodeTable, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rotation, the one scale and the position of the space that each row is placed in."""
    parents, which = np.unique(table.parent[rows], return_inverse=True)
    matrices = np.where((parents == NONE)[:, None, None], np.eye(3, 4), table.world[parents])
    scales = np.cbrt(np.linalg.det(matrices[:, :, :3]))
    return (matrices[:, :, :3] / scales[:, None, None])[which], scales[which], matrices[which, :, 3]


def rotations_of(table: NodeTable, rows: np.ndarray) -> np.ndarray:
    """The bodies' own, in the world."""
    turns = parent_frames(table, rows)[0]
    is_rigid = np.abs(turns @ turns.mT - np.eye(3)).max(axis=(1, 2)) < 1e-4
    if not is_rigid.all():
        raise ValueError(
            f"{name_of(table, rows[is_rigid.argmin()])} has a mass, so the nodes above it must be scaled "
            "alike along all axes. Scale the body itself instead"
        )
    return turns @ degrees_to_matrix(table.local[rows, 1])


def check_places(table: NodeTable, rows: np.ndarray) -> None:
    is_finite = np.isfinite(table.local[rows]).all(axis=2)
    if not is_finite.all():
        which, part = np.argwhere(~is_finite)[0]
        raise ValueError(
            f"{name_of(table, rows[which])} has a mass, so its {('position', 'rotation', 'scale')[part]} "
            f"must be finite, got {table.local[rows[which], part].round(3).tolist()}"
        )
    above = body_rows(table, table.parent[rows])
    if (above != NONE).any():
        which = (above != NONE).argmax()
        raise ValueError(
            f"{name_of(table, rows[which])} and {name_of(table, above[which])} above it both have a mass. "
            "A body takes in all below it: give one mass to the whole, or join two with scene.hinge"
        )
