"""Radiance (.hdr) and OpenEXR files, through OpenImageIO. Reading belongs in a child process."""

import os
import tempfile

import numpy as np

SUFFIXES = {b"#?": ".hdr", b"v/1\x01": ".exr"}


def float_suffix(data: bytes) -> str | None:
    return next((suffix for magic, suffix in SUFFIXES.items() if data.startswith(magic)), None)


def read_float_image(path: str, max_side: int, max_pixels: int) -> np.ndarray:
    import OpenImageIO as oiio

    oiio.attribute("threads", 2)
    oiio.attribute("exr_threads", 2)
    oiio.attribute("try_all_readers", 0)
    file = oiio.ImageInput.open(path)
    if file is None:
        raise ValueError(_without_path(oiio.geterror(), path))
    spec = file.spec()
    if max(spec.width, spec.height) > max_side or spec.width * spec.height > max_pixels:
        raise ValueError(size_refusal(spec.width, spec.height, max_side, max_pixels))
    names = list(spec.channelnames)
    has_color = names[:3] == ["R", "G", "B"] or len(names) >= 3
    channels = 4 if names[:4] == ["R", "G", "B", "A"] else 3 if has_color else 1
    pixels = file.read_image(0, 0, 0, channels, oiio.FLOAT)
    if pixels is None:
        raise ValueError(_without_path(file.geterror(), path))
    return np.reshape(pixels, (spec.height, spec.width, channels))


def size_refusal(width: int, height: int, max_side: int, max_pixels: int) -> str:
    return (
        f"{width:,} x {height:,} pixels are over the limit of {max_side:,} a side and {max_pixels:,} in all"
    )


def decode_float_image(data: bytes, suffix: str, max_side: int, max_pixels: int) -> np.ndarray:
    from engine.assets.isolated import call_isolated

    # The library reads only files. The parent owns the folder, so that a crash leaves nothing behind.
    with tempfile.TemporaryDirectory(prefix="raywalk-") as folder:
        path = os.path.join(folder, "image" + suffix)
        with open(path, "wb") as file:
            file.write(data)
        size = len(data) + (16 << 20)  # flat colour packs very small
        return call_isolated(read_float_image, path, max_side, max_pixels, size=size)


def write_exr(path: str, pixels: np.ndarray, names: list[str] | None = None) -> None:
    import OpenImageIO as oiio

    height, width, channels = pixels.shape
    file = oiio.ImageOutput.create("openexr")
    if file is None:
        raise OSError(oiio.geterror())
    spec = oiio.ImageSpec(width, height, channels, oiio.FLOAT)
    if names:
        spec.channelnames = tuple(names)
        spec.alpha_channel, spec.z_channel = (names.index(name) if name in names else -1 for name in "AZ")
    if not (file.open(path, spec) and file.write_image(pixels) and file.close()):
        raise OSError(file.geterror())


def _without_path(message: str, path: str) -> str:
    return message.replace(path, "the file").replace(os.path.basename(path), "the file") or "it is damaged"
