"""The picture as linear light, for programs and for .exr and .npy files."""

from engine.gpu.interface import Storage
from engine.renderer.passes.picture import picture_of, reading_picture
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import Shader

LINEAR = Storage("linear", "float")  # rows of the picture's width, three a pixel

COPY = Shader("passes/linear/linear.comp", reading_picture(LINEAR))


class Linear(Pass):
    timer = "linear"
    shaders = (COPY,)

    def record(self, frame: Frame) -> None:
        picture, room = picture_of(frame), frame.plan.room
        if picture and not frame.plan.display:
            frame.buffer(LINEAR, 12 * room[0] * room[1])
            frame.dispatch_over(COPY.variant(), picture.size)
