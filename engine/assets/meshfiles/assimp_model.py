"""Makes a model of what assimp reads in a child process."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from engine.assets.isolated import call_isolated
from engine.assets.meshfiles import fbx_extras, mtl
from engine.assets.meshfiles.assembly import Branch, as_fractions, assemble
from engine.assets.meshfiles.assimp_rigging import animated
from engine.assets.meshfiles.assimp_scene import Copy, Imported, import_file
from engine.assets.meshfiles.phong import Phong
from engine.assets.source import Source, brief
from engine.assets.upright import axis_raised_by, turn_of
from engine.content.model import Model
from engine.content.textures import Texture

_NUMBERS = {
    "COLOR_DIFFUSE": "kd",
    "COLOR_SPECULAR": "ks",
    "COLOR_EMISSIVE": "ke",
    "SHININESS": "ns",
    "OPACITY": "d",
}
# By assimp's aiTextureType. Tracing computes ambient light (3) and occlusion (10, 17).
_MAPS = {
    1: "kd",
    2: "ks",
    4: "ke",
    5: "bump",
    6: "norm",
    8: "d",
    12: "kd",
    13: "norm",
    14: "ke",
    15: "pm",
    16: "pr",
}
_TRACED_MAPS = (3, 10, 17)


def import_isolated(source: Source, make_copy: Callable[[bytes], Copy]) -> Imported:
    with tempfile.TemporaryDirectory(prefix="raywalk-") as scratch:
        size = source.path.stat().st_size
        return call_isolated(import_file, source.path, Path(scratch), make_copy, size=size)


def model_of(
    source: Source, imported: Imported, pictures: dict[str, bytes], numbers: dict[str, list[float]]
) -> Model:
    """`pictures` are those that the file embeds. Every material gets `numbers`."""
    for what in imported.skipped:
        source.skip(what)
    root = imported.nodes[0][3]  # in which assimp has turned the model upright already
    source.up = axis_raised_by(root)
    root[:3] = turn_of(source.up).T @ root[:3]
    used = dict.fromkeys(number for number, _ in imported.meshes)
    phongs = {number: _phong(source, imported.materials[number], pictures) for number in used}
    for phong in phongs.values():
        phong.numbers |= numbers
    for _, arrays in imported.meshes:
        if "colors" in arrays:
            arrays["colors"] = as_fractions(arrays["colors"])
    meshes = [(phongs[number], arrays) for number, arrays in imported.meshes]
    branches = [Branch(*node) for node in imported.nodes]
    return animated(assemble(source, branches, meshes), branches, imported.bones, imported.takes)


def _phong(source: Source, material: dict[str, Any], pictures: dict[str, bytes]) -> Phong:
    numbers = {
        key: np.ravel(material[name])[:3].tolist() for name, key in _NUMBERS.items() if name in material
    }
    if "ks" in numbers:
        numbers["ks"] = [part * material.get("SHININESS_STRENGTH", 1) for part in numbers["ks"]]
    phong = Phong(material.get("NAME", ""), numbers)
    for kind, (name, *_) in material["TEXTURES"].items():
        if kind in _MAPS and (texture := _texture(source, name, material, pictures)):
            phong.maps[_MAPS[kind]] = texture
        elif kind not in _MAPS and kind not in _TRACED_MAPS:
            source.skip(f"texture {brief(name)} (a kind of map that raywalk has no use for)")
    return phong


def _texture(
    source: Source, name: str, material: dict[str, Any], pictures: dict[str, bytes]
) -> Texture | None:
    numbered = {f"*{index}": data for index, data in enumerate(pictures.values())}
    data = numbered.get(name) or pictures.get(fbx_extras.picture_key(name))
    places = [*mtl.places_of(name), f"{source.path.stem}.fbm/{fbx_extras.picture_key(name)}"]
    image = source.image(brief(name), data) if data else source.image_file(*places)
    if image is None:
        return None
    # assimp has flipped V in this transform as well as in the UVs, but about 0 instead of the top edge.
    right, down, *scale, _ = np.clip(
        np.nan_to_num(material.get("UVTRANSFORM_BASE", (0, 0, 1, 1, 0))), -1e9, 1e9
    )
    return Texture(image, scale=scale, offset=(right, 1 - scale[1] + down))
