"""What shading needs of each mesh beyond its triangles: normals, UVs, tangents and colours."""

import copy
import math
from dataclasses import dataclass

import numpy as np

from engine.accel.primitives.interface import UNIT_BOX
from engine.content.colormaps import LEVELS, NO_VALUE
from engine.content.geometry import Geometry
from engine.content.normals import vertex_normals
from engine.content.posing import PosedMesh
from engine.content.rounds import Rounds
from engine.content.shapes import TriangleShape
from engine.core.kernels import inlined, kernel, spread
from engine.core.tables import Table, grown
from engine.renderer.gpu_scene.bindings import NONE, MeshFlag
from engine.renderer.gpu_scene.fields import FieldTables
from engine.scene.graph.registry import Registry

NO_DIRECTION = 0x80008000
UNIT_DIAGONAL = math.dist(*UNIT_BOX)


@dataclass(eq=False)
class StoredAttributes:
    geometry: Geometry
    face_rows: range
    vertex_rows: range
    flags: MeshFlag
    has_alpha: bool
    users: int = 0


def _flags_of(geometry: Geometry) -> MeshFlag:
    flags = (flag for flag in MeshFlag if getattr(geometry, (flag.name or "").lower(), None) is not None)
    return MeshFlag(sum(flags)) | (MeshFlag.NORMALS if geometry.smooth else MeshFlag(0))


def _stride(flags: MeshFlag) -> int:
    return 2 if flags & (MeshFlag.UVS2 | MeshFlag.COLORS) else 1


def stride_of(geometry: Geometry) -> int:
    """The texels of each vertex."""
    return _stride(_flags_of(geometry))


def normals_of(geometry: Geometry) -> np.ndarray | None:
    if geometry.normals is not None or not geometry.smooth:
        return geometry.normals
    normals = vertex_normals(geometry.local_vertices, geometry.faces)
    normals.flags.writeable = False  # one compiled signature
    return normals


def _stored_geometry(shape: object) -> Geometry | None:
    """A posed mesh is stored at rest: by itself, if skinning will turn its normals or tangents there."""
    if isinstance(shape, PosedMesh):
        rest = shape.rig.rest
        return copy.copy(rest) if _flags_of(rest) & (MeshFlag.NORMALS | MeshFlag.TANGENTS) else rest
    return shape.geometry if isinstance(shape, TriangleShape) else None


class MeshTables:
    """A vertex is a texel of normal, tangent and UV, and if need be one of second UV and colour.

    A mesh's colour map follows its vertices, and the last word of each face says where, or is 0.
    """

    def __init__(self, contents: Registry) -> None:
        self.faces, self.vertices = Table(np.uint32, 4), Table(np.uint32, 4)
        self.fields = FieldTables(self.vertices)
        self.of_content = np.zeros((1, 3), np.uint32)  # first face, first vertex, flags
        self.extents = np.zeros(1)  # of each content: the diagonal of its box, in its own space
        self.flags = MeshFlag(0)  # of all meshes together
        self.has_alpha = False
        self._contents = contents
        self._seen = 0
        self._by_geometry: dict[Geometry, StoredAttributes] = {}
        self._by_content: dict[int, StoredAttributes] = {}

    def update(self) -> None:
        kinds_changed = False
        changed = {
            number: self._contents.items.get(number) for number in self._contents.changed_since(self._seen)
        }
        for number, shape in changed.items():
            self.of_content = grown(self.of_content, number + 1)
            geometry, old = _stored_geometry(shape), self._by_content.pop(number, None)
            new = self._acquire(geometry, old) if geometry else None
            self._release(old)
            bounded = shape.balls if isinstance(shape, Rounds) else geometry
            self.extents = grown(self.extents, number + 1)
            self.extents[number] = math.dist(*bounded.bounds.tolist()) if bounded else UNIT_DIAGONAL
            self.of_content[number] = (
                (new.face_rows.start, new.vertex_rows.start, new.flags) if new else (NONE, 0, 0)
            )
            if new:
                self._by_content[number] = new
            kinds_changed |= new is not old or bool(new and MeshFlag.COLORS in new.flags)
        for number, first_row in self.fields.follow(changed):
            self.of_content[number, 1] = first_row
        self._seen = self._contents.version
        if kinds_changed:
            self.flags = MeshFlag(int(np.bitwise_or.reduce(self.of_content[:, 2])))
            self.has_alpha = MeshFlag.COLORS in self.flags and any(
                s.has_alpha for s in self._by_geometry.values()
            )

    def _acquire(self, geometry: Geometry, old: StoredAttributes | None) -> StoredAttributes | None:
        if geometry not in self._by_geometry:
            if not (flags := _flags_of(geometry)):
                return None
            map_start = len(geometry.vertices) * _stride(flags)
            has_map = geometry.color_map is not None
            size = map_start + (LEVELS + 1) * has_map
            if (
                old
                and old.users == 1
                and (old.flags, len(old.vertex_rows)) == (flags, size)
                and old.geometry.faces is geometry.faces
            ):
                stored = self._by_geometry.pop(old.geometry)  # deformed: its faces are there already
                stored.geometry = geometry
            else:
                stored = StoredAttributes(
                    geometry, self.faces.take(len(geometry.faces)), self.vertices.take(size), flags, False
                )
                faces = self.faces.edit(stored.face_rows)
                faces[:, :3], faces[:, 3] = geometry.faces * _stride(flags), map_start * has_map
            self._by_geometry[geometry] = stored
            self._write_vertices(stored)
        self._by_geometry[geometry].users += 1
        return self._by_geometry[geometry]

    def _release(self, stored: StoredAttributes | None) -> None:
        if stored:
            stored.users -= 1
            if not stored.users:
                del self._by_geometry[stored.geometry]
                self.faces.give_back(stored.face_rows)
                self.vertices.give_back(stored.vertex_rows)

    def _write_vertices(self, stored: StoredAttributes) -> None:
        geometry, count = stored.geometry, len(stored.geometry.vertices)
        texels, stride = self.vertices.edit(stored.vertex_rows), _stride(stored.flags)
        words = texels[: count * stride].reshape(count, 4 * stride)
        for column, directions in enumerate((normals_of(geometry), geometry.tangents)):
            if directions is None:
                words[:, column] = NO_DIRECTION
            else:
                spread(_pack_directions, 0, count, directions, words, column, grain=32768)
        # Read as 8-byte pairs, which numpy copies many times faster than rows of two.
        pairs = words.view(np.uint64)
        pairs[:, 1] = 0 if geometry.uvs is None else geometry.uvs.view(np.uint64)[:, 0]
        if stride == 2:
            pairs[:, 2] = pairs[:, 1] if geometry.uvs2 is None else geometry.uvs2.view(np.uint64)[:, 0]
            colors = np.ones((count, 4), np.float16)
            if geometry.shares is not None and geometry.color_map is not None:
                colors[:, 0], colors[:, 1] = np.nan_to_num(geometry.shares), ~np.isnan(geometry.shares)
                texels[count * stride :].view(np.float32)[:, :3] = np.vstack([geometry.color_map, NO_VALUE])
            elif geometry.colors is not None:
                colors[:, : geometry.colors.shape[1]] = np.clip(np.nan_to_num(geometry.colors, nan=1), 0, 1)
            pairs[:, 3] = colors.view(np.uint64)[:, 0]
            stored.has_alpha = bool((colors[:, 3] < 1).any())


@inlined
def _snorm16(value: float) -> int:
    return math.floor(value * 32767 + 0.5) & 0xFFFF


@kernel
def _pack_directions(low: int, high: int, directions: np.ndarray, words: np.ndarray, column: int) -> None:
    """As packDirection in the shaders. A tangent's handedness takes the lowest bit."""
    for index in range(low, high):
        size = np.float64(abs(directions[index, 0])) + abs(directions[index, 1]) + abs(directions[index, 2])
        if not 0 < size < np.inf:
            words[index, column] = NO_DIRECTION
            continue
        x, y = directions[index, 0] / size, directions[index, 1] / size
        if directions[index, 2] < 0:
            x, y = math.copysign(1 - abs(y), x), math.copysign(1 - abs(x), y)
        packed = _snorm16(max(x, -0.9999)) | _snorm16(y) << 16
        words[index, column] = (
            packed if directions.shape[1] == 3 else packed & ~1 | (directions[index, 3] < 0)
        )
