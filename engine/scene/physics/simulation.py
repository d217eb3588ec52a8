"""A scene's rigid bodies, stepped at a fixed rate and shown between the steps."""

import pickle
import time
from typing import NamedTuple

import numpy as np

from engine.accel.primitives import primitive_of
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.placement import NONE, VISIBLE
from engine.scene.physics.bodies import Bodies
from engine.scene.physics.bullets import catch_escapes, foresee_hits
from engine.scene.physics.contacts import Touch, new_touches
from engine.scene.physics.frames import body_rows
from engine.scene.physics.hands import Grip, Stance
from engine.scene.physics.hinges import Hinge
from engine.scene.physics.joints import Joints
from engine.scene.physics.obstacles import Obstacles
from engine.scene.physics.player import PLAYER_ROW, PlayerBody
from engine.scene.physics.world import STEP, World

LONGEST_FRAME = 3600.0
STEPS_BETWEEN_FIDGETS = 90
AFFORDABLE_SECONDS = 0.025  # of stepping in a frame of the window


class Outcome(NamedTuple):
    touches: list[Touch]
    keeps_grip: bool


class Simulation:
    """It runs up to a step ahead of the scene's time, so the nodes are shown where they are at that time.

    It knows nodes by their rows alone, and so can be copied apart from them.
    """

    def __init__(self, table: NodeTable) -> None:
        self._world = world = World(*_origin_and_unit(table))
        self.bodies, self._obstacles = Bodies(world), Obstacles(world)
        self._joints, self._player = Joints(world, self.bodies), PlayerBody(world, self.bodies)
        self._gravity: tuple[float, ...] | None = None
        self._tick = -1
        self._lead = 0.0
        self._steps = 0
        self._step_seconds = 0.0

    def __copy__(self) -> Simulation:
        return pickle.loads(pickle.dumps(self))

    def affordable(self, dt: float) -> float:
        """If steps take longer than they stand for, each frame would need more of them than the last."""
        return min(dt, STEP * max(AFFORDABLE_SECONDS // max(self._step_seconds, 1e-9), 1))

    def advance(
        self,
        table: NodeTable,
        dt: float,
        gravity: tuple[float, ...],
        hinges: dict[int, Hinge],
        stance: Stance | None,
        grip: Grip | None,
    ) -> Outcome:
        if dt > LONGEST_FRAME:
            raise ValueError(
                f"advance(): rigid bodies go at most {LONGEST_FRAME:g} seconds at a time, got {dt:g}"
            )
        self._take_edits(table, dt)
        self._joints.follow(hinges)
        self._player.stand(stance)
        self._player.hold(grip)
        if gravity != self._gravity:
            self._gravity = self._world.rapier.gravity = gravity
            for slot in self.bodies.live:
                self.bodies.wake(slot)

        touches, keeps_grip = [], True
        while self._lead < dt - 1e-9:
            self._lead += STEP
            self._obstacles.aim(self._lead / dt)
            self._joints.aim(self._lead / dt)
            keeps_grip = self._player.before_step(grip)
            touches += self._step(table)
        self._lead = max(self._lead - dt, 0.0)
        self.bodies.show(table, 1 - self._lead / STEP)
        self.bodies.tell_motions(table)
        self._tick = table.tick
        return Outcome([touch for touch in touches if PLAYER_ROW not in touch.rows], keeps_grip)

    def _take_edits(self, table: NodeTable, dt: float) -> None:
        table.update()
        changed = table.changed_since(self._tick)
        changed = changed[table.reshaped_at[changed] > self._tick]
        # Particles and the joints of characters are many, and mostly have no part in this.
        is_particle = (table.state[changed] == VISIBLE) & (table.instance_index[changed] != NONE)
        has_part = (table.mass[changed] > 0) | self.bodies.holds(changed) | self._obstacles.holds(changed)
        changed = changed[has_part | (~is_particle & (table.content[changed] != NONE))]
        owners = body_rows(table, changed)
        if len(changed):
            self.bodies.follow(table, changed, owners)
        self.bodies.take_motions(table)
        self._obstacles.follow(table, changed, owners, self.bodies.slots, dt)
        self._tick = table.tick

    def _step(self, table: NodeTable) -> list[Touch]:
        slots, start = self.bodies.slots, time.perf_counter()
        awake = np.flatnonzero(slots["is_awake"])
        if not len(awake) and not self._world.is_disturbed:
            self.bodies.rest()
            self._step_seconds = 0.0
            return []
        self._obstacles.surround(table, slots)
        foresee_hits(self._world, self.bodies)
        motions = np.zeros((len(slots), 6))
        if table.hears_collisions:
            motions[awake] = self.bodies.motions(awake)
        self._world.step(len(awake))
        self.bodies.note_step()
        catch_escapes(self._world, self.bodies)
        self._steps += 1
        if self._steps % STEPS_BETWEEN_FIDGETS == 0:
            self.bodies.calm_fidgets(self._joints.slots)
        self._step_seconds += (time.perf_counter() - start - self._step_seconds) / 8
        return list(new_touches(self._world, self.bodies, motions))


def _origin_and_unit(table: NodeTable) -> tuple[np.ndarray, float]:
    """From some of the first bodies. Rapier's tolerances suit things of half a metre or more."""
    table.update()
    rows = np.flatnonzero((table.mass > 0) & (table.state & VISIBLE > 0))
    rows = rows[:: len(rows) // 32 + 1].tolist()
    if not rows:
        return np.zeros(3), 1.0
    sizes = []
    for row in rows:
        node, index = table.owner(row)
        primitive = primitive_of(node.shape) if index is not None else None
        box = primitive.bounds(node.shape, table.world[[row]]) if primitive else node.bounds
        sizes.append(1.0 if box is None else np.ptp(box, axis=0).max())
    unit = min(max(2 * float(np.median(sizes)), 1e-3), 1.0)
    return np.round(np.median(table.world[rows, :, 3], axis=0), -2), unit
