"""Where unsaved edits wait to be brought back: a folder of plugins for each scene."""

import hashlib
import time
from pathlib import Path

from engine.core import locations
from engine.core.names import plain_stem
from engine.project.config import SceneEntry

MAX_DRAFTS = 20  # of one scene


def drafts_of(entry: SceneEntry) -> list[Path]:
    """The newest is last."""
    return sorted(_folder_of(entry).glob("*.py"))


def new_draft(entry: SceneEntry) -> Path:
    (folder := _folder_of(entry)).mkdir(mode=0o700, parents=True, exist_ok=True)
    for old in drafts_of(entry)[: 1 - MAX_DRAFTS]:
        old.unlink(missing_ok=True)
    seconds, rest = divmod(time.time_ns(), 10**9)
    return folder / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(seconds))}-{rest:09}.py"


def _folder_of(entry: SceneEntry) -> Path:
    key = hashlib.sha256(ascii((str(entry.file.resolve()), entry.function)).encode()).hexdigest()[:8]
    return locations.find_state() / "unsaved" / f"{plain_stem(entry.file.name)}-{key}"
