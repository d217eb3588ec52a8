"""Times `engine.render` on a scene that it has rendered before, as a program that makes a data set does.

python benchmarks/repeated.py [SCENE...]
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import engine
from engine.commands.arguments import size as read_size
from engine.project.config import PACKAGED, load_config
from engine.project.plugins import build_scene
from engine.renderer.outputs import COLOR, OUTPUTS


def milliseconds(scene: engine.Scene, change: Callable[[], None], calls: int, **options: Any) -> float:
    times = []
    for seed in range(calls):
        start = time.perf_counter()
        change()
        engine.render(scene, seed=seed, **options)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes", nargs="*", default=["cornell", "weekend", "atrium"])
    parser.add_argument("--size", type=read_size, default=(256, 256))
    parser.add_argument("--spp", type=int, default=16)
    parser.add_argument("--bounces", type=int, help="by default there is no limit")
    parser.add_argument("--calls", type=int, default=41)
    args = parser.parse_args()
    print("| Scene | Camera moved, ms | With all outputs | A node moved |\n|---|---:|---:|---:|")
    for name in args.scenes:
        scene = build_scene(load_config(PACKAGED).find_scene(name))
        node, options = next(node for node in scene.nodes if node.shape), {"size": args.size, "spp": args.spp}
        options["bounces"] = args.bounces

        def move_camera(scene: engine.Scene = scene) -> None:
            scene.camera.position.x += 0.001

        def move_node(node: engine.Node = node) -> None:
            node.position.x += 0.001

        figures = [
            milliseconds(scene, move_camera, args.calls, **options),
            milliseconds(scene, move_camera, args.calls, outputs=[COLOR, *OUTPUTS], **options),
            milliseconds(scene, move_node, args.calls, **options),
        ]
        print(f"| {name} |", *(f"{figure:.1f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
