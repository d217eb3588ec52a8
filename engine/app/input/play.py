"""Runs the plugin: gives it keys and clicks, moves its time on, and plays its sounds."""

import pygame

from engine.app.display.layer import Layer
from engine.app.display.window import Window
from engine.app.input.camera_control import CameraControl
from engine.app.loading.director import Director
from engine.app.loading.open_scene import OpenScene
from engine.app.speakers import Speakers
from engine.app.viewport.panes import Panes
from engine.scene.events.frame import Keys, Mouse
from engine.scene.events.playback import Playback

LONGEST_STEP = 0.25  # seconds: a game slows down rather than leap
SINGLE_STEP = 1 / 60


class Play(Layer):
    """With `fixed_dt`, each frame is that many seconds of scene time, however long it takes."""

    def __init__(self, window: Window, director: Director, panes: Panes, camera: CameraControl) -> None:
        self._window, self._director, self._panes, self._camera = window, director, panes, camera
        self.fixed_dt: float | None = None
        self._held: dict[int, str] = {}
        self._pressed: list[str] = []
        self._buttons: set[int] = set()
        self._clicked: set[int] = set()
        self._motion, self._wheel = (0, 0), 0
        self._steps = 0
        self._nudged = False
        self._speakers = Speakers()

    def close(self) -> None:
        self._speakers.close()

    def step(self) -> None:
        self._steps += 1

    def nudge(self) -> None:
        """Runs `on_frame` once although time is paused, so that it can act on a slider, key or click."""
        self._nudged = True

    def event(self, event: pygame.event.Event) -> bool:
        if event.type == pygame.MOUSEBUTTONDOWN and self._camera.click_tool and not self._window.steering:
            return False
        self._note(event)
        opened = self._director.current
        if opened is None or (playing := opened.playing) is None:
            return False
        taken = False
        with opened.guarded():
            if event.type == pygame.KEYDOWN and event.name:
                taken = playing.scene.press(event.name)
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                taken = self._click(playing, event.pos)
        self._nudged |= taken
        # A drag must orbit wherever it starts.
        return taken and (event.type == pygame.KEYDOWN or self._panes.camera().mode != "orbit")

    def update(self, dt: float) -> None:
        opened = self._director.current
        if opened is not None and (scene := opened.scene) is not None:
            dt = self.fixed_dt or min(dt, LONGEST_STEP)
            passed = 0.0 if not scene.started else self._steps * SINGLE_STEP if opened.paused else dt
            if (playing := opened.playing) and (passed or self._nudged or not scene.started):
                self._advance(opened, playing, passed if self.fixed_dt else playing.affordable(passed))
            if not (playing and passed):
                self._camera.walk(opened, scene, dt)
            self._camera.follow(opened, scene, dt)
            self._speakers.play(scene, opened.paused)
        self._pressed, self._clicked, self._motion, self._wheel = [], set(), (0, 0), 0
        self._steps, self._nudged = 0, False

    def _advance(self, opened: OpenScene, playing: Playback, dt: float) -> None:
        scene = playing.scene
        camera, down = self._camera, self._buttons | self._clicked
        buttons = (
            button in down for button in (pygame.BUTTON_LEFT, pygame.BUTTON_MIDDLE, pygame.BUTTON_RIGHT)
        )
        with opened.guarded():
            scene.advance(
                dt,
                keys=Keys(self._held.values(), self._pressed),
                mouse=Mouse(self._panes.pixel(pygame.mouse.get_pos()), self._motion, self._wheel, *buttons),
                move=camera.level_move(scene),
                jump="jump" in camera.actions,
                fast="fast" in camera.actions,
                size=self._panes.active.rect.size,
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

    def _click(self, playing: Playback, pointer: tuple[int, int]) -> bool:
        if not playing.hears("click"):
            return False
        hit = self._panes.hit_at(playing.scene, self._panes.pixel(pointer))
        return playing.scene.click(hit)
