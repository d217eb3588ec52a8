"""Carrying and throwing, and what the simulation is told of the player."""

from typing import Any, NamedTuple

import numpy as np

from engine.content.params import to_number
from engine.content.rotations import degrees_to_matrix
from engine.core.locks import locked
from engine.scene.graph.nodes import Node
from engine.scene.physics.frames import rotations_of

REACH = 0.6  # eye heights from the eye to the near side of what is carried
LOWERED = 12  # degrees below the line of sight, which it would block
FASTEST_DROP = 2.0  # eye heights a second


class Stance(NamedTuple):
    """An upright cylinder, and the velocity that it tries to have."""

    centre: tuple[float, ...]
    radius: float
    height: float
    velocity: tuple[float, ...]
    passing: tuple[int, ...]  # the rows of bodies that began inside it, and are still on their way out


class Grip(NamedTuple):
    """A body is wanted `reach` along `ahead` from the `eye`, with the rotation `turn`."""

    row: int
    eye: np.ndarray
    ahead: np.ndarray
    reach: float
    turn: np.ndarray


class Hands:
    """What is carried floats before the camera. It stays a body, and so walls stop it."""

    _scene: Any
    _carried: tuple[Node, int | None, np.ndarray] | None = None  # with its rotation, less the camera's yaw

    @property
    def _lock(self) -> Any:
        return self._scene.lock

    @property
    def carried(self) -> Node | None:
        """The node of the body that is carried."""
        node = self._carried and self._carried[0]
        return node if node and not node.removed and node.mass is not None else None

    @locked
    def carry(self, node: Node, index: int | None = None) -> None:
        """Picks up the body that `node` is a part of, or one instance. A `Hit` has both arguments."""
        if not isinstance(node, Node) or node._table is not self._scene._table:
            raise TypeError(f"expected a node of this scene, got {node!r}")
        body = node._body_for("carry it")
        index = index if body is node else None
        row = body._row_of(index)
        body._update()
        self.drop()
        self._carried = body, index, self._heading().T @ rotations_of(body._table, np.array([row]))[0]

    @locked
    def drop(self) -> None:
        """Lets go, if anything is carried."""
        velocity = self._let_go()
        fastest = FASTEST_DROP * self._scene.camera.eye_height
        velocity *= fastest / max(float(np.linalg.norm(velocity)), fastest)

    @locked
    def throw(self, speed: float = 10) -> None:
        """Sends what is carried the way that the camera looks, at so many metres a second."""
        velocity = self._scene.camera.forward * to_number(speed, -1e9, 1e9)
        self._let_go()[:] = velocity

    def _let_go(self) -> np.ndarray:
        """Returns the live velocity of what was carried."""
        node, index = self.carried, self._carried and self._carried[1]
        self._carried = None
        return node._lend_motion().linear.reshape(-1, 3)[index or 0] if node else np.zeros(3)

    def _carried_row(self) -> int | None:
        return self.carried._row_of(self._carried[1]) if self.carried and self._carried else None

    def _grip(self) -> Grip | None:
        camera, row = self._scene.camera, self._carried_row()
        if row is None or not self._carried or not np.isfinite([camera.position, camera.rotation]).all():
            return None
        ahead = camera.axes @ degrees_to_matrix((-LOWERED, 0, 0)) @ (0, 0, -1)
        turn = self._heading() @ self._carried[2]
        return Grip(row, np.array(camera.position), ahead, REACH * camera.eye_height, turn)

    def _heading(self) -> np.ndarray:
        return degrees_to_matrix((0, self._scene.camera.rotation.y, 0))
