"""What a game's extras cost a frame: HUD labels, and more cameras.

Labels are timed in processor seconds of the HUD's update. Cameras are timed in the window's loop on `maze`,
denoised, at full resolution with one sample a pixel.

    SDL_VIDEODRIVER=dummy python benchmarks/games.py
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import numpy as np

from engine import Camera, Emissive, Label, Plane, Scene
from engine.app.benchmark import CameraPath, measure, open_for_timing, show_scene, step
from engine.app.loop import App
from engine.app.options import Options
from engine.commands.arguments import size as read_size
from engine.project.config import PACKAGED, load_config

FRAMES = 30


def hud_ms(app: App, changing: list[Label]) -> tuple[float, float]:
    """To bring the labels up to date, and to blit them."""
    updating = blitting = 0.0
    for frame in range(FRAMES):
        for label in changing:
            label.text = f"{len(changing)} {frame}"
        start = time.thread_time()
        app.hud.update(0)
        updated = time.thread_time()
        app.hud.draw(app.window.surface)
        updating, blitting = updating + updated - start, blitting + time.thread_time() - updated
    return 1000 * updating / FRAMES, 1000 * blitting / FRAMES


def time_labels(app: App, scene: Scene, count: int) -> None:
    pixels = np.random.default_rng(0).uniform(0, app.window.size, (count, 2))
    labels = [scene.hud(f"Label {index}", size=14, position=pixel) for index, pixel in enumerate(pixels)]
    app.hud.update(0)
    cells = [hud_ms(app, labels[:changed]) for changed in (0, 1, count)]
    print(f"| {count} | {' | '.join(f'{update:.3f}' for update, _ in cells)} | {cells[0][1]:.3f} |")
    for label in labels:
        label.remove()


def add_feed(scene: Scene) -> Callable[[], None]:
    screen = Emissive(emission_texture=Camera((3, 9, 3), (-60, 225, 0)).feed((256, 256)))
    return scene.add(Plane(1), screen, position=(0.6, 1.7, 0.6), rotation=(90, 225, 0)).remove


def add_minimap(scene: Scene) -> Callable[[], None]:
    return scene.inset(Camera((7.5, 9, 7.5), (-90, 0, 0), projection="orthographic", ortho_height=20)).remove


def add_player(scene: Scene) -> Callable[[], None]:
    scene.split(Camera(scene.camera.position, scene.camera.rotation))
    return scene.split


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=read_size, default=(1920, 1080))
    parser.add_argument("--seconds", type=float, default=1.5, help="for each set of cameras")
    parser.add_argument("--device")
    args = parser.parse_args()

    config, settings = load_config(PACKAGED), {"samples": 1, "target_fps": None, "denoise": True}
    with open_for_timing(config, Options(args.size, device=args.device, bounces=4, settings=settings)) as app:
        scene = show_scene(app, maze := config.scenes["maze"])
        print("| Labels | None changed, ms | One | All | Blit |\n|---:|---:|---:|---:|---:|")
        for count in (10, 100, 1000):
            time_labels(app, scene, count)

        print("\n| Cameras | fps | Frame ms | Device MB |\n|---|---:|---:|---:|")
        extras = {
            "one": None,
            "and a 256x256 feed": add_feed,
            "and a minimap": add_minimap,
            "split in two": add_player,
        }
        for name, add in extras.items():
            undo = add(scene) if add else None
            step(app)
            report = measure(app, maze, args.seconds)
            assert app.host.renderer is not None
            memory = app.host.renderer.live.memory_in_use >> 20
            print(f"| {name} | {report['fps']:.1f} | {report['frame_ms']['mean']:.2f} | {memory} |")
            app.layers[:] = [layer for layer in app.layers if not isinstance(layer, CameraPath)]
            if undo:
                undo()
    print(f"\n{report['device']}")


if __name__ == "__main__":
    main()
