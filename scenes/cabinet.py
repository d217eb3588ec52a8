"""A cabinet of curiosities: a Mandelbulb, a cloud, a candle, a soap bubble and a strange attractor.

The sliders reshape the fractal and thin the bubble.
"""

import numpy as np

from engine import (
    SDF,
    Box,
    Cylinder,
    Emissive,
    Frame,
    Glass,
    ImageSky,
    Material,
    Matte,
    Metal,
    Node,
    Plane,
    PointLight,
    Scene,
    Sphere,
    Text,
    Texture,
    Torus,
    Volume,
    procedural,
)

MIDDLE, SIDE, TALL, DEPTH, BOARD, BASE = 1.2, 0.8, 1.5, 0.7, 0.09, 0.6
SHORT = (TALL - BOARD) / 2
BRASS = (0.9, 0.66, 0.32)

# White and Nylander's power of a point in space, with Hubbard and Douady's estimate of the distance.
MANDELBULB = """
uniform float power;

float sdf(vec3 p) {
    vec3 z = p;
    float radius = length(z), slope = 1.0;
    for (int round = 0; round < 3 && radius < 2.0; round++) {
        float grown = pow(max(radius, 1e-6), power - 1.0);
        float down = power * atan(length(z.xz), z.y), around = power * atan(z.x, z.z);
        slope = power * grown * slope + 1.0;
        z = p + grown * radius * vec3(sin(down) * sin(around), cos(down), sin(down) * cos(around));
        radius = length(z);
    }
    return 0.5 * log(max(radius, 1e-6)) * radius / slope;
}
"""


def build(scene: Scene) -> None:
    scene.sky, scene.exposure = ImageSky(_windows()), 0.3
    scene.camera.position, scene.camera.fov = (0, BASE + TALL / 2, 4.6), 37
    scene.camera.look_at((-0.13, BASE + TALL / 2, 0))  # clear of the overlay, down to a window of 960x540
    scene.camera.speed = 1

    brass = Metal(BRASS, roughness=0.35)
    _cabinet(scene)
    left, upper = -(MIDDLE + SIDE) / 2 - BOARD, BASE + SHORT + BOARD
    bulb = _mandelbulb(scene, _niche(scene, "MANDELBULB", 0, BASE, "#123c44", 7, MIDDLE, TALL), brass)
    _cloud(scene, _niche(scene, "CUMULUS", left, upper, "#2c5590", 9))
    _candle(scene, _niche(scene, "BEESWAX", left, BASE, "#5c1f1c", 0), brass)
    _bubble(scene, _niche(scene, "SOAP FILM", -left, upper, "#b9b4c6", 10), brass)
    attractor = _attractor(scene, _niche(scene, "LORENZ", -left, BASE, "#1d2338", 9), brass)
    turning = scene.toggle("Turn them")

    @scene.on_frame
    def turn(frame: Frame) -> None:
        for node in (bulb, attractor):
            node.rotation.y += 15 * frame.dt * turning.value


def _windows() -> np.ndarray:
    """A dim room with tall windows behind the visitor, for the metal and the bubble to mirror."""
    up, around = np.meshgrid(np.linspace(90, -90, 128), np.linspace(-180, 180, 256), indexing="ij")
    room = procedural.ramp((up + 90) / 180, (0.4, 0.33, 0.28), (0.3, 0.28, 0.26), (0.7, 0.7, 0.75))
    for middle, light in [(-125, (4.5, 5, 6)), (135, (3, 2.6, 2))]:
        across, rise = abs(around - middle), abs(up - 22)
        room[(across > 1) & (across < 17) & (rise > 1) & (rise < 24)] = light
    return room


def _cabinet(scene: Scene) -> None:
    grain = procedural.noise(512, 24, 0.7)[::32].repeat(32, axis=0)
    walnut = procedural.ramp(0.6 * grain + 0.4 * procedural.noise(512, 3, seed=1), "#1e110a", "#5a3620")
    upright, level = (Material(texture=Texture(walnut, rotation=turn), roughness=0.4) for turn in (0, 90))
    width, inner = MIDDLE + 2 * SIDE + 4 * BOARD, (MIDDLE + BOARD) / 2
    for side in (-1, 1):
        for x in (inner, inner + SIDE + BOARD):
            scene.add(Box((BOARD, TALL, DEPTH)), upright, position=(side * x, BASE + TALL / 2, 0))
        shelf = (side * (inner + (SIDE + BOARD) / 2), BASE + TALL / 2, 0)
        scene.add(Box((SIDE, BOARD, DEPTH)), level, position=shelf)
    for extra, low, high in [
        (0, 0, BASE - BOARD),
        (0.02, BASE - BOARD, BASE),
        (0.02, BASE + TALL, BASE + TALL + BOARD),
        (0.1, BASE + TALL + BOARD, BASE + TALL + BOARD + 0.04),
    ]:
        scene.add(Box((width + extra, high - low, DEPTH + extra)), level, position=(0, (low + high) / 2, 0))
    scene.add(Box((14, 6, 0.1)), Matte("#4a5348"), position=(0, 3, -DEPTH / 2 - 0.05))
    scene.add(Plane(14), Matte("#6b5a48"), position=(0, 0, 6))


def _niche(
    scene: Scene,
    title: str,
    x: float,
    y: float,
    cloth: str,
    light: float,
    width: float = SIDE,
    tall: float = SHORT,
) -> Node:
    """Lined with cloth, with a lamp under its top. The node is on its floor, toward the front."""
    niche, lining = scene.add(position=(x, y, 0), name=title.lower()), Matte(cloth)
    scene.add(Box((width, tall, 0.01)), lining, position=(0, tall / 2, 0.005 - DEPTH / 2), parent=niche)
    scene.add(Box((width, 0.004, DEPTH - 0.04)), lining, position=(0, 0.002, -0.02), parent=niche)
    for side in (-1, 1):
        place = (side * width / 2, tall / 2, -0.02)
        scene.add(Box((0.006, tall, DEPTH - 0.04)), lining, position=place, parent=niche)
    letters = Text(title, height=0.036, depth=0.006)
    scene.add(
        letters, Material("#e8c27a", metallic=0.3), position=(0, -BOARD / 2, DEPTH / 2 + 0.011), parent=niche
    )
    if light:
        lamp, place = Plane((0.7 * width, 0.2)), (0, tall - 0.003, DEPTH / 2 - 0.13)
        scene.add(lamp, Emissive((1, 0.93, 0.82), light), position=place, rotation=(180, 0, 0), parent=niche)
    rail = (0, tall - 0.02, DEPTH / 2 - 0.015)  # it hides the lamp
    scene.add(Box((width, 0.04, 0.02)), Metal(BRASS, roughness=0.5), position=rail, parent=niche)
    return scene.add(position=(0, 0, 0.1), parent=niche)


def _stand(scene: Scene, niche: Node, brass: Material, radius: float, height: float) -> None:
    outline = [
        (0, 1),
        (0.22, 1),
        (0.22, 1),
        (0.08, 0.88),
        (0.07, 0.6),
        (0.16, 0.5),
        (0.08, 0.4),
        (0.14, 0.24),
    ]
    outline += [(0.5, 0.12), (1, 0.07), (1, 0.07), (1, 0)]
    scene.add(procedural.lathe(np.multiply(outline, (radius, height))), brass, parent=niche)


def _mandelbulb(scene: Scene, niche: Node, brass: Material) -> Node:
    _stand(scene, niche, brass, 0.22, 0.45)
    field = SDF(MANDELBULB, size=2.5, tolerance=0.002, uniforms={"power": 8})
    gold = Metal((0.78, 0.5, 0.18), roughness=0.4)
    power = scene.slider("Mandelbulb's power", 5, 12, value=8)
    power.on_change(lambda value: field.uniforms.update(power=value))
    facing = scene.add(position=(0, 0.82, 0.02), rotation=(90, 0, 0), parent=niche)
    return scene.add(field, gold, scale=0.42, parent=facing, name="bulb")


def _cloud(scene: Scene, niche: Node) -> None:
    """Large puffs carry smaller ones, above a flat base."""
    size, random = np.array([0.72, 0.48, 0.48]), np.random.default_rng(4)
    axes = [np.linspace(-side / 2, side / 2, round(200 * side), dtype=np.float32) for side in size]
    depth = np.full([len(axis) for axis in axes], -1, np.float32)
    puffs = [
        (np.array([x, y, 0]), r) for x, y, r in [(-0.18, -0.1, 0.09), (-0.03, -0.05, 0.14), (0.16, -0.1, 0.1)]
    ]
    for centre, radius in puffs:
        near = [
            slice(*np.searchsorted(axis, (at - radius - 0.02, at + radius + 0.02)))
            for axis, at in zip(axes, centre, strict=True)
        ]
        x, y, z = np.ix_(*(axis[part] - at for axis, part, at in zip(axes, near, centre, strict=True)))
        np.maximum(depth[*near], radius - np.sqrt(x * x + y * y + z * z), out=depth[*near])
        for way in random.normal((0, 0.4, 0.2), 1, (11 * (radius > 0.025), 3)):
            puffs.append(
                (centre + 0.88 * radius * way / np.linalg.norm(way), radius * random.uniform(0.3, 0.5))
            )
    base = np.clip((axes[1][:, None] + 0.17) / 0.05, 0, 1) ** 2
    cloud = Volume(170 * np.clip(depth / 0.012 + 0.3, 0, 1) * base, size, color=0.995, anisotropy=0.3)
    scene.add(cloud, position=(0, 0.33, 0), parent=niche, name="cloud")


def _candle(scene: Scene, niche: Node, brass: Material) -> None:
    dish = [(0, 0.02), (0.13, 0.02), (0.17, 0.045), (0.176, 0.042), (0.14, 0.004), (0, 0.004)]
    scene.add(procedural.lathe(dish), brass, parent=niche)
    scene.add(Torus(0.032, 0.006), brass, position=(0.2, 0.055, 0), rotation=(90, 0, 0), parent=niche)

    # The flame has sunk into a well, so that it shines through the rim.
    top, radius = 0.36, 0.085
    well = [(0, top - 0.03), (0.04, top - 0.03), (0.062, top - 0.02), (0.072, top - 0.002), (0.079, top)]
    heights = np.linspace(top - 0.008, 0.022, 40)
    outline = np.r_[well, np.c_[np.full(40, radius), heights], [(radius, 0.022), (0, 0.022)]]
    around, ripple = np.linspace(0, 2 * np.pi, 128, endpoint=False), np.ones((len(outline), 128))
    for angle, length in [(2.3, 0.1), (2.75, 0.23), (3.5, 0.07), (3.9, 0.15), (5.2, 0.2), (0.9, 0.12)]:
        along = (heights[0] - heights[:, None]) / length
        swell = (0.5 + 0.5 * along**3) * np.sqrt(np.clip((1 - along) * 8, 0, 1))
        ripple[len(well) : -2] += 0.14 * swell * np.exp(-(((around - angle) / 0.11) ** 2))
    wax = Material("#f0c47c", roughness=0.35, subsurface=1, subsurface_distance=0.03)
    scene.add(procedural.lathe(outline, 128, ripple), wax, parent=niche, name="candle")
    scene.add(Cylinder(0.0025, 0.05, 8), Matte(0.02), position=(0, top - 0.005, 0), parent=niche)

    x, y, z = np.ix_(np.linspace(-1, 1, 24), np.linspace(0, 1, 48), np.linspace(-1, 1, 24))
    width = 2.3 * np.sqrt(y) * (1 - y) + 1e-6
    heat = np.clip(1 - (np.hypot(x - 0.3 * y**3, z) / width) ** 2, 0, 1)
    glow = heat**0.5 * np.clip(0.25 + 3 * y, 0, 1)
    flame = Volume(40 * heat, (0.06, 0.16, 0.06), color="black", emission=glow, strength=12)
    scene.add(flame, position=(0, top + 0.08, 0), parent=niche, name="flame")
    scene.add(PointLight((1, 0.55, 0.2), 0.6), position=(0, top + 0.035, 0.012), parent=niche)


def _bubble(scene: Scene, niche: Node, brass: Material) -> None:
    """Its film drains downward, and swirls as it does."""
    down = np.linspace(0, 1, 256)[:, None]
    swirl = np.sin(9 * procedural.noise(256, 3, 0.35, seed=3) + 9 * down) * np.sin(np.pi * down)
    film = Glass(
        thin=True,
        ior=1,
        iridescence=1,
        iridescence_ior=1.33,
        iridescence_thinnest=150,
        iridescence_thickness=650,
        iridescence_thickness_texture=0.1 + 0.8 * down + 0.14 * swirl,
    )
    backdrop = Box((SIDE, SHORT, 0.01))  # a film shows best between pale walls, against the dark
    scene.add(backdrop, Matte("#0c0b10"), position=(0, SHORT / 2, -0.085 - DEPTH / 2), parent=niche)
    _stand(scene, niche, brass, 0.11, 0.135)
    scene.add(Sphere(0.235), film, position=(0, 0.369, 0), parent=niche, name="bubble")
    thickness = scene.slider("Film (nm)", 150, 1200, value=650)
    thickness.on_change(lambda value: setattr(film, "iridescence_thickness", value))


def _attractor(scene: Scene, niche: Node, brass: Material) -> Node:
    """Lorenz's equations by the midpoint method, coloured by speed."""

    def flow(x: float, y: float, z: float) -> tuple[float, float, float]:
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    step, path = 0.005, [(1.0, 1.0, 20.0)]
    for _ in range(12_000):
        (x, y, z), (u, v, w) = path[-1], flow(*path[-1])
        u, v, w = flow(x + u * step / 2, y + v * step / 2, z + w * step / 2)
        path.append((x + u * step, y + v * step, z + w * step))
    points = np.array(path[200:])
    speed = np.linalg.norm(np.gradient(points, step, axis=0), axis=1)
    _stand(scene, niche, brass, 0.11, 0.135)
    return scene.add_tubes(
        0.0108 * points[:, [0, 2, 1]],
        radius=0.0022,
        values=speed,
        cmap="plasma",
        clim=(10, 170),
        position=(0, 0.08, 0),
        rotation=(0, 45, 0),
        parent=niche,
        name="attractor",
    )
