"""When frames begin and are shown: in step with the display where SDL can, and else by the clock."""

import ctypes
import math
import time

import pygame

ASSUMED_REFRESH_RATE = 60  # where SDL does not know it
GL_RENDERER = 0x1F01
SOFTWARE_RENDERERS = (b"llvmpipe", b"softpipe", b"swrast", b"Software Rasterizer")


class Pacer:
    """With `vsync`, each frame stays for the same whole number of refreshes, so that motion is even."""

    def __init__(self, vsync: bool) -> None:
        self.vsync = vsync
        self.flip_ms = 0.0
        self._flipped_at = 0.0

    def rate_for(self, target_fps: float | None) -> float | None:
        """The frame rate near the target that the display can show evenly."""
        if not self.vsync or not target_fps:
            return target_fps
        return even_rate(_refresh_rate(), target_fps)

    def flip(self, fps: float | None) -> None:
        if self.vsync and fps:
            # The flip waits for the next refresh, so this only has to let the earlier ones pass.
            _sleep_until(self._flipped_at + 1 / fps - 0.75 / _refresh_rate())
        start = time.perf_counter()
        pygame.display.flip()
        self._flipped_at = time.perf_counter()
        self.flip_ms = 1000 * (self._flipped_at - start)

    def rest(self, start: float, seconds: float) -> None:
        """Ends a frame. After a flip that waited, the clock only guards against a driver that does not."""
        _sleep_until(start + seconds * (0.9 if self.vsync and self._flipped_at > start else 1))


def even_rate(refresh_rate: float, target_fps: float) -> float:
    """Rather a little above the target than far below it."""
    return refresh_rate / max(math.floor(refresh_rate / target_fps + 0.3), 1)


def opengl_is_software() -> bool:
    """On X11, once SDL has a renderer. Such a flip takes processor time that a CPU device needs."""
    try:
        get_string = ctypes.CDLL("libGL.so.1").glGetString
    except OSError, AttributeError:
        return True
    get_string.restype = ctypes.c_char_p
    name = get_string(GL_RENDERER)
    return name is None or any(part in name for part in SOFTWARE_RENDERERS)


def _refresh_rate() -> int:
    return pygame.display.get_current_refresh_rate() or ASSUMED_REFRESH_RATE


def _sleep_until(moment: float) -> None:
    if (rest := moment - time.perf_counter()) > 0:
        time.sleep(rest)
