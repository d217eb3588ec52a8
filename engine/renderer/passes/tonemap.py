"""The tone map: from light to the display's bytes."""

from engine.gpu.interface import Storage
from engine.gpu.records import Record
from engine.renderer.camera import CAMERA
from engine.renderer.passes.bloom import BLOOM_BINDINGS
from engine.renderer.passes.exposure import EXPOSURE_BINDINGS
from engine.renderer.passes.picture import picture_of, reading_picture
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import Shader
from engine.renderer.settings import VIEWS

GROUP = (32, 4)  # as in tonemap.comp

TONEMAP = Record("tonemap", view="uint", is_filmic="uint", swap_red_blue="uint")
DISPLAY = Storage(
    "display", "uint"
)  # rows of the picture's width, four sRGB bytes a pixel in the window's order

ENCODE = Shader(
    "passes/tonemap/tonemap.comp",
    reading_picture(*EXPOSURE_BINDINGS, *BLOOM_BINDINGS, CAMERA, DISPLAY, push=TONEMAP),
)


class ToneMap(Pass):
    timer = "tone map"
    shaders = (ENCODE,)

    def record(self, frame: Frame) -> None:
        display, picture, room = frame.plan.display, picture_of(frame), frame.plan.room
        if not display or not picture:
            return
        look = display.look
        push = (VIEWS.index(look.view), look.is_filmic, display.byte_order == "BGRA")
        frame.buffer(DISPLAY, 4 * room[0] * room[1])
        frame.dispatch(
            ENCODE.variant(), (-(-picture.size[0] // GROUP[0]), -(-picture.size[1] // GROUP[1])), push
        )
