"""Clouds, smoke, fire and scans: a box of voxels that scatter light."""

import math
from typing import Any

import numpy as np

from engine.content.checked import Param
from engine.content.colormaps import DEFAULT_CMAP, Colormap, ColorMapped, Limits, to_cmap, to_limits
from engine.content.colors import RGB, check_reflectances, decode_bytes, to_linear, to_reflectance
from engine.content.params import (
    LARGEST,
    Array,
    Number,
    Numbers,
    OptionalArray,
    length,
    number,
    numbers,
    optional,
)
from engine.content.shapes import Shape

MAX_SIDE, MAX_VOXELS = 4096, 1 << 28
MOST_ANISOTROPY = 0.99
FLAME = ("black", "#8c1a00", "#ff7a14", "#ffcf6e", "#fff6e0")


class _Unchosen(str):
    """The default colour map, which differs from the same name given on purpose."""

    __slots__ = ()


def _to_grid(given: Any, least: float = -LARGEST, has_colors: bool = False) -> np.ndarray:
    """A read-only float32 copy."""
    array = np.asarray(given)
    if array.dtype.kind not in "buif":
        raise ValueError(f"expected an array of real numbers, got {array.dtype}")
    sides, rest = array.shape[:3], array.shape[3:]
    if len(sides) != 3 or rest != (3,) * has_colors:
        raise ValueError(f"expected an array of shape (x, y, z{', 3' * has_colors}), got {array.shape}")
    if not array.size:
        raise ValueError(f"the array is empty: its shape is {array.shape}")
    if max(sides) > MAX_SIDE or math.prod(sides) > MAX_VOXELS:
        raise ValueError(f"{sides} is over the limit of {MAX_SIDE:,} a side and {MAX_VOXELS:,} voxels in all")
    with np.errstate(over="ignore"):
        grid = np.array(decode_bytes(array) if has_colors else array, np.float32, order="C")
    if not least <= grid.min() <= grid.max() <= LARGEST:
        place = np.unravel_index(np.argmin((grid >= least) & (grid <= LARGEST)), grid.shape)
        found = float(array[place])
        advice = "np.clip" if math.isfinite(found) else "np.nan_to_num"
        wanted = f"numbers from {least:g} to {LARGEST:g}" if math.isfinite(found) else "finite numbers"
        raise ValueError(f"expected {wanted}, got {found:g} at {list(map(int, place))}; {advice} mends that")
    grid.flags.writeable = False
    return grid


def _to_color(given: Any) -> RGB | np.ndarray:
    if np.ndim(given) < 2:
        return to_reflectance(given)
    if np.ndim(given) == 3:
        raise ValueError("expected a colour or an (x, y, z, 3) array; numbers for `cmap` go in `values`")
    colors = _to_grid(given, 0, has_colors=True)
    check_reflectances(colors)
    return colors


def _to_emission(given: Any) -> RGB | np.ndarray:
    if np.ndim(given) < 2:
        return to_linear(given)
    return _to_grid(given, 0, has_colors=True) if np.ndim(given) > 3 else _to_grid(given)


class Volume(Shape, ColorMapped):
    """`density[x, y, z]` is the extinction a metre, in a box of `size`. Assign new arrays to change it.

    `color` is the albedo. With a `cmap` it is multiplied by the colour of `values`, or else of the density.
    `emission` is the radiance of a thick, black part: a colour, an array of them, or values for
    `emission_cmap`.
    """

    _positional = ("density", "size")

    density: Array = Param(lambda given: _to_grid(given, 0))
    size: Numbers = numbers(1, 3, low=0)
    color: Param[Any, RGB | np.ndarray] = Param(_to_color, "white")
    anisotropy: Number = number(0, -MOST_ANISOTROPY, MOST_ANISOTROPY)
    values: OptionalArray = optional(_to_grid)
    cmap: Param[Any, Colormap] = Param(to_cmap, _Unchosen(DEFAULT_CMAP))
    emission: Param[Any, RGB | np.ndarray] = Param(_to_emission, "black")
    emission_cmap: Param[Any, Colormap] = Param(to_cmap, FLAME)
    emission_clim: Param[Any, Limits | None] = optional(to_limits)
    strength: Number = length(1)

    def _mapped_values(self) -> np.ndarray | None:
        if self.values is not None or isinstance(self.cmap, _Unchosen):
            return self.values
        return self.density
