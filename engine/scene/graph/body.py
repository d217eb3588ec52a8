"""The part of a node that makes it a rigid body. `engine/scene/physics/` acts on what is set here."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from engine.content.params import to_number
from engine.content.volumes import Volume
from engine.core.locks import locked
from engine.scene.events.callbacks import with_one_argument
from engine.scene.graph.blocks import writable
from engine.scene.graph.loans import Loans
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.vector import Vector, vector
from engine.scene.physics.solids import corners, flat_error, is_flat

LIGHTEST, HEAVIEST = 1e-6, 1e12  # kilograms; the inverse of an inertia must fit a float32
LARGEST_RATE = 1e9
AT_REST = vector()
AT_REST.flags.writeable = False


class Motion:
    """The velocities of a node's bodies as users read and write them: metres and degrees a second."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.linear, self.angular = (
            np.zeros(shape).view(Vector if shape == (3,) else np.ndarray) for _ in range(2)
        )
        self.seen = np.zeros((self.linear.size // 3, 6))  # what the simulation last put there
        self.was_used = False  # since the last frame
        self.twists: list[tuple[int, np.ndarray, np.ndarray]] = []  # index, impulse, and where it struck
        self.loans = Loans(vars(self).values())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "loans"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(writable(state))
        self.loans = Loans(vars(self).values())

    @property
    def is_edited(self) -> bool:
        return bool((self.linear != self.seen[:, :3]).any() or (self.angular != self.seen[:, 3:]).any())


def motion_attribute(name: str, kind: str, of_instances: bool) -> Any:
    def check(node: Body) -> None:
        if node._has_instances != of_instances:
            raise AttributeError(f"{node!r} has {name.removesuffix('y')}ies, with a row for each instance")

    def read(node: Body) -> np.ndarray:
        check(node)
        with node._lock:
            if body := node.body:
                return getattr(body._lend_motion(), kind)
            return np.broadcast_to(AT_REST, (len(node._content_range), 3)) if of_instances else AT_REST

    def write(node: Body, value: Any) -> None:
        check(node)
        with node._lock:
            target = getattr(node._body_for(f"set its {name}")._lend_motion(), kind)
            target[:] = _finite(value, target.shape, f"{type(node).__name__}.{name}")

    return property(read, write)


def _inherited_attribute(name: str, default: float, most: float) -> Any:
    private = "_" + name

    def read(node: Body) -> float:
        return next((vars(above)[private] for above in node._ancestry() if private in vars(above)), default)

    @locked
    def write(node: Body, value: float) -> None:
        try:
            number = to_number(value, 0, most)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{type(node).__name__}.{name}: {error}") from None
        if vars(node).get(private) != number:
            vars(node)[private] = number
            node._edit(node._row)

    return property(read, write)


class Body:
    """`friction`, `bounce` and `drag` also hold for the nodes below, unless those have their own."""

    friction: float = _inherited_attribute("friction", 0.5, 100)
    bounce: float = _inherited_attribute("bounce", 0.0, 1)
    drag: float = _inherited_attribute("drag", 0.0, 1e6)
    velocity: Any = motion_attribute("velocity", "linear", of_instances=False)
    angular_velocity: Any = motion_attribute("angular_velocity", "angular", of_instances=False)

    _has_instances = False
    _mass: Any = None
    _motion: Motion | None = None
    _collision_handlers: tuple[Callable[[Any], Any], ...] = ()

    # A node's own.
    _table: NodeTable
    _lock: Any
    _row: int
    _id: int
    _children: dict[Any, None]
    _content_rows: Any
    _content_range: Any
    _ancestry: Callable[[], Iterator[Any]]
    _edit: Callable[..., None]
    position: Any
    scale: Any
    shape: Any

    @property
    def mass(self) -> Any:
        """Kilograms, or None. With a mass it falls and tumbles, as one body with all the shapes below it."""
        return self._mass

    @mass.setter
    @locked
    def mass(self, given: Any) -> None:
        mass = None if given is None else self._to_mass(given)
        if np.array_equal(mass, self._mass):  # type: ignore[arg-type]
            return
        if mass is None:
            self._motion = None
            self._table.lent_motions.pop(self._row, None)
        else:
            self._check_as_body()
            self._table.has_bodies = True
        self._mass = mass
        self._edit(self._content_rows, mass=0 if mass is None else mass)

    @property
    def body(self) -> Any:
        """The node with a mass that this one is a part of, which may be itself, or None."""
        for node in self._ancestry():
            if node._mass is not None and (node is self or not node._has_instances):
                return node
        return None

    @locked
    def push(self, impulse: Any, at: Any = None, index: int | None = None) -> None:
        """Gives its body an impulse, in newton seconds. At a point in the world, that also spins it.

        Instances take one impulse for all or one each, unless `index` picks one of them.
        """
        body = self._body_for("push it")
        motion, indices = body._lend_motion(), range(len(body._content_range))
        if body is self and index is not None:
            indices = indices[body._row_of(index) - body._content_range.start :][:1]
        shape, chosen = (len(indices), 3), slice(indices.start, indices.stop)
        impulses = _finite(impulse, shape, "push()")
        if at is not None:
            struck = (np.broadcast_to(rows, shape) for rows in (impulses, _finite(at, shape, "push(at=)")))
            motion.twists += zip(indices, *struck, strict=True)
        masses = body._mass if isinstance(body._mass, float) else body._mass[chosen, None]
        np.asarray(motion.linear).reshape(-1, 3)[chosen] += impulses / masses

    @locked
    def on_collide[Handler: Callable[..., Any]](self, handler: Handler) -> Handler:
        """Decorates a function to call with the `Collision` when this node, or one below it, is struck."""
        self._collision_handlers += (with_one_argument(handler),)
        self._table.hears_collisions = True
        self._edit(self._row)
        return handler

    def _row_of(self, index: int | None) -> int:
        """The row of one instance, or of a plain node."""
        rows = self._content_range
        if not self._has_instances and index is None:
            return rows[0]
        if self._has_instances and isinstance(index, int | np.integer) and -len(rows) <= index < len(rows):
            return rows[index]
        expected = f"one of its {len(rows)} instances" if self._has_instances else "None"
        raise ValueError(f"index: expected {expected} for {self!r}, got {index!r}")

    def _body_for(self, purpose: str) -> Any:
        if (body := self.body) is None:
            raise ValueError(f"{self!r} has no mass. Give it one, such as mass=1, to {purpose}")
        return body

    def _lend_motion(self) -> Motion:
        table = self._table
        if self._motion is None:
            self._motion = Motion((len(self._content_range), 3) if self._has_instances else (3,))
        if self._row not in table.lent_motions and table.node_id[self._row] == self._id:
            table.lent_motions[self._row] = None
            if table.simulation:
                table.simulation.tell_motion(table, self)
        self._motion.was_used = True
        return self._motion

    def _to_mass(self, given: Any) -> Any:
        try:
            if not self._has_instances or not np.ndim(given):
                return to_number(given, LIGHTEST, HEAVIEST)
            masses = np.array(given, np.float64)
            if masses.shape != (count := len(self._content_range),):
                raise ValueError(f"expected one number or {count}, got shape {masses.shape}")
            for extreme in (masses.min(initial=1), masses.max(initial=1)):
                to_number(extreme, LIGHTEST, HEAVIEST)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{type(self).__name__}.mass: {error}. None is no mass") from None
        masses.flags.writeable = False
        return masses

    def _check_as_body(self) -> None:
        """What can be told at the user's line. The simulation checks again, as all of it may change."""
        _finite(self.position.tolist(), (3,), f"the position of {self!r}")
        if isinstance(self.shape, Volume) and not self._children:
            raise ValueError("a Volume is not solid, so it cannot have a mass; give it a parent that has one")
        if self.shape and not self._children and is_flat(corners(self.shape, np.eye(3))):
            raise flat_error(repr(self))


def _finite(given: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    """Three numbers, or an array of `shape`."""
    try:
        array = np.array(given, np.float64)
    except TypeError, ValueError:
        array = np.zeros(0)
    if array.shape not in ((3,), shape) or not (np.abs(array) < LARGEST_RATE).all():
        each = f" or {shape[0]} rows of them" if len(shape) > 1 and shape[0] != 1 else ""
        raise ValueError(f"{name}: expected three finite numbers{each}, got {given!r}")
    return array
