"""Draco and meshopt compression. Their native decoders run in a child process, once for a whole file."""

from typing import Any

import numpy as np

from engine.assets.gltf.document import COMPONENTS, WIDTHS, Document
from engine.assets.isolated import call_isolated

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
EXTENSIONS = (DRACO, *MESHOPT)


def unpack(document: Document) -> None:
    _unpack_meshopt(document)
    _unpack_draco(document)


def _unpack_meshopt(document: Document) -> None:
    jobs = {}
    for view in document["bufferViews"]:
        if packed := next(filter(None, map(view.extension, MESHOPT)), None):
            data, count, stride = document.span(packed), packed.whole("count"), packed.whole("byteStride")
            document.spend(len(data) + count * stride, packed)
            mode = packed.choice("mode", ("ATTRIBUTES", "TRIANGLES", "INDICES"))
            kind = packed.choice(
                "filter", ("NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"), "NONE"
            )
            jobs[view.index] = (packed.where, bytes(data), count, stride, mode, kind)
    if jobs:
        size = sum(job[2] * job[3] for job in jobs.values())
        decoded = call_isolated(_decode_meshopt, list(jobs.values()), size=size)
        document.unpacked_views = {index: memoryview(raw) for index, raw in zip(jobs, decoded, strict=True)}


def _decode_meshopt(jobs: list[tuple[str, bytes, int, int, str, str]]) -> list[bytes]:
    import meshopt

    results = []
    for where, *arguments in jobs:
        try:
            results.append(meshopt.decode_gltf_buffer(*arguments).tobytes())
        except Exception as error:
            raise ValueError(f"{where}: the compressed data is damaged ({error})") from None
    return results


def _unpack_draco(document: Document) -> None:
    primitives = [primitive for mesh in document["meshes"] for primitive in mesh.children("primitives")]
    packed = [(primitive, draco) for primitive in primitives if (draco := primitive.extension(DRACO))]
    if not packed:
        return
    jobs = []
    for _, draco in packed:
        ids, data = draco.child("attributes"), document.view(draco)
        document.spend(len(data), draco)
        jobs.append((draco.where, bytes(data), {key: ids.whole(key) for key in ids.fields}))
    decoded = call_isolated(_decode_draco, jobs, size=10 * sum(len(job[1]) for job in jobs))
    accessors = document["accessors"]
    for (primitive, draco), (faces, arrays) in zip(packed, decoded, strict=True):
        document.earn(faces.nbytes // 8)
        attributes = primitive.child("attributes")
        for key in [key for key in arrays if key in attributes]:
            accessor, values = attributes.pick(key, accessors), arrays[key]
            if values.shape[1] != WIDTHS[accessor.choice("type", WIDTHS)]:
                raise draco.error(f"its {key} does not match {accessor.where}")
            dtype = COMPONENTS[accessor.choice("componentType", COMPONENTS)]
            document.provide(accessor, values if values.dtype.kind == "f" else values.astype(dtype))
        # Draco always gives a list of triangles, whether or not the primitive names indices.
        indices = draco.child("decoded indices")
        indices.index = len(accessors)
        accessors.append(indices)
        document.provide(indices, faces.reshape(-1, 1))
        primitive.fields.update(indices=indices.index, mode=4)


def _decode_draco(jobs: list[tuple[str, bytes, dict[str, int]]]) -> list[tuple[np.ndarray, dict[str, Any]]]:
    import DracoPy

    results = []
    for where, data, ids in jobs:
        try:
            mesh = DracoPy.decode(data)
            arrays = {key: mesh.get_attribute_by_unique_id(number)["data"] for key, number in ids.items()}
            results.append((np.asarray(mesh.faces, np.uint32), arrays))
        except Exception as error:
            raise ValueError(f"{where}: the compressed data is damaged ({error})") from None
    return results
