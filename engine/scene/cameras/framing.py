"""Opens a model on its own: gives it a first view, light, and a pace that fits its size."""

import contextlib
import math
import os
from collections.abc import Iterator

import numpy as np

from engine.content.model import Lens
from engine.content.rotations import degrees_to_matrix, facing, matrix_to_degrees
from engine.content.skies import Sky
from engine.scene.cameras.camera import Camera
from engine.scene.cameras.enclosure import STANDING_ROOM, SkyBox, sky_box_of, solid_angles
from engine.scene.cameras.first_light import light_first_view, radiances, remove_view_lamp
from engine.scene.cameras.ground import add_ground
from engine.scene.cameras.setting import Setting
from engine.scene.cameras.survey import (
    FARTHEST,
    POSES,
    Sample,
    box_of,
    sample_triangles,
    subject_of,
    view_of_room,
)
from engine.scene.graph.nodes import Node
from engine.scene.models import ModelNode

FINE_SAMPLE, COARSE_SAMPLE = 150_000, 15_000
OUTSIDE_FOV, ASPECT, MARGIN = 45, 4 / 3, 1.12
THINNEST_OBJECT = 1e-3  # of its width; a sheet would cast no shadow


def open_model(
    scene: Setting, path: str | os.PathLike[str], up: str | None = None, ground: bool | None = False
) -> ModelNode:
    """Loads a model with its own camera and lights, or fitting ones: a sky, and a `ViewLamp` in the dark.

    With None for `ground`, an object gets one, and a room or a finished scene does not.
    """
    model = scene.load(os.path.abspath(os.path.expanduser(path)), up=up)
    is_object = frame_model(scene, model, light=True)
    if ground or (ground is None and is_object):
        add_ground(scene)
    return model


def frame_model(scene: Setting, model: ModelNode, light: bool) -> bool:
    """Returns whether it is an object with nothing to stand on."""
    is_object = False
    camera, shown = scene.camera, model.time
    if light:
        scene.exposure = None
        remove_view_lamp(scene)
    if model._cameras:
        node, lens = model._cameras[0]
        _look_through(camera, node, lens)
        model._player.copies[lens] = [camera]
    with _alone(scene, model):
        for time in np.linspace(0, model.duration, POSES if model.duration else 1):  # it may start out hidden
            model.seek(time)
            sample = sample_triangles(scene._table, COARSE_SAMPLE if model._cameras else FINE_SAMPLE)
            if len(sample.corners):
                is_object = _frame(scene, model, sample, light)
                break
    model.seek(shown)
    return is_object


def stand_mid_room(scene: Setting) -> None:
    """For a panorama, as a room's first view has its back to a wall."""
    camera = scene.camera
    heading = degrees_to_matrix((0, camera.rotation.y, 0)) @ (0, 0, -1)
    ahead, behind = (scene.raycast(camera.position, way) for way in (heading, -heading))
    if ahead and behind and behind.distance < ahead.distance / 3:
        camera.position = (ahead.point + behind.point) / 2


@contextlib.contextmanager
def _alone(scene: Setting, model: Node) -> Iterator[None]:
    line = set(model._ancestry())
    beside = {None, *line} - {model}
    others = [node for node in scene.nodes if node.parent in beside and node not in line and node.visible]
    for node in others:
        node.visible = False
    try:
        yield
    finally:
        for node in others:
            node.visible = True


def _frame(scene: Setting, model: ModelNode, sample: Sample, light: bool) -> bool:
    camera, subject, is_object = scene.camera, subject_of(sample), False
    sky_box = sky_box_of(subject, radiances(scene._table) > 0)
    if sky_box and sky_box.dwarfs_contents:
        subject = subject_of(sky_box.contents)
    low, high = subject.box
    size, centre = max(float((high - low).max()), 1e-20), (low + high) / 2
    # Between 3 and 60 units across, a model is taken to be in metres.
    camera.eye_height = 1.7 * (size / 3 if size < 3 else max(1, size / 60))
    if model._cameras:
        camera.focus_distance = max(float((centre - camera.position) @ camera.forward), size / 4)
    elif view := view_of_room(subject, camera.eye_height):
        camera.position = view[0]
        camera.look_at(view[1])
    elif sky_box:
        _stand_within(camera, sky_box)
    elif _shows_only_its_inside(model, subject, centre):
        camera.position, camera.focus_distance = centre, size / 2
    else:
        _stand_before(camera, subject, _animated_points(scene, model))
        is_object = True
    inside = bool(((low < camera.position) & (camera.position < high)).all())
    camera.speed = max(min(0.4 * size, 2.5), size / 10) if inside else 0.4 * size
    if light:
        light_first_view(scene, sample, subject, inside)
    if model._cameras:  # with lights of its own too, it is a finished scene
        is_object = not inside and camera.position.y > low[1] and isinstance(scene.sky, Sky)
    # What the subject leaves out is its own floor, or strays far from it.
    return bool(is_object and np.ptp(sample.box, axis=0).max() < 2 * size and not _is_flat(high - low))


def _is_flat(extent: np.ndarray) -> bool:
    return bool(extent[1] < THINNEST_OBJECT * min(extent[0], extent[2]))


def _shows_only_its_inside(model: ModelNode, subject: Sample, centre: np.ndarray) -> bool:
    """From outside, the camera would look through its near wall into the dark."""
    if not all(material.cull_back and not material.unlit for material in model.materials):
        return False
    step = len(subject.corners) // 2000 + 1
    return bool(step * solid_angles(subject[::step], centre).sum() < -3.9 * math.pi)


def _stand_within(camera: Camera, sky_box: SkyBox) -> None:
    """Before its contents, but nearer and with a wider view where the wall is in the way."""
    _stand_before(camera, subject_of(sky_box.contents), [])
    for _ in range(10):
        if sky_box.distances(camera.position) > STANDING_ROOM:
            camera.position += 0.1 * camera.focus_distance * camera.forward
            camera.focus_distance *= 0.9
            camera.fov = min(2 * math.degrees(math.atan(math.tan(math.radians(camera.fov) / 2) / 0.87)), 100)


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
        camera.projection, camera.ortho_height = "orthographic", lens.ortho_height
    else:
        camera.fov = lens.fov


def _animated_points(scene: Setting, model: ModelNode) -> list[np.ndarray]:
    """Where the model goes during the animation that it plays."""
    points = []
    if model.duration:
        shown = model.time
        for time in np.linspace(0, model.duration, POSES, endpoint=False):
            model.seek(time)
            sample = sample_triangles(scene._table, COARSE_SAMPLE // 4)
            points += [subject_of(sample).corners] if len(sample.corners) else []
        model.seek(shown)
    return points


def _stand_before(camera: Camera, subject: Sample, more_points: list[np.ndarray]) -> None:
    low, high = subject.box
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
