"""KHR_animation_pointer: which attribute of a material, texture, light or lens a JSON pointer means."""

import math
from dataclasses import dataclass

from engine.assets.gltf.materials import UNBOUNDED_IOR
from engine.content.materials import THICKEST_FILM
from engine.content.model import INNER_ANGLE

DEGREES = 180 / math.pi
HUGE = 1e15


@dataclass(frozen=True)
class Field:
    """An attribute takes `width` of a property's numbers, times `factor`, and stays within its limits."""

    name: str
    width: int = 1
    low: float = 0
    high: float = 1
    factor: float = 1


def _signed(name: str, width: int = 1, factor: float = 1) -> Field:
    return Field(name, width, -HUGE, HUGE, factor)


_MATERIAL = {
    "pbrMetallicRoughness/baseColorFactor": [Field("color", 3), Field("alpha")],
    "pbrMetallicRoughness/metallicFactor": [Field("metallic")],
    "pbrMetallicRoughness/roughnessFactor": [Field("roughness")],
    "alphaCutoff": [Field("alpha_cutoff", high=HUGE)],
    "emissiveFactor": [Field("emission", 3, high=HUGE)],
    "normalTexture/scale": [_signed("normal_strength")],
}
_MATERIAL_EXTENSIONS = {
    "anisotropy/anisotropyStrength": Field("anisotropy"),
    "anisotropy/anisotropyRotation": _signed("anisotropy_rotation", factor=DEGREES),
    "clearcoat/clearcoatFactor": Field("clearcoat"),
    "clearcoat/clearcoatRoughnessFactor": Field("clearcoat_roughness"),
    "clearcoat/clearcoatNormalTexture/scale": _signed("clearcoat_normal_strength"),
    "diffuse_transmission/diffuseTransmissionFactor": Field("diffuse_transmission"),
    "diffuse_transmission/diffuseTransmissionColorFactor": Field("diffuse_transmission_color", 3),
    "dispersion/dispersion": Field("dispersion", high=HUGE),
    "emissive_strength/emissiveStrength": Field("strength", high=HUGE),
    "ior/ior": Field("ior", low=1, high=UNBOUNDED_IOR),
    "iridescence/iridescenceFactor": Field("iridescence"),
    "iridescence/iridescenceIor": Field("iridescence_ior", low=1, high=UNBOUNDED_IOR),
    "iridescence/iridescenceThicknessMinimum": Field("iridescence_thinnest", high=THICKEST_FILM),
    "iridescence/iridescenceThicknessMaximum": Field("iridescence_thickness", high=THICKEST_FILM),
    "sheen/sheenColorFactor": Field("sheen_color", 3),
    "sheen/sheenRoughnessFactor": Field("sheen_roughness"),
    "specular/specularFactor": Field("specular"),
    "specular/specularColorFactor": Field("specular_color", 3, high=HUGE),
    "transmission/transmissionFactor": Field("transmission"),
    "volume/attenuationColor": Field("absorption_color", 3),
    "volume/attenuationDistance": Field("absorption_distance", low=1e-30, high=1e30),
}
# By the kind of thing, then by the rest of the pointer.
FIELDS: dict[str, dict[str, list[Field]]] = {
    "material": _MATERIAL
    | {f"extensions/KHR_materials_{key}": [f] for key, f in _MATERIAL_EXTENSIONS.items()},
    "texture": {
        "offset": [_signed("offset", 2)],
        "scale": [_signed("scale", 2)],
        "rotation": [_signed("rotation", factor=DEGREES)],
    },
    "light": {"color": [Field("color", 3, high=HUGE)], "intensity": [Field("intensity", high=HUGE)]},
    "spot": {
        "outerConeAngle": [Field("angle", low=1e-4, high=90, factor=DEGREES)],
        "innerConeAngle": [Field(INNER_ANGLE, high=90, factor=DEGREES)],
    },
    "lens": {
        "yfov": [Field("fov", low=0.01, high=178.9, factor=DEGREES)],
        "ymag": [Field("ortho_height", high=HUGE, factor=2)],
        "znear": [Field("near", high=HUGE)],
        "zfar": [Field("far", high=1e30)],
    },
}
# Each matches the kind's owner, as a pointer, and the rest.
PATTERNS = {
    "texture": r"(/materials/\d+/.+)/extensions/KHR_texture_transform/(.+)",
    "material": r"(/materials/\d+)/(.+)",
    "spot": r"(/extensions/KHR_lights_punctual/lights/\d+)/spot/(.+)",
    "light": r"(/extensions/KHR_lights_punctual/lights/\d+)/(.+)",
    "lens": r"(/cameras/\d+)/(?:perspective|orthographic)/(.+)",
}
