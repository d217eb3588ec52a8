"""Imports run one way and in no circle, the scene keeps its secrets, and heavy libraries stay in place."""

import ast
import graphlib
import subprocess
import sys

import pytest

from engine.core.locations import PACKAGE

# A part may import those on lower lines, and itself.
ORDER = [
    ["cli", "commands"],
    ["packing"],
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


def module_name(file):
    return ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {module_name(file): file for file in sorted(PACKAGE.rglob("*.py"))}
TREES = {module: ast.parse(file.read_bytes()) for module, file in FILES.items() if module != "engine"}


def part_of(module):
    return module.split(".")[1]


def imports_of(tree, package):
    """Full dotted names, wherever they are imported: also for types only, and inside functions."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) + 1 - node.level] if node.level else ()
            yield from (".".join(filter(None, [*above, node.module, alias.name])) for alias in node.names)


IMPORTS = {
    module: sorted(set(imports_of(tree, FILES[module].relative_to(PACKAGE.parent).parts[:-1])))
    for module, tree in TREES.items()
}


def circles_in(imports):
    """Each circle is cut once it is found, so that all are reported."""

    def home(name):
        return name if name in imports else name.rpartition(".")[0]

    graph = {module: {home(name) for name in names} - {module} for module, names in imports.items()}
    while True:
        try:
            return graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            graph[circle[0]].remove(circle[1])
            yield " -> ".join(circle)


def is_private(name):
    return isinstance(name, str) and name.startswith("_") and not name.endswith("_")


def private_members(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            for inner in ast.walk(node):
                yield from filter(
                    is_private, (getattr(inner, key, None) for key in ("attr", "name", "id", "arg"))
                )


def trespasses(tree, private):
    """Uses of those names on anything but `self`, and private names planted in a scene."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id="self" | "cls")):
                pass
            case ast.Attribute(attr=name) if name in private:
                yield node.lineno, name
            case ast.Call(
                func=ast.Name("getattr" | "setattr" | "hasattr"), args=[_, ast.Constant(name), *_]
            ) if name in private:
                yield node.lineno, name
            case ast.Subscript(
                value=ast.Call(func=ast.Name("vars")) | ast.Attribute(attr="__dict__"),
                slice=ast.Constant(name),
            ) if is_private(name) and "scene" in ast.unparse(node.value):
                yield node.lineno, name
            case ast.ImportFrom(module=str(module), names=names) if module.startswith("engine.scene"):
                yield from ((node.lineno, alias.name) for alias in names if is_private(alias.name))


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
        f"{module} imports {name}"
        for module, names in IMPORTS.items()
        for name in names
        if not allowed(part_of(module), name)
    ]
    assert len(IMPORTS) > 50 and not wrong, "\n".join(wrong)


def test_no_modules_import_each_other():
    circles = list(circles_in(IMPORTS))
    assert not circles, "\n".join(circles)


def test_only_the_scene_uses_its_private_members():
    inside = {module for module in TREES if part_of(module) == "scene"}
    private = {name for module in inside for name in private_members(TREES[module])}
    wrong = [
        f"{module}:{line} uses {name}"
        for module in sorted(TREES.keys() - inside)
        for line, name in trespasses(TREES[module], private)
    ]
    assert {"_table", "_handlers", "_content_rows"} <= private and not wrong, "\n".join(wrong)


def test_the_checks_see_what_is_hidden_in_functions_and_type_blocks():
    sources = {"p.a": "if TYPE_CHECKING:\n from p.b import B", "p.b": "def f():\n from . import a"}
    imports = {module: list(imports_of(ast.parse(code), ("p",))) for module, code in sources.items()}
    assert list(circles_in(imports)) == ["p.a -> p.b -> p.a"]
    code = "self._table\nself.scene._table\nvars(scene)['_new'] = 1\ngetattr(node, '_table')"
    assert sorted(trespasses(ast.parse(code), {"_table"})) == [(2, "_table"), (3, "_new"), (4, "_table")]
    assert not allowed("accel", "engine.scene.scene") and not allowed("scene", "pygame.event")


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
