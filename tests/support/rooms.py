"""Small scenes and measures for the tests of the moving picture."""

import numpy as np
from studio import pixel_centres

from engine import Box, Emissive, Glass, Matte, Plane, Scene, Sphere

SIZE = (96, 64)


def room(glass=False):
    """Walls of three colours under one lamp, which is returned too."""
    scene = Scene()
    scene.sky, scene.exposure = None, 0
    scene.camera.position, scene.camera.fov = (0, 1.6, 4.4), 42
    white, wall = Matte(0.7), Plane(size=6)
    scene.add(wall, white)
    scene.add(wall, white, position=(0, 4, 0), rotation=(180, 0, 0))
    scene.add(wall, white, position=(0, 2, -2), rotation=(90, 0, 0))
    scene.add(wall, Matte((0.65, 0.05, 0.05)), position=(-2.5, 2, 0), rotation=(0, 0, -90))
    scene.add(wall, Matte((0.12, 0.45, 0.15)), position=(2.5, 2, 0), rotation=(0, 0, 90))
    scene.add(Box((1, 2, 1)), white, position=(-0.9, 1, -0.6), rotation=(0, 20, 0))
    if glass:
        scene.add(Sphere(0.6), Glass(), position=(0.8, 0.6, 0.2))
    lamp = scene.add(Plane(1), Emissive("white", 20), position=(0, 3.99, 0.8), rotation=(180, 0, 0))
    scene.advance(0)
    return scene, lamp


def stroll(scene):
    scene.camera.position.x += 0.006
    scene.camera.rotation.y += 0.1


def creep(scene):
    """Too little to see, but the picture does not come to rest."""
    scene.camera.position.x += 1e-6


def frames(live, scene, count, change=stroll):
    """The linear picture after each of some changes."""
    pictures = []
    for _ in range(count):
        change(scene)
        live.draw(scene)
        pictures.append(live.radiance())
    return pictures


def shown(light):
    return np.sqrt(light / (light + 1))


def error(picture, reference):
    """The root mean square difference, as the eye roughly has it."""
    return float(np.sqrt(np.mean((shown(picture) - shown(reference)) ** 2)))


def grain(picture, reference, where=...):
    """The median by which the error differs from one pixel to the next: noise, whatever edges and bias do."""
    wrong = shown(picture) - shown(reference)
    return float(np.median(np.abs(wrong - np.roll(wrong, 1, axis=1))[where]))


def seen(scene):
    """What the middle of each pixel shows, in perspective."""
    x, y = pixel_centres(SIZE, 2 * np.tan(np.radians(scene.camera.fov) / 2))
    return scene.raycast(scene.camera.position, np.dstack([x, y, -np.ones_like(x)]) @ scene.camera.axes.T)
