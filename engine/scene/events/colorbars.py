"""The key to a colour map, over the picture."""

from typing import Any, NamedTuple

from engine.content.checked import Param
from engine.content.colormaps import DEFAULT_CMAP, ColorMapped, Limits, table_of, to_cmap, to_limits
from engine.content.params import Number, Text, Tint, choice, number, optional, tint
from engine.scene.events.labels import ANCHORS, Anchored


class Scale(NamedTuple):
    """What a bar shows. `colors` are the bytes of a colour map's table."""

    colors: bytes
    limits: Limits


def _mapped_by(source: Any) -> ColorMapped | None:
    shape = source if isinstance(source, ColorMapped) else getattr(source, "shape", None)
    return shape if isinstance(shape, ColorMapped) and not getattr(source, "removed", False) else None


def _to_source(given: Any) -> Any:
    if not (shape := _mapped_by(given)) or shape.value_range is None:
        raise ValueError(f"expected a node or a shape that was given `values`, got {given!r}")
    return given


class ColorBar(Anchored):
    """It follows the `cmap` and the range of its `source`, unless it has its own."""

    _positional = ("source", "title", "anchor")

    anchor: Text = choice(*sorted(ANCHORS, key=lambda anchor: anchor != "right"))
    source: Param[Any, Any] = optional(_to_source)
    title: Param[object, str] = Param(str, "")
    cmap: Param[Any, Any] = optional(to_cmap)
    clim: Param[Any, Limits | None] = optional(to_limits)
    length: Number = number(280, 20, 2000)
    size: Number = number(16, 4, 100)
    color: Tint = tint("white")

    _built = (None, None)

    @property
    def scale(self) -> Scale | None:
        """None while there is nothing to show."""
        shape = _mapped_by(self.source)
        state = (self.version, shape, shape and shape.version)
        if self._built[0] != state:  # the range of ten million values takes a frame's time
            self._built = (state, self._scale_of(shape))  # type: ignore[assignment]
        return self._built[1] if self.visible else None

    def _scale_of(self, shape: ColorMapped | None) -> Scale | None:
        limits, cmap = (shape.value_range, shape.cmap) if shape else (None, DEFAULT_CMAP)
        if self.source is not None and not limits:
            return None
        table = table_of(cmap if self.cmap is None else self.cmap)
        return Scale(table.tobytes(), self.clim or limits or (0, 1))
