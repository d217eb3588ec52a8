"""The moving picture where light is hard to find: a walk at 1 sample a frame that ends at the file's camera.

RAYWALK_SHARED=FOLDER SDL_VIDEODRIVER=dummy python benchmarks/hard_walk.py

The last frame is drawn at twice the stored picture's size and halved. Both are clipped at 4, compared, and
saved side by side. The frame rates are of the window's whole loop, as `raywalk bench` runs it.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.denoising import FPS, FRAMES, SHARED, TURN_RATE, stride
from benchmarks.versus import references, report, scene_list
from engine import UniformSky
from engine.app.benchmark import measure, open_for_timing
from engine.app.options import Options
from engine.commands.arguments import number
from engine.commands.arguments import size as read_size
from engine.content.params import Bounces
from engine.core.types import Size
from engine.project.config import PACKAGED, SceneEntry, load_config
from engine.project.plugins import Overrides
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings

PACE, BRIGHTEST = 0.5, 4  # a faster walk would start outside the rooms


def last_frame(name: str, size: Size) -> np.ndarray:
    scene = scene_list.build(name, SHARED)
    camera, step = scene.camera, stride(scene.camera, PACE)
    position, yaw = camera.position.copy(), camera.rotation.y
    settings = Settings(bounces=references.BOUNCES, samples=1, target_fps=None)
    with LiveRenderer((2 * size[0], 2 * size[1]), settings) as renderer:
        renderer.repeatable = True
        for left in reversed(range(FRAMES)):
            scene.advance(1 / FPS)
            camera.position, camera.rotation.y = position - left * step, yaw - left * TURN_RATE / FPS
            renderer.draw(scene)
        return references.shrunk(renderer.radiance(), 2)


def frame_rate(name: str, bounces: Bounces, args: argparse.Namespace) -> float:
    settings = {"denoise": True, "samples": 1, "target_fps": None}
    options = Options(args.window, bounces=bounces, settings=settings, overrides=Overrides(sky=UniformSky(0)))
    with open_for_timing(load_config(PACKAGED), options) as app:
        return measure(app, SceneEntry.of_file(SHARED / f"yardstick/hard/{name}.gltf"), args.seconds)["fps"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scenes", nargs="+", choices=scene_list.HARD, default=list(scene_list.HARD))
    parser.add_argument(
        "--size", type=read_size, default=references.SIZE, help="at which pictures are compared"
    )
    parser.add_argument("--window", type=read_size, default=(1920, 1080), help="at which frames are timed")
    parser.add_argument("--seconds", type=number(0), default=2, help="for each frame rate; 0 leaves them out")
    parser.add_argument("--out", type=Path, default=Path("build/hard_walk"), help="a folder for the pictures")
    args = parser.parse_args()
    references.check_size(parser, args.size)
    if not (SHARED / "yardstick/hard").is_dir():
        parser.error("set RAYWALK_SHARED to the folder that holds yardstick/hard/")
    args.out.mkdir(parents=True, exist_ok=True)

    limits: list[Bounces] = [references.BOUNCES, "auto"] if args.seconds else []
    print(report.header(["Light", "relMSE", *(f"fps, bounces {limit}" for limit in limits)]))
    for name in args.scenes:
        pair = last_frame(name, args.size), references.Reference(name, SHARED, args.size).picture
        frame, truth = np.minimum(pair, BRIGHTEST)
        report.save_picture(args.out / f"{name}.png", np.hstack([frame, truth]))
        figures = [f"{frame.mean() / truth.mean():.1%}", f"{references.rel_mse_against(frame, truth):.4f}"]
        figures += [f"{frame_rate(name, limit, args):.0f}" for limit in limits]
        print(f"| {name} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
