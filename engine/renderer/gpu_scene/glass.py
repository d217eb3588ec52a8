"""Where a scene's glass and mirrors are: the targets for photons, and the solids that a point is inside."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.accel.balls import clustered
from engine.accel.primitives import primitive_of
from engine.core.tables import Table
from engine.renderer.gpu_scene.bindings import MEDIUM_RANK_SHIFT, NONE, MaterialFlag
from engine.renderer.gpu_scene.row_sets import are_among, renewed
from engine.scene.graph.placement import VISIBLE
from engine.scene.view import SceneView

MOST_TARGETS = 12
MOST_FOLLOWED = 4096  # casters; any more share one ball around the whole scene, and hold no camera
MOST_MEDIA = 3
OPEN_AIR = (NONE,) * MOST_MEDIA
UP = np.array([0.0123, 1, 0.0071])  # askew, so as to miss the edges of things that are square to the axes


class Lighting(NamedTuple):
    """What a `Strategy` must know of a view of a scene."""

    has_glass: bool
    has_small_lights: bool  # point lights and suns
    sources: tuple[bool, bool]  # of photons: near lights, and distant ones
    targets: np.ndarray
    scene_ball: np.ndarray
    camera: dict[str, Any]
    has_clouds: bool = False  # volumes in which light scatters many times


class GlassTables:
    """All is worked out when it is asked for, in the shaders' space."""

    def __init__(self, view: SceneView, instances: Table, materials: Table) -> None:
        self._table, self._tlas, self._instances, self._materials = (
            view.table,
            view.tlas,
            instances,
            materials,
        )
        self._rows = np.zeros(0, np.int32)
        self._balls: tuple[np.ndarray, np.ndarray] | None = None  # and the row of each
        self._targets: np.ndarray | None = None
        self.casts = False

    def update(self, changed: np.ndarray, rearranged: bool) -> None:
        """`changed` are rows."""
        table, before = self._table, self._rows
        if rearranged:
            content = table.content[changed]
            belongs = (table.state[changed] & VISIBLE > 0) & (content >= 0)
            belongs[belongs] = self._tlas.trees.shapes["kind"][content[belongs]] > 0
            belongs[belongs] = (
                self._flags(changed[belongs]) & (MaterialFlag.CASTS | MaterialFlag.SOLID_GLASS) > 0
            )
            self._rows = renewed(before, changed, belongs)
            self.casts = bool((self._flags(self._rows) & MaterialFlag.CASTS).any())
        if (
            len(self._rows) > MOST_FOLLOWED
            or len(self._rows) != len(before)
            or are_among(before, changed).any()
        ):
            self._balls = self._targets = None

    @property
    def scene_ball(self) -> np.ndarray:
        low, high = self._tlas.bounds.astype(np.float64)
        return (
            np.append((low + high) / 2, np.linalg.norm(high - low) / 2 * 1.01)
            if low[0] <= high[0]
            else np.ones(4)
        )

    @property
    def targets(self) -> np.ndarray:
        """Rows of (x, y, z, radius) that hold everything which casts caustics."""
        if self._targets is None:
            if len(self._rows) > MOST_FOLLOWED:
                self._targets = self.scene_ball[None]
            else:
                balls, rows = self._placed_balls()
                self._targets = clustered(balls[self._flags(rows) & MaterialFlag.CASTS > 0], MOST_TARGETS)
        return self._targets

    def media_at(self, point: np.ndarray) -> tuple[int, ...]:
        """As lib/media.glsl has them, for a ray that has come down to `point` from above all glass."""
        if not 0 < len(self._rows) <= MOST_FOLLOWED:
            return OPEN_AIR
        balls, rows = self._placed_balls()
        is_near = ((balls[:, :3] - point) ** 2).sum(axis=1) < balls[:, 3] ** 2
        if not is_near.any():
            return OPEN_AIR
        near = np.unique(rows[is_near])
        passed: list[tuple[float, bool, int]] = []
        for row in near[self._flags(near) & MaterialFlag.SOLID_GLASS > 0].tolist():
            shape, record = self._table.contents.items[self._table.content[row]], self._instances.data[row]
            matrix, primitive = record["matrix"].astype(np.float64), primitive_of(shape)
            if primitive and np.linalg.det(matrix[:, :3]):
                origin, direction = np.linalg.solve(matrix[:, :3], np.c_[point - matrix[:, 3], UP]).T
                medium = int(record["mesh_flags"]) >> MEDIUM_RANK_SHIFT << MEDIUM_RANK_SHIFT | int(
                    record["material"]
                )
                passed += [
                    (*crossing, medium)
                    for crossing in zip(*primitive.crossings(shape, origin, direction), strict=True)
                ]
        media: list[int] = []
        for _, enters, medium in sorted(passed, reverse=True):
            if enters:
                media = sorted([*media, medium])
            elif media:
                media.remove(medium if medium in media else media[0])
        return (*media, *OPEN_AIR)[:MOST_MEDIA]

    def _flags(self, rows: np.ndarray) -> np.ndarray:
        return self._materials.data["flags"][self._table.material[rows]]

    def _own_balls(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Rows, and (1 or one a row, n, 4) balls in their own space. A posed mesh is not skinned for this."""
        contents, trees, numbers = self._table.contents, self._tlas.trees, self._table.content[self._rows]
        is_posed = np.isin(
            numbers, np.concatenate([numbers[:0], *(each.numbers for each in trees.posed.troupes)])
        )
        if is_posed.any():
            low, high = np.split(trees.shapes["bounds"][numbers[is_posed]].astype(np.float64), 2, axis=1)
            radii = np.linalg.norm(np.maximum(high - low, 0), axis=1) / 2
            yield self._rows[is_posed], np.c_[(low + high) / 2, radii][:, None]
        for number in np.unique(numbers[~is_posed]).tolist():
            primitive = primitive_of(shape := contents.items[number])
            assert primitive
            yield self._rows[numbers == number], primitive.balls(shape, contents.edited[number])[None]

    def _placed_balls(self) -> tuple[np.ndarray, np.ndarray]:
        if self._balls is None:
            balls, owners = [np.zeros((0, 4))], [self._rows[:0]]
            for rows, own in self._own_balls():
                matrices = self._instances.data["matrix"][rows].astype(np.float64)
                linear = np.nan_to_num(matrices[:, :, :3])
                centres = own[..., :3] @ linear.swapaxes(1, 2) + matrices[:, None, :, 3]
                # A bound on the largest stretch, which is exact unless the matrix shears.
                stretches = np.sqrt(np.abs(linear.swapaxes(1, 2) @ linear).sum(axis=2).max(axis=1))
                balls.append(np.dstack([centres, stretches[:, None] * own[..., 3] * 1.001]).reshape(-1, 4))
                owners.append(rows.repeat(own.shape[1]))
            every = np.concatenate(balls)
            is_sound = np.isfinite(every).all(axis=1) & (every[:, 3] > 0)
            self._balls = (every[is_sound], np.concatenate(owners)[is_sound])
        return self._balls
