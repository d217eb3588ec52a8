"""Screenshots, which never take the place of an existing file."""

import itertools
import logging
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pygame

from engine.core.errors import RaywalkError

log = logging.getLogger("raywalk")


def plain_stem(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", Path(name).stem)[:80]


def write_new_png(pixels: np.ndarray, folder: str, name: str) -> Path:
    """Writes to the first free NAME-0001.png."""
    from engine.assets.images import write_image

    place, stem = Path(os.path.expanduser(folder)), plain_stem(name)
    try:
        place.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = place / f"{stem}-{number:04}.png"
            try:
                path.touch(exist_ok=False)  # claims the name, even against another raywalk
            except FileExistsError:
                continue
            break
    except OSError as error:
        raise RaywalkError(f"{place}: cannot save a picture there: {error.strerror}") from None
    try:
        write_image(path, pixels)
    except BaseException:
        path.unlink()
        raise
    return path


def save_screenshot(surface: pygame.Surface, folder: str, name: str, say: Callable[[str], None]) -> None:
    """Compresses on a thread that the program waits for before it exits."""
    copy = surface.copy()

    def save() -> None:
        try:
            pixels = np.ascontiguousarray(pygame.surfarray.pixels3d(copy).swapaxes(0, 1))
            say(f"Saved {write_new_png(pixels, folder, name)}")
        except RaywalkError as error:
            log.warning("%s", error)

    threading.Thread(target=save, name="raywalk-screenshot", daemon=False).start()
