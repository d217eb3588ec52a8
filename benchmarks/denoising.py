"""How close the moving picture comes to a converged one, along a fixed walk at 1 sample a frame.

python benchmarks/denoising.py render DIR reference raw live    # wants a GPU
python benchmarks/denoising.py score DIR                        # wants pyoidn and flip-evaluator
"""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from engine import Scene
from engine.commands.arguments import size as read_size
from engine.config import SceneEntry
from engine.plugins import build_scene
from engine.renderer.offline import OfflineRenderer
from engine.scene.vector import vector
from engine.scene.walking import follow

Size = tuple[int, int]

SHARED = Path(os.environ.get("RAYWALK_SHARED", ROOT.parent / "shared"))
# Each scene's file, bounces, sky, and walking pace in its own units a second.
WALKS = {
    "sponza": (SHARED / "yardstick/sponza.gltf", 4, 1.0, 1.4),
    "lamps": (SHARED / "yardstick/lamps.gltf", 4, 0.0, 1.4),
    "glass": (SHARED / "yardstick/glass.gltf", 8, 0.0, 0.2),
    "fireplace_room": (SHARED / "assets/meshes/fireplace_room.glb", 4, None, 0.7),
    "landscape": (ROOT / "scenes/landscape.py", 4, None, None),
}
FPS, FRAMES, TURN_RATE = 60, 40, 12.0
SCORED = (FRAMES - 2, FRAMES - 1)
RAW_SAMPLES = 64


def walk(name: str) -> Iterator[Scene]:
    """The scene at each frame: forward, sideways and turning, or behind the hero as he walks."""
    file, bounces, sky, pace = WALKS[name]
    scene = build_scene(SceneEntry.of_file(file))
    scene.bounces, camera = bounces, scene.camera
    if sky is not None:
        scene.sky = sky
    scene.advance(0)
    heading = 0.9 * np.array(camera.forward) + 0.44 * np.array(camera.right)
    for _ in range(FRAMES):
        if pace is None:
            scene.advance(1 / FPS, move=vector((0.6, 0, -0.8)))
            follow(scene, 1 / FPS)
        else:
            scene.advance(1 / FPS)
            camera.position += heading * pace / FPS
            camera.rotation.y += TURN_RATE / FPS
        yield scene


def traced(name: str, size: Size, spp: int) -> np.ndarray:
    with OfflineRenderer() as renderer:
        frames = enumerate(walk(name))
        return np.stack(
            [renderer.render(scene, size, spp, seed=spp + at) for at, scene in frames if at in SCORED]
        )


def stored(folder: Path, name: str, size: Size, kind: str) -> Path:
    return folder / f"{name}-{size[0]}x{size[1]}-{kind}.npz"


def render(args: argparse.Namespace) -> None:
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.scenes:
        for kind in args.kinds:
            start = time.perf_counter()
            frames = traced(name, args.size, args.spp if kind == "reference" else RAW_SAMPLES)
            np.savez_compressed(
                stored(args.folder, name, args.size, kind), np.minimum(frames, 6e4).astype(np.float16)
            )
            print(f"{name}, {kind}: {time.perf_counter() - start:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=("render",))
    parser.add_argument("folder", type=Path)
    parser.add_argument("kinds", nargs="*", help="reference, raw, live")
    parser.add_argument("--size", type=read_size, default=(960, 540))
    parser.add_argument("--spp", type=int, default=2048, help="of the references")
    parser.add_argument("--scenes", nargs="+", choices=WALKS, default=list(WALKS))
    args = parser.parse_args()
    render(args)


if __name__ == "__main__":
    main()
