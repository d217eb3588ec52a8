"""Carries velocities between the arrays that users read and write, and the bodies."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.scene.graph.body import LARGEST_RATE, Motion
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.placement import NONE
from engine.scene.physics.bodies import Bodies
from engine.scene.physics.frames import name_of


class _Batch:
    """The bodies of some nodes, one after another. `given` and `seen` have six numbers for each."""

    def __init__(self, table: NodeTable, bodies: Bodies, nodes: list[Any]) -> None:
        self.motions: list[Motion] = [node._motion for node in nodes]
        self.counts = [len(motion.seen) for motion in self.motions]
        self.starts = np.cumsum(self.counts) - self.counts
        first_rows = [node._content_range.start for node in nodes]
        self.rows = np.arange(sum(self.counts)) + np.repeat(first_rows - self.starts, self.counts)
        self.slots = bodies.slots_of(table, self.rows)
        self.given = np.hstack([self._joined("linear", 3), self._joined("angular", 3)])
        self.seen = self._joined("seen", 6)

    def _joined(self, name: str, width: int) -> np.ndarray:
        return np.concatenate([getattr(motion, name) for motion in self.motions], axis=None).reshape(
            -1, width
        )

    def parts(self) -> Iterable[tuple[Motion, slice]]:
        for motion, start, count in zip(self.motions, self.starts.tolist(), self.counts, strict=True):
            yield motion, slice(start, start + count)


def take_motions(table: NodeTable, bodies: Bodies) -> None:
    """Passes on the velocities that users wrote, and their pushes."""
    if not table.lent_motions:
        return
    batch = _Batch(table, bodies, [table.owner(row)[0] for row in table.lent_motions])
    given, slots = batch.given, batch.slots
    if not (is_finite := (np.abs(given) < LARGEST_RATE).all(axis=1)).all():
        index = int(is_finite.argmin())
        raise ValueError(
            f"the velocities of {name_of(table, batch.rows[index])} must be finite, "
            f"got {given[index, :3].round(3).tolist()} and {given[index, 3:].round().tolist()}"
        )
    is_new = (given != batch.seen).any(axis=1) & (slots != NONE)
    motions = given[is_new, :3].tolist(), np.radians(given[is_new, 3:]).tolist()
    for slot, linear, angular in zip(slots[is_new].tolist(), *motions, strict=True):
        bodies.set_motion(slot, linear, angular)
    batch.seen[is_new] = given[is_new]
    for motion, part in batch.parts():
        motion.seen[:], twists, motion.twists = batch.seen[part], motion.twists, []
        for index, impulse, point in twists:
            if (slot := int(slots[part][index])) != NONE:
                bodies.twist(slot, impulse, point)


def tell_motions(table: NodeTable, bodies: Bodies) -> None:
    """Updates the velocities that users hold or have just used. The others wait until they are asked for."""
    nodes = []
    for row in list(table.lent_motions):
        node = table.owner(row)[0]
        if node._motion.was_used or node._motion.loans.are_open or node._motion.is_edited:
            nodes.append(node)
            node._motion.was_used = False
        else:
            del table.lent_motions[row]
    if nodes:
        refresh(table, bodies, nodes)


def refresh(table: NodeTable, bodies: Bodies, nodes: list[Any]) -> None:
    """It keeps what was written since the last time."""
    batch = _Batch(table, bodies, nodes)
    latest, is_body = batch.seen.copy(), batch.slots != NONE
    latest[is_body] = bodies.motions(batch.slots[is_body]) * np.repeat([1, 180 / np.pi], 3)
    merged = np.where(batch.given == batch.seen, latest, batch.given)
    for motion, part in batch.parts():
        motion.linear[:], motion.angular[:], motion.seen[:] = merged[part, :3], merged[part, 3:], latest[part]
