"""The whole frame loop on `spheres`, against a plain serial loop in the same run.

The serial loop submits a frame, waits for it, copies it to the window on one thread, draws the overlay's
text and flips. Both loops trace the same frames with the same renderer.

    SDL_VIDEODRIVER=dummy python benchmarks/display.py
"""

import argparse
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import numpy as np

from engine.app.benchmark import CameraPath, measure, open_for_timing
from engine.app.loop import App
from engine.app.options import Options
from engine.commands.arguments import size as read_size
from engine.project.config import PACKAGED, load_config


def serial_ms(app: App, path: CameraPath, seconds: float) -> float:
    import pygame

    scene, renderer = app.director.scene, app.host.renderer
    assert scene is not None and renderer is not None
    surface, font = app.window.surface, app.window.style.font()
    start, frames = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        pygame.event.pump()
        path.phase = elapsed / seconds
        path.update(0)
        renderer.live.draw(scene)
        picture = renderer.live.finish()
        np.copyto(np.asarray(surface.get_view("2")).T, picture.pixels.view(np.uint32)[..., 0])
        lines = (f"{frames / elapsed:.0f} fps", f"trace {picture.trace_ms}", f"copy {picture.copy_ms}")
        for row, line in enumerate(lines):
            surface.blit(font.render(line, True, "white"), (12, 12 + row * font.get_height()))
        pygame.display.flip()
        frames += 1
    return 1000 * elapsed / frames


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", type=read_size, nargs="+", default=[(1920, 1080), (3840, 2160)])
    parser.add_argument("--seconds", type=float, default=2, help="for each loop and round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--device")
    parser.add_argument("--denoise", action="store_true")
    args = parser.parse_args()

    config = load_config(PACKAGED)
    settings = {"samples": 1, "target_fps": None, "denoise": args.denoise}
    print("| Size | Serial ms | raywalk ms | fps | Speed-up | Trace ms | Copy ms | Blit ms | Flip ms |")
    print("|---|" + "---:|" * 8)
    for size in args.sizes:
        with open_for_timing(config, Options(size, device=args.device, bounces=4, settings=settings)) as app:
            reports, serial = [], []
            for _ in range(args.rounds):
                reports.append(measure(app, config.scenes["spheres"], args.seconds))
                path = next(layer for layer in app.layers if isinstance(layer, CameraPath))
                serial.append(serial_ms(app, path, args.seconds))
                app.layers.remove(path)
        report = sorted(reports, key=lambda report: report["fps"])[len(reports) // 2]
        plain, ours = float(np.median(serial)), report["frame_ms"]["mean"]
        cells = [f"{plain:.2f}", f"{ours:.2f}", f"{report['fps']:.0f}", f"{plain / ours:.2f}x"]
        cells += [f"{report[part] or 0:.2f}" for part in ("trace_ms", "copy_ms", "blit_ms", "flip_ms")]
        print(f"| {size[0]}x{size[1]} | {' | '.join(cells)} |")
    denoiser = "on" if report["denoiser"] else "off"
    print(f"\n{report['device']}, SDL driver {report['video_driver']}, denoiser {denoiser}")


if __name__ == "__main__":
    main()
