"""Reads any model file, and remembers it for as long as none of its files change."""

import dataclasses
import importlib
import logging
from pathlib import Path

import cachetools
import numpy as np

from engine.assets.source import Source, Stamp, stamp
from engine.content.files import note_file
from engine.content.model import Model
from engine.core.errors import RaywalkError
from engine.core.locks import new_lock

GLTF_SUFFIXES = (".gltf", ".glb")
MODEL_SUFFIXES = (*GLTF_SUFFIXES, ".obj", ".ply", ".stl", ".fbx")
CACHE_FILE_BYTES = 512 << 20


def _weight(entry: tuple[dict[Path, Stamp], Model]) -> int:
    """The size of its files, but so that any one model fits and tiny ones do not pile up."""
    return min(sum(known[-1] for known in entry[0].values() if known) + (1 << 20), CACHE_FILE_BYTES)


_models = cachetools.LRUCache[object, tuple[dict[Path, Stamp], Model]](CACHE_FILE_BYTES, _weight)
_lock = new_lock()


def read_model(path: Path, which_scene: int | str | None = None) -> Model:
    """`which_scene` picks one of a glTF file's scenes by index or name."""
    key = (path, which_scene)
    with _lock:
        stamps, model = _models.pop(key, ({}, None))
    if model is None or any(stamp(file) != old for file, old in stamps.items()):
        source = Source(path)
        model = dataclasses.replace(_read(source, which_scene), skipped=tuple(source.skipped))
        stamps = source.stamps
        for what in model.skipped:
            logging.getLogger("raywalk").warning("%s: skipped %s", path.name, what)
    for file in stamps:
        note_file(file)
    with _lock:
        _models[key] = stamps, model
    return model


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

                return read_gltf(source, which_scene)
            if which_scene not in (None, 0):
                raise RaywalkError("only glTF files have several scenes")
            kind = suffix[1:]
            return getattr(importlib.import_module(f"engine.assets.meshfiles.{kind}"), f"read_{kind}")(source)
    except RaywalkError as error:
        cause = str(error).removeprefix(f"{source.path}: ")
    except OSError as error:
        cause = f"cannot read {Path(error.filename or source.path).name}: {error.strerror}"
    except MemoryError:
        cause = "there is not enough memory to read it"
    raise RaywalkError(f"{source.path}: {cause}")
