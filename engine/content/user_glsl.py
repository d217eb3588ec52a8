"""A user's GLSL, made fit to stand beside the engine's and that of other materials."""

import re

from engine.content.uniforms import COMMENTS, DECLARATION, SHAPES, declared_in

_NOT_DECLARATIONS = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*|\bprecision\b[^;]*;", re.M)
_BRACKETED = re.compile(r"\([^(){}\[\]]*\)|\{[^(){}\[\]]*\}")
_DECLARED = re.compile(r"(?:\w\s+|,\s*)([A-Za-z_]\w*)\s*(?=[=;,@])")


def _own_names(source: str) -> set[str]:
    """Of the functions, structs and variables declared outside any function."""
    outline = re.sub(r"\[[^\]]*\]", " ", _NOT_DECLARATIONS.sub(" ", source))
    found = 1
    while found:
        outline, found = _BRACKETED.subn("@", outline)
    return set(_DECLARED.findall(outline))


def _loading(source: str, fetch: str) -> str:
    """Statements that give each uniform its value, or else its default. They read from row `firstRow_` on."""
    lines = []
    for index, uniform in enumerate(declared_in(source).values()):
        kind, count = uniform.kind, uniform.length or 1
        width = (SHAPES[kind] or (1,))[0]
        words = [
            f"{fetch}(firstRow_ + uint({uniform.row + column} + {uniform.columns} * each_)).{'xyzw'[:width]}"
            for column in range(uniform.columns)
        ]
        parts = ", ".join(word if kind in ("int", "bool") else f"uintBitsToFloat({word})" for word in words)
        target = uniform.name + ("[each_]" if uniform.length else "")
        load = f"for (int each_ = 0; each_ < {count}; each_++) {target} = {kind}({parts});"
        if uniform.default:
            is_given = f"({fetch}(firstRow_)[{index // 32}] & {1 << index % 32}u) != 0u"
            load = f"if ({is_given}) {{ {load} }} else {uniform.name} = {uniform.default};"
        lines.append(load)
    return " ".join(lines)


def user_glsl(source: str, entry: str, suffix: str, origin: str, fetch: str) -> str:
    """The source with `suffix` on `entry` and each name that it declares, as two may both define `PI`.

    Errors name `origin`. `loadUniforms<suffix>(row)` reads the rows of `packed_uniforms` through `fetch`,
    and must be called before the source's own functions.
    """
    source = source.replace("\r\n", "\n").removeprefix("\ufeff")
    source = COMMENTS.sub(lambda comment: " " + "\n" * comment[0].count("\n"), source)
    loading = _loading(source, fetch)
    source = DECLARATION.sub(lambda declaration: declaration[0].removeprefix("uniform"), source)
    own = re.compile(rf"(?<![.\w])({'|'.join(sorted({entry, *_own_names(source)}))})\b")
    lines = [f'#line 1 "{origin}"', own.sub(rf"\1{suffix}", source)]
    lines.append(f"void loadUniforms{suffix}(uint firstRow_) {{ {own.sub(rf'\1{suffix}', loading)} }}")
    lines += [f"#undef {name}" for name in re.findall(r"#\s*define\s+(\w+)", source)]
    return "\n".join(lines)
