"""Entries for what is not in the config: a function given to `engine.run`, and what `scene.open` names."""

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.core.errors import RaywalkError, suggestion
from engine.project.config import Config, SceneEntry
from engine.project.plugins import Build
from engine.scene.events.levels import LevelRequest


def entry_of(build: Any) -> SceneEntry:
    """An entry without a `function` cannot be read from its file again."""
    if inspect.isfunction(build) and (file := Path(build.__code__.co_filename)).is_file():
        reloadable = build.__qualname__.isidentifier() and file.suffix == ".py"
        return replace(
            SceneEntry.of_file(file), name=file.stem, function=build.__name__ if reloadable else ""
        )
    return SceneEntry("scene", Path("scene.py").absolute(), Path.cwd(), function="")


def find_level(request: LevelRequest, current: SceneEntry, config: Config) -> tuple[SceneEntry, Build | None]:
    """The entry, whose options hold the state, and its function if that was handed over."""
    level, build = request.level, None
    if callable(level):
        entry, build = entry_of(level), level
        if entry.file == current.file or not entry.function:
            entry = replace(current, function=entry.function, options={})
    else:
        try:
            entry = config.find_scene(str(level))
        except RaywalkError:
            beside = [file.stem for file in current.file.parent.glob("*.py")]
            hint = suggestion(Path(level).stem, [*beside, *config.scenes])
            raise RaywalkError(f"scene.open(): no scene or file is named {str(level)!r}{hint}") from None
    root = current.root if entry.file.is_relative_to(current.root) else entry.root
    return replace(entry, root=root, options=entry.options | request.state, is_level=True), build
