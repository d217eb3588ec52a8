"""KTX2 images: Basis Universal (ETC1S and UASTC), or plain bytes. Transcoding belongs in a child process."""

import struct
import zlib

import numpy as np

MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
NO_SCHEME, ZLIB = 0, 3
# By VkFormat, in its UNORM and SRGB forms: which stored channel each of ours is.
_PLAIN_FORMATS = {
    **dict.fromkeys((9, 15), (0,)),
    **dict.fromkeys((23, 29), (0, 1, 2)),
    **dict.fromkeys((30, 36), (2, 1, 0)),
    **dict.fromkeys((37, 43), (0, 1, 2, 3)),
    **dict.fromkeys((44, 50), (2, 1, 0, 3)),
}
_HEADER = struct.Struct("<12xI4xII16xI8xII16xQQ8x")  # up to the end of the first level's entry


def size_of(data: bytes) -> tuple[int, int]:
    if len(data) < _HEADER.size:
        raise ValueError("it is truncated")
    _, width, height, *_ = _HEADER.unpack_from(data)
    return width, max(height, 1)


def read_pixels(data: bytes) -> np.ndarray:
    """The largest level of the first image."""
    kind, _, _, scheme, notes_start, notes_size, start, size = _HEADER.unpack_from(data)
    width, height = size_of(data)
    if start + size > len(data):
        raise ValueError("it is truncated")
    if kind in _PLAIN_FORMATS and scheme in (NO_SCHEME, ZLIB):
        stored, channels = data[start : start + size], _PLAIN_FORMATS[kind]
        values = zlib.decompress(stored) if scheme == ZLIB else stored
        texels = np.frombuffer(values, np.uint8, width * height * len(channels))
        pixels: np.ndarray = texels.reshape(height, width, -1)[..., channels]
    else:
        import opengl_basisu

        texture = opengl_basisu.open(data)
        pixels = texture.transcode(opengl_basisu.Target.RGBA8).data[..., : 4 if texture.has_alpha else 3]
    is_bottom_up = b"KTXorientation\0ru" in data[notes_start : notes_start + notes_size]
    return np.ascontiguousarray(pixels[::-1] if is_bottom_up else pixels)
