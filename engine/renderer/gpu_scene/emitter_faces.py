"""The faces of meshes that are one emitter as a whole. They are stored once, in their own space.

A face is a row of the emitters' table: corners a, b and c, and an entry of Walker's alias table over their
areas. `light` holds its probability and its threshold, and `node` its alias.
"""

import math

import numpy as np

from engine.accel.blas_set import MeshEntry
from engine.content.geometry import Geometry
from engine.core.kernels import kernel
from engine.core.tables import Table, grown

# `areas` are how much of its surface faces along each axis.
STORED = np.dtype(
    [("first", "u4"), ("count", "u4"), ("centre", "f8", 3), ("half", "f8", 3), ("areas", "f8", 3)]
)


class FaceTables:
    def __init__(self, emitters: Table) -> None:
        self._emitters, self._stored = emitters, np.zeros(1, STORED)  # by mesh number
        self._held: dict[int, tuple[Geometry, range]] = {}

    def keep_only(self, meshes: list[MeshEntry]) -> None:
        wanted = {entry.number: entry.geometry for entry in meshes}
        for number in [
            number for number, (geometry, _) in self._held.items() if wanted.get(number) is not geometry
        ]:
            self._emitters.give_back(self._held.pop(number)[1])
        for number in sorted(wanted.keys() - self._held.keys()):
            self._store(number, wanted[number])

    def placed(self, records: np.ndarray, numbers: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        """Completes the records of copies of the meshes with these numbers."""
        _place(records, self._stored, numbers, matrices)
        return records

    def _store(self, number: int, geometry: Geometry) -> None:
        corners = geometry.local_vertices[geometry.faces]
        corners = np.where(np.isfinite(corners).all(axis=(1, 2))[:, None, None], corners, 0).astype(
            np.float64
        )
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
        areas, rows = np.linalg.norm(normals, axis=1), self._emitters.take(len(corners))
        faces, probabilities = self._emitters.edit(rows), areas / (areas.sum() or 1)
        faces["a"], faces["b"], faces["c"] = corners.swapaxes(0, 1)
        faces["light"][:, 0] = probabilities
        faces["light"][:, 1], faces["node"] = _alias_table(probabilities)
        low, high = geometry.bounds - geometry.pivot
        along_axes = (normals**2 / np.maximum(areas, 1e-300)[:, None]).sum(axis=0)
        self._stored, self._held[number] = grown(self._stored, number + 1), (geometry, rows)
        self._stored[number] = (rows.start, len(rows), (low + high) / 2, (high - low) / 2, along_axes)


@kernel
def _alias_table(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vose 1991, "A Linear Algorithm for Generating Random Numbers with a Given Distribution"."""
    count = len(probabilities)
    thresholds, aliases, pending = probabilities * count, np.arange(count), np.empty(count, np.int64)
    small, large = 0, count  # `pending` holds those under 1 from its start, and the others from its end
    for face in range(count):
        if thresholds[face] < 1:
            pending[small], small = face, small + 1
        else:
            pending[large - 1], large = face, large - 1
    while small and large < count:
        short, tall = pending[small - 1], pending[large]
        aliases[short], small = tall, small - 1
        thresholds[tall] -= 1 - thresholds[short]
        if thresholds[tall] < 1:
            pending[small], small, large = tall, small + 1, large + 1
    return thresholds, aliases


@kernel
def _place(records: np.ndarray, stored: np.ndarray, numbers: np.ndarray, matrices: np.ndarray) -> None:
    for index in range(len(records)):
        record, mesh, area = records[index], stored[numbers[index]], 0.0
        for axis in range(3):
            centre, half, spanned = matrices[index, axis, 3], 0.0, 0.0
            a, b = (axis + 1) % 3, (axis + 2) % 3
            for other in range(3):
                centre += matrices[index, axis, other] * mesh["centre"][other]
                half += abs(matrices[index, axis, other]) * mesh["half"][other]
                c, d = (other + 1) % 3, (other + 2) % 3
                spanned += (
                    matrices[index, c, a] * matrices[index, d, b]
                    - matrices[index, d, a] * matrices[index, c, b]
                ) ** 2
            record["a"][axis], record["b"][axis] = centre, half
            area += mesh["areas"][axis] * math.sqrt(spanned)
        record["c"][0], record["c"][1], record["face"] = (
            math.sqrt(area / (4 * math.pi)),
            mesh["count"],
            mesh["first"],
        )
