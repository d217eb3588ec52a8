"""The fields of the frame's uniform block that come from the camera and the settings."""

import functools
from typing import Any

import numpy as np
from pyrr import matrix44

from engine.core.errors import RaywalkError
from engine.renderer.settings import VIEWS, Settings
from engine.scene.cameras.camera import Camera
from engine.scene.scene import Scene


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


def camera_uniforms(camera: Camera, origin: np.ndarray, aspect: float) -> dict[str, Any]:
    """pyrr's matrices act on row vectors, so in memory they are GLSL's on column vectors."""
    to_world, axes = np.eye(4), camera.axes
    to_world[:3, :3], to_world[3, :3] = axes.T, camera.position - origin
    to_view = np.eye(4)
    to_view[:3, :3], to_view[3, :3] = axes, -to_world[3, :3] @ axes
    if not np.isfinite(to_view).all():
        raise RaywalkError(
            f"The camera's position {camera.position} or rotation {camera.rotation} is not finite"
        )
    # A matrix cannot hold a near plane at 0 or a far one at infinity; rays get the true ones beside it.
    near = camera.near or camera.focus_distance * 1e-3
    far = camera.far if near < camera.far < near * 1e7 else near * 1e7
    is_perspective = camera.projection == "perspective"
    projection, inverse = _projection(
        is_perspective, camera.fov if is_perspective else camera.view_height, aspect, near, far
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
    }


def _first_bounce(settings: Settings) -> int:
    return 2 * (settings.light == "indirect") if settings.only_bounce is None else settings.only_bounce


def look_uniforms(scene: Scene, settings: Settings) -> dict[str, Any]:
    return {
        "roulette": settings.roulette,
        "first_bounce": _first_bounce(settings) if settings.view == "path" else 0,
        "shown": VIEWS.index(settings.view),
        "exposure": 2.0 ** (scene.exposure or 0),
        "metering": scene.exposure is None or settings.view == "depth",
        "tone_map": scene.tone_map,
    }
