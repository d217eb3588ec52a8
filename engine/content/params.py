"""The kinds of attribute that values have."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from engine.content.checked import Param
from engine.content.colors import RGB, Color, to_linear
from engine.core.errors import suggestion

Number = Param[float, float]
Count = Param[int, int]
Flag = Param[bool, bool]
Text = Param[str, str]
Tint = Param[Color, RGB]
Numbers = Param[float | Sequence[float] | np.ndarray, tuple[float, ...]]
Array = Param[ArrayLike, np.ndarray]
OptionalArray = Param[ArrayLike | None, np.ndarray | None]

LARGEST = 1e30
MAX_BOUNCES = 256


def to_number(given: Any, low: float = -LARGEST, high: float = LARGEST) -> float:
    if not isinstance(given, float | int) and (isinstance(given, str) or np.ndim(given) or given is None):
        raise TypeError(f"expected a number, got {given!r}")
    value = float(given)
    if not low <= value <= high:
        limits = f"from {low:g} to {high:g}" if high < LARGEST else f"of at least {low:g}"
        raise ValueError(
            f"expected a {f'number {limits}' if low > -LARGEST else 'finite number'}, got {value:g}"
        )
    return value


def to_numbers(given: Any, count: int, low: float = -LARGEST) -> tuple[float, ...]:
    """`count` numbers; a single one stands for all."""
    parts = [given] * count if np.ndim(given) == 0 else list(given)
    if len(parts) != count:
        raise ValueError(f"expected {count} numbers, got {len(parts)}")
    return tuple(to_number(part, low) for part in parts)


def to_choice(given: Any, options: Sequence[str]) -> str:
    if not isinstance(given, str) or given.lower() not in options:
        raise ValueError(
            f"expected one of {', '.join(options)}, got {given!r}{suggestion(str(given), options)}"
        )
    return given.lower()


def to_rows(given: Any, widths: Sequence[int], dtype: DTypeLike) -> np.ndarray:
    """A read-only copy of an array whose rows have one of `widths`."""
    array = np.array(given, dtype, order="C")
    if array.size == 0:
        array = array.reshape(0, widths[0])
    if array.ndim != 2 or array.shape[1] not in widths:
        raise ValueError(
            f"expected an array of shape (n, {' or '.join(map(str, widths))}), got {array.shape}"
        )
    array.flags.writeable = False
    return array


def number(default: float, low: float = -LARGEST, high: float = LARGEST) -> Number:
    return Param(lambda given: to_number(given, low, high), default)


def fraction(default: float) -> Number:
    return number(default, 0, 1)


def length(default: float, infinite: bool = False) -> Number:
    return number(default, 0, math.inf if infinite else LARGEST)


def count(default: int, low: int, high: int) -> Count:
    return Param(lambda given: int(to_number(operator.index(given), low, high)), default)


def flag(default: bool) -> Flag:
    return Param(bool, default)


def choice(*options: str) -> Text:
    """One of `options`, the first by default."""
    return Param(lambda given: to_choice(given, options), options[0])


def tint(default: Color) -> Tint:
    return Param(to_linear, default)


def numbers(default: float | Sequence[float], size: int, low: float = -LARGEST) -> Numbers:
    return Param(lambda given: to_numbers(given, size, low), default)


def optional[Stored](convert: Callable[[Any], Stored]) -> Param[Any, Stored | None]:
    return Param(lambda given: None if given is None else convert(given), None)


Bounces = int | Literal["auto"] | None


def bounce_limit(*choices: Bounces) -> int | None:
    """The first that is given. None is no limit, which "auto" asks for in spite of later choices."""
    chosen = next((choice for choice in choices if choice is not None), None)
    if isinstance(chosen, str) and chosen != "auto":
        raise ValueError(f'bounces: expected "auto" or a whole number, got {chosen!r}')
    return None if chosen == "auto" else chosen
