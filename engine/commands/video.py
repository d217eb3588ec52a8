"""Writes frames to a .gif or an .mp4."""

import importlib.util
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image

from engine.assets.images import check_writable, replacing
from engine.commands.backlog import Backlog
from engine.core.console import say
from engine.core.errors import RaywalkError
from engine.core.interrupts import children_uninterrupted
from engine.core.jobs import Lane
from engine.core.types import Size

VIDEO_SUFFIXES = (".gif", ".mp4")
MAX_GIF_FPS = 50  # viewers slow down a GIF whose frames are shorter than 20 ms
MAX_GIF_PIXELS = 2**31  # all of its frames are in memory at once


def check_video(path: Path, size: Size, count: int, fps: float) -> None:
    check_writable(path, VIDEO_SUFFIXES)
    if path.suffix.lower() == ".gif":
        if fps > MAX_GIF_FPS:
            raise RaywalkError(
                f"{path}: a GIF plays at most {MAX_GIF_FPS} frames a second; lower --fps or use .mp4"
            )
        if size[0] * size[1] * count > MAX_GIF_PIXELS:
            raise RaywalkError(f"{path}: a GIF holds at most {MAX_GIF_PIXELS:,} pixels in all; use .mp4")
    elif importlib.util.find_spec("imageio_ffmpeg") is None:
        raise RaywalkError(
            f'{path}: .mp4 needs the video extra: `pip install ".[video]"`, or `pip install imageio-ffmpeg`'
        )


def write_video(path: Path, frames: Iterable[np.ndarray], size: Size, fps: float) -> None:
    """After an interrupt or an error in `frames` it saves those so far, and then raises it."""
    backlog = Backlog(size)
    with replacing(path) as draft:
        if path.suffix.lower() == ".gif":
            count = _write_gif(draft, frames, fps, backlog)
        else:
            count = _write_mp4(draft, frames, size, fps, backlog)
        if backlog.stopped_by and not count:
            raise backlog.stopped_by
    if backlog.stopped_by:
        say(f"{backlog.reason}; {path} holds the first {count} frames")
        raise backlog.stopped_by


def _dithered(frame: np.ndarray) -> PIL.Image.Image:
    picture = PIL.Image.fromarray(frame)
    return picture.quantize(palette=picture.quantize())  # only a given palette is dithered to


def _write_gif(path: Path, frames: Iterable[np.ndarray], fps: float, backlog: Backlog) -> int:
    if not (pictures := backlog.do(partial(_dithered, frame) for frame in frames)):
        return 0
    # A GIF counts in hundredths of a second. Rounding the running time keeps the speed right.
    ends = np.rint(np.arange(len(pictures) + 1) * 100 / fps).astype(int) * 10
    durations = np.diff(ends).tolist() if len(pictures) > 1 else int(ends[1])
    first, *others = pictures
    backlog.do([partial(first.save, path, save_all=True, append_images=others, duration=durations, loop=0)])
    return len(pictures)


def _with_even_sides(frame: np.ndarray) -> np.ndarray:
    """H.264 as players expect it needs them, so an odd side repeats its last pixel."""
    return np.pad(frame, ((0, frame.shape[0] % 2), (0, frame.shape[1] % 2), (0, 0)), "edge")


def _write_mp4(path: Path, frames: Iterable[np.ndarray], size: Size, fps: float, backlog: Backlog) -> int:
    import imageio_ffmpeg

    colors = ["-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709", "-color_primaries", "bt709"]
    writer = imageio_ffmpeg.write_frames(
        str(path),
        (size[0] + size[0] % 2, size[1] + size[1] % 2),
        fps=fps,
        quality=7,
        macro_block_size=1,
        ffmpeg_log_level="error",
        output_params=[*colors, "-movflags", "+faststart"],
    )

    def send(frame: np.ndarray) -> None:
        writer.send(_with_even_sides(frame))

    try:
        with children_uninterrupted():
            writer.send(None)
        sent = backlog.do((partial(send, frame) for frame in frames), Lane.VIDEO)
    finally:
        backlog.do([writer.close], Lane.VIDEO)
    if sent and not path.stat().st_size:
        raise OSError("ffmpeg wrote nothing")
    return len(sent)
