"""A model file that is being read: the other files that it uses, and what had to be left out."""

import importlib.util
import os
from pathlib import Path

from engine.assets import images
from engine.content.files import note_file, spelled_on_disk
from engine.content.textures import EncodedImage
from engine.core.errors import RaywalkError

MAX_FILE_BYTES = 4 << 30

Stamp = tuple[int, int, int] | None


def stamp(path: Path) -> Stamp:
    """Changes whenever the file does."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def brief(text: object) -> str:
    """Text from a file, made fit for a message."""
    shown = f"'{text}'" if isinstance(text, str) and text.isprintable() else repr(text)
    return shown if len(shown) <= 120 else shown[:117] + "..."


def require_extra(extra: str, module: str, package: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise RaywalkError(
            f'it needs the {extra} extra: `pip install ".[{extra}]"`, or `pip install {package}`'
        )


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.up = "y"  # unless its reader finds another axis
        self.stamps: dict[Path, Stamp] = {}
        self.skipped: dict[str, None] = {}
        self._images: dict[Path, EncodedImage] = {}
        self.watch(path)

    def skip(self, what: str) -> None:
        self.skipped[what] = None

    def watch(self, path: Path) -> None:
        note_file(path)
        self.stamps.setdefault(path, stamp(path))

    def find(self, *names: str) -> Path | None:
        """The first of `names` that is beside the model. Missing ones are watched too: they may come."""
        for name in names:
            # Windows would reach a server for a name that starts with two slashes.
            if "\0" in name or len(name) > 1000 or name.replace("\\", "/").startswith("//"):
                continue
            try:
                path = spelled_on_disk(self.path.parent, name)
            except OSError, UnicodeError:
                continue
            self.watch(path or self.path.parent / name.replace("\\", "/"))
            if path:
                return path
        return None

    def read(self, path: Path, at_most: int | None = None) -> bytes:
        size = path.stat().st_size if at_most is None else min(at_most, path.stat().st_size)
        if size > MAX_FILE_BYTES:
            raise RaywalkError(f"{path.name} has {size:,} bytes, over the limit of {MAX_FILE_BYTES:,}")
        with path.open("rb") as file:
            return file.read(size)

    def image_file(self, *names: str) -> EncodedImage | None:
        path = self.find(*names)
        if path is None:
            self.skip(f"texture {brief(names[0])} (no such file)")
            return None
        if path not in self._images:
            self._images[path] = self.image(brief(names[0]), self.read(path))
        return self._images[path]

    def image(self, label: str, data: bytes) -> EncodedImage:
        images.check_header(EncodedImage(f"texture {label}", data))
        return EncodedImage(f"{self.path}: texture {label}", data)
