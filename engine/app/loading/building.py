"""One run of a scene's `build`, on a worker, and what it gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.app.background.task import Task, TurnTaking
from engine.app.background.watching import WatchedFiles
from engine.app.device.host import RendererHost
from engine.app.loading.edits import Edits, Target
from engine.content.files import recording_files
from engine.core.mistakes import blaming
from engine.core.tidying import free_old_scenes
from engine.project.config import SceneEntry
from engine.project.plugins import Build, Overrides, build_scene, find_build, read_ahead
from engine.scene.events.playback import Playback

if TYPE_CHECKING:
    from engine.scene.scene import Scene

POSE = ("position", "rotation")
PLAYERS_CHOICES = (
    "mode",
    "projection",
    "speed",
    "fov",
    "ortho_height",
    "aperture",
    "focus_distance",
    "shutter",
)


class BuiltScene:
    """A scene, and how it was before the player and its callbacks changed it.

    `own_sky` is the one that `build` set. `sky` may be the command line's or a dropped one, from `sky_file`.
    """

    def __init__(self, scene: Scene, function: Build | None, own_sky: Any, sky_file: Path | None) -> None:
        self.scene, self.function, self.playback = scene, function, Playback(scene)
        self.nodes, self.own_sky, self.sky, self.fog = scene.nodes, own_sky, scene.sky, scene.fog
        self.exposure, self.tone_map, self.camera = scene.exposure, scene.tone_map, camera_state(scene)
        self.sky_file, self.edits = sky_file, Edits()
        self.control_values = {label: control.value for label, control in self.playback.controls.items()}


@dataclass(frozen=True)
class BuildJob:
    """Without a `build`, the entry's file is read afresh. `files` gets every file that is used."""

    entry: SceneEntry
    build: Build | Scene | None
    files: WatchedFiles
    overrides: Overrides
    dropped_sky: Path | None
    gives_way: bool  # to a picture that must keep moving

    def run(self, host: RendererHost, task: Task[BuiltScene]) -> BuiltScene:
        task.report("Starting the renderer", 0.03)
        with recording_files(self.files):
            if host.renderer is None:
                read_ahead(self.entry)
            host.wait_until_started()
            task.check()
            task.report("Building the scene", 0.15)
            free_old_scenes()
            build = self.build or find_build(self.entry)
            scene = build_scene(self.entry, build, TurnTaking().give_way if self.gives_way else None)
            own_sky, own_camera = scene.sky, camera_state(scene)
            own = {"exposure": scene.exposure, "tone_map": scene.tone_map}
            with blaming(self.entry.file):
                self.overrides.apply(scene)
                if self.dropped_sky is not None:
                    scene.sky = self.dropped_sky
                host.prepare(scene, task.check, lambda text, done: task.report(text, 0.3 + 0.65 * done))
        if scene.camera.mode in ("walk", "follow"):
            task.report("Compiling collisions", 0.95)
            compile_queries()
        sky_file = self.dropped_sky or self.overrides.sky_file
        built = BuiltScene(scene, build if callable(build) else None, own_sky, sky_file)
        built.edits.inherited += [Target(scene, name) for name in own if getattr(scene, name) != own[name]]
        built.edits.inherited += [
            Target(scene.camera, name) for name in PLAYERS_CHOICES if built.camera[name] != own_camera[name]
        ]
        return built


def camera_state(scene: Scene) -> dict[str, Any]:
    pose = {name: tuple(getattr(scene.camera, name)) for name in POSE}
    return pose | {name: getattr(scene.camera, name) for name in PLAYERS_CHOICES}


def compile_queries() -> None:
    """Compiles ray casts and collisions now, or the first click or step would freeze the window."""
    from engine.scene.physics.warming import warm_up

    warm_up()
