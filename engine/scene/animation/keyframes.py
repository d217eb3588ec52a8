"""Interpolates keyframes as glTF defines it, for many tracks at once."""

from collections.abc import Sequence

import numpy as np

from engine.content.model import Curve


class Keyframes:
    """Tracks of one width, packed end to end."""

    def __init__(self, tracks: Sequence[Curve], are_quaternions: bool) -> None:
        self._are_quaternions = are_quaternions
        lengths = np.array([len(track.times) for track in tracks])
        self._last = np.cumsum(lengths) - 1
        self._first = self._last - lengths + 1
        self._times = np.concatenate([track.times for track in tracks])
        # Complex numbers sort by real part first, so that one search finds the key in every track.
        self._order = np.repeat(np.arange(len(tracks)), lengths) + 1j * self._times
        self._steps = np.array([track.interpolation == "STEP" for track in tracks])
        self._cubic = np.array([track.interpolation == "CUBICSPLINE" for track in tracks])
        self._values = np.concatenate(
            [t.values if t.values.ndim == 3 else t.values[:, None] * np.c_[[0, 1, 0]] for t in tracks]
        )

    def at(self, time: float) -> np.ndarray:
        """A row for each track. Outside its keys a track holds its first or last value."""
        found = np.searchsorted(self._order, np.arange(len(self._last)) + 1j * time, "right") - 1
        before = np.maximum(found, self._first)
        after = np.minimum(found + 1, self._last)
        span = self._times[after] - self._times[before]
        t = np.where(self._steps | (span <= 0), 0, (time - self._times[before]) / np.where(span > 0, span, 1))
        t, span = t[:, None], span[:, None]
        start, end = self._values[before, 1], self._values[after, 1]
        values = _slerp(start, end, t) if self._are_quaternions else start + (end - start) * t
        if self._cubic.any():
            leaving, arriving = self._values[before, 2] * span, self._values[after, 0] * span
            curve = (
                start + (end - start) * t * t * (3 - 2 * t) + t * (t - 1) * (leaving * (t - 1) + arriving * t)
            )
            values = np.where(self._cubic[:, None], curve, values)
        return values


def _slerp(start: np.ndarray, end: np.ndarray, t: np.ndarray) -> np.ndarray:
    """The short way round. The result is not of unit length."""
    cosine = (start * end).sum(axis=1, keepdims=True)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-6)
    return start * np.sin((1 - t) * angle) + end * np.copysign(np.sin(t * angle), cosine)
