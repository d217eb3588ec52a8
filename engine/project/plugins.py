"""Builds a scene from its entry: a plugin's `build`, or a model file."""

import ast
import inspect
import logging
import os
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.content.files import find_user_file, note_file
from engine.core.errors import RaywalkError, suggestion
from engine.core.mistakes import blaming, explain
from engine.core.signatures import signature_of
from engine.project.config import SceneEntry, load_config
from engine.project.importing import import_plugin
from engine.scene.events.playback import Playback

if TYPE_CHECKING:
    from engine.scene.scene import Scene

Build = Callable[..., Any]

# While a plugin is imported, `engine.run(build)` in it only leaves its argument here.
run_requests: ContextVar[list[Any] | None] = ContextVar("run requests", default=None)

log = logging.getLogger("raywalk")


@dataclass(frozen=True)
class Overrides:
    """What the command line changes in a scene."""

    eye: tuple[float, ...] | None = None
    look_at: tuple[float, ...] | None = None
    fov: float | None = None
    sky: Any = None
    exposure: float | str | None = None  # or "auto"
    tone_map: bool | None = None
    rotation: tuple[float, ...] | None = None
    ortho: float | None = None
    aperture: float | None = None
    sky_file: Path | None = None  # where `sky` is from, if it is a picture
    shutter: float | None = None

    def apply(self, scene: Scene) -> None:
        camera = scene.camera
        if self.eye is not None:
            camera.position = self.eye
        if self.look_at is not None:
            camera.look_at(self.look_at)
        if self.rotation is not None:
            camera.rotation = self.rotation
        if camera.mode == "follow" and (self.eye or self.look_at or self.rotation):
            camera.mode = "fly"
        if self.fov is not None:
            camera.fov, camera.projection = self.fov, "perspective"
        if self.ortho is not None:
            camera.ortho_height, camera.projection = self.ortho, "orthographic"
        if self.aperture is not None:
            camera.aperture = self.aperture
        if self.shutter is not None:
            camera.shutter = self.shutter
        if self.tone_map is not None:
            scene.tone_map = self.tone_map
        if self.sky is not None:
            from engine.scene.cameras.first_light import remove_view_lamp

            scene.sky = self.sky
            remove_view_lamp(scene)
        if self.exposure is not None:
            scene.exposure = None if isinstance(self.exposure, str) else self.exposure


def find_build(entry: SceneEntry) -> Build | Scene | None:
    """Imports a plugin afresh, for its function or the scene that it gives `engine.run`. None for a model."""
    with blaming(entry.file):
        note_file(entry.file)
        if not entry.file.is_file():
            raise RaywalkError(f"{entry.file}: no such file")
        return _import_build(entry) if entry.is_plugin else None


def build_scene(
    entry: SceneEntry, build: Build | Scene | None = None, give_way: Callable[[], None] | None = None
) -> Scene:
    """Raises a RaywalkError that explains any mistake. `build` stands in for the one in the entry's file.

    `give_way` is called for each node that is added, so that a build on a worker can let the window run.
    """
    from engine.scene.scene import Scene  # imports numba, which the window must not wait for
    from engine.scene.view import calling_between_additions

    note_file(entry.file)
    found = build or find_build(entry)
    if isinstance(found, Scene):
        return found
    with blaming(entry.file), calling_between_additions(scene := Scene(), give_way):
        if found is not None:
            _check_arguments(found, entry)
            found(scene, **entry.options)
        elif entry.options:
            raise RaywalkError("options are for plugins; to place or scale a model, load it in one")
        else:
            from engine.scene.cameras.framing import open_model

            open_model(scene, entry.file, entry.up, entry.ground)
        if entry.ground:
            scene.add_ground()
        elif entry.ground is not None and entry.is_plugin:
            from engine.scene.cameras.ground import ground_of

            if ground := ground_of(scene):
                ground.visible = False
    return scene


def include(scene: Scene, source: str | os.PathLike[str], function: str = "build", /, **options: Any) -> None:
    """Runs another plugin on this scene. `source` is a file beside the caller, or a scene's name."""
    is_file = Path(source).suffix.lower() == ".py"
    entry = load_config().find_scene(os.fspath(find_user_file(source) if is_file else source))
    if not entry.is_plugin:
        raise RaywalkError(f"include() takes a plugin; for {entry.file.name}, use scene.load()")
    # As for a level, a function that is named wins over the one that the file gives `engine.run`.
    entry = replace(entry, function=function, options=entry.options | options, is_level=function != "build")
    if not callable(build := find_build(entry)):
        raise RaywalkError(f"include(): {entry.file} has no function `def {function}(scene):`")
    with blaming(entry.file):
        _check_arguments(build, entry)
        build(scene, **entry.options)


def leave(playback: Playback, entry: SceneEntry, strict: bool = True) -> None:
    """Runs `on_exit`, and raises its mistakes. Unless `strict` they are warnings, and hide no other error."""
    if mistakes := "\n".join(f"in on_exit, {explain(error, entry.file)}" for error in playback.exit()):
        if strict:
            raise RaywalkError(mistakes)
        log.warning("%s", mistakes)


def read_ahead(entry: SceneEntry) -> None:
    """Reads a model for `build_scene` to find. That needs no numba, so it can run beside its import."""
    if not entry.is_plugin and entry.file.is_file():
        from engine.assets.loading import read_model

        with blaming(entry.file):
            read_model(find_user_file(entry.file))


def describe(entry: SceneEntry) -> str:
    """A plugin's docstring, read without running it."""
    try:
        return (entry.is_plugin and ast.get_docstring(ast.parse(entry.file.read_bytes()))) or ""
    except OSError, SyntaxError, ValueError:
        return ""


def _import_build(entry: SceneEntry) -> Any:
    requests: list[Any] = []
    token = run_requests.set(requests)
    try:
        module = import_plugin(entry.file, entry.root)
    finally:
        run_requests.reset(token)
    is_named = entry.is_level and hasattr(module, entry.function)  # `engine.run` has only the first level
    if not is_named and requests and (callable(requests[0]) or hasattr(requests[0], "advance")):
        return requests[0]
    if not callable(build := getattr(module, entry.function, None)):
        close = suggestion(entry.function, (name for name in vars(module) if name[0] != "_"))
        hint = close.replace("did you mean", "is it misspelt as")
        raise RaywalkError(f"a plugin needs a function `def {entry.function}(scene):`{hint}")
    return build


def _check_arguments(build: Build, entry: SceneEntry) -> None:
    options = entry.options
    if inspect.iscoroutinefunction(build) or inspect.isgeneratorfunction(build):
        raise RaywalkError("build must be a plain function, without async or yield")
    signature = signature_of(build)
    if not signature.parameters:
        raise RaywalkError("build must take the scene: `def build(scene):`")
    try:
        signature.bind(None, **options)
    except TypeError as error:
        hints = (
            suggestion(name, signature.parameters) for name in options if name not in signature.parameters
        )
        whose = "the keywords of scene.open()" if entry.is_level else "the config's options"
        raise RaywalkError(
            f"{whose} do not fit {entry.function or 'build'}(): {error}{next(hints, '')}"
        ) from None
