"""A camera's picture as a texture."""

from typing import Any, ClassVar, Self

import numpy as np

from engine.content.checked import Param
from engine.content.params import to_number, to_numbers
from engine.content.textures import Image, PassingImage, Texture, to_image
from engine.core.types import Size

MOST_SIDE = 4096
BLANK = np.zeros((1, 1, 3), np.uint8)


def to_camera(given: Any) -> Any:
    if not hasattr(given, "intrinsics"):
        raise TypeError(f"expected a Camera, got {given!r}")
    return given


def _to_size(given: Any) -> Size:
    width, height = (round(to_number(side, 1, MOST_SIDE)) for side in to_numbers(given, 2))
    return width, height


class Feed(Texture):
    """What a camera sees, as the window would show it. The renderer keeps `image` current while in use."""

    _positional = ("camera", "size")
    _is_in_use: ClassVar[bool] = False  # anywhere in this process; until then no scene is searched for one

    image: Param[Any, Image] = Param(to_image, BLANK)
    camera: Param[Any, Any] = Param(to_camera)
    size: Param[Any, Size] = Param(_to_size, (256, 256))

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        Feed._is_in_use = True
        return super().__new__(cls)


def show_on(feed: Feed, pixels: np.ndarray) -> None:
    feed.image = pixels.view(PassingImage)
