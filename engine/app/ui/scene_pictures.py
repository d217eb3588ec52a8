"""Small pictures for the scene menu. A scene that brings none is remembered as the window last showed it."""

import contextlib
import time
from concurrent.futures import Future, wait
from pathlib import Path

import pygame

from engine.app.background.live_config import LiveConfig
from engine.app.device.host import RendererHost
from engine.app.display.layer import Layer
from engine.app.display.window import Window
from engine.app.loading.director import Director
from engine.app.viewport.viewport import Viewport
from engine.core import jobs, locations
from engine.core.errors import RaywalkError
from engine.core.types import Size
from engine.project.config import SceneEntry

SIZE = (320, 180)
MOST_REMEMBERED = 200
# The first frames may be another scene's, and are noisy.
FEWEST_FRAMES, SETTLING_SECONDS = 4, 2


class ScenePictures(Layer):
    """It lies just above the viewport, so it sees no text or panel. `version` rises with each new one."""

    def __init__(
        self, window: Window, config: LiveConfig, director: Director, host: RendererHost, viewport: Viewport
    ) -> None:
        self._window, self._config, self._director = window, config, director
        self._host, self._viewport = host, viewport
        self.version = 0
        self._loaded: dict[str, pygame.Surface | None] = {}
        self._saving: list[Future[None]] = []
        self._watched: object = None
        self._frames, self._since = 0, 0.0
        self._is_wanted = self._is_due = False

    def picture_of(self, entry: SceneEntry) -> pygame.Surface | None:
        if entry.identity not in self._loaded:
            self._loaded[entry.identity] = _read(_own_file(entry) or _remembered_file(entry))
        return self._loaded[entry.identity]

    def update(self, dt: float) -> None:
        opened, viewport = self._director.current, self._viewport
        if not opened or not opened.built:
            return
        if (watched := (opened.entry.identity, id(opened.built))) != self._watched:
            self._watched, self._frames, self._since = watched, 0, time.perf_counter()
            is_listed = opened.entry.name in self._config.now.scenes and not opened.entry.is_level
            self._is_wanted, self._is_due = is_listed and not _own_file(opened.entry), False
        if self._is_wanted and (renderer := self._host.renderer):
            self._frames += viewport.fresh is not None
            has_waited = (
                self._frames >= FEWEST_FRAMES and time.perf_counter() > self._since + SETTLING_SECONDS
            )
            is_plain = viewport.panes.layout == "traced" and renderer.settings.view == "path"
            self._is_due = is_plain and (has_waited or (viewport.idle and self._frames > 0))
            self._window.redraw |= self._is_due

    def draw(self, surface: pygame.Surface) -> None:
        if self._is_due and (opened := self._director.current):
            self._is_wanted = self._is_due = False
            picture = self._loaded[opened.entry.identity] = fitted(surface, SIZE)
            self.version += 1
            if file := _remembered_file(opened.entry):
                self._saving = [job for job in self._saving if not job.done()]
                self._saving.append(jobs.submit(jobs.Lane.IMAGES, _remember, picture.copy(), file))

    def close(self) -> None:
        wait(self._saving)


def fitted(picture: pygame.Surface, size: Size) -> pygame.Surface:
    """The largest part of its middle that has this shape, scaled to this size."""
    part = pygame.Rect((0, 0), size).fit(picture.get_rect())
    part.size = (max(part.width, 1), max(part.height, 1))
    middle = picture.subsurface(part.clamp(picture.get_rect()))
    if middle.get_bitsize() < 24:
        middle = middle.convert(32)
    return pygame.transform.smoothscale(middle, size)


def _own_file(entry: SceneEntry) -> Path | None:
    files = (entry.file.parent / "menu" / f"{entry.name}{suffix}" for suffix in (".jpg", ".png"))
    with contextlib.suppress(OSError):  # a name may be too long for a file
        return next((file for file in files if file.is_file()), None)
    return None


def _remembered_file(entry: SceneEntry) -> Path | None:
    return locations.CACHE and locations.CACHE / "menu" / f"{entry.identity}.jpg"


def _read(file: Path | None) -> pygame.Surface | None:
    try:
        return fitted(pygame.image.load(file), SIZE) if file else None
    except OSError, pygame.error:
        return None


def _remember(picture: pygame.Surface, file: Path) -> None:
    """A cache that cannot be written costs only the picture."""
    from engine.assets.images import write_image

    with contextlib.suppress(OSError, RaywalkError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_image(file, pygame.surfarray.array3d(picture).swapaxes(0, 1))
        for old in sorted(file.parent.glob("*.jpg"), key=lambda each: each.stat().st_mtime)[
            :-MOST_REMEMBERED
        ]:
            old.unlink()
