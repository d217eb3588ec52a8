"""Shapes from the objects of trimesh and pyvista, and from `values`. Neither library is imported."""

import copy
import logging
from typing import Any

import numpy as np

from engine.content.colormaps import ColorMapped
from engine.content.colors import decode_bytes
from engine.content.geometry import VERTEX_ATTRIBUTES
from engine.content.materials import Material
from engine.content.rounds import Points, Tubes
from engine.content.shapes import HeightField, Mesh, Shape, TriangleShape
from engine.content.thickness import fitted_points, line_radius
from engine.core.errors import suggestion

_GIVEN = "raywalk values"  # the name under which they go through pyvista's filters


def adopted(given: Any, material: Material | None, values: Any = None, **mapping: Any) -> tuple[Any, Any]:
    """What `scene.add` was given, as a shape and a material. `mapping` has `cmap` and `clim`, or None."""
    mapping = {name: setting for name, setting in mapping.items() if setting is not None}
    libraries = (
        ()
        if isinstance(given, Shape)
        else {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
    )
    if "pyvista" in libraries:
        given, values = _from_pyvista(given, values, is_plain=material is None or bool(mapping)), None
    elif "trimesh" in libraries:
        given, own = _from_trimesh(given)
        material = own if material is None and values is None else material
    if values is None and not mapping:
        return given, material
    shape = _mappable(given)
    if values is not None:
        shape.values = np.ravel(values) if isinstance(given, HeightField) else values
    if shape.value_range is None:
        raise TypeError("`cmap` and `clim` need `values`")
    for name, setting in mapping.items():
        setattr(shape, name, setting)
    return shape, material


def _mappable(shape: Any) -> Any:
    """A copy, as other nodes may share the shape."""
    if isinstance(shape, ColorMapped):
        return copy.copy(shape)
    if not isinstance(shape, TriangleShape):
        raise TypeError(f"`values` colour a mesh, points or tubes, not {shape!r}")
    return Mesh(
        **{
            name: getattr(shape.geometry, name)
            for name in ("vertices", "faces", "smooth", *VERTEX_ATTRIBUTES)
        }
    )


def _mesh(vertices: Any, faces: Any, by_face: dict[str, Any], **by_vertex: Any) -> Mesh:
    arrays = {name: rows for name, rows in (by_vertex | {"vertices": vertices}).items() if rows is not None}
    if by_face and len(vertices) == len(faces):  # a spare vertex, or the rows would count as the vertices'
        arrays = {name: np.concatenate([rows, rows[-1:]]) for name, rows in arrays.items()}
    return Mesh(faces=faces, **arrays, **by_face)


def _flipped(uvs: Any) -> Any:
    return None if uvs is None else np.asarray(uvs)[:, :2] * (1, -1) + (0, 1)


def _from_trimesh(given: Any) -> tuple[Shape, Material | None]:
    if hasattr(given, "graph"):  # a Scene, as `trimesh.load` gives for many files
        given = given.to_geometry()
    if hasattr(given, "entities") and given.vertices.shape[1:] == (3,):
        lines = [entity.discrete(given.vertices) for entity in given.entities]
        return Tubes(positions=lines, radius=line_radius(given.vertices)), None
    if hasattr(given, "faces"):
        return _from_trimesh_surface(given)
    if hasattr(given, "colors") and not hasattr(given, "entities"):
        return _points(given.vertices, colors=given.colors if len(given.colors) else None), None
    raise TypeError(f"expected trimesh's Trimesh, PointCloud, Path3D or Scene, got {given!r}")


def _from_trimesh_surface(given: Any) -> tuple[Mesh, Material | None]:
    visual = given.visual
    # trimesh makes up smooth normals when asked. Its own exporters look here for those that were given.
    normals = given.vertex_normals if "vertex_normals" in getattr(given, "_cache", ()) else None
    mesh = _mesh(
        given.vertices,
        given.faces,
        {"colors": visual.face_colors} if visual.kind == "face" else {},
        colors=visual.vertex_colors if visual.kind == "vertex" else None,
        normals=normals,
        uvs=_flipped(getattr(visual, "uv", None)),
    )
    if visual.kind != "texture":
        return mesh, None
    own = visual.material.to_pbr() if hasattr(visual.material, "to_pbr") else visual.material
    is_plain, image = own is not visual.material, own.baseColorTexture
    # A simple material's colour is sRGB, and a stand-in if it has a picture. glTF's is linear, even as bytes.
    factor = (
        np.full(4, 255, np.uint8)
        if own.baseColorFactor is None or (is_plain and image)
        else own.baseColorFactor
    )
    return mesh, Material(
        decode_bytes(factor)[:3] if is_plain else factor[:3] / 255,
        texture=image and np.asarray(image.convert("RGBA")),
        alpha_mode="blend" if is_plain else (own.alphaMode or "opaque"),
        alpha=factor[3] / 255,
        metallic=own.metallicFactor or 0,
        roughness=0.5 if own.roughnessFactor is None else own.roughnessFactor,
    )


def _points(positions: Any, **coloring: Any) -> Points:
    if (points := fitted_points(positions, **coloring)) is None:
        raise ValueError("the mesh has no points to show")
    return points


def _from_pyvista(given: Any, values: Any, is_plain: bool) -> Shape:
    """As pyvista plots it: by `values`, which may name an array, or if `is_plain` by its active scalars."""
    if hasattr(given, "n_blocks"):
        given = given.combine()
    if not hasattr(given, "extract_surface"):
        raise TypeError(f"expected a data set of pyvista's, got {given!r}")
    data = _with_values(given, values, is_plain)
    if not data.n_cells:
        return _points(data.points, **_coloring(data.point_data))
    if not hasattr(type(data), "regular_faces"):
        data = data.extract_surface(algorithm="dataset_surface")
    has_faces = data.n_cells > data.n_lines + data.n_verts
    if (data.n_lines and has_faces) or (data.n_verts and data.n_verts < data.n_cells):
        message = "only the data set's %s are shown; add its other cells by themselves"
        logging.getLogger("raywalk").warning(message, "faces" if has_faces else "lines")
    if has_faces:
        return _pyvista_surface(data)
    if not data.n_lines:
        data = data.cell_data_to_point_data() if _GIVEN in data.cell_data else data
        return _points(data.points, **_coloring(data.point_data))
    stored, lines, start = data.lines, [], 0
    while start < len(stored):
        lines.append(stored[start + 1 : (start := start + 1 + stored[start])])
    sizes, corners = [len(line) for line in lines], np.concatenate(lines)
    coloring = {name: rows[corners] for name, rows in _coloring(data.point_data).items()} or {
        name: rows[data.n_verts :].repeat(sizes, axis=0) for name, rows in _coloring(data.cell_data).items()
    }
    points = np.asarray(data.points)
    return Tubes(positions=[points[line] for line in lines], radius=line_radius(points), **coloring)


def _with_values(given: Any, values: Any, is_plain: bool) -> Any:
    data = given.copy(deep=False)
    if values is None:
        if not is_plain or (values := given.active_scalars) is None:
            return data
        is_by_point = given.active_scalars_info.association.name == "POINT"
    elif isinstance(values, str):
        if not (is_by_point := values in given.point_data) and values not in given.cell_data:
            names = [*given.point_data, *given.cell_data]
            hint = suggestion(values, names) or f"; it has {', '.join(names) or 'none'}"
            raise ValueError(f"the mesh has no array {values!r}{hint}")
        values = (given.point_data if is_by_point else given.cell_data)[values]
    elif not (is_by_point := np.shape(values)[:1] == (given.n_points,)) and np.shape(values)[:1] != (
        given.n_cells,
    ):
        raise ValueError(
            f"values: expected one for each of {given.n_points:,} points or {given.n_cells:,} cells, "
            f"got shape {np.shape(values)}"
        )
    (data.point_data if is_by_point else data.cell_data)[_GIVEN] = np.array(values)
    return data


def _coloring(arrays: Any) -> dict[str, np.ndarray]:
    """Rows of bytes are colours, and other vectors count by their length."""
    if _GIVEN not in arrays:
        return {}
    rows = np.asarray(arrays[_GIVEN])
    if rows.dtype == np.uint8 and rows.shape[1:] in ((3,), (4,)):
        return {"colors": rows}
    return {"values": rows if rows.ndim == 1 else np.linalg.norm(rows, axis=1)}


def _pyvista_surface(data: Any) -> Mesh:
    stored = data.faces
    are_quads = len(stored) == 5 * data.n_cells and (stored[::5] == 4).all()
    if not are_quads and not data.is_all_triangles:
        data = data.triangulate(pass_verts=False, pass_lines=False)
    return _mesh(
        data.points,
        data.regular_faces,
        _coloring(data.cell_data),
        normals=data.point_data.active_normals,
        uvs=_flipped(data.active_texture_coordinates),
        **_coloring(data.point_data),
    )
