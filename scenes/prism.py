"""Sunlight through a pane, rippling water and a prism that you turn.

N and M turn the prism.
"""

import numpy as np

from engine import (
    Box,
    Cylinder,
    Emissive,
    Frame,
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
    procedural,
)

LEFT, RIGHT, BACK, FRONT, HEIGHT, WALL = -2.2, 2.2, -2.6, 3.0, 3.0, 0.1
ELEVATION, AZIMUTH = 35, 228
_RISE, _TURN = np.radians([ELEVATION, AZIMUTH])
SUNBEAM = np.array([-np.cos(_RISE) * np.sin(_TURN), -np.sin(_RISE), np.cos(_RISE) * np.cos(_TURN)])
WINDOW = (0.05, 1.95, 0.9, 2.6)  # from and to in Z, then in Y
PRISM, SIDE, LENGTH, IOR = np.array([-1.45, 1.2, -1.15]), 0.24, 0.9, 1.52
BASIN, BASIN_SIZE, RIM, LEVEL, GRID = (-0.45, 0, -0.2), 1.6, 0.12, 0.3, 64
TURN_RATE = 8  # degrees a second


def build(scene: Scene) -> None:
    scene.sky = Sky(sun_elevation=ELEVATION, sun_azimuth=AZIMUTH, sun_size=0.5)
    scene.exposure = 2.7
    scene.camera.position, scene.camera.fov = (1.5, 1.75, 2.3), 52
    scene.camera.look_at((-0.65, 0.98, -1))

    brass = Metal((0.9, 0.66, 0.32), roughness=0.45)
    _room(scene)
    _prism(scene, brass)
    _basin(scene)
    _lamp(scene, brass)


def _slot() -> tuple[float, float, float, float]:
    """The opening whose shaft of sun just covers the prism's first face."""
    _, y, z = PRISM + SUNBEAM * (LEFT - WALL / 2 - PRISM[0]) / SUNBEAM[0]
    # The shaft is slanted, so the wall's thickness takes away from the opening.
    _, up, along = np.abs(SUNBEAM / SUNBEAM[0]) * WALL / 2 + (0, 0.3 * SIDE, 0.38 * LENGTH)
    return z - along, z + along, y - up, y + up


def _room(scene: Scene) -> None:
    plaster, paint = Matte("#dedcd8"), Matte("#a3bfbf")
    width, depth, middle = RIGHT - LEFT, FRONT - BACK, (FRONT + BACK) / 2
    shades = np.random.default_rng(1).random((1, 16)).repeat(16, axis=1)
    grain = procedural.noise(256, 40, 0.6)[::16].repeat(16, axis=0)
    boards = procedural.ramp(0.6 * shades + 0.4 * grain, "#8a6848", "#c09a70")
    boards[:, ::16] *= 0.4
    scene.add(
        Box((width + 2 * WALL, WALL, depth)),
        Matte(texture=Texture(boards, (2, 1))),
        position=(0, -WALL / 2, middle),
    )
    scene.add(Box((width + 2 * WALL, WALL, depth)), plaster, position=(0, HEIGHT + WALL / 2, middle))
    scene.add(Box((WALL, HEIGHT, depth)), paint, position=(RIGHT + WALL / 2, HEIGHT / 2, middle))
    for z, finish in [(BACK - WALL / 2, plaster), (FRONT + WALL / 2, paint)]:
        scene.add(Box((width + 2 * WALL, HEIGHT + 2 * WALL, WALL)), finish, position=(0, HEIGHT / 2, z))
    scene.add(Box((width, 0.14, 0.03)), paint, position=(0, 0.07, BACK + 0.015))

    def in_wall(
        near: float, far: float, low: float, high: float, finish: Material, thickness: float = WALL
    ) -> None:
        centre = (LEFT - WALL / 2, (low + high) / 2, (near + far) / 2)
        scene.add(Box((thickness, high - low, far - near)), finish, position=centre)

    start = BACK
    for near, far, low, high in (_slot(), WINDOW):
        in_wall(start, near, 0, HEIGHT, paint)
        in_wall(near, far, 0, low, paint)
        in_wall(near, far, high, HEIGHT, paint)
        start = far
    in_wall(start, FRONT, 0, HEIGHT, paint)

    near, far, low, high = WINDOW
    in_wall(near - 0.02, far + 0.02, low - 0.02, high + 0.02, Glass(), 0.01)
    for z in np.linspace(near, far, 3):
        in_wall(z - 0.02, z + 0.02, low, high, plaster, 0.04 if near < z < far else 0.14)
    for y, thickness in [(low, 0.24), (high - 0.45, 0.03), (high, 0.16)]:
        in_wall(near - 0.04, far + 0.04, y - 0.02, y + 0.02, plaster, thickness)


def _prism(scene: Scene, brass: Material) -> None:
    """It lies along Z with an edge down, and so bends the falling sunlight up onto the far wall."""
    angles = np.radians([270, 30, 150])
    corners = SIDE / np.sqrt(3) * np.c_[np.cos(angles), np.sin(angles)]
    vertices = np.array([(x, y, z) for z in (-LENGTH / 2, LENGTH / 2) for x, y in corners])
    faces = [(0, 2, 1), (3, 4, 5)]
    for a, b in [(0, 1), (1, 2), (2, 0)]:
        faces += [(a, b, b + 3), (a, b + 3, a + 3)]
    prism = scene.add(Mesh(vertices, faces), Glass(ior=IOR, dispersion=2), position=PRISM, name="prism")

    for end in (-1, 1):
        x, y, z = PRISM + np.array([0, 0, end * (LENGTH / 2 + 0.03)])
        scene.add(Cylinder(0.03, 0.058, 16), brass, position=(x, y, z), rotation=(90, 0, 0))
        scene.add(Cylinder(0.012, y, 12), brass, position=(x, y / 2, z))
        scene.add(Cylinder(0.13, 0.03, 24), brass, position=(x, 0.015, z))

    # A ray that slants along the axis bends across it as if the glass had this index.
    across = np.hypot(*SUNBEAM[:2])
    index = np.sqrt(IOR**2 - SUNBEAM[2] ** 2) / across
    # By Snell's law, light that crosses level with the base enters this far below it: least deviation.
    entry = np.degrees(np.arcsin(index * np.sin(np.radians(30)))) - 30
    rest = entry + np.degrees(np.arctan2(SUNBEAM[1], SUNBEAM[0]))
    turn = scene.slider("Turn the prism", -60, 60, value=0)
    prism.rotation.z = rest

    @scene.on_frame
    def turn_prism(frame: Frame) -> None:
        turn.value += frame.keys.axis("n", "m") * TURN_RATE * frame.dt
        prism.rotation.z = rest + turn.value


def _basin(scene: Scene) -> None:
    basin, stone = scene.add(position=BASIN), Matte("#c4c2b8")
    offset, height = (BASIN_SIZE + RIM) / 2, LEVEL + 0.04
    for side in (-1, 1):
        for size, (right, front) in [
            ((RIM, height, BASIN_SIZE), (offset, 0)),
            ((BASIN_SIZE + 2 * RIM, height, RIM), (0, offset)),
        ]:
            scene.add(Box(size), stone, position=(side * right, height / 2, side * front), parent=basin)
    tiles = procedural.ramp(np.random.default_rng(2).random((20, 20)), "#4f9aa6", "#69b0b6")
    scene.add(
        Plane(BASIN_SIZE + RIM),
        Matte(texture=Texture(tiles, filter="nearest")),
        position=(0, 0.02, 0),
        parent=basin,
    )

    # The water is a closed shape, whose sides and bottom lie hidden in the stone.
    line = np.linspace(-1, 1, GRID) * (BASIN_SIZE / 2 + 0.7 * RIM)
    x, z = np.meshgrid(line, line)
    sheet = procedural.surface(x, 0, z)
    assert sheet.faces is not None
    a, b, c, d = 0, GRID - 1, GRID**2 - 1, GRID * (GRID - 1)
    water = Mesh(sheet.vertices, np.r_[sheet.faces, [(a, b, c), (a, c, d)]], smooth=True)
    is_top = np.pad(np.ones((GRID - 2, GRID - 2), bool), 1).ravel()
    clear = Glass(ior=1.33, absorption_color="#a8e6e6", absorption_distance=1)
    scene.add(water, clear, parent=basin, name="water", solid=False)

    # Each wave is curved about enough to focus the sun on the tiles, and runs at its speed in deep water.
    numbers = 2 * np.pi / np.geomspace(0.19, 0.42, 7)
    headings = 2.4 * np.arange(len(numbers))
    phases = numbers * (np.outer(x, np.cos(headings)) + np.outer(z, np.sin(headings))) + headings**2
    amplitudes, rates = 2.6 / numbers**2, np.sqrt(9.81 * numbers) / 5  # in slow motion

    def ripple(time: float) -> None:
        y = np.where(is_top, LEVEL + np.sin(phases - rates * time) @ amplitudes, -0.02)
        water.vertices = np.c_[x.ravel(), y, z.ravel()].astype(np.float32)

    ripple(0)
    scene.on_frame(lambda frame: ripple(frame.time))


def _lamp(scene: Scene, brass: Material) -> None:
    lamp = scene.add(position=(-0.8, 2.05, -1.2))
    angle = np.linspace(0.3, np.pi, 14)
    outside = np.r_[[(0.028, 0.16), (0.028, 0.13)], 0.11 * np.c_[np.sin(angle), np.cos(angle)]]
    inside = outside[::-1] * (0.96, 0.97)
    shell = procedural.lathe(np.r_[outside, inside, outside[:1]], 24)
    scene.add(shell, Glass(), parent=lamp)
    scene.add(Sphere(0.035), Emissive((1, 0.6, 0.3), 28), parent=lamp)
    scene.add(Cylinder(0.036, 0.07, 16), brass, position=(0, 0.17, 0), parent=lamp)
    drop = HEIGHT - lamp.position.y - 0.2
    scene.add(Cylinder(0.004, drop, 8), Matte(0.03), position=(0, 0.2 + drop / 2, 0), parent=lamp)
