"""Type aliases that several packages share."""

from collections.abc import Callable

Size = tuple[int, int]
Progress = Callable[[str, float], object]
