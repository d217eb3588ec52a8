"""Bends a model's meshes by its skins and morph targets."""

from collections.abc import Sequence

import numpy as np

from engine.content.model import Model, Part, Piece
from engine.content.rotations import degrees_to_matrix
from engine.content.shapes import Mesh
from engine.core.kernels import kernel, spread
from engine.scene.graph.nodes import Node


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
        total = 0.0
        for entry in range(12):
            m[entry] = 0
        for slot in range(joints.shape[1]):
            weight, joint = weights[row, slot], joints[row, slot]
            if weight > 0:
                total += weight
                for entry in range(12):
                    m[entry] += weight * matrices[joint, entry]
        if total == 0:
            continue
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


class Deformation:
    """Follows the nodes as they stand, so joints that a plugin turns bend the mesh as animated ones do.

    `meshes` has the shapes of each deforming piece, by its index. `weights` has their morph weights.
    """

    def __init__(self, model: Model, nodes: Sequence[Node], meshes: dict[int, list[Mesh]]) -> None:
        self._pieces, self._meshes = model.pieces, meshes
        self.weights = {
            index: rest.copy() for index in meshes if (rest := model.pieces[index].morph_weights) is not None
        }
        self._shown: dict[int, bytes] = {}
        needed: set[int] = set()
        for index in meshes:
            if skin := model.pieces[index].skin:
                for joint in [index, *skin.joints.tolist()]:
                    while joint is not None and joint not in needed:
                        needed.add(joint)
                        joint = model.pieces[joint].parent
        self._skeleton = {index: nodes[index] for index in sorted(needed)}
        self._pose = b""
        self._matrices: dict[int, np.ndarray] = {}

    def update(self) -> None:
        self._place_skeleton()
        for index, meshes in self._meshes.items():
            piece, weights = self._pieces[index], self.weights.get(index)
            state = (self._pose if piece.skin else b"") + (b"" if weights is None else weights.tobytes())
            if state != self._shown.get(index):
                self._shown[index] = state
                with np.errstate(all="ignore"):
                    matrices = self._joint_matrices(index, piece)
                    for part, mesh in zip(piece.parts, meshes, strict=True):
                        _deform(mesh, part, weights, matrices)

    def _place_skeleton(self) -> None:
        """Matrices are relative to the model's root, so that moving the whole model deforms nothing."""
        if not self._skeleton:
            return
        pose = np.array([(node.position, node.rotation, node.scale) for node in self._skeleton.values()])
        if pose.tobytes() == self._pose:
            return
        self._pose = pose.tobytes()
        local = np.tile(np.eye(4), (len(pose), 1, 1))
        local[:, :3, :3], local[:, :3, 3] = degrees_to_matrix(pose[:, 1]) * pose[:, 2, None], pose[:, 0]
        with np.errstate(all="ignore"):
            for index, matrix in zip(self._skeleton, local, strict=True):
                parent = self._pieces[index].parent
                self._matrices[index] = matrix if parent is None else self._matrices[parent] @ matrix

    def _joint_matrices(self, index: int, piece: Piece) -> np.ndarray | None:
        if piece.skin is None:
            return None
        # Joints alone place a skinned mesh, so its own node's matrix is undone.
        own = self._matrices[index]
        undo = np.linalg.inv(own) if abs(np.linalg.det(own)) > 0 else np.eye(4)
        joints = np.array([self._matrices[joint] for joint in piece.skin.joints.tolist()])
        return (undo @ joints @ piece.skin.inverse_binds)[:, :3].reshape(-1, 12).astype(np.float32)


def _deform(mesh: Mesh, part: Part, weights: np.ndarray | None, matrices: np.ndarray | None) -> None:
    skinned = matrices is not None and part.joints is not None
    names = ("vertices", "normals", "tangents") if skinned else part.morphs
    arrays = {name: rest.copy() for name in names if (rest := getattr(part.mesh, name)) is not None}
    if weights is not None:
        for name, offsets in part.morphs.items():
            for target in np.flatnonzero(weights):
                arrays[name][:, :3] += np.float32(weights[target]) * offsets[target]
    if skinned:
        columns = (arrays.get(name, np.zeros((0, 3), np.float32)) for name in names)
        spread(_skin, 0, len(arrays["vertices"]), matrices, part.joints, part.weights, *columns, grain=32768)
    for name, values in arrays.items():
        setattr(mesh, name, values)
