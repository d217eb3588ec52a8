"""Writes frames to a .gif or an .mp4."""

import importlib.util
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import PIL.Image

from engine.assets.images import check_writable, replacing
from engine.errors import RaywalkError

VIDEO_SUFFIXES = (".gif", ".mp4")
MAX_GIF_FPS = 50  # viewers slow down a GIF whose frames are shorter than 20 ms
MAX_GIF_PIXELS = 2**31  # all of its frames are in memory at once


def check_video(path: Path, size: tuple[int, int], count: int, fps: float) -> None:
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


def write_video(path: Path, frames: Iterable[np.ndarray], size: tuple[int, int], fps: float) -> None:
    with replacing(path) as draft:
        (_write_gif if path.suffix.lower() == ".gif" else _write_mp4)(draft, frames, size, fps)


def _write_gif(path: Path, frames: Iterable[np.ndarray], size: tuple[int, int], fps: float) -> None:
    pictures = []
    for frame in frames:
        picture = PIL.Image.fromarray(frame)
        pictures.append(picture.quantize(palette=picture.quantize()))  # only a given palette is dithered to
    # A GIF counts in hundredths of a second. Rounding the running time keeps the speed right.
    ends = np.rint(np.arange(len(pictures) + 1) * 100 / fps).astype(int) * 10
    durations = np.diff(ends).tolist() if len(pictures) > 1 else int(ends[1])
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=durations, loop=0)


def _write_mp4(path: Path, frames: Iterable[np.ndarray], size: tuple[int, int], fps: float) -> None:
    import imageio_ffmpeg

    # H.264 as players expect it needs even sides, so an odd one repeats its last pixel.
    padding = ((0, size[1] % 2), (0, size[0] % 2), (0, 0))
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
    try:
        writer.send(None)
        for frame in frames:
            writer.send(np.pad(frame, padding, "edge"))
    finally:
        writer.close()
    if not path.stat().st_size:
        raise OSError("ffmpeg wrote nothing")
