"""What the player has changed in one build of a scene, in steps that can be undone."""

import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.content.lights import Light

if TYPE_CHECKING:
    from engine.scene.graph.nodes import Node
    from engine.scene.scene import Scene


class Target(NamedTuple):
    """An attribute, or with a `row` one instance's part of it."""

    owner: Any
    name: str
    row: int | None = None

    def read(self) -> Any:
        value = getattr(self.owner, self.name)
        if isinstance(value, np.ndarray):
            return tuple((value if self.row is None else value[self.row]).tolist())
        return dict(value) if isinstance(value, Mapping) else value

    def write(self, value: Any) -> None:
        if self.row is None:
            setattr(self.owner, self.name, value)
        else:
            getattr(self.owner, self.name)[self.row] = value


Step = dict[Target, Any]  # the values to go back to


class Edits:
    """Values alone do not tell what was tuned: a plugin moves things too.

    `inherited` were tuned before this build, as in the saved file that it came from. `lamps` were added.
    `version` rises with each change.
    """

    def __init__(self) -> None:
        self.inherited: list[Target] = []
        self.lamps: list[Node] = []
        self.version = 0
        self._done: list[Step] = []
        self._undone: list[Step] = []
        self._open: Step | None = None
        self._saved: Step | None = None

    @property
    def is_saved(self) -> bool:
        return self._saved is (self._done[-1] if self._done else None)

    def mark_saved(self) -> None:
        self.end_step()
        self._saved = self._done[-1] if self._done else None

    def assign(self, owner: Any, name: str, value: Any, row: int | None = None) -> None:
        target = Target(owner, name, row)
        before = target.read()
        target.write(value)
        if self._open is None:
            self._open = {}
            self._done.append(self._open)
            self._undone.clear()
        self._open.setdefault(target, before)
        self.version += 1

    def add_lamp(self, scene: Scene, light: Light, position: Any, name: str = "") -> Node:
        """A lamp is deleted by taking its node's light, so that every step is an assignment."""
        taken = {node.name for node in scene.nodes}
        name = name or next(free for number in itertools.count(1) if (free := f"lamp {number}") not in taken)
        self.lamps.append(node := scene.add(position=position, name=name))
        self.assign(node, "light", light)
        return node

    def end_step(self) -> None:
        """Until this, edits are undone together, as those of one drag."""
        self._open = None

    def undo(self) -> bool:
        return self._move(self._done, self._undone)

    def redo(self) -> bool:
        return self._move(self._undone, self._done)

    def originals(self) -> Step:
        """Everything that was set in this build, with the value that it had first."""
        first: Step = {}
        for step in self._done:
            for target, value in step.items():
                first.setdefault(target, value)
        return first

    def of(self, owner: Any) -> set[str]:
        return {target.name for target in self.originals() if target.owner is owner}

    def _move(self, source: list[Step], destination: list[Step]) -> bool:
        self.end_step()
        if not source:
            return False
        destination.append(step := source.pop())
        for target, value in step.items():
            step[target] = target.read()
            target.write(value)
        self.version += 1
        return True
