"""Solid nodes as Rapier's fixed and kinematic bodies. Only those that a body comes near are handed over."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier

from engine.content.shapes import Sphere
from engine.core.kernels import inlined, kernel
from engine.core.tables import grown
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.placement import NONE, SOLID, VISIBLE
from engine.scene.physics import colliders
from engine.scene.physics.colliders import Group, Surface, between, isometry
from engine.scene.physics.extents import Extents
from engine.scene.physics.solids import encloses
from engine.scene.physics.world import PREDICTION, World

LEAP_SPEED = 30.0  # metres a second. What starts off faster was put somewhere else, and flings nothing.
STRIDES_AHEAD = 6
POSE_SLACK = 0.1  # of its size


class Form(NamedTuple):
    made_of: tuple[int, bool, Surface]  # the stamp of its shape, and whether it is hollow
    linear: np.ndarray
    box: np.ndarray

    def matches(self, other: Form) -> bool:
        """A character is made anew only when its pose has changed a good deal."""
        is_alike = np.abs(other.box - self.box).max() <= POSE_SLACK * np.ptp(other.box, axis=0).max()
        return self.made_of == other.made_of and is_alike and colliders.is_same(self.linear, other.linear)


@dataclass
class Obstacle:
    """It went from `start` to `end` in the last frame."""

    handle: Any
    node_id: int
    form: Form
    start: np.ndarray
    end: np.ndarray
    speed: float = 0.0
    keeps_going: bool = False


class Obstacles:
    """Each body has a yard: a box around it in which no obstacle is still waiting to be handed over."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._extents = Extents()
        self._boxes = np.zeros((1, 2, 3), np.float32)  # by row
        self._is_waiting = np.zeros(1, bool)
        self._is_present = np.zeros(1, bool)
        self._present: dict[int, Obstacle] = {}
        self._moving: dict[int, Obstacle] = {}
        self._hollow: set[int] = set()  # the ids of nodes that bodies were put into
        self._yards = np.zeros((0, 2, 3), np.float32)  # by slot

    def holds(self, rows: np.ndarray) -> np.ndarray:
        known = rows.clip(max=len(self._is_present) - 1)  # the last row is never used
        return self._is_present[known] | self._is_waiting[known]

    def follow(
        self, table: NodeTable, changed: np.ndarray, owners: np.ndarray, slots: np.ndarray, dt: float
    ) -> None:
        """Takes in the rows that users changed in a frame of `dt` seconds. `owners` are their bodies."""
        was_moving, self._moving = self._moving, {}
        if len(changed):
            for name in ("_boxes", "_is_waiting", "_is_present"):
                setattr(self, name, grown(getattr(self, name), len(table.state)))
            is_solid = (table.state[changed] == VISIBLE | SOLID) & (table.content[changed] != NONE)
            rows = self._measure(table, changed[is_solid & (owners == NONE)])
            self._is_waiting[changed] = False
            self._is_waiting[rows] = True
            near = self._near(rows, self._yards[slots["is_enabled"][: len(self._yards)]])
            for row in np.setdiff1d(changed[self._is_present[changed]], near).tolist():
                self._remove(row)
            self._admit(table, near, dt)
        for row, obstacle in was_moving.items():
            if row not in self._moving and self._present.get(row) is obstacle:
                self._stop(obstacle)

    def surround(self, table: NodeTable, slots: np.ndarray) -> None:
        """Gives new yards to the bodies that could leave theirs in the next step."""
        self._yards = grown(self._yards, len(slots))[: len(slots)]
        renewed = _renew_yards(slots, self._yards, self._world.unit)
        if not len(renewed):
            return
        rows = _touching(self._boxes, self._is_waiting, self._yards[renewed])
        if len(placed := renewed[slots["is_placed"][renewed]]):
            rows = np.union1d(rows, self._find_rooms(table, slots[placed]))
            slots["is_placed"][placed] = False
        self._admit(table, rows, None)

    def aim(self, share: float) -> None:
        """Sets where the moving ones are after the next step, which ends `share` through the frame."""
        bodies = self._world.rapier.rigid_bodies
        for obstacle in self._moving.values():
            pose = between(obstacle.start, obstacle.end, share if obstacle.keeps_going else min(share, 1))
            bodies[obstacle.handle].set_next_kinematic_position(isometry(pose))
            self._world.is_disturbed = True

    def _stop(self, obstacle: Obstacle) -> None:
        obstacle.start, obstacle.speed = obstacle.end, 0.0
        self._world.rapier.rigid_bodies[obstacle.handle].set_next_kinematic_position(isometry(obstacle.end))
        self._world.is_disturbed = True

    def _measure(self, table: NodeTable, rows: np.ndarray) -> np.ndarray:
        """Finds the boxes of those of the rows that have a surface, and returns them."""
        self._extents.update(table.contents)
        rows = rows[np.isfinite(self._extents.boxes[table.content[rows], 0, 0])]
        self._boxes[rows] = self._extents.placed(table.content[rows], table.world[rows]) - self._world.origin
        return rows

    def _near(self, rows: np.ndarray, yards: np.ndarray) -> np.ndarray:
        return rows[_touching(self._boxes[rows], np.ones(len(rows), bool), yards)]

    def _find_rooms(self, table: NodeTable, placed: np.ndarray) -> np.ndarray:
        """A closed shape is solid right through, unless a body was put inside it."""
        centres, rooms = placed["now"][:, 4:], []
        around = _touching(
            self._boxes,
            self._is_present | self._is_waiting,
            np.stack([centres, centres], axis=1).astype(np.float32),
        )
        for row in around.tolist():
            shape, matrix = table.contents.items[table.content[row]], table.world[row]
            fits = np.ptp(self._boxes[row], axis=0).min() > 2 * placed["radius"]
            local = np.linalg.solve(matrix[:, :3], (centres[fits] + self._world.origin - matrix[:, 3]).T).T
            reach = placed["radius"][fits, None] / 2 / np.linalg.norm(matrix[:, :3], axis=0)
            deeper = local + np.copysign(reach, local)  # one that is sunk halfway into a floor is lifted out
            if isinstance(shape, Sphere):
                is_room = (np.linalg.norm(deeper, axis=1) < shape.radius).any()
            else:
                is_room = encloses(shape, deeper).any()
            if is_room:
                self._hollow.add(int(table.node_id[row]))
                rooms.append(row)
        return np.array(rooms, np.intp)

    def _admit(self, table: NodeTable, rows: np.ndarray, dt: float | None) -> None:
        """Hands the rows over, or updates them. `dt` is how long they took to move, if they may have."""
        if not len(rows):
            return
        self._is_waiting[rows] = False
        self._extents.update(table.contents)
        poses, linears = split(
            table.world[rows], self._extents.pivots[table.content[rows]], self._world.origin
        )
        for row, pose, linear in zip(rows.tolist(), poses, linears, strict=True):
            node, number, old = table.owner(row)[0], table.content[row], self._present.get(row)
            if old and old.node_id != node.id:
                self._remove(row)
                old = None
            is_hollow, surface, box = (
                node.id in self._hollow,
                Surface.of(node),
                self._extents.boxes[number].copy(),
            )
            form = Form((int(table.contents.stamps[number]), is_hollow, surface), linear, box)
            if not old or not old.form.matches(form):
                old = self._build(table, row, form, pose, old)
            if old and dt:
                self._move(row, old, pose, dt)

    def _build(
        self, table: NodeTable, row: int, form: Form, pose: np.ndarray, old: Obstacle | None
    ) -> Obstacle | None:
        """One that changes shape keeps its body, and so goes on pushing as it moves."""
        physics, (_, is_hollow, surface) = self._world.rapier, form.made_of
        shape = self._world.shape(colliders.obstacle, table, row, form.linear, is_hollow, self._world.unit)
        if shape is None:
            if old:
                self._remove(row)
            return None
        if old is None:
            handle = physics.add_body(rapier.RigidBody.fixed().position(isometry(pose)))
            old = self._present[row] = Obstacle(handle, int(table.node_id[row]), form, pose, pose)
        self._world.set_colliders(
            old.handle, [colliders.collider(shape, surface, Group.OBSTACLE, colliders.tag_of(table, row))]
        )
        old.form, self._is_present[row] = form, True
        return old

    def _move(self, row: int, obstacle: Obstacle, pose: np.ndarray, dt: float) -> None:
        if np.array_equal(pose, obstacle.end):
            return
        body = self._world.rapier.rigid_bodies[obstacle.handle]
        if body.is_fixed:
            body.body_type = rapier.RigidBodyType.KINEMATIC_POSITION_BASED
            body.soft_ccd_prediction = PREDICTION  # or a swung bat would pass through a ball
        turn = 2 * min(np.linalg.norm(pose[:4] - sign * obstacle.end[:4]) for sign in (1, -1))
        reach = np.ptp(self._boxes[row], axis=0).max() / 2
        speed = float(np.linalg.norm(pose[4:] - obstacle.end[4:]) + turn * reach) / dt
        obstacle.keeps_going = speed < 2 * obstacle.speed
        if speed > max(LEAP_SPEED, 4 * obstacle.speed):
            body.position, obstacle.end = isometry(pose), pose
        obstacle.start, obstacle.end, obstacle.speed = obstacle.end, pose, speed
        self._moving[row] = obstacle

    def _remove(self, row: int) -> None:
        self._world.rapier.remove_body(self._present.pop(row).handle)
        self._moving.pop(row, None)
        self._is_present[row], self._world.is_disturbed = False, True


def split(matrices: np.ndarray, pivots: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each (3, 4) matrix as the pose of a pivot, and the 3x3 matrix that is left: scale, shear or mirror."""
    turns, linears = np.linalg.qr(matrices[:, :, :3])
    signs = np.where(np.diagonal(linears, axis1=1, axis2=2) < 0, -1.0, 1.0)
    signs[:, 0] *= np.sign(np.linalg.det(turns * signs[:, None]))
    places = np.einsum("nij,nj->ni", matrices[:, :, :3], pivots) + matrices[:, :, 3] - origin
    return colliders.poses_of(turns * signs[:, None], places), linears * signs[:, :, None]


@kernel
def _renew_yards(slots: np.ndarray, yards: np.ndarray, unit: float) -> np.ndarray:
    renewed, count = np.empty(len(slots), np.int64), 0
    for slot in range(len(slots)):
        body = slots[slot]
        margin, leaves = max(body["radius"], unit), body["is_placed"]
        reach = body["radius"] + 2 * body["stride"] + margin / 2
        for axis in range(3):
            leaves |= not yards[slot, 0, axis] + reach < body["now"][4 + axis] < yards[slot, 1, axis] - reach
        if leaves and body["is_awake"]:
            reach = body["radius"] + STRIDES_AHEAD * body["stride"] + 2 * margin
            for axis in range(3):
                yards[slot, 0, axis] = body["now"][4 + axis] - reach
                yards[slot, 1, axis] = body["now"][4 + axis] + reach
            renewed[count], count = slot, count + 1
    return renewed[:count]


@kernel
def _touching(boxes: np.ndarray, is_candidate: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The indices of the candidates among the (n, 2, 3) `boxes` that touch any of `others`."""
    whole = np.empty((1, 2, 3), np.float32)
    for axis in range(3):
        whole[0, 0, axis], whole[0, 1, axis] = np.inf, -np.inf
        for other in range(len(others)):
            whole[0, 0, axis] = min(whole[0, 0, axis], others[other, 0, axis])
            whole[0, 1, axis] = max(whole[0, 1, axis], others[other, 1, axis])
    found, count = np.empty(len(boxes), np.int64), 0
    for box in range(len(boxes)):
        if is_candidate[box] and _touches(boxes, box, whole, 0):
            for other in range(len(others)):
                if _touches(boxes, box, others, other):
                    found[count], count = box, count + 1
                    break
    return found[:count]


@inlined
def _touches(boxes: np.ndarray, box: int, others: np.ndarray, other: int) -> bool:
    touches = True
    for axis in range(3):
        touches &= boxes[box, 0, axis] <= others[other, 1, axis]
        touches &= boxes[box, 1, axis] >= others[other, 0, axis]
    return touches
