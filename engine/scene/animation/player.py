"""Plays a model's animations on one load's nodes, materials, lights and cameras."""

from typing import Any

import numpy as np

from engine.content.model import INNER_ANGLE, Model, Subject, Track
from engine.content.posing import PosedMesh, Seat
from engine.scene.animation.cast import Cast, wrapped
from engine.scene.animation.skeletons import BEFORE, HELD, NO_CLIP, NOW
from engine.scene.graph.nodes import Node


class Player:
    """A load's slot in its cast. Once a fade is over, the pose depends on the clip and its time alone.

    `copies` has what stands in this load for each of the model's materials, textures, lights and lenses.
    """

    def __init__(self, model: Model, cast: Cast) -> None:
        self.cast, self.slot = cast, cast.join()
        self.nodes, self.copies = list[Node](), dict[Subject, list[Any]]()
        self._model, self._meshes = model, list[PosedMesh]()

    def start(self) -> None:
        """Once there is a node for each piece."""
        self.cast.link(self.slot, self.nodes)
        if any(self.cast.choreography.cues):
            self.cast.on_cue[self.slot] = self._follow_cues
        if self._meshes:
            self.cast.pose(self.slot)

    @property
    def clock(self) -> Any:
        """To read and write, while the scene's lock is held."""
        return self.cast.clocks[self.slot, NOW]

    @property
    def duration(self) -> float:
        return float(self.cast.choreography.durations[self.clock["clip"]])

    def posed_meshes(self, piece: int) -> list[PosedMesh]:
        """Makes this load's shape for each part of a piece that deforms."""
        choreography = self.cast.choreography
        seat = Seat(self.cast.poses, self.slot, choreography.deforming.index(piece))
        parts = zip(self._model.pieces[piece].parts, choreography.rigs[seat.piece], strict=True)
        self._meshes += (meshes := [PosedMesh.of(part.mesh, rig, seat) for part, rig in parts])
        return meshes

    def morph_weights(self, piece: int) -> np.ndarray:
        cast = self.cast
        first, stop = cast.choreography.spans[cast.choreography.deforming.index(piece), 2:].tolist()
        return cast.lent_weights.setdefault((self.slot, first), cast.weights[self.slot, first:stop].copy())

    def choose(self, clip: int, fade: float = 0) -> None:
        """What the last clip moved goes back to rest, over `fade` seconds. `seek` must follow."""
        cast, slot, old = self.cast, self.slot, self.clock["clip"]
        for curve, _ in cast.choreography.cues[old]:
            if isinstance(curve, Track):
                self.nodes[curve.node].visible = self._model.pieces[curve.node].visible
                continue
            name = "softness" if curve.target == INNER_ANGLE else curve.target
            for copy in self.copies.get(curve.subject, ()):
                setattr(copy, name, getattr(curve.subject, name))
        cast.is_leaving[slot] |= cast.choreography.moves[old]
        cast.clocks[slot, BEFORE] = self.clock
        if cast.fades[slot]["elapsed"] < cast.fades[slot]["length"]:
            cast.clocks[slot, BEFORE]["clip"], cast.sampled[slot, BEFORE] = HELD, cast.sampled[slot, NOW]
        cast.fades[slot] = (0, fade, True)
        self.clock["clip"] = clip

    def set_playing(self, is_on: bool) -> None:
        self.clock["playing"] = self.cast.fades[self.slot]["runs"] = is_on

    def seek(self, time: float) -> None:
        self.clock["time"] = wrapped(time, self.duration, self.clock["loop"])
        self.cast.pose(self.slot)

    def stop(self) -> None:
        self.choose(NO_CLIP)
        self.set_playing(False)
        self.seek(0)

    def leave(self) -> None:
        """Its slot will go to another load, and its meshes may still be in use."""
        self.cast, self.slot = self.cast.leave(self.slot), 0
        for mesh in self._meshes:
            mesh.move_to(Seat(self.cast.poses, 0, mesh.seat.piece))

    def _follow_cues(self) -> None:
        pose = self.cast.sampled[self.slot, NOW]
        for curve, place in self.cast.choreography.cues[self.clock["clip"]]:
            if isinstance(curve, Track):
                self.nodes[curve.node].visible = bool(pose[place.start])
                continue
            numbers = pose[place].clip(curve.low, curve.high).tolist()  # a spline may overshoot
            for copy in self.copies.get(curve.subject, ()):
                if curve.target == INNER_ANGLE:
                    copy.softness = max(1 - numbers[0] / copy.angle, 0) if copy.angle else 0
                else:
                    setattr(copy, curve.target, numbers if len(numbers) > 1 else numbers[0])
