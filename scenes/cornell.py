"""The Cornell box: one lamp, and colour that bleeds from wall to wall."""

from engine import Box, Emissive, Glass, Matte, Metal, Plane, Scene, Sphere


def build(scene: Scene) -> None:
    scene.sky = None
    scene.exposure = 0.5
    scene.camera.position = (0, 2, 7.4)
    scene.camera.fov = 40
    scene.camera.look_at((0, 2, 0))

    white, wall = Matte(0.73), Plane(size=4)
    scene.add(wall, white)
    scene.add(wall, white, position=(0, 4, 0), rotation=(180, 0, 0))
    scene.add(wall, white, position=(0, 2, -2), rotation=(90, 0, 0))
    scene.add(wall, Matte((0.65, 0.05, 0.05)), position=(-2, 2, 0), rotation=(0, 0, -90))
    scene.add(wall, Matte((0.12, 0.45, 0.15)), position=(2, 2, 0), rotation=(0, 0, 90))
    scene.add(Plane(size=1.1), Emissive((1, 0.8, 0.55), 20), position=(0, 3.99, 0), rotation=(180, 0, 0))

    scene.add(Box(size=(1.2, 2.4, 1.2)), white, position=(-0.68, 1.2, -0.6), rotation=(0, 18, 0))
    scene.add(Box(size=1.2), white, position=(0.68, 0.6, 0.7), rotation=(0, -17, 0))
    scene.add(Sphere(radius=0.42), Glass(), position=(0.68, 1.62, 0.7))
    scene.add(Sphere(radius=0.36), Metal((0.95, 0.75, 0.4), roughness=0.25), position=(-1.05, 0.36, 1.1))
