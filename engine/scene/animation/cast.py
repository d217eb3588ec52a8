"""All loads of one model in a scene. Their state lies in arrays, so a frame poses them in one batch."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine.content.posing import Poses
from engine.core.kernels import spread
from engine.core.tables import Ranges, grown
from engine.scene.animation import skeletons
from engine.scene.animation.choreography import Choreography
from engine.scene.animation.skeletons import BEFORE, CLOCK, NO_CLIP, NOW
from engine.scene.graph.blocks import Block, writable
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.nodes import Node

FADE = np.dtype([("elapsed", "f8"), ("length", "f8"), ("runs", "?")])
NODES_A_THREAD = 2048
_OWN = ("clocks", "fades", "sampled", "is_leaving", "weights", "_placings", "_is_set", "_is_stale", "_links")
_SHOWN = ("matrices", "weights", "stamps")

Links = list[tuple[Block, np.ndarray]]


def wrapped(time: Any, duration: Any, loop: Any) -> Any:
    """Past its ends, a looping clip wraps and any other holds."""
    wraps = loop & (duration > 0) & ((time < 0) | (time > duration))
    return np.where(wraps, time % np.where(wraps, duration, 1), np.minimum(np.maximum(time, 0), duration))


class Cast:
    """Each load has a slot. Hold the table's lock.

    Meshes follow the nodes as they stand, so joints that a plugin turns bend them as animated ones do.
    """

    def __init__(self, choreography: Choreography, table: NodeTable) -> None:
        self.choreography, self.table, self.poses = choreography, table, Poses(choreography.spans)
        nodes, width = len(choreography.moving), len(choreography.rest)
        self.clocks, self.fades = np.zeros((1, 2), CLOCK), np.zeros(1, FADE)
        self.sampled = np.zeros((1, 2, width))  # the pose that is shown, and the one that fades out
        self.is_leaving = np.zeros((1, width), bool)  # the numbers that earlier clips moved
        self.weights = np.zeros((1, choreography.first_cue - choreography.first_weight))
        self.lent_weights: dict[tuple[int, int], np.ndarray] = {}  # what users hold, by slot and first weight
        self.on_cue: dict[int, Callable[[], None]] = {}
        self._placings, self._is_set = np.zeros((1, nodes, 9)), np.zeros((1, nodes, 3), bool)
        self._is_stale = np.zeros(1, bool)
        self._links = np.zeros((1, nodes, 4), np.int64)
        self._free, self._taken = Ranges(), dict[int, None]()
        self._everyone: tuple[np.ndarray, Links] | None = None

    def __len__(self) -> int:
        return len(self._taken)

    def __getstate__(self) -> dict[str, Any]:
        with self.table.lock:
            state = vars(self) | {name: getattr(self, name).copy() for name in _OWN}
            return state | {"_everyone": None, "_free": copy.deepcopy(self._free), "_taken": {**self._taken}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(writable(state))

    def join(self) -> int:
        slot, choreography = self._free.take(1).start, self.choreography
        for owner, names in ((self, _OWN), (self.poses, _SHOWN)):
            for name in names:
                setattr(owner, name, array := grown(getattr(owner, name), slot + 1))
                array[slot] = 0
        self.clocks[slot] = (NO_CLIP, 0, 1, True, False)
        self.weights[slot] = choreography.rest[choreography.first_weight : choreography.first_cue]
        self._taken[slot] = None
        return slot

    def link(self, slot: int, nodes: Sequence[Node]) -> None:
        """`nodes` has one for each piece."""
        moving = [nodes[piece] for piece in self.choreography.moving]
        self._links[slot] = np.reshape(
            [(node._row, node.id, slot, k) for k, node in enumerate(moving, slot * len(moving))], (-1, 4)
        )
        self._everyone = None

    def leave(self, slot: int) -> Cast:
        """Returns a cast that has only this load, in slot 0, and that moves no node."""
        alone = Cast(self.choreography, self.table)
        for old, new, names in ((self, alone, _OWN), (self.poses, alone.poses, _SHOWN)):
            for name in names:
                getattr(new, name)[0] = getattr(old, name)[slot]
        alone.poses.version, alone._links = self.poses.version, alone._links[:, :0]
        for key in [key for key in self.lent_weights if key[0] == slot]:
            alone.lent_weights[0, key[1]] = self.lent_weights.pop(key)
        self.on_cue.pop(slot, None)
        self._free.give_back(range(slot, slot + 1))
        del self._taken[slot]
        self._everyone = None
        return alone

    def step(self, dt: float) -> None:
        slots, links = self._all()
        clocks, fades = self.clocks[slots], self.fades[slots]
        is_fading = fades["runs"] & (fades["elapsed"] < fades["length"]) & (dt > 0)
        runs = clocks["playing"] & (dt * clocks["speed"] != 0)
        runs[:, BEFORE] &= is_fading
        if (moves := runs[:, NOW] | is_fading).any():
            time, loop = clocks["time"] + dt * clocks["speed"], clocks["loop"]
            duration = self.choreography.durations[np.maximum(clocks["clip"], NO_CLIP)]
            clocks["playing"] &= ~runs | loop | ((time > 0) & (time < duration))
            # Steps that add up to a whole loop but for rounding must not show its last moment instead.
            time[loop & (np.abs(time - duration) <= 1e-9)] = 0
            np.copyto(clocks["time"], wrapped(time, duration, loop), where=runs)
            fades["elapsed"] += dt * is_fading
            self.clocks[slots], self.fades[slots] = clocks, fades
            self._pose(slots[moves], links, self.lent_weights)

    def pose(self, slot: int) -> None:
        """One load, at once, as its clocks stand."""
        if not self.choreography.rest.size and not self.choreography.deforming:
            return
        lent = {key: weights for key, weights in self.lent_weights.items() if key[0] == slot}
        self._pose(slots := np.array([slot]), self._links_of(slots), lent)

    def follow_nodes(self) -> None:
        """Bends the meshes by what users have written since."""
        if self.choreography.deforming:
            self._take_weights(self.lent_weights)
            self._bend(self._all()[1])

    def _all(self) -> tuple[np.ndarray, Links]:
        if self._everyone is None:
            slots = np.array(sorted(self._taken), np.int64)
            self._everyone = (slots, self._links_of(slots))
        return self._everyone

    def _links_of(self, slots: np.ndarray) -> Links:
        links = self._links[slots].reshape(-1, 4)
        links = links[np.argsort(links[:, 0], kind="stable")]
        return [(block, links[part]) for block, part in self.table.by_block(links[:, 0].copy())]

    def _take_weights(self, lent: dict[tuple[int, int], np.ndarray]) -> None:
        for (slot, first), weights in lent.items():
            if (ours := self.weights[slot, first : first + len(weights)]).tobytes() != weights.tobytes():
                ours[:], self._is_stale[slot] = weights, True

    def _pose(self, slots: np.ndarray, links: Links, lent: dict[tuple[int, int], np.ndarray]) -> None:
        dance, fades = self.choreography, self.fades[slots]
        is_done = fades["elapsed"] >= fades["length"] - 1e-9
        shares = np.where(is_done, 1.0, fades["elapsed"] / np.where(is_done, 1, fades["length"]))
        self._take_weights(lent)
        state = (self.sampled, self.is_leaving, self._placings, self._is_set, self.weights)
        clips = (dance.keyframes, dance.curve_ranges, dance.moves, dance.rest, dance.rest_placings)
        self._spread(skeletons.play_clips, slots, self.clocks, shares, *state, *clips)
        for (slot, first), weights in lent.items():
            weights[:] = self.weights[slot, first : first + len(weights)]
        for slot in self.on_cue.keys() & slots.tolist() if self.on_cue else ():
            self.on_cue[slot]()
        self._is_stale[slots] = True
        self._bend(links)

    def _bend(self, links: Links) -> None:
        dance, poses = self.choreography, self.poses
        state = (self._placings.reshape(-1, 9), self._is_set.reshape(-1, 3), self._is_stale)
        for block, its_links in links:
            arrays = (block.positions, block.rotations, block.scales)
            if skeletons.exchange(its_links, self.table.node_id, block.rows.start, *arrays, *state):
                block.touch()
        slots = np.flatnonzero(self._is_stale)
        self._is_stale[slots] = False
        if len(slots) and dance.deforming:
            skeleton = (self._placings, self.weights, dance.parents, dance.skins, dance.spans)
            shown = (poses.matrices, poses.weights, poses.stamps, poses.version + 1)
            self._spread(skeletons.place_joints, slots, *skeleton, *shown)
            poses.version += 1

    def _spread(self, function: Callable[..., None], slots: np.ndarray, *arguments: Any) -> None:
        grain = max(NODES_A_THREAD // (len(self.choreography.moving) + 1), 1)
        spread(function, 0, len(slots), slots, *arguments, grain=grain)
