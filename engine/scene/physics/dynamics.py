"""The part of `Scene` in which things fall, swing and collide. Rapier is imported for the first body."""

import math
from typing import Any

import numpy as np

from engine.content.checked import refuse_arguments
from engine.content.params import to_numbers
from engine.core.locks import locked
from engine.scene.cameras.camera import Camera
from engine.scene.cameras.walking import Walker
from engine.scene.events.frame import Frame
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.nodes import Node
from engine.scene.graph.vector import vector
from engine.scene.physics.hinges import Hinge
from engine.scene.physics.hits import Collision


def to_gravity(given: Any) -> tuple[float, ...]:
    if not np.ndim(given):
        raise ValueError(f"expected three numbers such as (0, -9.81, 0), got {given!r}")
    return to_numbers(given, 3)


class Dynamics:
    gravity: Any
    _table: NodeTable
    _lock: Any
    _camera: Camera

    def __init__(self) -> None:
        self._player = Walker(self)
        self._hinges: dict[int, Hinge] = {}
        self._hinges_made = 0

    @property
    def player(self) -> Walker:
        """Whoever is behind the camera: walks in the mode "walk", and can carry a body in any."""
        return self._player

    @locked
    def hinge(
        self,
        node: Node,
        at: Any = None,
        axis: Any = (0, 1, 0),
        *,
        to: Node | None = None,
        limits: Any = None,
        speed: float | None = None,
        torque: float = math.inf,
        **unknown: Any,
    ) -> Hinge:
        """Pins a body to the world, or `to` another node, so that it can only turn about one line.

        The line goes through `at`, by default the node's position, along `axis`. Both are in the world.
        """
        refuse_arguments("hinge", unknown, self.hinge)
        for end in (node, *([] if to is None else [to])):
            if not isinstance(end, Node) or end._table is not self._table or end._has_instances:
                raise TypeError(f"hinge(): expected a single node of this scene, got {end!r}")
        if node._body_for("hinge it") is (to and to.body):
            raise ValueError(f"hinge(): {node!r} and {to!r} are the same body")
        at = node.world_position if at is None else at
        hinge = Hinge._between(node, to, at, axis, limits=limits, speed=speed, torque=torque)
        self._hinges[self._hinges_made] = hinge
        self._hinges_made += 1
        return hinge

    def _walk(self, frame: Frame) -> None:
        if frame.dt and self._camera.mode == "walk":
            self._player.walk(frame.dt, frame.move, frame.jump, frame.fast)

    def _affordable(self, dt: float) -> float:
        return self._table.simulation.affordable(dt) if self._table.simulation else dt

    def _simulate(self, frame: Frame) -> None:
        if not (frame.dt and self._table.has_bodies):
            return
        from engine.scene.physics.simulation import Simulation

        with self._lock:
            table, player = self._table, self._player
            self._hinges = {number: hinge for number, hinge in self._hinges.items() if not hinge.removed}
            table.simulation = table.simulation or Simulation(table)
            touches, keeps_grip = table.simulation.advance(
                table, frame.dt, self.gravity, self._hinges, player._stance(), player._grip()
            )
            if not keeps_grip:
                player.drop()
            news = [told for touch in touches for told in self._news_of(touch.rows, *touch[1:])]
        for node, handler, collision in news:
            if not node.removed:
                handler(collision)

    def _news_of(self, rows: list[int], point: np.ndarray, normal: np.ndarray, speed: float) -> Any:
        sides = [self._table.owner(row) for row in rows]
        for (own, own_index), other, row, sign in zip(sides, sides[::-1], rows, (-1, 1), strict=True):
            distance = math.dist(point, self._table.world[row, :, 3])
            for node in own._ancestry():
                for handler in node._collision_handlers:
                    yield (
                        own,
                        handler,
                        Collision(*other, vector(point), vector(sign * normal), distance, speed, own_index),
                    )
