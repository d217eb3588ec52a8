"""Small files that ask for far too much are refused by the real program, under a cap on memory and time."""

import io
import json
import os
import random
import re
import struct
import subprocess
import sys
import unicodedata
import zlib

import numpy as np
import PIL.Image
import pytest

from engine import RaywalkError
from engine.assets.images import decode, write_image
from engine.content.files import spelled_on_disk
from engine.content.textures import EncodedImage
from engine.project.config import PACKAGED, load_config

ROUNDS = int(os.environ.get("RAYWALK_FUZZ_ROUNDS", 300))

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from engine import RaywalkError, Scene, Texture
from engine.assets.images import decode
for name in sys.argv[1:]:
    try:
        decode(Texture(name).image) if name.endswith((".png", ".hdr", ".ppm")) else Scene().load(name)
        print("opened")
    except RaywalkError as error:
        print(str(error).replace("\\n", " "))
"""


def gltf(**parts):
    return json.dumps({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], **parts}).encode()


def png(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0" * 99)) + chunk(b"IEND", b"")


def points(count):
    return {"componentType": 5126, "type": "VEC3", "count": count}


MESH = {"meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}]}
INSTANCED = {"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}}}
PLY = b"ply\nformat binary_little_endian 1.0\nelement vertex 2000000000\nproperty float x\nproperty float y\n"
PLY += b"property float z\nelement face 2000000000\nproperty list uchar int vertex_indices\nend_header\n"
FILES = {
    "accessor.gltf": (gltf(nodes=[{"mesh": 0}], accessors=[points(3 * 10**9)], **MESH), "at most|limit|from"),
    "instances.gltf": (gltf(nodes=[INSTANCED], accessors=[points(3), points(6 * 10**6)], **MESH), "limit"),
    "cycle.gltf": (gltf(nodes=[{"children": [1]}, {"children": [0]}]), "cycle"),
    "doubling.gltf": (gltf(nodes=[{"children": [n + 1, n + 1]} for n in range(60)] + [{}]), "twice"),
    "deep.gltf": (gltf(nodes=[{"children": [n + 1]} for n in range(9000)] + [{}]), "limit"),
    "nested.gltf": (b"[" * 200_000, "JSON|nested"),
    "long.glb": (b"glTF" + struct.pack("<III", 2, 2**32 - 1, 2**32 - 99) + b"JSON{}", "truncated"),
    "huge.stl": (b"\0" * 80 + struct.pack("<I", 2**32 - 1), "truncated"),
    "huge.ply": (PLY + b"\0" * 99, "truncated|limit|more data"),
    "index.obj": (b"v 0 0 0\nf 1 2000000000 3\n", "line 2.*out of range"),
    "huge.png": (png(30_000, 30_000), "limit"),
    "wide.png": (png(2**31 - 1, 1), "limit"),
    "huge.ppm": (b"P6 99999 99999 255\n", "limit"),
    "huge.hdr": (b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 60000 +X 60000\n\0\0\0\0", "limit"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on a process")
def test_each_is_refused_by_name(tmp_path):
    for name, (data, _) in FILES.items():
        (tmp_path / name).write_bytes(data)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", CAPPED, *FILES]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    for (name, (_, cause)), message in zip(FILES.items(), done.stdout.splitlines(), strict=True):
        assert name in message and re.search(cause, message), message


ODD_VALUES = [
    "-1", "0", "1e400", "nan", "inf", "9" * 5000, "true", "[]", "[[]]", "{}", "[1, 2]", "[nan, inf]",
    "{a = 1}", "1979-05-27", '""', '" "', '"~nobody-at-all/x.py"', '"\\u0000"', '"a\\u0000b"', '"/"', '"."',
    '".."', '"\\\\"',
    f'"{"x" * 5000}"', f'"{"a/" * 3000}"', '"é"', '"²"', "[" * 3000,
]  # fmt: skip


def test_fuzzed_configs_load_or_are_refused(tmp_path):
    lines = [line for line in PACKAGED.read_text().splitlines() if line and not line.startswith("#")]
    lines += ["[[scenes]]", 'name = "mine"', 'file = "mine.py"', "options = { size = 2 }", "enabled = true"]
    kinds = {line.split()[0]: place for place, line in enumerate(lines) if "=" in line}
    places = [kinds[key] for key in ("start", "size", "module", "file", "name", "key", "options", "device")]
    path, loaded = tmp_path / "config.toml", 0
    for seed in range(ROUNDS):
        chance, changed = random.Random(seed), list(lines)
        place = chance.choice(places if seed % 2 else list(kinds.values()))
        changed[place] = f"{changed[place].split()[0]} = {chance.choice(ODD_VALUES)}"
        if seed % 5 == 0:
            changed.insert(chance.randrange(len(changed)), changed.pop(chance.randrange(len(changed))))
        data = bytearray("\n".join(changed).encode())
        if seed % 7 == 0:
            data[chance.randrange(len(data))] = chance.randrange(256)
        path.write_bytes(data)
        try:
            load_config(path).find_scene(None)
            loaded += 1
        except RaywalkError as error:
            assert str(path) in str(error)
    assert 0.05 < loaded / ROUNDS < 0.95


def test_a_picture_that_cannot_replace_a_locked_file_is_kept_beside_it(tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Access is denied")

    (path := tmp_path / "open in a viewer.npy").write_bytes(b"old")
    monkeypatch.setattr(os, "replace", locked)
    with pytest.raises(RaywalkError, match="saved as") as caught:
        write_image(path, np.ones((2, 2, 3), np.float32))
    assert path.read_bytes() == b"old"
    assert np.load(str(caught.value).partition("saved as ")[2]).sum() == 12


def test_a_damaged_tiff_gives_one_message_and_no_noise(capfd):
    pixels, file = np.random.default_rng(0).integers(0, 255, (24, 24, 3), np.uint8), io.BytesIO()
    PIL.Image.fromarray(pixels).save(file, "TIFF", compression="tiff_lzw")
    data = file.getvalue()
    assert np.array_equal(decode(EncodedImage("whole.tif", data)), pixels)
    with pytest.raises(RaywalkError, match=r"bad\.tif: cannot read"):
        decode(EncodedImage("bad.tif", data[:20] + b"\xff" * 200 + data[220:]))
    assert not capfd.readouterr().err


def test_an_accent_is_found_however_the_system_spelt_it(tmp_path):
    (file := tmp_path / unicodedata.normalize("NFD", "façade.png")).touch()
    assert spelled_on_disk(tmp_path, unicodedata.normalize("NFC", "Façade.png")).samefile(file)
