"""A scene's rigid bodies, stepped at a fixed rate and shown between the steps."""

import pickle
import time
from typing import Any, NamedTuple

import numpy as np

from engine.accel.primitives import primitive_of
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.placement import NONE, VISIBLE
from engine.scene.physics import velocities
from engine.scene.physics.bodies import Bodies
from engine.scene.physics.bullets import catch_escapes, foresee_hits
from engine.scene.physics.contacts import Touch, new_touches
from engine.scene.physics.frames import body_rows
from engine.scene.physics.hands import Grip, Stance
from engine.scene.physics.hinges import Hinge
from engine.scene.physics.joints import Joints
from engine.scene.physics.obstacles import Obstacles
from engine.scene.physics.player import PlayerBody
from engine.scene.physics.world import STEP, World

LONGEST_FRAME = 3600.0
STEPS_BETWEEN_FIDGETS = 90
MANY_BODIES = 1000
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
        self._bodies, self._obstacles = Bodies(world), Obstacles(world)
        self._joints, self._player = Joints(world, self._bodies), PlayerBody(world, self._bodies)
        self._gravity: tuple[float, ...] | None = None
        self.tick = -1  # of the table, up to which all edits are taken in
        self._lead = 0.0
        self._steps = 0
        self._step_seconds = 0.0
        self._begun: tuple[np.ndarray, float] | None = (
            None  # the velocities before a step, and its cost so far
        )
        self._touches: list[Touch] = []

    def __copy__(self) -> Simulation:
        self._finish_step()
        return pickle.loads(pickle.dumps(self))

    def tell_motion(self, table: NodeTable, node: Any) -> None:
        self._finish_step()
        velocities.refresh(table, self._bodies, [node])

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
        self._finish_step()
        self._take_edits(table, dt)
        self._joints.follow(hinges)
        self._player.stand(stance)
        self._player.hold(grip, stance.passing if stance else ())
        if gravity != self._gravity:
            self._gravity = self._world.rapier.gravity = gravity
            for slot in self._bodies.live:
                self._bodies.wake(slot)

        while self._lead < dt - 1e-9:
            self._begin_step(table, self._lead + STEP, dt, grip)
            self._finish_step()
        self._lead = max(self._lead - dt, 0.0)
        share = 1 - self._lead / STEP
        # The step that the next frame will likely need runs while this one is drawn. Velocities that a user
        # holds would then be a step old.
        is_heavy = np.count_nonzero(self._bodies.slots["is_awake"]) > MANY_BODIES
        if is_heavy and self._lead < min(dt, STEP) and not table.lent_motions:
            self._begin_step(table, dt + self._lead + STEP, dt, grip, in_background=True)
        self._bodies.show(table, share)
        velocities.tell_motions(table, self._bodies)
        self.tick = table.tick
        touches, self._touches = self._touches, []
        return Outcome([touch for touch in touches if touch.is_between_nodes(table)], self._player.keeps_grip)

    def _take_edits(self, table: NodeTable, dt: float) -> None:
        table.update()
        changed = table.changed_since(self.tick)
        changed = changed[table.reshaped_at[changed] > self.tick]
        # Particles and the joints of characters are many, and mostly have no part in this.
        is_particle = (table.state[changed] == VISIBLE) & (table.instance_index[changed] != NONE)
        has_part = (table.mass[changed] > 0) | self._bodies.holds(changed) | self._obstacles.holds(changed)
        changed = changed[has_part | (~is_particle & (table.content[changed] != NONE))]
        owners = body_rows(table, changed)
        if len(changed):
            self._bodies.follow(table, changed, owners)
        velocities.take_motions(table, self._bodies)
        self._obstacles.follow(table, changed, owners, self._bodies.slots, dt)
        self.tick = table.tick

    def _begin_step(
        self, table: NodeTable, end: float, dt: float, grip: Grip | None, in_background: bool = False
    ) -> None:
        """It ends `end` seconds after the start of a frame that lasts `dt`."""
        start, self._lead = time.perf_counter(), self._lead + STEP
        self._obstacles.aim(end / dt)
        self._joints.aim(end / dt)
        self._player.before_step(grip)
        slots = self._bodies.slots
        awake = np.flatnonzero(slots["is_awake"])
        if not len(awake) and not self._world.is_disturbed:
            self._bodies.rest()
            self._step_seconds = 0.0
            return
        self._obstacles.surround(table, slots)
        foresee_hits(self._world, self._bodies)
        motions = np.zeros((len(slots), 6))
        if table.hears_collisions:
            motions[awake] = self._bodies.motions(awake)
        self._world.step(len(awake), in_background)
        self._begun = motions, time.perf_counter() - start

    def _finish_step(self) -> None:
        if self._begun is None:
            return
        start = time.perf_counter()
        self._world.wait()
        (motions, seconds), self._begun = self._begun, None
        self._bodies.note_step()
        self._touches += new_touches(self._world, self._bodies, motions)
        catch_escapes(self._world, self._bodies)
        self._steps += 1
        if self._steps % STEPS_BETWEEN_FIDGETS == 0:
            self._bodies.calm_fidgets(self._joints.slots)
        self._step_seconds += (seconds + time.perf_counter() - start - self._step_seconds) / 8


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
