"""One scene in the window, through all of its rebuilds."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.app.loading.background import Task, WatchedFiles
from engine.core.mistakes import explain
from engine.project.config import SceneEntry
from engine.project.plugins import Build, describe

if TYPE_CHECKING:
    from engine.scene.cameras.camera import Camera
    from engine.scene.graph.nodes import Node
    from engine.scene.scene import Scene

POSE = ("position", "rotation")
PLAYERS_CHOICES = ("mode", "projection", "speed", "fov", "ortho_height", "aperture", "focus_distance")


class Stage:
    """After a reload, `fallback` is the last good scene, until the new one has got through a frame.

    `halted` stops the callbacks of a scene that has a mistake in one. The player can still look around.
    """

    def __init__(self, entry: SceneEntry, build: Build | None = None) -> None:
        self.entry, self.build = entry, build
        self.description = describe(entry)
        self.scene: Scene | None = None
        self.fallback: Scene | None = None
        self.task: Task[Scene] | None = None
        self.files = WatchedFiles()
        self.problem: str | None = None
        self.asked_at = time.perf_counter()
        self.halted = self.paused = self.restarting = self.stale = False
        self.orbit = (0.0, 0.0)
        self.dropped_sky: Path | None = None
        self.second_camera: Camera | None = None  # the raster pane's, while a split's cameras are separate
        self._start: dict[str, Any] = {}

    @property
    def as_built(self) -> dict[str, Any]:
        """Some of the scene's attributes, as they were at the end of `build`."""
        return vars(self.scene)["_as_built"]

    @property
    def built_nodes(self) -> "list[Node]":
        return self.as_built["nodes"]

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """For whatever runs the plugin's callbacks."""
        try:
            yield
        except Exception as error:
            self.problem, self.halted = explain(error, self.entry.file), True

    def tell(self, event: str, argument: Any = None) -> None:
        if self.scene is not None and not self.halted and self.scene._handlers[event]:
            with self.guarded():
                self.scene._tell(event, self.scene if argument is None else argument)

    def take(self, scene: "Scene") -> None:
        """Puts a new build in the old one's place, with the player's camera, sliders and time."""
        old, old_start = self.scene, self._start
        self.scene, self.fallback, self._start = scene, old, _camera_state(scene)
        built = ("nodes", "sky", "fog", "exposure", "tone_map")
        vars(scene)["_as_built"] = {name: getattr(scene, name) for name in built}
        self.problem, self.halted, self.description = None, False, describe(self.entry)
        if self.restarting:
            self.restarting, self.paused, self.orbit = False, False, (0.0, 0.0)
        elif old is not None:
            scene._time = old.time
            self._keep_camera(scene, _camera_state(old), old_start)
        with self.guarded():
            for label, control in old._controls.items() if old else ():
                # A control that the player never touched follows the code.
                if type(scene._controls.get(label)) is type(control) and control.value != control._initial:
                    scene._controls[label].value = control.value

    def reset_camera(self, camera: "Camera") -> None:
        if camera is self.second_camera:
            start = self._start | {"mode": camera.mode}
        else:
            start, self.orbit = self._start, (0.0, 0.0)
        for name, value in start.items():
            setattr(camera, name, value)

    def _keep_camera(self, scene: "Scene", now: dict[str, Any], start: dict[str, Any]) -> None:
        kept = [name for name in PLAYERS_CHOICES if now[name] != start[name]]
        # Until the player has moved, an edit to the camera in `build` shows like any other.
        if not self.entry.is_plugin or any(now[name] != start[name] for name in POSE):
            kept += POSE
        for name in kept:
            setattr(scene.camera, name, now[name])


def _camera_state(scene: "Scene") -> dict[str, Any]:
    pose = {name: tuple(getattr(scene.camera, name)) for name in POSE}
    return pose | {name: getattr(scene.camera, name) for name in PLAYERS_CHOICES}
