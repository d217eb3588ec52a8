"""Turns the Phong-style materials of MTL, FBX and COLLADA files into raywalk's."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.assets.channels import byte_pixels, laid_like, metal_rough_texture
from engine.content.materials import Material
from engine.content.textures import Texture

NOT_METAL = {"pm": [0.0]}  # otherwise a shiny black is taken for one
BUMP_TEXELS = 4  # how deep a height map is, from black to white


@dataclass(eq=False)
class Phong:
    """`numbers` and `maps` go by MTL's keywords in lower case, the maps without their "map_"."""

    name: str
    numbers: dict[str, list[float]] = field(default_factory=dict)
    maps: dict[str, Texture] = field(default_factory=dict)

    def number(self, key: str, default: float, low: float = 0, high: float = 1) -> float:
        return float(np.clip(np.nan_to_num(self.numbers.get(key, [default])[0]), low, high))

    def color(self, key: str, default: float, high: float = 1) -> np.ndarray:
        return np.clip(np.nan_to_num(np.resize(self.numbers.get(key, [default]), 3)), 0, high)


def to_material(phong: Phong, has_vertex_colors: bool) -> Material:
    maps, model = phong.maps, phong.number("illum", 2, 0, 10)
    # Exporters leave a grey or black colour behind when a picture takes its place.
    color = np.ones(3) if "kd" in maps or has_vertex_colors else phong.color("kd", 0.8)
    shine = phong.color("ks", "ks" in maps) if model >= 2 else np.zeros(3)
    alpha = phong.number("d", 1 - phong.number("tr", 0))
    emission = phong.color("ke", 0, 1e15)
    settings: dict[str, Any] = {
        "color": color,
        "texture": maps.get("kd"),
        "specular": min(2 * shine.max(), 1),
        "specular_color_texture": maps.get("ks"),
        # The microfacet width that matches a Phong exponent, after Walter et al. 2007.
        "roughness": (2 / (phong.number("ns", 30, 0, 1e9) + 2)) ** 0.25,
        "emission": 1 if "ke" in maps and not emission.any() else emission,
        "emission_texture": maps.get("ke"),
        "alpha": alpha or 1,  # nobody means a wholly unseen surface: some exporters write d and Tr backward
        "clearcoat": phong.number("pc", 0),
        "clearcoat_roughness": phong.number("pcr", 0),
        "sheen_color": phong.color("ps", 0),
        "anisotropy": phong.number("aniso", 0),
        "anisotropy_rotation": 360 * phong.number("anisor", 0),
    }
    if "d" in maps and not ("kd" in maps and maps["d"].image == maps["kd"].image):
        settings["alpha_texture"] = maps["d"]
    if (bump := maps.get("norm") or maps.get("bump")) is not None:
        settings |= {
            "normal_texture": _as_normal_map(bump),
            "normal_strength": phong.number("bm", 1, -99, 99),
        }
    if {"pr", "pm"} & {*phong.numbers, *maps}:
        settings |= _metal_and_roughness(phong, settings["roughness"])
    elif shine.max() > 0.1 and color.max() < (0.1 if model in (3, 5, 8) else 0.011) * shine.max():
        settings |= {"color": shine, "metallic": 1}
    if model in (6, 7):
        tint, ior = phong.color("tf", 1), phong.number("ni", 1.5, 1, 10)
        settings |= {
            "transmission": 1,
            "alpha": 1,
            "metallic": 0,
            "specular": 1,
            "ior": ior if ior > 1 else 1.5,
        }
        settings |= {"color": tint if tint.max() > 0.5 else 1, "roughness": phong.number("pr", 0)}
    return Material(name=phong.name, **settings)


def _metal_and_roughness(phong: Phong, roughness: float) -> dict[str, Any]:
    rough, metal = phong.maps.get("pr"), phong.maps.get("pm")
    return {
        "metal_rough_texture": metal_rough_texture(rough, metal),
        "specular": 1,
        "roughness": 1 if rough else phong.number("pr", roughness),
        "metallic": 1 if metal else phong.number("pm", 0),
    }


def _as_normal_map(texture: Texture) -> Texture:
    """A bump map is a normal map if it is blue, and otherwise holds heights."""
    pixels = byte_pixels(texture)
    if pixels.shape[2] >= 3 and pixels[::4, ::4, 2].mean() > pixels[::4, ::4, :2].mean() + 20:
        return texture
    heights = pixels[..., 0] * np.float32(BUMP_TEXELS / 255 / 2)
    right, up = (
        np.roll(heights, 1, 1) - np.roll(heights, -1, 1),
        np.roll(heights, -1, 0) - np.roll(heights, 1, 0),
    )
    normals = np.dstack([right, up, np.ones_like(up)]) / np.sqrt(right * right + up * up + 1)[..., None]
    return laid_like(texture, np.rint(normals * 127.5 + 127.5).astype(np.uint8))
