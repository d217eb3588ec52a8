"""A sunlit court of marble columns, silk and water."""

import numpy as np

from engine import (
    Box,
    Glass,
    Material,
    Matte,
    Mesh,
    Metal,
    Plane,
    Scene,
    Sky,
    Sphere,
    Texture,
    Torus,
    procedural,
)

BAY, HALF_WIDTH, AISLE = 3.0, 4.5, 3.2  # metres between columns, from the axis to them, and behind them
COLUMN, STOREY, UPPER_SCALE = 3.6, 5.6, 0.5
SILKS = ["#b3172b", "#0f6d8a", "#e39b17"]


def build(scene: Scene, columns: int = 9) -> None:
    """`columns` stand along each long side."""
    bays = max(columns, 5) - 1
    half_length = bays * BAY / 2
    scene.sky = sky = Sky(sun_elevation=56, sun_azimuth=150, sun_size=2, haze=2.5)
    scene.exposure = 1.15
    scene.camera.position = (1.2, 1.7, half_length - 4.2)
    scene.camera.look_at((-1.9, 2.9, -2))
    scene.camera.fov = 58

    _arcades(scene, bays)
    _floor_and_walls(scene, half_length)
    _pool(scene, half_length - 5.5)
    _silks(scene, bays)
    _plants(scene, bays)

    elevation = scene.slider("Sun elevation", 5, 90, value=sky.sun_elevation)
    azimuth = scene.slider("Sun azimuth", 0, 360, value=sky.sun_azimuth)

    @scene.on_frame
    def move_sun() -> None:
        sky.sun_elevation, sky.sun_azimuth = elevation.value, azimuth.value


def _around(bays: int, between: bool, y: float = 0, inward: float = 0) -> dict:
    """Places at the columns around the court, or between them, each with its +Z toward the court."""
    positions, rotations = [], []
    for yaw, count, depth in [(90, bays, 3), (270, bays, 3), (0, 3, bays), (180, 3, bays)]:
        sine, cosine = np.sin(np.radians(yaw)), np.cos(np.radians(yaw))
        along, back = (np.arange(count) + between / 2 - count / 2) * BAY, inward - depth * BAY / 2
        positions += [(x * cosine + back * sine, y, back * cosine - x * sine) for x in along]
        rotations += [(0, yaw, 0)] * count
    return {"positions": np.array(positions), "rotations": np.array(rotations)}


def _veined(seed: int, *colors: str) -> np.ndarray:
    turbulence = procedural.noise(256, 2, 0.55, seed)
    veins = np.abs(np.sin(2 * np.pi * (np.linspace(0, 1, 256, endpoint=False) + 2 * turbulence))) ** 0.35
    return procedural.ramp(0.75 * veins + 0.25 * turbulence, *colors)


def _masonry(scale: tuple[float, float]) -> Material:
    """Sandstone blocks. One repeat of the texture is four blocks across and eight courses high."""
    y, x = np.mgrid[:512, :512]
    course, along = y // 64, (x + y // 64 % 2 * 64) % 512
    joint = np.minimum(np.minimum(y % 64, 63 - y % 64), np.minimum(along % 128, 127 - along % 128))
    face, grain = np.clip(joint / 2, 0, 1), procedural.noise(512, 6, 0.8, seed=1)
    shade = 0.4 * np.random.default_rng(2).random((8, 4))[course, along // 128] + 0.6 * grain
    color = procedural.ramp(shade * (0.3 + 0.7 * face), "#a98c68", "#dcc39c", "#f1e2c4")
    bumps = procedural.normal_map(1.5 * face + 4 * grain)
    return Matte(texture=Texture(color, scale), normal_texture=Texture(bumps, scale))


def _arcades(scene: Scene, bays: int) -> None:
    marble = Material(texture=_veined(3, "#b9ab98", "#ece3d3", "#f7f1e6"), roughness=0.4)
    stone = Matte(texture=procedural.ramp(procedural.noise(256, 5, 0.8), "#d3bd9a", "#f5ead3"))
    masonry, gold = _masonry((1, 1)), Metal((0.95, 0.7, 0.32), roughness=0.4)

    height = np.array([1, 0.985, 0.96, 0.8, 0.6, 0.4, 0.2, 0.04, 0.015, 0])
    depth = 0.11 * np.clip(np.minimum(height, 1 - height) * 25, 0, 1)[:, None]
    flutes = 1 - depth * np.abs(np.sin(np.arange(120) * np.pi / 6))
    shaft = procedural.lathe(np.c_[0.29 - 0.05 * height**2, 0.36 + 2.68 * height], 120, flutes)
    bell = procedural.lathe([(0.37, 3.5), (0.29, 3.4), (0.25, 3.25), (0.24, 3.04)])
    parts: list[tuple] = [(shaft, marble, 0), (bell, marble, 0), (_acanthus(), gold, 3.06)]
    parts += [(Box((0.82, 0.16, 0.82)), marble, 0.08), (Box((0.8, 0.1, 0.8)), marble, COLUMN - 0.05)]
    parts += [(Torus(0.32, 0.07, 28), marble, 0.22), (Torus(0.28, 0.045, 24), marble, 0.33)]
    parts += [(Torus(0.245, 0.03, 20), gold, 3.04)]
    for shape, material, y in parts:
        scene.add_many(shape, material, **_around(bays, False, y))
        for between in (False, True):
            scene.add_many(
                shape, material, **_around(bays, between, STOREY + 0.9 + y / 2), scales=UPPER_SCALE
            )

    spandrel, moulding = _arch()
    for shape, material in [(spandrel, masonry), (moulding, stone)]:
        scene.add_many(shape, material, **_around(bays, True, COLUMN))
        for side in (-1, 1):
            upper = scene.add_many(shape, material, **_around(bays, True, STOREY + 2.7), scales=UPPER_SCALE)
            yaw = np.radians(upper.rotations[:, 1])
            upper.positions += side * BAY / 4 * np.c_[np.cos(yaw), 0 * yaw, -np.sin(yaw)]
    # The back walls echo the arcade, with pilasters and blind arches around blue panels.
    scene.add_many(Box((0.6, COLUMN, 0.3)), stone, **_around(bays, False, COLUMN / 2, -AISLE))
    scene.add_many(moulding, stone, **_around(bays, True, COLUMN, -AISLE - 0.22))
    for size, finish in [((1.3, 2.1, 0.08), gold), ((1.2, 2, 0.1), Matte("#2b6f8f"))]:
        scene.add_many(Box(size), finish, **_around(bays, True, 2.7, -AISLE))
    roundel = scene.add_many(Torus(0.2, 0.04, 24), stone, **_around(bays, False, STOREY - 0.75, 0.31))
    roundel.rotations[:, 0] = 90
    boss = _around(bays, False, STOREY - 0.75, 0.3)
    scene.add_many(Sphere(0.18), Material("#17688a", roughness=0.2), **boss, scales=(1, 1, 0.3))

    # Cornices, and the balustrade of the gallery. Every other wall stands a hair higher than its neighbour,
    # so that no two faces lie in one plane at the corners.
    rails = [(STOREY - 0.2, 0.1, 0.74), (STOREY - 0.02, 0.12, 1.04), (STOREY + 0.85, 0.1, 0.46)]
    for y, thickness, width in [*rails, (STOREY + 3.68, 0.12, 0.55), (STOREY + 3.8, 0.12, 0.9)]:
        rail = scene.add_many(Box((BAY, thickness, width)), stone, **_around(bays, True, y))
        rail.scales[:, 1] += 0.02 * (rail.rotations[:, 1] % 180 == 0)
    t = np.linspace(1, 0, 13)
    baluster = procedural.lathe(np.c_[0.06 + 0.035 * np.sin(8 * t - 0.6) * (1.2 - t), 0.8 * t], 10)
    for piece, y, count in [(baluster, STOREY + 0.02, 12), (Box((0.1, 0.08, 0.9)), STOREY - 0.115, 14)]:
        places = _around(bays, True, y)
        yaw = np.radians(places["rotations"][:, 1])
        offsets = ((np.arange(count) + 0.5) / count - 0.5) * BAY
        row = places["positions"] + offsets[:, None, None] * np.c_[np.cos(yaw), 0 * yaw, -np.sin(yaw)]
        turned = np.tile(places["rotations"], (count, 1))
        scene.add_many(piece, stone, positions=row.reshape(-1, 3), rotations=turned)


def _acanthus() -> Mesh:
    """Two rings of curled leaves for a capital, as one rippled sheet."""
    t, angle = np.linspace(1, 0, 14)[:, None], np.arange(65) % 64 * np.pi / 32
    upper, t = t > 0.5, 2 * t - (t > 0.5)
    leaf = np.abs(np.cos(4 * angle + upper * np.pi / 2)) ** 0.6
    radius = 0.25 + 0.02 * upper + leaf * (0.02 + (0.08 + 0.06 * upper) * t**3)
    y = 0.17 * upper + (0.14 + 0.14 * leaf) * np.sin(1.9 * t)
    return procedural.surface(-radius * np.sin(angle), y, -radius * np.cos(angle))


def _arch() -> tuple[Mesh, Mesh]:
    """The wall of one bay with a round opening, and the moulding that frames the opening."""
    radius, top = BAY / 2 - 0.3, STOREY - COLUMN
    angle = np.linspace(np.pi, 0, 33)
    x, y = np.r_[-BAY / 2, radius * np.cos(angle), BAY / 2], np.r_[0, radius * np.sin(angle), 0]
    up = top + 0 * y
    wall = procedural.surface(x, [up, y, y, up, up], np.c_[[0.3, 0.3, -0.3, -0.3, 0.3]], smooth=False)
    wall.uvs = wall.vertices[:, :2] / BAY

    half = np.repeat([(0.27, 0.3), (0.27, 0.38), (0.2, 0.38), (0.17, 0.35), (0.08, 0.35), (0.07, 0.33)], 2, 0)
    half = np.r_[half, [(-0.02, 0.33)] * 2]
    out, z = np.r_[half, half[::-1] * (1, -1)].T[..., None]
    return wall, procedural.surface((radius + out) * np.cos(angle), (radius + out) * np.sin(angle), z)


def _floor_and_walls(scene: Scene, half_length: float) -> None:
    width, length, height = 2 * (HALF_WIDTH + AISLE), 2 * (half_length + AISLE), STOREY + 3.7
    light, dark = _veined(4, "#a99c8c", "#e6dccb", "#f2ebdf"), _veined(5, "#d8bfa5", "#a8765a", "#8a5a44")
    tiles = np.vstack([np.hstack([light, dark]), np.hstack([np.rot90(dark), np.rot90(light)])])
    tiles[::256] = tiles[:, ::256] = 0.1
    pattern = Texture(tiles, scale=(width / 1.5, length / 1.5), rotation=45)
    scene.add(Plane((width, length)), Material(texture=pattern, roughness=0.12))

    plaster, wood = Matte("#efe0c6"), Matte("#7a4a2a")
    for yaw, span, depth in [
        (90, length, width),
        (270, length, width),
        (0, width, length),
        (180, width, length),
    ]:
        side = scene.add(rotation=(0, yaw, 0))
        fresco = procedural.ramp(procedural.noise(128, 6, 0.7), "#d9875a", "#efb382")
        pieces = [
            ((span, height, 0.4), (0, height / 2, -0.2), Matte(texture=Texture(fresco, (span / 9, 1)))),
            ((span, 1.1, 0.08), (0, 0.55, 0.04), plaster),
            ((span, 0.1, 0.16), (0, 1.15, 0.08), plaster),
        ]
        deck = span - (2 * AISLE if yaw % 180 else 0)
        pieces += [((deck, 0.2, AISLE), (0, y, AISLE / 2), plaster) for y in (STOREY - 0.12, height - 0.12)]
        for size, (x, y, z), material in pieces:
            scene.add(Box(size), material, position=(x, y, z - depth / 2), parent=side)
        beams = [(x, STOREY - 0.34, (AISLE - depth) / 2) for x in np.arange(0.5, deck, 1) - deck / 2]
        scene.add_many(Box((0.18, 0.24, AISLE)), wood, positions=beams, parent=side)


def _pool(scene: Scene, half_length: float) -> None:
    marble = Material(texture=_veined(6, "#b9ab98", "#ece3d3", "#f7f1e6"), roughness=0.25)
    for side in (-1, 1):
        scene.add(Box((0.36, 0.3, 2 * half_length)), marble, position=(side * 1.5, 0.15, 0))
        scene.add(Box((3.36, 0.3, 0.36)), marble, position=(0, 0.15, side * (half_length + 0.18)))
    ripples = Texture(procedural.normal_map(1.1 * procedural.noise(256, 7, 0.12)), (1, half_length / 1.4))
    water = Glass(ior=1.33, absorption_color="#7fd6dc", absorption_distance=0.8, normal_texture=ripples)
    # The water reaches into the rim and the floor, so that no film of air lies between.
    scene.add(Box((2.8, 0.3, 2 * half_length + 0.16)), water, position=(0, 0.1, 0))
    mosaic = procedural.ramp(np.random.default_rng(8).random((32, 32)), "#17688a", "#3fa3b0", "#9ad3cf")
    tiles = Matte(texture=Texture(mosaic, (1, half_length / 1.4), filter="nearest"))
    scene.add(Plane((2.7, 2 * half_length + 0.06)), tiles, position=(0, 0.01, 0))

    t = np.linspace(0, 1, 24)
    bowl = np.c_[0.16 + 0.7 * np.cos(t * np.pi / 2) ** 1.5, 1.15 - 0.5 * t]
    outline = np.r_[
        [(0, 1.05), (0.78, 1.1), (0.8, 1.15)], bowl, [(0.16, 0.45), (0.24, 0.34), (0.45, 0.2), (0.45, 0)]
    ]
    scene.add(procedural.lathe(outline, 144, 1 + 0.04 * np.abs(np.sin(np.arange(144) * np.pi / 6))), marble)
    gold = Metal((1, 0.76, 0.36), roughness=0.12)
    scene.add(Sphere(0.36), Metal(0.95, roughness=0), position=(0, 1.95, 0))
    for radius, turn in [
        (0.85, (90, 20, 0)),
        (0.76, (62, 110, 0)),
        (0.67, (-25, 0, 20)),
        (0.58, (40, -30, 0)),
    ]:
        scene.add(Torus(radius, 0.028, 96), gold, position=(0, 1.95, 0), rotation=turn)


def _silks(scene: Scene, bays: int) -> None:
    v, u = np.linspace(0, 1, 24)[:, None], np.linspace(-1, 1, 49)
    folds = (0.02 + 0.07 * v) * np.sin(11 * u + 2 * np.sin(3 * v + 2 * u))
    banner = procedural.surface(0.55 * u * (1 - 0.1 * v), -v * (3.1 - 0.45 * np.abs(u)), folds)
    y, x = np.abs(np.mgrid[-1:1:256j, -1:1:128j])
    lozenge = np.abs(x * 1.5 + y * 3.2 - 0.75)
    trim = (
        (np.abs(x - 0.82) < 0.05)
        | (np.abs(y - 0.88) < 0.025)
        | (lozenge < 0.07)
        | (lozenge > 0.5) & (y + x / 2 < 0.1)
    )
    places = _around(bays, True, STOREY + 0.85, 0.62)
    for index, color in enumerate(SILKS):
        cloth = procedural.ramp(trim, color, "#f4d58a")
        silk = Matte(texture=cloth, sheen_color=0.15)
        scene.add_many(banner, silk, **{name: rows[2 * index + 1 :: 6] for name, rows in places.items()})


def _plants(scene: Scene, bays: int) -> None:
    random = np.random.default_rng(7)
    outline = [(0, 0.7), (0.36, 0.7), (0.36, 0.78), (0.44, 0.78), (0.44, 0.72), (0.37, 0.68), (0.42, 0.52)]
    pot = procedural.lathe([*outline, (0.39, 0.34), (0.28, 0.16), (0.2, 0.08), (0.27, 0.04), (0.27, 0)])
    spots = _around(bays, False, 0, 1.05)["positions"][: 2 * bays].reshape(2, bays, 3)[:, 1::2].reshape(-1, 3)
    scene.add_many(pot, Material("#b5603a", roughness=0.6), positions=spots)
    trunk = procedural.lathe([(0.025, 2), (0.04, 1.2), (0.055, 0.7)], 8)
    scene.add_many(trunk, Matte("#5b4330"), positions=spots)

    def on_crown(count: int, low: float) -> np.ndarray:
        directions = random.normal(size=(count, 3))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        lumps = 1 + 0.12 * np.sin(6 * directions).sum(axis=1, keepdims=True) / 2
        return directions * lumps * random.uniform(low, 0.62, (count, 1)) + (0, 2.05, 0)

    turns = random.uniform(0, 360, spots.shape) * (0, 1, 0)
    crown = _leaves(on_crown(2600, 0.3), random)
    scene.add_many(crown, Material(roughness=0.45), positions=spots, rotations=turns, solid=False)
    oranges = (spots[:, None] + on_crown(26, 0.58)).reshape(-1, 3)
    scene.add_many(Sphere(0.045), Material("#ff8c10", roughness=0.4), positions=oranges, solid=False)

    # Flowering vines that spill over the balustrade.
    strand, fall = random.uniform(-1, 1, 40), random.random((60, 1)) ** 1.5
    drop = fall * random.uniform(0.5, 2.2, 40) * (1.1 - np.abs(strand))
    points = np.stack(np.broadcast_arrays(strand, -drop, 0.42 * np.minimum(drop * 3, 1)), -1).reshape(-1, 3)
    vine = _leaves(points + random.normal(0, 0.06, points.shape), random, blossom=0.3)
    places = _around(bays, True, STOREY + 0.98, 0.16)
    scene.add_many(vine, Matte(), **{name: rows[::2] for name, rows in places.items()}, solid=False)


def _leaves(points: np.ndarray, random: np.random.Generator, blossom: float = 0) -> Mesh:
    """One small leaf at each point, turned at random. A share of them are petals instead."""
    along, other = random.normal(size=(2, len(points), 3))
    across = np.cross(along, other)
    along, across = (axis / np.linalg.norm(axis, axis=1, keepdims=True) for axis in (along, across))
    corners = points[:, None] + np.stack([0.07 * along, 0.035 * across, -0.07 * along, -0.035 * across], 1)
    colors = procedural.ramp(random.random(len(points)), "#27561c", "#4f8a2b", "#86ad3c")
    colors[random.random(len(points)) < blossom] = (0.8, 0.06, 0.3)
    faces = 4 * np.arange(len(points))[:, None, None] + [(0, 1, 2), (0, 2, 3)]
    return Mesh(corners.reshape(-1, 3), faces.reshape(-1, 3), colors=np.repeat(colors, 4, axis=0))
