"""Plays one of a model's animations on its nodes, materials, lights and cameras."""

import weakref
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.content.model import INNER_ANGLE, Clip, Model, Setting, Subject, Track
from engine.content.rotations import matrix_to_degrees, quaternion_to_matrix
from engine.scene.animation.deformation import Deformation
from engine.scene.animation.keyframes import Keyframes
from engine.scene.graph.nodes import Node

ATTRIBUTES = {"translation": "position", "rotation": "rotation", "scale": "scale"}

Group = tuple[list[Any], Keyframes]  # tracks or settings of one target and width

_packed: weakref.WeakKeyDictionary[Clip, list[Group]] = weakref.WeakKeyDictionary()


def _groups(clip: Clip) -> list[Group]:
    if clip not in _packed:
        alike: dict[tuple[type, str, int], list[Any]] = defaultdict(list)
        # An inner angle is measured against the outer one, so it comes last.
        for curve in [*clip.tracks, *sorted(clip.settings, key=lambda each: each.target == INNER_ANGLE)]:
            alike[type(curve), curve.target, curve.values.shape[-1]].append(curve)  # type: ignore[attr-defined]
        _packed[clip] = [
            (curves, Keyframes(curves, are_quaternions=(kind, target) == (Track, "rotation")))
            for (kind, target, _), curves in alike.items()
        ]
    return _packed[clip]


class Player:
    """The pose depends on `clip` and `time` alone, never on what was played before.

    `copies` has what stands in this load for each of the model's materials, textures, lights and lenses.
    """

    def __init__(
        self, model: Model, nodes: Sequence[Node], deformation: Deformation, copies: dict[Subject, list[Any]]
    ) -> None:
        self.clip: Clip | None = None
        self.time = self.duration = 0.0
        self.speed, self.loop, self.playing = 1.0, True, False
        self.copies = copies
        self._model, self._nodes, self._deformation = model, nodes, deformation

    def choose(self, clip: Clip | None) -> None:
        """Puts what the last clip moved back at rest."""
        for track in self.clip.tracks if self.clip else ():
            piece = self._model.pieces[track.node]
            if name := ATTRIBUTES.get(track.target):
                setattr(self._nodes[track.node], name, getattr(piece.placement, name))
            elif track.target == "visible":
                self._nodes[track.node].visible = piece.visible
            else:
                self._deformation.weights[track.node][:] = piece.morph_weights
        for setting in self.clip.settings if self.clip else ():
            name = "softness" if setting.target == INNER_ANGLE else setting.target
            for copy in self.copies.get(setting.subject, ()):
                setattr(copy, name, getattr(setting.subject, name))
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
        for curves, keyframes in _groups(self.clip) if self.clip else ():
            values = keyframes.at(self.time + 1e-12)  # and must reach a STEP key that they add up to
            (self._pose if isinstance(curves[0], Track) else self._set)(curves, values)
        self._deformation.update()

    def _pose(self, tracks: list[Track], values: np.ndarray) -> None:
        target = tracks[0].target
        if target == "rotation":
            values = matrix_to_degrees(quaternion_to_matrix(values))
        name = ATTRIBUTES.get(target)
        for track, row in zip(tracks, values, strict=True):
            if name:
                getattr(self._nodes[track.node], name)[:] = row
            elif target == "visible":
                self._nodes[track.node].visible = bool(row[0])
            else:
                first = track.morph or 0
                self._deformation.weights[track.node][first : first + len(row)] = row

    def _set(self, settings: list[Setting], values: np.ndarray) -> None:
        for setting, row in zip(settings, values, strict=True):
            numbers = row.clip(setting.low, setting.high).tolist()  # a spline may overshoot
            for copy in self.copies.get(setting.subject, ()):
                if setting.target == INNER_ANGLE:
                    copy.softness = max(1 - numbers[0] / copy.angle, 0) if copy.angle else 0
                else:
                    setattr(copy, setting.target, numbers if len(numbers) > 1 else numbers[0])
