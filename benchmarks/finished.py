"""Times what a cutout, a panorama and motion blur add to a still, and what the blur adds to a moving frame.

python benchmarks/finished.py [--size WxH] [--spp N] [--profile]
"""

import argparse
import cProfile
import pstats
import statistics
import sys
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import engine
from engine.commands.arguments import size as read_size
from engine.core.types import Size
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings

SHUTTER = 1 / 60
SHOTS: dict[str, tuple[float, dict[str, Any]]] = {
    "plain": (0, {}),
    "transparent": (0, {"transparent": True}),
    "background": (0, {"background": "white"}),
    "panorama": (0, {"panorama": True}),
    "motion blur": (SHUTTER, {}),
}


def spinning_ring() -> engine.Scene:
    scene = engine.Scene()
    ring = scene.add(engine.Torus(1, 0.3), engine.Material("tomato"), position=(0, 1.3, 0))
    ring.rotation.x = 90
    scene.add_ground()
    scene.on_frame(lambda frame: setattr(ring.rotation, "y", 720 * frame.time))
    return scene


def moving_ms(scene: engine.Scene, size: Size, frames: int) -> list[float]:
    """Of the tone map, which does the blurring: with the shutter closed, and open."""
    medians = []
    with LiveRenderer(size, Settings(samples=1, target_fps=None)) as live:
        for shutter in (0, SHUTTER):
            scene.camera.shutter = shutter
            times = []
            for _ in range(frames):
                scene.advance(SHUTTER)
                scene.camera.rotation.y += 0.5
                live.draw(scene)
                times.append(live.finish().pass_ms.get("tone map", 0))
            medians.append(statistics.median(times))
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=read_size, default=(1920, 1080))
    parser.add_argument("--spp", type=int, default=64)
    parser.add_argument("--frames", type=int, default=15)
    parser.add_argument("--profile", action="store_true", help="list where the host's time goes")
    args = parser.parse_args()
    scene, profile = spinning_ring(), cProfile.Profile()
    print("| Picture | ms |\n|---|---:|")
    for name, (shutter, options) in SHOTS.items():
        scene.camera.shutter = shutter
        engine.render(scene, args.size, 1, display=True, **options)
        start = time.perf_counter()
        with profile:
            engine.render(scene, args.size, args.spp, display=True, **options)
        print(f"| {name} | {1000 * (time.perf_counter() - start):,.0f} |", flush=True)
    engine.free_device()
    print(
        "A moving frame's tone map: {:.2f} ms, and {:.2f} blurred".format(
            *moving_ms(scene, args.size, args.frames)
        )
    )
    if args.profile:
        pstats.Stats(profile).sort_stats("tottime").print_stats(14)


if __name__ == "__main__":
    main()
