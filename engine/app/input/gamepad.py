"""Gamepads: the sticks walk and look, and buttons stand for keys."""

import math
from collections.abc import Callable

import pygame
from pygame._sdl2 import controller

from engine.app.display.layer import Layer
from engine.app.display.notices import Notices
from engine.project.config import MOVEMENT

DEAD_ZONE = 0.18
BUTTONS = {
    pygame.CONTROLLER_BUTTON_A: "jump",
    pygame.CONTROLLER_BUTTON_X: "fast",
    pygame.CONTROLLER_BUTTON_LEFTSTICK: "fast",
    pygame.CONTROLLER_BUTTON_RIGHTSHOULDER: "up",
    pygame.CONTROLLER_BUTTON_LEFTSHOULDER: "down",
    pygame.CONTROLLER_BUTTON_Y: "camera_mode",
    pygame.CONTROLLER_BUTTON_BACK: "reset_camera",
    pygame.CONTROLLER_BUTTON_START: "help",
    pygame.CONTROLLER_BUTTON_DPAD_LEFT: "previous_scene",
    pygame.CONTROLLER_BUTTON_DPAD_RIGHT: "next_scene",
}


class Gamepad(Layer):
    """`move` and `look` are (right, down), each at most 1 long. `held` are movement actions."""

    def __init__(self, notices: Notices, act: Callable[[str], None]) -> None:
        self._notices, self._act = notices, act
        self.move = self.look = (0.0, 0.0)
        self.held: set[str] = set()
        self._pads: list[controller.Controller] = []
        self._axes: dict[int, float] = {}

    def start(self) -> None:
        """Looking for devices can take a while, so this waits until there is a picture."""
        try:
            controller.init()
        except pygame.error:
            return  # this system has no gamepad support
        self._connect()

    def close(self) -> None:
        self._pads = []
        controller.quit()

    def event(self, event: pygame.event.Event) -> bool:
        if event.type == pygame.CONTROLLERAXISMOTION:
            self._axes[event.axis] = event.value / 32767
            self.move = self._stick(pygame.CONTROLLER_AXIS_LEFTX, pygame.CONTROLLER_AXIS_LEFTY)
            self.look = self._stick(pygame.CONTROLLER_AXIS_RIGHTX, pygame.CONTROLLER_AXIS_RIGHTY)
        elif event.type == pygame.CONTROLLERBUTTONDOWN and (action := BUTTONS.get(event.button)):
            if action in MOVEMENT:
                self.held.add(action)
            else:
                self._act(action)
        elif event.type == pygame.CONTROLLERBUTTONUP:
            self.held.discard(BUTTONS.get(event.button, ""))
        elif event.type == pygame.CONTROLLERDEVICEADDED:
            self._connect()
        elif event.type in (pygame.CONTROLLERDEVICEREMOVED, pygame.WINDOWFOCUSLOST):
            self._axes, self.held, self.move, self.look = {}, set(), (0.0, 0.0), (0.0, 0.0)
        return False

    def _connect(self) -> None:
        self._pads, known = [], sum(pad.attached() for pad in self._pads)
        for index in filter(controller.is_controller, range(controller.get_count())):
            try:
                self._pads.append(controller.Controller(index))
            except pygame.error as error:
                self._notices.say(f"A gamepad cannot be opened: {error}", topic="gamepad")
        if len(self._pads) > known:
            self._notices.say("Gamepad: the left stick moves and the right one looks", topic="gamepad")

    def _stick(self, across: int, down: int) -> tuple[float, float]:
        x, y = self._axes.get(across, 0), self._axes.get(down, 0)
        if (tilt := math.hypot(x, y)) <= DEAD_ZONE:
            return 0.0, 0.0
        gain = (min(tilt, 1) - DEAD_ZONE) / (1 - DEAD_ZONE) / tilt
        return x * gain, y * gain
