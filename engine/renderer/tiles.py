"""The host's arrays for a still, and how its tiles come back into them."""

import numpy as np

from engine.core.kernels import spread
from engine.renderer.outputs import COLOR, PLANES, Arrays, plane_starts
from engine.renderer.passes.pathtrace import AOVS
from engine.renderer.passes.readback import pixels_of
from engine.renderer.runtime.frame import Frame
from engine.renderer.still import Still, Tile

COPIED_BYTES_A_THREAD = 2 << 20


def empty_planes(still: Still, is_bytes: bool) -> Arrays:
    shape, planes = (still.size[1], still.size[0]), {}
    if COLOR in still.outputs:
        planes[COLOR] = np.zeros((*shape, 3), np.uint8 if is_bytes else np.float32)
    for name in plane_starts(still.outputs, 0)[0]:
        planes[name] = PLANES[name].blank(still.size)
    return planes


def copy_tile(frame: Frame, tile: Tile, starts: dict[str, int], planes: Arrays) -> None:
    (width, height), (x, y), (columns, rows) = tile.region.size, tile.corner, tile.size
    left, top = x - tile.region.corner[0], y - tile.region.corner[1]
    made = {} if (pixels := pixels_of(frame)) is None else {COLOR: pixels}
    for name, start in starts.items():
        channels, dtype = PLANES[name].channels, PLANES[name].dtype
        made[name] = (
            frame.results[AOVS]
            .view(dtype)[start : start + channels * width * height]
            .reshape(height, width, -1)
        )
    for name, values in made.items():
        source, target = (
            values[top : top + rows, left : left + columns],
            planes[name][y : y + rows, x : x + columns],
        )
        grain = COPIED_BYTES_A_THREAD // target[0].nbytes + 1
        spread(_copy_rows, 0, rows, source, target.reshape(rows, columns, -1), grain=grain)


def _copy_rows(low: int, high: int, source: np.ndarray, target: np.ndarray) -> None:
    if source.shape == target.shape:
        target[low:high] = source[low:high]
    else:  # numpy takes three bytes of every four many times faster a channel at a time
        for channel in range(target.shape[2]):
            target[low:high, :, channel] = source[low:high, :, channel]
