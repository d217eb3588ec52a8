"""The live world that a plugin builds and changes."""

import copy
import math
import os
import threading
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from engine.accel.tlas import Tlas
from engine.assets.loading import read_model
from engine.content.checked import Param, Value, guard, refuse_arguments
from engine.content.colors import Color
from engine.content.files import find_user_file
from engine.content.foreign import adopted
from engine.content.lights import Light
from engine.content.materials import Material
from engine.content.params import MAX_BOUNCES, Flag, count, flag, optional, to_number
from engine.content.shapes import Shape
from engine.content.skies import AnySky, Fog, Sky, to_sky
from engine.core.errors import suggestion
from engine.core.locks import locked
from engine.scene.cameras.camera import Camera
from engine.scene.cameras.framing import frame_model
from engine.scene.cameras.ground import add_ground
from engine.scene.cameras.screens import Inset, Screens
from engine.scene.cameras.views import Views
from engine.scene.events.callbacks import as_given
from engine.scene.events.copying import Copier, check_callback, running_pickler
from engine.scene.events.interaction import Interaction
from engine.scene.graph.lines import LineDrawing, LineSet
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.nodes import Instances, Node
from engine.scene.graph.round_nodes import RoundDrawing
from engine.scene.models import ModelNode, add_model
from engine.scene.physics.dynamics import Dynamics, to_gravity
from engine.scene.physics.queries import Queries
from engine.scene.sounds import Sound


def _to_fog(given: Any) -> Fog:
    return given if isinstance(given, Fog) else Fog(given)


class Scene(Interaction, Queries, LineDrawing, RoundDrawing, Dynamics, Value):
    """Nodes, a camera, a sky, and the callbacks that move them. Any assignment shows in the next frame.

    `exposure` is in stops, or None to meter the picture. `bounces`, if set, limits the light's paths.
    """

    sky: Param[Any, AnySky] = Param(to_sky, None)
    fog: Param[Fog | float | None, Fog | None] = optional(_to_fog)
    exposure: Param[float | None, float | None] = Param(
        lambda given: None if given is None else to_number(given, -60, 60), 0
    )
    tone_map: Flag = flag(True)
    bounces: Param[int | None, int | None] = optional(count(0, 0, MAX_BOUNCES).convert)
    gravity: Param[Any, tuple[float, ...]] = Param(to_gravity, (0, -9.81, 0))

    def __init__(self) -> None:
        self._table = NodeTable()
        self._camera = Camera()
        self._views = Views()
        self._screens = Screens(self._table)
        self._lines = LineSet(self._table)
        self.sky = Sky()
        Interaction.__init__(self)
        Dynamics.__init__(self)
        self._start()

    def _start(self) -> None:
        """Makes what a copy does not bring along."""
        self._lock, self._index = self._table.lock, Tlas(self._table)
        self._between_additions: Callable[[], None] | None = None
        guard((self, self._camera, *self._lines, *self._screens.insets), self._lock)

    def __getstate__(self) -> dict[str, Any]:
        return self._saved(running_pickler())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._start()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = type(self).__new__(type(self))
        twin.__setstate__(copy.deepcopy(self._saved(Copier.DEEPCOPY), memo))
        return twin

    @locked
    def _saved(self, copier: Copier) -> dict[str, Any]:
        state = {"_table": self._table} | super().__getstate__()  # first, so that views of it stay live
        del state["_lock"], state["_index"], state["_between_additions"]
        own = [self, self._camera, self._camera.position, self._camera.rotation, self.sky, self.fog]
        own += [*self._lines, *self._labels, *self._colorbars, *self._controls.values(), *self._table.parts()]
        own += [*self._screens.insets, *self._screens.cameras()]
        parts = {id(part) for part in own if part is not None}
        for callback in self._callbacks():
            check_callback(as_given(callback), copier, parts)
        return state

    def __repr__(self) -> str:
        return f"<Scene of {len(self.nodes)} nodes>"

    @property
    def camera(self) -> Camera:
        return self._camera

    @property
    def lock(self) -> threading.RLock:
        """Each edit is safe from any thread. Hold this so that no frame shows only some of several."""
        return self._lock

    @property
    def nodes(self) -> list[Node]:
        return self._table.nodes()

    @property
    def views(self) -> Views:
        """Named viewpoints: `scene.views["door"] = Camera(...)`. `render --tour` goes through them."""
        return self._views

    @views.setter
    def views(self, views: Mapping[str, Camera]) -> None:
        self._views = Views(views)

    def find(self, wanted: str | int) -> Node:
        """The first node with this name, or the one with this `id`."""
        for node in (nodes := self.nodes):
            if wanted in (node.name, node.id):
                return node
        if isinstance(wanted, str):
            raise KeyError(f"no node is named {wanted!r}{suggestion(wanted, (node.name for node in nodes))}")
        raise KeyError(f"no node has the id {wanted!r}")

    def add(
        self,
        shape: Shape | Light | Any = None,
        material: Material | None = None,
        *,
        position: Any = None,
        rotation: Any = None,
        scale: Any = None,
        parent: Node | Camera | None = None,
        color: Color | None = None,
        values: Any = None,
        cmap: Any = None,
        clim: Any = None,
        name: str = "",
        visible: bool = True,
        solid: bool = True,
        mass: Any = None,
        friction: float | None = None,
        bounce: float | None = None,
        drag: float | None = None,
        **unknown: Any,
    ) -> Node:
        """Adds a shape with its material, a light, or with neither an empty node to group others under."""
        refuse_arguments("add", unknown, self.add)
        shape, material = adopted(shape, material, values, cmap=cmap, clim=clim)
        placing = {"position": position, "rotation": rotation, "scale": scale, "parent": parent}
        looks = {"color": color, "name": name, "visible": visible, "solid": solid}
        body = {"friction": friction, "bounce": bounce, "drag": drag, "mass": mass}
        return self._add(Node, shape, material, **placing, **looks, **body)

    def _add[Added: Node](
        self, kind: type[Added], content: Shape | Light | None, material: Material | None, **attributes: Any
    ) -> Added:
        if self._between_additions:
            self._between_additions()
        with self._lock:
            _fill(node := kind(self._table), content, material, **attributes)
        return node

    def add_many(
        self,
        shape: Shape | Light | Any,
        material: Material | None = None,
        *,
        positions: Any,
        rotations: Any = None,
        scales: Any = None,
        colors: Any = None,
        parent: Node | Camera | None = None,
        name: str = "",
        visible: bool = True,
        solid: bool = True,
        mass: Any = None,
        friction: float | None = None,
        bounce: float | None = None,
        drag: float | None = None,
        **unknown: Any,
    ) -> Instances:
        """Adds one instance for each row of `positions`. The other arrays may also be one value for all."""
        refuse_arguments("add_many", unknown, self.add_many)
        shape, material = adopted(shape, material)
        if self._between_additions:
            self._between_additions()
        size = np.shape(positions)
        if math.prod(size) and (len(size) != 2 or size[1] != 3):
            raise ValueError(f"positions: expected an array of shape (n, 3), got {size}")
        arrays = {"rotations": rotations, "scales": scales, "colors": colors}
        arrays["positions"] = np.reshape(positions, (-1, 3))
        with self._lock:
            group = Instances(self._table, size[0])
            _fill(group, shape, material, **arrays, parent=parent, name=name, visible=visible, solid=solid)
            _fill(group, None, None, friction=friction, bounce=bounce, drag=drag, mass=mass)
        return group

    def load(
        self,
        file: str | os.PathLike[str],
        *,
        position: Any = None,
        rotation: Any = None,
        scale: Any = None,
        parent: Node | Camera | None = None,
        material: Material | None = None,
        model_scene: int | str | None = None,
        up: str | None = None,
        solid: bool = True,
        mass: Any = None,
        friction: float | None = None,
        bounce: float | None = None,
        drag: float | None = None,
        **unknown: Any,
    ) -> ModelNode:
        """Adds a model file, found beside the calling code. `material` replaces all of the file's own."""
        refuse_arguments("load", unknown, self.load)
        path = find_user_file(file)
        model = read_model(path, model_scene, up)
        with self._lock:
            root = add_model(self, path, model, material)
            _fill(
                root,
                None,
                None,
                position=position,
                rotation=rotation,
                scale=scale,
                parent=parent,
                solid=solid,
                friction=friction,
                bounce=bounce,
                drag=drag,
                mass=mass,
            )
        return root

    @locked
    def frame(self, model: ModelNode, *, light: bool = True) -> None:
        """Gives the view that the model gets when opened alone, and with `light` its sky and exposure too."""
        if not isinstance(model, ModelNode) or model._table is not self._table or model.removed:
            raise ValueError(f"frame() takes a model that this scene's load() gave, got {model!r}")
        frame_model(self, model, light)

    @locked
    def add_ground(self, color: Color | None = None) -> Node:
        """Puts a wide floor under all shapes, in a grey that they stand out from. It catches their shadow."""
        return add_ground(self, color)

    @locked
    def inset(self, camera: Camera, anchor: str = "bottom-right", size: Any = 200, **other: Any) -> Inset:
        """Shows another camera's picture over the main one, as a minimap or a rear-view mirror."""
        guard(inset := Inset(camera=camera, anchor=anchor, size=size, **other), self._lock)
        return inset._join(self._screens.insets)

    @locked
    def split(self, *cameras: Camera, stacked: bool = False) -> None:
        """Shares the window with up to three more cameras. With none, the scene's own has all of it again."""
        self._screens.split(cameras, stacked)

    def sound(self, source: Any, *, position: Any = None, **options: Any) -> Sound:
        """Plays a file or an array of samples, from a point or else alike in both ears. See `Node.sound`."""
        with self._lock:
            return self._table.sounds.play(source, position, **options)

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
