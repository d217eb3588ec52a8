"""Copies what a frame made to persistently mapped memory, where the host reads it."""

import numpy as np

from engine.core.types import Size
from engine.renderer import survey
from engine.renderer.passes.linear import LINEAR
from engine.renderer.passes.pathtrace import AOVS, PATH_LOG
from engine.renderer.passes.tonemap import DISPLAY
from engine.renderer.passes.wavefront import COUNTERS, SURVEY_START
from engine.renderer.plan import Into, Plan
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.render_pass import Pass


def _picture_size(plan: Plan) -> Size | None:
    return plan.source.size if plan.source else plan.region.size if plan.raster else None


class Readback(Pass):
    timer = "copy"

    def record(self, frame: Frame) -> None:
        plan = frame.plan
        if size := _picture_size(plan):
            frame.read_back(
                *((DISPLAY, 4 * size[0] * size[1]) if plan.display else (LINEAR, 12 * size[0] * size[1]))
            )
        if plan.trace and plan.trace.surveyed_share:
            frame.read_back(COUNTERS, 4 * survey.WORDS, 4 * SURVEY_START)
        if plan.reads_aovs:
            frame.read_back(AOVS, 4 * plan.aov_words)
        if plan.trace and plan.trace.into is Into.LOG:
            frame.read_back(PATH_LOG, frame.bound[PATH_LOG].size)


def survey_of(frame: Frame) -> survey.Survey | None:
    frame.wait()
    return survey.Survey.read(frame.results[COUNTERS]) if COUNTERS in frame.results else None


def pixels_of(frame: Frame) -> np.ndarray | None:
    """Waits, and gives a view of mapped memory: (height, width, 4) bytes, or (height, width, 3) floats."""
    frame.wait()
    if not (size := _picture_size(frame.plan)):
        return None
    values = frame.results[DISPLAY] if frame.plan.display else frame.results[LINEAR].view(np.float32)
    return values.reshape(size[1], size[0], -1)
