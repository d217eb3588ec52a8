"""The tone map: from light to the display's bytes."""

from engine.core.types import Size
from engine.gpu.interface import Storage, Uniforms
from engine.gpu.records import Record
from engine.renderer.camera import CAMERA
from engine.renderer.passes.bloom import BLOOM_BINDINGS
from engine.renderer.passes.exposure import EXPOSURE_BINDINGS
from engine.renderer.passes.pathtrace import COLOR
from engine.renderer.passes.picture import LOAD, picture_of, reading_picture
from engine.renderer.passes.signals import SIGNAL_CONSTANTS
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import Shader
from engine.renderer.settings import VIEWS

GROUP = (32, 4)  # as in tonemap.comp

TONEMAP = Record("tonemap", view="uint", is_filmic="uint", swap_red_blue="uint")
DISPLAY = Storage(
    "display", "uint"
)  # rows of the picture's width, four sRGB bytes a pixel in the window's order

BLUR = Uniforms("blur", frames="float", tile="int")
LONGEST_STREAKS = Storage("longest_streaks", "vec2")
BLUR_TILES_DOWN, SMALLEST_BLUR_TILE = 16, 4  # a streak is at most two tiles long

_BINDINGS = (*EXPOSURE_BINDINGS, *BLOOM_BINDINGS, CAMERA, DISPLAY)
_BLUR_BINDINGS = (BLUR, COLOR, LONGEST_STREAKS)

ENCODE = Shader("passes/tonemap/tonemap.comp", reading_picture(*_BINDINGS, push=TONEMAP), {"BLURS": 0})
ENCODE_BLURRED = Shader(
    ENCODE.file, reading_picture(*_BLUR_BINDINGS, *_BINDINGS, push=TONEMAP, **SIGNAL_CONSTANTS), {"BLURS": 1}
)
FIND_STREAKS = Shader(
    "passes/tonemap/longest_streaks.comp",
    reading_picture(CAMERA, *_BLUR_BINDINGS, push=None, **SIGNAL_CONSTANTS),
)


class ToneMap(Pass):
    timer = "tone map"
    shaders = (ENCODE, ENCODE_BLURRED, FIND_STREAKS, LOAD)

    def record(self, frame: Frame) -> None:
        display, picture, room = frame.plan.display, picture_of(frame), frame.plan.room
        if not display or not picture:
            return
        look = display.look
        push = (VIEWS.index(look.view), look.is_filmic, display.byte_order == "BGRA")
        frame.buffer(DISPLAY, 4 * room[0] * room[1])
        shader, temporal = ENCODE, frame.plan.temporal
        if display.shutter_frames and temporal and temporal.is_moving:
            shader = ENCODE_BLURRED
            _find_streaks(frame, picture.size, display.shutter_frames)
        frame.dispatch(
            shader.variant(), (-(-picture.size[0] // GROUP[0]), -(-picture.size[1] // GROUP[1])), push
        )


def _find_streaks(frame: Frame, size: Size, frames: float) -> None:
    tile = max(size[1] // BLUR_TILES_DOWN, SMALLEST_BLUR_TILE)
    across, down = (-(-side // tile) for side in size)
    frame.write(BLUR, frames=frames, tile=tile)
    frame.buffer(LONGEST_STREAKS, 8 * across * down)
    frame.dispatch_over(FIND_STREAKS.variant(), (across, down))
