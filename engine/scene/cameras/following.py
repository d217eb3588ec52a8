"""The follow camera: behind a node, and out of walls and hills."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.accel.primitives.interface import Hull
from engine.content.rotations import degrees_to_matrix, facing
from engine.scene.physics.collision import Collider

if TYPE_CHECKING:
    from engine.scene.cameras.camera import Camera
    from engine.scene.graph.nodes import Node
    from engine.scene.scene import Scene

SWING_RATE, MOVING_SWING_RATE, RETURN_RATE = 4.0, 1.2, 5.0  # per second
CLEARANCE = 0.05  # from walls, as a share of the camera's distance


@dataclass
class _Chase:
    """What one call of `follow` leaves for the next. Angles are degrees."""

    target: Node
    position: np.ndarray
    heading: float  # trails the target's
    orbit_spent: float = 0.0  # how much of the player's orbit is already part of `heading`
    reach: float = 1.0  # the share of the full distance that walls allow


def follow(scene: Scene, dt: float, orbit: tuple[float, float] = (0, 0)) -> None:
    """Puts the camera behind `camera.target`. `orbit` is the yaw and pitch that the player has added.

    The camera swings after the target as that turns. The player's yaw holds until the target moves.
    """
    with scene.lock:
        _follow(scene, scene.camera, dt, orbit)


def follow_others(scene: Scene, dt: float) -> None:
    """Moves the cameras of feeds, insets and a split screen that follow something."""
    with scene.lock:
        for camera in scene._screens.cameras():
            if camera.mode == "follow" and camera is not scene.camera:
                _follow(scene, camera, dt, (0, 0))


def _follow(scene: Scene, camera: Camera, dt: float, orbit: tuple[float, float]) -> None:
    target = camera.target
    if target is None or target.removed:
        return
    matrix = target.world_matrix
    position, heading = matrix[:3, 3], float(facing(-matrix[:3, 2])[1])
    if not np.isfinite(matrix).all():
        return
    chase = vars(camera).get("_chase")
    if chase is None or chase.target is not target:
        chase = vars(camera)["_chase"] = _Chase(target, position, heading)
    _swing(chase, position, heading, orbit[0], dt)

    right, up, back = camera.follow_offset
    lift = min(0.75 * up, 0.8 * camera.eye_height)
    tilt = math.degrees(math.atan2(up - lift, abs(back)))
    pitch = min(max(orbit[1] - tilt, -89), 89)
    yaw = chase.heading + orbit[0] - chase.orbit_spent + (180 if back < 0 else 0)
    pivot = position + np.array([0, lift, 0])
    arm = degrees_to_matrix((pitch, yaw, 0)) @ (
        math.copysign(1, back) * right,
        0,
        math.hypot(up - lift, back),
    )

    lens = Hull.around(np.zeros((1, 3)), CLEARANCE * float(np.linalg.norm(arm)))
    wall = Collider(scene, ignore=target).sweep([lens], pivot, arm)
    chase.reach = min(wall.share if wall else 1.0, _eased(chase.reach, 1.0, RETURN_RATE * dt))
    camera.position, camera.rotation = pivot + arm * chase.reach, (pitch, yaw, 0)


def _swing(chase: _Chase, position: np.ndarray, heading: float, orbit_yaw: float, dt: float) -> None:
    moving = bool((position != chase.position)[::2].any())
    if moving:
        chase.heading += orbit_yaw - chase.orbit_spent
        chase.orbit_spent = orbit_yaw
    chase.position = position
    behind = (heading - chase.heading + 180) % 360 - 180
    if moving and abs(behind) > 1:
        # The sine leaves the camera alone while the target runs toward it. Otherwise a hero who is
        # steered relative to the camera would spin.
        chase.heading += math.degrees(math.sin(math.radians(behind))) * -math.expm1(-MOVING_SWING_RATE * dt)
    elif abs(behind) > 1e-9:
        chase.heading += _eased(0, behind, SWING_RATE * dt)


def _eased(value: float, goal: float, amount: float) -> float:
    """Arrives exactly in the end, so that the picture can converge."""
    return goal if abs(goal - value) < 0.01 and amount else goal + (value - goal) * math.exp(-amount)
