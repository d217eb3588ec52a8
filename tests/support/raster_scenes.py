"""Scenes that hold every kind of geometry, for comparing one way of drawing with another."""

import numpy as np

from engine import (
    Box,
    Glass,
    HeightField,
    Material,
    Matte,
    Mesh,
    Plane,
    PointLight,
    Scene,
    Sphere,
    Texture,
    Torus,
)


def looking(eye, target=(0, 0, 0), height=None, sky=0):
    scene = Scene()
    scene.sky, scene.camera.position = sky, eye
    scene.camera.look_at(target)
    if height:
        scene.camera.projection, scene.camera.ortho_height = "orthographic", height
    return scene


def lattice():
    pixels = np.full((4, 4, 4), 255, np.uint8)
    pixels[::2, ::2, 3] = 0
    return Material("white", texture=Texture(pixels, filter="nearest"), alpha_mode="mask")


def menagerie(scale=1.0, at=(0, 0, 0)):
    """Merged, mirrored, instanced, culled, cut-out and deformed meshes, and spheres."""
    scene = looking(np.multiply((1, 5, 8), scale) + at, at, sky=0.3)
    root, random = scene.add(position=at, scale=scale), np.random.default_rng(0)

    def add(*content, **placing):
        return scene.add(*content, parent=root, **placing)

    add(Plane(14), Matte(0.6), position=(0, -1, 0))
    add(Torus(), Matte("red"), position=(-3, 0.5, 0), rotation=(60, 0, 20), scale=(-2, 2, 2))
    add(Sphere(1), Matte("orange"), position=(0, 0, 1), rotation=(0, 0, 30), scale=(1.4, 0.7, -1))
    add(Sphere(1), lattice(), position=(-2.5, 0, 3))
    add(Plane(3), lattice(), position=(3, 0.5, 2), rotation=(70, -20, 0))
    add(Plane(2), Glass(thin=True), position=(0, 2, 2))
    for x, mirror, turn in ((-3, 1, 80), (-1, -1, 80), (1, 1, -100), (3, -1, -100)):
        add(
            Plane(1.5),
            Material("blue", cull_back=True),
            position=(x, 2, -2),
            rotation=(turn, 0, 0),
            scale=(mirror, 1, 1),
        )
    hills = HeightField(np.zeros((6, 6)), size=3)
    add(hills, Matte("green"), position=(4, -0.5, -1))
    positions, scales = (
        random.uniform((-6, -0.5, -6), (6, 1, -3), (12, 3)),
        random.choice([-0.9, 0.9], (12, 3)),
    )
    boxes = scene.add_many(
        Box(), Matte(), positions=positions, scales=scales, rotations=positions * 50, parent=root
    )
    add(PointLight(intensity=40 * scale**2), position=(1, 6, 3))
    scene._table.update()
    boxes.positions[:, 1] += 0.1
    hills.heights = random.uniform(0, 0.6, (6, 6))
    return scene


def triangle_soup(bad):
    """Two triangles, the second with a corner at `bad`, in a mesh that has been deformed."""
    corners = np.array([(-1, -1, 0), (1, -1, 0), (0, 1, 0), (0, 1.5, 1)], float)
    scene, mesh = looking((0, 0, 4)), Mesh(corners, [(0, 1, 2), (0, 1, 3)])
    scene.add(mesh, Matte())
    scene._table.update()
    corners[3, 0] = bad
    mesh.vertices = corners
    return scene


def agreement(first, second, tolerance=0.1):
    """The share of pixels with every channel within `tolerance`."""
    return (np.abs(first - second).max(axis=2) <= tolerance).mean()
