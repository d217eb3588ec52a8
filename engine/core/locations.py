"""Where raywalk's own files and its caches are."""

from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
# The wheel holds shaders/, scenes/ and config.toml inside the package; a checkout has them beside it.
DATA = PACKAGE if (PACKAGE / "shaders").is_dir() else PACKAGE.parent
CACHE = platformdirs.user_cache_path("raywalk", appauthor=False)
