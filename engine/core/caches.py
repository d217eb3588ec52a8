"""Files in the user's cache folder. One that is damaged, or cannot be written, costs only time."""

import contextlib
import hashlib
import os
import uuid

from engine.core import locations

CHECKSUM_BYTES = 32


def read_cached(name: str) -> bytes | None:
    """What `write_cached` last stored under a relative path, or None unless all of it is there."""
    for folder in filter(None, (locations.PACKED, locations.CACHE)):
        with contextlib.suppress(OSError):
            stored = (folder / name).read_bytes()
            if stored[:CHECKSUM_BYTES] == _checksum(name, data := stored[CHECKSUM_BYTES:]):
                return data
    return None


def write_cached(name: str, data: bytes) -> None:
    """Never raises. Other processes see the old file or the new, and no part of one."""
    if locations.CACHE is None:
        return
    file = locations.CACHE / name
    draft = file.with_name(f"{uuid.uuid4().hex}.part")
    try:
        with contextlib.suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_checksum(name, data) + data)
            os.replace(draft, file)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _checksum(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode() + data).digest()
