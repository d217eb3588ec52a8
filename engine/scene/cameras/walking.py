"""The walk camera: a player on foot. Lengths here are in eye heights, so they suit a scene of any scale."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.accel.primitives.interface import Hull
from engine.content.checked import Strict
from engine.core.locks import locked
from engine.scene.graph.nodes import Node
from engine.scene.graph.placement import SOLID
from engine.scene.graph.vector import vector
from engine.scene.physics.collision import Collider, Contact
from engine.scene.physics.frames import body_rows
from engine.scene.physics.hands import Hands, Stance

# The body is a capsule that floats above the ground, so that steps pass under it. A flat foot, lowered
# from inside the capsule, finds the ground.
BODY_RADIUS, BODY_BOTTOM, BODY_TOP = 0.18, 0.22, 1.08
FOOT_RADIUS, STEP = 0.08, 0.245
LEVEL_ENOUGH = math.cos(math.radians(50))
GRAVITY, JUMP_HEIGHT, FASTEST_FALL = 8.0, 0.6, 30.0
LOST_DEPTH = 12.0
EYE_CATCH_UP = 14.0  # per second
NEGLIGIBLE = 1e-4  # smaller corrections would keep a still picture from converging
MAX_SUBSTEPS = 120
FAST = 2.0
SHIN = 0.03  # bodies lower than this are stepped on, not kicked
UP = np.array([0.0, 1.0, 0.0])


def _capsule(height: float) -> Hull:
    ends = np.outer([BODY_BOTTOM + BODY_RADIUS, BODY_TOP - BODY_RADIUS], UP)
    return Hull.around(ends * height, BODY_RADIUS * height)


class Walker(Hands, Strict):
    """Moves `scene.camera` on foot. If anything else moves the camera, the walk goes on from there.

    With no floor below it hovers, until it has stood somewhere. After that a fall into the void ends
    where it last stood.
    """

    grounded: bool

    def __init__(self, scene: Any) -> None:
        self.grounded = False
        self._scene = scene
        self._height = 0.0
        self._eye = np.full(3, np.nan)
        self._feet = np.zeros(3)
        self._climb_speed = 0.0
        self._eye_lag = 0.0
        self._wish = np.zeros(3)
        self._passing: tuple[int, ...] = ()
        self._last_stand: np.ndarray | None = None
        self._platform: tuple[int, Node, np.ndarray] | None = None

    def walk(self, dt: float, move: Any, jump: bool = False, fast: bool = False) -> None:
        """As the keys ask: `move` is a direction, which at one metre long gives the camera's speed."""
        self.step(dt, vector(move) * self._scene.camera.speed * (FAST if fast else 1), jump)

    @locked
    def step(self, dt: float, wish_velocity: Any, jump: bool = False) -> None:
        """Walks for `dt` seconds. Only the level part of `wish_velocity`, in metres a second, counts."""
        camera = self._scene.camera
        if not np.isfinite(camera.position).all():
            return
        self._find_passing()
        world = Collider(self._scene, ignored_rows=self._rows_below(self._passing))
        if camera.eye_height != self._height or (camera.position != self._eye).any():
            self._take_over(world)
        self._ride(world)
        self._feet += world.push_out([self._body], self._feet)

        velocity = self._wish = np.array(vector(wish_velocity)) * (1, 0, 1)
        strides = np.linalg.norm(velocity) * dt / (FOOT_RADIUS * self._height)
        substeps = min(math.ceil(max(strides, 30 * dt)), MAX_SUBSTEPS)
        if jump and self.grounded:
            self.grounded, self._climb_speed = False, math.sqrt(2 * GRAVITY * JUMP_HEIGHT) * self._height
        for _ in range(substeps):
            self._substep(world, dt / substeps, velocity)

        self._eye_lag *= math.exp(-EYE_CATCH_UP * dt) * (abs(self._eye_lag) > 10 * NEGLIGIBLE * self._height)
        eye = self._feet + UP * (self._height + self._eye_lag)
        if np.abs(eye - camera.position).max() > 1e-7 * self._height:
            camera.position = eye
        self._eye = np.array(camera.position)

    def _stance(self) -> Stance | None:
        """None unless it is on foot where the camera is."""
        camera, height = self._scene.camera, self._height
        if camera.mode != "walk" or (camera.position != self._eye).any():
            return None
        centre = self._feet + UP * height * (SHIN + BODY_TOP) / 2
        self._find_passing()
        size = BODY_RADIUS * height, (BODY_TOP - SHIN) * height
        return Stance(tuple(centre), *size, tuple(self._wish.tolist()), self._passing)

    def _find_passing(self) -> None:
        """A body that is carried, or starts inside the player as a shot may, meets it only once it is out."""
        table, camera = self._scene._table, self._scene.camera
        if not table.has_bodies:
            return
        table.update()
        rows = table.changed_since(table.simulation.tick if table.simulation else -1)
        suspects, inside = {*self._passing, *rows[table.mass[rows] > 0].tolist()}, set()
        if suspects:
            feet = camera.position - UP * camera.eye_height
            contacts = Collider(self._scene).overlaps(_capsule(camera.eye_height), np.array(feet))
            inside = suspects.intersection(
                body_rows(table, np.array([found.row for found in contacts])).tolist()
            )
        if (carried := self._carried_row()) is not None:
            inside.add(carried)
        self._passing = tuple(sorted(inside))

    def _rows_below(self, bodies: tuple[int, ...]) -> Iterator[range]:
        for row in bodies:
            node, index = self._scene._table.owner(row)
            yield from (
                (below._content_range for below in node.walk()) if index is None else [range(row, row + 1)]
            )

    def _take_over(self, world: Collider) -> None:
        camera = self._scene.camera
        height = self._height = camera.eye_height
        self._body = _capsule(height)
        turn = np.arange(8) * np.pi / 4
        cone = np.vstack([np.c_[np.cos(turn), 0 * turn, np.sin(turn)], UP])
        self._foot = Hull.around(cone * FOOT_RADIUS * height)

        self._feet = np.array(camera.position) - UP * height
        self._climb_speed = self._eye_lag = 0.0
        self._last_stand = self._platform = None
        row, drop, _ = world.cast(np.array([camera.position]), -UP[None], height * 1.001)
        self.grounded = bool(row[0] >= 0)
        if self.grounded:
            self._feet[1] = camera.position.y - drop[0]

    def _ride(self, world: Collider) -> None:
        """Goes along with whatever the feet stand on."""
        if self.grounded and self._platform is not None:
            row, node, before = self._platform
            now = world.table.world[row]
            if not node.removed and world.table.state[row] & SOLID and (now != before).any():
                local = np.linalg.solve(before[:, :3], self._feet - before[:, 3])
                carried = now[:, :3] @ local + now[:, 3] - self._feet
                self._feet += world.slide([self._body], self._feet, carried)[0]
                self._platform = row, node, now.copy()

    def _substep(self, world: Collider, dt: float, velocity: np.ndarray) -> None:
        start, height = self._feet.copy(), self._height
        if velocity.any():
            self._feet += world.slide([self._body], self._feet, velocity * dt, level=True)[0]

        rise = 0.0
        if not self.grounded:
            if self._last_stand is None and self._climb_speed <= 0 and not self._has_floor():
                self._climb_speed = 0.0
                return
            rise = (self._climb_speed - GRAVITY * height * dt / 2) * dt
            self._climb_speed = max(self._climb_speed - GRAVITY * height * dt, -FASTEST_FALL * height)
        self._settle(world, start, rise)

        if self.grounded:
            self._climb_speed, self._last_stand = 0.0, self._feet.copy()
        elif self._last_stand is not None:
            fallen = self._last_stand[1] - self._feet[1]
            if fallen > LOST_DEPTH * height and not self._has_floor():
                self._feet, self._climb_speed = self._last_stand.copy(), 0.0

    def _settle(self, world: Collider, start: np.ndarray, rise: float) -> None:
        """Moves up or down by `rise`, unless the ground says otherwise."""
        height = self._height
        lowest = self._feet[1] + (-STEP * height if self.grounded else rise)
        for _ in range(4):
            ground, level = self._probe(world, self._feet, lowest)
            if ground is None:
                break
            if self._can_stand(world, ground, level):
                self._stand(world, ground, level)
                return
            # Ground that is too steep pushes the feet out sideways: it stops a climb, and turns a fall
            # into a slide.
            depth = level - (self._feet[1] + rise)
            if depth <= 0:
                break
            outward = ground.normal * (1, 0, 1)
            push = (
                outward
                * (depth + 10 * NEGLIGIBLE * height)
                * max(ground.normal[1], 0.05)
                / (outward @ outward)
            )
            self._feet += world.slide([self._body], self._feet, push, level=True)[0]
        else:  # wedged between slopes
            self._feet, self.grounded, self._platform = start, True, None
            return

        moved, contacts = world.slide([self._body], self._feet, UP * rise)
        self._feet += moved
        self.grounded, self._platform = False, None
        if contacts and abs(moved[1]) < abs(rise) / 10:
            self._climb_speed, self.grounded = 0.0, rise < 0

    def _stand(self, world: Collider, ground: Contact, level: float) -> None:
        rise = level - self._feet[1]
        if abs(rise) > NEGLIGIBLE * self._height:
            obstacle = world.sweep([self._body], self._feet, UP * rise)
            rise *= obstacle.share if obstacle else 1
            self._feet[1] += rise
            if self.grounded or rise > 0:  # the eye glides over stairs
                self._eye_lag = float(
                    np.clip(self._eye_lag - rise, -STEP * self._height, STEP * self._height / 2)
                )
        self.grounded = self._climb_speed <= 0
        self._platform = ground.row, world.table.owner(ground.row)[0], world.table.world[ground.row].copy()

    def _probe(self, world: Collider, feet: np.ndarray, lowest: float) -> tuple[Contact | None, float]:
        """The ground under `feet`, from one step above them down to the height `lowest`, and its height."""
        top = feet + UP * STEP * self._height
        drop = max(top[1] - lowest, 0)
        ground = world.sweep([self._foot], top, -UP * drop)
        return ground, top[1] - drop * (ground.share if ground else 1)

    def _can_stand(self, world: Collider, ground: Contact, level: float) -> bool:
        """Level ground is good, and so is the steep side of a pebble or of a rounded step."""
        if ground.normal[1] >= LEVEL_ENOUGH:
            return True
        outward = ground.normal * (1, 0, 1)
        ahead = self._feet - outward * (1.5 * FOOT_RADIUS * self._height / np.linalg.norm(outward))
        top, _ = self._probe(world, ahead, level)
        return top is not None and top.share > 0 and top.normal[1] >= LEVEL_ENOUGH

    def _has_floor(self) -> bool:
        return self._scene.raycast(self._feet + UP * self._height, -UP, solid_only=True) is not None
