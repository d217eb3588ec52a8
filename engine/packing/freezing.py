"""Has PyInstaller make the program's folder, and trims it."""

import fnmatch
import functools
import importlib.util
import json
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from engine.core.errors import RaywalkError
from engine.core.locations import DATA, PACKAGE
from engine.packing import libraries
from engine.packing.children import run_quietly
from engine.packing.contents import Contents
from engine.packing.game import INTERNAL
from engine.packing.squeezing import squeeze_llvm

_START = "import json, PyInstaller.__main__; PyInstaller.__main__.run(json.loads(input()))"

# What our libraries import in case it is wanted. A game that imports one itself keeps it.
_RARELY_USED = (
    *("tkinter", "sqlite3", "_ssl", "_hashlib", "readline", "curses", "pydoc_data", "_pyrepl", "_decimal"),
    *("PIL.ImageTk", "PIL._imagingtk", "PIL._imagingft", "PIL._imagingcms", "PIL._avif", "numpy.f2py"),
)
# The graphics driver needs its own computer's, which may be newer.
_OF_THE_SYSTEM = ("libstdc++.so*", "libgcc_s.so*", "libX*.so.?", "libxcb*.so.?")


def freeze(contents: Contents, wanted: Collection[str], work: Path) -> Path:
    """Returns the program, in a new folder within `work`. `wanted` are more modules to take."""
    name = contents.game.name
    (script := work / "packed_game.py").write_text(
        "import sys\n\nfrom engine.packing.launcher import main\n\nsys.exit(main())\n"
    )
    options = [script, f"--name={name}", f"--distpath={work / 'dist'}", f"--workpath={work / 'build'}"]
    options += [f"--specpath={work}", "--noconfirm", "--noupx", "--log-level=ERROR"]
    options += ["--windowed"] * (sys.platform == "win32") + [f"--paths={DATA}"] * (DATA != PACKAGE)
    own = {*wanted, *contents.imports}
    needed = libraries.needed_libraries(contents.imported, contents.code)
    options += _module_options(needed - {"slangpy"}, own)
    arguments = json.dumps(list(map(str, options))).encode()  # too many for a command line on Windows
    status, log = run_quietly([sys.executable, "-c", _START], arguments, cwd=work)
    if status:
        raise RaywalkError(f"PyInstaller failed:\n{log}")
    folder = work / "dist" / name
    _copy_data(folder / INTERNAL, "slangpy" in needed)
    if sys.platform == "linux":
        _trim(folder / INTERNAL)
    (packed := folder / INTERNAL / "packed").mkdir()
    squeeze_llvm(folder / INTERNAL, packed)
    return folder / (name + ".exe" * (sys.platform == "win32"))


def _module_options(needed: set[str], own: set[str]) -> Iterator[str]:
    tops = {name.partition(".")[0] for name in own}
    foreign = tops & libraries.installed().keys() - needed
    distributions = libraries.with_requirements(needed | foreign)
    # `from a import b` may name a module or not, and PyInstaller passes over what it cannot find.
    modules = {*libraries.engine_modules(), *needed, *own, *(name.rpartition(".")[0] for name in own)}
    others = libraries.others_than(distributions)
    modules |= {name for name in libraries.installed().keys() - others if name.endswith("__mypyc")}
    yield from (f"--hidden-import={name}" for name in sorted(modules) if name and name[0] != ".")
    left_out = {*others, *libraries.NOT_FOR_GAMES}
    if not foreign:  # another library may need anything
        left_out |= set(_RARELY_USED) - modules - _reached_by(tops)
    yield from (f"--exclude-module={name}" for name in sorted(left_out))
    yield from (f"--copy-metadata={name}" for name in sorted(distributions))  # with their licences
    # Those that a trial cannot have shown all of: they read data, or import by name.
    yield from (
        f"--collect-all={name}" for name in sorted(needed & {"cmap", "pxr", "cascadio", "OpenImageIO"})
    )


def _reached_by(tops: set[str]) -> set[str]:
    reached = set()
    if tops & {"ssl", "hashlib", "urllib", "http", "asyncio", "smtplib", "ftplib"}:
        reached |= {"_ssl", "_hashlib"}
    if "PIL" in tops:
        reached |= {name for name in _RARELY_USED if name.startswith("PIL._") and "tk" not in name}
    return reached


def _copy_data(internal: Path, needs_compiler: bool) -> None:
    """As in the wheel."""
    copy = functools.partial(shutil.copytree, copy_function=shutil.copyfile, dirs_exist_ok=True)
    copy(PACKAGE, internal / "engine", ignore=shutil.ignore_patterns("*.py", "__pycache__", "remote"))
    for name in ("shaders", "scenes"):
        copy(DATA / name, internal / "engine" / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(DATA / "config.toml", internal / "engine")
    if needs_compiler and (package := importlib.util.find_spec("slangpy")) and package.origin:
        (internal / "slangpy").mkdir()
        for library in Path(package.origin).parent.glob("*slang-glslang*"):
            shutil.copy(library, internal / "slangpy")


def _trim(internal: Path) -> None:
    for file in list(internal.iterdir()):
        if any(fnmatch.fnmatch(file.name, pattern) for pattern in _OF_THE_SYSTEM):
            file.unlink()
    # Stripping breaks the libraries that a wheel has vendored.
    large = [file for file in internal.rglob("*.so*") if not file.is_symlink() and file.stat().st_size > 1e5]
    if strip := shutil.which("strip"):
        subprocess.run(
            [strip, *(file for file in large if file.parent.suffix != ".libs")], capture_output=True
        )
