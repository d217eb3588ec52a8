"""One scene in the window, through all of its rebuilds."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from engine.app.background.task import Task
from engine.app.background.watching import WatchedFiles
from engine.app.loading.building import PLAYERS_CHOICES, POSE, BuiltScene, camera_state
from engine.core.mistakes import EndlessLoop, explain
from engine.project.config import SceneEntry
from engine.project.plugins import Build, describe, leave
from engine.scene.events.playback import Playback

if TYPE_CHECKING:
    from engine.scene.cameras.camera import Camera
    from engine.scene.scene import Scene


class OpenScene:
    """After a reload, `fallback` is the last good build, until the new one has got through a frame.

    A `callback_problem` stops the scene's callbacks, except `on_exit`. The player can still look around.
    """

    def __init__(self, entry: SceneEntry, given: Build | Scene | None = None) -> None:
        self.entry, self.given = entry, given  # `given` to `engine.run`
        self.home = entry  # what the player opened; `entry` is the level that it has led to
        self.description = describe(entry)
        self.built: BuiltScene | None = None
        self.fallback: BuiltScene | None = None
        self.task: Task[BuiltScene] | None = None
        self.files = WatchedFiles()
        self.build_problem: str | None = None
        self.callback_problem: str | None = None
        self.draw_problem: str | None = None
        self.asked_at = time.perf_counter()
        self.paused = self.restarting = self.stale = False
        self.orbit = (0.0, 0.0)
        self.dropped_sky: Path | None = None
        self.second_camera: Camera | None = None  # the raster pane's, while a split's cameras are separate

    @property
    def scene(self) -> Scene | None:
        return self.built.scene if self.built else None

    @property
    def playing(self) -> Playback | None:
        """The scene's callbacks, while they may be called."""
        built = self.built
        return built.playback if built and built.playback.is_entered and not self.callback_problem else None

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """For whatever runs the plugin's callbacks. `sys.exit()` in one still ends the program."""
        try:
            yield
        except (Exception, EndlessLoop) as error:
            self.callback_problem = explain(error, self.entry.file)

    def enter(self) -> None:
        """Lets the scene play, unless it has a mistake or is being replaced."""
        if self.built and not (self.playing or self.callback_problem or self.task or self.restarting):
            with self.guarded():
                self.built.playback.enter()

    def exit(self) -> None:
        if self.built:
            leave(self.built.playback, self.entry, strict=False)

    def take(self, built: BuiltScene) -> BuiltScene | None:
        """Puts a new build in the old one's place, with the player's sliders, camera and time.

        After a restart only the sliders carry over, and the old build is returned, never to play again.
        """
        old, restarted = self.built, self.restarting
        self.built, self.fallback, self.restarting = built, None if restarted else old, False
        self.build_problem = self.callback_problem = self.draw_problem = None
        self.description = describe(self.entry)
        if old is None:
            return None
        if restarted:
            self.paused, self.orbit = False, (0.0, 0.0)
        else:
            built.playback.resume_at(old.scene.time)
            self._keep_camera(old, built.scene)
        with self.guarded():
            _keep_controls(old, built)
        return old if restarted else None

    def settle(self) -> BuiltScene | None:
        """A frame after a reload, keeps either the new build or the last good one. Returns the other."""
        dropped, self.fallback = self.fallback, None
        if problem := self.callback_problem or self.draw_problem:
            self.exit()
            self.built, dropped = dropped, self.built
            self.build_problem, self.callback_problem, self.draw_problem = problem, None, None
        return dropped

    def reset_camera(self, camera: Camera) -> None:
        assert self.built is not None
        if camera is self.second_camera:
            start = self.built.camera | {"mode": camera.mode}
        else:
            start, self.orbit = self.built.camera, (0.0, 0.0)
        for name, value in start.items():
            setattr(camera, name, value)

    def _keep_camera(self, old: BuiltScene, scene: Scene) -> None:
        now = camera_state(old.scene)
        kept = [name for name in PLAYERS_CHOICES if now[name] != old.camera[name]]
        # Until the player has moved, an edit to the camera in `build` shows like any other.
        if not self.entry.is_plugin or any(now[name] != old.camera[name] for name in POSE):
            kept += POSE
        for name in kept:
            setattr(scene.camera, name, now[name])


def _keep_controls(old: BuiltScene, new: BuiltScene) -> None:
    """A control that the player never touched follows the code."""
    for label, control in old.playback.controls.items():
        heir = new.playback.controls.get(label)
        if (
            heir is not None
            and type(heir) is type(control)
            and control.value != old.control_values.get(label)
        ):
            heir.value = control.value
