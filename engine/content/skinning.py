"""Linear blend skinning and morph targets on the host. shaders/passes/skinning/skin.comp does the same."""

import functools
from dataclasses import replace

import numpy as np

from engine.content.geometry import Geometry
from engine.core.kernels import kernel, spread

INFLUENCES_A_SET = 4
_NO_ROWS = np.zeros((0, 3), np.float32)


class PosedGeometry(Geometry):
    pivot = np.zeros(3)  # poses are float32, in the mesh's own space


class Rig:
    """A mesh at rest, and how it bends. All loads of a model share it.

    Each vertex has sets of four `joints`, with `weights` that add up to 1. `morphs` is as a `Part` has it.
    """

    def __init__(
        self, rest: Geometry, joints: np.ndarray, weights: np.ndarray, morphs: dict[str, np.ndarray]
    ) -> None:
        if len(rest.vertices) != len(joints):
            raise ValueError(
                f"Mesh.vertices has {len(rest.vertices)} rows, but its model moves {len(joints)}; "
                "give the node a new Mesh instead"
            )
        self.rest, self.joints, self.weights = rest, joints, weights
        self.morphs = {name: morphs[name] for name in morphs if getattr(rest, name) is not None}

    def posed(self, matrices: np.ndarray, morph_weights: np.ndarray) -> Geometry:
        """`matrices` has 12 numbers for each joint."""
        names = ("vertices", "normals", "tangents")
        arrays = {n: np.array(rest, np.float32) for n in names if (rest := getattr(self.rest, n)) is not None}
        with np.errstate(all="ignore"):
            for name, offsets in self.morphs.items():
                for target in np.flatnonzero(morph_weights):
                    arrays[name][:, :3] += morph_weights[target] * offsets[target]
        columns = (arrays.get(name, _NO_ROWS) for name in names)
        spread(_skin, 0, len(self.joints), matrices, self.joints, self.weights, *columns, grain=32768)
        for array in arrays.values():
            array.flags.writeable = False
        return PosedGeometry(**{**vars(replace(self.rest)), **arrays})

    def bounds(self, matrices: np.ndarray, morph_weights: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """A box around the mesh in each of some poses, without skinning it: (low x, y, z, high x, y, z).

        A vertex lies among the places that its joints alone would take it to, so their boxes hold it.
        """
        boxes = np.empty((len(slots), 6), np.float32)
        spread(_bound, 0, len(slots), boxes, slots, matrices, morph_weights, *self._boxes, grain=4096)
        return boxes

    @functools.cached_property
    def _boxes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The joints in use, the box of what each holds, and the box of each morph target's offsets."""
        points = self.rest.vertices.astype(np.float64)
        vertices, places = np.nonzero((self.weights > 0) & np.isfinite(points).all(axis=1)[:, None])
        held = self.joints[vertices, places]
        order = np.argsort(held, kind="stable")
        used, starts = np.unique(held[order], return_index=True)
        boxes = [end.reduceat(points[vertices[order]], starts) for end in (np.minimum, np.maximum)]
        offsets = self.morphs.get("vertices", _NO_ROWS[:, None])
        reaches = np.hstack([offsets.min(axis=1, initial=0), offsets.max(axis=1, initial=0)])
        return used, np.hstack(boxes), reaches.astype(np.float64)


def influences(
    count: int, joints: np.ndarray | None, weights: np.ndarray | None, still_joint: int
) -> tuple[np.ndarray, np.ndarray]:
    """As a `Rig` takes them. Vertices that no joint holds go to `still_joint`."""
    width = 0 if joints is None else joints.shape[1]
    size = (count, max(-(-width // INFLUENCES_A_SET), 1) * INFLUENCES_A_SET)
    all_joints, all_weights = np.zeros(size, np.int32), np.zeros(size, np.float32)
    if joints is not None:
        all_joints[:, :width], all_weights[:, :width] = joints, weights
    is_free = ~all_weights.any(axis=1)
    all_joints[is_free, 0], all_weights[is_free, 0] = still_joint, 1
    return all_joints, all_weights


@kernel
def _bound(
    low: int,
    high: int,
    boxes: np.ndarray,
    slots: np.ndarray,
    matrices: np.ndarray,
    morph_weights: np.ndarray,
    joints: np.ndarray,
    joint_boxes: np.ndarray,
    morph_boxes: np.ndarray,
) -> None:
    grown, box = np.empty(6), np.empty(6)
    for index in range(low, high):
        slot = slots[index]
        for axis in range(3):
            grown[axis] = grown[3 + axis] = 0
            box[axis], box[3 + axis] = 3e38, -3e38
            for target in range(len(morph_boxes)):
                weight = morph_weights[slot, target]
                a, b = weight * morph_boxes[target, axis], weight * morph_boxes[target, 3 + axis]
                grown[axis] += min(a, b)
                grown[3 + axis] += max(a, b)
        for place in range(len(joints)):
            for axis in range(3):
                start = end = np.float64(matrices[slot, joints[place], 4 * axis + 3])
                size = abs(start)
                for column in range(3):
                    slope = matrices[slot, joints[place], 4 * axis + column]
                    a = slope * (joint_boxes[place, column] + grown[column])
                    b = slope * (joint_boxes[place, 3 + column] + grown[3 + column])
                    start, end, size = start + min(a, b), end + max(a, b), size + abs(a) + abs(b)
                rounding = 2e-6 * size
                box[axis], box[3 + axis] = (
                    min(box[axis], start - rounding),
                    max(box[3 + axis], end + rounding),
                )
        for side in range(6):
            boxes[index, side] = box[side]


@kernel
def _skin(
    low: int,
    high: int,
    matrices: np.ndarray,
    joints: np.ndarray,
    weights: np.ndarray,
    vertices: np.ndarray,
    normals: np.ndarray,
    tangents: np.ndarray,
) -> None:
    """Moves rows in place by their blend of 3x4 matrices. `normals` and `tangents` may be empty."""
    m = np.empty(12, np.float32)
    for row in range(low, high):
        for entry in range(12):
            m[entry] = 0
        for slot in range(joints.shape[1]):
            weight, joint = weights[row, slot], joints[row, slot]
            if weight > 0:
                for entry in range(12):
                    m[entry] += weight * matrices[joint, entry]
        x, y, z = vertices[row, 0], vertices[row, 1], vertices[row, 2]
        for axis in range(3):
            vertices[row, axis] = (
                m[4 * axis] * x + m[4 * axis + 1] * y + m[4 * axis + 2] * z + m[4 * axis + 3]
            )
        if len(tangents):
            x, y, z = tangents[row, 0], tangents[row, 1], tangents[row, 2]
            for axis in range(3):
                tangents[row, axis] = m[4 * axis] * x + m[4 * axis + 1] * y + m[4 * axis + 2] * z
        if len(normals):  # by the cofactors, which keep a normal upright under uneven scale
            x, y, z = normals[row, 0], normals[row, 1], normals[row, 2]
            nx = (
                (m[5] * m[10] - m[6] * m[9]) * x
                + (m[6] * m[8] - m[4] * m[10]) * y
                + (m[4] * m[9] - m[5] * m[8]) * z
            )
            ny = (
                (m[9] * m[2] - m[10] * m[1]) * x
                + (m[10] * m[0] - m[8] * m[2]) * y
                + (m[8] * m[1] - m[9] * m[0]) * z
            )
            nz = (
                (m[1] * m[6] - m[2] * m[5]) * x
                + (m[2] * m[4] - m[0] * m[6]) * y
                + (m[0] * m[5] - m[1] * m[4]) * z
            )
            scale = 1 / max((nx * nx + ny * ny + nz * nz) ** 0.5, 1e-30)
            normals[row, 0], normals[row, 1], normals[row, 2] = nx * scale, ny * scale, nz * scale
