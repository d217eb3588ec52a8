"""Lights without a surface. Any shape with an `Emissive` material is an area light."""

from typing import Any

from engine.content.checked import Param, Value
from engine.content.params import Number, Numbers, Tint, fraction, length, number, tint, to_numbers


def _to_direction(given: Any) -> tuple[float, ...]:
    direction = to_numbers(given, 3)
    if not any(direction):
        raise ValueError("a direction cannot be (0, 0, 0)")
    return direction


class Light(Value):
    color: Tint = tint("white")
    intensity: Number = length(1)


class DirectionalLight(Light):
    """Parallel light travelling along `direction`, in its node's space. `intensity` is irradiance.

    `angle` is the source's apparent diameter in degrees: above 0, shadows are soft and mirrors show it.
    """

    direction: Numbers = Param(_to_direction, (0, 0, -1))
    angle: Number = number(0, 0, 90)


class PointLight(Light):
    """`intensity` is per steradian. A `radius` softens shadows; the light itself is never seen."""

    radius: Number = length(0)


class SpotLight(PointLight):
    """A point light that reaches `angle` degrees from `direction`, and fades over the outer `softness`."""

    direction: Numbers = Param(_to_direction, (0, 0, -1))
    angle: Number = number(30, 0, 180)
    softness: Number = fraction(0.25)
