"""The first picture of every ray tracer: two spheres, coloured by their normals."""

from engine import GradientSky, NormalColors, Scene, Sphere


def build(scene: Scene) -> None:
    scene.sky = GradientSky(bottom="white", top=(0.5, 0.7, 1.0))
    scene.tone_map = False
    scene.camera.position = (0, 0, 0)
    scene.camera.fov = 90
    scene.camera.eye_height = 0.5
    scene.camera.speed = 1.5

    normals = NormalColors()
    scene.add(Sphere(radius=0.5), normals, position=(0, 0, -1))
    scene.add(Sphere(radius=100), normals, position=(0, -100.5, -1))
