"""Signed distance fields: shapes that a GLSL function defines."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.content.checked import Param
from engine.content.params import Numbers, numbers, optional, to_number
from engine.content.shapes import Shape
from engine.content.uniforms import COMMENTS, HasUniforms, packed_uniforms, to_glsl
from engine.content.user_glsl import user_glsl

DEFAULT_TOLERANCE, FINEST_TOLERANCE = 1e-4, 2e-6  # of the longest side
MARGIN = 4  # tolerances around the box, so that it does not cut a shape that just fits
HEADER_ROWS = 2
MOST_TURNS = 50_000  # of all a field's loops together, along one ray

_LOOP = re.compile(r"\b(for|while)\s*\(")


def _to_source(given: Any) -> str:
    if not isinstance(given, str) or not re.search(r"\bfloat\s+sdf\s*\(", COMMENTS.sub(" ", given)):
        raise ValueError("expected GLSL that defines float sdf(vec3 p)")
    return to_glsl(given)


class SDF(HasUniforms, Shape):
    """The solid where the GLSL's `float sdf(vec3 p)` is negative, within a box of `size` around the origin.

    The surface lies `tolerance` metres outside the function's zero: by default a ten-thousandth of the size.
    """

    glsl: Param[str, str] = Param(_to_source)
    size: Numbers = numbers(2, 3, low=1e-12)
    tolerance: Param[float | None, float | None] = optional(lambda given: to_number(given, 0))

    _positional = ("glsl", "size")

    def _glsl(self) -> str:
        return self.glsl

    @property
    def _shell(self) -> float:
        longest = max(self.size)
        wanted = DEFAULT_TOLERANCE * longest if self.tolerance is None else self.tolerance
        return min(max(wanted, FINEST_TOLERANCE * longest), longest / 10)


def reach_of(field: SDF) -> np.ndarray:
    """Half of its box, in metres. In object space, the longest side runs from -1 to 1."""
    return np.array(field.size) / 2 + MARGIN * field._shell


def field_rows(field: SDF, number: int) -> np.ndarray:
    """uint32 (n, 4), as `loadField` in shaders/primitives/marching.glsl reads them."""
    reach, header = reach_of(field), np.zeros((HEADER_ROWS, 4), np.float32)
    header[0], header[1, 0] = (*reach / reach.max(), reach.max()), field._shell / reach.max()
    words = header.view(np.uint32)
    words[1, 1] = number
    return np.concatenate([words, packed_uniforms(field)])


def fields_glsl(sources: Sequence[str]) -> str:
    """What marching.glsl asks of the fields, which are numbered in this order."""
    lines = ["#define FIELD_SHADERS", f"const int FIELD_TURNS = {MOST_TURNS};", "int fieldTurnsLeft;"]
    loads, calls = "", ""
    for number, source in enumerate(sources):
        lines.append(user_glsl(_with_finite_loops(source), "sdf", f"_f{number}", "SDF.glsl", "fetchVertices"))
        loads += f"if (number == {number}u) loadUniforms_f{number}(row); "
        calls += f"if (number == {number}u) return sdf_f{number}(p); "
    lines.append('#line 1 "SDF.glsl must define float sdf(vec3 p)"')
    lines.append(f"void loadFieldUniforms(uint number, uint row) {{ {loads}}}")
    lines.append(f"float userDistance(uint number, vec3 p) {{ {calls}return 1e9; }}")
    return "\n".join(lines)


def _with_finite_loops(source: str) -> str:
    """Each loop's condition also spends from a budget, as one that never ends would hang the device."""
    source = COMMENTS.sub(lambda comment: " " + "\n" * comment[0].count("\n"), source)
    for loop in reversed(list(_LOOP.finditer(source))):
        depth, edges = 1, [loop.end() - 1]
        for place in range(loop.end(), len(source)):
            depth += (source[place] == "(") - (source[place] == ")")
            if not depth or (depth == 1 and source[place] == ";"):
                edges.append(place)
            if not depth:
                break
        if len(edges) == (4 if loop[1] == "for" else 2):  # else the compiler will say what is wrong
            start, stop = edges[len(edges) // 2 - 1] + 1, edges[len(edges) // 2]
            condition = source[start:stop] if source[start:stop].strip() else "true"
            source = f"{source[:start]}({condition}) && --fieldTurnsLeft > 0{source[stop:]}"
    return source
