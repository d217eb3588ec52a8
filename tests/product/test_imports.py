"""Imports run one way, and the heavy libraries stay where they belong."""

import ast
import subprocess
import sys

import pytest

from engine.core.locations import PACKAGE

# A part may import those on lower lines, and itself.
ORDER = [
    ["cli", "commands"],
    ["app"],
    ["project"],
    ["renderer"],
    ["scene", "gpu"],
    ["assets", "accel", "procedural"],
    ["content"],
    ["core"],
]
RANK = {part: rank for rank, parts in enumerate(ORDER) for part in parts}
ONLY_FROM = {"pygame": {"app"}, "vulkan": {"gpu"}, "engine.gpu": {"gpu", "renderer"}}
FILES = sorted(file for file in PACKAGE.rglob("*.py") if file != PACKAGE / "__init__.py")


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = file.relative_to(PACKAGE.parent).parts[: -node.level] if node.level else ()
            yield from (".".join(filter(None, [*above, node.module, alias.name])) for alias in node.names)


def allowed(part, name):
    if any(
        f"{name}.".startswith(f"{library}.") and part not in parts for library, parts in ONLY_FROM.items()
    ):
        return False
    top, other, *_ = [*name.split("."), ""]
    if top != "engine" or other in (part, "__doc__") or {part, other} == {"cli", "commands"}:
        return True
    if part == "gpu" and other in ("assets", "accel", "content"):
        return False
    return RANK.get(other, -1) > RANK[part]


def test_imports_run_one_way():
    wrong = [
        f"{file.relative_to(PACKAGE)} imports {name}"
        for file in FILES
        for name in imports_of(file)
        if not allowed(file.relative_to(PACKAGE).parts[0].removesuffix(".py"), name)
    ]
    assert len(FILES) > 50 and not wrong


@pytest.mark.parametrize(
    ("module", "libraries"),
    [
        ("engine.cli, engine.commands.window", ["numba", "vulkan"]),
        ("engine.cli, engine.commands.render", ["pygame", "OpenImageIO", "assimp_py", "imageio_ffmpeg"]),
        ("engine.scene.scene", ["pygame", "vulkan"]),
    ],
)
def test_nothing_waits_for_a_library_that_it_does_not_need(module, libraries):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=PACKAGE.parent, text=True).split()
    assert not set(libraries) & set(loaded)
