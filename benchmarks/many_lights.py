"""The time of a sample of `night` as its lights grow in number.

python benchmarks/many_lights.py
"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.versus.timing import BATCH, Timed, timed
from engine import Scene
from engine.commands.arguments import size as read_size
from engine.commands.arguments import whole
from engine.renderer.offline import OfflineRenderer
from scenes import night


def measure(renderer: OfflineRenderer, lights: int, size: tuple[int, int], samples: int) -> Timed:
    scene = Scene()
    night.build(scene, lights=lights)

    def draw() -> tuple[np.ndarray, float]:
        return renderer.render(scene, size, samples), renderer.trace_ms

    draw()
    return timed(draw)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--lights", nargs="+", type=whole(20, 10**6), default=[1_000, 10_000, 100_000])
    parser.add_argument("--size", type=read_size, default=(1920, 1080))
    parser.add_argument("--spp", type=whole(1, 4096), default=BATCH, help="samples a call")
    parser.add_argument("--device")
    args = parser.parse_args()

    print("| Lights | ms/sample | On the device alone | Against the first |\n|" + "---:|" * 4)
    with OfflineRenderer(args.device) as renderer:
        first = 0.0
        for lights in args.lights:
            _, ms, device_ms = measure(renderer, lights, args.size, args.spp)
            first = first or ms
            cells = f"{ms / args.spp:.2f} | {device_ms / args.spp:.2f} | {ms / first:.2f}x"
            print(f"| {lights:,} | {cells} |", flush=True)
        print(f"\n{renderer.device_name}, {args.size[0]}x{args.size[1]}, {args.spp} samples a call.")
    print("The target is at most 2x from 1,000 to 100,000 lights.")


if __name__ == "__main__":
    main()
