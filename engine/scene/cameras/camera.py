"""The point of view, and how the player moves it."""

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.content.checked import Param, Value, refuse_arguments
from engine.content.params import Number, Numbers, Text, choice, length, number, numbers, optional, to_numbers
from engine.content.rotations import degrees_to_matrix, facing
from engine.core.signatures import signature_of
from engine.scene.cameras.feeds import Feed
from engine.scene.cameras.shutter import MAX_SHUTTER
from engine.scene.graph import transforms
from engine.scene.graph.vector import Vector, vector, vector_attribute


def _to_node(given: Any) -> Any:
    if not hasattr(given, "world_matrix"):
        raise TypeError(f"expected a node, got {given!r}")
    return given


class Camera(Value):
    """Looks along its own -Z. `rotation` is (pitch, yaw, roll) in degrees, and `fov` is vertical."""

    fov: Number = number(60, 1e-3, 179)
    near: Number = length(0)
    far: Number = length(math.inf, infinite=True)
    projection: Text = choice("perspective", "orthographic")
    ortho_height: Param[float | None, float | None] = optional(length(0).convert)
    aperture: Number = length(0)
    focus_distance: Number = number(5, 1e-30)
    shutter: Number = number(0, 0, MAX_SHUTTER)  # seconds; what moves meanwhile is blurred

    mode: Text = choice("fly", "walk", "follow", "orbit")
    speed: Number = length(3)
    eye_height: Number = number(1.7, 1e-30)
    target: Param[Any, Any] = optional(_to_node)
    follow_offset: Numbers = numbers((0, 1.5, 4), 3)

    if TYPE_CHECKING:

        @property
        def position(self) -> Vector: ...
        @position.setter
        def position(self, value: Any) -> None: ...
        @property
        def rotation(self) -> Vector: ...
        @rotation.setter
        def rotation(self, value: Any) -> None: ...
    else:
        position = vector_attribute("position")
        rotation = vector_attribute("rotation")

    def __init__(self, position: Any = (0, 1.7, 5), rotation: Any = (0, 0, 0), **settings: Any) -> None:
        known = ("position", "rotation", *signature_of(Camera).parameters)
        refuse_arguments("Camera", {name: None for name in settings if name not in known}, known)
        self._position, self._rotation = vector(), vector()
        self.position, self.rotation = position, rotation
        super().__init__(**settings)

    def __copy__(self) -> Self:
        twin = super().__copy__()
        twin._position, twin._rotation = self._position.copy(), self._rotation.copy()
        return twin

    def feed(self, size: Any = (256, 256), **laying: Any) -> Feed:
        """A texture of what this camera sees. The keywords are a `Texture`'s."""
        laying.setdefault("wrap", "clamp")
        return Feed(camera=self, size=size, **laying)

    def look_at(self, point: Any) -> None:
        """Turns toward a point or a node, and focuses on it."""
        toward = vector(getattr(point, "world_position", point)) - self.position
        if distance := float(np.linalg.norm(toward)):
            self.rotation = facing(toward)
            self.focus_distance = distance

    def follow(self, node: Any, offset: Any = None) -> None:
        """Stays behind `node`. `offset` is (right, up, back) from it."""
        self.target, self.mode = node, "follow"
        if offset is not None:
            self.follow_offset = offset

    @property
    def matrix(self) -> np.ndarray:
        """The 4x4 camera-to-world matrix. Its columns are right, up, backward and the position."""
        return transforms.compose(self.position, self.rotation)

    @matrix.setter
    def matrix(self, matrix: Any) -> None:
        position, rotation, scale = transforms.decompose(matrix, "Camera.matrix")
        if scale.min() <= 0:
            raise ValueError("Camera.matrix: a camera cannot be mirrored or flattened")
        if not np.array_equal(matrix, self.matrix):  # rounding would restart convergence
            self.position, self.rotation = position, rotation

    def intrinsics(self, size: tuple[int, int]) -> np.ndarray:
        """OpenCV's 3x3 K for a picture of (width, height): x is right, y down and z ahead.

        The first pixel's centre is (0.5, 0.5). An orthographic K takes (x, y, 1) in metres to pixels.
        """
        try:
            width, height = to_numbers(size, 2, low=1)
        except TypeError, ValueError:
            raise ValueError(f"intrinsics(): expected (width, height) in pixels, got {size!r}") from None
        is_flat = self.projection == "orthographic"
        focal = height / (self.view_height if is_flat else 2 * math.tan(math.radians(self.fov) / 2))
        return np.array([(focal, 0, width / 2), (0, focal, height / 2), (0, 0, 1)])

    @property
    def axes(self) -> np.ndarray:
        """A 3x3 matrix whose columns point right, up and backward."""
        return degrees_to_matrix(self.rotation)

    @property
    def forward(self) -> Vector:
        return vector(-self.axes[:, 2])

    @property
    def right(self) -> Vector:
        return vector(self.axes[:, 0])

    @property
    def view_height(self) -> float:
        """Metres from bottom to top of the orthographic view: by default, what perspective shows in focus."""
        return self.ortho_height or 2 * self.focus_distance * math.tan(math.radians(self.fov) / 2)

    def project(self, point: Any, size: tuple[int, int]) -> np.ndarray:
        """The pixel (x, y) at which a picture shows a point, a node or (n, 3) points. NaN if it is behind."""
        points = np.asarray(getattr(point, "world_position", point), float)
        if points.shape[-1:] != (3,):
            raise ValueError(f"project(): expected a node, or points of three numbers, got {points.shape}")
        local = (points - np.asarray(self.position)) @ self.axes * (1, -1, -1)
        depth, lens = np.where(local[..., 2:] > 0, local[..., 2:], np.nan), self.intrinsics(size)
        flat = local[..., :2] / (np.sign(depth) if self.projection == "orthographic" else depth)
        return flat * lens[0, 0] + lens[:2, 2]

    def ray(self, pixel: tuple[float, float], size: tuple[int, int]) -> tuple[Vector, Vector]:
        """The origin and unit direction of the ray through a point of a picture, from its top left."""
        offset = np.array([pixel[0] - size[0] / 2, size[1] / 2 - pixel[1], 0]) / size[1]
        if self.projection == "orthographic":
            return vector(self.position + self.axes @ offset * self.view_height), self.forward
        direction = self.axes @ (offset * 2 * math.tan(math.radians(self.fov) / 2) - (0, 0, 1))
        return vector(self.position), vector(direction / np.linalg.norm(direction))
