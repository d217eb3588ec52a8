"""What the player does to rigid bodies: shoves those in the way, and carries one."""

import math
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier

from engine.content.rotations import quaternion_to_matrix
from engine.scene.physics import colliders
from engine.scene.physics.bodies import Bodies
from engine.scene.physics.colliders import GROUPS, NOBODY, Group, Surface
from engine.scene.physics.hands import Grip, Stance
from engine.scene.physics.world import STEP, World

# The stand-in gets its velocity back in each step, so it shoves with STAND_IN_MASS / STEP newtons for each
# metre a second that it is held up: 900 at a walk.
STAND_IN_MASS = 5.0
CATCH_UP = 0.5  # the share of the way to the hands that a carried body goes in a step
FASTEST_CARRY = 8.0  # arm's lengths a second
PATIENCE = 0.5  # seconds for which a carried body may be stuck out of reach


class _StandIn(NamedTuple):
    handle: Any
    size: tuple[float, float]


class PlayerBody:
    def __init__(self, world: World, bodies: Bodies) -> None:
        self._world, self._bodies = world, bodies
        self._stand_in: _StandIn | None = None
        self._stance: Stance | None = None
        self._held: Any = None  # the handle of the carried body
        self._exempt: list[Any] = []
        self._gap, self._stuck = np.inf, 0.0

    @property
    def keeps_grip(self) -> bool:
        return self._held is not None and self._stuck < PATIENCE

    def stand(self, stance: Stance | None) -> None:
        """A light body stands where the walker does, and meets nothing but rigid bodies."""
        physics, size = self._world.rapier, stance and (stance.radius, stance.height)
        if self._stand_in and self._stand_in.size != size:
            physics.remove_body(self._stand_in.handle)
            self._stand_in = self._stance = None
        if stance and not self._stand_in:
            shape = rapier.SharedShape.cylinder(stance.height / 2, stance.radius)
            collider = colliders.collider(shape, Surface(0, 0, False), Group.PLAYER, NOBODY)
            builder = rapier.RigidBody.dynamic().gravity_scale(0).enabled_rotations((False, False, False))
            handle = physics.add_body(builder, [collider.mass(STAND_IN_MASS)])
            self._stand_in = _StandIn(handle, (stance.radius, stance.height))
        if stance and self._stand_in:
            body = physics.rigid_bodies[self._stand_in.handle]
            place = np.subtract(stance.centre, self._world.origin)
            if stance != self._stance or math.dist(place, body.translation) > stance.radius / 20:
                body.translation, self._world.is_disturbed = tuple(place.tolist()), True
        self._stance = stance

    def hold(self, grip: Grip | None, passing: tuple[int, ...]) -> None:
        """The carried body has no weight. Neither it nor those of the `passing` rows meet the player."""
        bodies, rows = self._bodies, [grip.row, *passing] if grip else passing
        slots = [bodies.slot_of(row) for row in rows]
        held = bodies.handle(slots[0]) if grip and slots[0] is not None else None
        if held != self._held:
            self._held, self._gap, self._stuck = held, np.inf, 0.0
        before, self._exempt = self._exempt, [bodies.handle(slot) for slot in slots if slot is not None]
        for handle in dict.fromkeys([*before, *self._exempt]):
            if handle in self._world.rapier.rigid_bodies:
                self._set_exempt(handle.index, handle in self._exempt, handle == held)

    def before_step(self, grip: Grip | None) -> None:
        if self._stand_in and self._stance:
            body = self._world.rapier.rigid_bodies[self._stand_in.handle]
            if any(self._stance.velocity) or body.linvel.norm() > 0.1 * self._stance.radius:
                body.linvel = self._stance.velocity
                self._world.is_disturbed = True
        if grip is None or self._held is None:
            return
        slot = self._held.index
        body, record = self._bodies.live[slot], self._bodies.slots[slot]
        centre = np.array(tuple(body.center_of_mass))
        reach = grip.reach + record["radius"] - np.linalg.norm(centre - record["now"][4:])
        way = grip.eye + grip.ahead * reach - self._world.origin - centre
        gap = float(np.linalg.norm(way))
        turn = grip.turn @ quaternion_to_matrix(record["now"][:4]).T
        twist = rapier.Rotation3.from_tuple(
            tuple(colliders.poses_of(turn[None], way[None])[0, :4])
        ).scaled_axis
        if max(gap / reach, twist.norm()) > 1e-3:  # otherwise it may fall asleep, and the picture converge
            pace = min(CATCH_UP / STEP, FASTEST_CARRY * reach / max(gap, 1e-9))
            self._bodies.set_motion(slot, way * pace, np.array(twist.to_tuple()) * CATCH_UP / STEP / 2)
        elif body.is_moving:
            self._bodies.set_motion(slot, np.zeros(3), np.zeros(3))
        self._stuck = self._stuck + STEP if gap > max(reach, self._gap - 0.01 * reach) else 0.0
        self._gap = gap

    def _set_exempt(self, slot: int, is_exempt: bool, is_carried: bool) -> None:
        body, group = self._bodies.live[slot], self._bodies.group(slot)
        groups = GROUPS[Group.CARRIED if is_exempt and group == Group.BODY else group]
        for collider in map(self._world.rapier.colliders.__getitem__, body.colliders):
            if collider.collision_groups.memberships != groups.memberships:
                collider.collision_groups = groups
        if body.gravity_scale != float(not is_carried):
            body.gravity_scale = float(not is_carried)
            self._bodies.wake(slot)
