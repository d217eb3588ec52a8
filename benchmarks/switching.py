"""The worst frame while the window switches scenes, and the time from saving a plugin to seeing it.

SDL_VIDEODRIVER=dummy python benchmarks/switching.py
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from engine.app.benchmark import open_for_timing, show_scene, step
from engine.app.loop import App
from engine.app.options import Options
from engine.commands.arguments import size as read_size
from engine.commands.new import STARTER
from engine.project.config import PACKAGED, SceneEntry, load_config

FRAMES_AFTER = 5  # a new scene's first frames belong to the switch


def until_shown(app: App, arrived: Callable[[], bool]) -> tuple[float, float]:
    """Milliseconds until the new scene's picture is on screen, and of the worst frame on the way."""
    start, frames = time.perf_counter(), []

    def timed_step() -> None:
        before = time.perf_counter()
        step(app)
        frames.append(time.perf_counter() - before)

    while not arrived():
        timed_step()
    timed_step()  # the GPU runs a frame ahead of the window
    waited = time.perf_counter() - start
    for _ in range(FRAMES_AFTER):
        timed_step()
    return 1000 * waited, 1000 * max(frames)


def switch(app: App, entry: SceneEntry) -> tuple[float, float]:
    app.director.open(entry)
    return until_shown(app, lambda: app.director.current is app.director.wanted)


def save_and_see(app: App, plugin: Path, count: int) -> tuple[float, float]:
    before = app.director.scene
    plugin.write_text(STARTER.replace("size=1.4", f"size={1 + count / 100}"))
    return until_shown(app, lambda: app.director.scene is not before)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scenes", nargs="*", help="names or files; by default the demo scenes")
    parser.add_argument("--size", type=read_size, default=(1920, 1080))
    parser.add_argument("--saves", type=int, default=10)
    parser.add_argument("--device")
    args = parser.parse_args()

    config = load_config(PACKAGED)
    entries = [config.find_scene(name) for name in args.scenes or config.scenes]
    options = Options(args.size, device=args.device)
    with tempfile.TemporaryDirectory() as folder, open_for_timing(config, options) as app:
        options.interactive = True
        (plugin := Path(folder, "starter.py")).write_text(STARTER)
        show_scene(app, SceneEntry.of_file(plugin))
        first = [switch(app, entry) for entry in entries]
        switch(app, SceneEntry.of_file(plugin))
        saves = [save_and_see(app, plugin, count) for count in range(args.saves)]
        again = [switch(app, entry) for entry in entries]
        assert app.host.renderer is not None
        device = app.host.renderer.live.device_name

    print("| Scene | First visit ms | Worst frame ms | Return ms | Worst frame ms |\n|---|" + "---:|" * 4)
    for entry, visit, comeback in zip(entries, first, again, strict=True):
        print(f"| {entry.name} | {' | '.join(f'{value:.0f}' for value in (*visit, *comeback))} |")
    waits, worst = zip(*saves, strict=True)
    print(
        f"\nSave to picture: median {statistics.median(waits):.0f} ms, longest {max(waits):.0f} ms;", end=" "
    )
    print(f"worst frame {max(worst):.0f} ms.\n{device}, {args.size[0]}x{args.size[1]}")


if __name__ == "__main__":
    main()
