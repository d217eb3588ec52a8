"""Opens a model on its own: gives it a first view, light, and a pace that fits its size."""

import math
import os
from typing import TYPE_CHECKING

import numpy as np

from engine.content.colors import LUMINANCE
from engine.content.lights import DirectionalLight, Light
from engine.content.model import Lens
from engine.content.rotations import degrees_to_matrix, facing, matrix_to_degrees
from engine.content.skies import GradientSky, Sky
from engine.scene.cameras.camera import Camera
from engine.scene.cameras.survey import (
    FARTHEST,
    Sample,
    box_of,
    sample_triangles,
    shown_contents,
    subject_of,
    view_of_room,
)
from engine.scene.graph.nodes import Node
from engine.scene.models import ModelNode

if TYPE_CHECKING:
    from engine.scene.scene import Scene

FINE_SAMPLE, COARSE_SAMPLE = 150_000, 15_000
OUTSIDE_FOV, ASPECT, MARGIN = 45, 4 / 3, 1.12
FILL = 0.15  # the sky's share beside a file's own lights


def open_model(scene: "Scene", path: str | os.PathLike[str]) -> ModelNode:
    """Loads a model with its own camera and lights, or fitting ones. Only `scene.sky` adds light."""
    model = scene.load(os.path.abspath(os.path.expanduser(path)))
    camera, scene.exposure = scene.camera, None
    if model._cameras:
        _look_through(camera, *model._cameras[0])
    sample = sample_triangles(scene._table, COARSE_SAMPLE if model._cameras else FINE_SAMPLE)
    if not len(sample.corners):
        return model
    subject = subject_of(sample)
    low, high = box_of(subject.corners)
    size, centre = max(float((high - low).max()), 1e-20), (low + high) / 2
    # Between 3 and 60 units across, a model is taken to be in metres.
    camera.eye_height = 1.7 * (size / 3 if size < 3 else max(1, size / 60))
    if model._cameras:
        camera.focus_distance = max(float((centre - camera.position) @ camera.forward), size / 4)
    elif view := view_of_room(subject, camera.eye_height):
        camera.position = view[0]
        camera.look_at(view[1])
    else:
        _stand_before(camera, subject, _animated_points(scene, model))
    inside = bool(((low < camera.position) & (camera.position < high)).all())
    camera.speed = max(min(0.4 * size, 2.5), size / 10) if inside else 0.4 * size

    if glow := _own_light(scene, subject, centre, size, least_glow=0.005 if inside else 0.02):
        scene.sky = GradientSky(bottom=0.3, top=(0.9, 1, 1.2), strength=min(FILL * glow, 1e20))
    else:
        behind_left = -camera.rotation.y + 215
        # Through solid glass, only a wide sun is found often enough to light what lies behind.
        has_glass = any(material.transmission and not material.thin for material in model.materials)
        scene.sky = Sky(72 if inside else 42, behind_left % 360, sun_size=25 if has_glass else 3)
    return model


def _look_through(camera: Camera, node: Node, lens: Lens) -> None:
    matrix = node.world_matrix
    back, up = matrix[:3, 2], matrix[:3, 1]
    right = np.cross(up, back)
    axes = np.c_[right, np.cross(back, right), back]
    lengths = np.linalg.norm(axes, axis=0)
    camera.near, camera.far = lens.near, lens.far
    camera.position = np.clip(np.nan_to_num(matrix[:3, 3]), -FARTHEST, FARTHEST)
    if lengths.all() and np.isfinite(lengths).all():
        camera.rotation = matrix_to_degrees(axes / lengths)
    if lens.fov is None:
        camera.projection, camera.ortho_height = "orthographic", lens.height
    else:
        camera.fov = lens.fov


def _animated_points(scene: "Scene", model: ModelNode) -> list[np.ndarray]:
    """Where the model goes during the animation that it plays."""
    points = []
    if model.duration:
        for time in np.linspace(0, model.duration, 8, endpoint=False)[::-1]:
            model.seek(time)
            sample = sample_triangles(scene._table, COARSE_SAMPLE // 4)
            points += [subject_of(sample).corners] if len(sample.corners) else []
    return points


def _stand_before(camera: Camera, subject: Sample, more_points: list[np.ndarray]) -> None:
    low, high = box_of(subject.corners)
    points = np.concatenate([subject.corners, *more_points]).reshape(-1, 3)
    moves_far = np.ptp(box_of(points), axis=0).max() > 4 * (high - low).max()
    camera.fov, camera.rotation = OUTSIDE_FOV, facing(-_best_side(subject, high - low))
    axes = degrees_to_matrix(camera.rotation)
    seen = axes.T @ (subject.corners.reshape(-1, 3) if moves_far else points).T
    middle = (seen.min(axis=1) + seen.max(axis=1)) / 2
    x, y, z = seen - middle[:, None]
    slope = math.tan(math.radians(OUTSIDE_FOV) / 2) / MARGIN
    distance = max((z + np.maximum(np.abs(x) / ASPECT, np.abs(y)) / slope).max(), 1.5 * z.max())
    camera.position = axes @ (middle + np.array([0, 0, distance]))
    camera.focus_distance = min(max(distance, 1e-30), 1e30)


def _best_side(subject: Sample, extent: np.ndarray) -> np.ndarray:
    """A direction from the model to the eye."""
    # Normals cancel over a closed surface. What remains points out of an open box, or off a sheet.
    opening = subject.normals.sum(axis=0) / subject.areas.sum()
    if math.hypot(opening[0], opening[2]) > max(0.1, abs(opening[1]) / 2):
        return opening * (1, 0, 1)
    width, height, depth = extent / extent.max()
    if height < 0.15 * min(width, depth):
        return np.array([0, 1.2, 1])
    if depth < 0.2 * min(width, height):
        return np.array([0, 0, 1.0])
    if width < 0.5 * depth:
        return np.array([1, 0.3, 0.6])
    return np.array([0.4, 0.3, 1])


def _own_light(scene: "Scene", subject: Sample, centre: np.ndarray, size: float, least_glow: float) -> float:
    """Roughly the radiance of a white surface under the file's lights, or 0 if they do not light it."""
    table, irradiance = scene._table, 0.0
    for light, rows in shown_contents(table):
        if isinstance(light, Light):
            distances = np.linalg.norm(table.world[rows, :, 3] - centre, axis=1)
            falloff = len(rows) if isinstance(light, DirectionalLight) else (distances**2 + size**2 / 4) ** -1
            irradiance += float(light.intensity * (LUMINANCE @ light.color) * np.sum(falloff))
    # An emission texture is mostly black: little lamps and dials that light nothing.
    glowing = np.zeros(len(table.materials) + 1)
    for number, material in table.materials.items.items():
        glowing[number] = 0 if material.emission_texture else LUMINANCE @ material.radiance
    glow = float(np.average(glowing[subject.materials], weights=subject.areas))
    return irradiance / math.pi + (glow if glow > least_glow or irradiance else 0)
