"""Reads COLLADA, through assimp."""

import re

from engine.assets.meshfiles.assimp_model import import_isolated, model_of
from engine.assets.meshfiles.collada_copy import ColladaCopy
from engine.assets.meshfiles.phong import NOT_METAL
from engine.assets.source import Source
from engine.content.colors import srgb_to_linear
from engine.content.model import Model

_LEFT_OUT = {
    "lines": (b"<lines", b"<linestrips"),
    "morphs": (b"<morph",),
    "cameras": (b"<instance_camera",),
    "lights": (b"<instance_light",),
}


def read_collada(source: Source) -> Model:
    data = source.read(source.path)
    imported = import_isolated(source, ColladaCopy)
    for what, marks in _LEFT_OUT.items():
        if any(mark in data for mark in marks):
            source.skip(f"COLLADA {what}")
    # The format names no colour space. SketchUp writes the colours of its picker, and others linear ones.
    if re.search(rb"<authoring_tool>[^<]*SketchUp", data[:4096]):
        for material in imported.materials:
            material["COLOR_DIFFUSE"] = srgb_to_linear(material.get("COLOR_DIFFUSE", [0.8] * 3))
    return model_of(source, imported, pictures={}, numbers=NOT_METAL)
