"""What millions of points and tubes, and a fractal, cost: to open, and in the real frame loop.

SDL_VIDEODRIVER=dummy python benchmarks/primitives.py [--scenes scan streamlines] [--share 0.1]

Each scene has a process of its own, so that its peak memory is its own. "Shown after" runs from the call
that adds the arrays to the first frame on screen. A first run also compiles kernels, so run it twice.
"""

import argparse
import cProfile
import json
import pstats
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from engine import SDF, Material, Matte, Plane, Scene
from engine.app.benchmark import measure, open_for_timing, show_scene
from engine.app.options import Options
from engine.assets.images import write_image
from engine.commands.arguments import size as read_size
from engine.project.config import PACKAGED, SceneEntry, load_config
from engine.scene.view import view_of

SCENES = ("scan", "galaxy", "streamlines", "swarm", "mandelbulb")
MANDELBULB = """
float sdf(vec3 p) {
    vec3 z = p;
    float slope = 1.0, r = length(z);
    for (int i = 0; i < 8 && r < 2.0; i++) {
        float polar = 8.0 * acos(z.y / r), turn = 8.0 * atan(z.z, z.x), power = pow(r, 7.0);
        slope = 8.0 * power * slope + 1.0;
        z = power * r * vec3(sin(polar) * cos(turn), cos(polar), sin(polar) * sin(turn)) + p;
        r = length(z);
    }
    return 0.5 * log(r) * r / slope;
}"""


def _stage(scene: Scene, eye: tuple[float, float, float]) -> None:
    """Call it when the arrays are made: it starts the clock."""
    scene.camera.position = eye
    scene.camera.look_at((0, 0, 0))
    scene.add(Plane(40), Matte("gray"), position=(0, -1.3, 0)).data["start"] = time.perf_counter()


def scan(scene: Scene, share: float = 1) -> None:
    """Ten million points on hills that fill the view, in no order."""
    count, random = int(1e7 * share), np.random.default_rng(0)
    points = random.random((count, 3), np.float32)
    points -= 0.5
    points *= (8, 0.01, 8)
    for wave in (1, 2.7, 7.1):
        points[:, 1] += 0.5 / wave * np.sin(wave * points[:, 0] + wave) * np.cos(wave * points[:, 2])
    _stage(scene, (0, 2.2, 3.5))
    scene.add_points(points, 8 / count**0.5, values=points[:, 1])


def galaxy(scene: Scene, share: float = 1) -> None:
    """Ten million points spread through a volume, so that rays go deep among them."""
    count, random = int(1e7 * share), np.random.default_rng(0)
    points = random.standard_normal((count, 3), np.float32)
    points *= (1, 0.2, 1)
    _stage(scene, (0, 2.2, 4.5))
    scene.add_points(points, 4 / count**0.5, values=np.hypot(points[:, 0], points[:, 2]), cmap="magma_r")


def streamlines(scene: Scene, share: float = 1) -> None:
    """A million segments, along 5,000 lines of the Arnold-Beltrami-Childress flow."""
    lines = np.empty((201, max(int(5000 * share), 1), 3))
    lines[0] = np.random.default_rng(0).uniform(-2, 2, lines.shape[1:])
    for step, (x, y, z) in enumerate(lines[:-1].swapaxes(1, 2)):
        flow = np.c_[
            1.7 * np.sin(z) + np.cos(y), 1.4 * np.sin(x) + 1.7 * np.cos(z), np.sin(y) + 1.4 * np.cos(x)
        ]
        lines[step + 1] = lines[step] + 0.008 * flow
    lines = lines.swapaxes(0, 1) * (0.5, 0.25, 0.5)
    _stage(scene, (0, 0.9, 2.4))
    scene.add_tubes(lines, 0.003 / share**0.5, values=np.linalg.norm(np.gradient(lines, axis=1), axis=2))


def swarm(scene: Scene, share: float = 1) -> None:
    """100,000 points that all move in every frame."""
    count, random = int(1e5 * share), np.random.default_rng(0)
    points, drift = random.standard_normal((2, count, 3), np.float32) * 0.6
    _stage(scene, (0, 1.5, 4))
    cloud = scene.add_points(points, 2 / count**0.5, values=points[:, 1])

    @scene.on_frame
    def stir() -> None:
        cloud.positions += 0.004 * float(np.cos(scene.time)) * drift


def mandelbulb(scene: Scene, share: float = 1) -> None:
    _stage(scene, (0, 1.2, 2.8))
    scene.add(SDF(MANDELBULB, 2.4, tolerance=0.001), Material("coral"))


def _peak_gigabytes() -> float:
    import resource  # Windows has none

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e9 / 1024
    )


def _time_one(name: str, args: argparse.Namespace) -> dict[str, Any]:
    file = Path(__file__).resolve()
    entry = SceneEntry(name, file, file.parent, options={"share": args.share}, function=name)
    options = Options(args.size, device=args.device, bounces=4, settings={"samples": 1, "target_fps": None})
    with open_for_timing(load_config(PACKAGED), options) as app:
        scene = show_scene(app, entry)
        shown = time.perf_counter() - scene.nodes[0].data["start"]
        report = measure(app, entry, args.seconds) | {"shown": shown, "memory": _peak_gigabytes()}
        if args.pictures and app.viewport.picture and app.host.renderer:
            pixels = app.viewport.picture.pixels[..., :3]
            is_reversed = app.host.renderer.live.byte_order == "BGRA"
            write_image(args.pictures / f"{name}.png", pixels[..., ::-1] if is_reversed else pixels)
    return report


def _profile_build(name: str, share: float) -> None:
    globals()[name](scene := Scene(), share)
    with cProfile.Profile() as profile:
        view_of(scene).tlas.update()
    pstats.Stats(profile).sort_stats("cumulative").print_stats("engine.accel", 12)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES)
    parser.add_argument("--size", type=read_size, default=(1920, 1080))
    parser.add_argument("--share", type=float, default=1, help="of each scene's points or segments")
    parser.add_argument("--seconds", type=float, default=2, help="of each fps measurement")
    parser.add_argument("--pictures", type=Path, help="a folder for the last frame of each scene")
    parser.add_argument(
        "--profile", action="store_true", help="only say where building the first tree takes time"
    )
    parser.add_argument("--device")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        print(json.dumps(_time_one(args.child, args)))
    elif args.profile:
        _profile_build(args.scenes[0], args.share)
    else:
        print(
            "| Scene | Shown after s | Peak GB | fps | 99th percentile ms | Passes, ms |\n|---|"
            + "---:|" * 4
            + "---|"
        )
        for name in args.scenes:
            output = subprocess.check_output([sys.executable, *sys.argv, "--child", name], text=True)
            report = json.loads(output.splitlines()[-1])
            passes = ", ".join(f"{part} {ms:.1f}" for part, ms in report["pass_ms"].items() if ms >= 0.1)
            figures = f"{report['shown']:.1f} | {report['memory']:.2f} | {report['fps']:.3g}"
            print(f"| {name} | {figures} | {report['frame_ms']['p99']:.1f} | {passes} |", flush=True)
        way = f"{report['tracing']} tracing, denoiser: {report['denoiser']}"
        print(f"\n{report['device']}, {args.size[0]}x{args.size[1]}, {way}")


if __name__ == "__main__":
    main()
