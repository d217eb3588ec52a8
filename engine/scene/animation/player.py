"""Plays one of a model's animations on its nodes."""

import weakref
from collections import defaultdict
from collections.abc import Sequence

from engine.content.model import Clip, Model
from engine.content.rotations import matrix_to_degrees, quaternion_to_matrix
from engine.scene.animation.deformation import Deformation
from engine.scene.animation.keyframes import Keyframes
from engine.scene.graph.nodes import Node

ATTRIBUTES = {"translation": "position", "rotation": "rotation", "scale": "scale"}

_packed: weakref.WeakKeyDictionary[Clip, list[Keyframes]] = weakref.WeakKeyDictionary()


def _keyframes(clip: Clip) -> list[Keyframes]:
    if clip not in _packed:
        groups = defaultdict(list)
        for track in clip.tracks:
            groups[track.target, track.values.shape[-1]].append(track)
        _packed[clip] = [Keyframes(tracks) for tracks in groups.values()]
    return _packed[clip]


class Player:
    """The pose depends on `clip` and `time` alone, never on what was played before."""

    def __init__(self, model: Model, nodes: Sequence[Node], deformation: Deformation) -> None:
        self.clip: Clip | None = None
        self.time = self.duration = 0.0
        self.speed, self.loop, self.playing = 1.0, True, False
        self._model, self._nodes, self._deformation = model, nodes, deformation

    def choose(self, clip: Clip | None) -> None:
        """Puts what the last clip moved back at rest."""
        for track in self.clip.tracks if self.clip else ():
            piece = self._model.pieces[track.node]
            if name := ATTRIBUTES.get(track.target):
                setattr(self._nodes[track.node], name, getattr(piece.placement, name))
            else:
                self._deformation.weights[track.node][:] = piece.morph_weights
        self.clip, self.duration = clip, max(clip.duration, 0) if clip else 0.0

    def step(self, dt: float) -> None:
        if not self.playing or not dt * self.speed:
            self._deformation.update()
            return
        time = self.time + dt * self.speed
        self.playing = self.loop or 0 < time < self.duration
        # Steps that add up to a whole loop but for rounding must not show its last moment instead.
        self.seek(time if abs(time - self.duration) > 1e-9 or not self.loop else 0)

    def seek(self, time: float) -> None:
        wraps = self.loop and self.duration and not 0 <= time <= self.duration
        self.time = time % self.duration if wraps else min(max(time, 0), self.duration)
        for keyframes in _keyframes(self.clip) if self.clip else ():
            values = keyframes.at(self.time + 1e-12)  # and must reach a STEP key that they add up to
            if keyframes.target == "rotation":
                values = matrix_to_degrees(quaternion_to_matrix(values))
            name = ATTRIBUTES.get(keyframes.target)
            for index, row in zip(keyframes.nodes, values, strict=True):
                (getattr(self._nodes[index], name) if name else self._deformation.weights[index])[:] = row
        self._deformation.update()
