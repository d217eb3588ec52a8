"""The raster view against the traced one: the same scene, size and moving camera, in turns on one device.

The traced frame is 1 sample and 4 bounces without the denoiser. Both include the read-back.

    python benchmarks/raster.py path/to/sponza_crytek.glb
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import numpy as np

from engine.assets.images import write_image
from engine.commands.arguments import size as read_size
from engine.project.config import PACKAGED, load_config
from engine.project.plugins import build_scene
from engine.renderer.live import LiveRenderer
from engine.renderer.pictures import Picture
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.raster.view import RasterView
from engine.renderer.settings import Settings

RASTERS = {
    "solid": RasterSettings("solid"),
    "solid, no MSAA": RasterSettings("solid", msaa=False),
    "solid with grid": RasterSettings("solid", grid=True),
    "flat": RasterSettings("flat"),
    "normals": RasterSettings("normals"),
    "wireframe": RasterSettings("wireframe"),
    "lit": RasterSettings("lit"),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scene")
    parser.add_argument("--size", type=read_size, default=(1280, 720))
    parser.add_argument("--frames", type=int, default=9)
    parser.add_argument("--device")
    parser.add_argument("--pictures", type=Path, help="a folder for the last frame of each view")
    args = parser.parse_args()

    scene = build_scene(load_config(PACKAGED).find_scene(args.scene))
    scene.advance(0)
    settings = Settings(samples=1, target_fps=None, denoise=False)
    with LiveRenderer(args.size, settings, args.device, byte_order="RGBA") as live:
        live.prepare(scene)
        view = RasterView(live, args.size)

        def frame_of(renderer: LiveRenderer | RasterView, name: str) -> Callable[[], Picture]:
            def draw() -> Picture:
                view.settings = RASTERS.get(name, view.settings)
                renderer.draw(scene)
                return renderer.finish()

            return draw

        views = {"traced": frame_of(live, "traced")} | {name: frame_of(view, name) for name in RASTERS}
        spent: dict[str, list[list[float]]] = {name: [] for name in views}
        for frame in range(args.frames + 1):
            for name, draw in views.items():
                scene.camera.rotation.y += 0.1  # or a view would reuse what the one before drew
                start = time.perf_counter()
                picture = draw()
                passes = [picture.pass_ms.get(part, 0) for part in ("raster", "shade")]
                spent[name].append([1000 * (time.perf_counter() - start), *passes])
                if args.pictures and frame == args.frames:
                    write_image(
                        args.pictures / f"{name.replace(',', '').replace(' ', '-')}.png",
                        picture.pixels[..., :3],
                    )

    medians = {name: np.median(rows[1:], axis=0) for name, rows in spent.items()}  # the first frame compiles
    print("| View | Frame ms | Raster ms | Shade ms | Against traced |\n|---|" + "---:|" * 4)
    for name, (whole, raster, shade) in medians.items():
        print(f"| {name} | {whole:.2f} | {raster:.2f} | {shade:.2f} | {medians['traced'][0] / whole:.1f}x |")
    print(f"\n{live.device_name}, {args.size[0]}x{args.size[1]}")


if __name__ == "__main__":
    main()
