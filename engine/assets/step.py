"""Reads STEP. In a child process, OpenCASCADE cuts its surfaces into triangles and writes them as glTF."""

import os
import tempfile

from engine.assets.gltf.reader import read_gltf
from engine.assets.isolated import call_isolated
from engine.assets.source import Source, require_extra
from engine.content.model import Model
from engine.core.errors import RaywalkError

LINEAR_TOLERANCE = 0.01  # as a share of each edge's size, so that a screw and a ship are as smooth
ANGULAR_TOLERANCE = 0.25  # radians
WORK_PER_BYTE = 10  # curved surfaces take far more time and memory than their text suggests
PLAIN_GREY = 0.6


def read_step(source: Source) -> Model:
    require_extra("step", module="cascadio", package="cascadio")
    data = source.read(source.path)
    if b"ISO-10303-21" not in data[:4096]:
        raise RaywalkError("it is not STEP: it does not start with 'ISO-10303-21'")
    if b"END-ISO-10303-21" not in data:
        raise RaywalkError("the file is truncated: it does not end with 'END-ISO-10303-21'")
    converted, printed = call_isolated(_to_glb, data, size=WORK_PER_BYTE * len(data))
    model = read_gltf(source, None, converted) if converted else Model(())
    materials = {part.material for piece in model.pieces for part in piece.parts}
    if not materials:
        raise RaywalkError("it is damaged, or has no surfaces")
    if b"ERR" in printed:
        source.skip("records that are damaged or missing")
    for material in materials:  # STEP has only colours, and glTF's default for the rest is rough metal
        material.metallic, material.roughness, material.cull_back = 0, 0.5, False
        if not material.name:
            material.color = PLAIN_GREY
    source.up = "z"  # the format names none, but most CAD programs have it so
    return model


def _to_glb(data: bytes) -> tuple[bytes, bytes]:
    """Also returns what the library printed, which is its only word of what it could not read."""
    import cascadio

    with tempfile.TemporaryFile() as printed:
        os.dup2(printed.fileno(), 1)
        glb = cascadio.load(
            data, tol_linear=LINEAR_TOLERANCE, tol_angular=ANGULAR_TOLERANCE, tol_relative=True
        )
        printed.seek(0)
        return glb, printed.read(1 << 16)
