"""The child process's part of reading FBX and COLLADA: assimp's scene as plain arrays, in metres."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from engine.assets.meshfiles.assimp_animation import Bone, Take, bones_of, take_of
from engine.assets.meshfiles.triangulation import check_triangle_count


class Copy(Protocol):
    """A file's `data`, made fit for assimp. Its lengths are in `unit` metres."""

    format: str
    data: bytes
    unit: float

    def offset_of(self, name: str, kind: str) -> np.ndarray | None:
        """What was taken out of a "node"'s position or a mesh's "vertices"."""

    def name_of(self, name: str) -> str:
        """What the file calls the node that assimp calls `name`."""


@dataclass
class Imported:
    """`nodes` holds (name, parent, meshes, matrix), parents first. `meshes` holds (material, arrays)."""

    nodes: list[tuple[str, int | None, list[int], np.ndarray]] = field(default_factory=list)
    meshes: list[tuple[int, dict[str, np.ndarray]]] = field(default_factory=list)
    materials: list[dict[str, Any]] = field(default_factory=list)
    bones: list[list[Bone]] = field(default_factory=list)  # of each mesh
    takes: list[Take] = field(default_factory=list)
    skipped: dict[str, None] = field(default_factory=dict)


def import_file(path: Path, scratch: Path, make_copy: Callable[[bytes], Copy]) -> Imported:
    """assimp reads a copy in the folder `scratch`."""
    import assimp_py as assimp

    near, copy, result = make_copy(path.read_bytes()), scratch / f"model{path.suffix.lower()}", Imported()
    copy.write_bytes(near.data)
    del near.data
    try:
        scene = assimp.import_file(str(copy), assimp.Process_Triangulate | assimp.Process_FlipUVs)
    except Exception as error:
        raise ValueError(_explained(str(error), copy, near.format)) from None

    check_triangle_count(sum(mesh.num_faces for mesh in scene.meshes))
    result.meshes = [(mesh.material_index, _arrays(mesh, near)) for mesh in scene.meshes]
    result.materials = [dict(material) for material in scene.materials]
    for mesh in scene.meshes:
        for what, sets in (("UVs", mesh.texcoords), ("vertex colours", mesh.colors)):
            if len(sets or ()) > 1:
                result.skipped[f"{near.format} {what} past the first set"] = None
    pending: list[tuple[Any, int | None, np.ndarray | None]] = [(scene.root_node, None, None)]
    numbers: dict[str, int] = {}
    offsets: list[np.ndarray | None] = []
    while pending:
        node, parent, above = pending.pop()
        offset = near.offset_of(node.name, "node")
        pending += [(child, len(result.nodes), offset) for child in reversed(node.children)]
        # assimp makes a chain of nodes of one that has pivots, and the translation belongs to the first.
        offsets.append(None if offset is above else offset)
        matrix = _matrix(node, near.unit, offsets[-1])
        numbers.setdefault(node.name, len(result.nodes))
        name = "" if parent is None else near.name_of(node.name)
        result.nodes.append((name, parent, list(node.mesh_indices or ()), matrix))
    result.bones = [bones_of(mesh, numbers, near.unit) for mesh in scene.meshes]
    result.takes = [take_of(animation, numbers, near.unit, offsets) for animation in scene.animations or ()]
    return result


def _matrix(node: Any, unit: float, offset: np.ndarray | None) -> np.ndarray:
    matrix = np.array(node.transformation, np.float64)
    linear = matrix[:3, :3]
    # What float32 leaves of the cosine of a right angle would move a survey by decimetres.
    linear[np.abs(linear) < 3e-7 * np.abs(linear).max(axis=0)] = 0
    matrix[:3, 3] = (matrix[:3, 3] + (0 if offset is None else offset)) * unit
    return matrix


def _explained(message: str, copy: Path, kind: str) -> str:
    if "assumes triangulated" in message:
        return "it has a face with fewer than three corners: it is cut short, or holds loose lines or points"
    cause = message.rpartition(f"{copy}': ")[2].replace(str(copy), "the file")
    return f"it is damaged, or not {kind}: {cause[:300]}"


def _arrays(mesh: Any, near: Copy) -> dict[str, np.ndarray]:
    if not mesh.num_faces or not mesh.num_vertices:
        return {"vertices": np.zeros((0, 3), np.float32), "faces": np.reshape(mesh.indices or [], (-1, 3))}

    def rows(values: Any) -> np.ndarray:
        return np.asarray(values).reshape(mesh.num_vertices, -1)

    offset = near.offset_of(mesh.name, "vertices")
    vertices = rows(mesh.vertices) if offset is None else rows(mesh.vertices) + offset
    arrays = {"vertices": vertices * near.unit, "faces": np.asarray(mesh.indices).reshape(-1, 3)}
    if mesh.normals is not None:
        arrays["normals"] = rows(mesh.normals)
    if mesh.texcoords and rows(mesh.texcoords[0]).shape[1] >= 2:
        arrays["uvs"] = rows(mesh.texcoords[0])[:, :2]
    if mesh.colors:
        arrays["colors"] = rows(mesh.colors[0])[:, :3]
    return {name: values.copy() for name, values in arrays.items()}  # the views do not keep `mesh` alive
