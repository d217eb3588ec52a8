"""Kernels that pose many loads of a model at once: from clips to nodes, and from nodes to joint matrices."""

import math

import numpy as np

from engine.core.kernels import inlined, kernel
from engine.scene.animation.choreography import NODE_NUMBERS
from engine.scene.animation.keyframes import Keyframes, sample, slerp
from engine.scene.graph.placement import NONE, compose

# A load has two: that of its clip, and that of the clip that is fading out.
CLOCK = np.dtype(
    [("clip", "i8"), ("time", "f8"), ("speed", "f8"), ("loop", "?"), ("playing", "?")], align=True
)
NOW, BEFORE = 0, 1
NO_CLIP, HELD = -1, -2  # in place of a clip that fades out: a pose that is held as it was
KEY_SLACK = 1e-12  # steps that add up to a STEP key but for rounding must reach it
LARGEST = 1e18


@inlined
def _normalize(pose: np.ndarray, place: int) -> None:
    x, y, z, w = pose[place], pose[place + 1], pose[place + 2], pose[place + 3]
    length = math.sqrt(x * x + y * y + z * z + w * w)
    for part in range(4):
        pose[place + part] = pose[place + part] / length if length > 0 else part == 3


@inlined
def _degrees(pose: np.ndarray, place: int) -> tuple[float, float, float]:
    """As `matrix_to_degrees`, of a unit quaternion."""
    x, y, z, w = pose[place], pose[place + 1], pose[place + 2], pose[place + 3]
    across, up = 2 * (x * y + z * w), 1 - 2 * (x * x + z * z)
    level = math.sqrt(across * across + up * up)
    pitch = math.degrees(math.atan2(2 * (x * w - y * z), level))
    if level < 1e-8:
        return pitch, math.degrees(math.atan2(2 * (y * w - x * z), 1 - 2 * (y * y + z * z))), 0.0
    yaw = math.atan2(2 * (x * z + y * w), 1 - 2 * (x * x + y * y))
    return pitch, math.degrees(yaw), math.degrees(math.atan2(across, up))


@kernel
def play_clips(
    low: int,
    high: int,
    slots: np.ndarray,
    clocks: np.ndarray,
    shares: np.ndarray,
    poses: np.ndarray,
    is_leaving: np.ndarray,
    placings: np.ndarray,
    is_set: np.ndarray,
    weights: np.ndarray,
    keyframes: Keyframes,
    curve_ranges: np.ndarray,
    moves: np.ndarray,
    rest: np.ndarray,
    rest_placings: np.ndarray,
) -> None:
    """Writes the `placings` and morph `weights` that a load's clip moves, or that earlier clips are leaving.

    `shares` say how far each load has faded to its clip.
    """
    nodes = len(rest_placings)
    for index in range(low, high):
        slot, share = slots[index], shares[index]
        for which in range(2 if share < 1 else 1):
            clock, pose = clocks[slot, which], poses[slot, which]
            if clock["clip"] != HELD:
                for place in range(len(rest)):
                    pose[place] = rest[place]
                for curve in range(curve_ranges[clock["clip"], 0], curve_ranges[clock["clip"], 1]):
                    sample(keyframes, curve, clock["time"] + KEY_SLACK, pose)
                for node in range(nodes):
                    _normalize(pose, NODE_NUMBERS * node + 3)
        pose, before, moved = poses[slot, NOW], poses[slot, BEFORE], moves[clocks[slot, NOW]["clip"]]
        for place in range(NODE_NUMBERS * nodes + weights.shape[1]):
            if not (moved[place] or is_leaving[slot, place]):
                continue
            is_leaving[slot, place] &= share < 1
            node, part = place // NODE_NUMBERS, place % NODE_NUMBERS
            if node >= nodes or not 3 <= part < 7:
                if share < 1:
                    pose[place] = before[place] + (pose[place] - before[place]) * share
                if node >= nodes:
                    weights[slot, place - NODE_NUMBERS * nodes] = pose[place]
                else:
                    column = part if part < 3 else part - 1
                    placings[slot, node, column], is_set[slot, node, column // 3] = pose[place], True
            elif part == 3:
                if share < 1:
                    slerp(before, place, pose, place, share, pose, place)
                    _normalize(pose, place)
                angles, is_at_rest = _degrees(pose, place), share >= 1 and not moved[place]
                for axis in range(3):
                    placings[slot, node, 3 + axis] = (
                        rest_placings[node, 3 + axis] if is_at_rest else angles[axis]
                    )
                is_set[slot, node, 1] = True


@inlined
def _exchange(array: np.ndarray, index: int, placings: np.ndarray, node: int, part: int, gives: bool) -> bool:
    """Says whether the three numbers differed."""
    differs = False
    for axis in range(3):
        ours, theirs = placings[node, 3 * part + axis], array[index, axis]
        differs |= ours != theirs
        if gives:
            array[index, axis] = ours
        else:
            placings[node, 3 * part + axis] = theirs
    return differs


@kernel
def exchange(
    links: np.ndarray,
    node_id: np.ndarray,
    first_row: int,
    positions: np.ndarray,
    rotations: np.ndarray,
    scales: np.ndarray,
    placings: np.ndarray,
    is_set: np.ndarray,
    is_stale: np.ndarray,
) -> bool:
    """Gives a block's nodes the placings that are set, and takes their others. Says whether any differed.

    `links` has rows of (row, node id, slot, node). Nodes count through all slots, as in `placings`.
    """
    any_differed = False
    for link in range(len(links)):
        row, node = links[link, 0], links[link, 3]
        if node_id[row] == links[link, 1]:  # else it was removed
            differs = _exchange(positions, row - first_row, placings, node, 0, is_set[node, 0])
            differs |= _exchange(rotations, row - first_row, placings, node, 1, is_set[node, 1])
            differs |= _exchange(scales, row - first_row, placings, node, 2, is_set[node, 2])
            is_set[node, 0] = is_set[node, 1] = is_set[node, 2] = False
            is_stale[links[link, 2]] |= differs
            any_differed |= differs
    return any_differed


@inlined
def _multiply(a: np.ndarray, left: int, b: np.ndarray, right: int, out: np.ndarray, place: int) -> None:
    for row in range(3):
        x, y, z = a[left, row, 0], a[left, row, 1], a[left, row, 2]
        for column in range(4):
            out[place, row, column] = (
                x * b[right, 0, column] + y * b[right, 1, column] + z * b[right, 2, column]
            )
        out[place, row, 3] += a[left, row, 3]


@inlined
def _invert(world: np.ndarray, node: int, out: np.ndarray) -> None:
    """Into `out[0]`. A matrix without an inverse gives the identity."""
    for row in range(3):
        a, b = (row + 1) % 3, (row + 2) % 3
        for column in range(3):
            c, d = (column + 1) % 3, (column + 2) % 3
            out[0, row, column] = (
                world[node, c, a] * world[node, d, b] - world[node, d, a] * world[node, c, b]
            )
    volume = (
        out[0, 0, 0] * world[node, 0, 0] + out[0, 0, 1] * world[node, 1, 0] + out[0, 0, 2] * world[node, 2, 0]
    )
    for row in range(3):
        out[0, row, 3] = 0
        for column in range(3):
            out[0, row, column] = out[0, row, column] / volume if volume else row == column
            out[0, row, 3] -= out[0, row, column] * world[node, column, 3] if volume else 0


@kernel
def place_joints(
    low: int,
    high: int,
    slots: np.ndarray,
    placings: np.ndarray,
    weights: np.ndarray,
    parents: np.ndarray,
    skins: tuple[np.ndarray, np.ndarray, np.ndarray],
    spans: np.ndarray,
    matrices: np.ndarray,
    shown_weights: np.ndarray,
    stamps: np.ndarray,
    version: int,
) -> None:
    """Fills in a `Poses`, and stamps the pieces that differ. One whose pose is not finite shrinks to nothing.

    Nodes are placed relative to the model's root, so that moving the whole model deforms nothing.
    """
    own_nodes, joints, binds = skins
    world, work = np.empty((len(parents), 3, 4)), np.empty((3, 3, 4))
    for slot in slots[low:high]:
        placing = placings[slot]
        for node in range(len(parents)):
            compose(placing, world, node, parents[node])
        for piece in range(len(spans)):
            if (
                spans[piece, 1] - spans[piece, 0] > 1
            ):  # joints alone place a skin, so its node's matrix is undone
                _invert(world, own_nodes[piece], work)
            differs, size = False, 0.0
            for joint in range(spans[piece, 0], spans[piece, 1]):
                if joints[joint] != NONE:
                    _multiply(world, joints[joint], binds, joint, work, 1)
                    _multiply(work, 0, work, 1, work, 2)
                source, at = (work, 2) if joints[joint] != NONE else (binds, joint)
                for entry in range(12):
                    value = np.float32(source[at, entry >> 2, entry & 3])
                    differs |= value != matrices[slot, joint, entry]
                    matrices[slot, joint, entry], size = value, size + abs(float(value))
            for target in range(spans[piece, 2], spans[piece, 3]):
                value = np.float32(weights[slot, target])
                differs |= value != shown_weights[slot, target]
                shown_weights[slot, target], size = value, size + abs(float(value))
            if not size < LARGEST:
                matrices[slot, spans[piece, 0] : spans[piece, 1]] = 0
                shown_weights[slot, spans[piece, 2] : spans[piece, 3]] = 0
            if differs:
                stamps[slot, piece] = version
