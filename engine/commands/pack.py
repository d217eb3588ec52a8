"""`raywalk pack GAME -o DIR`: a folder that runs with no Python."""

import argparse
import importlib.util
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from engine.core.console import say
from engine.core.errors import RaywalkError
from engine.core.mistakes import short_path
from engine.packing.contents import Contents, find_contents
from engine.packing.game import FILES, INTERNAL, SETTINGS
from engine.packing.sources import files_under
from engine.packing.trials import run_trial
from engine.project.config import load_config

PACKED = Path(INTERNAL, "packed")
WRITTEN = "written.json"  # what packing again may replace


def run(args: argparse.Namespace) -> None:
    if importlib.util.find_spec("PyInstaller") is None:
        raise RaywalkError('it needs the pack extra: `pip install ".[pack]"`, or `pip install pyinstaller`')
    from engine.packing.freezing import freeze

    output = Path(os.path.abspath(args.output.expanduser()))
    earlier = _earlier_pack(output)
    if args.name is not None and not re.fullmatch(r"\w[\w .'-]*", args.name):
        raise RaywalkError(f"--name takes letters, digits and spaces, got {args.name!r}")
    for module in args.module:
        if not module or importlib.util.find_spec(module.partition(".")[0]) is None:
            raise RaywalkError(f"--module {module}: no such module is installed")
    added, config = list(_files_of(args.add)), load_config(args.config)
    say(f"running {args.scene} for a moment, to see what it uses")
    contents = find_contents(args.scene, config, args.name, added)
    if contents.game.name.casefold() in (FILES, INTERNAL):
        raise RaywalkError(f"a packed game has a folder named {contents.game.name}; give it another --name")
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".packing-", dir=output.parent) as work:
        say("collecting Python and the libraries")
        program = freeze(contents, args.module, Path(work))
        say("trying the packed game, and compiling its kernels")
        _fill_and_try(program, contents)
        _replace(output, earlier, program, contents)
    _report(output / program.name, contents)


def _files_of(places: list[Path]) -> Iterator[Path]:
    for place in places:
        if not place.exists():
            raise RaywalkError(f"--add {place}: no such file or folder")
        yield from files_under(place) if place.is_dir() else [place]


def _earlier_pack(output: Path) -> list[str]:
    if (record := output / PACKED / WRITTEN).is_file():
        return json.loads(record.read_bytes())
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise RaywalkError(f"{short_path(output)} is in use; name a new folder, or one with a packed game")
    return []


def _copy_files(contents: Contents, folder: Path) -> list[Path]:
    (folder / FILES / contents.game.home).mkdir(parents=True, exist_ok=True)
    copies = {file: folder / FILES / file.relative_to(contents.root) for file in sorted(contents.files)}
    for file, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return list(copies.values())


def _fill_and_try(program: Path, contents: Contents) -> None:
    folder = program.parent
    (folder / PACKED / SETTINGS).write_text(contents.game.dump())
    copies = _copy_files(contents, folder)
    written = [file.relative_to(folder).as_posix() for file in (program, *copies)]
    (folder / PACKED / WRITTEN).write_text(json.dumps(written))
    try:
        opened, _ = run_trial(program, contents.game, folder / FILES, copies)
    except RaywalkError as error:
        raise RaywalkError(
            f"once packed, it fails; --add and --module take what it lacks:\n{error}"
        ) from None
    if outside := sorted(opened & contents.files):
        raise RaywalkError(
            f"the game looks for {outside[0]} by a whole path, which another computer will not have; "
            "name it from the game's folder"
        )


def _replace(output: Path, earlier: list[str], program: Path, contents: Contents) -> None:
    """What a player has saved there stays, and what the trial has saved does not come along."""
    for name in earlier:
        (output / name).unlink(missing_ok=True)
    if earlier:
        shutil.rmtree(output / INTERNAL)
    output.mkdir(exist_ok=True)
    for name in (INTERNAL, program.name):
        shutil.move(program.with_name(name), output / name)
    _copy_files(contents, output)


def _report(program: Path, contents: Contents) -> None:
    for file in sorted(contents.files):
        print(f"{file.stat().st_size:>13,}  {Path(FILES, file.relative_to(contents.root))}")
    size = sum(file.lstat().st_size for file in program.parent.rglob("*"))
    print(f"{short_path(program)} starts the game. Its folder, of {size / 1e6:.0f} MB, is what to hand on.")
