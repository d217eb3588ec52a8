"""Puts a model file into a scene."""

import copy
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from engine.content.checked import refuse_arguments
from engine.content.colors import RGB, Color
from engine.content.materials import Material
from engine.content.model import Lens, Model, Piece, Subject
from engine.content.params import to_number
from engine.content.shapes import Shape
from engine.content.textures import Texture
from engine.core.errors import suggestion
from engine.core.locks import locked
from engine.scene.animation.animator import Animator, Stage
from engine.scene.animation.cast import Cast
from engine.scene.animation.choreography import choreography_of, deforms
from engine.scene.animation.player import Player
from engine.scene.animation.skeletons import NO_CLIP
from engine.scene.graph.nodes import Node


class Host(Stage, Protocol):
    """What a model needs of its scene."""

    def add(self, *args: Any, **options: Any) -> Node: ...
    def add_many(self, *args: Any, **options: Any) -> Node: ...


class ModelNode(Node):
    """The root of a loaded model. `find(name)` gives any of the file's nodes. Its first animation plays."""

    _path: Path
    _model: Model
    _cameras: list[tuple[Node, Lens]]
    _materials: list[Material]
    _player: Player
    _morphed: dict[Node, int]  # each one's piece
    _varying: list[tuple[Node, dict[int | None, Material]]]  # by variant, where None is the default
    _variant: str | None = None
    _animator: Animator | None = None  # while it is in a scene, and has something to move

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
    def variants(self) -> list[str]:
        return list(self._model.variants)

    @property
    def variant(self) -> str | None:
        """The name of the set of materials that it shows, or None for the file's default."""
        return self._variant

    @variant.setter
    @locked
    def variant(self, name: str | None) -> None:
        if name is not None and name not in (names := self.variants):
            hint = suggestion(str(name), names) or f"; it has {', '.join(names) or 'none'}"
            raise ValueError(f"{self._path.name} has no variant {name!r}{hint}")
        index = None if name is None else self.variants.index(name)
        for node, materials in self._varying:
            node.material = materials.get(index, materials[None])
        self._variant = name

    @property
    def animations(self) -> list[str]:
        return [clip.name for clip in self._model.clips]

    @property
    def animation(self) -> str | None:
        """The name of the chosen animation, playing or paused."""
        clip = self._player.clock["clip"]
        return None if clip == NO_CLIP else self._model.clips[clip].name

    @property
    def playing(self) -> bool:
        return bool(self._player.clock["playing"])

    @property
    def duration(self) -> float:
        return self._player.duration

    @property
    def time(self) -> float:
        """Seconds into the chosen animation."""
        return float(self._player.clock["time"])

    @time.setter
    def time(self, seconds: float) -> None:
        self.seek(seconds)

    @locked
    def play(
        self,
        animation: str | int | None = None,
        *,
        loop: bool | None = None,
        speed: float | None = None,
        fade: float = 0,
        **unknown: Any,
    ) -> None:
        """Starts an animation by name or index, looping at speed 1 unless told otherwise.

        The pose blends into it over `fade` seconds. The one already chosen carries on with its settings,
        so this may be called every frame.
        """
        refuse_arguments("play", unknown, self.play)
        player, clock, rate = self._player, self._player.clock, None if speed is None else to_number(speed)
        try:
            fade = to_number(fade, 0)
        except (TypeError, ValueError) as error:
            raise ValueError(f"play(): fade is in seconds; {error}") from None
        clip = (
            clock["clip"] if animation is None and self.animation is not None else self._clip(animation or 0)
        )
        if is_new := clip != clock["clip"]:
            player.choose(clip, fade)
            clock["loop"], clock["speed"] = True, 1.0
        if loop is not None:
            clock["loop"] = bool(loop)
        if rate is not None:
            clock["speed"] = rate
        if is_new or not clock["playing"]:
            start, end = (player.duration, 0) if clock["speed"] < 0 else (0, player.duration)
            if is_new or clock["time"] == end:
                player.seek(start)
            player.set_playing(True)

    @locked
    def pause(self) -> None:
        self._player.set_playing(False)

    @locked
    def stop(self) -> None:
        """Returns to the pose that the file has without animation."""
        self._player.stop()

    @locked
    def seek(self, seconds: float) -> None:
        """Poses the model at once. Past the end, a looping animation wraps and any other holds."""
        self._player.seek(to_number(seconds))

    @locked
    def morph_weights(self, name: str | None = None) -> np.ndarray:
        """The weights of a node's morph targets, to write in place. By default, of the first that has any."""
        node = next(iter(self._morphed), None) if name is None else self.find(name)
        if node not in self._morphed:
            raise ValueError(f"{self._path.name if name is None else repr(name)} has no morph targets")
        return self._player.morph_weights(self._morphed[node])

    def _clip(self, wanted: str | int) -> int:
        for index, clip in enumerate(self._model.clips):
            if wanted in (index, clip.name):
                return index
        hint = suggestion(str(wanted), self.animations) or f"; it has {', '.join(self.animations) or 'none'}"
        raise ValueError(f"{self._path.name} has no animation {wanted!r}{hint}")

    def _release(self) -> None:
        if animator := vars(self).pop("_animator", None):
            self._player.leave()
            animator.drop_if_empty(self._model)
        super()._release()


def add_model(scene: Host, path: Path, model: Model, material: Material | None) -> ModelNode:
    root = ModelNode(scene._table)
    root.name, root._path, root._model = path.name, path, model
    if model.clips or any(map(deforms, model.pieces)):
        root._animator = Animator.of(scene)
    cast = root._animator.cast_for(model) if root._animator else Cast(choreography_of(model), scene._table)
    player = root._player = Player(model, cast)
    builder, nodes = _Builder(scene, material, player), player.nodes
    try:
        for index, piece in enumerate(model.pieces):
            nodes.append(builder.add(index, piece, root if piece.parent is None else nodes[piece.parent]))
        player.start()
    except BaseException:
        root.remove()
        raise
    pieces = list(zip(nodes, model.pieces, strict=True))
    root._cameras = [(node, piece.lens) for node, piece in pieces if piece.lens]
    root._varying = builder.varying
    root._materials = [material] if material else list(builder.materials.values())
    morphed = (
        index for index in player.cast.choreography.deforming if pieces[index][1].morph_weights is not None
    )
    root._morphed = {nodes[index]: index for index in morphed}
    if model.clips:
        root.play(0)
    return root


class _Builder:
    """Makes one load's nodes. Its shapes, materials and lights are copies that share the model's arrays."""

    def __init__(self, scene: Host, replacement: Material | None, player: Player) -> None:
        self.materials: dict[Material, Material] = {}
        self._scene, self._replacement, self._player = scene, replacement, player
        self.varying: list[tuple[Node, dict[int | None, Material]]] = []
        self._shapes: dict[Shape, Shape] = {}

    def add(self, index: int, piece: Piece, parent: Node) -> Node:
        scene = self._scene
        rigid = (self._shape(part.mesh) for part in piece.parts)
        meshes = self._player.posed_meshes(index) if deforms(piece) else rigid
        contents: list[tuple[Any, Material | None]] = [
            (mesh, self._material(part.material)) for mesh, part in zip(meshes, piece.parts, strict=True)
        ]
        contents += [(self._shape(part.shape), self._material(part.material)) for part in piece.rounds]
        if piece.light:
            contents.append((self._copy(piece.light), None))
        own = contents.pop() if len(contents) == 1 and piece.instances is None else (None, None)
        node = scene.add(*own, parent=parent, name=piece.name, visible=piece.visible, **vars(piece.placement))
        holders = [] if own[0] is None else [node]
        for content, material in contents:
            if material and (many := piece.instances):
                arrays = {"positions": many.position, "rotations": many.rotation, "scales": many.scale}
                holders.append(scene.add_many(content, material, parent=node, **arrays))
            else:
                holders.append(scene.add(content, material, parent=node))
        for holder, part in zip(holders, piece.parts, strict=False):
            if part.variants:
                others = ((number, self._material(other)) for number, other in part.variants.items())
                self.varying.append((holder, dict([(None, holder.material), *others])))
        return node

    def _shape(self, original: Shape) -> Shape:
        if original not in self._shapes:
            self._shapes[original] = copy.copy(original)
        return self._shapes[original]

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
        self._player.copies.setdefault(original, []).append(made := copy.copy(original))
        return made
