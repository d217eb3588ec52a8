"""The camera as shaders see it, and the part of its picture that a frame covers."""

import enum
import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyrr import matrix44

from engine.core.errors import RaywalkError
from engine.core.types import Size
from engine.gpu.interface import Uniforms
from engine.renderer.gpu_scene.bindings import NONE
from engine.scene.cameras.camera import Camera

CAMERA = Uniforms(
    "camera",
    view="mat4",
    projection="mat4",
    inverse_view="mat4",
    inverse_projection="mat4",
    near="float",
    far="float",
    aperture="float",
    focus_distance="float",
    extent="vec2",  # the picture's width and height at a depth of 1; rows run downward
    size="ivec2",
    corner="ivec2",
    whole_size="ivec2",
    jitter="vec2",
    is_panorama="uint",
    layer="uint",
    ground_instance="uint",
    samples_before="uint",  # of a pixel, in the earlier moments of a blurred picture
)
ANYWHERE, CENTRE = (-1.0, -1.0), (0.5, 0.5)

_IDENTITIES = np.array([np.eye(4), np.eye(4)])
_PANORAMA_FOV = math.degrees(2 * math.atan(math.pi / 2))  # so that `extent` is the sphere's, in radians


class Layer(enum.IntEnum):
    """What camera rays may show. The rest is black."""

    WHOLE = 0
    SUBJECT = 1  # all but the ground and the sky
    GROUND = 2
    BARE_GROUND = 3  # lit as if nothing stood on it


@dataclass
class Region:
    """`size` pixels, from `corner`, of a picture of `whole_size`. `camera` is from `camera_uniforms`."""

    camera: dict[str, Any]
    size: Size
    whole_size: Size
    corner: Size = (0, 0)
    jitter: tuple[float, float] = ANYWHERE  # where in its pixel each camera ray goes

    @property
    def pixels(self) -> int:
        return self.size[0] * self.size[1]

    def uniforms(self) -> dict[str, Any]:
        place = {
            "size": self.size,
            "corner": self.corner,
            "whole_size": self.whole_size,
            "jitter": self.jitter,
        }
        return self.camera | place


def pose_of(camera: Camera) -> tuple[object, ...]:
    """Differs when what the camera sees may."""
    return camera.version, camera.position.tobytes(), camera.rotation.tobytes()


@functools.lru_cache(8)
def _projection(
    is_perspective: bool, extent: float, aspect: float, near: float, far: float
) -> tuple[np.ndarray, np.ndarray]:
    if is_perspective:
        matrix = matrix44.create_perspective_projection(extent, aspect, near, far, np.float64)
    else:
        x, y = extent * aspect / 2, extent / 2
        matrix = matrix44.create_orthogonal_projection(-x, x, -y, y, near, far, np.float64)
    return matrix, matrix44.inverse(matrix)


def camera_uniforms(camera: Camera, origin: np.ndarray, size: Size) -> dict[str, Any]:
    """pyrr's matrices act on row vectors, so in memory they are GLSL's on column vectors."""
    axes, position = camera.axes, np.asarray(camera.position) - origin
    to_world, to_view = matrices = _IDENTITIES.copy()
    to_world[:3, :3], to_world[3, :3] = axes.T, position
    to_view[:3, :3], to_view[3, :3] = axes, -position @ axes
    if not math.isfinite(matrices.sum()):
        raise RaywalkError(
            f"The camera's position {camera.position} or rotation {camera.rotation} is not finite"
        )
    # A matrix cannot hold a near plane at 0 or a far one at infinity; rays get the true ones beside it.
    near = camera.near or camera.focus_distance * 1e-3
    far = camera.far if near < camera.far < near * 1e7 else near * 1e7
    is_perspective = camera.projection == "perspective"
    projection, inverse = _projection(
        is_perspective, camera.fov if is_perspective else camera.view_height, size[0] / size[1], near, far
    )
    return {
        "view": to_view,
        "projection": projection,
        "inverse_view": to_world,
        "inverse_projection": inverse,
        "near": camera.near,
        "far": min(camera.far, 1e30),
        "aperture": camera.aperture,
        "focus_distance": camera.focus_distance,
        "extent": (2 / projection[0, 0], -2 / projection[1, 1]),
        "is_panorama": False,
        "layer": Layer.WHOLE,
        "ground_instance": NONE,
        "samples_before": 0,
    }


def panorama_uniforms(camera: Camera, origin: np.ndarray) -> dict[str, Any]:
    """All around the camera, by latitude and longitude: level, and with its heading in the middle."""
    level = Camera(camera.position, (0, camera.rotation.y, 0), fov=_PANORAMA_FOV)
    level.near, level.far, level.focus_distance = camera.near, camera.far, camera.focus_distance
    return camera_uniforms(level, origin, (2, 1)) | {"is_panorama": True}
