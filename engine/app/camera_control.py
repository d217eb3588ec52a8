"""Keys and mouse move the camera: flying, walking, or circling the node that it follows."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pygame

from engine.app.layer import Layer
from engine.app.stage import Stage
from engine.config import MOVEMENT
from engine.scene.vector import Vector

if TYPE_CHECKING:
    from engine.scene.scene import Scene
    from engine.scene.walking import Walker

FLY_FAST, WALK_FAST = 4.0, 2.0
SPEED_STEP = 1.25
MAX_PITCH, MAX_ORBIT_PITCH = 90.0, 70.0
LONGEST_STEP = 1.0  # seconds: after a stall the camera must not leap
MODES = ("fly", "walk", "follow")


class CameraControl(Layer):
    """`actions` are the movement keys that count in this frame."""

    def __init__(self) -> None:
        self.actions: set[str] = set()
        self._held: dict[int, str] = {}
        self._tapped: set[str] = set()
        self._turn = (0.0, 0.0)
        self._walker: tuple[Scene, Walker] | None = None

    def event(self, event: pygame.event.Event) -> bool:
        window = self.app.window
        if event.type == pygame.KEYDOWN and event.action in MOVEMENT:
            self._held[event.key] = event.action
            self._tapped.add(event.action)
            return True
        if event.type == pygame.KEYUP:
            self._held.pop(event.key, None)
        elif event.type == pygame.WINDOWFOCUSLOST:
            self._held.clear()
            window.hold_mouse(captured=False, looking=False)
        elif (
            event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)
            and event.button == pygame.BUTTON_RIGHT
        ):
            window.hold_mouse(looking=event.type == pygame.MOUSEBUTTONDOWN)
        elif event.type == pygame.MOUSEMOTION and window.steering:
            self._turn = (self._turn[0] + event.rel[0], self._turn[1] + event.rel[1])
        elif event.type == pygame.MOUSEWHEEL and window.steering and (scene := self.app.director.scene):
            scene.camera.speed = min(max(scene.camera.speed * SPEED_STEP**event.y, 1e-9), 1e12)
            self.app.notices.say(f"Speed {scene.camera.speed:.3g} m/s", topic="speed")
        return False

    def update(self, dt: float) -> None:
        # A tap that began and ended between two frames still counts for one.
        self.actions, self._tapped = self._tapped.union(self._held.values()), set()
        turn, self._turn = self._turn, (0.0, 0.0)
        stage = self.app.director.current
        if stage is None or (scene := stage.scene) is None:
            return
        if not scene.player_controls:
            self.actions.clear()
        elif any(turn):
            self._look(stage, scene, *turn)
        if scene.camera.mode == "walk":
            with stage.guarded():
                self._walk(scene, min(dt, LONGEST_STEP))
        elif self.actions and not _is_following(scene):
            self._fly(scene, min(dt, LONGEST_STEP))

    def follow(self, stage: Stage, scene: "Scene", dt: float) -> None:
        """Called once the plugin has moved the target, so that the camera does not trail by a frame."""
        if _is_following(scene):
            from engine.scene.walking import follow

            with stage.guarded():
                follow(scene, dt, orbit=stage.orbit)

    def level_move(self, scene: "Scene") -> Vector:
        """Where the keys ask to go along the ground."""
        right, back = self._axis("left", "right"), self._axis("forward", "back")
        yaw, length = math.radians(scene.camera.rotation.y), math.hypot(right, back) or 1
        sine, cosine = math.sin(yaw) / length, math.cos(yaw) / length
        return np.array([right * cosine + back * sine, 0.0, back * cosine - right * sine]).view(Vector)

    def next_mode(self, scene: "Scene") -> str:
        modes = MODES if scene.camera.target is not None else MODES[:2]
        after = (modes.index(scene.camera.mode) + 1) % len(modes) if scene.camera.mode in modes else 0
        scene.camera.mode = modes[after]
        return modes[after]

    def _axis(self, negative: str, positive: str) -> int:
        return (positive in self.actions) - (negative in self.actions)

    def _look(self, stage: Stage, scene: "Scene", across: float, down: float) -> None:
        config = self.app.config
        yaw = -across * config.mouse_sensitivity
        pitch = down * config.mouse_sensitivity * (1 if config.invert_mouse else -1)
        if _is_following(scene):
            stage.orbit = (stage.orbit[0] + yaw, _within(stage.orbit[1] + pitch, MAX_ORBIT_PITCH))
        else:
            rotation = scene.camera.rotation
            rotation.x = _within(rotation.x + pitch, MAX_PITCH)
            rotation.y = (rotation.y + yaw + 180) % 360 - 180

    def _fly(self, scene: "Scene", dt: float) -> None:
        camera = scene.camera
        direction = camera.axes @ (self._axis("left", "right"), 0, self._axis("forward", "back"))
        direction[1] += self._axis("down", "up")
        if (length := float(np.linalg.norm(direction))) > 1e-6:
            speed = camera.speed * (FLY_FAST if "fast" in self.actions else 1)
            camera.position += direction * (speed * dt / max(length, 1))

    def _walk(self, scene: "Scene", dt: float) -> None:
        if self._walker is None or self._walker[0] is not scene:
            from engine.scene.walking import Walker

            self._walker = (scene, Walker(scene))
        speed = scene.camera.speed * (WALK_FAST if "fast" in self.actions else 1)
        self._walker[1].step(dt, self.level_move(scene) * speed, "jump" in self.actions)


def _is_following(scene: "Scene") -> bool:
    return scene.camera.mode == "follow" and scene.camera.target is not None


def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
