"""Rapier's world, as one that can be copied and forked, and that lies near the scene's bodies."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import cachetools
import numpy as np
import rapier3d as rapier

from engine.content.posing import PosedMesh
from engine.core.jobs import THREADS, Lane, submit
from engine.scene.graph.node_table import NodeTable

STEP = 1 / 60
FASTEST = 1000.0  # metres a second
PREDICTION = FASTEST * STEP  # how far ahead contacts are looked for, where that is turned on
SMALL = 0.4  # a unit below which the give of contacts would show
FEW_BODIES = 150  # awake; threads would only slow their step
CACHED_SHAPES = 256


class World:
    """Positions in it are relative to `origin`, as they are float32. `unit` is a typical body's size."""

    def __init__(self, origin: np.ndarray, unit: float) -> None:
        self.origin, self.unit = origin, unit
        self.is_disturbed = True  # since the last step, so that one is due although all bodies sleep
        self._start(rapier.PhysicsWorld())
        settings = self.rapier.integration_parameters
        settings.dt, settings.length_unit = STEP, unit
        settings.normalized_max_linear_velocity = FASTEST / unit
        # With more, a ball trips on the seams of a tiled floor.
        settings.normalized_prediction_distance = 0.004
        settings.normalized_allowed_linear_error = 0.001  # Rapier's sweeps leave this gap, so it must be less
        if unit < SMALL:
            settings.num_solver_iterations = 12
            settings.contact_softness = settings.static_contact_softness = rapier.SpringCoefficients(120, 10)

    def _start(self, world: Any) -> None:
        self.rapier = world
        self.events = world.event_handler = rapier.ChannelEventCollector()
        self._threads = (0, 0)
        self._stepping: Future[None] | None = None
        self._shapes: cachetools.LRUCache[tuple[Any, ...], Any] = cachetools.LRUCache(CACHED_SHAPES)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.origin, self.unit, self.is_disturbed, self.rapier.snapshot()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.origin, self.unit, self.is_disturbed, snapshot = state
        self._start(rapier.PhysicsWorld.restore(snapshot))

    def step(self, awake: int, in_background: bool) -> None:
        """The result is the same for any number of threads. A fork inherits none, and so makes its own.

        Nothing of Rapier's may be touched between this and `wait`.
        """
        threads = THREADS if awake > 2 * FEW_BODIES else 1
        if self._threads[0] != os.getpid() or threads > self._threads[1] or awake < FEW_BODIES:
            self._use(threads)
        self.is_disturbed = False
        if in_background:
            self._stepping = submit(Lane.MESHES, self.rapier.step)
        else:
            self.rapier.step()

    def wait(self) -> None:
        if self._stepping:
            self._stepping.result()
            self._stepping = None

    def shape(
        self, make: Callable[..., Any], table: NodeTable, row: int, linear: np.ndarray, *more: Any
    ) -> Any:
        """`make(shape, linear, *more)`, shared among the rows that have the same shape and size."""
        number = int(table.content[row])
        largest = np.abs(linear).max()
        size = (np.float32(largest), np.rint(linear * (1e6 / largest)).astype(np.int32).tobytes())
        if isinstance(shape := table.contents.items[number], PosedMesh):  # its stamp does not tell its pose
            return make(shape, linear, *more)
        key = (make, number, int(table.contents.stamps[number]), *size, *more)
        if key not in self._shapes:
            self._shapes[key] = make(shape, linear, *more)
        return self._shapes[key]

    def set_colliders(self, handle: Any, colliders: list[Any]) -> None:
        body = self.rapier.rigid_bodies[handle]
        for old in body.colliders:
            self.rapier.remove_collider(old)
        for collider in colliders:
            self.rapier.add_collider(collider, handle)
        body.recompute_mass_properties_from_colliders(self.rapier.colliders)
        self.is_disturbed = True

    def _use(self, threads: int) -> None:
        if self._threads != (wanted := (os.getpid(), threads)):
            self.rapier.set_num_threads(threads)
            self._threads = wanted
