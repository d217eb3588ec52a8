"""What moving things cost in the real frame loop, and whether tracing slows down as they keep moving.

SDL_VIDEODRIVER=dummy python benchmarks/motion.py
"""

import argparse
import contextlib
import pkgutil
import sys
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from engine import Box, Frame, HeightField, Material, Matte, Mesh, Plane, Scene, Torus
from engine.app.benchmark import SCENE_STEP, CameraPath, measure, open_for_timing, show_scene, step
from engine.app.loop import App
from engine.app.options import Options
from engine.commands.arguments import size as read_size
from engine.gpu.commands import Commands
from engine.project.config import PACKAGED, SceneEntry, load_config

TINY = (64, 36)  # so few pixels that a frame is nearly all Python
REBUILT_FRAMES = 32
PARTS = ("fps", "python", "ageing", "profile")
STAGES = (
    "app.loop:App.frame",
    "scene.scene:Scene.advance",
    "scene.scene:Scene._tell",
    "scene.physics.simulation:Simulation._take_edits",
    "scene.physics.obstacles:Obstacles.surround",
    "scene.physics.world:World.step",
    "scene.physics.world:World.wait",
    "scene.physics.bodies:Bodies.note_step",
    "scene.physics.bodies:Bodies.show",
    "renderer.gpu_scene.tables:SceneTables.update",
    "scene.graph.node_table:NodeTable._compare",
    "scene.graph.node_table:NodeTable._place",
    "accel.tlas:InstanceBvh.follow",
    "accel.tlas:Crowding.measure_instances",
    "renderer.gpu_scene.tables:SceneTables._write_rows",
    "renderer.driver:FrameDriver.submit",
    "renderer.gpu_scene.uploads:GpuTables.stage",
    "gpu.commands:Commands.wait",
    "app.viewport.viewport:Viewport.draw",
)
SCENES = ("swarm", "tumbling", "mixing", "deforming")


def deforming(scene: Scene) -> None:
    """A rippling ring of just over 100,000 triangles."""
    rest = Torus(1.6, 0.7, segments=318).geometry
    assert rest.normals is not None
    normals, phase = rest.normals, rest.vertices @ np.array([5, 3, 4], np.float32)
    mesh = Mesh(rest.vertices, rest.faces, smooth=True)
    scene.add(Plane(60), Matte("gray"))
    scene.add(mesh, Material("teal", roughness=0.2), position=(0, 2, 0), rotation=(60, 0, 0))

    @scene.on_frame
    def ripple(frame: Frame) -> None:
        mesh.vertices = rest.vertices + normals * (0.15 * np.sin(phase + 3 * frame.time))[:, None]


def mixing(scene: Scene, count: int = 100_000) -> None:
    """Cubes that each go their own way, so that neighbours part: the worst case for a refitted tree."""
    start, velocity = np.random.default_rng(0).uniform((-20, -1), (20, 1), (count, 3, 2)).T.transpose(0, 2, 1)
    scene.camera.position = (0, 0, 24)
    cubes = scene.add_many(Box(0.1), Matte("orange"), positions=start)

    @scene.on_frame
    def bounce(frame: Frame) -> None:
        cubes.positions = np.abs((start + velocity * frame.time) % 40 - 20) - 10


def tumbling(scene: Scene, count: int = 5000) -> None:
    """Boxes are poured into a bowl of triangles, where a paddle keeps them from falling asleep."""
    scene.camera.position = (0, 13, 22)
    scene.camera.look_at((0, 2, 0))
    x, z = np.mgrid[-1:1:33j, -1:1:33j]
    scene.add(HeightField(6 * (x * x + z * z), 36), Matte("gray"))
    paddle = scene.add(Box((14, 1.5, 0.4)), Matte("white"), position=(0, 0.75, 0))
    random = np.random.default_rng(0)
    spots = np.c_[np.arange(count) % 25 - 12, np.arange(count) // 625 + 7, np.arange(count) // 25 % 25 - 12]
    turns, colors = random.uniform(0, 360, (count, 3)), random.uniform(0.1, 0.9, (count, 3))
    scene.add_many(Box(0.4), Matte(), positions=spots * 0.9, rotations=turns, colors=colors, mass=1)

    @scene.on_frame
    def stir(frame: Frame) -> None:
        paddle.rotation.y = 30 * frame.time


def crowd(scene: Scene, count: int, moving: int) -> None:
    """Separate nodes. The root's `data` collects how long the plugin's own callback takes."""
    box, paint, seconds = Box(0.3), Matte("orange"), scene.add(name="timer").data.setdefault("seconds", [])
    spots = np.random.default_rng(0).uniform((-20, 0, -40), (20, 3, 0), (count, 3))
    movers = [scene.add(box, paint, position=spot) for spot in spots][:moving]

    @scene.on_frame
    def bob(frame: Frame) -> None:
        start = time.perf_counter()
        for node, height in zip(movers, 1.5 + np.sin(spots[:moving, 0] + frame.time), strict=True):
            node.position.y = height
        seconds.append(time.perf_counter() - start)


def local(function: str, **options: Any) -> SceneEntry:
    file = Path(__file__).resolve()
    return SceneEntry(function, file, file.parent, options=options, function=function)


def python_ms(app: App, entry: SceneEntry, frames: int) -> tuple[float, float, float]:
    """A frame without the plugin's callback, in processor time and on the clock; and that callback."""
    scene = show_scene(app, entry)
    app.insert(path := CameraPath(scene), below=app.viewport)
    waiting, await_fence = 0.0, Commands._await_fence

    def timed_wait(commands: Commands) -> None:  # some drivers spin, which would count as work
        nonlocal waiting
        before = time.thread_time()
        await_fence(commands)
        waiting += time.thread_time() - before

    with mock.patch.object(Commands, "_await_fence", timed_wait):
        for _warm_up_then_measure in range(2):
            waiting, working, start = 0.0, time.thread_time(), time.perf_counter()
            for frame in range(frames):
                path.phase = frame / frames
                step(app)
        working, elapsed = time.thread_time() - working - waiting, time.perf_counter() - start
    plugin = sum(scene.nodes[0].data["seconds"][-frames:])
    return 1000 * (working - plugin) / frames, 1000 * (elapsed - plugin) / frames, 1000 * plugin / frames


def print_profile(app: App, entry: SceneEntry, frames: int) -> None:
    """Where the main thread's time goes, waits included. Some stages are inside others."""
    app.insert(CameraPath(show_scene(app, entry)), below=app.viewport)
    for _ in range(frames):
        step(app)
    seconds = dict.fromkeys(STAGES, 0.0)

    def timing(stage: str, method: Any) -> Any:
        def timed(*args: Any, **options: Any) -> Any:
            start = time.perf_counter()
            result = method(*args, **options)
            seconds[stage] += time.perf_counter() - start
            return result

        return timed

    with contextlib.ExitStack() as patches:
        for stage in STAGES:
            path, _, name = stage.rpartition(".")
            owner = pkgutil.resolve_name("engine." + path)
            patches.enter_context(mock.patch.object(owner, name, timing(stage, getattr(owner, name))))
        for _ in range(frames):
            step(app)
    print(f"| {entry.name} | ms a frame |\n|---|---:|")
    for stage in filter(seconds.get, STAGES):
        print(f"| {stage.partition(':')[2]} | {1000 * seconds[stage] / frames:.2f} |")
    print()


def ageing_ms(app: App, entry: SceneEntry, frames: int, window: int) -> tuple[float, ...]:
    """A whole frame at the start and after `frames`; tracing at both, and then with trees built afresh."""
    scene = show_scene(app, entry)

    def frame_and_trace_ms(count: int, fresh: bool = False) -> np.ndarray:
        times: list[tuple[float, float]] = []
        while len(times) < count:
            if fresh:
                scene._index.rebuild()
            start = time.perf_counter()
            step(app)
            if app.viewport.fresh:
                times.append(
                    (1000 * (time.perf_counter() - start), app.panes.shown[0].times.recent[-1].trace or 0)
                )
        return np.mean(times[-min(window, count - 2) :], axis=0)

    early, late = frame_and_trace_ms(2 * window), frame_and_trace_ms(frames)
    app.play.fixed_dt = 1e-4  # still moving, so that nothing converges, but too little to loosen a tree
    return early[0], late[0], early[1], late[1], frame_and_trace_ms(REBUILT_FRAMES, fresh=True)[1]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of: {' '.join(PARTS)}; by default all but the last")
    parser.add_argument("--size", type=read_size, default=(1920, 1080))
    parser.add_argument("--seconds", type=float, default=4, help="of each fps measurement")
    parser.add_argument(
        "--minutes", type=float, default=2, help="of scene time for ageing, at 60 frames a second"
    )
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES)
    parser.add_argument("--device")
    args = parser.parse_args()
    parts, config = args.parts or PARTS[:-1], load_config(PACKAGED)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part named {unknown.pop()!r}")
    entries = [config.find_scene(name) if name == "swarm" else local(name) for name in args.scenes]

    def window(size: tuple[int, int]) -> App:
        settings = {"samples": 1, "target_fps": None}
        app = open_for_timing(config, Options(size, device=args.device, bounces=4, settings=settings))
        app.play.fixed_dt = SCENE_STEP
        return app

    if "fps" in parts:
        print("| Scene | fps | Frame ms | 99th percentile ms | Trace ms |\n|---|" + "---:|" * 4)
        for entry in entries:
            with window(args.size) as app:
                report = measure(app, entry, args.seconds)
            times = report["frame_ms"]["mean"], report["frame_ms"]["p99"], report["trace_ms"]
            print(f"| {entry.name} | {report['fps']:.0f} | {' | '.join(f'{ms:.1f}' for ms in times)} |")
        print(f"\n{report['device']}, {args.size[0]}x{args.size[1]}, denoiser: {report['denoiser']}\n")
    if "python" in parts:
        print("| Nodes | Moving | Engine's main thread, ms | With waits for the GPU | Plugin ms |")
        print("|" + "---:|" * 5)
        for count, moving in [(1, 0), (10_000, 0), (10_000, 1000)]:
            with window(TINY) as app:
                costs = python_ms(app, local("crowd", count=count, moving=moving), 300)
            print(f"| {count:,} | {moving:,} | {' | '.join(f'{ms:.2f}' for ms in costs)} |")
        print(f"\nWhole frames at {TINY[0]}x{TINY[1]}, with a moving camera and the overlay\n")
    if "ageing" in parts:
        later = f"After {args.minutes:g} minutes"
        print(f"| Scene | Frame ms at first | {later} | Trace ms at first | {later} | Then, built afresh |")
        print("|---|" + "---:|" * 5)
        frames = max(round(args.minutes * 60 / SCENE_STEP), 3)
        for entry in entries:
            with window(args.size) as app:
                traces = ageing_ms(app, entry, frames, min(frames, 120))
            print(f"| {entry.name} | {' | '.join(f'{ms:.2f}' for ms in traces)} |", flush=True)
    if "profile" in parts:
        for entry in entries:
            with window(args.size) as app:
                print_profile(app, entry, round(args.seconds * 30))


if __name__ == "__main__":
    main()
