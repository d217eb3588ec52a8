"""Points and tubes: balls by the million, and balls swept along polylines."""

import functools
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from engine.content.checked import Param, same
from engine.content.colormaps import ColorMapped, map_values
from engine.content.colors import ColorRows, check_reflectances, decode_bytes, to_reflectance
from engine.content.lending import Lent, WritableArrays
from engine.content.params import to_number
from engine.content.shapes import Shape
from engine.core.kernels import kernel, spread

FARTHEST = 1e17  # squares of it stay within float32
DEFAULT_RADIUS = 0.01


@dataclass(frozen=True, eq=False)
class Balls:
    """A shape's vertices. `radii` has one row for all or one for each, and so has what `colors` gives."""

    positions: np.ndarray
    radii: np.ndarray
    colors: Callable[[slice], np.ndarray]
    line_starts: np.ndarray | None  # of tubes: the first vertex of each polyline, then the vertex count

    @functools.cached_property
    def firsts(self) -> np.ndarray:
        """The vertex at which each point or segment starts."""
        every = np.arange(len(self.positions), dtype=np.int32)
        return every if self.line_starts is None else np.delete(every, self.line_starts[1:] - 1)

    @property
    def span(self) -> int:
        """From the first vertex of a point or segment to its last."""
        return int(self.line_starts is not None)

    @property
    def count(self) -> int:
        return len(self.firsts if self.span else self.positions)

    def extremes(self, axes: np.ndarray) -> np.ndarray:
        """The least and most, as (2, 3), that three rows make of any point in a ball. Inside out if none."""
        parts = np.array(spread(_extremes, 0, len(self.positions), self.positions, self.radii, axes))
        return np.array([parts[:, 0].min(axis=0), parts[:, 1].max(axis=0)])

    @functools.cached_property
    def bounds(self) -> np.ndarray:
        box = self.extremes(np.eye(3))
        return box if box[0, 0] <= box[1, 0] else np.zeros((2, 3))

    @functools.cached_property
    def pivot(self) -> np.ndarray:
        """As a `Geometry` has it."""
        low, high = self.bounds
        centre = (low + high) / 2
        return centre if np.abs(centre).max() > 16 * (high - low).max() else np.zeros(3)


@kernel
def _extremes(low: int, high: int, positions: np.ndarray, radii: np.ndarray, axes: np.ndarray) -> np.ndarray:
    found = np.empty((2, 3))
    for axis in range(3):
        u, v, w = axes[axis, 0], axes[axis, 1], axes[axis, 2]
        least, most, stretch = np.inf, -np.inf, np.sqrt(u * u + v * v + w * w)
        for index in range(low, high):
            x, y, z = positions[index, 0], positions[index, 1], positions[index, 2]
            radius = radii[min(index, len(radii) - 1)]
            if radius >= 0 and abs(x) + abs(y) + abs(z) + radius < FARTHEST:
                middle = u * x + v * y + w * z
                least, most = min(least, middle - radius * stretch), max(most, middle + radius * stretch)
        found[0, axis], found[1, axis] = least, most
    return found


class _Ragged(NamedTuple):
    """An array, or parts of unequal `lengths` end to end."""

    joined: Any
    lengths: list[int]


class _ByVertex(Lent):
    """It also takes a list with an array for each polyline."""

    def converted(self, given: Any) -> _Ragged:
        given = list(given) if isinstance(given, Iterator) else given
        if not (lengths := _lengths_of(given)):
            return _Ragged(self.convert(given), [])
        try:
            joined = np.concatenate([part for part in given if len(part)])
        except TypeError, ValueError:
            raise ValueError("expected an array, or a list of arrays that differ only in length") from None
        return _Ragged(self.convert(joined), lengths)


def _lengths_of(given: Any) -> list[int]:
    """Of a list of unequal parts. Anything else has none."""
    is_nested = isinstance(given, list | tuple) and all(isinstance(part, Sized) for part in given)
    lengths = [len(part) for part in given if not isinstance(part, str)] if is_nested else []
    return lengths if len(set(lengths)) > 1 else []


def _numbers(array: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """A copy. Unless told, it is float32 only if that was given: survey coordinates need more digits."""
    if array.dtype.kind not in "buif":
        raise ValueError(f"expected numbers, got {array.dtype}")
    return np.array(array, dtype or (np.float32 if array.dtype == np.float32 else np.float64), order="C")


def _check_range(array: np.ndarray, low: float, wanted: str) -> None:
    if array.size and not low <= array.min() <= array.max() < FARTHEST:
        place = np.argwhere(~((array >= low) & (array < FARTHEST)))[0]
        raise ValueError(f"expected {wanted}, got {array[tuple(place)]:g} at {place.tolist()}")


def _to_positions(given: Any) -> np.ndarray:
    if not (array := np.asarray(given)).size:
        raise ValueError("the array is empty; to show nothing, hide or remove the node")
    positions = _numbers(array)
    _check_range(positions, -FARTHEST, "finite coordinates")
    return positions


def _to_radius(given: Any) -> float | np.ndarray:
    if not (array := np.asarray(given)).ndim:
        return to_number(given, 0, FARTHEST)
    radii = _numbers(array, np.float32)
    _check_range(radii, 0, "finite radii of at least 0")
    return radii


def _to_colors(given: Any) -> tuple[float, ...] | np.ndarray | None:
    if given is None:
        return None
    array = np.asarray(decode_bytes(given))
    if array.dtype.kind == "U" and array.ndim:
        names, which = np.unique(array, return_inverse=True)
        array = np.array([to_reflectance(str(name)) for name in names])[which]
    if array.ndim < 2:
        if array.size not in (1, 3, 4):
            raise ValueError(
                f"expected rows of RGB, got shape {array.shape}; one number each goes in values="
            )
        return to_reflectance(given)
    if array.shape[-1] not in (3, 4):
        raise ValueError(f"expected rows of RGB, got shape {array.shape}")
    colors = _numbers(array[..., :3], np.float32)
    _check_range(colors, 0, "finite colours of at least 0")
    check_reflectances(colors)
    return colors


def _to_values(given: Any) -> np.ndarray | None:
    return None if given is None else _numbers(np.atleast_1d(given))


class Rounds(ColorMapped, WritableArrays, Shape):
    """The arrays are copies of those given, and may be written in place. `values` win over `colors`."""

    positions: Any = _ByVertex(_to_positions)
    radius: Any = _ByVertex(_to_radius, DEFAULT_RADIUS)
    colors: Any = _ByVertex(_to_colors, None, ColorRows)
    values: Any = _ByVertex(_to_values, None)

    _positional = ("positions", "radius")
    _most: ClassVar[int]
    _built = (-1, None)
    _line_starts = cast(np.ndarray | None, None)

    def __init__(self, positions: Any, radius: Any = DEFAULT_RADIUS, **kwargs: Any) -> None:
        if kwargs.get("colors") is not None and kwargs.get("values") is not None:
            raise TypeError(f"{type(self).__name__}() takes colors or values, not both")
        super().__init__(
            **{"positions": positions, "radius": radius} | kwargs
        )  # the others must fit the first

    @property
    def balls(self) -> Balls:
        version, balls = self._built
        if balls is None or version != self.version:
            version, fresh = self.version, self._flattened()  # in this order, as another thread may edit it
            self._built = (version, fresh)  # type: ignore[assignment]
            return fresh
        return balls

    @property
    def _is_colored(self) -> bool:
        return vars(self)["colors"] is not None or vars(self)["values"] is not None

    def _mapped_values(self) -> np.ndarray | None:
        return vars(self)["values"]

    def _starts_of(self, given: _Ragged) -> np.ndarray | None:
        raise NotImplementedError

    def _assign(self, name: str, given: _Ragged) -> None:
        own, starts, stored = vars(self), self._line_starts, given.joined
        if (
            name != "positions"
            and given.lengths
            and (starts is None or np.diff(starts).tolist() != given.lengths)
        ):
            raise ValueError("the lengths of its parts are not those of the polylines")
        if name == "positions":
            starts = self._starts_of(given)
            if stored.size // 3 > self._most:
                raise ValueError(f"got {stored.size // 3:,} of them, and the limit is {self._most:,}")
        arrays = {each: own[each] for each in ("positions", "radius", "colors", "values")} | {name: stored}
        if (positions := arrays.pop("positions")) is not Param.REQUIRED:
            for each, array in arrays.items():
                if problem := _misfit(array, each == "colors", positions, starts):
                    advice = f"; to change both, give the node a new {type(self).__name__} as its shape"
                    raise ValueError(problem if each == name else f"{each} would not fit: {problem}{advice}")
        if starts is not None and not same(starts, self._line_starts):
            own.update(_line_starts=starts, positions=None)  # so that it is a change, even of equal numbers
        self._store(name, stored)
        if name == "colors" and stored is not None:
            self._store("values", None)

    def _flattened(self) -> Balls:
        own, starts = vars(self), self._line_starts
        positions, cmap = own["positions"].reshape(-1, 3), self.cmap

        def rows(given: Any, *width: int) -> np.ndarray:
            flat = np.reshape(given, (-1, *width))
            is_by_line = 1 < len(flat) < len(positions)
            return flat.repeat(np.diff(starts), axis=0) if is_by_line and starts is not None else flat

        limits = self.value_range
        colors = (1.0, 1.0, 1.0) if own["colors"] is None else own["colors"]
        source = rows(own["values"]) if limits else rows(np.asarray(colors, np.float32), 3)

        def colors_of(part: slice) -> np.ndarray:
            chosen = source[part] if len(source) > 1 else source
            return map_values(chosen, cmap, limits) if limits else chosen

        return Balls(positions, rows(np.asarray(own["radius"], np.float32)), colors_of, starts)


def _misfit(array: Any, is_color: bool, positions: np.ndarray, starts: np.ndarray | None) -> str:
    if not isinstance(array, np.ndarray):
        return ""
    shape, count = array.shape[: array.ndim - is_color], positions.size // 3
    if shape in (positions.shape[:-1], (count,)) or (starts is not None and shape == (len(starts) - 1,)):
        return ""
    each = f"{count:,} points" if starts is None else f"{len(starts) - 1:,} polylines or {count:,} vertices"
    return f"expected one for each of the {each}, got shape {array.shape}"


class Points(Rounds):
    """An exact ball at each of the (n, 3) `positions`. `radius` and `colors` are one for all or one each."""

    _most = 50_000_000

    def _starts_of(self, given: _Ragged) -> None:
        if given.lengths or given.joined.shape[1:] != (3,):
            raise ValueError(f"expected an array of shape (n, 3), got {given.joined.shape}")


class Tubes(Rounds):
    """Round tubes along one polyline (n, 3), an array (m, k, 3) of them, or a list of any lengths.

    `radius`, `colors` and `values` may be given for each polyline or for each vertex. The `positions` of a
    list of unequal polylines lie end to end.
    """

    _most = 20_000_000

    def _starts_of(self, given: _Ragged) -> np.ndarray:
        (positions, lengths), old = given, vars(self)["positions"]
        if positions.shape[-1:] != (3,) or positions.ndim not in ((2,) if lengths else (2, 3)):
            raise ValueError(f"expected a polyline (n, 3), or several, got shape {positions.shape}")
        if not lengths and self._line_starts is not None and positions.shape == old.shape:
            return self._line_starts
        sizes = np.array(lengths) if lengths else np.full(positions.shape[:-2] or 1, positions.shape[-2])
        if sizes.max() < 2:
            raise ValueError("a polyline needs at least two points")
        return np.r_[0, np.cumsum(sizes)]
