"""The box around each shape of a scene, found for a whole crowd at once."""

from collections import defaultdict
from typing import Any

import numpy as np

from engine.accel.primitives import primitive_of
from engine.content.posing import PosedMesh
from engine.core.tables import grown
from engine.scene.graph.registry import Registry


class Extents:
    """By content number: the `boxes` around the `pivots`, which are NaN where there is no surface."""

    def __init__(self) -> None:
        self.boxes = np.full((1, 2, 3), np.nan)
        self.pivots = np.zeros((1, 3))
        self._seen = 0
        self._posed: dict[int, PosedMesh] = {}
        self._troupes: dict[tuple[Any, ...], np.ndarray] = {}  # their content numbers and slots

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy finds them again in its own scene."""
        return Extents, ()

    def update(self, contents: Registry) -> None:
        self.boxes, self.pivots = (grown(array, len(contents.stamps)) for array in (self.boxes, self.pivots))
        regroups = False
        for number in contents.changed_since(self._seen):
            shape = contents.items.get(number)
            primitive = primitive_of(shape)
            space = primitive and primitive.object_space(shape)
            self.boxes[number], self.pivots[number] = (
                (space.bounds * space.scale, space.pivot) if space else (np.nan, 0)
            )
            regroups |= self._posed.pop(number, None) is not None
            if isinstance(shape, PosedMesh):
                self._posed[number], regroups = shape, True
        self._seen = contents.version
        if regroups:
            members = defaultdict(list)
            for number, mesh in self._posed.items():
                members[mesh.rig, mesh.seat.poses, mesh.seat.piece].append((number, mesh.seat.slot))
            self._troupes = {key: np.array(rows).T.copy() for key, rows in members.items()}
        for (rig, poses, piece), (numbers, slots) in self._troupes.items():
            self.boxes[numbers] = rig.bounds(*poses.of_piece(piece), slots).reshape(-1, 2, 3)

    def placed(self, numbers: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        """An (n, 2, 3) box in the world around each, from (n, 3, 4) matrices."""
        low, high = self.boxes[numbers, 0], self.boxes[numbers, 1]
        linear = matrices[:, :, :3]
        centre = matrices[:, :, 3] + np.einsum("nij,nj->ni", linear, self.pivots[numbers] + (low + high) / 2)
        half = np.einsum("nij,nj->ni", np.abs(linear), (high - low) / 2)
        return np.stack([centre - half, centre + half], axis=1)
