"""Volumes have bounds but no surface, so they are in no tree, and their kind is that of none."""

import numpy as np

from engine.accel.primitives.interface import Primitive
from engine.content.volumes import Volume


class Volumes(Primitive):
    name, kind, shape = "volumes", 0, Volume
    reach = None  # type: ignore[assignment]

    def object_space(self, shape: Volume) -> None:
        return None

    def hull(self, shape: Volume, matrix: np.ndarray) -> None:
        return None

    def crossings(
        self, shape: Volume, origin: np.ndarray, direction: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(0), np.zeros(0, bool)

    def boxes(self, shape: Volume, matrices: np.ndarray) -> np.ndarray:
        centre, half = matrices[:, :, 3], np.abs(matrices[:, :, :3]) @ shape.size / 2
        return np.stack([centre - half, centre + half], axis=1)
