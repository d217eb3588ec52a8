"""What a render can give beside its colour (AOVs). shaders/passes/pathtrace/aov.comp fills them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from engine.core.errors import suggestion
from engine.core.types import Size
from engine.scene.view import SceneView

Arrays = dict[str, np.ndarray]


class Plane(NamedTuple):
    """What the shader writes: the mean over the pixel, or if `is_exact` the value at its centre."""

    channels: int
    is_exact: bool
    dtype: type = np.float32
    missing: float = 0  # where no surface is met, or an interrupted render did not get to

    def blank(self, size: Size) -> np.ndarray:
        shape = (size[1], size[0], self.channels)[: 2 + (self.channels > 1)]
        return np.full(shape, self.missing, self.dtype) if self.missing else np.zeros(shape, self.dtype)


PLANES = {
    "alpha": Plane(1, is_exact=False),
    "albedo": Plane(3, is_exact=False),
    "depth": Plane(1, is_exact=True, missing=np.inf),
    "normal": Plane(3, is_exact=True),
    "instance": Plane(1, is_exact=True, dtype=np.int32, missing=-1),
    "element": Plane(2, is_exact=True, dtype=np.int32, missing=-1),  # the instance, and its point or segment
}


class Output(NamedTuple):
    plane: str
    convert: Callable[[np.ndarray, SceneView], np.ndarray] = lambda values, _: values


COLOR = "color"
OUTPUTS = {
    "alpha": Output("alpha"),
    "albedo": Output("albedo"),
    "depth": Output("depth"),
    "normal": Output("normal"),
    "id": Output("instance", lambda rows, view: view.identify(rows)[0]),
    "index": Output("element", lambda pairs, view: view.indices(pairs[..., 0], pairs[..., 1])),
}


def checked_outputs(wanted: str | Iterable[str]) -> list[str]:
    """From a list of names, or from one text with commas between them."""
    known = [COLOR, *OUTPUTS]
    if isinstance(wanted, str):
        wanted = [name for name in wanted.split(",") if name.strip()]
    elif not isinstance(wanted, Iterable):
        raise TypeError(f"outputs must be a list of names, got {wanted!r}")
    names = list(dict.fromkeys(str(name).strip().lower() for name in wanted))
    for name in names:
        if name not in known:
            raise ValueError(
                f"there is no output {name!r}{suggestion(name, known)}. They are {', '.join(known)}"
            )
    if not names:
        raise ValueError(f"outputs names none of {', '.join(known)}")
    return names


def plane_starts(outputs: Iterable[str], pixels: int) -> tuple[dict[str, int], int]:
    """The word at which each plane that is needed starts in the buffer, and the words of them all."""
    starts, end = {}, 0
    for name in dict.fromkeys(OUTPUTS[output].plane for output in outputs if output != COLOR):
        starts[name], end = end, end + PLANES[name].channels * pixels
    return starts, end
