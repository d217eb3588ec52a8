"""Points and tubes from data that has no radius, and may have holes."""

from typing import Any

import numpy as np

from engine.content.rounds import FARTHEST, Points, Tubes

PROBES, MOST_POINTS, NEIGHBOURS = 64, 50_000, 8


def fitted_points(positions: np.ndarray, radius: np.ndarray | None = None, **rows: Any) -> Points | None:
    """Without those that are not finite, as where a depth camera saw nothing. None if that is all."""
    kept = _finite(positions=positions, radius=radius, **rows)
    if not len(kept["positions"]):
        return None
    return Points(**kept) if radius is not None else Points(radius=point_radius(kept["positions"]), **kept)


def fitted_segments(ends: np.ndarray, **rows: Any) -> Tubes | None:
    """The same for (n, 2, 3) `ends`."""
    kept = _finite(positions=ends, **rows)
    return Tubes(radius=line_radius(kept["positions"]), **kept) if len(kept["positions"]) else None


def _finite(**arrays: Any) -> dict[str, Any]:
    positions = np.asarray(arrays["positions"])
    kept: Any = slice(None)
    if positions.size and not -FARTHEST < positions.min() <= positions.max() < FARTHEST:
        kept = (np.abs(positions) < FARTHEST).reshape(len(positions), -1).all(axis=1)
    return {name: np.asarray(rows)[kept] for name, rows in arrays.items() if rows is not None}


def point_radius(points: np.ndarray) -> float:
    """About enough for the balls of a scanned surface to close it. The points must be finite."""
    random = np.random.default_rng(0)
    sample = points[random.choice(len(points), min(len(points), MOST_POINTS), replace=False)]
    sample = np.unique(sample.astype(np.float64), axis=0)  # twins say nothing of the spacing
    if len(sample) <= NEIGHBOURS:
        return _diagonal(sample) / 50
    columns = np.ascontiguousarray(sample.T)
    squares = (((columns - probe[:, None]) ** 2).sum(axis=0) for probe in random.choice(sample, PROBES))
    reach = np.median([np.partition(row, NEIGHBOURS)[NEIGHBOURS] for row in squares]) ** 0.5
    thinning = min(MOST_POINTS / len(points), 1)
    return float(min(0.5 * reach * thinning**0.5, _diagonal(sample) / 50))


def line_radius(points: np.ndarray) -> float:
    """A few pixels wide, when all the lines are in view."""
    return _diagonal(points.reshape(-1, 3)) / 500


def _diagonal(points: np.ndarray) -> float:
    return float(np.linalg.norm([float(column.max()) - float(column.min()) for column in points.T])) or 1.0
