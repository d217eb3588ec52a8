"""The GLSL that materials bring, joined into one source."""

import re

from engine.core.errors import RaywalkError

MaterialShaders = tuple[tuple[str, int], ...]  # each source, and its number

_NOT_DECLARATIONS = re.compile(r"//[^\n]*|/\*.*?\*/|^[ \t]*#(?:\\\n|[^\n])*|\bprecision\b[^;]*;", re.S | re.M)
_BRACKETED = re.compile(r"\([^(){}\[\]]*\)|\{[^(){}\[\]]*\}")
_DECLARED = re.compile(r"(?:\w\s+|,\s*)([A-Za-z_]\w*)\s*(?=[=;,@])")


def _own_names(source: str) -> set[str]:
    """Of the functions, structs and variables declared outside any function."""
    outline = re.sub(r"\[[^\]]*\]", " ", _NOT_DECLARATIONS.sub(" ", source))
    found = 1
    while found:
        outline, found = _BRACKETED.subn("@", outline)
    return set(_DECLARED.findall(outline))


def material_glsl(shaders: MaterialShaders) -> str:
    """What each material declares gets a name of its own, so that two may both define `shade` or `PI`."""
    lines, calls = [f"const bool HAS_MATERIAL_SHADERS = {str(bool(shaders)).lower()};"], []
    for source, number in shaders:
        source = source.replace("\r\n", "\n").removeprefix("\ufeff")
        if not re.search(r"\bshade\b", source):
            raise RaywalkError("Material.shader must define void shade(Point p, inout Surface s)")
        names = "|".join(sorted({"shade", *_own_names(source)}))
        lines += ['#line 1 "Material.shader"', re.sub(rf"(?<![.\w])({names})\b", rf"\1_m{number}", source)]
        lines += [f"#undef {name}" for name in re.findall(r"#\s*define\s+(\w+)", source)]
        calls.append(f"if (shader == {number}u) shade_m{number}(point, surface);")
    lines.append('#line 1 "Material.shader must define void shade(Point p, inout Surface s)"')
    lines.append(
        f"void runMaterialShader(uint shader, Point point, inout Surface surface) {{ {' '.join(calls)} }}"
    )
    return "\n".join(lines)
