"""The live world that a plugin builds and changes."""

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.accel.tlas import Tlas
from engine.content.checked import Param, Value, refuse_arguments
from engine.content.colors import Color
from engine.content.lights import Light
from engine.content.materials import Material
from engine.content.params import MAX_BOUNCES, Flag, count, flag, optional, to_number
from engine.content.shapes import Shape
from engine.content.skies import AnySky, Fog, Sky, to_sky
from engine.scene.cameras.camera import Camera
from engine.scene.events.interaction import Interaction
from engine.scene.graph.lines import LineDrawing
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.nodes import Instances, Node
from engine.scene.models import ModelNode, add_model
from engine.scene.physics.queries import Queries


def _to_fog(given: Any) -> Fog:
    return given if isinstance(given, Fog) else Fog(given)


class Scene(Interaction, Queries, LineDrawing, Value):
    """Nodes, a camera, a sky, and the callbacks that move them. Any assignment shows in the next frame.

    `exposure` is in stops, or None to meter the picture. `bounces`, if set, overrides the config's.
    """

    sky: Param[Any, AnySky] = Param(to_sky, None)
    fog: Param[Fog | float | None, Fog | None] = optional(_to_fog)
    exposure: Param[float | None, float | None] = Param(
        lambda given: None if given is None else to_number(given, -60, 60), 0
    )
    tone_map: Flag = flag(True)
    bounces: Param[int | None, int | None] = optional(count(0, 0, MAX_BOUNCES).convert)

    def __init__(self) -> None:
        self._table = NodeTable()
        self._index = Tlas(self._table)
        self._camera = Camera()
        self._lines = []
        self._between_additions: Callable[[], None] | None = None
        self.sky = Sky()
        Interaction.__init__(self)

    def __repr__(self) -> str:
        return f"<Scene of {len(self.nodes)} nodes>"

    @property
    def camera(self) -> Camera:
        return self._camera

    @property
    def nodes(self) -> list[Node]:
        return self._table.nodes()

    def add(
        self,
        shape: Shape | Light | None = None,
        material: Material | None = None,
        *,
        position: Any = None,
        rotation: Any = None,
        scale: Any = None,
        parent: Node | None = None,
        color: Color | None = None,
        name: str = "",
        visible: bool = True,
        solid: bool = True,
        **unknown: Any,
    ) -> Node:
        """Adds a shape with its material, a light, or with neither an empty node to group others under."""
        refuse_arguments("add", unknown, self.add)
        if self._between_additions:
            self._between_additions()
        placing = {"position": position, "rotation": rotation, "scale": scale, "parent": parent}
        node = Node(self._table)
        _fill(node, shape, material, **placing, color=color, name=name, visible=visible, solid=solid)
        return node

    def add_many(
        self,
        shape: Shape | Light,
        material: Material | None = None,
        *,
        positions: Any,
        rotations: Any = None,
        scales: Any = None,
        colors: Any = None,
        parent: Node | None = None,
        name: str = "",
        visible: bool = True,
        solid: bool = True,
        **unknown: Any,
    ) -> Instances:
        """Adds one instance for each row of `positions`. The other arrays may also be one value for all."""
        refuse_arguments("add_many", unknown, self.add_many)
        if self._between_additions:
            self._between_additions()
        size = np.shape(positions)
        if math.prod(size) and (len(size) != 2 or size[1] != 3):
            raise ValueError(f"positions: expected an array of shape (n, 3), got {size}")
        group = Instances(self._table, size[0])
        arrays = {"rotations": rotations, "scales": scales, "colors": colors}
        arrays["positions"] = np.reshape(positions, (-1, 3))
        _fill(group, shape, material, **arrays, parent=parent, name=name, visible=visible, solid=solid)
        group._follow_material_color()
        return group

    def load(
        self,
        file: str | os.PathLike[str],
        *,
        position: Any = None,
        rotation: Any = None,
        scale: Any = None,
        parent: Node | None = None,
        material: Material | None = None,
        model_scene: int | str | None = None,
        solid: bool = True,
        **unknown: Any,
    ) -> ModelNode:
        """Adds a model file, found beside the calling code. `material` replaces all of the file's own."""
        refuse_arguments("load", unknown, self.load)
        root = add_model(self, file, material, model_scene)
        _fill(root, None, None, position=position, rotation=rotation, scale=scale, parent=parent, solid=solid)
        return root

    def remove(self, node: Node) -> None:
        node.remove()


def _fill(node: Node, content: Shape | Light | None, material: Material | None, **attributes: Any) -> None:
    """Sets up a new node. After a mistake the scene is as it was."""
    try:
        if material is not None:
            node.material = material
        if isinstance(content, Light):
            node.light = content
        elif content is not None:
            node.shape = content
        for name, value in attributes.items():
            if value is not None:
                setattr(node, name, value)
    except BaseException:
        node.remove()
        raise
