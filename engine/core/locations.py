"""Where raywalk's own files and its caches are."""

from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
# The wheel holds shaders/, scenes/ and config.toml inside the package; a checkout has them beside it.
DATA = PACKAGE if (PACKAGE / "shaders").is_dir() else PACKAGE.parent


def find_cache() -> Path | None:
    """None for a user without a home folder, as in some containers."""
    try:
        folder = platformdirs.user_cache_path("raywalk", appauthor=False)
    except RuntimeError:
        return None
    return folder if folder.is_absolute() else None  # older versions of platformdirs leave the "~" in


CACHE = find_cache()
