"""A skinned, morphed and animated model of any size, made without a file."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from engine import Material, Mesh, Scene
from engine.content.model import Clip, Model, Part, Piece, Placement, Skin, Track
from engine.content.tessellation import grid_faces
from engine.scene.models import ModelNode, add_model

HEIGHT, RADIUS = 2.0, 0.15


@functools.cache
def tentacle(triangles: int = 512, joints: int = 8) -> Model:
    """A closed, upright spindle. "sway" bends it about Z, and "swell" about X while it thickens."""
    side = round((triangles / 2) ** 0.5) + 1
    turn, along = (grid.ravel() for grid in np.meshgrid(*np.linspace((0, 1), (1, 0), side).T))
    outward = np.c_[np.sin(2 * np.pi * (turn % 1)), 0 * turn, np.cos(2 * np.pi * (turn % 1))]
    girth = RADIUS * (4 * along * (1 - along))[:, None] ** 0.25 * outward
    mesh = Mesh(
        (girth + np.outer(along, (0, HEIGHT, 0))).astype(np.float32),
        grid_faces(side, side),
        normals=outward,
        uvs=np.c_[turn, along],
        tangents=np.c_[np.cross((0, 1, 0), outward), -np.ones(len(turn))],
    )
    heights = np.linspace(0, HEIGHT, joints)
    nearness = np.maximum(2 - np.abs(along[:, None] * (joints - 1) - np.arange(joints)), 0)
    held = np.argsort(-nearness, axis=1)[:, :4].astype(np.int32)
    weights = np.take_along_axis(nearness, held, 1).astype(np.float32)
    morphs = {"vertices": girth[None].astype(np.float32), "normals": np.full((1, len(turn), 3), 0.2, "f4")}
    part = Part(mesh, Material("coral", roughness=0.6), held, weights / weights.sum(1, keepdims=True), morphs)

    binds = np.tile(np.eye(4), (joints, 1, 1))
    binds[:, 1, 3] = -heights
    pieces = [
        Piece("skin", parts=(part,), skin=Skin(np.arange(joints) + 1, binds), morph_weights=np.zeros(1))
    ]
    pieces += [
        Piece(f"joint {k}", k or None, Placement(np.array([0, heights[1] * bool(k), 0])))
        for k in range(joints)
    ]
    times = np.linspace(0, 2, 25)

    def bending(axis: tuple[int, int, int]) -> list[Track]:
        halves = [1.5 / joints * np.sin(np.pi * times - 4 * k / joints) for k in range(joints)]
        turns = [np.c_[np.outer(np.sin(half), axis), np.cos(half)] for half in halves]
        return [Track("LINEAR", times, values, k + 1, "rotation") for k, values in enumerate(turns)]

    swelling = Track("LINEAR", times, np.sin(np.pi * times / 2)[:, None], 0, "weights")
    clips = Clip("sway", tuple(bending((0, 0, 1)))), Clip("swell", (*bending((1, 0, 0)), swelling))
    return Model(tuple(pieces), clips)


def add_tentacle(scene: Scene, position: Any = (0, 0, 0), **size: int) -> ModelNode:
    with scene.lock:
        root = add_model(scene, Path("tentacle"), tentacle(**size), None)
    root.position = position
    return root
