"""Set-ups and statistics that the optics tests share."""

import numpy as np
import pytest

from engine import Matte, Mesh, Plane, Scene
from engine.core.glsl import find_compiler

needs_compiler = pytest.mark.skipif(not find_compiler(), reason="needs a GLSL compiler")
both_projections = pytest.mark.parametrize("projection", ["perspective", "orthographic"])
FACING_DOWN, FACING_Z = (180, 0, 0), (90, 0, 0)  # rotations of a Plane


def scene_under(sky=None):
    scene = Scene()
    scene.sky = sky
    return scene


def look(scene, eye, target=(0, 0, 0), fov=40, height=None):
    """With a `height` the view is orthographic."""
    scene.camera.position, scene.camera.fov = eye, fov
    scene.camera.look_at(target)
    if height:
        scene.camera.projection, scene.camera.ortho_height = "orthographic", height
    return scene


def look_down(scene, height, at=(0, 0), above=0.01):
    """An orthographic view with +X to the right and -Z at the top, as a Plane's texture is laid."""
    scene.camera.position, scene.camera.rotation = (at[0], above, at[1]), (-90, 0, 0)
    scene.camera.projection, scene.camera.ortho_height = "orthographic", height
    return scene


def irradiance(renderer, scene, at=(0, 0), spp=256, bounces=1):
    """64 independent estimates of the light on a point of the plane y = 0."""
    floor = scene.add(Plane(size=0.01), Matte("white"), position=(at[0], 0, at[1]))
    picture = renderer.render(look_down(scene, 1e-4, at, 1e-3), (8, 8), spp, bounces=bounces)
    floor.remove()
    return np.pi * picture


def assert_mean(estimates, expected, bias=0.002, noise=0.01):
    """Independent RGB estimates meet `expected` within five standard errors and a relative `bias`.

    The standard error must be under `noise`, or the comparison would prove little.
    """
    estimates = np.reshape(estimates, (-1, 3)).astype(np.float64)
    mean, error = estimates.mean(axis=0), estimates.std(axis=0, ddof=1) / len(estimates) ** 0.5
    scale = np.max(np.abs(expected))
    assert (error <= noise * scale).all(), f"too noisy to tell: {mean} +- {error}"
    assert (np.abs(mean - expected) <= 5 * error + bias * scale).all(), f"{mean} +- {error}, not {expected}"


def blocks(picture, side):
    """The means of squares of pixels."""
    height, width, _ = picture.shape
    return picture.reshape(height // side, side, width // side, side, 3).mean(axis=(1, 3))


def pixel_centres(size, height):
    """Where each pixel's middle is, rightward and upward, on a film `height` high."""
    x, y = np.meshgrid(np.arange(size[0]) + 0.5 - size[0] / 2, size[1] / 2 - 0.5 - np.arange(size[1]))
    return x * height / size[1], y * height / size[1]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def fresnel(cosine, eta):
    """Unpolarized reflectance, from the amplitudes of the two polarizations."""
    beyond = np.sqrt(1 - (1 - cosine**2) / eta**2 + 0j)
    across, along = (
        (cosine - eta * beyond) / (cosine + eta * beyond),
        (eta * cosine - beyond) / (eta * cosine + beyond),
    )
    return (abs(across) ** 2 + abs(along) ** 2) / 2


def polygon_irradiance(corners):
    """Lambert's formula: what a polygon of radiance 1 above the plane y = 0 gives the origin."""
    start = unit(np.asarray(corners, float))
    end = np.roll(start, -1, axis=0)
    return abs(np.arccos((start * end).sum(axis=1)) @ unit(np.cross(start, end))[:, 1]) / 2


def geodesic(splits):
    """The shared vertices and outward faces of a unit sphere of 8 * 4**splits triangles."""
    x, y, z = np.eye(3)
    ring = [x, y, -x, -y]
    corners = np.array(
        [face for a, b in zip(ring, ring[1:] + ring[:1], strict=True) for face in ((a, b, z), (b, a, -z))]
    )
    for _ in range(splits):
        a, b, c = corners.transpose(1, 0, 2)
        ab, bc, ca = unit(a + b), unit(b + c), unit(c + a)
        corners = np.concatenate(
            [np.stack(face, 1) for face in ((a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca))]
        )
    vertices, faces = np.unique(corners.reshape(-1, 3) + 0.0, axis=0, return_inverse=True)
    return vertices, faces.reshape(-1, 3)


def square(uvs=((0, 0), (1, 0), (0, 1), (1, 1)), **attributes):
    """A unit square that faces up. From above, its corners are in reading order."""
    corners = [(-0.5, 0, -0.5), (0.5, 0, -0.5), (-0.5, 0, 0.5), (0.5, 0, 0.5)]
    return Mesh(corners, [(0, 2, 3), (0, 3, 1)], uvs=uvs, **attributes)


def srgb_decoded(values):
    """IEC 61966-2-1, from bytes."""
    values = np.asarray(values) / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
