"""The picture so far, as the passes that show it read it through shaders/lib/picture.glsl."""

from engine.gpu.interface import Binding, Interface, Uniforms
from engine.gpu.records import Record
from engine.renderer.gpu_scene.bindings import named
from engine.renderer.passes.pathtrace import FILM
from engine.renderer.passes.taa import TAA_HISTORY
from engine.renderer.passes.wavefront import FILM_LAYERS
from engine.renderer.plan import Source
from engine.renderer.runtime.frame import Frame
from engine.renderer.settings import VIEWS

PICTURE = Uniforms(
    "picture", size="ivec2", preview_size="ivec2", filled_rows="int", denoised_layer="int", film_share="float"
)


def reading_picture(*bindings: Binding, push: Record | None = None) -> Interface:
    """For a shader that calls `pictureAt`, and has these bindings too."""
    return Interface(
        (PICTURE, FILM, TAA_HISTORY, *bindings), push, numbers=FILM_LAYERS | named("VIEW", VIEWS)
    )


def picture_of(frame: Frame) -> Source | None:
    """Makes it ready to be read, if the frame has one."""
    if frame.plan.source and PICTURE not in frame.bound:
        frame.write(PICTURE, vars(frame.plan.source))
    return frame.plan.source
