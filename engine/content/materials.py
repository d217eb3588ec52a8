"""One layered material, as in glTF, and short names for its common settings."""

import math
from collections.abc import Sequence
from typing import Any

from engine.content.checked import Param
from engine.content.colors import RGB, to_reflectance
from engine.content.params import (
    Flag,
    Number,
    Numbers,
    Text,
    Tint,
    choice,
    flag,
    fraction,
    length,
    number,
    numbers,
    optional,
    tint,
)
from engine.content.textures import Texture, to_texture
from engine.content.uniforms import HasUniforms, to_glsl

Slot = Param[Any, Texture | None]
MAX_SHADER_TEXTURES = 8
THICKEST_FILM = 1e6  # in nanometres


def _slot() -> Slot:
    return optional(to_texture)


def _to_textures(given: Any) -> tuple[Texture, ...]:
    if not isinstance(given, list | tuple) or len(given) > MAX_SHADER_TEXTURES:
        raise ValueError(f"expected a list of at most {MAX_SHADER_TEXTURES} textures")
    return tuple(map(to_texture, given))


class Material(HasUniforms):
    """A base of diffuse, metal or glass, under optional sheen and clear coat. Textures multiply numbers."""

    _positional = ("color",)

    color: Tint = Param(to_reflectance, "white")
    metallic: Number = fraction(0)
    roughness: Number = fraction(0.5)
    ior: Number = number(1.5, 1, 1000)
    specular: Number = fraction(1)
    specular_color: Tint = tint("white")
    anisotropy: Number = fraction(0)
    anisotropy_rotation: Number = number(0)

    transmission: Number = fraction(0)
    thin: Flag = flag(False)
    dispersion: Number = length(0)
    absorption_color: Tint = Param(to_reflectance, "white")
    absorption_distance: Number = number(1, 1e-30, math.inf)

    diffuse_transmission: Number = fraction(0)
    diffuse_transmission_color: Tint = Param(to_reflectance, "white")
    subsurface: Number = fraction(0)
    subsurface_distance: Numbers = numbers(0.01, 3, low=1e-12)

    iridescence: Number = fraction(0)
    iridescence_ior: Number = number(1.3, 1, 1000)
    iridescence_thickness: Number = number(400, 0, THICKEST_FILM)
    iridescence_thinnest: Number = number(100, 0, THICKEST_FILM)

    clearcoat: Number = fraction(0)
    clearcoat_roughness: Number = fraction(0)
    sheen_color: Tint = Param(to_reflectance, "black")
    sheen_roughness: Number = fraction(0.5)

    emission: Tint = tint("black")
    strength: Number = length(1)
    double_sided: Flag = flag(False)
    cull_back: Flag = flag(False)
    unlit: Flag = flag(False)

    alpha: Number = fraction(1)
    alpha_mode: Text = choice("blend", "mask", "opaque")
    alpha_cutoff: Number = length(0.5)

    texture: Slot = _slot()
    metal_rough_texture: Slot = _slot()
    normal_texture: Slot = _slot()
    normal_strength: Number = number(1)
    emission_texture: Slot = _slot()
    alpha_texture: Slot = _slot()
    transmission_texture: Slot = _slot()
    specular_texture: Slot = _slot()
    specular_color_texture: Slot = _slot()
    anisotropy_texture: Slot = _slot()
    clearcoat_texture: Slot = _slot()
    clearcoat_roughness_texture: Slot = _slot()
    clearcoat_normal_texture: Slot = _slot()
    clearcoat_normal_strength: Number = number(1)
    sheen_color_texture: Slot = _slot()
    sheen_roughness_texture: Slot = _slot()
    iridescence_texture: Slot = _slot()
    iridescence_thickness_texture: Slot = _slot()
    diffuse_transmission_texture: Slot = _slot()
    diffuse_transmission_color_texture: Slot = _slot()

    shader: Param[str | None, str | None] = optional(to_glsl)
    shader_textures: Param[Sequence[Any], tuple[Texture, ...]] = Param(_to_textures, ())
    name: Text = Param(str, "")

    @property
    def radiance(self) -> RGB:
        """What the surface emits, before its emission texture."""
        red, green, blue = self.color if isinstance(self, Emissive) else self.emission
        return red * self.strength, green * self.strength, blue * self.strength

    def _glsl(self) -> str | None:
        return self.shader


class Matte(Material):
    """A Lambert surface: no shine at all."""

    specular: Number = fraction(0)
    roughness: Number = fraction(1)


class Metal(Material):
    _positional = ("color", "roughness")  # type: ignore[assignment]

    metallic: Number = fraction(1)
    roughness: Number = fraction(0.2)


class Glass(Material):
    """Solid glass that fills a closed shape, or with `thin=True` a pane."""

    transmission: Number = fraction(1)
    roughness: Number = fraction(0)


class Emissive(Material):
    """An area light of radiance `color` times `strength`. It reflects nothing."""

    _positional = ("color", "strength")  # type: ignore[assignment]

    color: Tint = tint("white")
    specular: Number = fraction(0)


class NormalColors(Material):
    """Unlit, and coloured 0.5 * (normal + 1)."""

    unlit: Flag = flag(True)
