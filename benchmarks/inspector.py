"""What the open inspector adds to a frame of the window's loop, for each page, while the camera moves.

SDL_VIDEODRIVER=dummy python benchmarks/inspector.py
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import pygame

from engine.app.benchmark import CameraPath, open_for_timing, show_scene, step
from engine.app.loop import App
from engine.app.options import Options
from engine.commands.arguments import size as read_size
from engine.project.config import PACKAGED, load_config

LEAST_FRAMES = 20


class Stopwatch:
    """Adds up the time in a layer's event, update and draw."""

    def __init__(self, layer: Any) -> None:
        self.seconds = 0.0
        for name in ("event", "update", "draw"):
            setattr(layer, name, self._timed(getattr(layer, name)))

    def _timed(self, method: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def timed(argument: Any) -> Any:
            start, result = time.perf_counter(), method(argument)
            self.seconds += time.perf_counter() - start
            return result

        return timed


def run(app: App, watch: Stopwatch, seconds: float, each_frame: Callable[[int], None]) -> str:
    costs: list[float] = []
    for frame in range(3):
        each_frame(frame)
        step(app)
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or len(costs) < LEAST_FRAMES:
        watch.seconds = 0
        each_frame(len(costs))
        step(app)
        costs.append(1000 * watch.seconds)
    median, slow = np.percentile(costs, [50, 99])
    return f"{np.mean(costs):.3f} | {median:.3f} | {slow:.3f} | {1000 * elapsed / len(costs):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scene", nargs="?", default="spheres")
    parser.add_argument("--size", type=read_size, default=(1920, 1080))
    parser.add_argument("--seconds", type=float, default=1, help="for each page")
    parser.add_argument("--device")
    args = parser.parse_args()

    config = load_config(PACKAGED)
    options = Options(args.size, device=args.device, bounces=4, settings={"samples": 1, "target_fps": None})
    with open_for_timing(config, options) as app:
        scene = show_scene(app, config.find_scene(args.scene))
        app.insert(path := CameraPath(scene), below=app.viewport)
        app.toggle_inspector()
        assert app.inspector is not None and app.host.renderer is not None
        inspector, watch = app.inspector, Stopwatch(app.inspector)

        def fly(frame: int) -> None:
            path.phase += 0.001

        def drag(frame: int) -> None:
            place = (roughness[0] - 20 - frame % 60, roughness[1])
            pygame.event.post(
                pygame.event.Event(pygame.MOUSEMOTION, pos=place, rel=(1, 0), buttons=(1, 0, 0))
            )

        print(
            "| Page | Inspector, mean ms | Median | 99th percentile | Whole frame ms |\n|---|" + "---:|" * 4
        )
        for title in [*(title for title in inspector.pages.by_title if title != "Object"), "Object"]:
            if title == "Object":  # last, as the outline is a pass on the GPU
                inspector.object.show(next(node for node in scene.nodes if node.shape), None)
            inspector.turn_to(title)
            print(f"| {title} | {run(app, watch, args.seconds, fly)} |")
        if cell := inspector.panel.cells.get("Roughness"):
            roughness = cell.rect.center
            pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=roughness, button=1))
            print(f"| Object, dragging a number | {run(app, watch, args.seconds, drag)} |")
        print(f"\n{app.host.renderer.live.device_name}, {args.scene}, {args.size[0]}x{args.size[1]}")


if __name__ == "__main__":
    main()
