"""Turns a model so that a given axis of its file points up, which here is +Y."""

from dataclasses import replace

import numpy as np

from engine.content.model import Model, Piece, Placement
from engine.content.rotations import degrees_to_matrix

# In the order in which a wrong guess is best corrected. Z-up files face -Y, which comes to face the viewer.
_DEGREES = {
    "y": (0, 0, 0),
    "z": (-90, 0, 0),
    "x": (0, 0, 90),
    "-y": (180, 0, 0),
    "-z": (90, 0, 0),
    "-x": (0, 0, -90),
}
AXES = tuple(_DEGREES)


def to_axis(given: object) -> str:
    """One of `AXES`, from a name such as "Z" or "+z"."""
    axis = given.strip().lower().removeprefix("+") if isinstance(given, str) else None
    if axis not in AXES:
        raise ValueError(f"up is one of {' '.join(AXES)}, got {given!r}")
    return axis


def turn_of(axis: str) -> np.ndarray:
    """The 3x3 matrix that points `axis` up."""
    return np.rint(degrees_to_matrix(_DEGREES[axis]))


def axis_raised_by(matrix: np.ndarray) -> str:
    return max(AXES, key=lambda axis: turn_of(axis)[1] @ matrix[1, :3])


def upright(model: Model, axis: str) -> Model:
    """The turn is a new first node, which no animation moves."""
    if axis == "y":
        return model
    pieces = [Piece(placement=Placement(rotation=np.array(_DEGREES[axis], float)))]
    for piece in model.pieces:
        skin = piece.skin and replace(piece.skin, joints=piece.skin.joints + 1)
        pieces.append(replace(piece, parent=0 if piece.parent is None else piece.parent + 1, skin=skin))
    clips = (
        replace(clip, tracks=tuple(replace(track, node=track.node + 1) for track in clip.tracks))
        for clip in model.clips
    )
    return replace(model, pieces=tuple(pieces), clips=tuple(clips))
