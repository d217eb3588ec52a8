"""Turns a UsdPreviewSurface into raywalk's material."""

from typing import Any

import numpy as np

from engine.assets.channels import byte_pixels, laid_like, metal_rough_texture
from engine.assets.meshfiles.mtl import places_of
from engine.assets.source import Source, brief
from engine.assets.usd.found import Found, Lookup, Surface
from engine.content.materials import Material
from engine.content.textures import EncodedImage, Texture

_WRAPS = {"clamp": "clamp", "black": "clamp", "mirror": "mirror"}
_MAPPED = ("diffuseColor", "emissiveColor", "roughness", "metallic", "opacity", "normal", "occlusion")


class Materials:
    def __init__(self, source: Source, found: Found) -> None:
        self._source, self._found = source, found
        self._images: dict[str, EncodedImage | None] = {}

    def of(self, surface: Surface) -> Material:
        lookups = {key: lookup for key, lookup in surface.lookups.items() if key != "occlusion"}
        maps = {key: texture for key, lookup in lookups.items() if (texture := self._texture(lookup))}
        for key in maps.keys() - set(_MAPPED):
            self._source.skip(f"the {key} texture of material {brief(surface.name)}")

        def value(key: str, default: float, high: float = 1) -> np.ndarray:
            """What multiplies its texture, if it has one."""
            given = surface.values.get(key, default)
            if key in maps and key in _MAPPED:
                given = lookups[key].inputs.get("scale", 1) if key.endswith("Color") else 1
            return np.clip(np.nan_to_num(np.resize(given, 3)), 0, high)

        def channel(key: str) -> Texture | None:
            return _channel(maps[key], lookups[key]) if key in maps else None

        if np.any(surface.values.get("useSpecularWorkflow", 0)):
            self._source.skip(f"the specularColor of material {brief(surface.name)}")
        cutoff, color = value("opacityThreshold", 0)[0], maps.get("diffuseColor")
        is_opaque = "opacity" not in maps and value("opacity", 1)[0] == 1
        return Material(
            name=surface.name,
            color=1 if "diffuseColor" in surface.primvars else value("diffuseColor", 0.18),
            texture=color if is_opaque or color is None else _without_alpha(color),
            emission=value("emissiveColor", 0, 1e15),
            emission_texture=maps.get("emissiveColor"),
            roughness=value("roughness", 0.5)[0],
            metallic=value("metallic", 0)[0],
            metal_rough_texture=metal_rough_texture(channel("roughness"), channel("metallic")),
            ior=max(value("ior", 1.5, 1000)[0], 1),
            clearcoat=value("clearcoat", 0)[0],
            clearcoat_roughness=value("clearcoatRoughness", 0.01)[0],
            normal_texture=maps.get("normal"),
            alpha=value("opacity", 1)[0],
            alpha_texture=channel("opacity"),
            alpha_mode="opaque" if is_opaque else "mask" if cutoff else "blend",
            alpha_cutoff=cutoff or 0.5,
        )

    def _texture(self, lookup: Lookup) -> Texture | None:
        if (file := lookup.file) not in self._images:
            data, source = self._found.pictures[file], self._source
            self._images[file] = (
                source.image(brief(file), data) if data else source.image_file(*places_of(file))
            )
        if (image := self._images[file]) is None:
            return None
        across, down = (_WRAPS.get(lookup.inputs.get(key, ""), "repeat") for key in ("wrapS", "wrapT"))
        return Texture(image, wrap=(across, down), **_placement(lookup.placing))


def _placement(placing: dict[str, Any]) -> dict[str, Any]:
    """USD's V runs upward from the bottom edge, and ours downward from the top."""
    scale, (right, up) = placing.get("scale", (1, 1)), placing.get("translation", (0, 0))
    turn = np.radians(degrees := float(placing.get("rotation", 0)))
    offset = right - scale[1] * np.sin(turn), 1 - up - scale[1] * np.cos(turn)
    return {"scale": scale, "rotation": degrees, "offset": offset}


def _channel(texture: Texture, lookup: Lookup) -> Texture:
    """The one channel that is looked up, scaled and biased, as a grey picture."""
    pixels, index = byte_pixels(texture), max("rgba".find(lookup.output), 0)
    if index == 3:
        stored = pixels[..., -1] if pixels.shape[2] in (2, 4) else np.full((1, 1), 255)
    else:
        stored = pixels[..., index if pixels.shape[2] >= 3 else 0]
    scale, bias = (np.resize(lookup.inputs.get(key, key == "scale"), 4)[index] for key in ("scale", "bias"))
    table = np.rint(np.clip(np.arange(256) * scale + 255 * bias, 0, 255)).astype(np.uint8)
    return laid_like(texture, table[stored])


def _without_alpha(texture: Texture) -> Texture:
    """In USD a picture's alpha counts only where it is linked to the opacity."""
    pixels = byte_pixels(texture)
    return laid_like(texture, pixels[..., :-1]) if pixels.shape[2] in (2, 4) else texture
