"""Writes a render's outputs together: as the arrays of a .npz, or the layers of an .exr."""

import os
from pathlib import Path

import numpy as np

from engine.assets.float_images import write_exr
from engine.assets.images import replacing

LAYERED_SUFFIXES = (".npz", ".exr")

# Those that compositors know by name, in their usual order. Any other output is a layer of its own name.
EXR_CHANNELS = {"color": ("R", "G", "B"), "alpha": ("A",), "depth": ("Z",)}


def _channel_names(name: str, values: np.ndarray) -> tuple[str, ...]:
    if name in EXR_CHANNELS or values.ndim == 2:
        return EXR_CHANNELS.get(name, (f"{name}.V",))
    return tuple(f"{name}.{axis}" for axis in ("XYZ" if name == "normal" else "RGB"))


def write_layers(path: str | os.PathLike[str], outputs: dict[str, np.ndarray]) -> None:
    """An .exr has no signed whole numbers, so ids go in as floats, which are exact up to 16 million."""
    with replacing(path) as draft:
        if Path(path).suffix.lower() == ".npz":
            np.savez(draft, **outputs)  # type: ignore[arg-type]
            return
        names = [
            *(name for name in EXR_CHANNELS if name in outputs),
            *sorted(outputs.keys() - EXR_CHANNELS.keys()),
        ]
        channels = [channel for name in names for channel in _channel_names(name, outputs[name])]
        layers = np.concatenate([np.atleast_3d(outputs[name]) for name in names], axis=2, dtype=np.float32)
        write_exr(str(draft), layers, channels)
