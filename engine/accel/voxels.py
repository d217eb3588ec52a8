"""Grids of voxels: packed as shaders/lib/volumes/grids.glsl reads them, and marched through on the host."""

import math

import numpy as np

from engine.core.kernels import inlined, kernel, spread

RUN = 7  # voxels along z in a texel. An eighth repeats the next one's first, so neighbours arrive together.
BRICK = 8  # voxels along each side
WHOLE = 32768.0  # the half float that stands for the top of a grid's range
FEWEST_STEPS = 48  # of a march along a whole side
MOST_SKIPPED = 8  # bricks
HALF_HIDDEN = math.log(2)  # the optical depth at which a volume counts as hit
VOXELS_A_THREAD = 1 << 17


def grid_texels(shape: tuple[int, ...]) -> int:
    """A grid of colours is one grid for each channel."""
    return shape[0] * shape[1] * -(-shape[2] // RUN) * math.prod(shape[3:])


def brick_texels(shape: tuple[int, ...]) -> int:
    return -(-math.prod(_bricks_of(shape)) // 4)


def pack_grid(grid: np.ndarray, low: float, high: float, texels: np.ndarray) -> None:
    """As half floats, from 0 at `low` to WHOLE at `high`."""
    channels = grid.reshape(*grid.shape[:3], -1)
    halves = texels.view(np.uint16).reshape(channels.shape[3], *grid.shape[:2], -1, RUN + 1)
    grain = VOXELS_A_THREAD // grid[0].size + 1
    spread(_pack, 0, len(grid), channels, float(low), WHOLE / (high - low), halves, grain=grain)


def pack_bricks(density: np.ndarray, high: float, texels: np.ndarray) -> None:
    """Each brick's least and greatest density. In place of the least, an empty one has its clearance."""
    shape = _bricks_of(density.shape)
    bricks = texels.view(np.uint16).reshape(-1, 2)[: math.prod(shape)].reshape(*shape, 2)
    grain = VOXELS_A_THREAD // (BRICK * density[0].size) + 1
    spread(_bound, 0, shape[0], density, WHOLE / high, bricks, grain=grain)
    is_clear = bricks[..., 1] == 0
    for _ in range(MOST_SKIPPED):
        for axis in range(3):
            along = is_clear.swapaxes(0, axis)
            before = along.copy()
            along[1:] &= before[:-1]
            along[:-1] &= before[1:]
        bricks[..., 0] += is_clear


def _bricks_of(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(-(-side // BRICK) for side in shape)


@inlined
def _half_bits(value: float) -> int:
    """Numba has no float16. What would be subnormal becomes 0."""
    bits = np.float32(min(max(value, 0.0), WHOLE)).view(np.int32)
    half = ((bits + 0x1000) >> 13) - (112 << 10)
    return half if half >= 0x400 else 0  # type: ignore[return-value]


@kernel
def _pack(low: int, high: int, grid: np.ndarray, zero: float, scale: float, halves: np.ndarray) -> None:
    depth = grid.shape[2]
    line = np.empty(halves.shape[3] * RUN + 1, np.uint16)
    for x in range(low, high):
        for y in range(grid.shape[1]):
            for channel in range(grid.shape[3]):
                for z in range(depth):
                    line[z] = _half_bits((grid[x, y, z, channel] - zero) * scale)
                line[depth:] = line[depth - 1]
                for run in range(halves.shape[3]):
                    for z in range(RUN + 1):
                        halves[channel, x, y, run, z] = line[run * RUN + z]


@inlined
def _reach(brick: int, side: int) -> tuple[int, int]:
    """The voxels that are blended within a brick."""
    return max(BRICK * brick - 1, 0), min(BRICK * brick + BRICK + 1, side)


@kernel
def _bound(low: int, high: int, density: np.ndarray, scale: float, bricks: np.ndarray) -> None:
    width, height, depth = density.shape
    least, most = np.empty(depth, np.float32), np.empty(depth, np.float32)
    for i in range(low, high):
        for j in range(bricks.shape[1]):
            least[:], most[:] = np.inf, 0
            for x in range(*_reach(i, width)):
                for y in range(*_reach(j, height)):
                    for z in range(depth):
                        least[z], most[z] = min(least[z], density[x, y, z]), max(most[z], density[x, y, z])
            for k in range(bricks.shape[2]):
                start, stop = _reach(k, depth)
                bricks[i, j, k, 0] = _half_bits(least[start:stop].min() * scale)
                bricks[i, j, k, 1] = _half_bits(most[start:stop].max() * scale)


@inlined
def _cell(place: float, side: int) -> tuple[int, int, float]:
    position = min(max(place * side - 0.5, 0.0), side - 1.0)
    return int(position), min(int(position) + 1, side - 1), position - int(position)


@inlined
def _trilinear(grid: np.ndarray, x: float, y: float, z: float) -> float:
    """In a box from 0 to 1."""
    left, right, across = _cell(x, grid.shape[0])
    below, above, up = _cell(y, grid.shape[1])
    back, front, out = _cell(z, grid.shape[2])
    total = 0.0
    for i, width in ((left, 1 - across), (right, across)):
        for j, height in ((below, 1 - up), (above, up)):
            total += width * height * (grid[i, j, back] * (1 - out) + grid[i, j, front] * out)
    return total


@inlined
def _half_hidden_at(density: np.ndarray, ray: np.ndarray, limit: float) -> float:
    enter, leave, steps_a_metre = 0.0, limit, 0.0
    for axis in range(3):
        start, rate = ray[0, axis], ray[1, axis] or 1e-30
        enter = max(enter, min(-start / rate, (1 - start) / rate))
        leave = min(leave, max(-start / rate, (1 - start) / rate))
        steps_a_metre = max(steps_a_metre, abs(rate) * max(density.shape[axis], FEWEST_STEPS))
    if not enter < leave or not math.isfinite(ray[0, 0] + ray[0, 1] + ray[0, 2] + ray[1, 0] + leave):
        return math.inf
    steps, left = math.ceil((leave - enter) * steps_a_metre), HALF_HIDDEN
    stride = (leave - enter) / steps
    for step in range(steps):
        t = enter + (step + 0.5) * stride
        here = _trilinear(
            density, ray[0, 0] + t * ray[1, 0], ray[0, 1] + t * ray[1, 1], ray[0, 2] + t * ray[1, 2]
        )
        if here * stride >= left:
            return enter + step * stride + left / here
        left -= here * stride
    return math.inf


@kernel
def cast(
    low: int, high: int, density: np.ndarray, rays: np.ndarray, limits: np.ndarray, found: np.ndarray
) -> None:
    """Where half of the light along each ray is stopped, and how the density falls there.

    `rays` are origins and directions in the box from 0 to 1. `found` gets rows of a slope and a distance.
    """
    for index in range(low, high):
        ray = rays[index]
        distance = found[index, 3] = _half_hidden_at(density, ray, limits[index])
        if distance == math.inf:
            continue
        x, y, z = ray[0] + distance * ray[1]
        for axis in range(3):
            step = 1 / density.shape[axis]
            i, j, k = step * (axis == 0), step * (axis == 1), step * (axis == 2)
            fall = _trilinear(density, x - i, y - j, z - k) - _trilinear(density, x + i, y + j, z + k)
            found[index, axis] = fall / step
