"""The child process's part of reading a UsdPreviewSurface: its network of shaders, as plain values."""

from typing import Any

import numpy as np
from pxr import Ar, Sdf, Usd, UsdShade

from engine.assets.usd.found import Found, Lookup, Surface


def read(material: UsdShade.Material, time: Usd.TimeCode, found: Found) -> Surface | None:
    name, shader = material.GetPrim().GetName(), material.ComputeSurfaceSource()[0]
    if not shader or shader.GetShaderId() != "UsdPreviewSurface":
        found.skip(f"material '{name}' (it has no UsdPreviewSurface)")
        return None
    values, links = _inputs(shader, time)
    surface = Surface(name, values)
    for key, (node, output) in links.items():
        kind, (inputs, _) = node.GetShaderId(), _inputs(node, time)
        if kind == "UsdUVTexture" and inputs.get("file"):
            file = _picture(inputs.pop("file"), found)
            surface.lookups[key] = Lookup(file, output, inputs, _placing(node, time, surface))
        elif kind.startswith("UsdPrimvarReader") and inputs.get("varname") == "displayColor":
            surface.primvars[key] = inputs["varname"]
        else:
            found.skip(f"the {key} of material '{name}' (it comes from a {kind or 'shader'})")
    return surface


def _inputs(
    shader: UsdShade.Shader, time: Usd.TimeCode
) -> tuple[dict[str, Any], dict[str, tuple[UsdShade.Shader, str]]]:
    """Those that have a value, and those that are linked to another shader's output."""
    values, links = {}, {}
    for given in shader.GetInputs():
        for attribute in given.GetValueProducingAttributes()[:1]:
            if UsdShade.Output.IsOutput(attribute):
                links[given.GetBaseName()] = UsdShade.Shader(attribute.GetPrim()), attribute.GetBaseName()
            elif (value := attribute.Get(time)) is not None:
                is_plain = isinstance(value, str | Sdf.AssetPath)
                values[given.GetBaseName()] = value if is_plain else np.array(value, np.float64)
    return values, links


def _placing(texture: UsdShade.Shader, time: Usd.TimeCode, surface: Surface) -> dict[str, Any]:
    """Also notes which primvar holds the UVs."""
    placing: dict[str, Any] = {}
    link = _inputs(texture, time)[1].get("st")
    if link and link[0].GetShaderId() == "UsdTransform2d":
        placing, links = _inputs(link[0], time)
        link = links.get("in")
    if link and (name := _inputs(link[0], time)[0].get("varname")):
        surface.uv_names.append(name)
    return placing


def _picture(file: Sdf.AssetPath, found: Found) -> str:
    """Only the library can open a file within a USDZ."""
    key = file.resolvedPath or file.path
    if key not in found.pictures:
        found.pictures[key] = None
        if file.resolvedPath and (asset := Ar.GetResolver().OpenAsset(Ar.ResolvedPath(key))):
            found.pictures[key] = bytes(asset.GetBuffer())
            found.files.append(key)
    return key
