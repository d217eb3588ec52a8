"""Moves a camera about its pivot: the point straight ahead at `focus_distance`."""

import itertools
import math
from typing import TYPE_CHECKING

import numpy as np

from engine.accel.boxes import union

if TYPE_CHECKING:
    from engine.scene.cameras.camera import Camera
    from engine.scene.graph.nodes import Node
    from engine.scene.scene import Scene

MAX_PITCH = 90.0
NEAREST, FARTHEST = 1e-9, 1e15
FRAME_MARGIN = 1.15
BACKDROP_RATIO, MOST_BACKDROPS = 3, 4


def pivot_of(camera: Camera) -> np.ndarray:
    return camera.position + camera.forward * camera.focus_distance


def turn(camera: Camera, yaw: float, pitch: float) -> None:
    rotation = camera.rotation
    rotation.x = min(max(rotation.x + pitch, -MAX_PITCH), MAX_PITCH)
    rotation.y = (rotation.y + yaw + 180) % 360 - 180


def circle(camera: Camera, yaw: float, pitch: float) -> None:
    pivot = pivot_of(camera)
    turn(camera, yaw, pitch)
    camera.position = pivot - camera.forward * camera.focus_distance


def pan(camera: Camera, right: float, up: float) -> None:
    """In heights of the picture, measured at the pivot."""
    flat = camera.projection == "orthographic"
    height = camera.view_height if flat else 2 * camera.focus_distance * _slope(camera)
    camera.position += camera.axes @ (right * height, up * height, 0)


def dolly(camera: Camera, factor: float) -> None:
    """Multiplies the distance to the pivot. That would show nothing in orthographic, which zooms instead."""
    if camera.projection == "orthographic":
        camera.ortho_height = _sane(camera.view_height * factor)
    else:
        _stand(camera, pivot_of(camera), camera.focus_distance * factor)


def frame(camera: Camera, box: np.ndarray, aspect: float) -> None:
    """Fits a box, given as its low and high corners, in the picture without turning the camera."""
    centre, slope = box.mean(axis=0), _slope(camera)
    x, y, z = ((np.array(list(itertools.product(*box.T))) - centre) @ camera.axes).T
    reach = FRAME_MARGIN * np.maximum(np.abs(x) / aspect, np.abs(y))
    if not reach.max() > 0:  # a light, or a speck
        _stand(camera, centre, camera.focus_distance)
        return
    _stand(camera, centre, max((z + reach / slope).max(), FRAME_MARGIN * z.max() + camera.near))
    camera.ortho_height = _sane(2 * reach.max()) if camera.projection == "orthographic" else None


def box_around(scene: Scene, node: Node | None = None, index: int | None = None) -> np.ndarray | None:
    """Of one instance, of a node and those below it, or of the scene without its ground."""
    with scene.lock:
        return _box_around(scene, node, index)


def _box_around(scene: Scene, node: Node | None, index: int | None) -> np.ndarray | None:
    from engine.accel.primitives import primitive_of  # numba, which the window must not wait for
    from engine.scene.cameras.survey import shown_contents

    if node and node.removed:  # its rows may be another's by now
        return None
    table, boxes = scene._table, [np.zeros((0, 2, 3))]
    wanted = np.full(len(table), node is None)
    index = index if node and node._has_instances else None  # a point or a tube stands for its node
    for below in node.walk() if node and index is None else ():
        wanted[below._content_rows] = True
    if node and index is not None:
        wanted[node._content_rows][index] = True
    for content, rows in shown_contents(table):
        world = table.world[rows[wanted[rows]]]
        if primitive := primitive_of(content):
            boxes.append(primitive.boxes(content, world))
        elif node:  # a light is a point
            boxes.append(world[:, None, :, 3].repeat(2, axis=1))
    found = np.concatenate(boxes)
    found = found[(np.abs(found) < FARTHEST).all(axis=(1, 2))]
    return union(found if node else _without_backdrops(found)) if len(found) else None


def _without_backdrops(boxes: np.ndarray) -> np.ndarray:
    """Leaves out the few things that dwarf all the rest together."""
    sizes = np.ptp(boxes, axis=1).max(axis=1)
    order = np.argsort(-sizes)
    for count in range(1, min(MOST_BACKDROPS + 1, len(boxes))):
        rest = boxes[order[count:]]
        if sizes[order[count - 1]] > BACKDROP_RATIO * np.ptp(union(rest), axis=0).max():
            return rest
    return boxes


def _stand(camera: Camera, pivot: np.ndarray, distance: float) -> None:
    camera.focus_distance = _sane(distance)
    camera.position = pivot - camera.forward * camera.focus_distance


def _slope(camera: Camera) -> float:
    return math.tan(math.radians(camera.fov) / 2)


def _sane(length: float) -> float:
    return min(max(float(length), NEAREST), FARTHEST)
