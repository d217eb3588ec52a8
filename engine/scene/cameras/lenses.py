"""Perspective, orthographic and thin lens as one choice, and focusing on what is under the pointer."""

import weakref
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.scene.cameras.camera import Camera
    from engine.scene.physics.hits import Hit
    from engine.scene.scene import Scene

LENSES = ("perspective", "orthographic", "thin lens")
FIRST_APERTURE = 0.015  # as a share of the focus distance

_apertures: weakref.WeakKeyDictionary[Camera, float] = weakref.WeakKeyDictionary()


def lens_of(camera: Camera) -> str:
    return "thin lens" if camera.projection == "perspective" and camera.aperture else camera.projection


def set_lens(camera: Camera, lens: str) -> None:
    """A camera gets back the aperture that it last had."""
    if camera.aperture:
        _apertures[camera] = camera.aperture
    camera.projection = "orthographic" if lens == "orthographic" else "perspective"
    opening = _apertures.get(camera, FIRST_APERTURE * camera.focus_distance)
    camera.aperture = opening if lens == "thin lens" else 0


def focus(scene: Scene, camera: Camera, pixel: tuple[float, float], size: tuple[int, int]) -> bool:
    """Returns whether there is anything there to focus on."""
    if hit := hit_at(scene, camera, pixel, size):
        # The sharp surface is a plane, so this is depth and not distance.
        camera.focus_distance = max(float((hit.point - camera.position) @ camera.forward), 1e-9)
    return hit is not None


def hit_at(scene: Scene, camera: Camera, pixel: tuple[float, float], size: tuple[int, int]) -> Hit | None:
    """What the camera sees at a point of its picture, between its near and far planes."""
    from engine.scene.cameras.ground import GroundMaterial  # numba, which the window must not wait for

    origin, direction = camera.ray(pixel, size)
    near, far = (depth / float(direction @ camera.forward) for depth in (camera.near, camera.far))
    ray = (origin + near * direction, direction, max(far - near, 0))
    hit = scene.raycast(*ray)
    if hit and direction[1] > 0 and isinstance(hit.node.material, GroundMaterial):  # unseen from below
        hit = scene.raycast(*ray, ignore=hit.node)
    if hit:
        hit.distance += near
    return hit
