"""glTF's points and lines. The file gives them no size, so they get one that suits their spacing."""

import copy

import numpy as np

from engine.assets.gltf.document import Document
from engine.assets.gltf.entries import Entry
from engine.assets.gltf.materials import Materials
from engine.content.materials import Material, Matte
from engine.content.model import RoundPart
from engine.content.textures import Texture
from engine.content.thickness import fitted_points, fitted_segments

POINTS, LINES, LOOP, LINE_STRIP = range(4)


def round_part(
    document: Document, materials: Materials, primitive: Entry, mode: int, indices: np.ndarray
) -> RoundPart | None:
    attributes = primitive.child("attributes")
    if mode == LINES:
        if len(indices) % 2:
            raise primitive.error(f"its {len(indices):,} ends do not make whole lines")
        indices = indices.reshape(-1, 2)
    elif mode != POINTS:
        chain = np.r_[indices, indices[:1]] if mode == LOOP and len(indices) > 2 else indices
        indices = np.c_[chain[:-1], chain[1:]]
    document.spend(48 * indices.size, primitive)
    positions, colors = document.array(attributes, "POSITION", 3), None
    if "COLOR_0" in attributes:
        if len(colors := document.array(attributes, "COLOR_0", 3, 4)) != len(positions):
            raise attributes.error(f"COLOR_0 has {len(colors):,} elements for {len(positions):,} vertices")
        colors = np.nan_to_num(colors[indices, :3].astype(np.float32)).clip(0, 1)
    if primitive.items("targets") or "JOINTS_0" in attributes:
        document.source.skip("the skinning and morphing of points and lines")
    try:
        fitted = fitted_points if mode == POINTS else fitted_segments
        shape = fitted(positions[indices].astype(np.float32), colors=colors)
    except ValueError as error:
        raise primitive.error(str(error)) from None
    return None if shape is None else RoundPart(shape, _material(document, materials, primitive))


def _material(document: Document, materials: Materials, primitive: Entry) -> Material:
    if "material" not in primitive:  # glTF's default is a metal, which would hide their colours
        return Matte(0.8)
    material = materials.of(primitive)
    if slots := [slot for slot, held in vars(material).items() if isinstance(held, Texture)]:
        document.source.skip("the textures of points and lines")
        material = copy.copy(material)
        for slot in slots:
            setattr(material, slot, None)
    return material
