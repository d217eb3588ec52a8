"""One clock for both renderers."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Draw = Callable[[], tuple[np.ndarray, float]]  # gives a picture on the host, and the device's milliseconds

BATCH = 64
ENOUGH_MS, MOST_CALLS = 400, 5


class Timed(NamedTuple):
    picture: np.ndarray
    ms: float
    device_ms: float


def timed(draw: Draw, enough_ms: float = ENOUGH_MS) -> Timed:
    """The median of a few calls if they are short. Warming up is the caller's job."""
    walls: list[float] = []
    devices: list[float] = []
    while not walls or (sum(walls) < enough_ms and len(walls) < MOST_CALLS):
        start = time.perf_counter()
        picture, device_ms = draw()
        walls.append(1000 * (time.perf_counter() - start))
        devices.append(device_ms)
    return Timed(picture, statistics.median(walls), statistics.median(devices))
