"""Shapes. Each is centred on its node's origin, with Y as its axis."""

from typing import Any

import numpy as np

from engine.content import tessellation
from engine.content.checked import Param, Value
from engine.content.colormaps import ColorMapped, map_values, shares_of, table_of
from engine.content.colors import check_reflectances, decode_bytes
from engine.content.faces import colored_by_face, frozen, split_quads
from engine.content.geometry import MAX_TRIANGLES, VERTEX_ATTRIBUTES, Geometry
from engine.content.params import (
    Array,
    Count,
    Flag,
    Number,
    Numbers,
    OptionalArray,
    count,
    flag,
    length,
    numbers,
    optional,
    to_rows,
)


class Shape(Value):
    """Something with a surface."""


class Sphere(Shape):
    """An exact sphere, not made of triangles."""

    radius: Number = length(0.5)


class TriangleShape(Shape):
    _built = (-1, None)

    @property
    def geometry(self) -> Geometry:
        version, geometry = self._built
        if geometry is None or version != self.version:
            version, fresh = self.version, self._tessellate()  # in this order, as another thread may edit it
            self._built = (version, fresh)  # type: ignore[assignment]
            return fresh
        return geometry

    def _tessellate(self) -> Geometry:
        raise NotImplementedError


def _segments() -> Count:
    return count(48, 3, 2048)


class Box(TriangleShape):
    size: Numbers = numbers(1, 3, low=0)

    def _tessellate(self) -> Geometry:
        return tessellation.box(self.size)


class Plane(TriangleShape):
    """A rectangle in X and Z that faces up."""

    size: Numbers = numbers(1, 2, low=0)

    def _tessellate(self) -> Geometry:
        return tessellation.plane(self.size)


class Cylinder(TriangleShape):
    radius: Number = length(0.5)
    height: Number = length(1)
    segments: Count = _segments()

    def _tessellate(self) -> Geometry:
        return tessellation.frustum(self.radius, self.radius, self.height, self.segments)


class Cone(Cylinder):
    top_radius: Number = length(0)

    def _tessellate(self) -> Geometry:
        return tessellation.frustum(self.radius, self.top_radius, self.height, self.segments)


class Capsule(Cylinder):
    """`height` includes the round ends."""

    height: Number = length(2)

    def _tessellate(self) -> Geometry:
        return tessellation.capsule(self.radius, self.height, self.segments)


class Torus(TriangleShape):
    radius: Number = length(0.5)
    tube_radius: Number = length(0.15)
    segments: Count = _segments()

    def _tessellate(self) -> Geometry:
        return tessellation.torus(self.radius, self.tube_radius, self.segments)


def _to_heights(given: Any) -> np.ndarray:
    shape = np.shape(given)
    if len(shape) != 2 or min(shape) < 2 or 2 * shape[0] * shape[1] > MAX_TRIANGLES:
        raise ValueError(f"expected a grid from 2x2 to {MAX_TRIANGLES // 2:,} heights, got shape {shape}")
    return to_rows(given, shape[1:], np.float32)


class HeightField(TriangleShape):
    """Ground whose `heights[row, column]` run along Z and X, over `size` metres in X and Z."""

    heights: Array = Param(_to_heights)
    size: Numbers = numbers(1, 2, low=0)
    smooth: Flag = flag(True)

    def _tessellate(self) -> Geometry:
        return tessellation.height_field(self.heights, self.size, self.smooth)


def _to_vertices(given: Any) -> np.ndarray:
    is_single = getattr(given, "dtype", None) == np.float32
    return to_rows(given, [3], np.float32 if is_single else np.float64)


def _to_faces(given: Any) -> np.ndarray:
    faces = np.asarray(given)
    if faces.size and (faces.dtype.kind not in "ui" or faces.min() < 0 or faces.max() >= 2**31):
        raise ValueError("expected whole-number vertex indices from 0 up")
    if (triangles := faces.size // (2 if faces.shape[1:] == (4,) else 3)) > MAX_TRIANGLES:
        raise ValueError(f"{triangles:,} triangles are over the limit of {MAX_TRIANGLES:,}")
    return to_rows(faces, [3, 4], np.int32)


def _to_colors(given: Any) -> np.ndarray:
    colors = to_rows(decode_bytes(given), (3, 4), np.float32)
    check_reflectances(colors)
    return colors


def _attribute(*widths: int) -> OptionalArray:
    return optional(lambda given: to_rows(given, widths, np.float32))


def _to_values(given: Any) -> np.ndarray:
    values = np.array(given)
    if values.ndim != 1 or values.dtype.kind not in "buif":
        raise ValueError(f"expected a number for each vertex or face, got {values.dtype} {values.shape}")
    values.flags.writeable = False
    return values


class Mesh(TriangleShape, ColorMapped):
    """Triangles or quads from arrays. Assign new `vertices` to deform it. Without `faces`, three make one.

    With no `normals` it is flat-shaded, or with `smooth=True` gets normals that follow its vertices.
    `colors`, or `values` in their place, have a row for each vertex or else for each face.
    """

    _positional = ("vertices", "faces", *VERTEX_ATTRIBUTES, "smooth")

    vertices: Array = Param(_to_vertices)
    faces: OptionalArray = optional(_to_faces)
    normals: OptionalArray = _attribute(3)
    uvs: OptionalArray = _attribute(2)
    uvs2: OptionalArray = _attribute(2)
    colors: OptionalArray = optional(_to_colors)
    tangents: OptionalArray = _attribute(4)
    smooth: Flag = flag(False)
    values: OptionalArray = optional(_to_values)

    def _mapped_values(self) -> np.ndarray | None:
        return self.values

    def _tessellate(self) -> Geometry:
        size, faces = len(self.vertices), self.faces
        if faces is None:
            if size % 3:
                raise ValueError(f"a Mesh without faces needs three vertices a triangle, got {size}")
            faces = _to_faces(np.arange(size).reshape(-1, 3))
        elif faces.size and faces.max() >= size:
            raise ValueError(f"Mesh.faces uses vertex {faces.max()}, but there are only {size} vertices")
        attributes = {name: getattr(self, name) for name in VERTEX_ATTRIBUTES}
        if self.values is not None:
            attributes["colors"] = frozen(map_values(self.values, self.cmap, self.clim))
        for name, rows in attributes.items():
            if rows is None or len(rows) == size or (name == "colors" and len(rows) == len(faces)):
                continue
            others = f" and {len(faces)} faces" if name == "colors" else ""
            name = "values" if others and self.values is not None else name
            raise ValueError(f"Mesh.{name} has {len(rows)} rows for {size} vertices{others}")
        triangles = faces if faces.shape[1] == 3 else split_quads(self.vertices, faces)
        if self.values is not None and len(self.values) == size:
            attributes |= {
                "shares": frozen(shares_of(self.values, self.clim)),
                "color_map": table_of(self.cmap),
            }
        geometry = Geometry(self.vertices, triangles, smooth=self.smooth, **attributes)
        is_by_face = geometry.colors is not None and len(geometry.colors) != size
        return colored_by_face(geometry, faces) if is_by_face else geometry
