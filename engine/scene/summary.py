"""The facts about a scene that `raywalk info` prints."""

from collections import Counter
from typing import Any

import numpy as np

from engine.accel.primitives import primitive_of
from engine.content.fields import SDF
from engine.content.geometry import Geometry
from engine.content.lights import Light
from engine.content.rounds import Rounds
from engine.content.shapes import Sphere
from engine.content.volumes import Volume
from engine.scene.cameras.first_light import ViewLamp
from engine.scene.cameras.survey import shown_contents
from engine.scene.models import ModelNode
from engine.scene.scene import Scene

CHUNK = 1 << 20
EXACT_BOUNDS_POINTS = 50_000_000


def summarize(scene: Scene) -> dict[str, Any]:
    """Counts what is visible, in world space, with every instance. "lights" includes glowing surfaces."""
    table = scene._table
    triangles = spheres = 0
    area, counts = 0.0, Counter[str]()
    corners, materials, lights = [np.zeros((0, 3))], set(), Counter[str]()
    for content, rows in shown_contents(table):
        if isinstance(content, Light):
            lights[type(content).__name__.removesuffix("Light").lower()] += (
                0 if isinstance(content, ViewLamp) else len(rows)
            )
            continue
        for number, count in Counter(table.material[rows].tolist()).items():
            materials.add(number)
            lights["area"] += count if any(table.materials.items[number].radiance) else 0
        linear, position = table.world[rows, :, :3], table.world[rows, :, 3]
        if isinstance(content, Sphere):
            spheres += len(rows)
            area += content.radius**2 * _area(_unit_sphere_patches(), linear)
            reach = content.radius * np.linalg.norm(linear, axis=2)
            corners += [position - reach, position + reach]
        elif isinstance(content, Rounds | SDF | Volume):
            if isinstance(content, SDF):
                counts["fields"] += len(rows)
            elif isinstance(content, Rounds):
                counts["segments" if content.balls.span else "points"] += content.balls.count * len(rows)
            box = primitive_of(content).bounds(content, table.world[rows])  # type: ignore[union-attr]
            corners += [] if box is None else [box]
        elif len((geometry := content.geometry).faces):
            triangles += len(geometry.faces) * len(rows)
            for start in range(0, len(geometry.faces), CHUNK):
                area += _area(_patches(geometry, start), linear)
            corners += _extremes(geometry, linear, position)
    points = np.concatenate(corners)
    models = [node for node in scene.nodes if isinstance(node, ModelNode)]
    return {
        "triangles": triangles,
        "spheres": spheres,
        **counts,
        "area": area,
        "bounds": [points.min(axis=0).tolist(), points.max(axis=0).tolist()] if len(points) else None,
        "materials": len(materials),
        "lights": lights.total(),
        "light_kinds": dict(+lights),
        "animations": [name for model in models for name in model.animations],
        "skipped": list(dict.fromkeys(f"{m.file.name}: {what}" for m in models for what in m.skipped)),
    }


def _patches(geometry: Geometry, start: int) -> np.ndarray:
    """Each finite triangle's normal, as long as its area."""
    a, b, c = (
        geometry.vertices[column].astype(np.float64) for column in geometry.faces[start : start + CHUNK].T
    )
    with np.errstate(invalid="ignore"):
        patches = np.cross(b - a, c - a) / 2
    return patches[np.isfinite(patches).all(axis=1)]


def _unit_sphere_patches() -> np.ndarray:
    """Gauss-Legendre quadrature over one half of the sphere, counted twice: an ellipsoid has no formula."""
    heights, weights = np.polynomial.legendre.leggauss(24)
    height, turn = np.meshgrid((heights + 1) / 2, (np.arange(48) + 0.5) * np.pi / 24)
    ring = np.sqrt(1 - height**2)
    normals = np.stack([ring * np.cos(turn), height, ring * np.sin(turn)], axis=-1)
    return (normals * (weights * np.pi / 24)[:, None]).reshape(-1, 3)


def _area(patches: np.ndarray, linear: np.ndarray) -> float:
    """The area of `patches` under each matrix, summed. Areas transform by the matrix of cofactors."""
    cofactors = np.cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]])
    metric = (cofactors.transpose(0, 2, 1) @ cofactors).reshape(-1, 9)
    uniform = np.abs(metric - metric[:, :1] * np.eye(3).ravel()).max(axis=1) <= 1e-9 * metric[:, 0]
    area = np.sqrt(metric[uniform, 0]).sum() * np.linalg.norm(patches, axis=1).sum()
    if len(stretched := metric[~uniform]):
        products = (patches[:, :, None] * patches[:, None, :]).reshape(-1, 9)
        step = CHUNK // max(len(patches), 1) + 1
        for start in range(0, len(stretched), step):
            area += np.sqrt(np.maximum(products @ stretched[start : start + step].T, 0)).sum()
    return float(area)


def _extremes(geometry: Geometry, linear: np.ndarray, position: np.ndarray) -> list[np.ndarray]:
    points = geometry.vertices[np.isfinite(geometry.vertices).all(axis=1)]
    if len(linear) > 1 and len(points) * len(linear) > EXACT_BOUNDS_POINTS:
        points = np.stack(np.meshgrid(*geometry.bounds.T), axis=-1).reshape(-1, 3)
    extremes, step = [], CHUNK // max(len(points), 1) + 1
    for start in range(0, len(linear) if len(points) else 0, step):
        placed, offset = linear[start : start + step] @ points.T, position[start : start + step]
        extremes += [placed.min(axis=2) + offset, placed.max(axis=2) + offset]
    return extremes
