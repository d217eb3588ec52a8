"""Interpolates keyframes as glTF defines it, and blends poses."""

import math
from collections.abc import Sequence

import numpy as np

from engine.content.model import Curve
from engine.core.kernels import inlined

INTERPOLATIONS = ("STEP", "LINEAR", "CUBICSPLINE")
_LINEAR, _CUBIC = 1, 2

# The first and last key, the first value, the numbers in a value, and where in a pose they go.
CURVE = np.dtype(
    [(name, "i8") for name in ("first", "last", "values", "width", "place", "interpolation", "is_rotation")]
)

Keyframes = tuple[np.ndarray, np.ndarray, np.ndarray]  # curves, times and values


def packed(curves: Sequence[tuple[Curve, int, bool]]) -> Keyframes:
    """Each curve comes with its place in a pose, and whether it holds quaternions."""
    records, key, value = np.zeros(len(curves), CURVE), 0, 0
    for index, (curve, place, is_rotation) in enumerate(curves):
        kind, last = INTERPOLATIONS.index(curve.interpolation), key + len(curve.times) - 1
        records[index] = (key, last, value, curve.values.shape[-1], place, kind, is_rotation)
        key, value = last + 1, value + curve.values.size
    times = np.concatenate([np.zeros(0), *(curve.times for curve, _, _ in curves)])
    return records, times, np.concatenate([np.zeros(0), *(curve.values.ravel() for curve, _, _ in curves)])


@inlined
def slerp(a: np.ndarray, start: int, b: np.ndarray, end: int, t: float, out: np.ndarray, place: int) -> None:
    """From the quaternion at `a[start]` to that at `b[end]`, the short way round."""
    cosine = 0.0
    for part in range(4):
        cosine += a[start + part] * b[end + part]
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-6)
    leaving, arriving = math.sin((1 - t) * angle), math.copysign(math.sin(t * angle), cosine)
    for part in range(4):
        out[place + part] = a[start + part] * leaving + b[end + part] * arriving


@inlined
def sample(keyframes: Keyframes, index: int, time: float, pose: np.ndarray) -> None:
    """Writes one curve's value. Outside its keys it holds its first or last. Rotations have any length."""
    curves, times, values = keyframes
    curve = curves[index]
    key, last, width, place = curve["first"], curve["last"], curve["width"], curve["place"]
    while key < last:
        middle = (key + last + 1) >> 1
        key, last = (middle, last) if times[middle] <= time else (key, middle - 1)
    is_between = key < curve["last"] and times[key] < time
    is_cubic = curve["interpolation"] == _CUBIC
    stride = 3 * width if is_cubic else width
    start = curve["values"] + (key - curve["first"]) * stride + (width if is_cubic else 0)
    if not is_between or not (is_cubic or curve["interpolation"] == _LINEAR):
        for part in range(width):
            pose[place + part] = values[start + part]
        return
    end, span = start + stride, times[key + 1] - times[key]
    t = (time - times[key]) / span
    if curve["is_rotation"] and not is_cubic:
        slerp(values, start, values, end, t, pose, place)
        return
    for part in range(width):
        a, b = values[start + part], values[end + part]
        if is_cubic:
            tangents = values[start + width + part] * (t - 1) + values[end - width + part] * t
            pose[place + part] = a + (b - a) * t * t * (3 - 2 * t) + t * (t - 1) * span * tangents
        else:
            pose[place + part] = a + (b - a) * t
