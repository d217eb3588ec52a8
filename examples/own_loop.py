"""raywalk inside a pygame program of your own: the picture is one panel of the window."""

import pygame

import engine
from engine import Glass, Matte, Metal, Plane, Sphere, Torus

pygame.font.init()
screen = pygame.display.set_mode((800, 480), pygame.RESIZABLE)
font, clock = pygame.font.Font(None, 28), pygame.time.Clock()

scene = engine.Scene()
scene.camera.position = (0, 1.8, 4)
scene.camera.look_at((0, 0.9, 0))
scene.add(Plane(size=100), Matte("gray"))
scene.add(Sphere(radius=0.5), Glass(), position=(0, 1, 0))
ring = scene.add(Torus(radius=0.85, tube_radius=0.1), Metal("gold", roughness=0.2), position=(0, 1, 0))
turning = running = True

with engine.Renderer() as renderer:
    while running:
        for event in pygame.event.get():
            if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                running = False
            elif event.type == pygame.KEYDOWN and event.key == pygame.K_SPACE:
                turning = not turning

        dt = clock.tick(60) / 1000
        if turning:
            ring.rotation += (40 * dt, 25 * dt, 0)
        scene.advance(dt)  # runs the scene's own on_frame functions and animations

        screen.fill("#10131a")
        panel = pygame.Rect(0, 0, screen.get_width(), max(screen.get_height() - 48, 1))
        renderer.draw(scene, screen.subsurface(panel))
        caption = f"{clock.get_fps():.0f} fps. Space stops the ring, and the picture converges."
        screen.blit(font.render(caption, True, "white"), (16, panel.bottom + 14))
        pygame.display.flip()

pygame.quit()
