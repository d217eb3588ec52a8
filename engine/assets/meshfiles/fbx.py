"""Reads FBX, through assimp."""

from engine.assets.meshfiles import fbx_extras
from engine.assets.meshfiles.assimp_model import import_isolated, model_of
from engine.assets.meshfiles.fbx_far import NearCopy
from engine.assets.source import Source
from engine.content.model import Model


def read_fbx(source: Source) -> Model:
    data = source.read(source.path)
    imported = import_isolated(source, NearCopy)
    imported.skipped |= dict.fromkeys(fbx_extras.left_out(data))
    return model_of(source, imported, fbx_extras.embedded_pictures(data), numbers={})
