"""What surrounds a scene: its sky, and its fog."""

import math
import os
from typing import Any

import numpy as np

from engine.content.checked import Param, Value
from engine.content.colors import to_reflectance
from engine.content.params import Number, Tint, length, number, tint
from engine.content.textures import Image, to_image


class UniformSky(Value):
    color: Tint = tint("white")
    strength: Number = length(1)


class GradientSky(Value):
    """Blends from `bottom`, straight down, to `top`, straight up."""

    bottom: Tint = tint("white")
    top: Tint = tint((0.5, 0.7, 1.0))
    strength: Number = length(1)


class Sky(Value):
    """Daylight: a sun and the air that scatters it. Azimuth 0 puts the sun toward -Z, 90 toward +X."""

    sun_elevation: Number = number(40, -90, 90)
    sun_azimuth: Number = number(135)
    haze: Number = number(1, 0, 20)
    strength: Number = length(1)
    sun_size: Number = number(1, 0, 30)
    ground: Tint = Param(to_reflectance, 0.3)


class ImageSky(Value):
    """A latitude-longitude picture (.hdr, .exr, or an array) whose middle is toward -Z, turned about Y."""

    image: Param[Any, Image] = Param(to_image)
    strength: Number = length(1)
    rotation: Number = number(0)


AnySky = UniformSky | GradientSky | Sky | ImageSky


def to_sky(given: Any) -> AnySky:
    """A sky, or one made from a colour, a radiance, a picture or its file. None is black."""
    if isinstance(given, AnySky):
        return given
    if isinstance(given, type):
        raise TypeError(f"expected a sky, got the class; write {given.__name__}()")
    is_file = isinstance(given, os.PathLike) or (isinstance(given, str) and "." in given)
    return ImageSky(given) if is_file or np.ndim(given) >= 2 else UniformSky(0 if given is None else given)


class Fog(Value):
    """Fills the world below the height `top`. `density` is the chance per metre that light meets it.

    `color` is the share that scatters on, and `anisotropy` above 0 scatters it forward.
    """

    density: Number = length(0.02)
    color: Tint = Param(to_reflectance, "white")
    top: Number = number(10, -1e30, math.inf)
    anisotropy: Number = number(0, -0.95, 0.95)
