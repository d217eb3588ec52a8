"""Finds a game's own files: those that its code names, and those that it opens in a trial run."""

import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.core import locations
from engine.core.errors import RaywalkError
from engine.core.mistakes import is_users_file
from engine.core.names import folded
from engine.packing import sources
from engine.packing.game import Game
from engine.packing.trials import run_trial
from engine.project.config import PACKAGED, Config

DEMOS = locations.DATA / "scenes"  # every packed game has these, as they are small and `include` knows them


@dataclass
class Contents:
    """`imports` are in its code and are not its own files. `imported` are the modules of a trial run."""

    game: Game
    root: Path
    files: set[Path] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)
    code: str = ""


def find_contents(scene: str, config: Config, name: str | None, added: Iterable[Path]) -> Contents:
    entry = config.find_scene(scene)
    file, is_registered = _plain(entry.file), entry in config.scenes.values()
    if not file.is_file():
        raise RaywalkError(f"{file}: no such file")
    has_config = config.file.is_file() and config.file.resolve() != PACKAGED
    home = Path.cwd() if file.is_relative_to(Path.cwd()) or has_config else file.parent
    game = Game(
        name or (entry.name if is_registered else file.stem),
        entry.name if is_registered else os.path.relpath(file, home),
        "scene",
        home=".",
        config=os.path.relpath(config.file, home) if has_config else None,
    )
    if entry.is_plugin and not entry.options:
        tree = sources.parse(file)
        if sources.calls_run(tree):
            game = replace(game, kind="script")
        elif not sources.has_build(tree):
            game = replace(game, kind="program")
    contents = Contents(game, home)
    search = _Search(contents, config, [file.parent, home, entry.root])
    search.take([file, *added, *([config.file] if has_config else [])])
    opened, contents.imported = run_trial(sys.executable, game, home, sorted(contents.files))
    search.take(filter(_is_the_games, opened))

    contents.files -= {each for each in contents.files if is_registered and each.is_relative_to(DEMOS)}
    try:
        contents.root = Path(os.path.commonpath([home, *contents.files]))
    except ValueError:
        raise RaywalkError("the game's files are on several drives; put them all beside it") from None
    contents.game = replace(game, home=home.relative_to(contents.root).as_posix())
    return contents


class _Search:
    def __init__(self, contents: Contents, config: Config, folders: list[Path]) -> None:
        self._contents, self._folders = contents, folders
        self._scenes = {folded(name): entry.file for name, entry in config.scenes.items()}

    def take(self, files: Iterable[Path]) -> None:
        for file in map(_plain, files):
            if file not in self._contents.files and file.is_file():
                self._contents.files.add(file)
                if file.suffix.lower() == ".py":
                    self._take_what_is_named_in(file)

    def _take_what_is_named_in(self, file: Path) -> None:
        tree, folders = sources.parse(file), list(dict.fromkeys([file.parent, *self._folders]))
        self._contents.code += file.read_text("utf-8", "replace")
        for name in sources.imports_of(tree):
            if name.partition(".")[0] == "engine":
                continue
            if beside := list(sources.modules_beside(name, file, folders)):
                self.take(beside)
            else:
                self._contents.imports.add(name)
        for text in set(sources.texts_of(tree)):
            self.take(sources.files_named(text, file, folders))
            if re.search(r"\w", text):  # `scene.open` takes a level's name with no suffix
                self.take(sources.files_named(f"{text}.py", file, folders))
            if level := self._scenes.get(folded(text)):
                self.take([level])


def _plain(file: Path) -> Path:
    """Absolute, and with links left as the game names them."""
    return Path(os.path.abspath(file))


def _is_the_games(file: Path) -> bool:
    """A game in a home folder or a checkout has libraries, caches and raywalk itself beside it."""
    ours = (locations.CACHE, locations.find_state(), locations.DATA / "shaders", PACKAGED)
    return (
        not any(place and file.is_relative_to(place) for place in ours)
        and not any(
            part.startswith((".", "__pycache__"))
            for part in Path(os.path.relpath(file)).parts
            if part != ".."
        )
        and is_users_file(str(file.with_name("any.py")))
    )
