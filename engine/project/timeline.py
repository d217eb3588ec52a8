"""Moves a scene to a given time with no window, the same way however a range of frames is split."""

import math
import random

import numpy as np

from engine.content.rotations import degrees_to_matrix
from engine.core.mistakes import blaming
from engine.project.config import SceneEntry
from engine.project.plugins import Build, Overrides, build_scene
from engine.scene.cameras.walking import follow

MIN_STEPS_A_SECOND = 60


class Timeline:
    """Replays `on_frame` from 0 in fixed steps that land on every frame. `period` makes a turntable."""

    def __init__(
        self,
        entry: SceneEntry,
        overrides: Overrides,
        size: tuple[int, int],
        fps: float = 30,
        period: float | None = None,
        build: Build | None = None,
    ) -> None:
        # Every machine of a render farm must build the same scene, even from a plugin that sets no seed.
        random.seed(0)
        np.random.seed(0)
        self.scene = build_scene(entry, build)
        self.entry, self._overrides, self._size, self._period = entry, overrides, size, period
        self._rate = fps * math.ceil(MIN_STEPS_A_SECOND / fps)
        self._steps = 0
        overrides.apply(self.scene)
        with blaming(entry.file):
            self.scene._tell("enter", self.scene)
            self._advance(0)
        self._unturned = self._pose()

    def go_to(self, time: float) -> None:
        camera = self.scene.camera
        # The plugin never sees the turntable, whose angle depends on which frames were drawn.
        camera.position, camera.rotation = self._unturned
        with blaming(self.entry.file):
            while (self._steps + 1) / self._rate <= time + 1e-9:
                self._steps += 1
                self._advance(self._steps / self._rate)
            if time - self.scene.time > 1e-9:
                self._advance(time)
        self._unturned = self._pose()
        if self._period is not None:
            self._turn(360 * (time / self._period % 1))

    def _pose(self) -> tuple[np.ndarray, np.ndarray]:
        return self.scene.camera.position.copy(), self.scene.camera.rotation.copy()

    def _advance(self, time: float) -> None:
        # Which nodes have ever moved shapes the trees, and must not depend on which frames were drawn.
        self.scene._table.update()
        frame = self.scene.advance(max(time - self.scene.time, 0), size=self._size)
        if self.scene.camera.mode == "follow" and self.scene.camera.target is not None:
            follow(self.scene, frame.dt, orbit=(0, 0))
        self._overrides.apply(self.scene)

    def _turn(self, degrees: float) -> None:
        camera = self.scene.camera
        pivot = camera.position + camera.forward * camera.focus_distance
        camera.position = pivot + degrees_to_matrix((0, degrees, 0)) @ (camera.position - pivot)
        camera.rotation.y += degrees
