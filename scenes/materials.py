"""A gallery of every kind of material, light and lens.

Click anything to focus on it. N brings the night, with spot lights in fog, and H an HDR studio sky.
"""

import numpy as np

from engine import (
    Box,
    Cylinder,
    DirectionalLight,
    Emissive,
    Fog,
    Glass,
    Hit,
    ImageSky,
    Material,
    Matte,
    Metal,
    Plane,
    PointLight,
    Scene,
    Sky,
    Sphere,
    SpotLight,
    Texture,
    Torus,
    procedural,
)

COLUMNS, SPACING, TERRACE = 6, 1.35, 0.62


def build(scene: Scene) -> None:
    camera = scene.camera
    camera.position, camera.fov = (0.8, 3.4, 8.3), 30
    camera.look_at((0.05, 0.95, -1))

    checks = Texture(np.array([[0.3, 0.12], [0.12, 0.3]]), scale=200, filter="nearest")
    scene.add(Plane(200), Material(texture=checks, roughness=0.35))
    stone, dark = Matte("#d9d2c5"), Material(0.03, roughness=0.3)
    for row in (1, 2):
        size = (COLUMNS * SPACING + 0.4, row * TERRACE, SPACING)
        scene.add(Box(size), stone, position=(0, size[1] / 2, -row * SPACING))
    scene.add(Box((30, 5, 0.3)), Matte("#3d5566"), position=(0, 2.5, -2.5 * SPACING - 0.15))

    for index, (name, material) in enumerate(_samples().items()):
        row, column = divmod(index, COLUMNS)
        stand = scene.add(position=((column - (COLUMNS - 1) / 2) * SPACING, row * TERRACE, -row * SPACING))
        scene.add(Cylinder(0.3, 0.06), dark, position=(0, 0.03, 0), parent=stand)
        scene.add(Torus(0.2, 0.035), dark, position=(0, 0.08, 0), parent=stand)
        scene.add(Sphere(0.46), material, position=(0, 0.53, 0), parent=stand, name=name)

    _lighting(scene)
    aperture = scene.slider("Aperture", 0, 0.3, value=0.04)
    flat = scene.toggle("Orthographic")
    flat.on_change(lambda on: setattr(camera, "projection", "orthographic" if on else "perspective"))
    caption = scene.hud("Click a sphere to focus on it", anchor="bottom", size=20)
    camera.aperture = aperture.value
    aperture.on_change(lambda value: setattr(camera, "aperture", value))

    @scene.on_click
    def focus(hit: Hit) -> None:
        camera.focus_distance = max(float((hit.point - camera.position) @ camera.forward), 0.01)
        caption.text = hit.node.name


def _samples() -> dict[str, Material]:
    v, u = np.mgrid[:256, :256] / 256
    clouds, fine = procedural.noise(256, 3, 0.6, seed=1), procedural.noise(256, 12, 0.5, seed=2)
    veins = np.abs(np.sin(2 * np.pi * (v + 1.2 * procedural.noise(256, 2, 0.4)))) ** 0.4
    rust = np.clip(12 * (clouds - 0.5), 0, 1)
    dimples = np.minimum(np.hypot(u * 24 % 1 - 0.5, v * 12 % 1 - 0.5), 0.48) ** 2
    lattice = np.maximum(np.abs((u * 12 + v * 6) % 1 - 0.5), np.abs((u * 12 - v * 6) % 1 - 0.5)) > 0.36
    cracks = np.clip(1 - 22 * np.abs(fine - 0.5), 0, 1)
    gold, copper = (1, 0.77, 0.34), (0.95, 0.6, 0.45)
    return {
        "Glass": Glass(),
        "Frosted glass": Glass(roughness=0.3),
        "Glass that absorbs with depth": Glass(absorption_color="#22b8a0", absorption_distance=0.7),
        "Thin glass": Glass("#ffe6f2", thin=True),
        "Alpha mask": Metal(gold, 0.3, alpha_texture=lattice, alpha_mode="mask"),
        "Emission texture": Material(0.02, emission="#ff5a10", strength=5, emission_texture=cracks),
        "Mirror": Metal(0.95, roughness=0),
        "Rough gold": Metal(gold, roughness=0.35),
        "Brushed steel": Metal(0.8, roughness=0.25, anisotropy=0.9),
        "Normal map": Metal(copper, roughness=0.15, normal_texture=procedural.normal_map(5 * dimples)),
        "Metal and roughness texture": Metal(
            roughness=1,
            texture=procedural.ramp(rust, copper, "#4fb5a0"),
            metal_rough_texture=np.dstack([rust, 0.2 + 0.7 * rust, 1 - rust]),
        ),
        "Clear coat": Material("#b00818", metallic=0.7, roughness=0.45, clearcoat=1),
        "Matte": Matte("#e0703a"),
        "Plastic": Material("#1560e0", roughness=0.15),
        "Sheen": Matte("#4a0f52", sheen_color="#ff9ee8", sheen_roughness=0.35),
        "Colour texture": Material(
            texture=procedural.ramp(veins, "#1c2a26", "#2f7a5c", "#f2efe6"), roughness=0.1
        ),
        "Alpha blend": Material("gold", alpha=0.45),
        "Emissive": Emissive((1, 0.8, 0.55), strength=3),
    }


def _lighting(scene: Scene) -> None:
    lamps = scene.add(name="night lights")
    for x, color in [(-3, "#ff9a50"), (0, "white"), (3, "#60a8ff")]:
        spot = SpotLight(color, 160, angle=15, softness=0.4, radius=0.05)
        scene.add(spot, position=(x * 1.3, 5.5, 1), parent=lamps).look_at((x * 0.8, 1, -SPACING))
    scene.add(PointLight("#ff4090", 2, radius=0.15), position=(-4.8, 1, 1), parent=lamps)
    scene.add(DirectionalLight("#a0b8ff", 0.08, direction=(1, -2, -1), angle=2), parent=lamps)

    # An HDR sky is a file or an array: here, a dim studio with three soft boxes.
    studio = np.full((64, 128, 3), 0.08)
    studio[10:22, 100:116], studio[16:30, 14:20], studio[:4] = (14, 12, 10), (5, 7, 11), 3
    daylight, indoors = Sky(sun_elevation=48, sun_azimuth=215, sun_size=12), ImageSky(studio)
    night, hdr = scene.toggle("Night", key="n"), scene.toggle("HDR studio sky", key="h")

    def relight(_: bool = False) -> None:
        scene.sky = (0.004, 0.006, 0.012) if night else indoors if hdr else daylight
        scene.fog = Fog(0.02, top=7, anisotropy=0.3) if night else None
        lamps.visible = night.value

    night.on_change(relight)
    hdr.on_change(relight)
    relight()
