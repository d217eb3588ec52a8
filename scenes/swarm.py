"""100,000 tumbling cubes stream along a knot around a mirror ball."""

import numpy as np

from engine import Box, Frame, Material, Metal, Plane, Scene, Sky, Sphere, procedural

STATIONS = 4096  # points along the knot
CENTRE = (0, 7, 0)


def build(scene: Scene, count: int = 100_000) -> None:
    scene.sky = Sky(sun_elevation=28, sun_azimuth=125, sun_size=2)
    scene.camera.position = (4, 4.5, 17.5)
    scene.camera.look_at((0, 6.9, 0))
    scene.camera.fov, scene.camera.speed = 50, 8
    scene.add(Plane(size=2000), Material(0.25, roughness=0.08))
    scene.add(Sphere(radius=1.5), Metal(0.95, roughness=0), position=CENTRE)

    # A trefoil, with two directions across it at each station.
    t = np.linspace(0, 2 * np.pi, STATIONS, endpoint=False)
    ring = 4.6 + 1.6 * np.cos(3 * t)
    knot = np.c_[1.25 * ring * np.sin(2 * t), ring * np.cos(2 * t), 2.6 * np.sin(3 * t)]
    ahead = np.roll(knot, -1, axis=0) - knot
    side = np.cross(ahead, (0, 0, 1))
    across = np.stack([side, np.cross(ahead, side)], axis=1)
    across /= np.linalg.norm(across, axis=2, keepdims=True)

    # Each cube keeps to one of six strands that wind around the knot. Looking its path up in a table
    # costs far less each frame than 100,000 sines.
    twist = 5 * t + np.arange(6)[:, None] * np.pi / 3
    strands = (
        knot
        + CENTRE
        + 0.8 * (np.cos(twist)[..., None] * across[:, 0] + np.sin(twist)[..., None] * across[:, 1])
    )
    random = np.random.default_rng(0)
    strand, start = random.integers(6, size=count), np.sort(random.integers(STATIONS, size=count))
    scatter = random.normal(0, 0.13, (count, 3)) * (1 + 3 * random.random((count, 1)) ** 24)
    spin = random.uniform(-90, 90, (count, 3))
    cubes = scene.add_many(
        Box(size=0.065),
        Material(roughness=0.35),
        positions=scatter,
        scales=random.uniform(0.5, 1.4, count),
        colors=procedural.ramp(strand / 5, "#ffc21a", "#ff6a13", "#e81e4d", "#7a2fd0", "#0a7cff", "#14d2c0"),
        solid=False,
    )
    slots, steps = strand * STATIONS + start, np.roll(strands, -1, axis=1) - strands

    @scene.on_frame
    def stream(frame: Frame) -> None:
        whole, part = divmod(frame.time * 110, 1)
        now = np.roll(strands + part * steps, -int(whole), axis=1)
        positions = now.reshape(-1, 3).take(slots, axis=0, out=cubes.positions, mode="clip")
        positions += scatter
        np.multiply(spin, frame.time + 10, out=cubes.rotations)

    stream(Frame())
