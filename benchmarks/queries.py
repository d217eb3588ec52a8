"""What one query costs beside a thousand still instances, and beside a million, in processor time.

python benchmarks/queries.py
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from engine import Box, Plane, Scene, Sphere

REPEATS = 200


def queries(count: int, solid: bool) -> dict[str, Callable[[], object]]:
    """A box hovers over a field of grass, whose arrays nobody holds."""
    scene = Scene()
    scene.add(Plane(200))
    box, shot = scene.add(Box(0.2), position=(0, 5, 0)), Sphere(0.1)
    spots = np.random.default_rng(0).uniform((-80, 0, -80), (80, 0, 80), (count, 3))
    scene.add_many(Box(0.05), positions=spots, solid=solid)
    scene.advance(0)

    def cast() -> object:
        return scene.raycast((0, 9, 0), (0, -1, 0))

    def nudged(then: Callable[[], object]) -> object:
        box.position.x += 0.001
        return then()

    def spawn() -> None:
        node = scene.add(shot, position=(0, 7, 0))
        cast()
        node.remove()

    return {
        "raycast": cast,
        "raycast after a node moved": lambda: nudged(cast),
        "raycast after a node came and one went": spawn,
        "move": lambda: scene.move(box, (0.001, 0, 0)),
        "overlaps after a node moved": lambda: nudged(lambda: scene.overlaps(box)),
        "world_position after a node moved": lambda: nudged(lambda: box.world_position),
    }


def median_ms(query: Callable[[], object]) -> float:
    """Of batches, as some clocks are coarse. It stops early if the query is slow."""
    query(), query()
    times: list[float] = []
    while len(times) < 5:
        start, count, clock = time.process_time(), 0, time.perf_counter()
        while count < REPEATS and time.perf_counter() - clock < 0.1:
            query()
            count += 1
        times.append((time.process_time() - start) / count)
    return 1000 * float(np.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--counts", type=int, nargs=2, default=(1000, 1_000_000))
    parser.add_argument("--solid", action="store_true", help="makes the instances solid")
    args = parser.parse_args()
    few, many = (
        {name: median_ms(query) for name, query in queries(count, args.solid).items()}
        for count in args.counts
    )
    print(
        f"| Query | ms beside {args.counts[0]:,} | Beside {args.counts[1]:,} | Ratio |\n|---|" + "---:|" * 3
    )
    for name in few:
        print(f"| {name} | {few[name]:.3f} | {many[name]:.3f} | {many[name] / max(few[name], 1e-9):.1f} |")


if __name__ == "__main__":
    main()
