"""Colour maps, which turn numbers into colours. Their names are matplotlib's and many more, from `cmap`."""

import functools
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.content.checked import Param, Value
from engine.content.colors import linear_to_srgb, srgb_to_linear, to_reflectance
from engine.content.params import optional, to_numbers
from engine.core.errors import suggestion

Colormap = str | np.ndarray  # a name, or a table
Limits = tuple[float, float]

DEFAULT_CMAP = "viridis"
LEVELS = 256
NO_VALUE = (0.2, 0.2, 0.2)  # the colour of NaN
_TINY, _HUGE = 1e-200, np.float64(1e29)  # data files mark a gap with a number beyond this
_FAR = 1000  # lengths of a colour map; the device keeps a share as a half float
_CHUNK = 1 << 20  # values at a time, so that ten million need no large temporaries


def to_cmap(given: Any) -> Colormap:
    """A name, a list of colours to blend evenly, or a colour map of matplotlib or `cmap`."""
    if isinstance(given, str):
        if given != DEFAULT_CMAP:  # which every shape has, and few use
            table_of(given)
        return given
    if callable(given):
        return _sampled(given)
    if not isinstance(given, list | tuple | np.ndarray) or len(given) < 2:
        raise ValueError(f"expected a colour map's name or a list of at least two colours, got {given!r}")
    stops = linear_to_srgb([to_reflectance(color) for color in given])  # blended as the eye sees them
    places = np.linspace(0, 1, len(stops))
    return _sampled(lambda shares: np.stack([np.interp(shares, places, each) for each in stops.T], axis=-1))


def to_limits(given: Any) -> Limits:
    if np.shape(given) != (2,):
        raise ValueError(f"expected the values (low, high) at the ends of the colour map, got {given!r}")
    low, high = to_numbers(given, 2)
    if high - low <= _TINY:
        raise ValueError(f"expected low below high, got {given!r}; a name that ends in _r reverses a map")
    return low, high


def table_of(cmap: Colormap) -> np.ndarray:
    """Read-only linear float32 (LEVELS, 3)."""
    return _named(cmap) if isinstance(cmap, str) else cmap


def range_of(values: ArrayLike) -> Limits:
    """From the least value to the greatest, ignoring NaN and huge ones. Equal values are in the middle."""
    given = np.asarray(values)
    if not given.size:
        return 0.0, 1.0
    low, high = float(given.min()), float(given.max())
    if not -_HUGE <= low <= high <= _HUGE:
        return range_of(given[np.abs(given) <= _HUGE])
    margin = 0.0 if high - low > _TINY else abs(low) / 2 if abs(low) > 2 * _TINY else 0.5
    return low - margin, high + margin


def shares_of(values: np.ndarray, clim: Limits | None) -> np.ndarray:
    """Where each value lies on a colour map, which runs from 0 to 1. Those outside it are not at its ends."""
    low, high = clim or range_of(values)
    with np.errstate(over="ignore"):
        return ((values.astype(np.float64) - low) / (high - low)).clip(-_FAR, _FAR).astype(np.float32)


def map_values(values: ArrayLike, cmap: Any = DEFAULT_CMAP, clim: Any = None) -> np.ndarray:
    """Linear float32 RGB for each value. `clim` has the values at the map's ends, by default the extremes."""
    given = np.asarray(values)
    if given.dtype.kind not in "buif":
        raise ValueError(f"values: expected real numbers, got {given.dtype}")
    low, high = range_of(given) if clim is None else to_limits(clim)
    is_table = isinstance(cmap, np.ndarray) and cmap.shape == (LEVELS, 3) and not cmap.flags.writeable
    table = np.vstack([cmap if is_table else table_of(to_cmap(cmap)), NO_VALUE], dtype=np.float32)
    flat, colors = given.reshape(-1), np.empty((given.size, 3), np.float32)
    for start in range(0, flat.size, _CHUNK):
        part = slice(start, start + _CHUNK)
        shares = (flat[part].astype(np.float64).clip(low, high) - low) / (high - low)
        levels = np.minimum(shares * LEVELS, LEVELS - 1)
        levels[np.isnan(levels)] = LEVELS
        table.take(levels.astype(np.intp), axis=0, out=colors[part], mode="clip")
    return colors.reshape(*given.shape, 3)


class ColorMapped(Value):
    """Something that may be coloured by values, and so can have a colour bar."""

    _: KW_ONLY
    cmap: Param[Any, Colormap] = Param(to_cmap, DEFAULT_CMAP)
    clim: Param[Any, Limits | None] = optional(to_limits)

    @property
    def value_range(self) -> Limits | None:
        """The values at the ends of the colour map, or None if nothing is coloured by value."""
        values = self._mapped_values()
        return None if values is None else self.clim or range_of(values)

    def _mapped_values(self) -> np.ndarray | None:
        raise NotImplementedError


def _sampled(srgb_at: Callable[[np.ndarray], Any]) -> np.ndarray:
    encoded = np.asarray(srgb_at(np.linspace(0, 1, LEVELS)), np.float64)
    if encoded.shape not in ((LEVELS, 3), (LEVELS, 4)) or not np.isfinite(encoded).all():
        raise ValueError("a colour map's function must give a row of sRGB for each number in an array")
    table = srgb_to_linear(encoded[:, :3].clip(0, 1)).astype(np.float32)
    table.flags.writeable = False
    return table


@functools.lru_cache(64)
def _named(name: str) -> np.ndarray:
    import cmap

    catalog, forwards = cmap.Colormap.catalog(), name.removesuffix("_r")
    try:
        qualified = catalog.resolve(forwards)  # or the library warns of namesakes
    except KeyError:
        raise ValueError(f"unknown colour map {name!r}{suggestion(forwards, catalog.short_keys())}") from None
    return _sampled(cmap.Colormap(qualified + name[len(forwards) :]))
