"""Files that a user's code names: where they are, and which ones a scene was built from."""

import contextlib
import os
import sys
import unicodedata
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from types import FrameType

from engine.core.errors import RaywalkError

_used: ContextVar[set[Path] | None] = ContextVar("files used", default=None)


@contextlib.contextmanager
def recording_files(into: set[Path]) -> Iterator[None]:
    """Collects every file that is looked for meanwhile, found or not, so that it can be watched."""
    token = _used.set(into)
    try:
        yield
    finally:
        _used.reset(token)


def note_file(path: Path) -> None:
    if (used := _used.get()) is not None:
        used.add(path)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()  # macOS stores an accent apart from its letter


def spelled_on_disk(folder: Path, name: str) -> Path | None:
    """The file that `name` means in `folder`, with backslashes and letter case read as on Windows."""
    if os.path.isfile(folder / name):
        return folder / name
    path = folder
    for part in Path(name.replace("\\", "/")).parts:
        if os.path.exists(path / part):
            path /= part
            continue
        matches = (
            [p for p in path.iterdir() if _folded(p.name) == _folded(part)] if os.path.isdir(path) else []
        )
        if len(matches) > 1:
            raise RaywalkError(f"{name}: could be any of {', '.join(sorted(map(str, matches)))}")
        if not matches:
            return None
        path = matches[0]
    return path if path.is_file() else None


def find_user_file(name: str | os.PathLike[str]) -> Path:
    """Looks beside the calling code's own file, then in the working folder."""
    text = os.path.expanduser(name)
    folders = list(dict.fromkeys([_callers_folder(), Path.cwd()]))
    for folder in folders:
        if path := spelled_on_disk(folder, text):
            note_file(path := Path(os.path.abspath(path)))
            return path
    for folder in folders:
        note_file(folder / text)
    where = "" if os.path.isabs(text) else f" in {' or '.join(map(str, folders))}"
    raise RaywalkError(f"{text}: no such file{where}")


def _callers_folder() -> Path:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "engine":
        frame = frame.f_back
    file = frame.f_globals.get("__file__") if frame else None
    return Path(file).resolve().parent if file else Path.cwd()
