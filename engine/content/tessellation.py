"""Triangles for the built-in shapes. Equal shapes share one `Geometry`, and so one tree."""

import functools

import numpy as np

from engine.content.geometry import Geometry

_shared = functools.lru_cache(256)


def grid_faces(rows: int, columns: int) -> np.ndarray:
    """Two faces a cell of a vertex grid. Seen from the front, rows run down and columns run right."""
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1, 1)
    return (corner + np.array([[0, columns, columns + 1], [0, columns + 1, 1]])).reshape(-1, 3)


def _geometry(
    vertices: np.ndarray, faces: np.ndarray, uvs: np.ndarray, normals: np.ndarray | None, smooth: bool = False
) -> Geometry:
    def frozen(array: np.ndarray, width: int, dtype: type = np.float32) -> np.ndarray:
        rows: np.ndarray = np.array(array, dtype, order="C").reshape(-1, width)
        rows.flags.writeable = False
        return rows

    shading = None if normals is None else frozen(normals, 3)
    return Geometry(frozen(vertices, 3), frozen(faces, 3, np.int32), shading, frozen(uvs, 2), smooth=smooth)


def height_field(heights: np.ndarray, size: tuple[float, ...], smooth: bool) -> Geometry:
    rows, columns = heights.shape
    u, v = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))
    vertices = np.stack([(u - 0.5) * size[0], heights, (v - 0.5) * size[1]], axis=-1)
    return _geometry(vertices, grid_faces(rows, columns), np.stack([u, v], axis=-1), None, smooth)


@_shared
def plane(size: tuple[float, ...]) -> Geometry:
    return height_field(np.zeros((2, 2)), size, smooth=False)


@functools.cache
def _unit_box() -> Geometry:
    x, y, z = np.eye(3)
    right_and_down = np.array([(x, -y), (-x, -y), (-z, -y), (z, -y), (x, z), (x, -z)])
    uvs = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
    outward = np.cross(right_and_down[:, 1], right_and_down[:, 0])
    vertices = (uvs - 0.5) @ right_and_down + outward[:, None] / 2
    faces = grid_faces(2, 2) + 4 * np.arange(6)[:, None, None]
    return _geometry(vertices, faces, np.tile(uvs, (6, 1)), None)


@_shared
def box(size: tuple[float, ...]) -> Geometry:
    unit = _unit_box()
    vertices = (unit.vertices * size).astype(np.float32)
    vertices.flags.writeable = False
    return Geometry(vertices, unit.faces, uvs=unit.uvs)


def _revolved(segments: int, *outlines: np.ndarray) -> Geometry:
    """Turns outlines about Y. Their rows are (radius, y, outward normal, upward normal), top first."""
    turn = np.linspace(0, 1, segments + 1)
    # The seam's two columns must be the same numbers, or light leaks between them.
    sine, cosine = -np.sin(2 * np.pi * (turn % 1)), -np.cos(2 * np.pi * (turn % 1))
    points, faces, uvs, first = [], [], [], 0
    for outline in outlines:
        rings = len(outline)
        points.append(
            outline.reshape(rings, 1, 2, 2)[..., [0, 1, 0]] * np.c_[sine, turn * 0 + 1, cosine][:, None]
        )
        along = np.r_[0, np.cumsum(np.hypot(*np.diff(outline[:, :2], axis=0).T))]
        uvs.append(np.stack(np.meshgrid(turn, along / (along[-1] or 1)), axis=-1))
        cells = grid_faces(rings, segments + 1)
        on_axis = outline[cells // (segments + 1), 0] == 0
        faces.append(cells[on_axis.sum(axis=1) < 2] + first)
        first += rings * (segments + 1)
    both = np.concatenate(points)
    return _geometry(both[:, :, 0], np.concatenate(faces), np.concatenate(uvs), both[:, :, 1])


def _arc(angles: np.ndarray, radius: float, centre: tuple[float, float]) -> np.ndarray:
    """Angles are in turns from straight up. Rounding makes poles and seams exact."""
    normals = np.round(np.c_[np.sin(2 * np.pi * angles), np.cos(2 * np.pi * angles)], 14)
    return np.c_[normals * radius + np.array(centre), normals]


@_shared
def frustum(bottom_radius: float, top_radius: float, height: float, segments: int) -> Geometry:
    top, bottom = (top_radius, height / 2), (bottom_radius, -height / 2)
    slope = np.array([height, bottom_radius - top_radius])
    slope = slope / (np.hypot(*slope) or 1)
    return _revolved(
        segments,
        np.array([(0, top[1], 0, 1), (*top, 0, 1)]),
        np.array([(*top, *slope), (*bottom, *slope)]),
        np.array([(*bottom, 0, -1), (0, bottom[1], 0, -1)]),
    )


@_shared
def capsule(radius: float, height: float, segments: int) -> Geometry:
    quarter, shaft = np.linspace(0, 0.25, segments // 4 + 2), max(height / 2 - radius, 0)
    return _revolved(
        segments, np.r_[_arc(quarter, radius, (0, shaft)), _arc(quarter + 0.25, radius, (0, -shaft))]
    )


@_shared
def torus(radius: float, tube_radius: float, segments: int) -> Geometry:
    return _revolved(segments, _arc(np.linspace(0, 1, max(segments // 2, 3) + 1), tube_radius, (radius, 0)))
