"""Draws scenes onto pygame surfaces: in someone's own loop, and in raywalk's window."""

from typing import TYPE_CHECKING, Any, Self

import pygame

from engine.app.display.presenting import Presenter, byte_order_of
from engine.app.speakers import Speakers
from engine.content.checked import Strict
from engine.content.params import Bounces, bounce_limit
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings
from engine.renderer.side_views import SideViews
from engine.scene.view import view_of

if TYPE_CHECKING:
    from engine.renderer.pictures import Picture
    from engine.renderer.raster.marks import Selection
    from engine.scene.scene import Scene


class Renderer(Strict):
    """Path-traces into your own pygame loop: call `scene.advance(dt)`, then `renderer.draw(scene, screen)`.

    Other keywords become `settings`: `view`, `samples` a frame, `target_fps`, `denoise` and `seed`.
    `bounces`, if set, overrides the scene's, and `default_bounces` serves a scene that has none.
    With no count, or with "auto", there is no limit.
    """

    bounces: Bounces
    default_bounces: Bounces
    live: LiveRenderer
    sides: SideViews

    def __init__(
        self,
        *,
        bounces: Bounces = None,
        device: str | int | None = None,
        validate: bool = False,
        tracing: str = "auto",
        **settings: Any,
    ) -> None:
        screen = pygame.display.get_surface()
        chosen, order = Settings(**settings), byte_order_of(screen)
        self.bounces, self.default_bounces = bounces, None
        self._size = screen.get_size() if screen else (1, 1)
        self._presenter, self._speakers = Presenter(order), Speakers()
        self._open = lambda size: LiveRenderer(size, chosen, device, validate, order, tracing)
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def settings(self) -> Settings:
        return self.live.settings

    @property
    def converged(self) -> bool:
        """Whether the picture is finished, so that `draw` only shows it again."""
        return self.live.converged and self.sides.converged

    def draw(self, scene: Scene, surface: pygame.Surface, wait: bool = False) -> None:
        """Fills any surface or subsurface. The GPU runs a frame ahead of what is shown, unless you `wait`."""
        if not scene.started:
            scene.advance(0)
        self._speakers.play(scene)
        picture = self.trace(scene, surface.get_size()) or self.live.picture
        self.show_all(self.live.finish() if wait or picture is None else picture, surface, wait)

    def trace(self, scene: Scene, size: tuple[int, int], selected: Selection = None) -> Picture | None:
        """Submits a frame, and returns a picture if a new one is finished."""
        size = (max(size[0], 1), max(size[1], 1))
        self.live.overlay.selected = selected
        self.fit(scene, view_of(scene).screens.main_size(size))
        self.sides.draw(scene, size)
        return self.live.draw(scene)

    def fit(self, scene: Scene, size: tuple[int, int]) -> None:
        if (size := (max(size[0], 1), max(size[1], 1))) != self._size:
            self.live.resize(size)
            self._size = size
        if (bounces := self.bounces_for(scene)) != self.settings.bounces:
            self.settings.bounces = bounces

    def bounces_for(self, scene: Scene) -> int | None:
        return bounce_limit(self.bounces, scene.bounces, self.default_bounces)

    def show(self, picture: Picture, surface: pygame.Surface) -> None:
        self._presenter.show(picture, surface)

    def show_all(self, main: Picture, surface: pygame.Surface, wait: bool = False) -> None:
        """The main picture, and those of the other cameras."""
        whole = surface.get_rect()
        if self.sides.pictures and self._size != whole.size:  # a split screen
            surface.fill("black")
            self.show(main, surface.subsurface(whole.clip((0, 0), self._size)))
        else:
            self.show(main, surface)
        for cell, picture in self.sides.finish() if wait else self.sides.pictures:
            if whole.contains(cell.corner, cell.size):
                surface.fill("black", cell.rim(whole.size))
                self.show(picture, surface.subsurface(cell.corner, cell.size))

    def release(self, scene: Scene) -> None:
        """Frees a scene's GPU memory, which is otherwise kept so that switching back is instant."""
        self.sides.release(scene)
        self.live.release(scene)

    def restart(self) -> None:
        """Starts again on a new device, after a `DeviceFault`. Settings and scenes stay as they are."""
        self.live.close()
        self._start()

    def _start(self) -> None:
        self.live = self._open(self._size)
        self.sides = SideViews(self.live)

    def close(self) -> None:
        self._presenter.close()
        self._speakers.close()
        self.live.close()
