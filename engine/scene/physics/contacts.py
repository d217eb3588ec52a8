"""The touches that began in a step, for `on_collide`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.scene.graph.node_table import MAX_ROWS, NodeTable
from engine.scene.physics.bodies import Bodies
from engine.scene.physics.colliders import tag_of
from engine.scene.physics.world import World

LEVEL = 0.005  # units; contacts so nearly as deep as the deepest count as one with it


class Touch(NamedTuple):
    """Between two rows. `normal` points from the first to the second."""

    tags: tuple[int, int]
    point: np.ndarray
    normal: np.ndarray
    speed: float

    @property
    def rows(self) -> list[int]:
        return [tag % MAX_ROWS for tag in self.tags]

    def is_between_nodes(self, table: NodeTable) -> bool:
        """Not if one side is the player, or has been removed since."""
        return all(tag_of(table, row) == tag for row, tag in zip(self.rows, self.tags, strict=True))


def new_touches(world: World, bodies: Bodies, motions: np.ndarray) -> Iterator[Touch]:
    """One for each pair of bodies, however many shapes they have. `motions` are from before the step."""
    physics, seen = world.rapier, set()
    events = [event for event in world.events.drain_collision_events() if event.started]
    for event in sorted(events, key=lambda event: (event.collider1.index, event.collider2.index)):
        pair = physics.narrow_phase.contact_pair(event.collider1, event.collider2)
        manifolds = [manifold for manifold in (pair.manifolds if pair else ()) if manifold.points]
        if not manifolds:
            continue
        first, second = physics.colliders[pair.collider1], physics.colliders[pair.collider2]
        if (both := frozenset((first.parent.index, second.parent.index))) in seen:
            continue
        seen.add(both)
        manifold = min(manifolds, key=lambda manifold: min(point.dist for point in manifold.points))
        deepest = min(point.dist for point in manifold.points)
        points = [point for point in manifold.points if point.dist < deepest + LEVEL * world.unit]
        ends = [
            np.mean([tuple(side.position.transform_point(getattr(point, name))) for point in points], axis=0)
            for side, name in ((first, "local_p1"), (second, "local_p2"))
        ]
        speeds = [
            _velocity(physics, bodies, motions, side.parent, end)
            for side, end in zip((first, second), ends, strict=True)
        ]
        # A body has moved on since, so the point is taken on the one that moves less.
        point = ends[int(np.linalg.norm(speeds[1]) < np.linalg.norm(speeds[0]))]
        normal = np.array(first.rotation.transform_vector(manifold.local_n1).to_tuple())
        speed = max(float((speeds[0] - speeds[1]) @ normal), 0.0)
        yield Touch((first.user_data, second.user_data), point + world.origin, normal, speed)


def _velocity(physics: Any, bodies: Bodies, motions: np.ndarray, handle: Any, point: Any) -> np.ndarray:
    body, slot = physics.rigid_bodies[handle], handle.index
    if slot not in bodies.live:
        return np.array(body.velocity_at_point(point).to_tuple())
    arm = np.subtract(tuple(point), tuple(body.center_of_mass))
    return motions[slot, :3] + np.cross(motions[slot, 3:], arm)
