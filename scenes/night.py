"""A wet street under thousands of festival lights, with lanterns drifting overhead."""

import numpy as np

from engine import (
    Box,
    Cylinder,
    Emissive,
    Frame,
    GradientSky,
    Material,
    Matte,
    Metal,
    Plane,
    Scene,
    Sphere,
    Texture,
    Torus,
    procedural,
)

HALF_WIDTH, LENGTH, HOUSE, FLOOR = 4.5, 72, 6, 3
BULBS = np.array([(1, 0.03, 0.02), (1, 0.3, 0.01), (0.01, 0.6, 0.25), (0.02, 0.12, 1), (0.8, 0.02, 0.45)])


def build(scene: Scene, lights: int = 4000) -> None:
    """`lights` is the number of bulbs and lanterns. More of them are smaller, so the street is as bright."""
    scene.sky = GradientSky(bottom=(0.015, 0.02, 0.05), top=(0.002, 0.004, 0.015))
    scene.exposure = 1.1
    scene.camera.position = (1.2, 1.6, 0)
    scene.camera.look_at((-1.2, 3.4, -20))
    random = np.random.default_rng(3)
    _street(scene)
    _houses(scene, random)

    drifting = min(lights // 20, 400)
    _garlands(scene, lights - drifting, random)
    home = random.uniform((-3, 0, -LENGTH), (3, 16, -6), (drifting, 3))
    paper = procedural.ramp(random.random(drifting), "#ff5a1e", "#ffb050")
    lanterns = scene.add_many(
        Sphere(0.11), Emissive(strength=2), positions=home, scales=(1, 1.3, 1), colors=paper, solid=False
    )

    @scene.on_frame
    def drift(frame: Frame) -> None:
        climb = (home[:, 1] + 0.35 * frame.time) % 16
        lanterns.positions[:, 0] = home[:, 0] + 0.5 * np.sin(0.6 * climb + home[:, 2])
        lanterns.positions[:, 1] = 2.2 + climb
        # They swell and shrink, so that none pops in or out.
        lanterns.scales = np.clip(np.minimum(climb, 16 - climb), 0.01, 1)[:, None] * (1, 1.3, 1)

    drift(Frame())


def _street(scene: Scene) -> None:
    y, x = np.mgrid[:256, :256] / 32
    dome = np.abs(np.sin(np.pi * y) * np.sin(np.pi * (x + y // 1 % 2 / 2))) ** 0.25
    wet = np.clip(6 * procedural.noise(256, 2, 0.4, seed=4) - 2.4, 0, 1)
    repeat = (2 * HALF_WIDTH / 2.2, LENGTH / 2.2)
    cobbles = Material(
        texture=Texture(procedural.ramp(dome * (1 - 0.4 * wet), 0.01, 0.12), repeat),
        normal_texture=Texture(procedural.normal_map(1.6 * dome * (1 - wet)), repeat),
        roughness=0.16,
        ior=1.8,
    )
    scene.add(Plane((2 * HALF_WIDTH, LENGTH)), cobbles, position=(0, 0, -LENGTH / 2 + 4))
    scene.add(Plane(400), Matte(0.05), position=(0, -0.02, 0))
    for side in (-1, 1):
        at = (side * (HALF_WIDTH - 0.5), 0.06, -LENGTH / 2 + 4)
        scene.add(Box((1, 0.12, LENGTH)), Material(0.25, roughness=0.35), position=at)


def _houses(scene: Scene, random: np.random.Generator) -> None:
    trim, iron, pane = Matte(0.7), Metal(0.15, roughness=0.4), Material(0.01, roughness=0.05)
    paints = [Matte(color) for color in ("#c9a27a", "#b9705c", "#8fa3a8", "#d8cdb4", "#9c8aa8")]
    glow = Emissive((1, 0.52, 0.18), strength=0.55)
    fronts = [(side * HALF_WIDTH, z, -90 * side) for side in (-1, 1) for z in range(1, 4 - LENGTH, -HOUSE)]
    fronts += [(x, 4 - LENGTH, 0) for x in (-3, 3)]
    for x, z, yaw in fronts:
        house, floors = scene.add(position=(x, 0, z), rotation=(0, yaw, 0)), random.integers(3, 5)
        height = floors * FLOOR + 0.6
        scene.add(
            Box((HOUSE, height, 6)), paints[random.integers(5)], position=(0, height / 2, -3), parent=house
        )
        ledges = [(0, y, 0.1) for y in (FLOOR + 0.1, height)]
        scene.add_many(Box((HOUSE - 0.1, 0.2, 0.4)), trim, positions=ledges, parent=house)

        windows = np.array([(x, 1.7 + FLOOR * floor, 0) for x in (-1.9, 0, 1.9) for floor in range(floors)])
        lit = random.random(len(windows)) < np.where(windows[:, 1] < FLOOR, 0.6, 0.25)
        for material, which in [(glow, lit), (pane, ~lit)]:
            at = windows[which] + (0, 0, 0.02)
            scene.add_many(Plane((1, 1.6)), material, positions=at, rotations=(90, 0, 0), parent=house)
        bars = [((0.05, 1.6, 0.08), 0, 0), ((1, 0.05, 0.07), 0, 0.3), ((0.12, 1.6, 0.16), -0.55, 0)]
        bars += [((0.12, 1.6, 0.16), 0.55, 0), ((1.4, 0.1, 0.36), 0, -0.85), ((1.4, 0.16, 0.26), 0, 0.88)]
        for size, right, up in bars:
            scene.add_many(Box(size), trim, positions=windows + np.array([right, up, 0.02]), parent=house)

        if x * np.cos(np.pi * (z + 5) / HOUSE) > 0:  # every other house is a shop
            canvas = procedural.ramp([np.arange(24) % 2], "white", BULBS[random.integers(5)] / 2)
            awning = Matte(texture=Texture(canvas, filter="nearest"))
            scene.add(Plane((5.2, 1.3)), awning, position=(0, 2.75, 0.65), rotation=(24, 0, 0), parent=house)
            neon = Emissive(BULBS[random.integers(5)], strength=5)
            sign = scene.add(position=(0.95, 3.9, 0.75), parent=house)
            ring = Torus(0.42, 0.03, int(random.choice([3, 4, 6])))
            scene.add(ring, neon, rotation=(90, 90, 0), parent=sign)
            scene.add(
                Cylinder(0.02, 1.3, 6), iron, position=(0, 0.46, -0.15), rotation=(90, 0, 0), parent=sign
            )


def _garlands(scene: Scene, count: int, random: np.random.Generator) -> None:
    """Strings that sag from wall to wall, in a zigzag down the street."""
    strings = int(np.clip(count**0.5 / 1.4, 8, 200))
    string, t = np.divmod(np.arange(count) * strings / count, 1)
    height = random.uniform(5.4, 7.2, strings + 1)
    top = np.interp(string + t, np.arange(strings + 1), height)
    x = np.where(string % 2, 1, -1) * (2 * t - 1) * HALF_WIDTH
    positions = np.c_[x, top - 4.4 * t * (1 - t), 2 - (string + t) / strings * (LENGTH - 4)]
    colors = BULBS[((string * 14 // strings).astype(int) + (np.arange(count) % 8 == 0) * 2) % len(BULBS)]
    bulb = Sphere(0.04 * (4000 / count) ** 0.5)
    scene.add_many(bulb, Emissive(strength=5), positions=positions, colors=colors, solid=False)
