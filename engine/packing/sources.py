"""What Python code imports and which files it names, read without running it."""

import ast
import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from engine.content.files import spelled_on_disk
from engine.core.errors import RaywalkError
from engine.core.mistakes import blaming, short_path
from engine.packing.game import INTERNAL

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%\d*[ds]")


def parse(file: Path) -> ast.Module:
    with blaming(file):
        return ast.parse(file.read_bytes(), file)


def imports_of(tree: ast.Module) -> Iterator[str]:
    """Dotted names, also from inside functions. A relative one keeps its leading dots."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (above + alias.name for alias in node.names)


def calls_run(tree: ast.Module) -> bool:
    called = {ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = {f"{alias.asname or alias.name}.run" for alias in node.names if alias.name == "engine"}
        elif isinstance(node, ast.ImportFrom) and node.module == "engine":
            names = {alias.asname or "run" for alias in node.names if alias.name in ("run", "*")}
        else:
            continue
        if names & called:
            return True
    return False


def has_build(tree: ast.Module) -> bool:
    defined = (node.name for node in tree.body if isinstance(node, ast.FunctionDef))
    assigned = (ast.unparse(node.targets[0]) for node in tree.body if isinstance(node, ast.Assign))
    return "build" in {*defined, *assigned, *(name.rpartition(".")[2] for name in imports_of(tree))}


def modules_beside(name: str, file: Path, folders: Iterable[Path]) -> Iterator[Path]:
    """The files that an import in `file` runs, if they are the game's own."""
    if level := len(name) - len(name.lstrip(".")):
        folders = file.parents[level - 1 : level]
    for place in folders:
        for part in name.lstrip(".").split("."):
            place /= part
            yield from filter(os.path.isfile, (place / "__init__.py", place.with_name(f"{part}.py")))


def texts_of(node: ast.AST) -> Iterator[str]:
    """Every string, as a pattern: "*" stands for what is put into it. So `HERE / "art" / name` is "art/*"."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
        return
    unknown: list[ast.AST] = []
    pattern = _pattern(node, unknown)
    yield from {pattern, pattern.removeprefix("*/")}
    for part in unknown:
        for child in ast.iter_child_nodes(part):
            yield from texts_of(child)


def _pattern(node: ast.AST, unknown: list[ast.AST]) -> str:
    """The parts of a path do not count by themselves, or one file would bring its whole folder."""
    match node:
        case ast.Constant(str(text)):
            return _PLACEHOLDER.sub("*", text)
        case ast.JoinedStr(parts):
            return "".join(_pattern(part, unknown) for part in parts)
        case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
            return ("/" * isinstance(operator, ast.Div)).join(
                _pattern(part, unknown) for part in (left, right)
            )
        case ast.Call(ast.Attribute(attr="join") | ast.Name("Path"), [_, _, *_] as parts):
            return "/".join(_pattern(part, unknown) for part in parts)
    unknown.append(node)
    return "*"


def files_named(text: str, source: Path, folders: Iterable[Path]) -> Iterator[Path]:
    """The file that a string names, those that its pattern fits, or all in the folder that it names."""
    if not re.search(r"\w", text) or len(text) > 260 or not text.isprintable():
        return
    if os.path.isabs(whole := os.path.expanduser(text)):
        if os.path.isfile(whole):
            raise RaywalkError(
                f"{short_path(source)}: {text} is a place on this computer, which another will not have; "
                "put the file beside the game, and name it from there"
            )
        return
    text = text.replace("\\", "/")
    for folder in folders:
        if "*" in text:
            pattern = "*".join(map(glob.escape, re.split(r"\*+", text)))
            if re.search(r"\w/|\.\w", text):  # "a*" is more likely a caption than a file
                yield from filter(os.path.isfile, (folder / n for n in glob.glob(pattern, root_dir=folder)))
        elif os.path.isdir(folder / text):
            if not source.is_relative_to(os.path.abspath(folder / text)):
                yield from files_under(folder / text)
        elif found := spelled_on_disk(folder, text):
            yield found


def files_under(top: Path) -> Iterator[Path]:
    """But for hidden ones, bytecode, virtual environments and packed games."""
    for folder, folders, files in top.walk():
        if "pyvenv.cfg" in files or INTERNAL in folders:
            folders.clear()
            continue
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        yield from filter(os.path.isfile, (folder / name for name in files if name[0] != "."))
