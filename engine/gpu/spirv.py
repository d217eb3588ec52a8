"""GLSL to SPIR-V: shipped under a fixed name, or cached, or else compiled."""

import functools
import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path

from engine.core.caches import read_cached, write_cached
from engine.core.errors import RaywalkError
from engine.core.glsl import compile_glsl

MANIFEST = "manifest.json"  # the fingerprint of the source behind each shipped file

_INCLUDE = re.compile(r'^#include "([^"]+)"[ \t]*(?://.*)?$', re.MULTILINE)
# An include in a branch that is skipped leaves the line count wrong.
_INCLUDE_OR_BRANCH_END = re.compile(f"{_INCLUDE.pattern}|^#(?:else|endif).*", re.MULTILINE)
_NOT_CODE = re.compile(r"//[^\n]*|/\*.*?\*/|^#line [^\n]*", re.MULTILINE | re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_RAY_QUERIES = "#extension GL_EXT_ray_query"


def read_sources(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.suffix in (".glsl", ".comp", ".vert", ".frag"))
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8-sig") for path in files}


def expand(name: str, sources: Mapping[str, str], header: str = "") -> str:
    """`header`, then the file with each include in place, once. Messages still name the right line."""
    seen = set()

    def text_of(file: str) -> str:
        if file in seen:
            return ""
        seen.add(file)

        def include(match: re.Match[str]) -> str:
            line = match.string.count("\n", 0, match.start()) + 1
            if match[1] and match[1] not in sources:
                raise RaywalkError(f"{file}:{line}: there is no shader file {match[1]}")
            return f'{text_of(match[1]) if match[1] else match[0]}\n#line {line + 1} "{file}"'

        if _INCLUDE.search(text := sources[file]):  # users' code has none, and a line count of its own
            text = _INCLUDE_OR_BRANCH_END.sub(include, text)
        return f'#line 1 "{file}"\n{text}'

    if name not in sources:
        raise RaywalkError(f"There is no shader file {name}")
    return (
        f"#version {460 if _RAY_QUERIES in header else 450}\n"
        f"#extension GL_GOOGLE_cpp_style_line_directive : require\n{header}\n{text_of(name)}"
    )


def fingerprint(source: str) -> str:
    """The same after an edit of comments or of white space between words."""
    code = _DIRECTIVE.sub(r"\g<0> end", _NOT_CODE.sub(" ", source))  # where a directive ends matters
    return hashlib.sha256(" ".join(code.split()).encode()).hexdigest()[:16]


@functools.cache
def read_manifest(shipped: Path) -> dict[str, str]:
    path = shipped / MANIFEST
    return json.loads(path.read_bytes()) if path.is_file() else {}


def load(name: str, source: str, shipped: Path) -> bytes:
    """`shipped` is the file that holds this shader as it was released."""
    key = fingerprint(source)
    if read_manifest(shipped.parent).get(shipped.name) == key:
        return shipped.read_bytes()
    if (spirv := read_cached(f"shaders/{key}.spv")) is None:
        write_cached(f"shaders/{key}.spv", spirv := compile_glsl(name, source))
    return spirv
