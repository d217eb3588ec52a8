"""glTF meshes: primitives become parts."""

import itertools
from typing import Any

import numpy as np

from engine.assets.gltf.document import Document
from engine.assets.gltf.entries import Entry
from engine.assets.gltf.materials import Materials
from engine.assets.gltf.rounds import round_part
from engine.assets.source import brief
from engine.content.geometry import MAX_TRIANGLES
from engine.content.model import Part, RoundPart
from engine.content.shapes import Mesh

TRIANGLES, STRIP, FAN = 4, 5, 6
ATTRIBUTES: dict[str, tuple[str, *tuple[int, ...]]] = {
    "POSITION": ("vertices", 3),
    "NORMAL": ("normals", 3),
    "TANGENT": ("tangents", 4),
    "TEXCOORD_0": ("uvs", 2),
    "TEXCOORD_1": ("uvs2", 2),
    "COLOR_0": ("colors", 3, 4),
}
MORPHED = {"POSITION": "vertices", "NORMAL": "normals", "TANGENT": "tangents"}


def target_count(mesh: Entry) -> int:
    return max((len(primitive.items("targets")) for primitive in mesh.children("primitives")), default=0)


class Meshes:
    """Reads each mesh once, and only if a node uses it."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._materials = Materials(document)
        self._parts: dict[int, tuple[tuple[Part, ...], tuple[RoundPart, ...]]] = {}
        self._triangles = 0

    def parts(self, mesh: Entry) -> tuple[tuple[Part, ...], tuple[RoundPart, ...]]:
        if mesh.index not in self._parts:
            targets = target_count(mesh)
            parts = [self._part(mesh, primitive, targets) for primitive in mesh.children("primitives")]
            self._parts[mesh.index] = (
                tuple(part for part in parts if isinstance(part, Part)),
                tuple(part for part in parts if isinstance(part, RoundPart)),
            )
        return self._parts[mesh.index]

    def _part(self, mesh: Entry, primitive: Entry, targets: int) -> Part | RoundPart | None:
        document, attributes = self._document, primitive.child("attributes")
        mode = primitive.choice("mode", range(7), TRIANGLES)
        if "POSITION" not in attributes:
            where = f"mesh {brief(mesh.name)}" if mesh.name else mesh.where
            document.source.skip(f"a part without positions of {where}")
            return None
        size = len(document.array(attributes, "POSITION", 3))
        if mode < TRIANGLES:
            return round_part(document, self._materials, primitive, mode, self._indices(primitive, size))
        faces = self._faces(primitive, mode, size)
        if not len(faces):
            return None
        used: slice | np.ndarray = slice(None)
        if size > faces.size or faces.max() - faces.min() + 1 < size:  # primitives may share one vertex array
            used, faces = np.unique(faces, return_inverse=True)

        def read(owner: Entry, key: str, *widths: int) -> np.ndarray:
            values = document.array(owner, key, *widths)
            if len(values) != size:
                raise owner.error(f"{key} has {len(values):,} elements for {size:,} vertices")
            values = values[used]
            document.spend(4 * values.size, owner)
            return values

        arrays: dict[str, Any] = {
            name: np.asarray(read(attributes, key, *widths), np.float32)
            for key, (name, *widths) in ATTRIBUTES.items()
            if key in attributes and (key != "TANGENT" or "NORMAL" in attributes)
        }
        if "colors" in arrays:
            arrays["colors"] = np.clip(arrays["colors"], 0, 1)
        shape = Mesh(faces=faces.reshape(-1, 3), **arrays)
        shape.geometry  # noqa: B018  Built here, so that every copy shares it.

        morphs: dict[str, np.ndarray] = {}
        for target, (key, name) in itertools.product(primitive.children("targets"), MORPHED.items()):
            if key in target and name in arrays:
                if name not in morphs:
                    document.spend(12 * targets * len(shape.vertices), target)
                    morphs[name] = np.zeros((targets, len(shape.vertices), 3), np.float32)
                morphs[name][target.index] = read(target, key, 3)
        for target in primitive.children("targets"):
            for key in target.fields.keys() - MORPHED.keys():
                document.source.skip(f"morphing of {brief(key)}")

        joints = weights = None
        if sets := list(itertools.takewhile(lambda n: f"JOINTS_{n}" in attributes, itertools.count())):
            joints = np.hstack([read(attributes, f"JOINTS_{n}", 4) for n in sets]).astype(np.int32)
            weights = np.hstack([read(attributes, f"WEIGHTS_{n}", 4) for n in sets]).astype(np.float32)
            weights = np.where(np.isfinite(weights) & (weights > 0), weights, np.float32(0))
            weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
            joints[weights == 0] = 0
        material, variants = self._materials.of(primitive), self._materials.variants_of(primitive)
        return Part(shape, material, joints, weights, morphs, variants)

    def _indices(self, primitive: Entry, size: int) -> np.ndarray:
        if "indices" not in primitive:
            return np.arange(size, dtype=np.int32)
        indices = self._document.array(primitive, "indices", 1)[:, 0]
        if indices.dtype.kind != "u":
            raise primitive.error("its indices are not unsigned whole numbers")
        if len(indices) and indices.max() >= size:
            raise primitive.error(f"it uses vertex {indices.max():,}, but there are only {size:,}")
        return indices.astype(np.int32)

    def _faces(self, primitive: Entry, mode: int, size: int) -> np.ndarray:
        document = self._document
        count = len(document.array(primitive, "indices", 1)) if "indices" in primitive else size
        triangles = count // 3 if mode == TRIANGLES else max(count - 2, 0)
        self._triangles += triangles
        if self._triangles > MAX_TRIANGLES:
            raise primitive.error(f"the file has more triangles than the limit of {MAX_TRIANGLES:,}")
        document.spend(12 * triangles, primitive)
        indices = self._indices(primitive, size)
        if mode == TRIANGLES:
            if count % 3:
                raise primitive.error(f"its {count:,} corners do not make whole triangles")
            return indices.reshape(-1, 3)
        if not triangles:
            return np.zeros((0, 3), np.int32)
        if mode == FAN:
            return np.c_[indices[1:-1], indices[2:], np.full(triangles, indices[0])]
        faces = np.c_[indices[:-2], indices[1:-1], indices[2:]]
        faces[1::2] = faces[1::2, [0, 2, 1]]
        return faces
