"""Runs the plugin: gives it keys and clicks, and moves its time on."""

from typing import TYPE_CHECKING

import pygame

from engine.app.layer import Layer
from engine.app.loading.stage import Stage
from engine.scene.cameras.lenses import hit_at
from engine.scene.events.frame import Keys, Mouse

if TYPE_CHECKING:
    from engine.scene.scene import Scene

LONGEST_STEP = 0.25  # seconds: a game slows down rather than leap
SINGLE_STEP = 1 / 60


class Play(Layer):
    """With `fixed_dt`, each frame is that many seconds of scene time, however long it takes."""

    def __init__(self) -> None:
        self.fixed_dt: float | None = None
        self._held: dict[int, str] = {}
        self._pressed: list[str] = []
        self._buttons: set[int] = set()
        self._clicked: set[int] = set()
        self._motion, self._wheel = (0, 0), 0
        self._steps = 0
        self._nudged = False

    def step(self) -> None:
        self._steps += 1

    def nudge(self) -> None:
        """Runs `on_frame` once although time is paused, so that it can act on a slider, key or click."""
        self._nudged = True

    def event(self, event: pygame.event.Event) -> bool:
        if (
            event.type == pygame.MOUSEBUTTONDOWN
            and self.app.camera.click_tool
            and not self.app.window.steering
        ):
            return False
        self._note(event)
        stage = self.app.director.current
        if stage is None or stage.scene is None or stage.halted:
            return False
        taken = False
        with stage.guarded():
            if event.type == pygame.KEYDOWN and event.name:
                taken = stage.scene.press(event.name)
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                taken = self._click(stage.scene, event.pos)
        self._nudged |= taken
        # A drag must orbit wherever it starts.
        return taken and (event.type == pygame.KEYDOWN or self.app.panes.camera().mode != "orbit")

    def update(self, dt: float) -> None:
        stage = self.app.director.current
        if stage is not None and (scene := stage.scene) is not None:
            dt = self.fixed_dt or min(dt, LONGEST_STEP)
            passed = 0.0 if not scene.started else self._steps * SINGLE_STEP if stage.paused else dt
            if not stage.halted and (passed or self._nudged or not scene.started):
                self._advance(stage, scene, passed)
            self.app.camera.follow(stage, scene, dt)
        self._pressed, self._clicked, self._motion, self._wheel = [], set(), (0, 0), 0
        self._steps, self._nudged = 0, False

    def _advance(self, stage: Stage, scene: "Scene", dt: float) -> None:
        if not scene._handlers["frame"]:
            scene.advance(dt)
            return
        camera, down = self.app.camera, self._buttons | self._clicked
        buttons = (
            button in down for button in (pygame.BUTTON_LEFT, pygame.BUTTON_MIDDLE, pygame.BUTTON_RIGHT)
        )
        with stage.guarded():
            scene.advance(
                dt,
                keys=Keys(self._held.values(), self._pressed),
                mouse=Mouse(
                    self.app.panes.pixel(pygame.mouse.get_pos()), self._motion, self._wheel, *buttons
                ),
                move=camera.level_move(scene),
                jump="jump" in camera.actions,
                fast="fast" in camera.actions,
                size=self.app.panes.active.rect.size,
            )

    def _note(self, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYDOWN and event.name:
            self._held[event.held_as] = event.name
            self._pressed.append(event.name)
        elif event.type == pygame.KEYUP:
            self._held.pop(event.held_as, None)
        elif event.type == pygame.MOUSEBUTTONDOWN:
            self._buttons.add(event.button)
            self._clicked.add(event.button)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._buttons.discard(event.button)
        elif event.type == pygame.MOUSEMOTION:
            self._motion = (self._motion[0] + event.rel[0], self._motion[1] + event.rel[1])
        elif event.type == pygame.MOUSEWHEEL:
            self._wheel += event.y
        elif event.type == pygame.WINDOWFOCUSLOST:
            self._held.clear()
            self._buttons.clear()

    def _click(self, scene: "Scene", pointer: tuple[int, int]) -> bool:
        if not scene._handlers["click"] and not any(node._click_handlers for node in scene.nodes):
            return False
        panes = self.app.panes
        hit = hit_at(scene, panes.camera(), panes.pixel(pointer), panes.active.rect.size)
        return hit is not None and scene.click(hit)
