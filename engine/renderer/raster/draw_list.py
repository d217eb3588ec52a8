"""Which of the tracer's triangles and instances to draw, in a few draws."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.accel.blas_set import BlasSet
from engine.accel.bvh import layout
from engine.accel.round_trees import RoundBlas
from engine.accel.stored_trees import Blas
from engine.core.kernels import spread
from engine.core.tables import Table
from engine.renderer.gpu_scene.bindings import MaterialFlag
from engine.renderer.gpu_scene.face_lists import faces_of, merged_faces, store_words, texels_for
from engine.renderer.gpu_scene.scene import GpuScene
from engine.renderer.raster import culling
from engine.renderer.raster.bindings import SHIFTED
from engine.renderer.raster.culling import CLUSTER, FIRST_MESH_GROUP
from engine.renderer.raster.job import CULL_BACK, CUTOUT, MERGED, STYLES, Draw

MOST_RUNS = 128
QUAD = range(2)
MOST_QUADS = 1 << 17  # in a draw, so that a slow device can cut a frame into short submits


@dataclass
class Listed:
    """A stored mesh's part of the list: for each style, its triangles and their clusters' boxes."""

    source: tuple[Any, ...]
    texels: range
    parts: list[tuple[int, range, np.ndarray | None]]


class DrawList:
    def __init__(self) -> None:
        self.triangles, self.rows = Table(np.uint32, 4), Table(np.uint32, 4)
        self._listed: dict[Blas, Listed] = {}
        self._restyled: tuple[Any, ...] = ()

    def draws(self, scene: GpuScene, planes: np.ndarray, sees_through_glass: bool) -> list[Draw]:
        """`planes` bound the view, in the TLAS's space."""
        tlas, materials = scene.view.tlas, scene.tables.materials.materials.data
        cuts_out = materials["flags"] & (MaterialFlag.MASK | MaterialFlag.BLEND) > 0
        if sees_through_glass:
            cuts_out |= materials["transmission"] > 0
        styles = CUTOUT * cuts_out + CULL_BACK * (materials["flags"] & MaterialFlag.CULL_BACK > 0)
        in_use = {entry.stored for entry in tlas.trees.meshes.values()} | {tlas.merged}
        for gone in self._listed.keys() - in_use:
            self.triangles.give_back(self._listed.pop(gone).texels)
        draws = self._merged(scene, styles, planes) + self._instanced(scene, styles, planes)
        return sorted(
            draws, key=lambda draw: (draw.kind > layout.INSTANCE, draw.style)
        )  # opaque ones hide the dear ones

    def _merged(self, scene: GpuScene, material_styles: np.ndarray, planes: np.ndarray) -> list[Draw]:
        tlas, table = scene.view.tlas, scene.view.table
        if not (merged := tlas.merged):
            return []
        restyled = (merged, len(merged.rows), table.layout_tick, material_styles.tobytes())
        if restyled != self._restyled:
            self._restyled = restyled
            styles = culling.styles_of(merged.rows, scene.tables.instances.data, material_styles)
            if not self._is_current(merged, source := (len(merged.rows), styles.tobytes())):
                self._list_merged(scene, styles, source)
        return [
            Draw(MERGED, style, listed[start * CLUSTER : stop * CLUSTER], range(1))
            for style, listed, boxes in self._listed[merged].parts
            if boxes is not None
            for start, stop in culling.visible_runs(boxes, planes, MOST_RUNS).tolist()
        ]

    def _list_merged(self, scene: GpuScene, styles: np.ndarray, source: tuple[Any, ...]) -> None:
        merged, triangles = scene.view.tlas.merged, scene.view.tlas.triangles.data
        assert merged
        orders = merged_faces(scene.view, styles, STYLES)
        listed = self._store(merged, source, np.concatenate(orders))
        start = 4 * listed.texels.start
        for style, order in enumerate(orders):
            if len(order):
                listed.parts.append(
                    (style, range(start, start + len(order)), culling.cluster_boxes(triangles, order))
                )
            start += len(order)

    def _instanced(self, scene: GpuScene, material_styles: np.ndarray, planes: np.ndarray) -> list[Draw]:
        tlas, table = scene.view.tlas, scene.view.table
        rows = tlas.instanced_rows
        if not len(rows):
            return []
        narrow = STYLES * len(tlas.trees.shapes) < 60_000  # sorted by radix
        groups: np.ndarray = np.empty(len(rows), np.uint16 if narrow else np.int32)
        drawn_as, shifts = _shared_draws(tlas.trees)
        placed = (scene.tables.instances.data, table.content, tlas.trees.shapes, drawn_as)
        spread(
            culling.group_instances, 0, len(rows), groups, rows, *placed, material_styles, planes, grain=32768
        )
        counts = np.bincount(groups)
        shown = rows[np.argsort(groups, kind="stable")[counts[0] :]]
        if shifts is not None:
            shown = _with_shifts(shown, shifts[table.content[shown]])
        store_words(self.rows, range(texels_for(len(shown))), shown)
        draws, start = [], 0
        for group in (np.flatnonzero(counts[1:]) + 1).tolist():
            copies = range(start, start := start + int(counts[group]))
            if group < FIRST_MESH_GROUP:
                draws.append(Draw(group, 0, QUAD, copies))
            else:
                number, style = divmod(group - FIRST_MESH_GROUP, STYLES)
                if tree := tlas.trees.rounds.get(number):
                    draws += _quads_of(tree, copies)
                    continue
                stored = tlas.trees.meshes[tlas.trees.shapes["mesh"][number]].stored
                assert stored
                draws.append(
                    Draw(layout.INSTANCE, style, self._faces_of(stored, tlas.triangles.data), copies)
                )
        return draws

    def _faces_of(self, stored: Blas, triangles: np.ndarray) -> range:
        held = stored.triangle_rows
        if not self._is_current(stored, (held,)):
            order = faces_of(stored, triangles)
            listed = self._store(stored, (held,), order)
            listed.parts.append(
                (0, range(4 * listed.texels.start, 4 * listed.texels.start + len(order)), None)
            )
        return self._listed[stored].parts[0][1]

    def _is_current(self, stored: Blas, source: tuple[Any, ...]) -> bool:
        return stored in self._listed and self._listed[stored].source == source

    def _store(self, stored: Blas, source: tuple[Any, ...], order: np.ndarray) -> Listed:
        if old := self._listed.get(stored):
            self.triangles.give_back(old.texels)
        listed = self._listed[stored] = Listed(source, self.triangles.take(texels_for(len(order))), [])
        store_words(self.triangles, listed.texels, order)
        return listed


def _quads_of(tree: RoundBlas, copies: range) -> list[Draw]:
    """One for each point or segment."""
    parts = (tree.elements[start : start + MOST_QUADS] for start in range(0, len(tree.elements), MOST_QUADS))
    return [Draw(tree.kind, 0, range(2 * part.start, 2 * part.stop), copies) for part in parts]


def _shared_draws(trees: BlasSet) -> tuple[np.ndarray, np.ndarray | None]:
    """By content: the one that it is drawn as, and the shift from that one's triangles to its own.

    Equal meshes are drawn as one of them, and posed copies as their troupe's first.
    """
    drawn_as, shifts = np.arange(len(trees.shapes)), np.zeros(len(trees.shapes), np.int64)
    meshes = np.flatnonzero(trees.shapes["kind"] == layout.INSTANCE)
    numbers = trees.shapes["mesh"][meshes]
    users = np.zeros(numbers.max(initial=0) + 1, np.int64)
    users[numbers] = meshes
    drawn_as[meshes] = users[numbers]
    for troupe in trees.posed.troupes:
        drawn_as[troupe.numbers] = drawn_as[troupe.numbers[0]]
        shifts[troupe.numbers] = troupe.first_triangles - troupe.first_triangles[0]
    return drawn_as, shifts if trees.posed.troupes else None


def _with_shifts(rows: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """A row that has a shift is listed as SHIFTED and the place of the pair of them, after all the rows."""
    moved, listed = np.flatnonzero(shifts), rows.astype(np.int64)
    listed[moved] = SHIFTED | len(rows) + 2 * np.arange(len(moved))
    return np.concatenate([listed, np.stack([rows[moved], shifts[moved]], axis=1).ravel()]).astype(np.uint32)
