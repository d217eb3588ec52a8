"""The traced and the raster picture: where each is in the window, its camera, and which has the input."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pygame

from engine.app.display.window import Window
from engine.app.loading.director import Director
from engine.app.viewport.timing import FrameTimes
from engine.core.signatures import signature_of
from engine.core.types import Size
from engine.scene.cameras import lenses

if TYPE_CHECKING:
    from engine.renderer.pictures import Picture
    from engine.scene.cameras.camera import Camera
    from engine.scene.cameras.screens import Screens
    from engine.scene.physics.hits import Hit
    from engine.scene.scene import Scene

LAYOUTS = ("traced", "raster", "split")
DIVIDER = 2


@dataclass(eq=False)
class Pane:
    """`picture` is the one on screen, and `fresh` is that too in the frame when it is new.

    `rect` is its camera's part of its `area`, which is all of it unless the scene splits the screen.
    """

    name: str
    own_size: Callable[[Size], Size] = lambda size: size
    area: pygame.Rect = field(default_factory=lambda: pygame.Rect(0, 0, 1, 1))
    times: FrameTimes = field(default_factory=FrameTimes)
    picture: Picture | None = None
    fresh: Picture | None = None
    converged: bool = False
    screenshots: int = 0  # asked for and not yet taken

    @property
    def rect(self) -> pygame.Rect:
        return pygame.Rect(self.area.topleft, self.own_size(self.area.size))


class Panes:
    """`shown` go from left to right, and `active` is the one that the pointer was last over."""

    def __init__(self, window: Window, director: Director, layout: str) -> None:
        self._window, self._director = window, director
        self.traced, self.raster = Pane("traced", self._main_size), Pane("raster")
        self.layout, self.shown, self.active = "traced", [self.traced], self.traced
        self.linked = True
        self.show(layout)
        window.on_layout.append(self.arrange)

    def show(self, layout: str) -> None:
        self.layout = layout
        self.shown = [pane for pane in (self.traced, self.raster) if layout in (pane.name, "split")]
        self.arrange()
        self.active = self.shown[0]
        self._point(pygame.mouse.get_pos())
        for pane in (self.traced, self.raster):
            pane.times, pane.fresh = FrameTimes(), None
            pane.picture = pane.picture if pane in self.shown else None

    def arrange(self) -> None:
        width, height = self._window.style.window
        if len(self.shown) == 1:
            self.shown[0].area = pygame.Rect(0, 0, width, height)
        else:
            half = max((width - self._window.style.px(DIVIDER)) // 2, 1)  # equal, so that pixels correspond
            self.traced.area = pygame.Rect(0, 0, half, height)
            self.raster.area = pygame.Rect(width - half, 0, half, height)
        self._window.redraw = True

    def forget_pictures(self) -> None:
        for pane in (self.traced, self.raster):
            pane.picture = pane.fresh = None
        self._window.redraw = True

    def activate(self, pane: Pane) -> None:
        self.active, self._window.redraw = pane, True

    def link(self, linked: bool) -> None:
        """Cameras that join again go to the traced one."""
        self.linked = linked
        if opened := self._director.current:
            opened.second_camera = None

    def track(self, event: pygame.event.Event) -> None:
        """A drag stays with the pane that it began in."""
        if event.type == pygame.MOUSEBUTTONDOWN or (
            event.type == pygame.MOUSEMOTION and not any(event.buttons)
        ):
            self._point(event.pos)

    def record(self, frame_ms: float, flip_ms: float) -> None:
        """Side by side they share a frame, so each is charged only its own work."""
        for pane in self.shown:
            if picture := pane.fresh:
                own = sum(picture.pass_ms.values()) if len(self.shown) > 1 else 0
                pane.times.record(
                    own + pane.times.blit_ms if own else frame_ms, picture, flip_ms, pane is self.traced
                )

    def camera(self, pane: Pane | None = None) -> Camera:
        """The active pane's by default. There must be a scene."""
        opened = self._director.current
        assert opened is not None and opened.scene is not None
        if self.linked or (pane or self.active) is self.shown[0]:
            return opened.scene.camera
        if opened.second_camera is None:
            opened.second_camera = _free_copy(opened.scene.camera)
        return opened.second_camera

    def pixel(self, pointer: tuple[int, int]) -> tuple[float, float]:
        """In the active pane: the middle of the pixel under the pointer, or its own while that is hidden."""
        rect = self.active.rect
        if self._window.steering:
            return rect.width / 2, rect.height / 2
        return pointer[0] - rect.left + 0.5, pointer[1] - rect.top + 0.5

    def hit_at(self, scene: Scene, pixel: tuple[float, float]) -> Hit | None:
        """What the active pane shows there, through whichever camera."""
        if self.active is self.traced and not self._window.steering:
            for cell in reversed(_screens_of(scene).cells(self.traced.area.size)):
                if cell.holds(pixel):
                    inner = (pixel[0] - cell.corner[0], pixel[1] - cell.corner[1])
                    return lenses.hit_at(scene, cell.camera, inner, cell.size)
        return lenses.hit_at(scene, self.camera(), pixel, self.active.rect.size)

    def _main_size(self, size: Size) -> Size:
        return _screens_of(scene).main_size(size) if (scene := self._director.scene) else size

    def _point(self, pointer: tuple[int, int]) -> None:
        for pane in self.shown:
            if pane is not self.active and pane.area.collidepoint(pointer) and not self._window.steering:
                self.activate(pane)


def _screens_of(scene: Scene) -> Screens:
    from engine.scene.view import view_of  # imports numba, which the window must not wait for

    return view_of(scene).screens


def _free_copy(camera: Camera) -> Camera:
    """Walking and following belong to the scene's own camera, so the copy flies or orbits."""
    free = type(camera)()
    for name in ("position", "rotation", *signature_of(type(camera)).parameters):
        setattr(free, name, getattr(camera, name))
    free.target, free.mode = None, "orbit" if camera.mode == "orbit" else "fly"
    return free
