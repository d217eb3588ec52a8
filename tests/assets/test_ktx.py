import struct

import numpy as np
import pytest
from gltf_files import one_triangle

from engine import RaywalkError, Texture
from engine.assets.images import decode
from engine.assets.ktx import MAGIC


def ktx2(level, width, height, vk_format=0, notes=b""):
    """With the format descriptor of UASTC with alpha, which a plain format's reader does not look at."""
    descriptor = struct.pack("<IIHH4B4B8B", 44, 0, 2, 40, 166, 1, 2, 0, 3, 3, 0, 0, 16, *[0] * 7)
    descriptor += struct.pack("<HBB4xII", 0, 127, 3, 0, 2**32 - 1)
    notes = struct.pack("<I", len(notes)) + notes + bytes(-len(notes) % 4) if notes else b""
    header = MAGIC + struct.pack("<9I", vk_format, 1, width, height, 0, 0, 1, 1, 0)
    header += struct.pack(
        "<4I5Q", 104, 44, 148 if notes else 0, len(notes), 0, 0, 192, len(level), len(level)
    )
    return (header + descriptor + notes).ljust(192, b"\0") + level


def solid_block(*rgba):
    """UASTC's mode 8: a five-bit code, and then one colour for all sixteen texels."""
    return (0x17 | int.from_bytes(bytes(rgba), "little") << 5).to_bytes(16, "little")


TWO_BLOCKS = solid_block(200, 10, 30, 255) + solid_block(0, 90, 250, 128)


@pytest.mark.parametrize(("notes", "step"), [(b"", 1), (b"KTXorientation\0ru\0", -1)])
def test_a_uastc_file_is_an_image(tmp_path, notes, step):
    (tmp_path / "a.ktx2").write_bytes(ktx2(TWO_BLOCKS, 4, 8, notes=notes))
    pixels = decode(Texture(tmp_path / "a.ktx2").image)[::step]
    assert pixels.tolist() == [[[200, 10, 30, 255]] * 4] * 4 + [[[0, 90, 250, 128]] * 4] * 4


def test_plain_bytes_in_blue_green_red_order(tmp_path):
    (tmp_path / "a.ktx2").write_bytes(ktx2(bytes(range(6)), 2, 1, vk_format=36))
    assert decode(Texture(tmp_path / "a.ktx2").image).tolist() == [[[2, 1, 0], [5, 4, 3]]]


def test_a_gltf_that_requires_basisu(tmp_path):
    gltf = one_triangle(pbrMetallicRoughness={"baseColorTexture": {"index": 0}})
    image = gltf.add("images", bufferView=gltf.view(ktx2(TWO_BLOCKS, 8, 4)), mimeType="image/ktx2")
    gltf.add("textures", extensions={"KHR_texture_basisu": {"source": image}})
    gltf["extensionsUsed"] = gltf["extensionsRequired"] = ["KHR_texture_basisu"]
    _, model = gltf.load(tmp_path)
    assert np.array_equal(decode(model.materials[0].texture.image)[0, ::4, :3], [(200, 10, 30), (0, 90, 250)])
    assert model.skipped == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (ktx2(TWO_BLOCKS, 4, 8)[:-1], "truncated"),
        (MAGIC, "truncated"),
        (ktx2(b"", 40_000, 4), "over the limit"),
    ],
    ids=["cut", "no header", "huge"],
)
def test_bad_files_are_refused_by_name(tmp_path, data, cause):
    (tmp_path / "a.ktx2").write_bytes(data)
    with pytest.raises(RaywalkError, match=f"a.ktx2: .*{cause}"):
        decode(Texture(tmp_path / "a.ktx2").image)
