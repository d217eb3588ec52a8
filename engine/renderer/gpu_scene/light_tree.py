"""One part of the light BVH, over a fixed set of rows: refitted, and rebuilt in the background."""

from collections.abc import Callable

import numpy as np

from engine.accel.bvh.lights import bound_emitters, build_links, refit_lights
from engine.accel.stored_trees import Upkeep
from engine.core.tables import Table

Links = tuple[np.ndarray, np.ndarray, np.ndarray]


class LightTree:
    """Row `rows[i]` has `sizes[i]` emitters, from `firsts[i]` in the table. `write` them, then `refit`."""

    def __init__(self, emitters: Table, nodes: Table, rows: np.ndarray, sizes: np.ndarray) -> None:
        self.rows, self.sizes, self._emitters, self._nodes = rows, sizes, emitters, nodes
        self.count = count = int(sizes.sum())  # of the emitters that have not been dropped
        self.emitter_rows, self._node_rows = emitters.take(count), nodes.take(2 * count)
        self.firsts = self.emitter_rows.start + np.cumsum(sizes) - sizes
        self.is_live = np.ones(len(rows), bool)
        self.upkeep: Upkeep[Links] = Upkeep()
        self._shares = np.ones(count, np.float32)
        self._boxes, self._cones = np.empty((count, 6), np.float32), np.empty((count, 5), np.float32)
        self._node_boxes = np.zeros((2 * count, 6), np.float32)
        self._node_cones = np.zeros((2 * count, 5), np.float32)
        self._leaves: np.ndarray | None = None  # each emitter's node
        self._written: list[np.ndarray] = []
        self._seat = 0

    @property
    def records(self) -> np.ndarray:
        return self._emitters.data[self.emitter_rows.start : self.emitter_rows.stop]

    @property
    def root(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Its record, box and cone."""
        return self._nodes.data[self._node_rows.start], self._node_boxes[0], self._node_cones[0]

    def write(self, places: np.ndarray, records: np.ndarray, shares: np.ndarray) -> None:
        """For the rows at `places`."""
        chosen = self._emitters_of(places)
        records["node"] = self.records["node"][chosen]
        self.records[chosen], self._shares[chosen] = records, shares
        self._written.append(chosen)

    def drop(self, places: np.ndarray) -> None:
        """Without light they are never chosen."""
        self._written.append(chosen := self._emitters_of(places))
        self.records["light"][chosen], self.is_live[places] = 0, False
        self.count -= len(chosen)

    def refit(self) -> None:
        if not self._written:
            return
        chosen, self._written = np.concatenate(self._written), []
        self._emitters.touch(chosen + self.emitter_rows.start)
        bound_emitters(self.records, chosen, self._shares, self._boxes, self._cones)
        if links := (build_links(self._boxes) if self._leaves is None else self.upkeep.finished()):
            self._link(*links)
        assert self._leaves is not None
        stale, first = np.full(len(self._node_rows), bool(links)), self._node_rows.start
        stale[self._leaves[chosen]] = True
        bounds = (self._node_boxes, self._node_cones, self._boxes, self._cones)
        nodes = self._nodes.data[first : self._node_rows.stop]
        sah_cost = refit_lights(nodes, first, self.emitter_rows.start, stale, *bounds)
        self._nodes.touch_where(stale, first)
        self.upkeep.note(sah_cost, self._snapshot)

    def seat_at(self, node: int) -> None:
        """Shaders find a copy of its root there, so what lies under the root must lead up to that."""
        if node != self._seat:
            link, self._seat = int(self.root[0]["link"]), node
            if link < 0:
                self._emitters.edit(range(~link, ~link + 1))["node"] = node
            else:
                self._nodes.edit(range(link, link + 2))["parent"] = node

    def free(self) -> None:
        self._emitters.give_back(self.emitter_rows)
        self._nodes.give_back(self._node_rows)

    def _emitters_of(self, places: np.ndarray) -> np.ndarray:
        sizes, firsts = self.sizes[places], self.firsts[places] - self.emitter_rows.start
        return (firsts - np.cumsum(sizes) + sizes).repeat(sizes) + np.arange(sizes.sum())

    def _snapshot(self) -> Callable[[], Links]:
        boxes = self._boxes.copy()
        return lambda: build_links(boxes)

    def _link(self, links: np.ndarray, parents: np.ndarray, leaves: np.ndarray) -> None:
        nodes, first, self._leaves = self._nodes.edit(self._node_rows), self._node_rows.start, leaves
        nodes["link"] = links + np.where(links < 0, -self.emitter_rows.start, first)
        nodes["parent"] = np.where(parents, parents + first, self._seat)
        self._emitters.edit(self.emitter_rows)["node"] = np.where(leaves, leaves + first, self._seat)
