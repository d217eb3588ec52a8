"""Looks over a scene's surfaces: what is placed where, which part matters, and whether it is a room."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.scene.cameras.stand_ins import triangles_for
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.placement import NONE, VISIBLE

GAP = 4  # this many times farther out than everything nearer, a thing may be left out of the view
FARTHEST = 1e17
CELLS = 32
POSES = 8  # of an animation
ROOM_SAMPLES = 200_000


def shown_contents(table: NodeTable) -> Iterator[tuple[Any, np.ndarray]]:
    """Each visible shape or light, with the rows that place it."""
    table.update()
    rows = np.flatnonzero((table.content != NONE) & (table.state & VISIBLE != 0))
    rows = rows[np.argsort(table.content[rows], kind="stable")]
    numbers, starts = np.unique(table.content[rows], return_index=True)
    for number, group in zip(numbers.tolist(), np.split(rows, starts[1:]), strict=False):
        yield table.contents.items[number], group


@dataclass
class Sample:
    """World-space triangles, (n, 3, 3). Each stands for `counts` of the scene's."""

    corners: np.ndarray
    counts: np.ndarray
    normals: np.ndarray  # as long as the area that the triangle stands for
    materials: np.ndarray

    def __getitem__(self, which: np.ndarray | slice) -> Sample:
        return Sample(self.corners[which], self.counts[which], self.normals[which], self.materials[which])

    @functools.cached_property
    def box(self) -> tuple[np.ndarray, np.ndarray]:
        return box_of(self.corners)

    @functools.cached_property
    def areas(self) -> np.ndarray:
        return np.sqrt(np.einsum("ij,ij->i", self.normals, self.normals))

    @property
    def level(self) -> np.ndarray:
        return np.abs(self.normals[:, 1]) > 0.99 * self.areas


def sample_triangles(table: NodeTable, budget: int) -> Sample:
    """About `budget` triangles. Small meshes are taken whole, as they hold the walls and floors."""
    groups = [(found, rows) for shape, rows in shown_contents(table) if (found := triangles_for(shape))]
    sizes = np.array([len(geometry.faces) * len(rows) for geometry, rows in groups], np.int64)
    quota = budget
    while quota > 16 and np.minimum(sizes, quota).sum() > budget:
        quota = quota * 3 // 4
    random = np.random.default_rng(0)
    parts = [(np.zeros((0, 3, 3)), np.zeros(0), np.zeros(0), np.zeros(0, np.int32))]
    for (geometry, rows), size in zip(groups, sizes.tolist(), strict=True):
        if size:
            picks = np.arange(size) if size <= quota else np.sort(random.integers(0, size, quota))
            which, face = np.divmod(picks, len(geometry.faces))
            local = geometry.vertices.take(geometry.faces.take(face, axis=0), axis=0)
            world = table.world[rows if len(rows) == 1 else rows[which]]
            with np.errstate(all="ignore"):
                if len(rows) == 1:
                    corners = (local.reshape(-1, 3) @ world[0, :, :3].T + world[0, :, 3]).reshape(-1, 3, 3)
                else:
                    corners = local @ world[:, :, :3].transpose(0, 2, 1) + world[:, None, :, 3]
            counts = np.full(len(picks), size / len(picks))
            facing = np.sign(np.linalg.det(table.world[rows, :, :3]))[which]
            parts.append((corners, counts, facing, table.material[rows[which]]))
    corners, counts, facing, materials = map(np.concatenate, zip(*parts, strict=True))
    with np.errstate(all="ignore"):
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        sample = Sample(corners, counts, normals * (counts * facing / 2)[:, None], materials)
        usable = (sample.areas > 0) & (np.abs(corners).reshape(-1, 9) @ np.ones(9) < FARTHEST)
    return sample if usable.all() else sample[usable]


def subject_of(sample: Sample) -> Sample:
    """Leaves out a huge ground, stray vertices and far specks."""
    level = sample.level
    upright = sample if level.all() else sample[~level]
    points = upright.corners[:: len(upright.corners) // 10_000 + 1].reshape(-1, 3)
    centre = np.median(points, axis=0)
    radii = np.sort(np.abs(points - centre).max(axis=1))[len(points) // 2 - 1 :]
    x, y, z = np.abs(sample.corners - centre).T
    reach = np.maximum(np.maximum(x, y), z)
    nearest, farthest = reach.min(axis=0), reach.max(axis=0)
    for radius in [*radii[:-1][radii[1:] > GAP * radii[:-1]], radii[-1]]:
        kept = farthest <= GAP * radius
        if kept.all():
            break
        if kept.any() and not _surrounds(sample[(nearest > GAP * radius) & ~level], sample[kept]):
            return (
                sample[kept & ((farthest <= 1.5 * radius) | ~level)]
                if (kept & ~level).any()
                else sample[kept]
            )
    return sample


def _surrounds(far: Sample, near: Sample) -> bool:
    """Whether `far` is a real part of the model, as plain walls are around a finely modelled vase."""
    if far.areas.sum() < 0.1 * near.areas.sum():
        return False
    width, height, depth = np.ptp(far.corners.reshape(-1, 3), axis=0)
    return bool(height > 0.05 * max(width, depth))


def box_of(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    columns = np.ascontiguousarray(points.reshape(-1, 3).T)
    return columns.min(axis=1), columns.max(axis=1)


def view_of_room(sample: Sample, eye_height: float) -> tuple[np.ndarray, np.ndarray] | None:
    """If nearly all detail is shut in by plain walls: an eye and a target down the longest clear view."""
    low, high = sample.box
    cell = (high - low) / CELLS
    if cell.min() < 0.02 * cell.max():
        return None

    def cells_of(points: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(np.clip((points - low) / cell, 0, CELLS - 1).astype(np.intp).T)

    areas, random = sample.areas, np.random.default_rng(0)
    picks = np.searchsorted(np.cumsum(areas), np.linspace(0, areas.sum() * (1 - 1e-9), ROOM_SAMPLES))
    points = np.einsum("ij,ijk->ik", random.dirichlet((1, 1, 1), ROOM_SAMPLES), sample.corners[picks])
    solid = np.zeros((CELLS,) * 3, bool)
    solid[cells_of(points)] = True
    hidden = np.ones_like(solid)
    for axis in (0, 2):
        passed = np.cumsum(solid, axis)
        hidden &= (passed - solid > 0) & (passed < solid.sum(axis, keepdims=True))
    upright = sample.counts * (np.abs(sample.normals[:, 1]) < 0.9 * areas)  # floors hide behind themselves
    if upright[hidden[cells_of(sample.corners.sum(axis=1) / 3)]].sum() <= 0.75 * upright.sum():
        return None

    floor = _lowest_floor(
        points[sample.normals[picks, 1] > 0.9 * areas[picks], 1], low[1], high[1], eye_height
    )
    if floor is None:
        return None
    eye_level = floor + min(eye_height, 0.6 * (high[1] - floor))
    layer = min(int((eye_level - low[1]) / cell[1]), CELLS - 1)
    free = (hidden & ~solid)[:, layer]
    if free.mean() < max(0.1, 0.6 * (~solid[:, layer]).mean()):
        return None
    (score_x, ends_x), (score_z, ends_z) = _longest_view(free), _longest_view(free.T)
    along_x = score_x * cell[0] ** 0.5 >= score_z * cell[2] ** 0.5
    ends = low + cell * np.insert(ends_x if along_x else ends_z[:, ::-1], 1, 0, axis=1)
    ends[:, 1] = eye_level
    return ends[0], ends[1]


def _lowest_floor(heights: np.ndarray, bottom: float, top: float, eye_height: float) -> float | None:
    """The lowest level that holds much of the upward-facing surface and has room to stand on."""
    shares, edges = np.histogram((heights - bottom) / (top - bottom), 4 * CELLS, (0, 1))
    levels = bottom + (top - bottom) * edges[1:][shares > max(0.3 * shares.max(), 0.01 * ROOM_SAMPLES)]
    roomy = levels[np.diff(levels, append=np.inf) > 1.25 * eye_height]
    roomy = roomy[roomy < (bottom + top) / 2]
    return float(roomy[0]) if len(roomy) else float(levels[0]) if len(levels) else None


def _longest_view(free: np.ndarray) -> tuple[float, np.ndarray]:
    """A score, and the two ends in cells, of the best line along the first axis: long, wide and central."""
    before, after = _clearances(free)
    beside = np.minimum(*_clearances(free.T)).T
    central = np.sin(np.pi * (np.arange(CELLS) + 0.5) / CELLS) ** 2
    scores = (before + after) * np.sqrt(beside) * central
    row, column = best = np.unravel_index(scores.argmax(), scores.shape)
    first, last = row - before[best] + 1, row + after[best]
    return scores[best], np.array([(last - 0.12 * (last - first), column + 0.5), (first, column + 0.5)])


def _clearances(free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many free cells in a row end at each cell, and start at it, along the first axis."""

    def ending(cells: np.ndarray) -> np.ndarray:
        total = np.cumsum(cells, axis=0)
        return total - np.maximum.accumulate(total * ~cells, axis=0)

    return ending(free), ending(free[::-1])[::-1]
