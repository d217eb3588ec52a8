"""Imports a plugin, and the modules beside it, afresh and apart from everything on `sys.path`.

Each plugin gets a private package over its own folder and its config's. So two plugins can each have
a `helpers.py`, a reload runs the helpers again, and every file that was used is known and can be watched.
"""

import builtins
import hashlib
import importlib
import importlib.machinery
import importlib.util
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from engine.content.files import note_file

PREFIX = "raywalk_plugin_"
PATIENCE_SECONDS = 5  # for another import of the same file, which may never end

_importing: dict[Path, threading.RLock] = {}


def import_plugin(file: Path, root: Path) -> ModuleType:
    """Two scenes from one file take turns, as each throws out the other's modules."""
    turn = _importing.setdefault(file, threading.RLock())
    has_turn = turn.acquire(timeout=PATIENCE_SECONDS)
    try:
        return _import_afresh(file, root)
    finally:
        if has_turn:
            turn.release()


def _import_afresh(file: Path, root: Path) -> ModuleType:
    # The name is the same in every run, because caches such as numba's remember it.
    package = PREFIX + hashlib.sha1(bytes(file)).hexdigest()[:10]
    for name in [name for name in list(sys.modules) if name.partition(".")[0] == package]:
        del sys.modules[name]
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)  # type: ignore[arg-type]
    spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
    spec.submodule_search_locations = [str(folder) for folder in dict.fromkeys([file.parent, root])]
    sys.modules[package] = importlib.util.module_from_spec(spec)

    name = f"{package}.{file.stem.replace('.', '_')}"
    loader = _Loader(name, str(file))
    spec = importlib.machinery.ModuleSpec(name, loader, origin=str(file))
    spec.has_location = True
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


class _Loader(importlib.machinery.SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode would hide a second save of the same length within one second.
        note_file(Path(self.path))
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        package = sys.modules[self.name.partition(".")[0]]

        def import_beside(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> ModuleType:
            top = name.partition(".")[0]
            if level or not _is_beside(top, package.__path__):
                return builtins.__import__(name, globals, locals, fromlist, level)
            found = builtins.__import__(f"{package.__name__}.{name}", globals, locals, fromlist)
            return found if fromlist else sys.modules[f"{package.__name__}.{top}"]

        vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_beside}
        super().exec_module(module)


def _is_beside(name: str, folders: Sequence[str]) -> bool:
    if name == "engine" or name in sys.stdlib_module_names:
        return False
    places = [Path(folder, name) for folder in folders]
    if any(place.with_suffix(".py").is_file() or any(place.glob("*.py")) for place in places):
        return True
    if name not in sys.modules:
        note_file(places[0].with_suffix(".py"))  # it may be written next
    return False


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if not name.startswith(PREFIX):
            return None
        places = [Path(folder, name.rpartition(".")[2]) for folder in path or ()]
        for place in places:
            for file in (place / "__init__.py", place.with_suffix(".py")):
                if file.is_file():
                    return importlib.util.spec_from_file_location(name, file, loader=_Loader(name, str(file)))
        if folders := [str(place) for place in places if place.is_dir()]:
            spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = folders
            return spec
        return None
