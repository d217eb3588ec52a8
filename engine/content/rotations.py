"""Rotations as (x, y, z) degrees: roll about Z first, then pitch about X, then yaw about Y.

Matrices here act on column vectors. Every function takes one rotation or an array of them.
"""

import numpy as np
from numpy.typing import ArrayLike


def _matrices(rows: list[list[np.ndarray]]) -> np.ndarray:
    matrices = np.array(rows)
    return matrices if matrices.ndim == 2 else np.moveaxis(matrices, (0, 1), (-2, -1))


def rotation_rows(sx: float, cx: float, sy: float, cy: float, sz: float, cz: float) -> tuple[float, ...]:
    """The nine entries, from sines and cosines. Plain arithmetic, so that kernels can compile it too."""
    return (
        cy * cz + sy * sx * sz, sy * sx * cz - cy * sz, sy * cx,
        cx * sz, cx * cz, -sx,
        cy * sx * sz - sy * cz, sy * sz + cy * sx * cz, cy * cx,
    )  # fmt: skip


def degrees_to_matrix(degrees: ArrayLike) -> np.ndarray:
    radians = np.radians(degrees).T
    sines, cosines = np.sin(radians), np.cos(radians)
    # Plain floats multiply several times as fast as numpy's, and the camera needs this in every frame.
    (sx, sy, sz), (cx, cy, cz) = (sines.tolist(), cosines.tolist()) if radians.ndim == 1 else (sines, cosines)
    return np.array(rotation_rows(sx, cx, sy, cy, sz, cz)).T.reshape(*radians.shape[:0:-1], 3, 3)


def matrix_to_degrees(matrix: ArrayLike) -> np.ndarray:
    m = np.asarray(matrix, np.float64)
    level = np.hypot(m[..., 1, 0], m[..., 1, 1])
    vertical = level < 1e-8  # yaw and roll turn about the same axis: all of it goes to yaw
    pitch = np.arctan2(-m[..., 1, 2], level)
    yaw = np.where(vertical, np.arctan2(-m[..., 2, 0], m[..., 0, 0]), np.arctan2(m[..., 0, 2], m[..., 2, 2]))
    roll = np.where(vertical, 0, np.arctan2(m[..., 1, 0], m[..., 1, 1]))
    return np.degrees(np.stack([pitch, yaw, roll], axis=-1))


def quaternion_to_matrix(quaternion: ArrayLike) -> np.ndarray:
    """From (x, y, z, w) of any length."""
    x, y, z, w = np.asarray(quaternion, np.float64).T
    s = 2 / np.maximum(x * x + y * y + z * z + w * w, 1e-300)
    return _matrices(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
        ]
    )


def facing(direction: ArrayLike) -> np.ndarray:
    """The rotation without roll that turns -Z toward `direction`. Straight up and down are safe."""
    x, y, z = np.asarray(direction, np.float64).T
    return np.degrees(np.stack([np.arctan2(y, np.hypot(x, z)), np.arctan2(0 - x, 0 - z), 0 * x], axis=-1))
