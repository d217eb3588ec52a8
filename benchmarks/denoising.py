"""How close the moving picture comes to a converged one, along a fixed walk at 1 sample a frame.

python benchmarks/denoising.py render DIR reference raw single live    # wants a GPU
python benchmarks/denoising.py score DIR                               # wants pyoidn and flip-evaluator
python benchmarks/denoising.py render DIR spots                        # adds two columns to the score
python benchmarks/denoising.py switch                                  # how soon a light is gone
SDL_VIDEODRIVER=dummy python benchmarks/denoising.py time              # the window's loop at 1080p
SDL_VIDEODRIVER=dummy python benchmarks/denoising.py governed          # the same under the governor, at 720p

Pictures are compared after one tone curve, exposed for the reference. Flicker is the mean change of the
error from one frame to the next. Open Image Denoise gets each frame's 1 sample with its albedo and normals.
A reference's own noise counts as flicker too. `spots` converges 1,024 pixels eight times further, and the
difference that this makes there corrects the whole picture's figure.
"""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from engine import Camera, Scene
from engine.commands.arguments import size as read_size
from engine.content.colors import linear_to_srgb
from engine.core.types import Size
from engine.project.config import PACKAGED, SceneEntry, load_config
from engine.project.plugins import build_scene
from engine.renderer import still
from engine.renderer.camera import Region
from engine.renderer.live import LiveRenderer
from engine.renderer.offline import OfflineRenderer
from engine.renderer.passes import svgf, taa
from engine.renderer.settings import Settings
from engine.scene.cameras.following import follow
from engine.scene.graph.vector import vector

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("RAYWALK_SHARED", ROOT.parent / "shared"))
# Each scene's file, bounces, sky, and walking pace in its own units a second.
WALKS = {
    "sponza": (SHARED / "yardstick/sponza.gltf", 4, 1.0, 1.4),
    "lamps": (SHARED / "yardstick/lamps.gltf", 4, 0.0, 1.4),
    "glass": (SHARED / "yardstick/glass.gltf", 8, 0.0, 0.2),
    "fireplace_room": (SHARED / "assets/meshes/fireplace_room.glb", 4, None, 0.7),
    "landscape": (ROOT / "scenes/landscape.py", 4, None, None),
    # Nothing is to be tuned on these two.
    "sponza_crytek": (SHARED / "assets/meshes/sponza_crytek.glb", 4, None, 1.4),
    "night": (ROOT / "scenes/night.py", 4, None, 1.4),
}
FPS, FRAMES, TURN_RATE = 60, 40, 12.0
SCORED = (FRAMES - 2, FRAMES - 1)
RAW_SAMPLES = 64
DENOISING_PASSES = ("gather", *svgf.TIMERS, taa.Taa.timer)
KINDS = ("reference", "raw", "single", "live", "spots")
SPOT_GRID, SPOT_WIDTH, SPOT_SAMPLES_A_REFERENCE = (16, 8), 8, 8


def stride(camera: Camera, pace: float) -> np.ndarray:
    """One frame's step, forward and to the right."""
    return (0.9 * np.array(camera.forward) + 0.44 * np.array(camera.right)) * pace / FPS


def walk(name: str) -> Iterator[Scene]:
    """The scene at each frame: forward, sideways and turning, or behind the hero as he walks."""
    file, bounces, sky, pace = WALKS[name]
    scene = build_scene(SceneEntry.of_file(file))
    scene.bounces, camera = bounces, scene.camera
    if sky is not None:
        scene.sky = sky
    scene.advance(0)
    step = stride(camera, pace or 0)
    for _ in range(FRAMES):
        if pace is None:
            scene.advance(1 / FPS, move=vector((0.6, 0, -0.8)))
            follow(scene, 1 / FPS)
        else:
            scene.advance(1 / FPS)
            camera.position += step
            camera.rotation.y += TURN_RATE / FPS
        yield scene


def traced(name: str, size: Size, spp: int, views: tuple[str, ...] = ("path",)) -> np.ndarray:
    """References share a seed, so that less of their own noise counts as flicker."""
    with OfflineRenderer() as renderer:
        return np.stack(
            [
                np.dstack(
                    [
                        renderer.render(scene, size, spp, seed=spp + at * (spp <= RAW_SAMPLES), view=view)
                        for view in views
                    ]
                )
                for at, scene in enumerate(walk(name))
                if at in SCORED
            ]
        )


def spot_corners(size: Size) -> np.ndarray:
    """Where a strip of pixels starts in each cell of a grid."""
    cells = np.stack(np.meshgrid(*map(range, SPOT_GRID)), axis=-1).reshape(-1, 2)
    places = (cells + np.random.default_rng(0).random(cells.shape)) / SPOT_GRID
    return (places * (size[0] - SPOT_WIDTH + 1, size[1])).astype(int)


def traced_spots(name: str, size: Size, spp: int) -> np.ndarray:
    corners = [(int(x), int(y)) for x, y in spot_corners(size)]

    def only_the_spots(picture: still.Still) -> None:
        picture.room = strip = (SPOT_WIDTH, 1)
        picture.tiles = [still.Tile(Region(picture.camera, strip, size, at), at, strip) for at in corners]

    def strips(picture: np.ndarray) -> list[np.ndarray]:
        return [picture[y, x : x + SPOT_WIDTH] for x, y in corners]

    with (
        OfflineRenderer() as renderer,
        mock.patch.object(still, "SAMPLES_A_PASS", 1024),
        mock.patch.object(still.Still, "__post_init__", only_the_spots),
    ):
        scenes = (scene for at, scene in enumerate(walk(name)) if at in SCORED)
        return np.array([strips(renderer.render(scene, size, spp, seed=spp)) for scene in scenes])


def live_renderer(name: str, size: Size) -> LiveRenderer:
    renderer = LiveRenderer(size, Settings(bounces=WALKS[name][1], samples=1, target_fps=None))
    renderer.repeatable = True
    return renderer


def denoised(name: str, size: Size) -> np.ndarray:
    frames = []
    with live_renderer(name, size) as renderer:
        for at, scene in enumerate(walk(name)):
            renderer.draw(scene)
            if at in SCORED:
                frames.append(renderer.radiance())
    return np.stack(frames)


def stored(folder: Path, name: str, size: Size, kind: str) -> Path:
    return folder / f"{name}-{size[0]}x{size[1]}-{kind}.npz"


def frames_of(kind: str, name: str, args: argparse.Namespace) -> np.ndarray:
    """Those that are stored, or else new ones."""
    if (file := stored(args.folder, name, args.size, kind)).exists():
        return np.load(file)["arr_0"].astype(np.float32)
    if kind == "live":
        return denoised(name, args.size)
    if kind == "spots":
        return traced_spots(name, args.size, SPOT_SAMPLES_A_REFERENCE * args.spp)
    if kind == "single":
        return traced(name, args.size, 1, ("path", "albedo", "normals"))
    return traced(name, args.size, args.spp if kind == "reference" else RAW_SAMPLES)


def render(args: argparse.Namespace) -> None:
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.scenes:
        for kind in args.kinds or KINDS[:-1]:
            start, file = time.perf_counter(), stored(args.folder, name, args.size, kind)
            file.unlink(missing_ok=True)
            np.savez_compressed(file, np.minimum(frames_of(kind, name, args), 6e4).astype(np.float16))
            print(f"{name}, {kind}: {time.perf_counter() - start:.1f} s", flush=True)


def displayed(light: np.ndarray, reference: np.ndarray) -> np.ndarray:
    exposed = np.maximum(light, 0) * 0.25 / np.sqrt(reference.mean(axis=-1)).mean() ** 2
    return linear_to_srgb(exposed / (exposed + 0.82)).astype(np.float32)


def flicker(shown: np.ndarray, truth: np.ndarray) -> float:
    return 255 * float(np.abs(np.diff(shown - truth, axis=0)).mean())


def flicker_of_reference(frames: np.ndarray, reference: np.ndarray, spots: np.ndarray) -> float:
    """By how much the reference's noise raises the frames' flicker."""
    x, y = spot_corners((reference.shape[2], reference.shape[1])).T[..., None]
    shown, truth = (
        displayed(light[:, y, x + np.arange(SPOT_WIDTH)], reference) for light in (frames, reference)
    )
    return flicker(shown, truth) - flicker(shown, displayed(spots, reference))


def errors(frames: np.ndarray, reference: np.ndarray) -> tuple[float, float, float]:
    """FLIP, flicker in steps of 255, and brightness over the reference's."""
    import flip_evaluator

    shown, truth = displayed(frames, reference), displayed(reference, reference)
    flip = np.mean(
        [flip_evaluator.evaluate(a, b, "LDR", applyMagma=False)[1] for a, b in zip(truth, shown, strict=True)]
    )
    return float(flip), flicker(shown, truth), float(frames.mean() / reference.mean())


def open_image_denoise(single: np.ndarray) -> np.ndarray:
    import pyoidn

    normals = np.where(single[..., 6:].any(axis=-1, keepdims=True), 2 * single[..., 6:] - 1, 0)
    return np.stack(
        [
            pyoidn.denoise(frame[..., :3], albedo=frame[..., 3:6], normal=normal, hdr=True)
            for frame, normal in zip(single, normals, strict=True)
        ]
    )


def score(args: argparse.Namespace) -> None:
    columns = ["FLIP", "of 64 raw samples", "of OIDN", "Flicker", "of OIDN", "Brightness"]
    has_spots = all(stored(args.folder, name, args.size, "spots").exists() for name in args.scenes)
    columns += ["Flicker, corrected", "of OIDN"] * has_spots
    print("| Scene |", *(f"{column} |" for column in columns), "\n|---|" + "---:|" * len(columns))
    rows = []
    for name in args.scenes:
        reference, live = (frames_of(kind, name, args) for kind in ("reference", "live"))
        single = open_image_denoise(frames_of("single", name, args))
        ours, raw, theirs = (
            errors(frames, reference) for frames in (live, frames_of("raw", name, args), single)
        )
        rows.append([ours[0], raw[0], theirs[0], ours[1], theirs[1], ours[2]])
        if has_spots:
            spots = frames_of("spots", name, args)
            rows[-1].append(ours[1] - flicker_of_reference(live, reference, spots))
            rows[-1].append(theirs[1] - flicker_of_reference(single, reference, spots))
        print(f"| {name} |", *(f"{figure:.3f} |" for figure in rows[-1]), flush=True)
    print("| mean |", *(f"{figure:.3f} |" for figure in np.mean(rows, axis=0)))


def switch(args: argparse.Namespace) -> None:
    """Walks under the sun and the sky, puts the sun out, and compares with a walk that never had it."""
    from engine import DirectionalLight

    means = {}
    for intensity in (0, 20):
        with live_renderer("sponza", args.size) as renderer:
            for at, scene in enumerate(walk("sponza")):
                if at == 0:
                    scene.add(sun := DirectionalLight(intensity=intensity, direction=(0.2, -1, 0.1)))
                if at == FRAMES - 8:
                    sun.intensity = 0
                renderer.draw(scene)
                if at >= FRAMES - 9:
                    means[intensity, at] = renderer.radiance().mean()
    left = np.array([means[20, at] - means[0, at] for at in range(FRAMES - 9, FRAMES)])
    print("Share of the light left after 1 to 8 frames:", *(f"{share:.1%}" for share in left[1:] / left[0]))


def time_loop(args: argparse.Namespace) -> None:
    from engine.app.benchmark import measure, open_for_timing
    from engine.app.options import Options

    config, governs = load_config(PACKAGED), args.step == "governed"
    crytek = SceneEntry.of_file(SHARED / "assets/meshes/sponza_crytek.glb")
    settings = {"denoise": True} if governs else {"denoise": True, "samples": 1, "target_fps": None}
    options = Options(
        size=(1280, 720) if governs else (1920, 1080), bounces=None if governs else 4, settings=settings
    )
    entries = [config.find_scene(name) for name in args.kinds] or [crytek, *config.scenes.values()]
    with open_for_timing(config, options) as app:
        for entry in entries:
            report = measure(app, entry, args.seconds)
            times, passes = report["frame_ms"], report["pass_ms"]
            filtering = sum(passes.get(name, 0) for name in DENOISING_PASSES)
            print(
                f"{entry.name}: {report['fps']:.1f} fps at {report['size']}, "
                f"median {times['median']:.1f} ms, "
                f"p99 {times['p99']:.1f}, denoiser and anti-aliasing {filtering:.2f};",
                ", ".join(f"{name} {spent:.2f}" for name, spent in passes.items()),
                flush=True,
            )


def main() -> None:
    steps = {"render": render, "score": score, "switch": switch, "time": time_loop, "governed": time_loop}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument(
        "kinds", nargs="*", help=f"DIR and some of {', '.join(KINDS)}; or the demo scenes to time"
    )
    parser.add_argument("--size", type=read_size, default=(960, 540))
    parser.add_argument("--spp", type=int, default=2048, help="of the references")
    parser.add_argument("--seconds", type=float, default=2, help="for each scene that is timed")
    parser.add_argument("--scenes", nargs="+", choices=WALKS, default=list(WALKS))
    args = parser.parse_args()
    if args.step in ("render", "score"):
        if not args.kinds or not set(args.kinds[1:]) <= set(KINDS):
            parser.error(f"{args.step} takes a folder, and then any of {', '.join(KINDS)}")
        args.folder = Path(args.kinds.pop(0))
    steps[args.step](args)


if __name__ == "__main__":
    main()
