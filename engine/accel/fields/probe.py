"""A distance field on the host, in object space. It runs the shaders' own marching."""

import functools
import hashlib
import re

import numpy as np

from engine.accel.fields.machine import Program
from engine.accel.fields.translation import translate
from engine.content.fields import HEADER_ROWS, MOST_TURNS, SDF, field_rows, fields_glsl, reach_of
from engine.content.uniforms import declared_in
from engine.core.caches import read_cached, write_cached
from engine.core.errors import RaywalkError
from engine.core.glsl import compile_glsl
from engine.core.locations import DATA

_MAIN = """
#line 1 "the host's probe"
float question[8], answer[6];
void main() {
    Field field = loadField(0u);
    vec3 point = vec3(question[0], question[1], question[2]);
    vec3 way = vec3(question[3], question[4], question[5]);
    if (way == vec3(0.0)) {
        answer[0] = solidAt(field, point);
    } else {
        FieldHit found = marchField(field, point, way, question[6], question[7]);
        vec3 normal = found.isFound ? fieldSlope(field, point + found.distance * way).xyz : way;
        float distance = found.isFound ? found.distance : -1.0;
        answer = float[6](distance, float(found.isBack), normal.x, normal.y, normal.z, 0.0);
    }
    answer[5] = float(fieldTurnsLeft);
}
"""
TRIAL_POINTS = np.array([(0.0, 0.0, 0.0), *(np.array(list(np.ndindex(2, 2, 2))) - (0.31, 0.47, 0.59))])


@functools.lru_cache(32)
def _program(source: str) -> Program:
    rows = HEADER_ROWS + max((uniform.end for uniform in declared_in(source).values()), default=0)
    math, marching = (
        re.sub(r"(?m)^#include.*", "", (DATA / "shaders" / name).read_text("utf-8-sig"))
        for name in ("lib/math.glsl", "primitives/marching.glsl")
    )
    text = "\n".join(
        [
            "#version 450\n#extension GL_GOOGLE_cpp_style_line_directive : require",
            f"uvec4 tableRows[{rows}];\nuvec4 fetchVertices(uint row) {{ return tableRows[row]; }}",
            math,
            fields_glsl([source]),
            marching,
            _MAIN,
        ]
    )
    name = f"shaders/probe-{hashlib.sha256(text.encode()).hexdigest()[:16]}.spv"
    if (spirv := read_cached(name)) is None:
        write_cached(name, spirv := compile_glsl("SDF.comp", text))
    return translate(spirv)


class Probe:
    """Good until the field is edited."""

    def __init__(self, field: SDF) -> None:
        reach = reach_of(field)
        self.reach, self.scale = reach / reach.max(), float(reach.max())
        self._program, self._rows = _program(field.glsl), field_rows(field, 0)

    def check(self) -> None:
        """Raises for a mistake that would leave nothing to see."""
        if (self._ask(TRIAL_POINTS * self.reach)[:, 5] <= 0).all():
            raise RaywalkError(f"SDF.glsl has a loop that has not ended after {MOST_TURNS:,} turns")

    def distances(self, points: np.ndarray) -> np.ndarray:
        """Of (n, 3) points. Negative inside."""
        return self._ask(points)[:, 0]

    def march(
        self, origins: np.ndarray, directions: np.ndarray, limits: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """For rays within the box: the distance or infinity, whether they meet a back, and the normal."""
        answers = self._ask(np.c_[origins, directions, np.zeros(len(origins)), np.minimum(limits, 1e30)])
        return np.where(answers[:, 0] >= 0, answers[:, 0], np.inf), answers[:, 1] > 0, answers[:, 2:5]

    def _ask(self, questions: np.ndarray) -> np.ndarray:
        return self._program.run({"tableRows": self._rows}, "question", questions, "answer").astype(
            np.float64
        )


def probe_of(field: SDF) -> Probe:
    version, probe = vars(field).get("_built", (-1, None))
    if version != field.version:
        version, probe = field.version, Probe(field)  # in this order, as another thread may edit it
        vars(field)["_built"] = (version, probe)
    return probe
