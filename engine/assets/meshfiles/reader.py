"""Reads OBJ, PLY, STL and FBX, through assimp in a child process."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from engine.assets.isolated import call_isolated
from engine.assets.meshfiles import fbx, mtl
from engine.assets.meshfiles.native import Imported, import_file
from engine.assets.meshfiles.phong import Phong, to_material
from engine.assets.placing import Tree, placements_of
from engine.assets.source import MAX_FILE_BYTES, Source, brief
from engine.content.colors import srgb_to_linear
from engine.content.materials import Material
from engine.content.model import Model, Part
from engine.content.shapes import Mesh
from engine.content.textures import Texture
from engine.core.errors import RaywalkError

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


def read_mesh_file(source: Source) -> Model:
    size = source.path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise RaywalkError(f"its {size:,} bytes are over the limit of {MAX_FILE_BYTES:,}")
    with tempfile.TemporaryDirectory(prefix="raywalk-") as scratch:
        imported = call_isolated(import_file, source.path, Path(scratch), size=size)
    for what in imported.skipped:
        source.skip(what)
    phongs = _phongs(source, imported)
    materials: dict[tuple[int, bool], Material] = {}
    parts = []
    for number, arrays in imported.meshes:
        mesh = _mesh(arrays)
        key = (number, mesh.colors is not None and "kd" not in phongs[number].maps)
        if not key[1]:
            mesh.colors = None  # beside a texture they are masks or a coarser copy of it
        try:
            mesh.geometry  # noqa: B018  Checked and built here, so that every copy shares it.
        except ValueError as error:
            raise RaywalkError(f"it is inconsistent: {error}") from None
        if key not in materials:
            materials[key] = to_material(phongs[number], has_vertex_colors=key[1])
        parts.append(Part(mesh, materials[key]))
    tree, places = Tree(), list[int]()
    for name, parent, matrix, meshes in imported.nodes:
        places.append(tree.add(name, None if parent is None else places[parent], placements_of(matrix)))
        tree.pieces[-1].parts = tuple(parts[index] for index in meshes if len(parts[index].mesh.vertices))
    return Model(tuple(tree.pieces))


def _mesh(arrays: dict[str, Any]) -> Mesh:
    colors = np.nan_to_num(arrays.pop("colors", 0))
    if np.ptp(colors) > 0:  # exporters fill an unused set with black or white
        colors = colors / 255 if colors.max() > 2 else colors
        arrays["colors"] = srgb_to_linear(np.clip(colors, 0, 1))
    try:
        return Mesh(**arrays)
    except ValueError as error:
        raise RaywalkError(f"it is inconsistent: {error}") from None


def _phongs(source: Source, imported: Imported) -> dict[int, Phong]:
    """The materials in use, by their numbers."""
    used = {number: imported.materials[number] for number, _ in imported.meshes}
    suffix = source.path.suffix.lower()
    if suffix == ".obj":
        names = {material["NAME"] for material in used.values()} - {"DefaultMaterial"}
        defined = mtl.read_libraries(source, imported.libraries, names)
        return {number: defined.get(material["NAME"]) or _plain() for number, material in used.items()}
    pictures = {}
    if suffix == ".fbx":
        data = source.read(source.path)
        pictures = fbx.embedded_pictures(data)
        for what in fbx.left_out(data):
            source.skip(what)
    phongs = {}
    for number, material in used.items():
        phong = phongs[number] = _fbx_phong(material) if suffix == ".fbx" else _plain()
        for kind, (name, *_) in material["TEXTURES"].items():
            if kind in _MAPS and (texture := _texture(source, name, material, pictures)):
                phong.maps[_MAPS[kind]] = texture
            elif kind not in _MAPS and kind not in _TRACED_MAPS:
                source.skip(f"texture {brief(name)} (a kind of map that raywalk has no use for)")
    return phongs


def _plain() -> Phong:
    return Phong("", {"kd": [0.6], "ks": [0.3]})


def _fbx_phong(material: dict[str, Any]) -> Phong:
    numbers = {
        key: np.ravel(material[name])[:3].tolist() for name, key in _NUMBERS.items() if name in material
    }
    if "ks" in numbers:
        numbers["ks"] = [part * material.get("SHININESS_STRENGTH", 1) for part in numbers["ks"]]
    return Phong(material["NAME"], numbers)


def _texture(
    source: Source, name: str, material: dict[str, Any], pictures: dict[str, bytes]
) -> Texture | None:
    numbered = {f"*{index}": data for index, data in enumerate(pictures.values())}
    data = numbered.get(name) or pictures.get(fbx.picture_key(name))
    places = [*mtl.places_of(name), f"{source.path.stem}.fbm/{fbx.picture_key(name)}"]
    image = source.image(brief(name), data) if data else source.image_file(*places)
    if image is None:
        return None
    # assimp has flipped V in this transform as well as in the UVs, but about 0 instead of the top edge.
    right, down, *scale, _ = np.clip(
        np.nan_to_num(material.get("UVTRANSFORM_BASE", (0, 0, 1, 1, 0))), -1e9, 1e9
    )
    return Texture(image, scale=scale, offset=(right, 1 - scale[1] + down))
