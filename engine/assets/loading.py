"""Reads any model file, and remembers it for as long as none of its files change."""

import dataclasses
import logging
import pkgutil
from pathlib import Path

import cachetools
import numpy as np

from engine.assets.source import Source, Stamp, stamp
from engine.assets.upright import AXES, to_axis, upright
from engine.content.files import note_file
from engine.content.model import Model
from engine.core.errors import RaywalkError
from engine.core.locks import new_lock

GLTF_SUFFIXES = (".gltf", ".glb")
# By name, so that each is imported only when needed.
_READERS = {
    ".obj": "meshfiles.obj:read_obj",
    ".ply": "meshfiles.ply:read_ply",
    ".stl": "meshfiles.stl:read_stl",
    ".fbx": "meshfiles.fbx:read_fbx",
    ".dae": "meshfiles.collada:read_collada",
    ".3mf": "meshfiles.threemf:read_3mf",
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), "usd.reader:read_usd"),
    **dict.fromkeys((".step", ".stp"), "step:read_step"),
}
MODEL_SUFFIXES = (*GLTF_SUFFIXES, *_READERS)
CACHE_FILE_BYTES = 512 << 20


@dataclasses.dataclass(frozen=True)
class _Reading:
    """`model` is in the file's axes, of which it says that `up` points up."""

    stamps: dict[Path, Stamp]
    model: Model
    up: str
    turned: dict[str, Model] = dataclasses.field(default_factory=dict)


def _weight(reading: _Reading) -> int:
    """The size of its files, but so that any one model fits and tiny ones do not pile up."""
    return min(sum(known[-1] for known in reading.stamps.values() if known) + (1 << 20), CACHE_FILE_BYTES)


_readings = cachetools.LRUCache[object, _Reading](CACHE_FILE_BYTES, _weight)
_lock = new_lock()


def read_model(path: Path, which_scene: int | str | None = None, up: str | None = None) -> Model:
    """`which_scene` picks one of a glTF file's scenes by index or name. `up` overrides the file's up axis."""
    axis = None if up is None else to_axis(up)
    reading = _reading(path, which_scene)
    axis = axis or reading.up
    return reading.turned.get(axis) or reading.turned.setdefault(axis, upright(reading.model, axis))


def next_up(path: Path, up: str | None) -> str:
    """The axis to try after `up`, or after the file's own."""
    return AXES[(AXES.index(up or _reading(path, None).up) + 1) % len(AXES)]


def _reading(path: Path, which_scene: int | str | None) -> _Reading:
    key = (path, which_scene)
    with _lock:
        reading = _readings.pop(key, None)
    if reading is None or any(stamp(file) != old for file, old in reading.stamps.items()):
        source = Source(path)
        model = dataclasses.replace(_read(source, which_scene), skipped=tuple(source.skipped))
        reading = _Reading(source.stamps, model, source.up)
        for what in model.skipped:
            logging.getLogger("raywalk").warning("%s: skipped %s", path.name, what)
    for file in reading.stamps:
        note_file(file)
    with _lock:
        _readings[key] = reading
    return reading


def _read(source: Source, which_scene: int | str | None) -> Model:
    suffix = source.path.suffix.lower()
    try:
        if suffix not in MODEL_SUFFIXES:
            raise RaywalkError(f"not a model that raywalk reads: those end in {' '.join(MODEL_SUFFIXES)}")
        if not source.path.stat().st_size:
            raise RaywalkError("the file is empty")
        with np.errstate(all="ignore"):  # files may hold any numbers
            if suffix in GLTF_SUFFIXES:
                from engine.assets.gltf.reader import read_gltf

                return read_gltf(source, which_scene, source.read(source.path))
            if which_scene not in (None, 0):
                raise RaywalkError("only glTF files have several scenes")
            return pkgutil.resolve_name(f"engine.assets.{_READERS[suffix]}")(source)
    except RaywalkError as error:
        cause = str(error).removeprefix(f"{source.path}: ")
    except OSError as error:
        cause = f"cannot read {Path(error.filename or source.path).name}: {error.strerror}"
    except MemoryError:
        cause = "there is not enough memory to read it"
    raise RaywalkError(f"{source.path}: {cause}")
