"""Gives a model that assimp read its skins and clips."""

from dataclasses import replace

import numpy as np

from engine.assets.meshfiles.assembly import Branch
from engine.assets.meshfiles.assimp_animation import Bone, Keys, Take
from engine.assets.source import brief
from engine.content.model import Clip, Model, Part, Placement, Skin, Track
from engine.content.rotations import degrees_to_matrix, matrix_to_degrees
from engine.core.errors import RaywalkError

MOST_INFLUENCES = 8  # on one vertex; the weakest beyond those are dropped


def animated(model: Model, branches: list[Branch], bones: list[list[Bone]], takes: list[Take]) -> Model:
    """`bones` has a list for each of the file's meshes."""
    for branch in branches:
        if any(bones[mesh] for mesh in branch.meshes):
            piece = model.pieces[branch.piece]
            joints = {_identity(bone): bone for mesh in branch.meshes for bone in bones[mesh]}
            binds = np.array([bone.inverse_bind for bone in joints.values()])
            if not np.isfinite(binds).all():
                raise RaywalkError(f"a bind matrix of {brief(branch.name)} is not finite")
            piece.skin = Skin(np.array([branches[bone.node].piece for bone in joints.values()]), binds)
            places = {key: place for place, key in enumerate(joints)}
            parts = zip(piece.parts, branch.meshes, strict=True)
            piece.parts = tuple(_bound(part, bones[mesh], places) for part, mesh in parts)
    clips = [
        Clip(take.name or f"animation {index}", tuple(_track(take, keys, branches) for keys in take.keys))
        for index, take in enumerate(takes)
        if take.keys
    ]
    for node in {keys.node for take in takes for keys in take.keys}:
        _join_halves(model, branches, branches[node])
    return replace(model, clips=tuple(clips))


def _identity(bone: Bone) -> tuple[int, bytes]:
    return bone.node, bone.inverse_bind.tobytes()


def _bound(part: Part, bones: list[Bone], places: dict[tuple[int, bytes], int]) -> Part:
    """assimp lists each bone's vertices, where a part has each vertex's joints."""
    if not bones:
        return part
    count = len(part.mesh.vertices)
    vertices, weights = (np.concatenate([getattr(bone, name) for bone in bones]) for name in Bone._fields[2:])
    joints = np.repeat([places[_identity(bone)] for bone in bones], [len(bone.vertices) for bone in bones])
    usable = np.flatnonzero((weights > 0) & np.isfinite(weights) & (vertices < count))
    order = usable[np.lexsort((-weights[usable], vertices[usable]))]
    ranks = np.arange(len(order)) - vertices[order].searchsorted(vertices[order])
    order, ranks = order[ranks < MOST_INFLUENCES], ranks[ranks < MOST_INFLUENCES]
    size = (count, ranks.max(initial=0) + 1)
    held, shares = np.zeros(size, np.int32), np.zeros(size, np.float32)
    held[vertices[order], ranks], shares[vertices[order], ranks] = joints[order], weights[order]
    return replace(part, joints=held, weights=shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-30))


def _track(take: Take, keys: Keys, branches: list[Branch]) -> Track:
    if not np.isfinite(keys.values).all() or not np.isfinite(keys.times).all():
        raise RaywalkError(f"a key of the animation {brief(take.name)} is not finite")
    order = np.argsort(keys.times, kind="stable")
    return Track("LINEAR", keys.times[order], keys.values[order], branches[keys.node].piece, keys.target)


def _join_halves(model: Model, branches: list[Branch], branch: Branch) -> None:
    """A node that is flat at rest was split in two, like one that shears. Tracks place it as one."""
    inner = model.pieces[branch.piece]
    if inner.parent is not None and (branch.parent is None or inner.parent != branches[branch.parent].piece):
        outer = model.pieces[inner.parent]
        turn = degrees_to_matrix(outer.placement.rotation) @ degrees_to_matrix(inner.placement.rotation)
        scale = np.diag(turn.T @ np.asarray(branch.matrix)[:3, :3]).copy()
        inner.placement = Placement(outer.placement.position, matrix_to_degrees(turn), scale)
        outer.placement = Placement()
