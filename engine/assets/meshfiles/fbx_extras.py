"""What assimp's binding leaves in an FBX file: its embedded pictures, and word of what is not read."""

import base64
import contextlib
import re
from pathlib import PureWindowsPath

from engine.assets.meshfiles.fbx_far import BINARY_MAGIC

_LEFT_OUT = {
    "blend shapes": (b"\x00\x01DeformerS\x0a\0\0\0BlendShape", b'", "BlendShape" {'),
    "cameras": (b"NodeAttributeS\x06\0\0\0Camera", b'TypeFlags: "Camera"'),
    "lights": (b"NodeAttributeS\x05\0\0\0Light", b'TypeFlags: "Light"'),
}
_BINARY_FIELD = re.compile(rb"(\x10RelativeFilenameS|\x07ContentR)(....)", re.DOTALL)
_TEXT_PICTURE = re.compile(rb'RelativeFilename: "([^"\n]*)"\s*Content: *,((?:\s*"[^"]*",?)+)')


def left_out(data: bytes) -> list[str]:
    return [f"FBX {what}" for what, marks in _LEFT_OUT.items() if any(mark in data for mark in marks)]


def picture_key(name: str) -> str:
    return PureWindowsPath(name).name.casefold()


def embedded_pictures(data: bytes) -> dict[str, bytes]:
    """By `picture_key`, in the file's order. A picture's content follows its name."""
    found, name, start = [], b"", 0
    if data.startswith(BINARY_MAGIC):
        while field := _BINARY_FIELD.search(data, start):
            start = field.end() + int.from_bytes(field[2], "little")
            if field[1].endswith(b"S"):
                name = data[field.end() : start]
            else:
                found.append((name, data[field.end() : start]))
    else:
        for name, content in _TEXT_PICTURE.findall(data):
            with contextlib.suppress(ValueError):  # it is then looked for as a file, and missed by name
                found.append((name, b"".join(map(base64.b64decode, content.split(b",")))))
    return {picture_key(name.decode(errors="replace")): content for name, content in found if content}
