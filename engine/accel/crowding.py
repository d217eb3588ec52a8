"""Estimates how many steps a ray takes where a scene is most crowded.

No BVH can separate triangles or instances that are piled in one spot, so a ray there visits them all.
"""

from collections.abc import Iterable

import numpy as np

from engine.accel.bvh import layout
from engine.accel.instance_bvh import InstanceBvh
from engine.accel.stored_trees import StoredTree
from engine.core.kernels import kernel
from engine.core.tables import Table, grown

CROWDED_STEPS = 8_000  # a real model stays under a hundred
COST_CHANGE = 1.25  # things cannot pile up or scatter without changing the SAH cost more than this


class Crowding:
    def __init__(self, nodes: Table) -> None:
        self.most_steps = 0.0
        self._nodes = nodes
        self._steps = np.zeros(1, np.float32)  # of a ray through each node's box
        self._of_meshes = 0.0
        self._meshes: dict[StoredTree, tuple[range, float]] = {}
        self._seen: list[tuple[range, float, float]] = []

    def measure_meshes(self, meshes: Iterable[StoredTree]) -> None:
        known, self._meshes = self._meshes, {}
        for mesh in meshes:
            if mesh not in known or known[mesh][0] is not mesh.node_rows:
                known[mesh], self._seen = (mesh.node_rows, self._measure(mesh.node_rows)), []
            self._meshes[mesh] = known[mesh]
        self._of_meshes = max((steps for _, steps in self._meshes.values()), default=0.0)

    def measure_instances(self, trees: Iterable[InstanceBvh]) -> None:
        """`trees` go from the lowest to the top. One that has hardly changed is not measured again."""
        before, self._seen = self._seen, []
        for place, tree in enumerate(trees):
            rows, cost, steps = before[place] if place < len(before) else (range(0), 0.0, 0.0)
            is_alike = cost / COST_CHANGE <= tree.sah_cost <= cost * COST_CHANGE
            if rows is not tree.node_rows or not is_alike:
                cost, steps, before = tree.sah_cost, self._measure(tree.node_rows), []
            self._seen.append((tree.node_rows, cost, steps))
        self.most_steps = max(self._of_meshes, *(steps for _, _, steps in self._seen))

    def _measure(self, rows: range) -> float:
        self._steps = grown(self._steps, len(self._nodes.data))
        return _count_steps(self._nodes.data, rows.start, rows.stop, self._steps)


@kernel
def _shared_area(nodes: np.ndarray, node: int, a: int, b: int, grid: tuple) -> float:
    """Half the area of the box that two slots have in common."""
    area = last = first = 0.0
    for axis in range(3):
        low, high = 0, 255
        for slot in (a, b):
            word, shift = layout.PLANES + 2 * axis + slot // 4, 8 * (slot % 4)
            low = max(low, int(nodes[node, word] >> shift & 255))
            high = min(high, int(nodes[node, word + 6] >> shift & 255))
        if high < low:
            return 0.0
        side = grid[axis] * (high - low)
        area, first, last = area + side * (first + last), last, side
    return area


@kernel
def _count_steps(nodes: np.ndarray, start: int, stop: int, steps: np.ndarray) -> float:
    """A ray through a box meets a box inside it with the ratio of their areas. Returns the most steps."""
    most, work, floats = 0.0, np.zeros(layout.SLOTS), np.zeros(3, np.float32)
    bits = floats.view(np.uint32)
    for node in range(stop - 1, start - 1, -1):
        contents, child = np.int64(nodes[node, layout.CONTENTS]), np.int64(nodes[node, layout.FIRST_CHILD])
        kind = layout.kind_of(nodes, node)
        if kind != layout.BOXES:
            steps[node] = 1 + (steps[child] if layout.has_blas(kind) else 0)
            continue
        bits[0], bits[1] = nodes[node, layout.STEP_XY] << 16, nodes[node, layout.STEP_XY] & 0xFFFF0000
        bits[2] = nodes[node, layout.STEP_Z]
        x, y, z = np.float64(floats[0]), np.float64(floats[1]), np.float64(floats[2])
        inside = total = 0.0
        for slot in range(layout.SLOTS):
            work[slot] = (contents >> 2 * slot & 1) + (contents >> 2 * slot + 1 & 1)
            if contents >> layout.CHILD_SHIFT + slot & 1:
                work[slot], child = work[slot] + steps[child], child + 1
            inside += work[slot] * _shared_area(nodes, node, slot, slot, (x, y, z))
            total += work[slot]
        steps[node] = 1 + inside / (255.0**2 * (x * y + y * z + z * x) + 1e-300)
        most = max(most, steps[node])
        # Children may be piled on each other in a corner of a large box.
        for slot in range(layout.SLOTS if total > CROWDED_STEPS else 0):
            inside = 0.0
            for other in range(layout.SLOTS):
                inside += work[other] * _shared_area(nodes, node, slot, other, (x, y, z))
            most = max(most, inside / (_shared_area(nodes, node, slot, slot, (x, y, z)) + 1e-300))
    return most
