"""A model's skeleton and clips as flat arrays, which all its loads share.

A pose is one row of numbers: ten for each moving node (position, quaternion, scale), the morph weights,
and then the cues: visibility and settings, which do not fade.
"""

import weakref
from typing import Any

import numpy as np

from engine.content.model import INNER_ANGLE, Model, Piece, Setting, Track
from engine.content.skinning import Rig, influences
from engine.scene.animation import keyframes
from engine.scene.graph.placement import NONE
from engine.scene.graph.transforms import to_quaternion

NODE_NUMBERS = 10
PLACES = {"translation": 0, "rotation": 3, "scale": 7}

_made: weakref.WeakKeyDictionary[Model, Choreography] = weakref.WeakKeyDictionary()


def choreography_of(model: Model) -> Choreography:
    if model not in _made:
        _made[model] = Choreography(model)
    return _made[model]


def deforms(piece: Piece) -> bool:
    return bool(piece.parts) and (piece.skin is not None or piece.morph_weights is not None)


class Choreography:
    """`moving` and `deforming` list pieces, parents first. A last clip, numbered -1, moves nothing."""

    def __init__(self, model: Model) -> None:
        pieces = model.pieces
        self.deforming = [index for index, piece in enumerate(pieces) if deforms(piece)]
        self.moving = _moving_pieces(model, self.deforming)
        node_of = {piece: node for node, piece in enumerate(self.moving)}
        self.parents = np.array([node_of.get(pieces[i].parent, NONE) for i in self.moving], np.int64)  # type: ignore[arg-type]
        placements = [pieces[index].placement for index in self.moving]
        placings = [(each.position, each.rotation, each.scale) for each in placements]
        self.rest_placings = np.array(placings, np.float64).reshape(-1, 9)
        self._find_skins(model, node_of)

        rest = [np.r_[each.position, to_quaternion(each.rotation), each.scale] for each in placements]
        rest += [weights for i in self.deforming if (weights := pieces[i].morph_weights) is not None]
        self.first_weight, self.first_cue = NODE_NUMBERS * len(self.moving), sum(map(len, rest))
        self.cues: list[list[tuple[Track | Setting, slice]]] = []  # of each clip, with their places
        curves = [self._curves_of(clip.tracks, clip.settings, node_of) for clip in model.clips]
        curves.append(self._curves_of((), (), node_of))
        width = max([self.first_cue, *(cues[-1][1].stop for cues in self.cues if cues)])
        self.rest = np.concatenate([*rest, np.zeros(width - self.first_cue)])
        self.moves = np.zeros((len(curves), width), bool)  # which numbers of a pose each clip sets
        for moves, its_curves in zip(self.moves, curves, strict=True):
            for curve, place, _ in its_curves:
                moves[place : place + curve.values.shape[-1]] = True
        stops = np.cumsum([len(each) for each in curves])
        self.curve_ranges = np.c_[np.r_[0, stops[:-1]], stops]
        self.keyframes = keyframes.packed([curve for each in curves for curve in each])
        self.durations = np.array([*(max(clip.duration, 0) for clip in model.clips), 0.0])

    def _find_skins(self, model: Model, node_of: dict[int, int]) -> None:
        """Each deforming piece gets its skin's joints, and one more that never moves."""
        joints, binds, spans, weights = list[int](), [np.zeros((0, 4, 4))], [], 0
        self.rigs: list[list[Rig]] = []
        for piece in (model.pieces[index] for index in self.deforming):
            skin, first = piece.skin, len(joints)
            joints += [*(node_of[joint] for joint in (skin.joints.tolist() if skin else ())), NONE]
            binds += [*([skin.inverse_binds] if skin else []), np.eye(4)[None]]
            targets = 0 if piece.morph_weights is None else len(piece.morph_weights)
            spans.append((first, len(joints), weights, weights := weights + targets))
            self.rigs.append([])
            for part in piece.parts:
                held = (part.joints, part.weights) if skin else (None, None)
                bound = influences(len(part.mesh.vertices), *held, len(joints) - first - 1)
                morphs = {name: _finite(offsets) for name, offsets in part.morphs.items()} if targets else {}
                self.rigs[-1].append(Rig(part.mesh.geometry, *bound, morphs))
        self.spans = np.array(spans, np.int64).reshape(-1, 4)
        own_nodes = np.array([node_of.get(index, NONE) for index in self.deforming], np.int64)
        self.skins = (
            own_nodes,
            np.array(joints, np.int64),
            np.ascontiguousarray(np.concatenate(binds)[:, :3]),
        )

    def _curves_of(
        self, tracks: tuple[Track, ...], settings: tuple[Setting, ...], node_of: dict[int, int]
    ) -> list[tuple[Any, int, bool]]:
        curves: list[tuple[Any, int, bool]] = []
        cues: list[tuple[Track | Setting, slice]] = []
        # An inner angle is measured against the outer one, so it comes last.
        every: list[Track | Setting] = [
            *tracks,
            *sorted(settings, key=lambda each: each.target == INNER_ANGLE),
        ]
        for curve in every:
            if isinstance(curve, Setting) or curve.target == "visible":
                place = cues[-1][1].stop if cues else self.first_cue
                cues.append((curve, slice(place, place + curve.values.shape[-1])))
                curves.append((curve, place, False))
            elif curve.target in PLACES:
                place = NODE_NUMBERS * node_of[curve.node] + PLACES[curve.target]
                curves.append((curve, place, curve.target == "rotation"))
            elif curve.node in self.deforming:
                first, stop = self.spans[self.deforming.index(curve.node), 2:] + (curve.morph or 0, 0)
                if first + curve.values.shape[-1] <= stop:
                    curves.append((curve, self.first_weight + first, False))
        self.cues.append(cues)
        return curves


def _moving_pieces(model: Model, deforming: list[int]) -> list[int]:
    """Those that place a skin's joints, and those that a clip moves."""
    needed: set[int] = set()
    for index in deforming:
        if skin := model.pieces[index].skin:
            for joint in [index, *skin.joints.tolist()]:
                while joint is not None and joint not in needed:
                    needed.add(joint)
                    joint = model.pieces[joint].parent
    return sorted(needed | {t.node for clip in model.clips for t in clip.tracks if t.target in PLACES})


def _finite(offsets: np.ndarray) -> np.ndarray:
    return offsets if np.isfinite(offsets).all() else np.nan_to_num(offsets, posinf=0, neginf=0)
