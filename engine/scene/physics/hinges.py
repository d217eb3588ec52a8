"""A hinge as users hold it."""

import math
from typing import Any

import numpy as np

from engine.content.checked import Value
from engine.content.params import Number, number, optional, to_number, to_numbers
from engine.scene.graph.nodes import Node
from engine.scene.graph.vector import vector


def _to_limits(given: Any) -> tuple[float, ...]:
    low, high = (to_number(limit, -180, 180) for limit in to_numbers(given, 2))
    if low > high:
        raise ValueError(f"expected the lower angle first, got {given!r}")
    return low, high


class Hinge(Value):
    """Lets a body turn only about an axis. Angles are degrees from how it stood, anticlockwise about that.

    With a `speed`, in degrees a second, a motor turns it with at most `torque` newton metres.
    """

    limits = optional(_to_limits)
    speed = optional(to_number)
    torque: Number = number(math.inf, 0, math.inf)

    _ends: tuple[Node | None, ...] = ()  # None is the world
    _frames: tuple[np.ndarray, ...] = ()  # the hinge in each end's space, as 4x4 matrices whose X is the axis
    _removed = False

    @classmethod
    def _between(cls, node: Node, to: Node | None, at: Any, axis: Any, **settings: Any) -> Hinge:
        along = np.array(vector(axis))
        if not along.any():
            raise ValueError("hinge(): the axis needs a direction, got (0, 0, 0)")
        along /= np.linalg.norm(along)
        across = np.cross(along, np.eye(3)[np.abs(along).argmin()])
        across /= np.linalg.norm(across)
        frame = np.eye(4)
        frame[:3] = np.column_stack([along, across, np.cross(along, across), vector(at)])
        hinge = cls(**settings)
        hinge._ends = node, to
        hinge._frames = tuple(np.linalg.solve(_matrix(end), frame) for end in hinge._ends)
        return hinge

    @property
    def angle(self) -> float:
        """From -180 to 180."""
        own, other = (frame[:3, :3] / np.linalg.norm(frame[:3, :3], axis=0) for frame in self._world_frames())
        return math.degrees(math.atan2(own[:, 1] @ other[:, 2], own[:, 1] @ other[:, 1]))

    @property
    def removed(self) -> bool:
        return self._removed or any(end.removed for end in self._ends if end)

    def remove(self) -> None:
        """Sets the body free. Removing either node does too."""
        self._removed = True

    def _world_frames(self) -> list[np.ndarray]:
        return [_matrix(end) @ frame for end, frame in zip(self._ends, self._frames, strict=True)]


def _matrix(node: Node | None) -> np.ndarray:
    return np.eye(4) if node is None else node.world_matrix
