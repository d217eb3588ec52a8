"""Textures and meshes made from numbers, for scenes that need no files."""

import numpy as np
from numpy.typing import ArrayLike

from engine.content.colors import Color, to_linear
from engine.content.shapes import Mesh
from engine.content.tessellation import grid_faces


def noise(size: int = 256, features: float = 4, roughness: float = 0.5, seed: int = 0) -> np.ndarray:
    """A square of fractal noise from 0 to 1 that tiles, with about `features` blobs across.

    Each halving of the wavelength multiplies the amplitude by `roughness`.
    """
    if size < 2 or features <= 0 or roughness <= 0:
        raise ValueError("noise needs a size of at least 2, and features and roughness above 0")
    frequency = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)) * size / features
    amplitude = (1 + frequency**2) ** ((np.log2(roughness) - 1) / 2)
    phase = np.random.default_rng(seed).standard_normal((2, *frequency.shape))
    values = np.fft.irfft2(amplitude * (phase[0] + 1j * phase[1]), (size, size))
    return ((values - values.min()) / np.ptp(values)).astype(np.float32)


def ramp(values: ArrayLike, *colors: Color) -> np.ndarray:
    """Linear RGB for each value: 0 gives the first colour, 1 the last, and the rest are evenly between."""
    stops, channels = np.linspace(0, 1, len(colors)), np.array([to_linear(color) for color in colors]).T
    given = np.asarray(values)
    return np.stack([np.interp(given, stops, channel) for channel in channels], axis=-1, dtype=np.float32)


def normal_map(heights: ArrayLike) -> np.ndarray:
    """A `normal_texture` from a tiling grid of heights, measured in pixel widths."""
    grid = np.asarray(heights, np.float32)
    down, across = ((np.roll(grid, -1, axis) - np.roll(grid, 1, axis)) / 2 for axis in (0, 1))
    normals = np.stack([-across, down, np.ones_like(grid)], axis=-1)  # green points up the image
    normals /= np.sqrt(1 + across**2 + down**2)[..., None]
    return (normals * 127.5 + 128).astype(np.uint8)


def surface(x: ArrayLike, y: ArrayLike, z: ArrayLike, smooth: bool = True) -> Mesh:
    """A sheet through a grid of points. Seen from its front, rows run down and columns run right."""
    points = np.stack(np.broadcast_arrays(*map(np.asarray, (x, y, z))), axis=-1, dtype=np.float32)
    if points.ndim != 3 or min(points.shape[:2]) < 2:
        raise ValueError(f"x, y and z must make a grid of at least 2x2 points, got {points.shape[:-1]}")
    rows, columns = points.shape[:2]
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1)
    normals = _grid_normals(points).reshape(-1, 3) if smooth else None
    return Mesh(points.reshape(-1, 3), grid_faces(rows, columns), normals, uvs.reshape(-1, 2))


def lathe(outline: ArrayLike, segments: int = 48, ripple: ArrayLike = 1) -> Mesh:
    """Turns an outline of (radius, y) rows about Y, from the top down. A repeated row makes a sharp edge.

    `ripple` multiplies the radius: `segments` numbers around the axis, or a row of them per outline row.
    """
    radius, y = np.asarray(outline, np.float64).T[..., None]
    around = np.arange(segments + 1) % segments  # the seam's two columns are the same numbers
    radius = (radius * ripple * np.ones(segments))[:, around]
    angle = 2 * np.pi * around / segments
    return surface(-radius * np.sin(angle), y, -radius * np.cos(angle))


def _grid_normals(points: np.ndarray) -> np.ndarray:
    down, across = np.gradient(points, axis=(0, 1))
    if np.array_equal(points[:, 0], points[:, -1]):
        across[:, 0] = across[:, -1] = points[:, 1] - points[:, -2]
    # Where a row shrinks to a point, as at the pole of a lathe, its neighbours say which way is across.
    padded = np.pad(across, ((1, 1), (0, 0), (0, 0)))
    across = np.where(across.any(axis=-1, keepdims=True), across, padded[2:] + padded[:-2])
    normals = np.cross(down, across)
    return normals / np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-30)
