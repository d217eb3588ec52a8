"""The projection, with depth that keeps its digits at any scale, and the grid's place."""

import itertools
import math
from typing import Any

import numpy as np

from engine.core.types import Size
from engine.scene.cameras.camera import Camera

NEAREST = 1e-6  # of the scene's size or the focus distance, where the camera has no near plane
GRID_REACH = 40  # in heights of the camera


def to_clip(
    camera: Camera, origin: np.ndarray, corners: np.ndarray, whole: Size, corner: Size, size: Size
) -> np.ndarray:
    """The matrix, on column vectors, for `size` pixels from `corner`. `corners` bound all that is drawn.

    A float's digits follow its size. So in perspective depth is near / distance, which falls toward 0,
    and in parallel projection it rises from 0 at the camera.
    """
    low, high = (corners.min(axis=0), corners.max(axis=0)) if len(corners) else np.zeros((2, 3))
    matrix = np.zeros((4, 4))
    if camera.projection == "perspective":
        scale = 1 / math.tan(math.radians(camera.fov) / 2)
        near = camera.near or NEAREST * min(camera.focus_distance, float(np.max(high - low)) or math.inf)
        cut = near / (camera.far - near) if camera.far > near else 1e30
        matrix[2, 2:], matrix[3, 2] = (cut, near * (1 + cut)), -1
    else:
        scale = 2 / camera.view_height
        box = np.array(list(itertools.product(*zip(low, high, strict=True))))
        depths = (box + origin - camera.position) @ camera.forward
        far = min(camera.far, 1.01 * depths.max() + camera.view_height / 100)
        span = max(far - camera.near, 1e-30)
        matrix[2, 2:], matrix[3, 3] = (-1 / span, -camera.near / span), 1
    matrix[0, 0], matrix[1, 1] = scale * whole[1] / whole[0], -scale
    for axis in range(2):
        shift = (whole[axis] - 2 * corner[axis] - size[axis]) / size[axis]
        matrix[axis] = matrix[axis] * whole[axis] / size[axis] + shift * matrix[3]
    return matrix


def view_planes(camera: Camera, origin: np.ndarray, clip: np.ndarray) -> np.ndarray:
    """Rows (normal, offset) in the TLAS's space, positive inside the view and a little beyond."""
    x, y, z, w = clip
    w = w * 1.001
    planes = np.array([w + x, w - x, w + y, w - y, z, w - z])
    normals = planes[:, :3] @ camera.axes.T
    return np.c_[normals, planes[:, 3] - normals @ (camera.position - origin)]


def grid_uniforms(camera: Camera) -> dict[str, Any]:
    """Cells are a power of ten metres, and give way smoothly to the next as the camera rises."""
    x, height, z = camera.position.tolist()
    if camera.projection == "perspective":
        scale = max(abs(height), 0.02 * camera.focus_distance)
    else:
        scale = max(camera.view_height / 5, 1e-30)
    level, blend = divmod(math.log10(scale), 1)
    coarsest = 10 ** (level + 1)
    return {
        "grid_place": (x % coarsest, height, z % coarsest),
        "axes_place": (x, z),
        "grid_cell": coarsest / 100,
        "grid_blend": blend,
        "grid_reach": GRID_REACH * scale,
    }
