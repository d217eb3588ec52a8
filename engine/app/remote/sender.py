"""Compresses frames and sends them to one viewer, no faster than it shows them."""

import io
import struct
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import PIL.Image

from engine.core import jobs

FRAMES_IN_FLIGHT = 2  # one is sent while the one before is decoded
JPEG_QUALITY = 85
REST_SECONDS = 0.5  # without a new frame, after which even an unfinished picture is sent whole
SETTLE_SECONDS = 0.15  # a PNG takes several frames' time, so it waits to see that the rest lasts
HEADER = struct.Struct("<4H")  # where the image goes, and the size of the whole picture

Send = Callable[[bytes | dict[str, Any]], None]  # raises an OSError once the viewer has gone


class Sender:
    """Holds one frame, the newest. Moving pictures go as JPEG, and one at rest as PNG, then its changes."""

    def __init__(self, send: Send) -> None:
        self._send, self._changed = send, threading.Condition()
        self._frame: np.ndarray | None = None  # BGRX
        self._news: dict[str, Any] = {}
        self._is_still = self._is_closed = False
        self._moved_at = self._offered_at = 0.0
        self._in_flight = 0
        self._sent: np.ndarray | None = None
        self._is_exact = False
        jobs.start(jobs.Lane.STREAM, self._run)

    def offer(self, frame: np.ndarray) -> None:
        with self._changed:
            self._frame, self._offered_at = frame, time.monotonic()
            self._changed.notify()

    def set_still(self, is_still: bool) -> None:
        """Whether the renderer has nothing left to refine."""
        if is_still != self._is_still:
            with self._changed:
                self._is_still, self._moved_at = is_still, time.monotonic()
                self._changed.notify()

    def tell(self, news: dict[str, Any]) -> None:
        with self._changed:
            self._news |= news
            self._changed.notify()

    def acknowledge(self) -> None:
        with self._changed:
            self._in_flight = max(self._in_flight - 1, 0)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def _run(self) -> None:
        try:
            while (work := self._wait()) is not None:
                if isinstance(work, dict):
                    self._send(work)
                elif packet := self._encode(*work):
                    self._send(packet)
                else:
                    self.acknowledge()
        except OSError:
            pass

    def _wait(self) -> dict[str, Any] | tuple[np.ndarray, bool] | None:
        """News, or a frame and whether to send it losslessly."""
        with self._changed:
            while self._news or not self._is_closed:
                if self._news:
                    news, self._news = self._news, {}
                    return news
                frame, until_rest = self._frame, None
                is_new = frame is not self._sent
                if (
                    frame is not None
                    and self._in_flight < FRAMES_IN_FLIGHT
                    and (is_new or not self._is_exact)
                ):
                    rest = (
                        self._moved_at + SETTLE_SECONDS if self._is_still else self._offered_at + REST_SECONDS
                    )
                    until_rest = rest - time.monotonic()
                    if is_new or until_rest <= 0:
                        self._in_flight += 1
                        return frame, until_rest <= 0
                self._changed.wait(until_rest)
        return None

    def _encode(self, frame: np.ndarray, is_lossless: bool) -> bytes | None:
        """None if the viewer has all of it already."""
        before, was_exact = self._sent, self._is_exact
        self._sent, self._is_exact = frame, is_lossless
        height, width = frame.shape[:2]
        left = top = 0
        if is_lossless and was_exact and before is not None and before.shape == frame.shape:
            changed = before.view(np.uint32)[..., 0] != frame.view(np.uint32)[..., 0]
            rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
            if not len(rows):
                return None
            left, top = columns[0], rows[0]
            frame = np.ascontiguousarray(frame[top : rows[-1] + 1, left : columns[-1] + 1])
        image = PIL.Image.frombuffer("RGB", (frame.shape[1], frame.shape[0]), frame, "raw", "BGRX", 0, 1)
        file = io.BytesIO()
        if is_lossless:
            image.save(file, "PNG", compress_level=1)
        else:
            image.save(file, "JPEG", quality=JPEG_QUALITY)
        return HEADER.pack(left, top, width, height) + file.getbuffer()
