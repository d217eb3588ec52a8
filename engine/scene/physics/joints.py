"""Hinges as Rapier's joints. An end that is no body is held by a kinematic one, which follows its node."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import rapier3d as rapier

from engine.scene.physics.bodies import Bodies
from engine.scene.physics.colliders import between, isometry, poses_of
from engine.scene.physics.frames import rotations_of
from engine.scene.physics.hinges import Hinge
from engine.scene.physics.obstacles import split
from engine.scene.physics.world import World

MOTOR_GAIN = 1000.0  # per second
EXTRA_ITERATIONS = 4


@dataclass
class Joint:
    ends: list[Any]  # the handles of the bodies, or None for a post
    settings: tuple[Any, ...]
    handle: Any
    post: Any
    start: np.ndarray  # the post's poses before and after the last frame
    end: np.ndarray


class Joints:
    def __init__(self, world: World, bodies: Bodies) -> None:
        self._world, self._bodies = world, bodies
        self._joints: dict[int, Joint] = {}

    def follow(self, hinges: dict[int, Hinge]) -> None:
        for number in [number for number in self._joints if number not in hinges]:
            self._remove(number)
        for number, hinge in hinges.items():
            slots = [self._bodies.slot_of(end.body._row) if end and end.body else None for end in hinge._ends]
            ends = [None if slot is None else self._bodies.handle(slot) for slot in slots]
            if (joint := self._joints.get(number)) and joint.ends != ends:
                self._remove(number)
                joint = None
            if slots[0] is None or slots[0] == slots[1]:
                continue
            if joint is None:
                joint = self._joints[number] = self._join(hinge, slots, ends)
            elif joint.post and hinge._ends[1]:
                joint.start, joint.end = joint.end, self._frames(hinge)[1]
            if joint.settings != (settings := (hinge.limits, hinge.speed, hinge.torque)):
                joint.settings = settings
                self._set(joint, *settings)
                self._bodies.wake(slots[0])

    @property
    def slots(self) -> list[int]:
        """Of the bodies that hang on a hinge."""
        return [joint.ends[0].index for joint in self._joints.values()]

    def aim(self, share: float) -> None:
        """Sets where the posts are after the next step, which ends `share` through the frame."""
        physics = self._world.rapier
        for joint in self._joints.values():
            if joint.post and not np.array_equal(joint.start, joint.end):
                pose = between(joint.start, joint.end, min(share, 1))
                physics.rigid_bodies[joint.post].set_next_kinematic_position(isometry(pose))
                self._bodies.wake(joint.ends[0].index)
            elif joint.settings[1]:  # a slow motor would fall asleep
                self._bodies.wake(joint.ends[0].index)

    def _frames(self, hinge: Hinge) -> np.ndarray:
        return split(np.array(hinge._world_frames())[:, :3], np.zeros((2, 3)), self._world.origin)[0]

    def _join(self, hinge: Hinge, slots: list[int | None], ends: list[Any]) -> Joint:
        physics, frames, post = self._world.rapier, self._frames(hinge), None
        if ends[1] is None:
            post = physics.add_body(rapier.RigidBody.kinematic_position_based().position(isometry(frames[1])))
        local = [rapier.Isometry3.identity()] * 2
        for side, end in enumerate(hinge._ends):
            if end and slots[side] is not None:
                table, rows = end._table, np.array([end.body._row])
                pose = poses_of(rotations_of(table, rows), table.world[rows, :, 3] - self._world.origin)[0]
                local[side] = isometry(pose).inverse() * isometry(frames[side])
        builder = rapier.GenericJoint.builder(rapier.JointAxesMask.LOCKED_REVOLUTE_AXES)
        builder = builder.local_frame1(local[1]).local_frame2(local[0]).contacts_enabled(False)
        handle = physics.impulse_joints.insert(post or ends[1], ends[0], builder.build(), True)
        physics.rigid_bodies[ends[0]].additional_solver_iterations = EXTRA_ITERATIONS
        return Joint(ends, (), handle, post, frames[1], frames[1])

    def _set(self, joint: Joint, limits: Any, speed: float | None, torque: float) -> None:
        stored, axis = self._world.rapier.impulse_joints[joint.handle], rapier.JointAxis.ANG_X
        builder = rapier.GenericJoint.builder(rapier.JointAxesMask.LOCKED_REVOLUTE_AXES).contacts_enabled(
            False
        )
        builder = builder.local_frame1(stored.data.local_frame1).local_frame2(stored.data.local_frame2)
        if limits:
            builder = builder.limits(axis, *np.radians(limits))
        if speed is not None:
            builder = builder.motor_velocity(axis, math.radians(speed), MOTOR_GAIN)
            builder = builder.motor_max_force(axis, min(torque, 1e30))
        stored.data = builder.build()

    def _remove(self, number: int) -> None:
        joint, physics = self._joints.pop(number), self._world.rapier
        if joint.handle in physics.impulse_joints:  # it goes with either of its bodies
            physics.impulse_joints.remove(joint.handle, True)
        if joint.post:
            physics.remove_body(joint.post)
        self._world.is_disturbed = True
