"""What crowds, glowing things and lines cost in the real frame loop.

SDL_VIDEODRIVER=dummy python benchmarks/crowds.py [fps] [host] [profile] [--scenes foxes bolts]

`foxes` reads Khronos's Fox from RAYWALK_SHARED, and is left out without it.
"""

import argparse
import os
import sys
import time
from collections import deque
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.characters import add_tentacle
from benchmarks.motion import TINY, print_profile
from engine import Capsule, Emissive, Matte, Node, Plane, Scene
from engine.app.benchmark import SCENE_STEP, measure, open_for_timing, show_scene, step
from engine.app.loop import App
from engine.app.options import Options
from engine.commands.arguments import size as read_size
from engine.core import kernels
from engine.gpu.commands import Commands
from engine.project.config import PACKAGED, SceneEntry, load_config

FOX = Path(os.environ.get("RAYWALK_SHARED", ""), "assets/gltf/Fox/Fox.glb").resolve()
PARTS = ("fps", "host", "profile")
SCENES = ("nothing", "foxes", "tentacles", "bolts", "fired_bolts", "lines")


def nothing(scene: Scene) -> None:
    """The ground that the others stand on: what any frame costs."""
    scene.camera.position = (0, 6, 8)
    scene.camera.look_at((0, 0, -12))
    scene.add(Plane(200), Matte("gray"))


def spots(count: int, height: float = 0) -> np.ndarray:
    return np.random.default_rng(0).uniform((-20, 0, -40), (20, height, 0), (count, 3))


def foxes(scene: Scene, count: int = 1000) -> None:
    """Each is at its own moment of its run."""
    nothing(scene)
    for index, spot in enumerate(spots(count)):
        fox = scene.load(FOX, scale=0.01, position=spot, rotation=(0, 137 * index, 0))
        fox.play("Run")
        fox.seek(0.01 * index)


def tentacles(scene: Scene, count: int = 100) -> None:
    """Two million triangles, with normals, tangents, 32 joints and a morph target."""
    nothing(scene)
    for index, spot in enumerate(spots(count) / 2):
        model = add_tentacle(scene, spot, triangles=20_000, joints=32)
        model.play(index % 2)
        model.seek(0.1 * index)


def bolts(scene: Scene, count: int = 1000, fired: int = 0) -> None:
    """As a beginner writes it: each has a shape and a material of its own, and moves by itself."""
    nothing(scene)
    scene.sky, places = 0.01, deque(spots(count, 4))

    def fire() -> Node:
        places.rotate()
        return scene.add(Capsule(0.05, 0.3), Emissive("red", 5), position=places[0], rotation=(90, 0, 0))

    flying = deque(fire() for _ in range(count))

    @scene.on_frame
    def fly() -> None:
        for _ in range(fired):
            flying.popleft().remove()
            flying.append(fire())
        speed = 0.1 if fired or scene.time % 2 < 1 else -0.1
        for bolt in flying:
            bolt.position.z -= speed


def fired_bolts(scene: Scene) -> None:
    bolts(scene, fired=20)


def lines(scene: Scene, count: int = 10_000) -> None:
    """One of them changes in each frame."""
    nothing(scene)
    first, *_ = (scene.add_lines([spot, spot + 0.5], "red") for spot in spots(count, 4))

    @scene.on_frame
    def swing() -> None:
        first.points = [(0, 0, 0), (np.sin(scene.time), 2, 0)]


def host_ms(app: App, entry: SceneEntry, frames: int) -> np.ndarray:
    """Processor time of a frame, callbacks included: the median, and the 95th percentile.

    All of the kernels run on the main thread here, so a machine with many cores takes less.
    """
    show_scene(app, entry)
    await_fence, spent = Commands._await_fence, list[float]()

    def untimed_wait(commands: Commands) -> None:  # some drivers spin, which would count as work
        before = time.thread_time()
        await_fence(commands)
        spent[-1] -= time.thread_time() - before

    with mock.patch.object(Commands, "_await_fence", untimed_wait), mock.patch.object(kernels, "THREADS", 1):
        for _ in range(2 * frames):
            spent.append(-time.thread_time())
            app.director.scene.camera.rotation.y += 0.01  # type: ignore[union-attr]
            step(app)
            spent[-1] += time.thread_time()
    return 1000 * np.percentile(spent[frames:], [50, 95])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", choices=PARTS, help="by default fps and host")
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES)
    parser.add_argument("--size", type=read_size, default=(1920, 1080))
    parser.add_argument("--seconds", type=float, default=3, help="of each fps measurement")
    parser.add_argument("--frames", type=int, default=60, help="of each other measurement")
    parser.add_argument("--device")
    args, file = parser.parse_args(), Path(__file__).resolve()
    parts, names = args.parts or PARTS[:2], [name for name in args.scenes if name != "foxes" or FOX.is_file()]
    entries = [SceneEntry(name, file, file.parent, function=name) for name in names]

    def window(size: tuple[int, int]) -> Any:
        options = Options(size, device=args.device, bounces=4, settings={"samples": 1, "target_fps": None})
        app = open_for_timing(load_config(PACKAGED), options)
        app.play.fixed_dt = SCENE_STEP
        return app

    if "fps" in parts:
        print("| Scene | fps | Frame ms | 99th percentile ms | Trace ms | Skinning ms |\n|---|" + "---:|" * 5)
        for entry in entries:
            with window(args.size) as app:
                report = measure(app, entry, args.seconds)
            frame, skinning = report["frame_ms"], report["pass_ms"].get("skinning", 0)
            times = (f"{ms:.1f}" for ms in (frame["mean"], frame["p99"], report["trace_ms"], skinning))
            print(f"| {entry.name} | {report['fps']:.0f} | {' | '.join(times)} |", flush=True)
        print(f"\n{report['device']}, {args.size[0]}x{args.size[1]}, denoiser: {report['denoiser']}\n")
    if "host" in parts:
        print("| Scene | Host ms a frame, on one thread | 95th percentile |\n|---|---:|---:|")
        for entry in entries:
            with window(TINY) as app:
                median, slow = host_ms(app, entry, args.frames)
            print(f"| {entry.name} | {median:.1f} | {slow:.1f} |", flush=True)
    for entry in entries if "profile" in parts else ():
        with window(TINY) as app:
            print_profile(app, entry, args.frames)


if __name__ == "__main__":
    main()
