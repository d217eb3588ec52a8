"""Between 4x4 matrices or quaternions, and the position, rotation and scale that things are placed by."""

from typing import Any

import numpy as np

from engine.content.rotations import degrees_to_matrix, matrix_to_degrees, quaternion_to_matrix

TOLERANCE = 1e-3  # matrices come from files with few digits


def compose(position: np.ndarray, rotation: np.ndarray, scale: Any = 1.0) -> np.ndarray:
    """Read-only, as an edit in place would change nothing in the scene."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = degrees_to_matrix(rotation) * scale, position
    matrix.flags.writeable = False
    return matrix


def decompose(given: Any, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Position, rotation and scale. A mirror comes out as a negative scale in X."""
    matrix = _finite(given, [(4, 4), (3, 4)], f"{name}: expected a 4x4 matrix")
    if len(matrix) == 4 and np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-6:
        raise ValueError(
            f"{name}: the last row must be (0, 0, 0, 1), got {matrix[3].tolist()}. "
            "Transpose a matrix that is made for row vectors"
        )
    scale = np.linalg.norm(matrix[:3, :3], axis=0)
    axes = matrix[:3, :3] / np.where(scale > 0, scale, 1)
    if np.abs(np.triu(axes.T @ axes, 1)).max() > TOLERANCE:
        raise ValueError(f"{name}: its axes must be at right angles, but this matrix shears")
    left, _, right = np.linalg.svd(axes)  # the nearest rotation, which also fills in a flattened axis
    turn = left @ right
    if np.linalg.det(turn) < 0:
        flipped = int(np.argmin(scale > 0))
        turn[:, flipped], scale[flipped] = -turn[:, flipped], 0 - scale[flipped]
    return matrix[:3, 3], matrix_to_degrees(turn), scale


def to_quaternion(rotation: np.ndarray) -> np.ndarray:
    """A read-only unit (x, y, z, w) with w >= 0, or one for each of (n, 3) rotations."""
    half = np.radians(np.asarray(rotation)).T / 2
    (sx, sy, sz), (cx, cy, cz) = np.sin(half), np.cos(half)
    x, y = cy * sx * cz + sy * cx * sz, sy * cx * cz - cy * sx * sz
    z, w = cy * cx * sz - sy * sx * cz, cy * cx * cz + sy * sx * sz
    quaternion = (np.array([x, y, z, w]) * np.where(w < 0, -1, 1)).T
    quaternion.flags.writeable = False
    return quaternion


def from_quaternion(given: Any, name: str) -> np.ndarray:
    quaternion = _finite(given, [(4,)], f"{name}: expected (x, y, z, w)")
    if not quaternion.any():
        raise ValueError(f"{name}: (0, 0, 0, 0) is no rotation; the one that does not turn is (0, 0, 0, 1)")
    return matrix_to_degrees(quaternion_to_matrix(quaternion / np.abs(quaternion).max()))


def _finite(given: Any, shapes: list[tuple[int, ...]], complaint: str) -> np.ndarray:
    try:
        array = np.array(given, np.float64)
    except TypeError, ValueError:
        raise ValueError(f"{complaint}, got {given!r}") from None
    if array.shape not in shapes:
        raise ValueError(f"{complaint}, got shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{complaint} of finite numbers, got {array.tolist()}")
    return array
