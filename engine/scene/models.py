"""Puts a model file into a scene."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from engine.content.checked import refuse_arguments
from engine.content.colors import RGB, Color
from engine.content.materials import Material
from engine.content.model import Clip, Lens, Model, Part, Piece, Subject
from engine.content.params import to_number
from engine.content.shapes import Mesh
from engine.content.textures import Texture
from engine.core.errors import suggestion
from engine.scene.animation.deformation import Deformation
from engine.scene.animation.player import Player
from engine.scene.events.frame import Frame
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.nodes import Node


class Host(Protocol):
    """What a model needs of its scene."""

    _table: NodeTable

    def add(self, *args: Any, **options: Any) -> Node: ...
    def add_many(self, *args: Any, **options: Any) -> Node: ...
    def on_frame(self, handler: Any) -> Any: ...
    def _stop_listening(self, event: str, handler: Any) -> None: ...


class ModelNode(Node):
    """The root of a loaded model. `find(name)` gives any of the file's nodes. Its first animation plays."""

    _path: Path
    _model: Model
    _cameras: list[tuple[Node, Lens]]
    _materials: list[Material]
    _player: Player
    _morph_weights: dict[Node, np.ndarray]
    _stop_listening: Callable[[], None] | None = None

    @property
    def color(self) -> RGB | None:
        """Stands in for the colour of every surface in the model."""
        return super().color

    @color.setter
    def color(self, color: Color | None) -> None:
        for node in self.walk():
            if node is self or node.shape:
                Node.color.fset(node, color)  # type: ignore[attr-defined]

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

    @property
    def animations(self) -> list[str]:
        return [clip.name for clip in self._model.clips]

    @property
    def animation(self) -> str | None:
        """The name of the chosen animation, playing or paused."""
        return self._player.clip.name if self._player.clip else None

    @property
    def playing(self) -> bool:
        return self._player.playing

    @property
    def duration(self) -> float:
        return self._player.duration

    @property
    def time(self) -> float:
        """Seconds into the chosen animation."""
        return self._player.time

    @time.setter
    def time(self, seconds: float) -> None:
        self.seek(seconds)

    def play(
        self,
        animation: str | int | None = None,
        *,
        loop: bool | None = None,
        speed: float | None = None,
        **unknown: Any,
    ) -> None:
        """Starts an animation by name or index, looping at speed 1 unless told otherwise.

        The one already chosen carries on with its settings, so this may be called every frame.
        """
        refuse_arguments("play", unknown, self.play)
        player, rate = self._player, None if speed is None else to_number(speed)
        clip = player.clip if animation is None and player.clip else self._clip(animation or 0)
        is_new = clip is not player.clip
        if is_new:
            player.choose(clip)
            player.loop, player.speed = True, 1.0
        player.loop = player.loop if loop is None else bool(loop)
        player.speed = player.speed if rate is None else rate
        start, end = (player.duration, 0) if player.speed < 0 else (0, player.duration)
        if is_new or (not player.playing and player.time == end):
            player.seek(start)
        player.playing = True

    def pause(self) -> None:
        self._player.playing = False

    def stop(self) -> None:
        """Returns to the pose that the file has without animation."""
        self.pause()
        self._player.choose(None)
        self._player.seek(0)

    def seek(self, seconds: float) -> None:
        """Poses the model at once. Past the end, a looping animation wraps and any other holds."""
        self._player.seek(to_number(seconds))

    def morph_weights(self, name: str | None = None) -> np.ndarray:
        """The weights of a node's morph targets, to write in place. By default, of the first that has any."""
        node = next(iter(self._morph_weights), None) if name is None else self.find(name)
        if node not in self._morph_weights:
            raise ValueError(f"{self._path.name if name is None else repr(name)} has no morph targets")
        return self._morph_weights[node]

    def _clip(self, wanted: str | int) -> Clip:
        for index, clip in enumerate(self._model.clips):
            if wanted in (index, clip.name):
                return clip
        hint = suggestion(str(wanted), self.animations) or f"; it has {', '.join(self.animations) or 'none'}"
        raise ValueError(f"{self._path.name} has no animation {wanted!r}{hint}")

    def _step(self, frame: Frame) -> None:
        self._player.step(frame.dt)

    def _release(self) -> None:
        if self._stop_listening:
            self._stop_listening()
        super()._release()


def add_model(scene: Host, path: Path, model: Model, material: Material | None) -> ModelNode:
    root = ModelNode(scene._table)
    root.name, root._path, root._model = path.name, path, model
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

    meshes = {index: builder.deforming[p] for index, p in enumerate(model.pieces) if p in builder.deforming}
    deformation = Deformation(model, nodes, meshes)
    root._player = Player(model, nodes, deformation, builder.copies)
    root._morph_weights = {nodes[index]: weights for index, weights in deformation.weights.items()}
    if model.clips:
        root.play(0)
    if model.clips or meshes:
        deformation.update()
        scene.on_frame(root._step)
        root._stop_listening = functools.partial(scene._stop_listening, "frame", root._step)
    return root


class _Builder:
    """Makes one load's nodes. Its shapes, materials and lights are copies that share the model's arrays."""

    def __init__(self, scene: Host, replacement: Material | None) -> None:
        self.materials: dict[Material, Material] = {}
        self.copies: dict[Subject, list[Any]] = {}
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
            contents.append((self._copy(piece.light), None))
        own = contents.pop() if len(contents) == 1 and piece.instances is None else (None, None)
        node = scene.add(*own, parent=parent, name=piece.name, visible=piece.visible, **vars(piece.placement))
        for content, material in contents:
            if material and (many := piece.instances):
                arrays = {"positions": many.position, "rotations": many.rotation, "scales": many.scale}
                scene.add_many(content, material, parent=node, **arrays)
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
            material = self.materials[original] = self._copy(original)
            for slot, texture in vars(original).items():
                if isinstance(texture, Texture):
                    setattr(material, slot, self._copy(texture))
        return self.materials[original]

    def _copy(self, original: Subject) -> Any:
        self.copies.setdefault(original, []).append(made := copy.copy(original))
        return made
