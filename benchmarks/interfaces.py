"""Seconds to a first picture through the library, the command line and the window, as a scene grows tenfold.

SDL_VIDEODRIVER=dummy python benchmarks/interfaces.py
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

sys.path.insert(0, str(ROOT := Path(__file__).resolve().parent.parent))

import engine
from benchmarks.loading import first_picture, knobbly_ball
from engine import Box, Emissive, Matte, Mesh, Scene, Sphere
from engine.commands.arguments import size as read_size

SAMPLES = 4


def spots(count: int) -> np.ndarray:
    """Different each time, so that no cached tree fits them."""
    return np.random.default_rng().uniform((-8, 0, -16), (8, 4, 0), (count, 3))


def triangles(scene: Scene, count: int) -> None:
    scene.add(Mesh(*knobbly_ball(count), smooth=True), Matte("orange"), position=(0, 1.7, 0))


def instances(scene: Scene, count: int) -> None:
    scene.add_many(Box(0.05), Matte("orange"), positions=spots(count))


def nodes(scene: Scene, count: int) -> None:
    """Each with a shape and a material of its own."""
    for spot in spots(count):
        scene.add(Box(0.1 + spot[1] / 40), Matte(spot[1] / 4), position=spot)


def textures(scene: Scene, count: int) -> None:
    for spot in spots(count):
        pixels = np.random.default_rng().integers(256, size=(1024, 1024, 3), dtype=np.uint8)
        scene.add(Box(), Matte(texture=pixels), position=spot)


def lamps(scene: Scene, count: int) -> None:
    scene.add(Box((20, 0.1, 40)), Matte())
    scene.add_many(Sphere(0.01), Emissive("white", 20), positions=spots(count))


USUAL: dict[Callable[[Scene, int], None], int] = {
    triangles: 200_000,
    instances: 100_000,
    nodes: 1000,
    textures: 10,
    lamps: 10_000,
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(
    feature: Callable[[Scene, int], None], count: int, size: tuple[int, int], folder: Path
) -> tuple[float, float, float]:
    plugin, options = folder / "timed.py", ["--size", "{}x{}".format(*size)]
    plugin.write_text(
        f"from benchmarks.interfaces import {feature.__name__} as add\n\n"
        f"def build(scene):\n    add(scene, {count})\n"
    )
    render = [sys.executable, "main.py", "render", str(plugin), *options, f"--spp={SAMPLES}"]
    return (
        seconds(lambda: engine.render(lambda scene: feature(scene, count), size, SAMPLES)),
        seconds(
            lambda: subprocess.run(
                [*render, "-o", folder / "a.png"], cwd=ROOT, check=True, capture_output=True
            )
        ),
        first_picture(plugin, options)[0],
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=read_size, default=(1280, 720))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every count")
    args = parser.parse_args()
    print("| Scene | Library s | Command line s | Window s |\n|---|" + "---:|" * 3)
    with tempfile.TemporaryDirectory() as folder:
        for feature, usual in USUAL.items():
            usual = max(round(usual * args.scale), 1)
            for turn, count in enumerate((usual, usual, 10 * usual)):
                times = measure(feature, count, args.size, Path(folder))
                if turn:  # the first fills the caches of compiled code
                    row = " | ".join(f"{each:.2f}" for each in times)
                    print(f"| {count:,} {feature.__name__} | {row} |", flush=True)


if __name__ == "__main__":
    main()
