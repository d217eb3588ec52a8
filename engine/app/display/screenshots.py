"""Screenshots, which never take the place of an existing file."""

import itertools
import logging
import os
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path

import numpy as np
import pygame

from engine.app.display.notices import Notices
from engine.core import jobs
from engine.core.errors import RaywalkError
from engine.core.names import plain_stem

log = logging.getLogger("raywalk")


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


class Screenshots:
    """Compresses them on other threads, so that no frame waits."""

    def __init__(self, folder: Callable[[], str], notices: Notices) -> None:
        self._folder, self._notices = folder, notices
        self._saving: list[Future[None]] = []

    def save(self, surface: pygame.Surface, name: str) -> None:
        self._saving = [job for job in self._saving if not job.done()]
        self._saving.append(jobs.submit(jobs.Lane.IMAGES, self._write, surface.copy(), name))

    def finish(self) -> None:
        wait(self._saving)

    def _write(self, copy: pygame.Surface, name: str) -> None:
        try:
            pixels = np.ascontiguousarray(pygame.surfarray.pixels3d(copy).swapaxes(0, 1))
            self._notices.say(f"Saved {write_new_png(pixels, self._folder(), name)}")
        except (RaywalkError, MemoryError) as error:
            log.warning("%s", str(error) or "There is no memory left to save a screenshot")
