"""LLVM is most of a packed game, so it travels compressed, and the first start unpacks it into the cache."""

import atexit
import contextlib
import hashlib
import os
import shutil
import tempfile
from compression import zstd
from pathlib import Path

import llvmlite.utils

from engine.core import locations

SUFFIX = ".llvm.zst"


def squeeze_llvm(internal: Path, packed: Path) -> None:
    library = internal / "llvmlite/binding" / llvmlite.utils.get_library_name()
    code = library.read_bytes()
    name = f"{hashlib.sha256(code).hexdigest()[:16]}-{len(code)}{SUFFIX}"
    (packed / name).write_bytes(zstd.compress(code, options={zstd.CompressionParameter.checksum_flag: 1}))
    library.unlink()


def unpack_llvm(packed: Path) -> None:
    """Before llvmlite loads it. Games that were packed with the same one share it."""
    (archive,) = packed.glob(f"*{SUFFIX}")
    name, library = archive.name.removesuffix(SUFFIX), None
    if locations.CACHE:
        with contextlib.suppress(OSError):
            library = _unpacked(archive, locations.CACHE / "llvm" / name)
    if library is None:
        atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(), ignore_errors=True)
        library = _unpacked(archive, Path(folder, name))
    llvmlite.utils.get_library_name = lambda: str(library)


def _unpacked(archive: Path, folder: Path) -> Path:
    library, size = folder / llvmlite.utils.get_library_name(), int(folder.name.partition("-")[2])
    if not library.is_file() or library.stat().st_size != size:
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f"{os.getpid()}.part"
        try:
            with zstd.open(archive) as source, draft.open("wb") as target:
                shutil.copyfileobj(source, target, 1 << 20)
            os.replace(draft, library)
        finally:
            draft.unlink(missing_ok=True)
    return library
