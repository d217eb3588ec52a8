"""The child process's part of reading OBJ, PLY, STL and FBX: assimp's scene as plain arrays."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from engine.assets.meshfiles import obj, ply
from engine.content.geometry import MAX_TRIANGLES


@dataclass
class Imported:
    """`nodes` holds (name, parent, matrix, meshes), parents first. `meshes` holds (material, arrays)."""

    nodes: list[tuple[str, int | None, np.ndarray, tuple[int, ...]]] = field(default_factory=list)
    meshes: list[tuple[int, dict[str, np.ndarray]]] = field(default_factory=list)
    materials: list[dict[str, Any]] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def import_file(path: Path, scratch: Path) -> Imported:
    """Where assimp would misread a file, it reads a mended copy in the folder `scratch`."""
    try:
        import assimp_py as assimp
    except ImportError:
        raise ValueError(
            "OBJ, PLY, STL and FBX need `pip install assimp-py`, which needs a C++ compiler on Python 3.14"
        ) from None

    suffix, result = path.suffix.lower(), Imported()
    steps = assimp.Process_Triangulate | assimp.Process_FlipUVs
    data, names, least_faces = path.read_bytes(), {}, 1
    if suffix == ".obj":
        outline = obj.Outline(data)
        data, names = outline.plain, outline.material_names
        result.libraries, result.skipped = outline.libraries, list(outline.skipped)
        steps |= assimp.Process_GenSmoothNormals if outline.smooth else 0
        del outline
    elif suffix == ".ply":
        data, least_faces = ply.mended(data)
    elif suffix == ".stl":
        data = _checked_stl(data)
    else:
        steps |= assimp.Process_GlobalScale  # to metres
    copy = scratch / f"model{suffix}"
    copy.write_bytes(data)
    del data
    try:
        scene = assimp.import_file(str(copy), steps)
    except Exception as error:
        raise ValueError(_explained(str(error), copy)) from None

    triangles = sum(mesh.num_faces for mesh in scene.meshes)
    if triangles > MAX_TRIANGLES:
        raise ValueError(f"its {triangles:,} triangles are over the limit of {MAX_TRIANGLES:,}")
    if triangles < least_faces:
        raise ValueError(
            f"only {triangles:,} of its {least_faces:,} faces can be read" if triangles else "it has no faces"
        )
    result.meshes = [(mesh.material_index, _arrays(mesh, suffix)) for mesh in scene.meshes]
    result.materials = [
        dict(m, NAME=names.get(m.get("NAME", ""), m.get("NAME", ""))) for m in scene.materials
    ]
    pending: list[tuple[Any, int | None]] = [(scene.root_node, None)]
    while pending:
        node, parent = pending.pop()
        pending += [(child, len(result.nodes)) for child in reversed(node.children)]
        name = "" if parent is None else node.name
        result.nodes.append((name, parent, np.array(node.transformation), tuple(node.mesh_indices or ())))
    return result


def _explained(message: str, copy: Path) -> str:
    if "assumes triangulated" in message:
        return "it has a face with fewer than three corners: it is cut short, or holds loose lines or points"
    cause = message.rpartition(f"{copy}': ")[2].replace(str(copy), "the file")
    return f"it is damaged, or not {copy.suffix[1:].upper()}: {cause[:300]}"


def _arrays(mesh: Any, suffix: str) -> dict[str, np.ndarray]:
    if not mesh.num_faces or not mesh.num_vertices:
        return {"vertices": np.zeros((0, 3), np.float32), "faces": np.reshape(mesh.indices or [], (-1, 3))}

    def rows(values: Any) -> np.ndarray:
        return np.asarray(values).reshape(mesh.num_vertices, -1)

    arrays = {"vertices": rows(mesh.vertices), "faces": np.asarray(mesh.indices).reshape(-1, 3)}
    if mesh.normals is not None and suffix != ".stl":  # STL's are each face's own, and often wrong
        arrays["normals"] = rows(mesh.normals)
    if mesh.texcoords and rows(mesh.texcoords[0]).shape[1] >= 2:
        arrays["uvs"] = rows(mesh.texcoords[0])[:, :2]
    if mesh.colors:
        arrays["colors"] = rows(mesh.colors[0])[:, :3]
    return {name: values.copy() for name, values in arrays.items()}  # the views do not keep `mesh` alive


def _checked_stl(data: bytes) -> bytes:
    """Binary files may start with "solid" too, so assimp takes one of the wrong length for text."""
    size = 84 + 50 * int.from_bytes(data[80:84], "little")
    if b"\0" in data[:4096] or size == len(data):
        if len(data) < size:
            raise ValueError(f"the file is truncated: {len(data):,} of {size:,} bytes")
        return data[:size]
    text = data.decode("utf-8-sig", "replace").encode()
    if text.lstrip().startswith(b"SOLID"):
        text = text.lower()
    if b"endsolid" not in text[-4096:] and b"end solid" not in text[-4096:]:
        raise ValueError("the file is truncated, or not STL: it does not end with 'endsolid'")
    return text
