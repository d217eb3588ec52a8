"""USD's ready-made shapes as polygons. They are centred, and built around Z."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.assets.usd.found import FoundMesh, Primvar

SEGMENTS = 48
_ROLLS = {"X": 1, "Y": 2, "Z": 0}

Sizes = dict[str, Any]


def _turned(points: np.ndarray, sizes: Sizes) -> np.ndarray:
    return np.roll(points, _ROLLS.get(sizes.get("axis", "Z"), 0), axis=1)


def _cube(sizes: Sizes) -> FoundMesh:
    points = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * sizes["size"]
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return FoundMesh(points, np.ravel(quads), np.full(6, 4))


def _plane(sizes: Sizes) -> FoundMesh:
    across = sizes["width"], sizes["length"]
    first, second = across if sizes["axis"] == "Z" else across[::-1]
    points = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * (first / 2, second / 2, 0)
    return FoundMesh(_turned(points, sizes), np.arange(4), np.array([4]))


def _revolved(sizes: Sizes, outline: Any) -> FoundMesh:
    """`outline` runs upward, in rows of radius, height, and the normal's outward and upward parts."""
    rows, turn = np.array(outline, float), np.linspace(0, 2 * np.pi, SEGMENTS, endpoint=False)
    circle = np.stack([np.cos(turn), np.sin(turn), np.ones(SEGMENTS)], axis=1)
    points, normals = (
        _turned((rows[:, None, columns] * circle).reshape(-1, 3), sizes) for columns in ([0, 0, 1], [2, 2, 3])
    )
    here = np.arange(len(points)).reshape(-1, SEGMENTS)
    onward, bands = np.roll(here, -1, axis=1), np.flatnonzero(np.diff(rows[:, :2], axis=0).any(axis=1))
    quads = np.stack([here[bands], onward[bands], onward[bands + 1], here[bands + 1]], axis=2)
    primvars = {"normals": Primvar(normals, None, "vertex")}
    return FoundMesh(points, quads.ravel(), np.full(quads.size // 4, 4), primvars)


def _capsule(sizes: Sizes) -> FoundMesh:
    radius, half, quarter = (
        sizes["radius"],
        sizes.get("height", 0) / 2,
        np.linspace(0, np.pi / 2, SEGMENTS // 4),
    )
    upper = np.stack([np.cos(quarter), np.sin(quarter)] * 2, axis=1) * (radius, radius, 1, 1) + (
        0,
        half,
        0,
        0,
    )
    return _revolved(sizes, [*(upper * (1, -1, 1, -1))[::-1], *upper])


def _frustum(sizes: Sizes, top: float) -> FoundMesh:
    radius, half = sizes["radius"], sizes["height"] / 2
    slant = np.arctan2(radius - top, 2 * half)
    side = np.cos(slant), np.sin(slant)
    bottom = [(0, -half, 0, -1), (radius, -half, 0, -1), (radius, -half, *side)]
    return _revolved(sizes, [*bottom, (top, half, *side), (top, half, 0, 1), (0, half, 0, 1)])


SOLIDS: dict[str, Callable[[Sizes], FoundMesh]] = {
    "Cube": _cube,
    "Plane": _plane,
    "Sphere": _capsule,
    "Capsule": _capsule,
    "Cylinder": lambda sizes: _frustum(sizes, sizes["radius"]),
    "Cone": lambda sizes: _frustum(sizes, 0),
}
