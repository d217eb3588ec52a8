"""Finds the shapes that have a new pose, without looking at each."""

from dataclasses import dataclass, field

import numpy as np

from engine.content.posing import PosedMesh, Poses
from engine.scene.graph.registry import Registry

_NONE = np.zeros(0, np.int64)


@dataclass
class _Followed:
    version: int
    seats: dict[int, tuple[int, int]] = field(default_factory=dict)  # by content number
    listed: np.ndarray | None = None


class PosedContents:
    def __init__(self, contents: Registry) -> None:
        self._contents, self._seen = contents, 0
        self._followed: dict[Poses, _Followed] = {}
        self._poses_of: dict[int, Poses] = {}

    def find_moves(self) -> np.ndarray:
        """The numbers of the contents whose pose has changed since the last call."""
        for number in self._contents.changed_since(self._seen):
            self._follow(number)
        self._seen, moved = self._contents.version, _NONE
        for poses, followed in self._followed.items():
            if poses.version != followed.version:
                if followed.listed is None:
                    followed.listed = np.array([(number, *seat) for number, seat in followed.seats.items()]).T
                numbers, slots, pieces = followed.listed
                moved = np.concatenate([moved, numbers[poses.stamps[slots, pieces] > followed.version]])
                followed.version = poses.version
        return moved

    def _follow(self, number: int) -> None:
        if old := self._poses_of.pop(number, None):
            followed = self._followed[old]
            del followed.seats[number]
            followed.listed = None
            if not followed.seats:
                del self._followed[old]
        if isinstance(mesh := self._contents.items.get(number), PosedMesh):
            poses, slot, piece = mesh.seat
            followed = self._followed.setdefault(poses, _Followed(poses.version))
            followed.seats[number], followed.listed, self._poses_of[number] = (slot, piece), None, poses
