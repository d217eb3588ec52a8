"""A script that opens the window by itself. Save it while it runs, and the window shows the change."""

import engine
from engine import Box, Matte, Metal, Plane, Scene, Sphere


def build(scene: Scene) -> None:
    scene.camera.mode = "walk"
    scene.add(Plane(size=100), Matte("darkseagreen"))
    for step in range(8):
        height = 0.2 * (step + 1)
        scene.add(Box(size=(3, height, 0.5)), Matte("wheat"), position=(0, height / 2, -0.5 * step))
    scene.add(Sphere(radius=1), Metal("silver", roughness=0.05), position=(0, 2.6, -3.5))


if __name__ == "__main__":
    engine.run(build)
