"""Puts a model file into a scene."""

import copy
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.assets.loading import read_model
from engine.content.files import find_user_file
from engine.content.materials import Material
from engine.content.model import Lens, Model, Part, Piece
from engine.content.shapes import Mesh
from engine.content.textures import Texture
from engine.scene.nodes import Node

if TYPE_CHECKING:
    from engine.scene.scene import Scene


class ModelNode(Node):
    """The root of a loaded model. `find(name)` gives any of the file's nodes."""

    _path: Path
    _model: Model
    _cameras: list[tuple[Node, Lens]]
    _materials: list[Material]

    @property
    def file(self) -> Path:
        return self._path

    @property
    def skipped(self) -> list[str]:
        """What in the file was left out."""
        return list(self._model.skipped)

    @property
    def materials(self) -> list[Material]:
        """The materials that it was loaded with. They belong to this load alone, so they can be edited."""
        return list(self._materials)


def add_model(
    scene: "Scene", file: str | os.PathLike[str], material: Material | None, model_scene: int | str | None
) -> ModelNode:
    path = find_user_file(file)
    model = read_model(path, model_scene)
    root = ModelNode(scene._table)
    root.name, root._path, root._model = path.stem, path, model
    builder = _Builder(scene, material)
    nodes: list[Node] = []
    try:
        for piece in model.pieces:
            nodes.append(builder.add(piece, root if piece.parent is None else nodes[piece.parent]))
    except BaseException:
        root.remove()
        raise
    root._cameras = [
        (node, piece.lens) for node, piece in zip(nodes, model.pieces, strict=True) if piece.lens
    ]
    root._materials = [material] if material else list(builder.materials.values())
    return root


class _Builder:
    """Makes one load's nodes. Its shapes, materials and lights are copies that share the model's arrays."""

    def __init__(self, scene: "Scene", replacement: Material | None) -> None:
        self.materials: dict[Material, Material] = {}
        self.deforming: dict[Piece, list[Mesh]] = {}
        self._scene, self._replacement = scene, replacement
        self._meshes: dict[Mesh, Mesh] = {}

    def add(self, piece: Piece, parent: Node) -> Node:
        scene = self._scene
        meshes = [self._mesh(piece, part) for part in piece.parts]
        contents: list[tuple[Any, Material | None]] = [
            (mesh, self._material(part.material)) for mesh, part in zip(meshes, piece.parts, strict=True)
        ]
        if piece.light:
            contents.append((copy.copy(piece.light), None))
        own = contents.pop() if len(contents) == 1 and piece.instances is None else (None, None)
        node = scene.add(*own, parent=parent, name=piece.name, **vars(piece.placement))
        for content, material in contents:
            if material and (many := piece.instances):
                arrays = {"positions": many.position, "rotations": many.rotation, "scales": many.scale}
                scene.add_many(content, material, parent=node, **arrays)  # type: ignore[arg-type]
            else:
                scene.add(content, material, parent=node)
        return node

    def _mesh(self, piece: Piece, part: Part) -> Mesh:
        if piece.skin or piece.morph_weights is not None:
            self.deforming.setdefault(piece, []).append(mesh := copy.copy(part.mesh))
            return mesh
        if part.mesh not in self._meshes:
            self._meshes[part.mesh] = copy.copy(part.mesh)
        return self._meshes[part.mesh]

    def _material(self, original: Material) -> Material:
        if self._replacement is not None:
            return self._replacement
        if original not in self.materials:
            material = self.materials[original] = copy.copy(original)
            for slot, texture in vars(original).items():
                if isinstance(texture, Texture):
                    setattr(material, slot, copy.copy(texture))
        return self.materials[original]
