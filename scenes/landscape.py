"""A wanderer with a torch crosses the hills by a lake in the evening sun.

The movement keys walk, Shift runs and Space jumps. F thickens the fog and G thins it.
Set the sun with the slider to see the torch's beam.
"""

import numpy as np

from engine import (
    Box,
    Capsule,
    Cone,
    Cylinder,
    Fog,
    Frame,
    HeightField,
    Material,
    Matte,
    Mesh,
    Metal,
    Node,
    Plane,
    Scene,
    Sky,
    Sphere,
    SpotLight,
    Texture,
    Torus,
    procedural,
)

SIZE, GRID = 260.0, 384
START = (0, 30)


def build(scene: Scene) -> None:
    scene.sky = sky = Sky(sun_elevation=21, sun_azimuth=-105, sun_size=2, haze=2)
    scene.fog = fog = Fog(density=0.001, top=14, anisotropy=0.4)
    scene.exposure = 0.9
    ground = _terrain(scene)
    _scatter(scene, ground)

    hero, limbs = _hero(scene)
    hero.position = _on_ground(scene, ground, np.array([START]))[0]
    scene.camera.follow(hero, offset=(0.9, 1.7, 4.2))
    scene.camera.position = hero.position + np.array([0.9, 1.7, 4.2])
    scene.camera.look_at(hero.position + np.array([0, 1.4, 0]))
    scene.hud("F thicker fog    G thinner fog", anchor="bottom", size=18)
    sun = scene.slider("Sun elevation", -8, 60, value=sky.sun_elevation)
    sun.on_change(lambda degrees: setattr(sky, "sun_elevation", degrees))
    rise = stride = swing = 0.0

    @scene.on_frame
    def wander(frame: Frame) -> None:
        nonlocal rise, stride, swing
        fog.density = min(max(fog.density * 3 ** (frame.keys.axis("g", "f") * frame.dt), 2e-4), 0.2)

        pace = (7 if frame.fast else 3.2) * frame.dt
        distance = pace * frame.move.length
        if distance:
            turn = (np.degrees(np.arctan2(-frame.move.x, -frame.move.z)) - hero.rotation.y + 180) % 360 - 180
            hero.rotation.y += turn * min(10 * frame.dt, 1)
            ahead = hero.position + pace * frame.move
            below = scene.raycast((ahead.x, 100, ahead.z), (0, -1, 0), only=ground)
            blocked = scene.overlap_sphere(
                np.add(ahead, (0, 1, 0)), 0.3, ignore=[hero, ground], solid_only=True
            )
            if below and below.point.y > -0.6 and not blocked:  # wades, but does not swim
                hero.position = ahead
        floor = _on_ground(scene, ground, hero.position[None, ::2])[0, 1]
        standing = rise <= 0 and hero.position.y <= floor + 3 * distance + 1e-6
        rise = (5 if frame.jump else 0) if standing else rise - 14 * frame.dt
        hero.position.y = max(hero.position.y + rise * frame.dt, floor) if rise else floor

        stride += 2.6 * distance
        swing += float(np.clip(frame.move.length - swing, -6 * frame.dt, 6 * frame.dt))
        for phase, (hip, knee) in zip((0, np.pi), limbs[:2], strict=True):
            hip.rotation.x = 36 * swing * np.sin(stride + phase)
            knee.rotation.x = -55 * swing * max(np.cos(stride + phase), 0)
        limbs[2][0].rotation.x = -35 * swing * np.sin(stride)


def _on_ground(scene: Scene, ground: Node, xz: np.ndarray) -> np.ndarray:
    return scene.raycast(np.insert(xz, 1, 100, axis=1), (0, -1, 0), only=ground).points


def _terrain(scene: Scene) -> Node:
    z, x = np.mgrid[-0.5 : 0.5 : GRID * 1j, -0.5 : 0.5 : GRID * 1j] * SIZE
    hills, crags = procedural.noise(GRID, 4, 0.3, seed=2), procedural.noise(GRID, 3, 0.45, seed=5)
    from_lake = np.hypot(x / 1.3, z + 14)
    heights = 9 * np.tanh((from_lake - 34) / 30) * (0.4 + hills) + 5 * (hills - 0.5)
    heights += 46 * np.clip((from_lake - 55) / 60, 0, 1) ** 1.5 * (1 - np.abs(2 * crags - 1)) ** 2
    edge = np.clip((SIZE / 2 - np.maximum(abs(x), abs(z))) / 22, 0, 1)
    heights = (heights + 2) * edge * (2 - edge) - 2

    slope, patches = np.hypot(*np.gradient(heights, SIZE / GRID)), procedural.noise(GRID, 30, 0.7, seed=8)
    color = procedural.ramp(patches, "#2f5a1c", "#5f8c2b", "#b0a648")
    for cover, amount in [
        ("#8a8078", 5 * (slope + 0.4 * patches - 0.95)),
        ("#d6c294", 2.5 * (0.6 - heights)),
    ]:
        color += np.clip(amount, 0, 1)[..., None] * (procedural.ramp(0, cover) - color)
    tufts = Texture(procedural.normal_map(7 * procedural.noise(256, 24, 0.7)), scale=SIZE / 5)
    ripples = Texture(procedural.normal_map(1.2 * procedural.noise(256, 9, 0.25)), scale=4000 / 12)
    scene.add(Plane(4000), Material("#0a3038", roughness=0.03, ior=1.5, normal_texture=ripples), solid=False)
    return scene.add(HeightField(heights, SIZE), Matte(texture=color, normal_texture=tufts), name="ground")


def _scatter(scene: Scene, ground: Node) -> None:
    random = np.random.default_rng(1)

    def places(count: int, reach: float, low: float, clearing: float, size: tuple[float, float]) -> dict:
        xz = START + random.uniform(-reach, reach, (count, 2))
        points = _on_ground(scene, ground, xz)
        points = points[(points[:, 1] > low) & (points[:, 1] < 20) & (np.hypot(*(xz - START).T) > clearing)]
        turns = random.uniform(0, 360, points.shape) * (0, 1, 0)
        return {"positions": points, "rotations": turns, "scales": random.uniform(*size, len(points))}

    firs = places(2600, 150, 1.5, 13, (0.6, 1.4))
    tier, part = np.divmod(np.arange(27), 3)
    outline = np.c_[
        (0.22 + 0.16 * tier) * np.array([0.3, 1, 0.3])[part] * (tier + part > 0),
        7 - 0.6 * (tier + (part > 0) * 1.3 - (part > 1) * 0.3),
    ]
    greens = procedural.ramp(random.random(len(firs["positions"])), "#1f4226", "#3f6a2c", "#6f7f2c")
    boughs = procedural.lathe(outline, 22, random.uniform(0.65, 1.2, (27, 22)))
    scene.add_many(boughs, Matte(), **firs, colors=greens, solid=False)
    scene.add_many(Cylinder(0.16, 4, 8), Matte("#4a3524"), **firs)

    t = np.linspace(0, np.pi, 7)
    rock = procedural.lathe(np.c_[np.sin(t), 0.7 * np.cos(t)], 9, random.uniform(0.75, 1.15, (7, 9)))
    rock.normals = None
    scene.add_many(rock, Matte("#8d867c"), **places(500, 70, -0.6, 5, (0.15, 0.9)))

    root, lean = random.uniform(-0.35, 0.35, (2, 40, 3)) * (1, 0, 1)
    tip = root + 0.5 * lean + random.uniform(0.15, 0.4, (40, 1)) * (0, 1, 0)
    width = random.normal(0, 0.012, (40, 3)) * (1, 0, 1)
    tuft = Mesh(
        np.stack([root - width - (0, 0.1, 0), root + width - (0, 0.1, 0), tip], axis=1).reshape(-1, 3)
    )
    grass = places(14000, 28, 0.55, 0, (0.6, 1.2))
    blades = procedural.ramp(random.random(len(grass["positions"])), "#4f8226", "#86a838", "#c2b85a")
    scene.add_many(tuft, Matte(), **grass, colors=blades, solid=False)
    flowers = places(2500, 26, 0.8, 0, (0.7, 1.3))
    flowers["positions"] += (0, 0.22, 0)
    petals = random.choice(["white", "gold", "#b48cff"], len(flowers["positions"]))
    scene.add_many(Sphere(0.022), Matte(), **flowers, colors=petals, solid=False)


def _hero(scene: Scene) -> tuple[Node, list[tuple[Node, Node]]]:
    """The hero, standing on its origin, and the two joints of each leg and arm."""
    coat, trousers, skin, leather = Matte("#c8341f"), Matte("#27324a"), Matte("#e8b890"), Matte("#6b4226")
    hero = scene.add(name="hero")
    scene.add(Capsule(0.2, 0.72), coat, position=(0, 1.13, 0), scale=(1, 1, 0.75), parent=hero)
    scene.add(Cone(0.25, 0.35, top_radius=0.19), coat, position=(0, 0.88, 0), scale=(1, 1, 0.8), parent=hero)
    scene.add(Torus(0.1, 0.05), Matte("gold"), position=(0, 1.47, 0), parent=hero)
    scene.add(Sphere(0.135), skin, position=(0, 1.62, 0), parent=hero)
    scene.add(Cone(0.32, 0.18), Matte("#d9b56a"), position=(0, 1.77, 0), parent=hero)
    scene.add(Box((0.28, 0.34, 0.16)), leather, position=(0, 1.15, 0.21), parent=hero)
    scene.add(
        Capsule(0.07, 0.44), Matte("#3f7a7a"), position=(0, 1.38, 0.22), rotation=(0, 0, 90), parent=hero
    )

    limbs = []
    legs = [((side * 0.1, 0.86, 0), 0.075, 0.41, trousers, leather) for side in (-1, 1)]
    arms = [((side * 0.25, 1.36, 0), 0.055, 0.27, coat, skin) for side in (-1, 1)]
    for at, radius, length, cloth, end in legs + arms:
        upper = scene.add(position=at, parent=hero)
        lower = scene.add(position=(0, -length, 0), parent=upper)
        for joint in (upper, lower):
            scene.add(Capsule(radius, length + radius), cloth, position=(0, -length / 2, 0), parent=joint)
        scene.add(Sphere(radius * 1.1), end, position=(0, -length, -0.02), scale=(1, 0.8, 1.4), parent=lower)
        limbs.append((upper, lower))

    shoulder, elbow = limbs[3]
    shoulder.rotation, elbow.rotation.x = (25, 0, 12), 55
    torch = scene.add(position=(0.33, 1.08, -0.42), rotation=(-10, 0, 0), parent=hero, name="torch")
    scene.add(Cone(0.055, 0.24, top_radius=0.025), Metal("silver"), rotation=(90, 0, 0), parent=torch)
    scene.add(
        SpotLight((1, 0.85, 0.6), 400, angle=17, softness=0.6, radius=0.03),
        position=(0, 0, -0.17),
        parent=torch,
    )
    return hero, limbs
