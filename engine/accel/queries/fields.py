"""What the distance fields of a scene add to a query's answer. All is in the TLAS's space."""

from collections.abc import Iterator

import numpy as np

from engine.accel.fields.probe import Probe, probe_of
from engine.accel.fields.surfaces import surface_within
from engine.accel.queries.raycast import Wanted
from engine.accel.source import Placements
from engine.accel.tlas import Tlas

QUERY_CELLS = 8
PAIRS_AT_ONCE = 1 << 18  # of a ray and a field's box


class FieldQueries:
    """Good while the scene's lock is held."""

    def __init__(self, table: Placements, tlas: Tlas, wanted: Wanted) -> None:
        (flags, needed, taken, skipped), rows = wanted, tlas.field_rows
        is_wanted = (taken.searchsorted(rows, "right") % 2 > 0) & (
            skipped.searchsorted(rows, "right") % 2 == 0
        )
        self.rows = rows[is_wanted & (flags[rows] & needed == needed)]
        self._table, self._matrices = table, tlas.matrices(self.rows)
        self._inverses = np.linalg.inv(self._matrices[:, :, :3])
        self._reaches = tlas.trees.shapes["bounds"][table.content[self.rows], 3:].astype(np.float64)

    def cast(self, rays: np.ndarray, limits: np.ndarray, hits: tuple[np.ndarray, ...]) -> None:
        """Improves on the rows, distances and normals that (n, 2, 3) rays have found."""
        rows, distances, normals = hits
        step = PAIRS_AT_ONCE // max(len(rays), 1) + 1
        for first in range(0, len(self.rows), step):
            part = slice(first, first + step)
            turned = self._inverses[part].swapaxes(1, 2)
            origins, ways = (rays[:, 0] - self._matrices[part, None, :, 3]) @ turned, rays[:, 1] @ turned
            with np.errstate(all="ignore"):
                slopes = 1 / np.where(ways == 0, 1e-200, ways)
                halves = self._reaches[part, None] * np.abs(slopes)
                enter, leave = (
                    (-origins * slopes - halves).max(axis=2),
                    (halves - origins * slopes).min(axis=2),
                )
                # From not far outside the box, as the marching has only float32.
                enter = np.maximum(enter - 1 / np.linalg.norm(ways, axis=2), 0)
                are_crossed = (enter < leave) & (enter < limits)
            for field in np.flatnonzero(are_crossed.any(axis=1)):
                chosen = np.flatnonzero(are_crossed[field])
                start, way = enter[field, chosen], ways[field, chosen]
                most = np.minimum(distances[chosen], limits[chosen]) - start
                found, _, slope = self._probe(first + field).march(
                    origins[field, chosen] + start[:, None] * way, way, most
                )
                nearer = chosen[is_nearer := found < most]
                rows[nearer], distances[nearer] = self.rows[first + field], (start + found)[is_nearer]
                normals[nearer] = _facing(slope[is_nearer] @ self._inverses[first + field], rays[nearer, 1])

    def pieces(self, centre: np.ndarray, reach: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
        """The (n, 4, 3) triangles, as GJK takes them, and the row of each field that a box reaches into."""
        middles, halves = self._local(centre), np.abs(self._inverses) @ reach
        for field in np.flatnonzero((np.abs(middles) <= halves + self._reaches).all(axis=1)):
            box, matrix = middles[field] + [[-1], [1]] * halves[field], self._matrices[field]
            vertices, faces = surface_within(self._probe(field), box, QUERY_CELLS)
            yield (vertices @ matrix[:, :3].T + matrix[:, 3])[faces[:, [0, 1, 2, 2]]], int(self.rows[field])

    def holding(self, points: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """The row of each field that has any of the (n, 3) points inside it, and the deepest of those."""
        for field, (matrix, inverse) in enumerate(zip(self._matrices, self._inverses, strict=True)):
            local = (points - matrix[:, 3]) @ inverse.T
            if len(near := np.flatnonzero((np.abs(local) <= self._reaches[field]).all(axis=1))):
                depths = self._probe(field).distances(local[near])
                if depths.min() < 0:
                    yield int(self.rows[field]), points[near[depths.argmin()]]

    def _local(self, point: np.ndarray) -> np.ndarray:
        return np.einsum("nij,nj->ni", self._inverses, point - self._matrices[:, :, 3])

    def _probe(self, field: int | np.integer) -> Probe:
        return probe_of(self._table.contents.items[self._table.content[self.rows[field]]])


def _facing(normals: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Of unit length, and toward the rays. Where a field is level, they point straight back."""
    normals = np.where(normals.any(axis=1, keepdims=True), normals, directions)
    sides = np.where((normals * directions).sum(axis=1, keepdims=True) > 0, -1, 1)
    return sides * normals / np.linalg.norm(normals, axis=1, keepdims=True)
