"""The plugin that holds a tuned scene. A seal in its last line tells whether anyone has edited it."""

import ast
import hashlib
import itertools
import os
import sys
import textwrap
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from engine.app.loading.building import BuiltScene
from engine.app.tuning.statements import CLASSES, Reader, Writer
from engine.core.locations import DATA
from engine.core.names import plain_stem
from engine.project.config import SceneEntry

SEAL = "# Ctrl+S rewrites this file only while nobody has edited it: "


@dataclass(frozen=True)
class Origin:
    """What the edits are made to: a model, a function of a plugin, or without a `file` nothing on disk."""

    file: Path | None
    arguments: str = ""  # of `include` or `load`, after the file

    @classmethod
    def of(cls, entry: SceneEntry, is_built_by_file: bool) -> Origin:
        given = [repr(entry.function)] * (entry.function != "build")
        given += [f"**{entry.options!r}"] * bool(entry.options)
        given += [f"up={entry.up!r}"] * bool(entry.up)
        try:
            ast.literal_eval(repr(entry.options))
        except ValueError, SyntaxError:  # a level's state can be any object
            return cls(None)
        return cls(entry.file if is_built_by_file else None, "".join(f", {word}" for word in given))

    @property
    def is_demo(self) -> bool:
        return self.file is not None and self.file.parent == DATA / "scenes"

    def lines(self, spell: Callable[[Path], str]) -> list[str]:
        if self.file is None:
            return ["...  # No file builds this scene. Build it here, or paste the rest where you do."]
        if self.file.suffix.lower() != ".py":
            return [f"scene.frame(scene.load({spell(self.file)!r}{self.arguments}))"]
        return [f"include(scene, {self.file.stem if self.is_demo else spell(self.file)!r}{self.arguments})"]

    def free_files(self) -> Iterator[Path]:
        """Where it may be saved, best first. A name must not hide a module from scripts in that folder."""
        stem = plain_stem(self.file.name) or "scene" if self.file else "scene"
        folder = Path.cwd() if self.file is None or self.is_demo else self.file.parent
        is_model = self.file is not None and self.file.suffix.lower() != ".py"
        if is_model and stem not in sys.modules and stem not in sys.stdlib_module_names:
            yield folder / f"{stem}.py"
        for number in itertools.count(1):
            yield folder / f"{stem}-tuned{f'-{number}' * (number > 1)}.py"


def compose(built: BuiltScene, origin: Origin, folder: Path | None) -> tuple[str, int]:
    """The plugin's text, and how many edits it leaves out. Paths are relative to `folder` if in it."""

    def spell(file: Path) -> str:
        return (file.relative_to(folder) if folder and file.is_relative_to(folder) else file).as_posix()

    writer = Writer(built, spell, is_handmade=origin.file is None)
    body = "\n".join([*origin.lines(spell), *writer.lines()])
    used = {node.id for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)}
    names = ", ".join(sorted(used & {*CLASSES, "include"}))
    about = f"{origin.file.name if origin.file else 'A scene'}, as it was tuned in raywalk."
    imports = f"from engine import {names}\n\n" * bool(names)
    is_plain = about.isprintable() and not set(about) & set('"\\')
    docstring = f'"""{about}"""' if is_plain else repr(about)
    text = f"{docstring}\n\n{imports}\ndef build(scene):\n{textwrap.indent(body, '    ')}\n\n\n{SEAL}"
    return f"{text}{_checksum(text)}\n", writer.left_out


def read_sealed(file: Path) -> str | None:
    """The file's text, if `compose` made it and it is unchanged."""
    try:
        text = file.read_text(encoding="utf-8")
    except OSError, UnicodeDecodeError:
        return None
    start, seal, checksum = text.rpartition(SEAL)
    return text if seal and checksum == f"{_checksum(start + seal)}\n" else None


def statements_of(text: str) -> list[ast.stmt]:
    """The origin's statement, and then the edits."""
    build = ast.parse(text).body[-1]
    assert isinstance(build, ast.FunctionDef)
    return build.body


def inherit(built: BuiltScene, file: Path, text: str) -> Origin:
    """For a scene that a sealed plugin has built."""
    first, *edits = statements_of(text)
    Reader(built).inherit(edits)
    match first:
        case ast.Expr(ast.Call(args=[ast.Call(args=[ast.Constant(str(model))], keywords=keywords)])):
            return Origin(file.parent / model, "".join(f", {ast.unparse(word)}" for word in keywords))
        case ast.Expr(ast.Call(args=[_, ast.Constant(str(source)), *more], keywords=keywords)):
            is_file = source.lower().endswith(".py")
            origin = Origin(file.parent / source if is_file else DATA / "scenes" / f"{source}.py")
            return replace(origin, arguments="".join(f", {ast.unparse(word)}" for word in (*more, *keywords)))
    return Origin(None)


def write_new(files: Iterator[Path], text: str) -> Path:
    """Takes the first name that is free, even against another raywalk."""
    for file in files:
        try:
            file.touch(exist_ok=False)
        except FileExistsError:
            continue
        break
    try:
        write_over(file, text)
    except BaseException:
        file.unlink()
        raise
    return file


def write_over(file: Path, text: str) -> None:
    """A full disk or a crash leaves the old text."""
    file = file.resolve()
    draft = file.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_text(text, encoding="utf-8")
        os.replace(draft, file)
    finally:
        draft.unlink(missing_ok=True)


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
