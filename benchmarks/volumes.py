"""A cloud: its frame rate in the window, and the time to equal noise against Mitsuba's `volpath`.

SDL_VIDEODRIVER=dummy python benchmarks/volumes.py

The second part needs mitsuba, which gets the best of some settings. Paths have any length in both.
"""

import argparse
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.versus.errors import agreement, rel_mse
from benchmarks.versus.timing import Draw, timed
from engine import DirectionalLight, Frame, Material, Matte, Plane, Scene, Sphere, UniformSky, Volume
from engine.app.benchmark import measure, open_for_timing
from engine.app.options import Options
from engine.commands.arguments import size as read_size
from engine.core.types import Size
from engine.project.config import PACKAGED, SceneEntry, load_config
from engine.renderer.offline import OfflineRenderer

PARTS = ("fps", "noise")
SAMPLES = 16
# Mitsuba's default of 5 makes fireflies in a bright cloud, and so do its stratified samplers.
ROULETTE_DEPTHS = (64, 1000)
PUFFS = ((0, -0.1, 0, 0.62), (-0.45, -0.3, 0.1, 0.42), (0.45, -0.3, -0.1, 0.44), (0.1, 0.35, 0.1, 0.44))


def cloud(side: int) -> np.ndarray:
    """Puffs with edges that fractal noise has worn, from 0 to 1."""
    waves = np.meshgrid(
        *[np.fft.fftfreq(side, 1 / side).astype(np.float32)] * 2,
        np.arange(side // 2 + 1, dtype=np.float32),
        indexing="ij",
        sparse=True,
    )
    amplitude = (sum(each * each for each in waves) + 9) ** -1.1
    phases = np.random.default_rng(0).random(amplitude.shape, np.float32)
    noise = np.fft.irfftn(amplitude * np.exp(2j * np.pi * phases), (side,) * 3, (0, 1, 2))
    x, y, z = np.meshgrid(*[np.linspace(-1, 1, side, dtype=np.float32)] * 3, indexing="ij", sparse=True)
    within = np.max([r - np.sqrt((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2) for a, b, c, r in PUFFS], axis=0)
    return np.clip(10 * (within + 0.05 * noise / noise.std()), 0, 1)


def _under_sun(scene: Scene) -> None:
    scene.sky = UniformSky((0.25, 0.35, 0.55))
    scene.add(DirectionalLight(intensity=4, direction=(-1, -1.2, -0.6)))
    scene.add(Plane(40), Matte(0.3), position=(0, -3, 0))
    scene.camera.position, scene.camera.fov = (0, 0.5, 6), 40
    scene.camera.look_at((0, 0, 0))


def still_cloud(scene: Scene, side: int = 256) -> Volume:
    """Its optical depth is about 40 across, and it fills the height of the picture."""
    _under_sun(scene)
    scene.add(volume := Volume(12 * cloud(side), size=5, color=0.99, anisotropy=0.6))
    return volume


def changing_cloud(scene: Scene, side: int = 128) -> None:
    volume = still_cloud(scene, side)
    shapes = itertools.cycle([volume.density * 1.02, volume.density])

    @scene.on_frame
    def swell(frame: Frame) -> None:
        volume.density = next(shapes)


def wax(scene: Scene, side: int) -> None:
    _under_sun(scene)
    scene.add(Sphere(1.5), Material("ivory", subsurface=1, subsurface_distance=(0.1, 0.06, 0.03)))


def frame_rates(size: Size, side: int, seconds: float) -> None:
    print("| Scene | Voxels | Traced at | fps | ms by pass |\n|---|---|---|---|---|")
    file = Path(__file__).resolve()
    options = Options(size, settings={"samples": 1, "target_fps": None})
    with open_for_timing(load_config(PACKAGED), options) as app:
        for name, voxels in (("still_cloud", side), ("changing_cloud", side // 2), ("wax", 0)):
            entry = SceneEntry(name, file, file.parent, options={"side": voxels}, function=name)
            found = measure(app, entry, seconds)
            passes = ", ".join(f"{each} {ms:.1f}" for each, ms in found["pass_ms"].items() if ms > 0.05)
            print(f"| {name} | {voxels}³ | {found['size']} | {found['fps']:.1f} | {passes} |", flush=True)


def equal_noise(size: Size, side: int) -> bool:
    import mitsuba as mi

    from benchmarks.versus.contest import drawing, load_in_mitsuba, next_count
    from benchmarks.versus.to_mitsuba import describe_camera

    still_cloud(scene := Scene(), side)
    seeds = itertools.count(1)
    with tempfile.TemporaryDirectory() as folder:
        loaded = load_in_mitsuba(scene, Path(folder))
    renderer = OfflineRenderer()

    def ours(samples: int) -> Draw:
        return lambda: (renderer.render(scene, size, samples, seed=next(seeds)), renderer.trace_ms)

    def theirs(depth: int) -> Draw:
        integrator = mi.load_dict({"type": "volpath", "max_depth": -1, "rr_depth": depth})
        sensor = mi.load_dict(describe_camera(scene.camera, size, "independent", SAMPLES))
        return drawing(lambda seed: integrator.render(loaded, sensor, seed=seed, spp=SAMPLES), seeds)

    def trial(name: str, draw: Draw, samples: int) -> tuple[float, float, tuple[np.ndarray, np.ndarray]]:
        first, second = draw()[0], timed(draw, enough_ms=0)
        error = rel_mse(pair := (first, second.picture), reference, samples)
        print(f"| {name} | {samples} | {second.ms:.0f} | {second.device_ms:.0f} | {error:.5f} |", flush=True)
        return second.ms, error, pair

    reference = ours(2 * SAMPLES)()[0]
    print("\n| Renderer | Samples | ms | On the device | relMSE |\n|---|---|---|---|---|")
    rivals = [trial(f"volpath, roulette from {n}", theirs(n), SAMPLES) for n in ROULETTE_DEPTHS]
    their_ms, target, their_pair = min(rivals, key=lambda rival: rival[0] * rival[1])
    tries, samples = {}, SAMPLES
    while samples:
        tries[samples] = trial("raywalk", ours(samples), samples)
        samples = next_count({count: error for count, (_, error, _) in tries.items()}, target) or 0
    our_ms = min(ms for ms, error, _ in tries.values() if error <= target)
    difference = agreement(tries[SAMPLES][2], their_pair)
    print(
        f"\nEqual noise {their_ms / our_ms:.1f}x as fast on {renderer.device_name}, against {mi.variant()}."
    )
    print(f"The means differ by {difference['mean']:.2%}, and blocks by {difference['blocks']:.2%}.")
    renderer.close()
    return bool(difference["agrees"])


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--size", type=read_size, default=(1920, 1080))
    parser.add_argument("--side", type=int, default=256, help="of the cloud, in voxels")
    parser.add_argument("--seconds", type=float, default=2, help="for each frame rate")
    args = parser.parse_args()
    if "fps" in args.parts:
        frame_rates(args.size, args.side, args.seconds)
    return int("noise" in args.parts and not equal_noise(args.size, args.side))


if __name__ == "__main__":
    sys.exit(main())
