"""What the host needs to know about one kind of primitive."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from engine.accel.boxes import union
from engine.content.geometry import Geometry
from engine.content.shapes import Shape
from engine.core.kernels import inlined

UNIT_BOX = np.array([(-1.0, -1.0, -1.0), (1.0, 1.0, 1.0)])


class ObjectSpace(NamedTuple):
    """Where rays meet a shape. It is scaled by `scale` and moved to `pivot` within its node's space."""

    scale: float
    pivot: np.ndarray
    bounds: np.ndarray  # the low and high corners


class Hull(NamedTuple):
    """A convex piece as GJK takes it, with its points relative to `centre`."""

    centre: np.ndarray
    points: np.ndarray
    radius: float
    reach: tuple[float, float, float]  # of its bounding box, from the centre

    @classmethod
    def around(cls, points: np.ndarray, radius: float = 0.0) -> Hull:
        centre = points.mean(axis=0)
        offsets = np.ascontiguousarray(points - centre)
        return cls(centre, offsets, float(radius), tuple(np.abs(offsets).max(axis=0) + radius))


@inlined
def _box_reach(row: tuple, bounds: np.ndarray) -> float:
    reach = 0.0
    for column in range(3):
        reach += abs(row[column]) * (bounds[3 + column] - bounds[column]) / 2
    return reach


class Primitive(ABC):
    """`matrices` are (n, 3, 4), from a node's space to the world."""

    name: ClassVar[str]
    kind: ClassVar[int]  # its code in a TLAS leaf and in a hit, from 1 to 15
    shape: ClassVar[type[Shape]]
    is_sampled: ClassVar[bool] = True  # as a light; if not, only bounced rays find its emission

    # Compiled functions, which `by_kind` joins for the kernels. A primitive with a BLAS has only the first.
    # (a row of the object-to-world matrix, object-space bounds) -> half of the box along that row's axis
    reach: ClassVar[Callable[..., Any]] = staticmethod(_box_reach)
    # (origin, direction), in object space -> the first distance from 0 up or NaN, and the normal there
    intersect: ClassVar[Callable[..., Any] | None] = None
    # (4x3 array to fill, object space's origin and three axes in the world) -> the radius of a GJK piece
    write_piece: ClassVar[Callable[..., Any] | None] = None

    @abstractmethod
    def object_space(self, shape: Any) -> ObjectSpace | None:
        """None if the shape is too small to have one."""

    @abstractmethod
    def hull(self, shape: Any, matrix: np.ndarray) -> Hull | None:
        """The placed shape as a moving body, or None if it is empty."""

    @abstractmethod
    def crossings(
        self, shape: Any, origin: np.ndarray, direction: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distance of each surface ahead of a ray in object space, and whether the ray meets its back."""

    def balls(self, shape: Any, deforms: bool) -> np.ndarray:
        """A few rows of (x, y, z, radius) that hold it, in object space: quick ones if it `deforms`."""
        return np.array([[0, 0, 0, np.sqrt(3)]])

    def geometry(self, shape: Any) -> Geometry | None:
        """The triangles of its BLAS, if it has such."""
        return None

    def boxes(self, shape: Any, matrices: np.ndarray) -> np.ndarray:
        """An (n, 2, 3) box around each copy. It is quick, and may be loose."""
        scale, pivot, (low, high) = self.object_space(shape) or ObjectSpace(0, np.zeros(3), UNIT_BOX)
        linear = matrices[:, :, :3]
        centre = matrices[:, :, 3] + linear @ (pivot + scale * (low + high) / 2)
        half = np.abs(linear) @ (scale * (high - low) / 2)
        return np.stack([centre - half, centre + half], axis=1)

    def bounds(self, shape: Any, matrices: np.ndarray) -> np.ndarray | None:
        """The smallest (2, 3) box around all the copies, or None if the shape is empty."""
        return union(self.boxes(shape, matrices))
