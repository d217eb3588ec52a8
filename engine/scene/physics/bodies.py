"""The rows that have a mass, as Rapier's dynamic bodies: users' edits go in, and poses come out."""

import functools
import math
from typing import Any

import numpy as np
import rapier3d as rapier

from engine.content.rotations import matrix_to_degrees, quaternion_to_matrix
from engine.core.kernels import kernel
from engine.core.tables import grown
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.placement import NONE, VISIBLE
from engine.scene.physics import assembly, frames
from engine.scene.physics.assembly import Assembly
from engine.scene.physics.colliders import Group, Surface, between, isometry, poses_of, read_poses
from engine.scene.physics.world import STEP, World

DEEPEST_FALL = 10_000  # metres; there a lost body stops, so that the picture can converge
DROWSINESS = 16

BODY = np.dtype(
    [
        ("row", "i4"),
        ("node_id", "i4"),
        ("is_enabled", "?"),
        ("is_awake", "?"),
        ("is_unshown", "?"),  # its node is not yet at `now`
        ("is_placed", "?"),  # by the user, since the obstacles around it were last looked for
        ("predicts", "?"),  # contacts a whole step ahead
        ("is_drowsy", "?"),
        ("is_frail", "?"),  # convex, but neither a ball nor a stout box, whose contacts are exact
        ("middle", "f8", 3),  # its centre of mass, in its own space
        ("radius", "f8"),
        ("thickness", "f8"),
        ("stride", "f8"),  # about how far it goes in a step
        ("before", "f8", 7),  # its pose before the last step
        ("now", "f8", 7),
        ("lately", "f8", 7),  # when fidgets were last looked for
        ("shown", "f8", (3, 4)),  # its node's world matrix when that was last read or written
    ]
)


class Bodies:
    """`slots` has a record at the index of each body's handle. Those of other handles are zero."""

    def __init__(self, world: World) -> None:
        self.slots = np.zeros(0, BODY)
        self._world = world
        self._slot_of_row = np.full(1, NONE, np.int32)
        self._body_of_part = np.full(1, NONE, np.int32)  # a row's body's row
        self._handles: dict[int, Any] = {}
        self._assemblies: dict[int, Assembly] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "live"}

    @functools.cached_property
    def live(self) -> dict[int, Any]:
        """Rapier's views of the bodies, by slot. Looking one up by its handle is slow."""
        return {slot: self._world.rapier.rigid_bodies[handle] for slot, handle in self._handles.items()}

    def slot_of(self, row: int) -> int | None:
        slot = int(self._slot_of_row[row]) if row < len(self._slot_of_row) else NONE
        return None if slot == NONE else slot

    def slots_of(self, table: NodeTable, rows: np.ndarray) -> np.ndarray:
        """-1 for a row that is no body yet."""
        slots = self._slot_of_row.take(rows, mode="clip")
        known = np.flatnonzero(slots != NONE)
        slots[known[self.slots["node_id"][slots[known]] != table.node_id[rows[known]]]] = NONE
        return slots

    def handle(self, slot: int) -> Any:
        return self._handles[slot]

    def group(self, slot: int) -> Group:
        return self._assemblies[slot].group

    def holds(self, rows: np.ndarray) -> np.ndarray:
        """Which of the rows were bodies, or parts of one, when they were last looked at."""
        return self._body_of_part[rows.clip(max=len(self._body_of_part) - 1)] != NONE

    def follow(self, table: NodeTable, changed: np.ndarray, owners: np.ndarray) -> None:
        """Takes in the rows that users changed. `owners` are the rows of their bodies, or -1."""
        self._slot_of_row = grown(self._slot_of_row, len(table.mass), NONE)
        self._body_of_part = grown(self._body_of_part, len(table.mass), NONE)
        known = self._slot_of_row[changed]
        rows, known = changed[known != NONE], known[known != NONE]
        for slot in known[(table.mass[rows] == 0) | (table.node_id[rows] != self.slots["node_id"][known])]:
            self._remove(int(slot))
        rows = np.union1d(owners, self._body_of_part[changed])
        rows = rows[(rows != NONE) & (table.mass[rows] > 0)]
        if len(rows):
            frames.check_places(table, rows)
            is_shown = table.state[rows] & VISIBLE > 0
            for slot in self._slot_of_row[rows[~is_shown]]:
                if slot != NONE:
                    self._enable(int(slot), False)
            if is_shown.any():
                self._place(table, rows[is_shown])
        self._body_of_part[changed] = owners

    def motions(self, slots: np.ndarray) -> np.ndarray:
        """The linear and angular velocity of each, as (n, 6)."""
        bodies = map(self.live.__getitem__, slots.tolist())
        return np.reshape([body.linvel.to_tuple() + body.angvel.to_tuple() for body in bodies], (-1, 6))

    def set_motion(self, slot: int, linear: Any, angular: Any) -> None:
        body = self.live[slot]
        body.linvel, body.angvel = tuple(linear), tuple(angular)
        self.slots["stride"][slot] = math.hypot(*linear) * STEP
        self.wake(slot)

    def wake(self, slot: int) -> None:
        self._world.rapier.wake_up(self._handles[slot], True)
        self.slots["is_awake"][slot] = self.slots["is_enabled"][slot]
        self._world.is_disturbed = True

    def note_step(self) -> None:
        slots = self.slots
        is_awake = np.zeros(len(slots), bool)
        active = np.array([handle.index for handle in self._world.rapier.active_bodies()], np.intp)
        is_awake[active[active < len(slots)]] = True
        is_awake &= slots["is_enabled"]
        moved = np.flatnonzero(is_awake | slots["is_awake"])  # one moves in the step that puts it to sleep
        poses = read_poses(list(map(self.live.__getitem__, moved.tolist())))
        for slot in _take_poses(slots, is_awake, moved, poses):
            self._enable(slot, False)

    def calm_fidgets(self, hinged: list[int]) -> None:
        """A many-sided hull can rock on its facets for ever. One that gets nowhere may sleep more easily."""
        slots = self.slots
        now, lately = slots["now"], slots["lately"]
        stays = np.linalg.norm(now[:, 4:] - lately[:, 4:], axis=1) < slots["radius"] / 10
        stays &= np.abs((now[:, :4] * lately[:, :4]).sum(axis=1)) > 0.995
        is_drowsy = stays & slots["is_awake"]
        is_drowsy[hinged] = False
        for slot in np.flatnonzero(is_drowsy != slots["is_drowsy"]).tolist():
            activation, usual = self.live[slot].activation, rapier.RigidBodyActivation()
            ease = DROWSINESS if is_drowsy[slot] else 1
            activation.linear_threshold = usual.linear_threshold * ease
            activation.angular_threshold = usual.angular_threshold * ease
            self.live[slot].activation = activation
        slots["is_drowsy"], slots["lately"] = is_drowsy, now

    def rest(self) -> None:
        """Stands for a step in which all sleep."""
        self.slots["before"] = self.slots["now"]

    def show(self, table: NodeTable, share: float) -> None:
        """Puts the nodes a share of the way through the last step."""
        slots = self.slots
        moving = np.flatnonzero(slots["is_unshown"])
        if not len(moving):
            return
        moving = moving[slots["row"][moving].argsort()]
        rows, before, now = slots["row"][moving], slots["before"][moving], slots["now"][moving]
        poses, (turns, scales, places) = between(before, now, share), frames.parent_frames(table, rows)
        positions = np.einsum("nji,nj->ni", turns, poses[:, 4:] + self._world.origin - places)
        rotations = matrix_to_degrees(turns.mT @ quaternion_to_matrix(poses[:, :4]))
        table.write_poses(rows, positions / scales[:, None], rotations)
        table.update()
        slots["shown"][moving], slots["is_unshown"][moving] = table.world[rows], (before != now).any(axis=1)

    def _place(self, table: NodeTable, rows: np.ndarray) -> None:
        rotations = frames.rotations_of(table, rows)
        poses = poses_of(rotations, table.world[rows, :, 3] - self._world.origin)
        surfaces: dict[Any, Surface] = {}
        for row, rotation, pose in zip(rows.tolist(), rotations, poses, strict=True):
            parts, slot = assembly.assemble(table, row, rotation, surfaces), self.slot_of(row)
            if slot is None or not parts.matches(self._assemblies[slot]):
                built = assembly.build_colliders(self._world, table, row, parts)
                slot = self._add(table, row, pose) if slot is None else slot
                self._world.set_colliders(self._handles[slot], built.colliders)
                self._assemblies[slot], middle = parts, self.live[slot].local_center_of_mass
                self.slots[["radius", "thickness", "is_frail", "middle"]][slot] = *built[1:], tuple(middle)
                self.live[slot].linear_damping = self.live[slot].angular_damping = parts.drag
            self._move(slot, pose, table.world[row])

    def _add(self, table: NodeTable, row: int, pose: np.ndarray) -> int:
        world, live = self._world.rapier, self.live
        builder = rapier.RigidBody.dynamic().position(isometry(pose)).allow_fast_rotation(True)
        handle = world.add_body(builder)
        slot = handle.index
        self.slots = grown(self.slots, slot + 1)
        self.slots[["row", "node_id", "is_placed"]][slot] = row, table.node_id[row], True
        self._slot_of_row[row], self._handles[slot], live[slot] = slot, handle, world.rigid_bodies[handle]
        return slot

    def _move(self, slot: int, pose: np.ndarray, matrix: np.ndarray) -> None:
        """The simulation is up to a step ahead of the nodes. It keeps its lead in what was not edited."""
        record = self.slots[slot]
        differs = matrix != record["shown"]
        edited = np.array([differs[:, :3].any()] * 4 + differs[:, 3].tolist()) | ~record["is_enabled"]
        if edited.any():
            record["before"][edited] = record["now"][edited] = pose[edited]
            record["shown"], record["is_placed"] = matrix, True
            self.live[slot].position = isometry(record["now"])
        self._enable(slot, True)
        self.wake(slot)

    def twist(self, slot: int, impulse: np.ndarray, point: np.ndarray) -> None:
        body, record = self.live[slot], self.slots[slot]
        centre = record["shown"][:, 3] + (body.center_of_mass.to_ndarray() - record["now"][4:])
        body.apply_torque_impulse(tuple(np.cross(point - centre, impulse).tolist()), True)
        self.wake(slot)

    def _enable(self, slot: int, is_enabled: bool) -> None:
        record = self.slots[slot]
        if record["is_enabled"] != is_enabled:
            self.live[slot].is_enabled = record["is_enabled"] = is_enabled
            record["is_awake"], record["is_unshown"], self._world.is_disturbed = is_enabled, False, True

    def _remove(self, slot: int) -> None:
        self._slot_of_row[self.slots["row"][slot]] = NONE
        self.slots[slot] = np.zeros((), BODY)
        del self.live[slot], self._assemblies[slot]
        self._world.rapier.remove_body(self._handles.pop(slot))
        self._world.is_disturbed = True


@kernel
def _take_poses(slots: np.ndarray, is_awake: np.ndarray, moved: np.ndarray, poses: np.ndarray) -> list[int]:
    """Returns the slots of the bodies that are lost in the void."""
    lost = []
    for slot in range(len(slots)):
        slots[slot]["is_awake"] = is_awake[slot]
        for part in range(7):
            slots[slot]["before"][part] = slots[slot]["now"][part]
    for index, slot in enumerate(moved):
        body, squared, farthest = slots[slot], 0.0, 0.0
        for part in range(7):
            body["now"][part] = poses[index, part]
        for part in range(4, 7):
            squared += (body["now"][part] - body["before"][part]) ** 2
            farthest = max(farthest, abs(body["now"][part]))
        body["stride"], body["is_unshown"] = np.sqrt(squared), True
        if farthest > DEEPEST_FALL and squared > 1:
            lost.append(slot)
    return lost
