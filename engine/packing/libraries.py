"""Which of the installed libraries go with a game. The lists come from the code and packages' metadata."""

import functools
import importlib.metadata
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from engine.core.locations import PACKAGE
from engine.packing.sources import imports_of, parse

# No game can reach these parts of raywalk.
NOT_FOR_GAMES = (
    *("engine.cli", "engine.commands", "engine.app.remote", "engine.app.notebook"),
    *("engine.packing.libraries", "engine.packing.freezing"),
)
SMALL_BYTES = 2_000_000  # a library under this size is not worth the risk of leaving it out
# A later level may be the first to need these, so a word in the game's code is enough.
NEEDED_BY_WORD = {"rapier3d": r"mass", "slangpy": r"sdf|shader|glsl"}


def engine_modules() -> dict[str, set[str]]:
    """Each that a game can reach, and the top-level names that it imports."""
    found = {}
    for file in PACKAGE.rglob("*.py"):
        name = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        if not name.startswith((*NOT_FOR_GAMES, "engine.scenes")):
            found[name] = {imported.partition(".")[0] for imported in imports_of(parse(file))}
    return found


def needed_libraries(imported: Collection[str], code: str) -> set[str]:
    """Top-level names. Those that only read files go with a game that has `imported` them."""
    users = defaultdict(set)
    for module, names in engine_modules().items():
        for name in names:
            users[name].add(module)
    needed = {name for name, words in NEEDED_BY_WORD.items() if re.search(words, code, re.IGNORECASE)}
    for name in users.keys() & installed().keys() - {"engine"}:
        is_optional = name in NEEDED_BY_WORD or all(user.startswith("engine.assets") for user in users[name])
        if not is_optional or name in imported or _size(name) < SMALL_BYTES:
            needed.add(name)
    return needed & installed().keys()


@functools.cache
def installed() -> dict[str, list[str]]:
    """The distributions behind each top-level name."""
    found = importlib.metadata.packages_distributions()
    return {
        name: found[name] for name in found.keys() - sys.stdlib_module_names if re.fullmatch(r"\w+", name)
    }


def with_requirements(names: Iterable[str]) -> set[str]:
    """The distributions of these libraries, and all that those require."""
    found: set[str] = set()
    waiting = [distribution for name in names for distribution in installed()[name]]
    while waiting:
        if (distribution := canonicalize_name(waiting.pop())) not in found:
            try:
                required = map(Requirement, importlib.metadata.requires(distribution) or ())
            except importlib.metadata.PackageNotFoundError:
                continue
            found.add(distribution)
            waiting += [each.name for each in required if not each.marker or each.marker.evaluate()]
    return found


def others_than(distributions: Collection[str]) -> set[str]:
    """Top-level names. numba and tqdm import whatever they find, and PyInstaller would follow them."""
    return {
        name
        for name, owners in installed().items()
        if name != "engine" and not any(canonicalize_name(owner) in distributions for owner in owners)
    }


def _size(name: str) -> int:
    return sum(file.size or 0 for each in installed()[name] for file in importlib.metadata.files(each) or ())
