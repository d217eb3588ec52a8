"""How a scene is rasterized."""

from engine.content.checked import Value
from engine.content.params import Flag, Number, Numbers, Text, Tint, choice, flag, length, numbers, tint

SHADINGS = ("solid", "flat", "normals", "wireframe", "lit", "depth")
SHADING_OF_VIEW = {"path": "solid", "normals": "normals", "albedo": "flat", "depth": "depth"}


class RasterSettings(Value):
    """The last four are for lit shading.

    A lamp's light is divided by `attenuation`, which weighs 1, the distance and its square.
    `fog` is a density per metre.
    """

    shading: Text = choice(*SHADINGS)
    msaa: Flag = flag(True)
    mipmaps: Flag = flag(True)
    grid: Flag = flag(False)
    ambient: Number = length(0.1)
    attenuation: Numbers = numbers((0, 0, 1), 3, 0)
    fog: Number = length(0)
    fog_color: Tint = tint("#b4bec8")
