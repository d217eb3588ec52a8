"""Where raywalk's own files and its caches are."""

import sys
from collections.abc import Callable
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
# The wheel holds shaders/, scenes/ and config.toml inside the package; a checkout has them beside it.
DATA = PACKAGE if (PACKAGE / "shaders").is_dir() else PACKAGE.parent
# In a packed game: its settings, and what was compiled for it.
PACKED = PACKAGE.parent / "packed" if getattr(sys, "frozen", False) else None


def _absolute(find: Callable[..., Path]) -> Path | None:
    """None for a user without a home folder, as in some containers."""
    try:
        folder = find("raywalk", appauthor=False)
    except RuntimeError:
        return None
    return folder if folder.is_absolute() else None  # older versions of platformdirs leave the "~" in


def find_cache() -> Path | None:
    return _absolute(platformdirs.user_cache_path)


def find_state() -> Path:
    """For what must outlast a cleared cache. Without a home folder, the working one has to do."""
    return _absolute(platformdirs.user_state_path) or Path(".raywalk").absolute()


CACHE = find_cache()
