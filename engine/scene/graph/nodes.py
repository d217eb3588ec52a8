"""Handles to the things in a scene: one node, or many instances of one shape."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from engine.accel.boxes import union
from engine.accel.fields.probe import probe_of
from engine.accel.primitives import primitive_of
from engine.content.checked import Strict
from engine.content.colors import (
    RGB,
    Color,
    check_reflectances,
    to_linear,
    to_reflectance,
    to_rgb_rows,
)
from engine.content.fields import SDF
from engine.content.lights import Light
from engine.content.materials import Emissive, Material, Matte
from engine.content.rotations import facing
from engine.content.rounds import Rounds
from engine.content.shapes import Shape, TriangleShape
from engine.content.volumes import Volume
from engine.core.errors import suggestion
from engine.core.locks import locked
from engine.scene.cameras.camera import Camera
from engine.scene.events.callbacks import with_one_argument
from engine.scene.graph import transforms
from engine.scene.graph.blocks import NO_COLOR
from engine.scene.graph.body import Body, motion_attribute
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.placement import MAX_DEPTH, NONE, SOLID, VISIBLE, compose_chain
from engine.scene.graph.vector import Vector, assign, vector
from engine.scene.sounds import Sound

_VIEWS = ("_position", "_rotation", "_scale")


def _flag_attribute(bit: int) -> Any:
    def write(node: Node, on: bool) -> None:
        if bool(on) != bool(node._flags & bit):
            with node._lock:
                node._flags = node._flags | bit if on else node._flags & ~bit
                node._edit(node._row, flags=node._flags)

    return property(lambda node: bool(node._flags & bit), write)


def _placing_attribute(name: str, one_for_all: bool = False) -> Any:
    private, array = "_" + name, name + "s"

    def read(node: Node) -> Vector:
        try:
            return node.__dict__[private]
        except KeyError:
            with node._lock:
                return node.__dict__.setdefault(private, node._block.lend(array, node._index))

    def write(node: Node, value: Any) -> None:
        own = node.__dict__
        with own["_lock"]:
            block = own["_block"]
            block.touch()
            assign(node, name, getattr(block, array), own["_index"], value, one_for_all)

    return property(read, write)


class Node(Body, Strict):
    """A place in the scene graph, with a shape, a light or only children. `data` is free for a game's use."""

    name: str
    data: dict[str, Any]
    position: Any = _placing_attribute("position")
    rotation: Any = _placing_attribute("rotation")
    scale: Any = _placing_attribute("scale", one_for_all=True)
    visible: bool = _flag_attribute(VISIBLE)
    solid: bool = _flag_attribute(SOLID)

    def __init__(self, table: NodeTable) -> None:
        block, index = table.take_row(self)
        self.__dict__.update(
            name="",
            data={},
            _table=table,
            _lock=table.lock,
            _block=block,
            _index=index,
            _row=block.rows[index],
            _id=int(table.node_id[block.rows[index]]),
            _flags=VISIBLE | SOLID,
            _content=None,
            _material=None,
            _parent=None,
            _children={},
            _click_handlers=[],
            _removed=False,
        )
        table.edit(self._row, flags=self._flags)

    def __repr__(self) -> str:
        label = self.name or (type(self._content).__name__ if self._content else "empty")
        return f"<{type(self).__name__} {label}>"

    def __copy__(self) -> Node:
        raise TypeError(f"{self!r} cannot be copied alone; add another with its shape and material")

    def __getstate__(self) -> dict[str, Any]:
        """A node is copied with its whole table, which fills it in."""
        return self._saved() if self._removed else {"_table": self._table}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=state["_table"].lock)

    @property
    def id(self) -> int:
        """Counts the scene's nodes from 0 as they are added. It never changes and is never used again."""
        return self._id

    @property
    def matrix(self) -> np.ndarray:
        """Position, rotation and scale as the 4x4 matrix that takes column vectors to the parent's space."""
        return transforms.compose(self.position, self.rotation, np.asarray(self.scale))

    @matrix.setter
    @locked
    def matrix(self, matrix: Any) -> None:
        placing = transforms.decompose(matrix, f"{type(self).__name__}.matrix")
        if not np.array_equal(matrix, self.matrix):  # rounding would restart convergence
            self.position, self.rotation, self.scale = placing

    @property
    def quaternion(self) -> np.ndarray:
        """`rotation` as (x, y, z, w)."""
        return transforms.to_quaternion(self.rotation)

    @quaternion.setter
    def quaternion(self, quaternion: Any) -> None:
        rotation = transforms.from_quaternion(quaternion, f"{type(self).__name__}.quaternion")
        if not np.array_equal(quaternion, self.quaternion):
            self.rotation = rotation

    @property
    def bounds(self) -> np.ndarray | None:
        """The low and high corners, in the world, of all shapes at or below this node. None without any."""
        with self._lock:
            self._update()
            found = [
                primitive.bounds(shape, matrices)
                for shape, matrices in self._placed_shapes()
                if len(matrices) and (primitive := primitive_of(shape))
            ]
        boxes = [box for box in found if box is not None]
        return union(np.array(boxes)) if boxes else None

    @property
    def shape(self) -> Any:
        return self._content if isinstance(self._content, Shape) else None

    @shape.setter
    def shape(self, shape: Shape | None) -> None:
        self._set_content(shape, Shape)

    @property
    def light(self) -> Any:
        return self._content if isinstance(self._content, Light) else None

    @light.setter
    def light(self, light: Light | None) -> None:
        self._set_content(light, Light)

    @property
    def material(self) -> Any:
        return self._material

    @material.setter
    @locked
    def material(self, material: Material) -> None:
        if not isinstance(material, Material):
            raise TypeError(f"expected a material such as Matte('red'), got {material!r}")
        if material is not self._material and not self._removed:
            self._edit(self._content_rows, material=self._table.materials.acquire(material))
            self._table.materials.release(self._material)
        self._material: Material | None = material
        self._follow_material_color()

    @property
    @locked
    def color(self) -> RGB | None:
        """Stands in for the colour of this node's material or light, without changing that for others."""
        color = self._block.colors[self._index]
        return None if np.isnan(color[0]) else to_linear(color)

    @color.setter
    @locked
    def color(self, color: Color | None) -> None:
        self._block.touch()
        convert = to_linear if self._shines else to_reflectance
        self._block.colors[self._index] = np.nan if color is None else convert(color)
        self._follow_material_color()

    @property
    def _shines(self) -> bool:
        """Whether its colour is that of a light, and so may pass 1."""
        return self.light is not None or isinstance(self._material, Emissive)

    @property
    def parent(self) -> Node | None:
        """Position, rotation and scale are relative to the parent, and keep their numbers when it changes."""
        return self._parent

    @parent.setter
    @locked
    def parent(self, parent: Node | Camera | None) -> None:
        if isinstance(parent, Camera):
            parent = _mount_of(parent, self._table)
        if parent is self._parent:
            return
        if parent is not None:
            self._check_in_scene()
            self._check_parent(parent)
            parent._children[self] = None
        if self._parent is not None:
            del self._parent._children[self]
        self._parent: Node | None = parent
        self._edit(self._row, parent=NONE if parent is None else parent._row)

    @property
    def children(self) -> list[Node]:
        return list(self._children)

    @property
    def removed(self) -> bool:
        return self._removed

    @property
    def world_matrix(self) -> np.ndarray:
        """The 4x4 matrix that takes column vectors from this node's space to the world."""
        with self._lock:
            self._check_in_scene()
            self._table.follow_cameras()
            line = [(node._block, node._index) for node in self._ancestry()][::-1]
            placings = [(block.positions[at], block.rotations[at], block.scales[at]) for block, at in line]
            return compose_chain(np.array(placings).reshape(-1, 9))

    @property
    def world_position(self) -> Vector:
        return self.world_matrix[:3, 3].copy().view(Vector)

    @property
    def forward(self) -> Vector:
        """The node's -Z in the world, one metre long."""
        back = self.world_matrix[:3, 2]
        return vector(-back / (np.linalg.norm(back) or 1))

    def look_at(self, point: Any) -> None:
        """Turns the node's -Z toward a point in the world, or toward another node."""
        target = np.append(vector(getattr(point, "world_position", point)), 1)
        if self._parent is not None:
            target = np.linalg.solve(self._parent.world_matrix, target)
        self.rotation = facing(target[:3] - self.position)

    def walk(self) -> Iterator[Node]:
        """This node and all below it, parents first."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending.extend(reversed(node._children))

    def find(self, name: str) -> Node:
        for node in self.walk():
            if node.name == name:
                return node
        raise KeyError(f"no node is named {name!r}{suggestion(name, (node.name for node in self.walk()))}")

    def on_click[Handler: Callable[..., Any]](self, handler: Handler) -> Handler:
        """Decorates a function to call with the `Hit` when this node, or one below it, is clicked."""
        self._click_handlers.append(with_one_argument(handler))
        return handler

    @locked
    def sound(self, source: Any, **options: Any) -> Sound:
        """Plays a file or an array of samples from here. It takes `volume`, `reach`, `loop` and `rate`."""
        return self._table.sounds.play(source, self, **options)

    @locked
    def remove(self) -> None:
        """Takes this node and all below it out of the scene for good."""
        if not self._removed:
            self.parent = None
            for node in list(self.walk()):
                node._release()

    @property
    def _content_rows(self) -> int | slice:
        return self._row

    @property
    def _content_range(self) -> range:
        return range(self._row, self._row + 1)

    def _saved(self) -> dict[str, Any]:
        saved = {name: value for name, value in vars(self).items() if name not in ("_lock", *_VIEWS)}
        return saved | {"_children": self._children.copy()}

    def _ancestry(self) -> Iterator[Node]:
        """This node and all above it."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node._parent

    def _check_in_scene(self) -> None:
        if self._removed:
            raise ValueError(f"{self!r} was removed from its scene")

    def _update(self) -> None:
        self._check_in_scene()
        self._table.update()

    def _placed_shapes(self) -> Iterator[tuple[Shape, np.ndarray]]:
        """Each shape at or below this node, with its (n, 3, 4) world matrices. The table must be current."""
        for node in self.walk():
            if node.shape is not None:
                matrices = self._table.world[node._content_rows].reshape(-1, 3, 4)
                is_there = np.isfinite(matrices).all(axis=(1, 2)) & matrices[:, :, :3].any(axis=(1, 2))
                yield node.shape, matrices[is_there]

    def _edit(self, rows: int | slice, **columns: Any) -> None:
        if not self._removed:
            self._table.edit(rows, **columns)

    @locked
    def _set_content(self, content: Shape | Light | None, kind: type) -> None:
        if content is not None and not isinstance(content, kind):
            raise TypeError(f"expected a {kind.__name__.lower()}, got {content!r}")
        if isinstance(content, TriangleShape):
            content.geometry  # noqa: B018  A mistake in a mesh is reported at the user's line.
        elif isinstance(content, SDF):
            probe_of(content).check()
        if isinstance(content, Shape) and self._material is None:
            is_colored = isinstance(content, Rounds) and content._is_colored
            plain = Matte if isinstance(content, Volume) else Material  # a volume would pay for gloss, unused
            self.material = plain(1 if is_colored else 0.8)
        if content is not self._content and not self._removed:
            self._edit(self._content_rows, content=self._table.contents.acquire(content))
            self._table.contents.release(self._content)
        self._content: Shape | Light | None = content
        self._follow_material_color()

    def _follow_material_color(self) -> None:
        """Only instances have anything to do."""

    def _check_parent(self, parent: Node) -> None:
        if not isinstance(parent, Node) or parent._table is not self._table or parent._removed:
            raise ValueError(f"a parent must be a node that is in the same scene, got {parent!r}")
        above = list(parent._ancestry())
        if self in above:
            raise ValueError(f"{self!r} cannot be below itself")
        depth = len(above)
        level = [self]
        while level:
            depth, level = depth + 1, [child for node in level for child in node._children]
        if depth > MAX_DEPTH:
            raise ValueError(f"nodes nest at most {MAX_DEPTH} deep")

    def _release(self) -> None:
        # The row will go to another node, so this handle gets numbers of its own.
        block, index = self._block, self._index
        vars(self).update(_block=block.copy_of_row(index), _index=0)
        for name in _VIEWS:
            vars(self).pop(name, None)
        self._table.contents.release(self._content)
        self._table.materials.release(self._material)
        self._table.free_row(block, index)
        self._removed: bool = True


def _mount_of(camera: Camera, table: NodeTable) -> Node:
    """The node that stands for a camera as a parent. It is not solid, so what is held stops no walker."""
    if camera not in table.mounts or table.mounts[camera].removed:
        mount = table.mounts[camera] = Node(table)
        mount.name, mount.solid = "camera", False
    return table.mounts[camera]


def _instance_attribute(name: str) -> Any:
    @locked
    def write(instances: Instances, values: Any) -> None:
        rows = getattr(instances._instances, name)
        instances._instances.touch()
        if name == "colors" and np.asarray(values).dtype.kind == "U":
            names, which = np.unique(values, return_inverse=True)
            values = np.array([to_linear(str(color)) for color in names])[which]
        elif name == "colors":
            values = to_rgb_rows(values)
            if not instances._shines:
                check_reflectances(values)
        # One scale an instance. Three numbers for three instances read this way too.
        uniform_scales = name == "scales" and np.shape(values) == (len(rows),)
        try:
            rows[:] = np.reshape(values, (-1, 1)) if uniform_scales else values
        except ValueError:
            raise ValueError(
                f"{name}: expected an array of shape {rows.shape}, got {np.shape(values)}"
            ) from None

    return property(lambda instances: instances._instances.lend_whole(name), write)


class Instances(Node):
    """Many copies of one shape or light, placed relative to this node by (n, 3) arrays written in place."""

    positions: np.ndarray = _instance_attribute("positions")
    rotations: np.ndarray = _instance_attribute("rotations")
    scales: np.ndarray = _instance_attribute("scales")
    colors: np.ndarray = _instance_attribute("colors")
    velocities: np.ndarray = motion_attribute("velocities", "linear", of_instances=True)
    angular_velocities: np.ndarray = motion_attribute("angular_velocities", "angular", of_instances=True)

    _has_instances = True

    def __init__(self, table: NodeTable, count: int) -> None:
        self._instances = table.take_instances(count, self)
        self._inherited_color: RGB | None = None
        super().__init__(table)
        table.edit(self._content_rows, parent=self._row, node_id=self._id, flags=VISIBLE | SOLID)

    def __len__(self) -> int:
        return len(self._instances.rows)

    def __bool__(self) -> bool:
        return True

    @property
    def _content_rows(self) -> slice:
        return slice(self._instances.rows.start, self._instances.rows.stop)

    @property
    def _content_range(self) -> range:
        return self._instances.rows

    def _follow_material_color(self) -> None:
        """Instances that were given no colour of their own keep showing their material's."""
        source = self.light or self._material
        own = self.color
        color = own or (source.color if source else None)
        block, shared = self._instances, NO_COLOR if own or color is None else color
        if color != self._inherited_color:
            following = (block.colors == self._inherited_color).all(axis=1) | np.isnan(block.colors[:, 0])
            block.colors[following] = self._inherited_color = color
        elif np.array_equal(block.material_color, shared, equal_nan=True):
            return
        block.material_color[:] = shared
        block.touch()

    def _release(self) -> None:
        self._table.free_instances(self._instances)
        super()._release()
