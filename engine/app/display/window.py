"""The window itself: its surface and layout, fullscreen, and who has the mouse."""

import functools
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable

import pygame

from engine.app.display.pacing import Pacer, opengl_is_software
from engine.app.display.style import Style
from engine.core.errors import RaywalkError
from engine.core.types import Size

INVISIBLE_DRIVERS = ("offscreen", "dummy")
DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")


class NoDisplay(RaywalkError):
    pass


class Window:
    """Set `redraw` to have it drawn in this frame. `on_layout` are called when `style` is replaced."""

    takes_files = True  # that are dropped on it

    def __init__(
        self, size: Size, fullscreen: bool = False, title: str | None = None, vsync: bool | None = False
    ) -> None:
        """A `title` is kept whatever the scene. `vsync=None` asks for it where a GPU would do the waiting."""
        is_cocoa = sys.platform == "darwin" and os.environ.get("SDL_VIDEODRIVER") not in INVISIBLE_DRIVERS
        if is_cocoa and threading.current_thread() is not threading.main_thread():
            raise RaywalkError("On macOS only the main thread can open a window")
        os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")  # real pixels, so text is crisp
        os.environ.setdefault("SDL_VIDEO_X11_WMCLASS", "raywalk")
        os.environ.setdefault("SDL_VIDEO_ALLOW_SCREENSAVER", "1")
        self.title = title
        self.minimized = self.captured = self.fullscreen = False
        self.is_open = self.redraw = True
        self.on_layout: list[Callable[[], None]] = []
        self._looking, self._docked = False, 0.0
        self._pointer = (0, 0)
        self._next_size: Size | None = None
        try:
            if sys.platform == "linux" and not any(map(os.environ.get, DISPLAY_VARIABLES)):
                raise pygame.error("DISPLAY is not set")
            pygame.display.init()
            driver = pygame.display.get_driver()
            if driver in INVISIBLE_DRIVERS and os.environ.get("SDL_VIDEODRIVER") != driver:
                raise pygame.error("no screen was found")
            if driver == "x11":
                # Without vsync, SDL would send each frame through OpenGL for nothing, often in software.
                os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
            pygame.font.init()
            has_vsync = (
                vsync is not False and driver not in INVISIBLE_DRIVERS and self._open_with_vsync(size, vsync)
            )
            if not has_vsync:
                self._open(size)
        except pygame.error as error:
            pygame.display.quit()
            raise NoDisplay(f"there is no display to open a window on ({error})") from None
        pygame.key.stop_text_input()  # or a held key opens the input method's accent menu
        self.style, self.pacer = Style(self.size), Pacer(has_vsync)
        if fullscreen:
            self.toggle_fullscreen()

    def _open(self, size: Size, flags: int = 0, vsync: bool = False) -> None:
        pygame.display.set_icon(_icon())
        pygame.display.set_caption(self.title or "raywalk")
        pygame.display.set_mode(size, pygame.RESIZABLE | flags, vsync=vsync)

    def _open_with_vsync(self, size: Size, is_forced: bool | None) -> bool:
        """The window is hidden until it is known to stay."""
        try:
            with warnings.catch_warnings(action="error"):  # pygame warns of a renderer that has no GPU
                self._open(size, pygame.HIDDEN, vsync=True)
            if is_forced or pygame.display.get_driver() != "x11" or not opengl_is_software():
                self._sdl_window.show()
                return True
        except pygame.error, Warning:
            pass
        return False

    @property
    def surface(self) -> pygame.Surface:
        surface = pygame.display.get_surface()
        assert surface is not None
        return surface

    @property
    def undocked_surface(self) -> pygame.Surface:
        return self.surface.subsurface((0, 0), self.style.window) if self._docked else self.surface

    @property
    def size(self) -> Size:
        return self.surface.get_size()

    @property
    def steering(self) -> bool:
        """Whether the mouse turns the camera instead of pointing."""
        return self.captured or self._looking

    def set_title(self, title: str) -> None:
        pygame.display.set_caption(self.title or title)

    def dock(self, width: float) -> None:
        """Keeps the pictures and the other layers out of a strip at the right."""
        self._docked, self.style, self.redraw = width, Style(self.size, width), True
        for arrange in self.on_layout:
            arrange()

    def fit(self) -> bool:
        """Follows a change of size. Returns whether the layout still fitted."""
        if not (fits := self.size == self.style.whole):
            self.dock(self._docked)
        return fits

    def resize(self, size: Size) -> None:
        """In fullscreen, it takes effect on the way back."""
        if self.fullscreen:
            self._next_size = size
        else:
            self._sdl_window.size, self._next_size = size, None

    def toggle_fullscreen(self) -> None:
        self.fullscreen = not self.fullscreen
        if self.fullscreen:
            self._sdl_window.set_fullscreen(desktop=True)
        else:
            self._sdl_window.set_windowed()
            if self._next_size:
                self.resize(self._next_size)

    @functools.cached_property
    def _sdl_window(self) -> pygame.Window:
        """SDL keeps a pointer to it, so it must live as long as the window.

        `pygame.display` will not do: its `set_mode` may replace the window, and loses its size and place
        after fullscreen, and its `toggle_fullscreen` changes the monitor's mode.
        """
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return pygame.Window.from_display_module()

    def hold_mouse(self, captured: bool | None = None, looking: bool | None = None) -> None:
        """`captured` lasts until it is undone, and `looking` while a button is down."""
        before = self.steering
        self.captured = self.captured if captured is None else captured
        self._looking = self._looking if looking is None else looking
        if self.steering != before:
            self._grab_pointer(self.steering)

    def _grab_pointer(self, grabbed: bool) -> None:
        if grabbed:
            self._pointer = pygame.mouse.get_pos()
        # A hidden, grabbed pointer is SDL's relative mode, which no edge of the screen stops.
        pygame.event.set_grab(grabbed)
        pygame.mouse.set_visible(not grabbed)
        if not grabbed and pygame.key.get_focused():
            pygame.mouse.set_pos(self._pointer)

    def events(self) -> Iterable[pygame.event.Event]:
        return pygame.event.get()

    def dismiss(self) -> None:
        """What the quit key does."""
        self.is_open = False

    def close(self) -> None:
        pygame.display.quit()
        pygame.display.quit()  # the clipboard, once used, holds SDL's video open too


def _icon() -> pygame.Surface:
    icon = pygame.Surface((128, 128), pygame.SRCALPHA)
    dark, light = pygame.Color(150, 70, 20), pygame.Color(255, 235, 180)
    for radius in range(60, 2, -2):
        shine = 1 - radius / 60
        pygame.draw.circle(icon, dark.lerp(light, shine**0.7), (64 - 22 * shine, 64 - 24 * shine), radius)
    return pygame.transform.smoothscale(icon, (64, 64))
