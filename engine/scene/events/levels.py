"""What `scene.open` asks for."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from engine.content.files import find_user_file
from engine.core.errors import RaywalkError


class LevelRequest(NamedTuple):
    """`level` is a build function, a file, or else a name to look for in the config."""

    level: Callable[..., Any] | Path | str
    state: dict[str, Any]

    @classmethod
    def of(cls, level: Any, state: dict[str, Any]) -> LevelRequest:
        if callable(level):
            return cls(level, state)
        if not isinstance(level, str | os.PathLike):
            raise TypeError(f"open() takes a scene's name, a file or a build function, got {level!r}")
        name = os.fspath(level)
        for file in (name, f"{name}.py"):
            with contextlib.suppress(RaywalkError):
                return cls(find_user_file(file), state)
        return cls(name, state)
