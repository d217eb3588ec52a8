"""Keys, mouse and gamepad move the camera: flying, walking, orbiting or following."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pygame

from engine.app.background.live_config import LiveConfig
from engine.app.display.layer import Layer
from engine.app.display.notices import Notices
from engine.app.display.window import Window
from engine.app.input.gamepad import Gamepad
from engine.app.loading.director import Director
from engine.app.loading.open_scene import OpenScene
from engine.app.viewport.viewport import Viewport
from engine.project.config import MOVEMENT
from engine.scene.cameras import lenses, orbit
from engine.scene.graph.vector import Vector

if TYPE_CHECKING:
    from engine.scene.cameras.camera import Camera
    from engine.scene.scene import Scene

FLY_FAST = 4.0
SPEED_STEP, DOLLY_STEP = 1.25, 1.15
MAX_FOLLOW_PITCH = 70.0
LONGEST_STEP = 1.0  # seconds: after a stall the camera must not leap
ORBIT_SENSITIVITY = 2  # times the mouse's, so that one drag goes all the way round
KEY_TURN, STICK_TURN = 90.0, 150.0  # degrees a second
CLICK_SLIP = 4  # a press that moves farther is a drag
MODES = ("fly", "walk", "follow", "orbit")


class CameraControl(Layer):
    """Works the active pane's camera. `actions` are the movement keys that count in this frame.

    While there is a `click_tool`, it gets the pixel of each click, and the plugin does not.
    """

    def __init__(
        self,
        config: LiveConfig,
        window: Window,
        director: Director,
        viewport: Viewport,
        gamepad: Gamepad,
        notices: Notices,
        is_game: bool = False,
    ) -> None:
        self._is_game = is_game  # whose wheel and clicks are all its own
        self._config, self._window, self._director = config, window, director
        self._viewport, self._panes, self._gamepad, self._notices = viewport, viewport.panes, gamepad, notices
        self.actions: set[str] = set()
        self.click_tool: Callable[[tuple[float, float]], None] | None = None
        self._held: dict[int, str] = {}
        self._tapped: set[str] = set()
        self._turn = self._stick = (0.0, 0.0)
        self._button, self._slip = 0, 0
        self._before_orbit = "fly"

    def event(self, event: pygame.event.Event) -> bool:
        if event.type == pygame.KEYDOWN and event.action in MOVEMENT:
            self._held[event.held_as] = event.action
            self._tapped.add(event.action)
            return True
        if event.type == pygame.KEYUP:
            self._held.pop(event.held_as, None)
        elif event.type == pygame.WINDOWFOCUSLOST:
            self._held.clear()
            self._button = 0
            self._window.hold_mouse(captured=False, looking=False)
        elif (opened := self._director.current) and opened.scene:
            with opened.guarded():  # a mesh or camera that the plugin broke stops a ray cast
                self._mouse(event, opened.scene)
        return False

    def update(self, dt: float) -> None:
        # A tap that began and ended between two frames still counts for one.
        pad, dt = self._gamepad, min(dt, LONGEST_STEP)
        self.actions, self._tapped = self._tapped.union(self._held.values(), pad.held), set()
        turn, self._turn, self._stick = self._turn, (0.0, 0.0), pad.move
        opened = self._director.current
        if opened is None or (scene := opened.scene) is None:
            return
        camera = self._panes.camera()
        if self._is_frozen(scene):
            self.actions, self._stick = set(), (0.0, 0.0)
        elif any(turn) or any(pad.look):
            ease, sensitivity = math.hypot(*pad.look) * STICK_TURN * dt, self._config.now.mouse_sensitivity
            self._look(
                opened, camera, *(m * sensitivity + s * ease for m, s in zip(turn, pad.look, strict=True))
            )
        if self.actions or any(self._stick):
            if camera.mode == "orbit":
                self._orbit_by_keys(camera, dt)
            elif camera.mode != "walk" and not _is_following(camera):
                self._fly(camera, dt)
        if camera is not scene.camera:  # the keys were not meant for the player
            self.actions, self._stick = set(), (0.0, 0.0)

    def walk(self, opened: OpenScene, scene: Scene, dt: float) -> None:
        """For frames in which the scene's time stands still. In the others, `scene.advance` walks."""
        if scene.camera.mode == "walk" and not scene.paused:
            with opened.guarded():
                scene.player.walk(dt, self.level_move(scene), "jump" in self.actions, "fast" in self.actions)

    def follow(self, opened: OpenScene, scene: Scene, dt: float) -> None:
        """Called once the plugin has moved the target, so that the camera does not trail by a frame."""
        from engine.scene.cameras.following import follow, follow_others  # they import numba

        with opened.guarded():
            if _is_following(scene.camera):
                follow(scene, dt, orbit=opened.orbit)
            follow_others(scene, dt)

    def level_move(self, scene: Scene) -> Vector:
        """Where the keys and the stick ask to go along the ground."""
        right, back = self._wish()
        yaw, length = math.radians(scene.camera.rotation.y), max(math.hypot(right, back), 1)
        sine, cosine = math.sin(yaw) / length, math.cos(yaw) / length
        return np.array([right * cosine + back * sine, 0.0, back * cosine - right * sine]).view(Vector)

    def modes(self) -> list[str]:
        camera = self._panes.camera()
        able = {"walk": camera is self._scene.camera, "follow": camera.target is not None}
        return [mode for mode in MODES if able.get(mode, True)]

    def set_mode(self, mode: str) -> None:
        camera = self._panes.camera()
        if mode == "orbit" and camera.mode != mode:
            self._before_orbit = camera.mode
            self._window.hold_mouse(captured=False, looking=False)
            if lenses.lens_of(camera) == "perspective":  # with another lens the pivot's distance shows
                lenses.focus(self._scene, camera, (1, 1), (2, 2))
        camera.mode = mode

    def next_mode(self) -> None:
        modes, mode = self.modes(), self._panes.camera().mode
        self.set_mode(modes[(modes.index(mode) + 1) % len(modes) if mode in modes else 0])

    def toggle_orbit(self) -> None:
        before = self._before_orbit if self._before_orbit in self.modes() else "fly"
        self.set_mode(before if self._panes.camera().mode == "orbit" else "orbit")

    def set_lens(self, lens: str) -> None:
        lenses.set_lens(self._panes.camera(), lens)

    def focus(self, pixel: tuple[float, float]) -> None:
        camera = self._panes.camera()
        if lenses.focus(self._scene, camera, pixel, self._panes.active.rect.size):
            self._notices.say(f"Focus at {camera.focus_distance:.3g} m", topic="projection")

    def frame(self) -> None:
        """Fits the selection in the picture, or with none the whole scene."""
        camera, (width, height) = self._panes.camera(), self._panes.active.rect.size
        if (box := orbit.box_around(self._scene, *self._viewport.selected or ())) is None:
            self._notices.say("There is nothing to frame", topic="frame")
            return
        if camera.mode != "fly":  # walking or following would take the camera away again
            self.set_mode("orbit")
        orbit.frame(camera, box, width / height)

    @property
    def _scene(self) -> Scene:
        assert self._director.scene is not None
        return self._director.scene

    def _is_frozen(self, scene: Scene) -> bool:
        return (scene.paused or not scene.player_controls) and self._panes.camera() is scene.camera

    def _mouse(self, event: pygame.event.Event, scene: Scene) -> None:
        window, camera = self._window, self._panes.camera()
        orbits = camera.mode == "orbit" and not self._is_frozen(scene)
        if event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            self._button, self._slip = event.button, 0
            if event.button == pygame.BUTTON_RIGHT and not orbits:
                window.hold_mouse(looking=True)
        elif event.type == pygame.MOUSEBUTTONUP and event.button <= pygame.BUTTON_RIGHT:
            if event.button == pygame.BUTTON_RIGHT:
                window.hold_mouse(looking=False)
            elif event.button == self._button == pygame.BUTTON_LEFT and not self._is_drag():
                self._click(scene, self._panes.pixel(event.pos))
            self._button = 0
        elif event.type == pygame.MOUSEMOTION:
            self._slip += abs(event.rel[0]) + abs(event.rel[1])
            if window.steering:
                self._turn = (self._turn[0] + event.rel[0], self._turn[1] + event.rel[1])
            elif orbits and self._button and self._is_drag():
                self._drag(camera, *event.rel)
        elif event.type == pygame.MOUSEWHEEL and orbits:
            orbit.dolly(camera, DOLLY_STEP ** -min(max(event.precise_y, -20), 20))
        elif event.type == pygame.MOUSEWHEEL and window.steering and not self._is_game:
            camera.speed = min(max(camera.speed * SPEED_STEP**event.y, 1e-9), 1e12)
            self._notices.say(f"Speed {camera.speed:.3g} m/s", topic="speed")

    def _is_drag(self) -> bool:
        return self._slip > self._window.style.px(CLICK_SLIP)

    def _click(self, scene: Scene, pixel: tuple[float, float]) -> None:
        if self.click_tool and not self._window.steering:
            self.click_tool(pixel)
        elif lenses.lens_of(self._panes.camera()) == "thin lens" and not (
            self._is_frozen(scene) or self._is_game
        ):
            self.focus(pixel)

    def _drag(self, camera: Camera, across: int, down: int) -> None:
        keys, height = pygame.key.get_mods(), self._panes.active.rect.height
        if keys & pygame.KMOD_CTRL:
            orbit.dolly(camera, math.exp(min(3 * down / height, 3)))
        elif keys & pygame.KMOD_SHIFT or self._button != pygame.BUTTON_LEFT:
            orbit.pan(camera, -across / height, down / height)
        else:
            degrees = ORBIT_SENSITIVITY * self._config.now.mouse_sensitivity / self._window.style.scale
            orbit.circle(camera, -across * degrees, -down * degrees)

    def _axis(self, negative: str, positive: str) -> int:
        return (positive in self.actions) - (negative in self.actions)

    def _wish(self) -> tuple[float, float]:
        """To the right, and back."""
        return self._axis("left", "right") + self._stick[0], self._axis("forward", "back") + self._stick[1]

    def _look(self, opened: OpenScene, camera: Camera, across: float, down: float) -> None:
        yaw, pitch = -across, down if self._config.now.invert_mouse else -down
        if _is_following(camera):
            pitch = min(max(opened.orbit[1] + pitch, -MAX_FOLLOW_PITCH), MAX_FOLLOW_PITCH)
            opened.orbit = (opened.orbit[0] + yaw, pitch)
        else:
            (orbit.circle if camera.mode == "orbit" else orbit.turn)(camera, yaw, pitch)

    def _orbit_by_keys(self, camera: Camera, dt: float) -> None:
        (right, back), up = self._wish(), self._axis("down", "up")
        if "fast" in self.actions and (right or up):
            orbit.pan(camera, right * dt / 2, up * dt / 2)
        elif right or up:
            orbit.circle(camera, right * KEY_TURN * dt, -up * KEY_TURN * dt)
        if back:
            orbit.dolly(camera, math.exp(back * dt))

    def _fly(self, camera: Camera, dt: float) -> None:
        right, back = self._wish()
        direction = camera.axes @ (right, 0, back)
        direction[1] += self._axis("down", "up")
        if (length := float(np.linalg.norm(direction))) > 1e-6:
            speed = camera.speed * (FLY_FAST if "fast" in self.actions else 1)
            camera.position += direction * (speed * dt / max(length, 1))


def _is_following(camera: Camera) -> bool:
    return camera.mode == "follow" and camera.target is not None
