"""A picture as a numpy array, with no window."""

from PIL import Image

import engine
from engine import Glass, Matte, Plane, Sphere

scene = engine.Scene()
scene.camera.look_at((0, 1, 0))
scene.add(Plane(size=100), Matte("gray"))
scene.add(Sphere(radius=1), Glass(), position=(0, 1, 0))

radiance = engine.render(scene, size=(64, 36), spp=16)
print("mean radiance:", radiance.mean(axis=(0, 1)))

Image.fromarray(engine.render(scene, size=(320, 180), spp=16, display=True)).save("glass.png")
