"""Bloom: spreads some of the light that is too bright to show. The tone map adds it to the picture."""

from engine.gpu.interface import StorageImage, Uniforms
from engine.renderer.passes.exposure import EXPOSURE_BINDINGS
from engine.renderer.passes.picture import picture_of, reading_picture
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import Shader

GRID_SIZE = (256, 72)
SMALLEST_CELL = 8

BLOOM = Uniforms("bloom", cell="int").optional()  # in pixels; 0 when there is no bloom
BLOOM_GRID = StorageImage("bloom", "rgba32f", layered=True).optional()
BLOOM_BINDINGS = (BLOOM, BLOOM_GRID)  # what bloom.glsl reads

_INTERFACE = reading_picture(*EXPOSURE_BINDINGS, *BLOOM_BINDINGS)
THRESHOLD = Shader("passes/bloom/threshold.comp", _INTERFACE)
BLUR = Shader("passes/bloom/blur.comp", _INTERFACE)


class Bloom(Pass):
    timer = "bloom"
    shaders = (THRESHOLD, BLUR)

    def record(self, frame: Frame) -> None:
        display, picture = frame.plan.display, picture_of(frame)
        if not display or not display.blooms or not picture:
            return
        width, height = picture.size
        cell = max(SMALLEST_CELL, -(-width // GRID_SIZE[0]), -(-height // GRID_SIZE[1]))
        frame.write(BLOOM, cell=cell)
        frame.image(BLOOM_GRID, GRID_SIZE, layers=2)
        for shader in (THRESHOLD, BLUR):
            frame.dispatch_over(shader.variant(), (-(-width // cell), -(-height // cell)))
