"""The picture so far, as the passes that show it read it through shaders/lib/picture.glsl."""

from dataclasses import dataclass, field

import numpy as np

from engine.gpu.buffers import MappedBuffer
from engine.gpu.interface import Binding, Interface, Storage, Uniforms
from engine.gpu.records import Record
from engine.renderer.gpu_scene.bindings import named
from engine.renderer.passes.pathtrace import FILM
from engine.renderer.passes.signals import TAA_HISTORY
from engine.renderer.passes.wavefront import FILM_LAYERS
from engine.renderer.plan import Source
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.shaders import Shader
from engine.renderer.settings import VIEWS

PICTURE = Uniforms(
    "picture", size="ivec2", preview_size="ivec2", filled_rows="int", denoised_layer="int", film_share="float"
)


def reading_picture(*bindings: Binding, push: Record | None = None, **constants: int) -> Interface:
    """For a shader that calls `pictureAt`, and has these bindings too."""
    return Interface(
        (PICTURE, FILM, TAA_HISTORY, *bindings), push, constants, FILM_LAYERS | named("VIEW", VIEWS)
    )


GIVEN_LIGHT = Storage("given_light", "vec4")
LOAD = Shader("passes/tonemap/load.comp", reading_picture(GIVEN_LIGHT))


@dataclass
class GivenLight(Source):
    """A picture from the host, of three channels or with its coverage as a fourth."""

    light: np.ndarray = field(kw_only=True)


def picture_of(frame: Frame) -> Source | None:
    """Makes it ready to be read, if the frame has one."""
    if frame.plan.source and PICTURE not in frame.bound:
        frame.write(PICTURE, vars(frame.plan.source))
        if isinstance(frame.plan.source, GivenLight):
            _load(frame, frame.plan.source)
    return frame.plan.source


def _load(frame: Frame, source: GivenLight) -> None:
    height, width, channels = source.light.shape
    staging = MappedBuffer(frame.context.device, 16 * width * height, "upload")
    frame.context.retire([staging])
    texels = staging.array.view(np.float32).reshape(height, width, 4)
    texels[..., 3] = 1
    texels[..., :channels] = source.light
    staging.flush()
    frame.commands.copy(staging, frame.buffer(GIVEN_LIGHT, staging.size), [(0, 0, staging.size)])
    frame.image(FILM, frame.plan.room, clears=False)
    frame.commands.barrier()
    frame.dispatch_over(LOAD.variant(), source.size)
