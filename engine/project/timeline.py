"""Moves a scene to a given time with no window, the same way however a range of frames is split."""

import math
import random
from typing import Self

import numpy as np

from engine.content.rotations import degrees_to_matrix
from engine.core.errors import RaywalkError
from engine.core.mistakes import blaming
from engine.core.types import Size
from engine.project.config import Config, SceneEntry, load_config
from engine.project.levels import find_level
from engine.project.plugins import Build, Overrides, build_scene, find_build, leave
from engine.scene.cameras.following import follow, follow_others
from engine.scene.cameras.framing import stand_mid_room
from engine.scene.cameras.orbit import box_around
from engine.scene.cameras.shutter import Moment, moments_of
from engine.scene.cameras.views import Tour
from engine.scene.events.playback import Playback
from engine.scene.scene import Scene
from engine.scene.view import view_of

MIN_STEPS_A_SECOND = 60


class Timeline:
    """Replays `on_frame` from 0 in fixed steps that land on every frame.

    `period` makes a turntable, or with `tour` is the time from each of the scene's viewpoints to the next.
    Use it in a `with` block, which runs `on_enter` and `on_exit`. `scene` is a new one after a restart,
    and in another level, whose name is looked up in `config`.
    """

    def __init__(
        self,
        entry: SceneEntry,
        overrides: Overrides,
        size: Size,
        fps: float = 30,
        period: float | None = None,
        build: Build | Scene | None = None,
        config: Config | None = None,
        tour: bool = False,
    ) -> None:
        # Every machine of a render farm must build the same scene, even from a plugin that sets no seed.
        random.seed(0)
        np.random.seed(0)
        self.entry, self._overrides, self._size, self._period = entry, overrides, size, period
        self._rate = fps * math.ceil(MIN_STEPS_A_SECOND / fps)
        self._steps, self._config, self._is_tour = 0, config, tour
        self._tour: Tour | None = None
        self._fps, self._frame, self._opened_at, self._is_exposing = fps, -1, 0.0, False
        self._moments: list[Moment] = []
        self._build = build or find_build(entry)
        self._build_at(0)

    def __enter__(self) -> Self:
        try:
            self._start()
            if self._is_tour:
                self._tour = self._plan_tour()
        except BaseException:
            leave(self._playback, self.entry, strict=False)
            raise
        self._unturned = self._pose()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        leave(self._playback, self.entry, strict=error is None)

    def go_to(self, time: float) -> None:
        self._opened_at, self._is_exposing = time, False
        self._move_to(time)

    def go_to_frame(self, frame: int, samples: int, denoises: bool) -> None:
        """As `go_to`, for a film. A shutter is open for a frame at most, also in those that are left out."""
        while self._frame < frame:
            self._frame += 1
            for moment in self._moments:  # those that a picture has played are past
                self.play(moment.seconds)
            self.go_to(self._frame / self._fps)
            camera = self.scene.camera
            camera.shutter = min(camera.shutter, 1 / self._fps)
            self._moments = moments_of(camera.shutter, samples, denoises) if camera.shutter else []

    def play(self, seconds: float) -> None:
        """Goes on from where the shutter opened. A restart or another level waits until it has closed."""
        self._is_exposing = True
        self._move_to(self._opened_at + seconds)

    def _move_to(self, time: float) -> None:
        camera = self.scene.camera
        # The plugin never sees the turntable, whose angle depends on which frames were drawn.
        camera.position, camera.rotation = self._unturned
        while (self._steps + 1) / self._rate <= time + 1e-9:
            self._steps += 1
            self._step_to(self._steps / self._rate)
        if time - self._built_at - self.scene.time > 1e-9:
            self._step_to(time)
        self._unturned = self._pose()
        if self._period and self._tour:
            self._tour.place(self.scene.camera, time / self._period)
        elif self._period:
            self._turn(360 * (time / self._period % 1))

    def stand_mid_room(self) -> None:
        stand_mid_room(self.scene)
        self._unturned = self._pose()

    def _plan_tour(self) -> Tour:
        if len(views := list(self.scene.views.values())) < 2:
            raise RaywalkError(
                f"a tour needs two viewpoints or more, and {self.entry.name} has {len(views)}: add them on "
                "the inspector's Camera page and render the file that Ctrl+S saves, or set scene.views"
            )
        return Tour(views, box_around(self.scene))

    def _pose(self) -> tuple[np.ndarray, np.ndarray]:
        return self.scene.camera.position.copy(), self.scene.camera.rotation.copy()

    def _build_at(self, time: float) -> None:
        self.scene, self._built_at = build_scene(self.entry, self._build), time
        self._playback = Playback(self.scene)
        self._overrides.apply(self.scene)

    def _start(self) -> None:
        with blaming(self.entry.file):
            self._playback.enter()
        self._advance(0)

    def _step_to(self, time: float) -> None:
        may_end = not self._is_exposing
        level = self._playback.take_level() if may_end else None
        if level or (may_end and self._playback.take_restart() and not isinstance(self._build, Scene)):
            leave(self._playback, self.entry)
            if level:
                self.entry, build = find_level(level, self.entry, self._config or load_config())
                self._build = build or find_build(self.entry)
            self._build_at(time)
            self._start()
        else:
            self._advance(max(time - self._built_at - self.scene.time, 0))

    def _advance(self, dt: float) -> None:
        with blaming(self.entry.file):
            # Which nodes have ever moved shapes the trees, and must not depend on which frames were drawn.
            view_of(self.scene).table.update()
            self.scene.advance(dt, size=self._size)
            if self.scene.camera.mode == "follow" and self.scene.camera.target is not None:
                follow(self.scene, dt, orbit=(0, 0))
            follow_others(self.scene, dt)
            self._overrides.apply(self.scene)

    def _turn(self, degrees: float) -> None:
        camera = self.scene.camera
        pivot = camera.position + camera.forward * camera.focus_distance
        camera.position = pivot + degrees_to_matrix((0, degrees, 0)) @ (camera.position - pivot)
        camera.rotation.y += degrees
