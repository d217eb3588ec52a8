"""Kernels that find changed rows of the node table and compute their world matrices."""

import math

import numpy as np

from engine.accel.bvh.layout import unsigned
from engine.content.rotations import rotation_rows
from engine.core.kernels import inlined, kernel

NONE = -1
MAX_DEPTH = 1000

VISIBLE, SOLID = 1, 2
MOVED, RECOLORED, EDITED, NEW, RESHAPED, PLACED = 1, 2, 4, 8, 16, 32

TILE = 64

_rotation_rows = inlined(rotation_rows)


@inlined
def _differs(old: float, new: float) -> bool:
    return old != new and (old == old or new == new)


@kernel
def compare(
    low: int,
    high: int,
    first: int,
    positions: np.ndarray,
    rotations: np.ndarray,
    scales: np.ndarray,
    colors: np.ndarray,
    material_color: np.ndarray,
    node_id: np.ndarray,
    seen: np.ndarray,
    dirty: np.ndarray,
) -> int:
    """Copies a block's rows into `seen`, marks those that differ, and counts them."""
    differing = 0
    for row in range(low, high):
        if node_id[row] == NONE:  # a view of a removed node may still be written to
            continue
        index = row - first
        own_color = False
        for axis in range(3):
            own_color |= colors[index, axis] != material_color[axis]
        moved = recolored = False
        for axis in range(3):
            moved |= _differs(seen[row, axis], positions[index, axis])
            moved |= _differs(seen[row, 3 + axis], rotations[index, axis])
            moved |= _differs(seen[row, 6 + axis], scales[index, axis])
            recolored |= _differs(seen[row, 9 + axis], colors[index, axis] if own_color else np.nan)
        if moved or recolored:
            for axis in range(3):
                seen[row, axis] = positions[index, axis]
                seen[row, 3 + axis] = rotations[index, axis]
                seen[row, 6 + axis] = scales[index, axis]
                seen[row, 9 + axis] = colors[index, axis] if own_color else np.nan
            dirty[row] |= MOVED * moved + RECOLORED * recolored
            differing += 1
    return differing


@inlined
def _sine_and_cosine(degrees: float) -> tuple[float, float]:
    """From the series for a quarter of the angle: as exact as `math.sin`, and several times as fast."""
    turns = degrees * (1 / 360)
    quarter, series = (turns - np.rint(turns)) * (math.pi / 2), 1.0
    for power in range(15, 1, -2):
        series = 1 - series * (quarter * quarter * (1 / (power * (power - 1))))
    sine = quarter * series
    half_sine, half_cosine = 2 * sine * math.sqrt(1 - sine * sine), 1 - 2 * sine * sine
    return 2 * half_sine * half_cosine, 1 - 2 * half_sine * half_sine


@inlined
def _turn_of(seen: np.ndarray, row: int) -> tuple[float, ...]:
    return (*_sine_and_cosine(seen[row, 3]), *_sine_and_cosine(seen[row, 4]), *_sine_and_cosine(seen[row, 5]))


@inlined
def _compose_turned(
    seen: np.ndarray, world: np.ndarray, row: int, above: int, turn: tuple[float, ...]
) -> bool:
    """Writes a row's world matrix, and says whether it is finite and has a volume."""
    r = _rotation_rows(*turn)
    # A shape flattened along one axis is still there, and its matrix must have an inverse.
    flat = 1e-6 * max(abs(seen[row, 6]), abs(seen[row, 7]), abs(seen[row, 8]))
    for column in range(4):
        if column < 3:
            scale = seen[row, 6 + column] if seen[row, 6 + column] != 0 else flat
            x, y, z = r[column] * scale, r[3 + column] * scale, r[6 + column] * scale
        else:
            x, y, z = seen[row, 0], seen[row, 1], seen[row, 2]
        if above == NONE:
            world[row, 0, column], world[row, 1, column], world[row, 2, column] = x, y, z
        else:
            for axis in range(3):
                moved = world[above, axis, 0] * x + world[above, axis, 1] * y + world[above, axis, 2] * z
                world[row, axis, column] = moved + (world[above, axis, 3] if column == 3 else 0.0)
    total = 0.0
    for column in range(9):
        total += abs(seen[row, column])
    return flat > 1e-24 and total < 1e18


@inlined
def compose(seen: np.ndarray, world: np.ndarray, row: int, above: int) -> bool:
    return _compose_turned(seen, world, row, above, _turn_of(seen, row))


@kernel
def compose_chain(placings: np.ndarray) -> np.ndarray:
    """The 4x4 world matrix of the last of a line of descendants, from their (n, 9) numbers."""
    world, matrix = np.empty((len(placings), 3, 4)), np.zeros((4, 4))
    for row in range(len(placings)):
        compose(placings, world, row, row - 1)
    for axis in range(3):
        for column in range(4):
            matrix[axis, column] = world[-1, axis, column]
    matrix[3, 3] = 1
    return matrix


@kernel
def moves_a_parent(low: int, high: int, dirty: np.ndarray, is_parent: np.ndarray) -> bool:
    found = False
    for row in range(low, high):
        found |= is_parent[row] and dirty[row] != 0
    return found


@inlined
def _settle(row: int, change: int, turn: tuple[float, ...], columns: tuple, tick: int) -> bool:
    """Places and stamps a row that has changed. Says whether that showed or hid it."""
    seen, _, parent, flags, state, world, changed_at, reshaped_at, moved_at = columns
    changed_at[row] = tick
    if change == RECOLORED:
        return False
    reshaped_at[row], above = tick, parent[row]
    before = (world[row, 0, 3], world[row, 1, 3], world[row, 2, 3])
    usable = _compose_turned(seen, world, row, above, turn)
    old = state[row]
    state[row] = flags[row] & (state[above] if above != NONE else 255) if usable else 0
    if change & NEW:
        moved_at[row] = 0
    elif change & MOVED or before != (world[row, 0, 3], world[row, 1, 3], world[row, 2, 3]):
        moved_at[row] = tick
    return old != state[row]


@kernel
def place(low: int, high: int, ancestors_too: bool, columns: tuple, tick: int) -> int:
    """Brings the rows of nodes up to date, ancestors first. Returns how many were shown or hidden by that."""
    seen, dirty, parent = columns[:3]
    chain = np.empty(MAX_DEPTH + 2, np.int32)
    state_changes = 0
    for start in range(low, high):
        depth, row = 0, start
        while row != NONE and not dirty[row] & PLACED:
            chain[depth] = row
            depth, row = depth + 1, parent[row] if ancestors_too else NONE
        for link in range(depth - 1, -1, -1):
            row = chain[link]
            above = parent[row]
            change = dirty[row] | (dirty[above] & (MOVED | EDITED) if above != NONE else 0)
            dirty[row] = change | PLACED
            if change:
                state_changes += _settle(unsigned(row), change, _turn_of(seen, row), columns, tick)
    return state_changes


@kernel
def place_shared_parents(blocks: np.ndarray, columns: tuple, tick: int) -> int:
    """Places the parents of rows in other blocks, so that threads can then take a block each.

    `blocks` has the start and stop of each.
    """
    dirty, parent, state_changes = columns[1], columns[2], 0
    for block in range(len(blocks)):
        start, stop = blocks[block, 0], blocks[block, 1]
        for row in range(start, stop):
            above = np.int64(parent[row])
            if above != NONE and not start <= above < stop and not dirty[above] & PLACED:
                state_changes += place(above, above + 1, np.bool_(True), columns, tick)  # type: ignore[arg-type]
    return state_changes


@kernel
def place_blocks(
    low: int, high: int, blocks: np.ndarray, ancestors_too: bool, columns: tuple, tick: int
) -> int:
    state_changes = 0
    for block in range(low, high):
        state_changes += place(blocks[block, 0], blocks[block, 1], ancestors_too, columns, tick)
    return state_changes


@kernel
def place_instances(low: int, high: int, columns: tuple, tick: int) -> int:
    """The same for the rows of one node that is placed. A tile's sines are found together, as vectors."""
    seen, dirty, parent = columns[:3]
    carried, state_changes = np.int64(dirty[parent[low]] & (MOVED | EDITED)), 0
    angles, sines, cosines = np.zeros(3 * TILE), np.empty(3 * TILE), np.empty(3 * TILE)
    for first in range(low, high, TILE):
        count, changes = min(TILE, high - first), carried
        for index in range(count):
            changes |= np.int64(dirty[first + index])
        if not changes:
            continue
        for index in range(count):
            for axis in range(3):
                angles[3 * index + axis] = seen[unsigned(first + index), 3 + axis]
        for index in range(3 * TILE):
            sines[index], cosines[index] = _sine_and_cosine(angles[index])
        for index in range(count):
            row, x, y, z = unsigned(first + index), 3 * index, 3 * index + 1, 3 * index + 2
            change = np.int64(dirty[row]) | carried
            if change:
                turn = sines[x], cosines[x], sines[y], cosines[y], sines[z], cosines[z]
                state_changes += _settle(row, change, turn, columns, tick)
    return state_changes
