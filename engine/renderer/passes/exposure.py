"""Automatic exposure: meters the picture, and eases toward what it found."""

from engine.gpu.interface import Storage, Uniforms
from engine.renderer.passes.picture import picture_of, reading_picture
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import Shader

EXPOSURE = Uniforms("exposure", scale="float", is_metered="uint", adaptation="float")
METERED = Storage("metered", "float").optional()  # the log2 of the picture's typical value
EXPOSURE_BINDINGS = (EXPOSURE, METERED)  # what exposure.glsl reads

METER = Shader("passes/exposure/meter.comp", reading_picture(*EXPOSURE_BINDINGS))


class Exposure(Pass):
    timer = "exposure"
    shaders = (METER,)

    def record(self, frame: Frame) -> None:
        display = frame.plan.display
        if not display or not picture_of(frame):
            return
        stops = display.look.exposure
        frame.write(
            EXPOSURE, scale=2.0 ** (stops or 0), is_metered=stops is None, adaptation=display.adaptation
        )
        if stops is None and display.adaptation:
            frame.buffer(METERED, 4)
            frame.dispatch(METER.variant(), (1, 1))
