import os
import struct
import zlib

import numpy as np
import PIL.Image
import pytest
from gltf_files import image_bytes
from numpy.testing import assert_array_equal

from engine import RaywalkError
from engine.assets import images, isolated
from engine.assets.images import check_writable, decode, write_image
from engine.content.textures import EncodedImage, to_image


def palette_picture():
    picture = PIL.Image.new("P", (1, 1), 1)
    picture.putpalette([0, 0, 0, 10, 20, 30])
    return picture


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (image_bytes(palette_picture()), [10, 20, 30]),
        (image_bytes(palette_picture(), transparency=1), [10, 20, 30, 0]),
        (image_bytes(PIL.Image.new("LA", (1, 1), (7, 9))), [7, 9]),
        (image_bytes(PIL.Image.new("1", (1, 1), 1)), [255]),
        (image_bytes(PIL.Image.new("I;16", (1, 1), 0x8000)), [128]),
        (image_bytes(PIL.Image.new("CMYK", (1, 1), (255, 0, 0, 0)), "TIFF"), [0, 255, 255]),
        (image_bytes([[(1, 2, 3, 4)]], "TGA"), [1, 2, 3, 4]),
    ],
    ids=["palette", "clear palette", "grey and alpha", "1 bit", "16 bits", "CMYK", "TGA"],
)
def test_pixel_formats(data, expected):
    pixels = decode(EncodedImage("picture", data))
    assert (pixels.tolist(), pixels.dtype, pixels.flags.writeable) == ([[expected]], np.uint8, False)
    assert decode(EncodedImage("the same bytes", data)) is pixels


def radiance_file(magic, run_length):
    """Eight pixels of (4, 2, 1) over eight of (0.5, 0.25, 0.125)."""
    rows = [(128, 64, 32, 131), (128, 64, 32, 128)]
    coded = [b"\2\2\0\x08" + b"".join(bytes([128 + 8, part]) for part in row) for row in rows]
    body = b"".join(coded if run_length else [bytes(row) * 8 for row in rows])
    return magic + b"\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 8\n" + body


@pytest.mark.parametrize("magic", [b"#?RADIANCE", b"#?RGBE"])
@pytest.mark.parametrize("run_length", [False, True])
def test_radiance_files(magic, run_length):
    pixels = decode(EncodedImage("sky.hdr", radiance_file(magic, run_length)))
    assert_array_equal(pixels, [[(4, 2, 1)] * 8, [(0.5, 0.25, 0.125)] * 8])


def huge_png():
    header = b"IHDR" + struct.pack(">IIBBBBB", 60000, 60000, 8, 2, 0, 0, 0)
    small = image_bytes([[(0, 0, 0)]])
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (radiance_file(b"#?RGBE", True)[:-6], "cannot read"),
        (b"#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 30000 +X 30000\n" + bytes(99), "(limit|header claims)"),
        (b"v/1\x01" + bytes(99), "cannot read"),
        (huge_png(), "limit"),
        (b"", "damaged"),
    ],
    ids=["cut hdr", "huge hdr", "damaged exr", "huge png", "empty"],
)
def test_bad_images_are_named(data, cause):
    with pytest.raises(RaywalkError, match=f"^the sky: .*{cause}"):
        decode(EncodedImage("the sky", data))


def test_linear_files_keep_every_bit(tmp_path):
    pixels = np.float32(np.random.default_rng(0).normal(size=(5, 7, 3)) * 1e6)
    write_image(tmp_path / "a.EXR", pixels)
    write_image(tmp_path / "a.npy", pixels)
    assert_array_equal(decode(to_image(tmp_path / "a.EXR")), pixels)
    assert_array_equal(np.load(tmp_path / "a.npy"), pixels)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    pixels = np.uint8([[(1, 2, 3)]])
    write_image(tmp_path / "a.png", pixels)
    with (
        pytest.raises(RaywalkError, match=r"a\.png: .*disk full"),
        images.replacing(tmp_path / "a.png") as draft,
    ):
        draft.write_bytes(b"half")
        raise OSError("disk full")
    assert os.listdir(tmp_path) == ["a.png"]
    assert_array_equal(PIL.Image.open(tmp_path / "a.png"), pixels)


@pytest.mark.parametrize(
    ("name", "cause"), [("a.txt", "must end"), ("no/a.png", "no folder"), ("d.png", "a folder")]
)
def test_unwritable_paths_are_refused(tmp_path, name, cause):
    (tmp_path / "d.png").mkdir()
    with pytest.raises(RaywalkError, match=cause):
        check_writable(tmp_path / name)


def test_a_reader_that_crashes_or_hangs_gives_a_message(monkeypatch):
    import time

    with pytest.raises(RaywalkError, match="crashed"):
        isolated.call_isolated(os.abort, size=0)
    monkeypatch.setattr(isolated, "BASE_SECONDS", 0.2)
    with pytest.raises(RaywalkError, match="did not finish"):
        isolated.call_isolated(time.sleep, 60, size=0)
