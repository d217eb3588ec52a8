"""A game as the packer describes it to its trial runs, and to the packed program."""

import json
import os
import runpy
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

SETTINGS = "game.json"  # in `locations.PACKED`
INTERNAL = "_internal"  # PyInstaller's folder, beside the program
FILES = "files"  # the folder, beside the program, of the game's own


@dataclass(frozen=True)
class Game:
    """Paths are from `home`, the folder that it runs in. `start` is a file, or a scene's name.

    A "scene" is opened as a game, a "script" calls `engine.run`, and a "program" has a loop of its own.
    """

    name: str
    start: str
    kind: Literal["scene", "script", "program"]
    home: str
    config: str | None = None

    def dump(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def load(cls, text: str) -> Game:
        return cls(**json.loads(text))

    def enter(self, root: Path) -> None:
        os.chdir(root / self.home)

    def play(self) -> Any:
        from engine.app.launch import run
        from engine.project.config import load_config

        if self.kind == "scene":
            return run(self.start, game=True, title=self.name, config=self.config)
        file = load_config(Path(self.config) if self.config else None).find_scene(self.start).file
        sys.path.insert(0, str(file.parent))
        return runpy.run_path(str(file), run_name="__main__")
