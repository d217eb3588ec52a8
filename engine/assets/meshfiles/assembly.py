"""What the readers of mesh files find, and the model that is made of it."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.assets.meshfiles.phong import Phong, to_material
from engine.assets.placing import Tree, placements_of
from engine.assets.source import Source
from engine.content.colors import linear_to_srgb, srgb_to_linear
from engine.content.materials import Material
from engine.content.model import Model, Part, Placement
from engine.content.shapes import Mesh
from engine.core.errors import RaywalkError

PLAIN = Phong("", {"kd": [0.6], "ks": [0.3]})


@dataclass
class Branch:
    """A node. `parent` is the index of an earlier one, and `meshes` are indices too."""

    name: str = ""
    parent: int | None = None
    meshes: list[int] = field(default_factory=list)
    matrix: np.ndarray | None = None
    piece: int = -1  # `assemble` notes which it became, and which of `meshes` were not empty


def as_fractions(colors: np.ndarray) -> np.ndarray:
    """Colours from 0 to 1, where a file does not say whether they run to 1, 255 or 65,535."""
    highest = colors.max(initial=0, where=np.isfinite(colors))
    return colors / (65535 if highest > 256 else 255 if highest > 2 else 1)


def assemble(source: Source, branches: list[Branch], meshes: list[tuple[Phong, dict[str, Any]]]) -> Model:
    """Each of `meshes` has the arrays of a `Mesh`, but its colours are sRGB, or NaN where there is none."""
    materials: dict[tuple[Phong, bool], Material] = {}
    is_all_black = not any((arrays["colors"] > 0).any() for _, arrays in meshes if "colors" in arrays)
    parts = []
    for phong, arrays in meshes:
        colors = arrays.pop("colors", np.zeros(0))
        if is_colored := _shows_colors(source, colors, phong, "uvs" in arrays, is_all_black):
            colors = np.where(np.isnan(colors), linear_to_srgb(phong.color("kd", 0.8)), colors)
            arrays["colors"] = srgb_to_linear(np.clip(colors, 0, 1, dtype=np.float32))
        if (phong, is_colored) not in materials:
            maps = {kind: texture for kind, texture in phong.maps.items() if kind != "kd" or not is_colored}
            materials[phong, is_colored] = to_material(dataclasses.replace(phong, maps=maps), is_colored)
        parts.append(Part(checked_mesh(arrays), materials[phong, is_colored]))
    return model_of_parts(branches, parts)


def checked_mesh(arrays: dict[str, Any]) -> Mesh:
    try:
        mesh = Mesh(**arrays)
        mesh.geometry  # noqa: B018  Checked and built here, so that every copy shares it.
    except ValueError as error:
        raise RaywalkError(f"it is inconsistent: {error}") from None
    return mesh


def model_of_parts(branches: list[Branch], parts: list[Part]) -> Model:
    tree = Tree()
    for branch in branches:
        placements = [Placement()] if branch.matrix is None else placements_of(branch.matrix)
        parent = None if branch.parent is None else branches[branch.parent].piece
        branch.piece = tree.add(branch.name, parent, placements)
        branch.meshes = [index for index in branch.meshes if len(parts[index].mesh.vertices)]
        tree.pieces[-1].parts = tuple(parts[index] for index in branch.meshes)
    return Model(tuple(tree.pieces))


def _shows_colors(
    source: Source, colors: np.ndarray, phong: Phong, has_uvs: bool, is_all_black: bool
) -> bool:
    if np.isnan(colors).all():
        return False
    if "kd" in phong.maps and has_uvs:  # they are masks, or a coarser copy of it
        reason = "a texture takes their place"
    elif is_all_black:  # exporters fill an unused set with black, white or grey
        reason = "they are all black"
    elif phong is not PLAIN and colors.min() == colors.max():
        reason = "they are one grey, and a material takes their place"
    else:
        if "kd" in phong.maps:
            source.skip("a colour texture on faces without texture coordinates")
        return True
    if not (colors == 1).all():
        source.skip(f"vertex or face colours ({reason})")
    return False
