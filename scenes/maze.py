"""A game: find the glowing orbs in a maze of mirrors and glass.

Walk into every orb, as quickly as you can. R starts again.
"""

import numpy as np

from engine import (
    Box,
    Emissive,
    Frame,
    Glass,
    Material,
    Matte,
    Metal,
    Plane,
    Scene,
    Sky,
    Sphere,
    Texture,
    Torus,
    procedural,
)

CELL, HEIGHT = 3.0, 2.6
ORB_COLORS = ["#ffb020", "#20d0ff", "#ff4080", "#60ff70", "#b070ff"]


def build(scene: Scene, size: int = 6, orbs: int = 5, seed: int = 4) -> None:
    scene.sky = Sky(sun_elevation=42, sun_azimuth=280, sun_size=10, haze=2)
    scene.exposure = 0.3
    scene.camera.mode = "walk"
    scene.camera.fov = 68
    random = np.random.default_rng(seed)
    _build_maze(scene, _carve(size, random), size, random)

    cells = np.array(list(np.ndindex(size, size)))[1:]
    homes = np.insert(random.permutation(cells)[:orbs] * CELL, 1, 1.2, axis=1)
    gold, prizes = Metal((1, 0.76, 0.36), roughness=0.15), []
    for index, home in enumerate(homes):
        glow = Emissive(ORB_COLORS[index % len(ORB_COLORS)], strength=3)
        prizes.append(scene.add(Sphere(0.22), glow, position=home, name="orb", solid=False))
        for radius, tilt in [(0.34, 60), (0.41, -35)]:
            scene.add(Torus(radius, 0.014), gold, rotation=(tilt, 0, 0), parent=prizes[-1])

    score, banner = scene.hud(anchor="top", size=30), scene.hud(anchor="center", size=54, color="gold")
    started = 0.0

    @scene.on_key("r")
    def start() -> None:
        nonlocal started
        started, banner.text = scene.time, ""
        scene.camera.position, scene.camera.rotation = (-0.6, 1.7, -0.6), (-4, 215, 0)
        for orb in prizes:
            orb.visible = True

    @scene.on_frame
    def play(frame: Frame) -> None:
        if banner.text:
            return
        for orb in prizes:
            if orb.visible:
                orb.position.y = 1.2 + 0.1 * np.sin(2 * frame.time)
                orb.rotation.y = 90 * frame.time
                orb.visible = (orb.position - scene.camera.position).length > 1
        found, seconds = sum(not orb.visible for orb in prizes), frame.time - started
        score.text = f"Orbs {found} of {len(prizes)}    {seconds:.1f} s"
        if found == len(prizes):
            banner.text = f"You win in {seconds:.1f} s! Press R to play again"

    start()


def _carve(size: int, random: np.random.Generator) -> list[tuple[float, float]]:
    """The middles of the walls that a random walk through every cell leaves standing, in cells."""
    walls = {(x - 0.5, float(z)) for x, z in np.ndindex(size + 1, size)}
    walls |= {(z, x) for x, z in walls}
    unseen, trail = set(np.ndindex(size, size)) - {(0, 0), (0, 1), (1, 0), (1, 1)}, [(1, 1)]
    walls -= {(0.5, 0), (0.5, 1), (0, 0.5), (1, 0.5)}  # a small court to start in
    while trail:
        x, z = trail[-1]
        if ways := [cell for cell in [(x + 1, z), (x - 1, z), (x, z + 1), (x, z - 1)] if cell in unseen]:
            trail.append(ways[random.integers(len(ways))])
            unseen.remove(trail[-1])
            walls.remove(((x + trail[-1][0]) / 2, (z + trail[-1][1]) / 2))
        else:
            trail.pop()
    return sorted(walls)


def _build_maze(
    scene: Scene, walls: list[tuple[float, float]], size: int, random: np.random.Generator
) -> None:
    checks = np.kron([[0, 1], [1, 0]], np.ones((64, 64))) * 0.8 + 0.2 * procedural.noise(128, 4, 0.7)
    tiles = Texture(procedural.ramp(checks, "#27323f", "#efe8da"), scale=200 / 1.5)
    scene.add(Plane(200), Material(texture=tiles, roughness=0.15))

    stone, brass = Matte("#eadfca"), Metal((0.9, 0.68, 0.36), roughness=0.3)
    mirror, plaster = Metal((0.88, 0.92, 0.92), roughness=0), Matte("#c4573a")
    panes = [Glass(color, thin=True) for color in ("#c8f0ff", "#ffe2b8")]
    for x, z in walls:
        wall = scene.add(position=(x * CELL, 0, z * CELL), rotation=(0, 90 if x % 1 else 0, 0))
        outside = not -0.5 < min(x, z) <= max(x, z) < size - 0.5
        material = [mirror, plaster, *panes][random.choice(2 if outside else 4)]
        sheet = Plane((CELL, HEIGHT)) if material in panes else Box((CELL, 0.1, HEIGHT))
        scene.add(sheet, material, position=(0, HEIGHT / 2, 0), rotation=(90, 0, 0), parent=wall)
        scene.add_many(Box((CELL, 0.2, 0.22)), stone, positions=[(0, 0.1, 0), (0, HEIGHT, 0)], parent=wall)
        scene.add_many(
            Box((CELL, 0.04, 0.14)), brass, positions=[(0, 0.22, 0), (0, HEIGHT - 0.12, 0)], parent=wall
        )

    corners = {(x + side * (z % 1), z + side * (x % 1)) for x, z in walls for side in (-1, 1)}
    posts = np.insert(np.array(sorted(corners)) * CELL, 1, 0, axis=1)
    parts = [(Box((0.36, 2.8, 0.36)), stone, 1.4), (Box((0.48, 0.3, 0.48)), stone, 0.15)]
    parts += [(Box((0.5, 0.1, 0.5)), stone, 2.85), (Sphere(0.17), brass, 3.06)]  # type: ignore[list-item]
    for shape, finish, y in parts:
        scene.add_many(shape, finish, positions=posts + np.array([0, y, 0]))
