"""glTF animations."""

import numpy as np

from engine.assets.gltf.document import Document
from engine.assets.gltf.entries import Entry
from engine.assets.source import brief
from engine.content.model import Clip, Piece, Track

WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}


def read_clip(document: Document, animation: Entry, pieces: list[Piece], places: dict[int, int]) -> Clip:
    """`places` gives the index in `pieces` of each glTF node that is in the scene."""
    samplers = animation.children("samplers")
    tracks = {}
    for channel in animation.children("channels"):
        target = channel.child("target")
        path = target.text("path")
        if path not in WIDTHS or "node" not in target:
            document.source.skip(f"animation channels of the kind {brief(path)}")
            continue
        node = places.get(target.pick("node", document["nodes"]).index)
        if node is None:
            continue
        weights = pieces[node].morph_weights
        width = WIDTHS[path] if path != "weights" else 0 if weights is None else len(weights)
        if width:
            tracks[node, path] = _track(document, channel.pick("sampler", samplers), node, path, width)
    return Clip(animation.name or f"animation {animation.index}", tuple(tracks.values()))


def _track(document: Document, sampler: Entry, node: int, path: str, width: int) -> Track:
    interpolation = sampler.choice("interpolation", ("LINEAR", "STEP", "CUBICSPLINE"), "LINEAR")
    times = document.finite_array(sampler, "input", 1)[:, 0]
    if not len(times) or (np.diff(times) < 0).any():
        raise sampler.error("its times must rise, and there must be at least one")
    values = document.finite_array(sampler, "output", WIDTHS[path])
    shape = (len(times), 3, width) if interpolation == "CUBICSPLINE" else (len(times), width)
    if values.size != np.prod(shape):
        raise sampler.error(f"its {len(times):,} times need {np.prod(shape):,} numbers, not {values.size:,}")
    return Track(node, path, interpolation, times, values.reshape(shape))
