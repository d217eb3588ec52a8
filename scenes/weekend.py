"""Some 490 matte, metal and glass spheres, scattered at random."""

import numpy as np

from engine import Glass, Matte, Metal, Scene, Sky, Sphere

GROUND_RADIUS = 1000


def build(scene: Scene, seed: int = 1) -> None:
    scene.sky = Sky(sun_elevation=32, sun_azimuth=160, sun_size=14, haze=2)
    scene.exposure = 0.4
    scene.camera.position = (13, 2, 3)
    scene.camera.fov = 22
    scene.camera.look_at((0, 0.2, 0))

    scene.add(Sphere(radius=GROUND_RADIUS), Matte(0.45), position=(0, -GROUND_RADIUS, 0))
    large, glass = Sphere(radius=1), Glass(ior=1.5)
    scene.add(large, Matte((0.4, 0.2, 0.1)), position=(-4, 1, 0))
    scene.add(large, glass, position=(0, 1, 0))
    scene.add(large, Metal((0.7, 0.6, 0.5), roughness=0), position=(4, 1, 0))

    random, small = np.random.default_rng(seed), Sphere(radius=0.2)
    for cell in np.ndindex(22, 23):
        x, z = np.array(cell) - 11 + random.uniform(0, 0.6, 2)
        if min(np.hypot(x - centre, z) for centre in (-4, 0, 4)) < 1.1:
            continue
        matte = Matte(random.random(3) * random.random(3))
        metal = Metal(random.uniform(0.5, 1, 3), roughness=random.uniform(0, 0.45))
        material = (matte, metal, glass)[random.choice(3, p=(0.75, 0.17, 0.08))]
        y = np.sqrt((GROUND_RADIUS + small.radius) ** 2 - x * x - z * z) - GROUND_RADIUS
        scene.add(small, material, position=(x, y, z))
