"""Meshes that a model's joints and morph targets bend. A new pose writes matrices, not vertices."""

from typing import Any, NamedTuple, cast

import numpy as np

from engine.content.checked import Param, store_change
from engine.content.geometry import Geometry
from engine.content.shapes import Mesh
from engine.content.skinning import Rig


class Poses:
    """How the loads of one model stand: a slot for each. `spans` has a row for each piece that deforms.

    That row is the start and stop of the piece's `matrices`, then of its morph `weights`.
    `stamps[slot, piece]` is the `version` at which those last changed.
    """

    def __init__(self, spans: np.ndarray) -> None:
        joints, weights = spans[-1, 1::2] if len(spans) else (0, 0)
        self.spans, self.version = spans, 0
        self.matrices = np.zeros((1, joints, 12), np.float32)
        self.weights = np.zeros((1, weights), np.float32)
        self.stamps = np.zeros((1, len(spans)), np.int64)

    def of_piece(self, piece: int) -> tuple[np.ndarray, np.ndarray]:
        """Its matrices and its weights, in every slot."""
        first_joint, last_joint, first_weight, last_weight = self.spans[piece].tolist()
        return self.matrices[:, first_joint:last_joint], self.weights[:, first_weight:last_weight]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Arrays may arrive read-only."""
        vars(self).update({name: np.array(held) for name, held in state.items()}, version=state["version"])


class Seat(NamedTuple):
    poses: Poses
    slot: int
    piece: int


class _Posed(Param[Any, Any]):
    """Reads as posed. What is assigned is the rest pose."""

    def __init__(self, plain: Param[Any, Any]) -> None:
        vars(self).update(vars(plain))

    def __get__(self, mesh: Any, owner: type) -> Any:
        return self if mesh is None else getattr(mesh.geometry, self.name)


class PosedMesh(Mesh):
    """Its `geometry` is skinned when it is read, and its `version` does not rise with the pose."""

    vertices = _Posed(Mesh.vertices)
    normals = _Posed(Mesh.normals)
    tangents = _Posed(Mesh.tangents)

    # Not annotated, as they would count as arguments.
    _seat = cast(Seat, None)
    _rig = cast(Rig, None)
    _rigged = cast(dict[str, Any], None)  # the params that `_rig` was made from
    _posed = cast(tuple[object, Geometry] | None, None)

    @classmethod
    def of(cls, rest: Mesh, rig: Rig, seat: Seat) -> PosedMesh:
        mesh, params = cls.__new__(cls), _params_of(rest)
        vars(mesh).update(params, _rig=rig, _rigged=params, _seat=seat)
        return mesh

    @property
    def seat(self) -> Seat:
        return self._seat

    def move_to(self, seat: Seat) -> None:
        store_change(self, "_seat", seat)

    @property
    def rig(self) -> Rig:
        """Its model's, until it is edited."""
        params, old = _params_of(self), self._rig
        if any(held is not self._rigged[name] for name, held in params.items()):
            self._rig, self._rigged = (
                Rig(_plain(params).geometry, old.joints, old.weights, old.morphs),
                params,
            )
        return self._rig

    @property
    def geometry(self) -> Geometry:
        poses, slot, piece = self._seat
        state, posed = (self.version, int(poses.stamps[slot, piece])), self._posed
        if not posed or posed[0] != state:
            matrices, weights = poses.of_piece(piece)
            self._posed = posed = (state, self.rig.posed(matrices[slot], weights[slot]))
        return posed[1]

    @property
    def box(self) -> np.ndarray:
        """A (2, 3) box around the pose. It is quick, and a little loose."""
        poses, slot, piece = self._seat
        box = self.rig.bounds(*poses.of_piece(piece), np.array([slot])).reshape(2, 3).astype(np.float64)
        return box if box[0, 0] <= box[1, 0] else np.zeros((2, 3))

    def __copy__(self) -> Any:
        """A plain mesh, which keeps this pose."""
        return _plain({name: getattr(self, name) for name in self._params})

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_posed": None}


def _params_of(mesh: Mesh) -> dict[str, Any]:
    return {name: vars(mesh)[name] for name in Mesh._params}


def _plain(params: dict[str, Any]) -> Mesh:
    mesh = Mesh.__new__(Mesh)
    vars(mesh).update(params)
    return mesh
